"""The `ldpt` command: it assembles the subcommands and turns errors into messages."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from ldpt import __version__
from ldpt.runtime.address_space import spare_address_space
from ldpt.runtime.errors import LdptError, SettingsError, is_disk_full
from ldpt.runtime.interrupts import prompt_exit
from ldpt.runtime.progress import show_messages
from ldpt.runtime.resources import limit_spinning

# In the order of `--help`. Each is the `command` of the module of that name in ldpt.commands.
COMMANDS = (
    "demo",
    "check",
    "adapt",
    "update",
    "train",
    "rewrite",
    "select",
    "discover",
    "combine",
    "import",
    "export",
    "ini",
    "lookup",
    "report",
    "translate",
    "explain",
    "learn",
    "serve",
    "tune",
    "rescore",
    "evaluate",
    "experiment",
    "nnjm",
)


_PRINTING = ("lookup", "translate", "rescore", "evaluate", "check")  # their result is on stdout
_YOUNG_OBJECTS = 50_000


class _ClosedInput(io.RawIOBase):
    """Stands in for a closed standard input, which only some commands read."""

    def readable(self) -> bool:
        return True

    def readinto(self, _buffer: Any) -> int:
        raise LdptError("standard input is closed", "Give the text with < FILE, or through a pipe.")


class _Commands(click.Group):
    stdout_closed = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not args and "args" not in kwargs:  # ldpt is the program, and not called by one
            self.stdout_closed = sys.stdout is None
            _fill_closed_streams()
            spare_address_space()
            limit_spinning()
            _collect_less_garbage()
            with prompt_exit():
                return super().__call__(**kwargs)
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"ldpt.commands.{cmd_name.replace('import', 'import_')}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            click.echo(nl=False)  # flushes, so that a closed pipe or a full disk is met here
        except KeyboardInterrupt:
            ctx.exit(130)
        except BrokenPipeError:
            _abandon_stdout()
            ctx.exit(141)
        except BaseException as error:  # a panic of polars is no Exception
            if (message := _explained(_damaged_part(error) or error)) is None:
                raise
            raise message from None
        return result


def _damaged_part(error: BaseException) -> LdptError | None:
    """The damaged part behind an error of polars or Arrow, if an opened model has one."""
    library = type(error).__module__.startswith(("polars", "pyarrow", "pyo3"))
    if (library or (type(error) is OSError and not error.errno)) and (
        upgrade := sys.modules.get("ldpt.store.upgrade")
    ):
        faults = map(upgrade.faults_without_checksums, dict.fromkeys(upgrade.opened[::-1]))
        return next((fault for found in faults for fault in found), None)
    return None


def _explained(error: BaseException) -> click.ClickException | None:
    """The message for an error that the user can repair. Any other is a bug, with a traceback."""
    if isinstance(error, SettingsError):
        return click.UsageError(str(error))
    if isinstance(error, LdptError):
        return click.ClickException(str(error))
    if isinstance(error, MemoryError):
        return click.ClickException("out of memory\n  Lower --memory or --threads.")
    if is_disk_full(error):
        try:
            click.echo(nl=False)
        except OSError:
            _abandon_stdout()
        return click.ClickException("the disk is full\n  Free some space, or write elsewhere.")
    if isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
        return click.UsageError(f"{error.object[:300]!r} has a byte that is not UTF-8")
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return click.ClickException(f"{place}{error.strerror or error}")
    return None


def _collect_less_garbage() -> None:
    """Searching the libraries' objects for cycles would add a second to the start and the exit."""
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)


def _fill_closed_streams() -> None:
    """Otherwise the next file to be opened would take the stream's number, and get its text."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            null = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(null, True)
            raw = io.BufferedReader(_ClosedInput()) if name == "stdin" else os.fdopen(null, "wb")
            setattr(sys, name, io.TextIOWrapper(raw, "utf-8", "replace"))


def _abandon_stdout() -> None:
    """Keep Python from trying to flush it once more as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(__version__, prog_name="ldpt")
@click.option("-q", "--quiet", is_flag=True, help="Show warnings and errors only.")
def main(quiet: bool) -> None:
    """Adapt phrase-based translation models to a domain. Start with: ldpt demo -o demo"""
    show_messages(quiet=quiet)
    if main.stdout_closed and click.get_current_context().invoked_subcommand in _PRINTING:
        raise LdptError("standard output is closed", "Send the result to a file with > FILE.")


if __name__ == "__main__":
    main()
