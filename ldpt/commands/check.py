from typing import Any

import click

import ldpt
from ldpt.commands.shared import options
from ldpt.commands.shared.corpus_options import corpus_options
from ldpt.runtime.progress import log


@click.command("check")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@corpus_options
@options.as_json
@options.machine
def command(inputs: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """List the problems of corpora, tables or a moses.ini.

    For a corpus it shows the columns and languages that were chosen, and the first pairs as read.
    Corpora are also compared, each with those before it: give the mix, the seed, the dev set.
    An ini is checked with the files that it names, and a model against its checksums too.
    The exit status is 1 if there is an error.
    """
    problems = ldpt.check(list(inputs), **settings)
    if as_json:
        click.echo(problems.write_json())
    else:
        for problem in problems.iter_rows(named=True):
            click.echo(_described(**problem))
    errors = (problems["severity"] == "error").sum()
    if problems.is_empty():
        log.info("No problems found.")
    else:
        log.info("Errors: %s. Warnings: %s.", errors, len(problems) - errors)
    if errors:
        click.get_current_context().exit(1)


def _described(
    severity: str, kind: str, path: str, count: int, lines: list[int], cause: str, fix: str
) -> str:
    place = f"{path}:{lines[0]}" if lines else path
    parts = [f"{place}: {severity}: {cause} [{kind}]"]
    if count > 1:
        more = ", ..." if count > len(lines) else ""
        parts.append(f"{count:,} lines: {', '.join(map(str, lines))}{more}")
    return "\n  ".join(filter(None, [*parts, fix]))
