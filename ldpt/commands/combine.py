from typing import Any

import click

from ldpt.commands.shared import options, table_options
from ldpt.commands.shared.corpus_options import corpus_options
from ldpt.tables.settings import COMBINATIONS


def _numbers(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> Any:
    try:
        return [[float(number) for number in value.split(",")] for value in values] or None
    except ValueError:
        raise click.BadParameter("give numbers with commas between, such as 0.7,0.3") from None


@click.command("combine")
@click.argument("models", metavar="MODEL MODEL...", nargs=-1, required=True)
@options.output_folder
@click.option("--method", type=click.Choice(COMBINATIONS), default="linear", help="How to combine.")
@click.option(
    "--weights",
    metavar="W,W...",
    multiple=True,
    callback=_numbers,
    help="One for each model. Give it four times for a set per score.  [default: equal]",
)
@click.option(
    "--dev",
    metavar="CORPUS",
    help="Pairs to tune on. Without --weights, the models' weights are fitted on them too.",
)
@table_options.no_tune
@click.option(
    "--normalise",
    is_flag=True,
    help="Interpolate p(e|f) and lex(e|f) over just the models that know the source phrase.",
)
@click.option(
    "--missing", default=0.0, metavar="P", help="Interpolate with P where a model lacks the pair."
)
@table_options.plain_smoothing
@click.option(
    "--lm",
    metavar="FILE",
    multiple=True,
    help="A language model for the moses.ini.  [default: those of all the models]",
)
@table_options.phrase_length
@corpus_options
@options.machine
@options.cluster
def command(models: tuple[str, ...], **settings: Any) -> None:
    """Combine the phrase and reordering tables of two or more models.

    Each is a model, a moses.ini, a folder of Moses tables or one table. For fill-up and back-off,
    put the in-domain one first.
    """
    from ldpt.api.combine import combine

    combine(models, **settings)
