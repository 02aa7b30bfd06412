"""The command `ldpt report`."""

from typing import Any

import click

import ldpt
from ldpt.commands.shared.corpus_options import corpus_options
from ldpt.commands.shared.options import force


@click.command("report")
@click.argument("model")
@click.option("-o", "--output", default="report.html", metavar="FILE", help="The page to write.")
@force
@click.option("--test", metavar="CORPUS", help="Show how much of this corpus the table covers.")
@click.option("--baseline", metavar="MODEL", help="Show the difference from this model.")
@corpus_options
def command(model: str, **options: Any) -> None:
    """Write one offline page that shows what adaptation did to a MODEL."""
    ldpt.report(model, **options)
