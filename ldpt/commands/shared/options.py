"""Options that several commands share. But for --timings, they are the API's keyword arguments."""

import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from ldpt.runtime.timings import recorded_timings

_Command = TypeVar("_Command", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    """One decorator from several, which are listed in `--help` in the order given."""

    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


source = click.option("-s", "--source", metavar="LANG", help="Source language code, such as es.")
target = click.option("-t", "--target", metavar="LANG", help="Target language code, such as en.")
languages = together(source, target)

force = click.option("--force", is_flag=True, help="Replace the output if it exists.")
output_folder = together(
    click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write."), force
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def _bound_libraries(_context: click.Context, _option: click.Parameter, count: int | None) -> Any:
    """polars, Arrow and BLAS size their thread pools once, as they are loaded."""
    if count is not None and count > 0 and "polars" not in sys.modules:
        os.environ.update(dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS"), str(count)))
    return count


def _record_timings(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted:
        timings = context.with_resource(recorded_timings())
        context.call_on_close(lambda: click.echo(timings.table(), err=True))


threads = together(
    click.option(
        "--threads",
        type=int,
        metavar="N",
        callback=_bound_libraries,
        help="Threads.  [default: all cores]",
    ),
    click.option(
        "--timings",
        is_flag=True,
        expose_value=False,
        callback=_record_timings,
        help="Print each stage's wall and CPU time on stderr.",
    ),
)
machine = together(
    threads,
    click.option(
        "--memory", metavar="SIZE", help="Memory limit, such as 8G.  [default: half the machine's]"
    ),
    click.option("--tmp-dir", metavar="DIR", help="Scratch folder.  [default: beside the output]"),
)
cluster = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler, over shared folders."
)
