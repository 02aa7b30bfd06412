"""The command `ldpt export`."""

from typing import Any

import click

from ldpt.commands.shared import options, table_options


@click.command("export")
@click.argument("model")
@options.output_folder
@click.option(
    "--format",
    type=click.Choice(["moses", "weights", "marian", "sockeye", "glossary"]),
    multiple=True,
    default=["moses"],
    help="Moses's files, sentence weights, a lexicon for Marian or Sockeye, or a glossary. "
    "May be repeated.",
)
@click.option("--filter", metavar="TEXT", help="Keep only what this source text needs.")
@table_options.keep
@click.option(
    "--dev", metavar="CORPUS", help="Give the BLEU of these pairs before and after pruning."
)
@click.option("--top", type=int, metavar="N", help="Keep the N likeliest translations of a phrase.")
@click.option("--min-probability", type=float, metavar="P", help="Keep entries with p(e|f) >= P.")
@click.option(
    "--no-raw",
    "raw",
    flag_value=False,
    default=None,
    help="TEXT is tokenised, although the model was made from raw text.",
)
@click.option("--no-teacher", is_flag=True, help="Leave out a teacher's pairs for TEXT.")
@options.machine
@options.cluster
def command(model: str, **settings: Any) -> None:
    """Write a model as Moses text, or for neural toolkits."""
    from ldpt.api.export import export

    export(model, **settings)
