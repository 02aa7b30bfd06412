"""The command `ldpt import`."""

from typing import Any

import click

from ldpt.commands.shared import options


@click.command("import")
@click.argument("system", metavar="MOSES_INI|TABLE...", nargs=-1, required=True)
@options.output_folder
@options.languages
@options.machine
@options.cluster
def command(system: tuple[str, ...], **settings: Any) -> None:
    """Make a model of a Moses system's text tables.

    Give its moses.ini, its folder, or the tables. Reordering and word tables are known by Moses's
    names for them: reordering-table.wbe-msd-bidirectional-fe.gz, lex.f2e, lex.e2f.
    """
    from ldpt.api.import_ import import_

    import_(system, **settings)
