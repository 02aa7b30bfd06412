"""Options of the commands that count tables from a corpus."""

from collections.abc import Callable
from typing import Any

import click

from ldpt.commands.shared.options import together
from ldpt.tables.layout import BEST_REORDERING, DEFAULT_REORDERING
from ldpt.tables.settings import ADAPTED_SMOOTHING, EVIDENCE, SCORES, SMOOTHINGS


def _smoothing(default: str) -> Callable[[Any], Any]:
    return click.option(
        "--smoothing",
        type=click.Choice(SMOOTHINGS),
        default=default,
        help="How to smooth the phrase probabilities.",
    )


plain_smoothing = together(_smoothing("none"))
adapted_scores = together(
    _smoothing(ADAPTED_SMOOTHING),
    click.option(
        "--scores",
        type=click.Choice((EVIDENCE, *SCORES)),
        help="The four adapted scores and six more; those four alone; or the four beside the "
        "unadapted ones.  [default: evidence; with --preset paper, replace]",
    ),
)
rewritten_scores = together(
    _smoothing(ADAPTED_SMOOTHING),
    click.option(
        "--scores",
        type=click.Choice((EVIDENCE, *SCORES)),
        help="New scores in place of the old, and six more; without those six; or beside the old."
        "  [default: evidence; with --tables-only, replace]",
    ),
)

phrase_length = click.option(
    "--max-phrase-length", metavar="N", default=7, help="The most words in a phrase."
)


def extraction(default: str | None = DEFAULT_REORDERING) -> Callable[[Any], Any]:
    """--reordering and --max-phrase-length. Without a default, the preset decides."""
    text = "The reordering model, as Moses names it, or none."
    if default is None:
        text += f"  [default: {DEFAULT_REORDERING}; with --preset best, {BEST_REORDERING}]"
    option = click.option("--reordering", metavar="NAME", default=default, help=text)
    return together(option, phrase_length)


language_models = together(
    click.option(
        "--lm",
        metavar="FILE",
        multiple=True,
        help="Use your own language model in place of the one of all target text.",
    ),
    click.option(
        "--lm-text", metavar="FILE", multiple=True, help="More target text for the language model."
    ),
    click.option("--lm-order", metavar="N", default=4, help="The order of the language models."),
    click.option("--no-lm", is_flag=True, help="Build no n-gram model, and so tune nothing."),
)
no_tune = click.option("--no-tune", is_flag=True, help="Keep the starting weights.")
keep = click.option(
    "--keep",
    metavar="SHARE|N",
    help="Prune the tables to the entries that are worth most to the domain: 10%, or a number.",
)
finishing = together(
    click.option("--no-osm", is_flag=True, help="Build no model of operations or of word classes."),
    no_tune,
    keep,
)
