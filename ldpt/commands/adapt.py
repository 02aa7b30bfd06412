import re
from collections.abc import Callable
from typing import Any

import click

from ldpt.commands.nnjm import adapt_options
from ldpt.commands.shared import decoding_options, options, table_options
from ldpt.commands.shared.corpus_options import corpus_options
from ldpt.commands.shared.sample_options import one_language
from ldpt.domains.em.settings import PRESETS

_NAMED = re.compile(r"([^=/\\]+)=(.+)", re.DOTALL)


def _by_domain(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> Any:
    """One corpus, or a dict of corpora by name. `./a=b` is a path."""
    matches = [_NAMED.fullmatch(value) for value in values]
    if len(values) < 2 and not any(matches):
        return values[0] if values else None
    named = {match[1]: match[2] for match in matches if match}
    if len(named) < len(values):
        raise click.BadParameter("give it once, or each time as NAME=CORPUS with another NAME")
    return named


def _samples(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    """The corpora of one domain, or a dict of those of each."""
    named: dict[str, list[str]] = {}
    for value in values:
        match = _NAMED.fullmatch(value)
        named.setdefault(match[1] if match else "", []).append(match[2] if match else value)
    if "" in named and len(named) > 1:
        raise click.BadParameter("give it each time as NAME=CORPUS, or never")
    return named.get("") or named or None


def _switch(part: str, what: str) -> Callable[[Any], Any]:
    return click.option(
        f"--adapt-{part}/--no-adapt-{part}", default=True, help=f"Adapt the {what}."
    )


@click.command("adapt")
@click.argument("mix", metavar="MIX...", nargs=-1, required=True)
@click.option(
    "--in-domain",
    metavar="[NAME=]CORPUS",
    multiple=True,
    callback=_samples,
    help="A sample of your domain; several count as one. With NAME=, each domain gets the model "
    "DIR/NAME.",
)
@one_language("[NAME=]FILE", multiple=True, callback=_by_domain)
@click.option(
    "--dev",
    metavar="[NAME=]CORPUS",
    multiple=True,
    callback=_by_domain,
    help="In-domain pairs to calibrate and tune on.  [default: a part of the sample]",
)
@options.output_folder
@corpus_options
@click.option(
    "--preset",
    type=click.Choice(PRESETS),
    default="default",
    help="`best` has hierarchical orientations. "
    "`paper` is the published model, without leave-one-out, background or calibration.",
)
@click.option("--iterations", type=int, metavar="N", help="Of EM.  [default: until it settles]")
@table_options.adapted_scores
@_switch("phrases", "phrase probabilities")
@_switch("lexical", "word tables and lexical weights")
@_switch("reordering", "reordering table")
@table_options.extraction(None)
@table_options.language_models
@table_options.finishing
@decoding_options.new_teacher
@adapt_options
@options.machine
@options.cluster
def command(mix: tuple[str, ...], **settings: Any) -> None:
    """Build a tuned system that favours your domain, from a mixed corpus and a sample.

    A corpus is one file, or a stem: `news` with -s es -t en means news.es, news.en and news.align.
    """
    from ldpt.api.adapt import adapt

    adapt(list(mix), **settings)
