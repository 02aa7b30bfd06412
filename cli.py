"""The `ldpt` command: it assembles the subcommands and turns errors into messages."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from ldpt import __version__
from ldpt.errors import LdptError, SettingsError
from ldpt.progress import show_messages

# In the order of `--help`. Each is the `command` of the module of that name in ldpt.commands.
COMMANDS = (
    "demo", "check", "adapt", "train", "rewrite", "select", "combine", "import", "export", "ini",
    "lookup", "report", "translate", "tune", "rescore", "evaluate", "experiment", "nnjm",
)  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"ldpt.commands.{cmd_name.replace('import', 'import_')}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SettingsError as error:
            raise click.UsageError(str(error)) from None
        except LdptError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the final flush
            ctx.exit(141)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None
        except KeyboardInterrupt:
            ctx.exit(130)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(__version__, prog_name="ldpt")
@click.option("-q", "--quiet", is_flag=True, help="Show warnings and errors only.")
def main(quiet: bool) -> None:
    """Adapt phrase-based translation models to a domain. Start with: ldpt demo -o demo"""
    show_messages(quiet=quiet)


if __name__ == "__main__":
    main()
