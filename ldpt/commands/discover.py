from typing import Any

import click

import ldpt
from ldpt.commands.lookup import printable
from ldpt.commands.shared import options
from ldpt.commands.shared.corpus_options import corpus_options


@click.command("discover")
@click.argument("corpus", metavar="CORPUS...", nargs=-1, required=True)
@click.option("--domains", default=8, metavar="K", help="How many domains to look for.")
@options.output_folder
@corpus_options
@options.as_json
@options.machine
def command(corpus: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Find the domains of a corpus with no sample, and split it by them.

    Each is shown with its share, its most telling words and some sentences. It needs no links.
    """
    found = ldpt.discover(list(corpus), **settings).domains
    if as_json:
        click.echo(found.write_json())
        return
    for row in found.iter_rows(named=True):
        click.echo(f"\ndomain-{row['domain']}: {row['share']:.1%}, {row['pairs']:,} pairs")
        words = [" ".join(row[f"{side}_words"]) for side in ("source", "target")]
        for line in (*words, *(f"> {sentence}" for sentence in row["examples"])):
            click.echo(f"  {printable(line)}")
