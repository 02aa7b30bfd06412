from typing import Any

import click

from ldpt.commands.shared import decoding_options


@click.command("rescore")
@click.argument("n_best", metavar="LIST")
@click.option("-i", "--input", required=True, metavar="FILE", help="The text that was translated.")
@click.option("-f", "--config", metavar="INI", help="Use the joint models and weights of this ini.")
@click.option("--nnjm", multiple=True, metavar="MODEL", help="A joint model. Repeat it for more.")
@click.option(
    "--weight",
    "weights",
    type=float,
    multiple=True,
    metavar="W",
    help="One for each model.  [default: the ini's, or 0.1]",
)
@click.option("-r", "--reference", metavar="FILE", help="Fit the weights to these translations.")
@click.option("--best", is_flag=True, help="Print only the best translation of each sentence.")
@decoding_options.raw
def command(**settings: Any) -> None:
    """Add the scores of neural joint models to an n-best LIST, and sort it again."""
    from ldpt.api.rescore import rescore_lazily

    decoding_options.print_lines(rescore_lazily(**settings))
