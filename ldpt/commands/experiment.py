import json
from typing import Any

import click

import ldpt
from ldpt.commands.shared import decoding_options, options
from ldpt.commands.shared.corpus_options import corpus_options
from ldpt.experiments import names
from ldpt.experiments.names import JOINT_MODELS, SYSTEMS, USUAL_SYSTEMS
from ldpt.experiments.score_table import score_table
from ldpt.nnjm.settings import PRESETS
from ldpt.tables.settings import ADAPTED_SMOOTHING, SMOOTHINGS


def _named(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> Any:
    named = dict(value.partition("=")[::2] for value in values)
    if len(named) < len(values) or not all(named.values()):
        raise click.BadParameter("give it as NAME=PATH, each time with another NAME")
    return named


@click.command("experiment")
@click.argument("mix", metavar="MIX...", nargs=-1, required=True)
@click.option("--in-domain", required=True, metavar="CORPUS", help="A sample of your domain.")
@click.option("--dev", required=True, metavar="CORPUS", help="In-domain pairs to tune on.")
@click.option("--test", required=True, metavar="CORPUS", help="In-domain pairs to compare on.")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write or resume.")
@click.option("--force", is_flag=True, help="Start afresh instead of resuming.")
@click.option(
    "--system",
    "systems",
    multiple=True,
    metavar="NAME",
    help=f"Repeat it; the first is the baseline. One of {', '.join(SYSTEMS)}, perhaps with "
    f"+best, or +NAME for a joint model: yours, or {', '.join(JOINT_MODELS)}.  "
    f"[default: {', '.join(USUAL_SYSTEMS)}]",
)
@click.option(
    "-f",
    "--config",
    "configs",
    multiple=True,
    metavar="NAME=INI",
    callback=_named,
    help="A system of your own.",
)
@click.option(
    "--nnjm",
    multiple=True,
    metavar="NAME=DIR",
    callback=_named,
    help="A joint model of your own, for systems such as concatenation+NAME.",
)
@click.option(
    "--nnjm-preset",
    type=click.Choice(PRESETS),
    default="default",
    help="Of joint models trained here: follow the amount of text, or Durrani et al. 2016.",
)
@click.option("--nnjm-vectors", metavar="MODEL", help="A pretrained encoder for their words.")
@click.option("--nnjm-embedding", type=int, help="The numbers in their word vectors.")
@click.option("--nnjm-hidden", type=int, help="Their hidden units.")
@click.option("--nnjm-epochs", type=int, help="Their most epochs.")
@click.option(
    "--smoothing",
    type=click.Choice(SMOOTHINGS),
    default=ADAPTED_SMOOTHING,
    help="Of every system's phrase probabilities.",
)
@click.option(
    "--preset",
    type=click.Choice(names.PRESETS),
    default="default",
    help="`best` gives ours and its peers what it adds to `adapt`. `unsmoothed` stays plain.",
)
@click.option(
    "--runs",
    default=1,
    metavar="N",
    help="Tune each system N times with other random seeds, and report the mean and the spread.",
)
@corpus_options
@decoding_options.tuning
@options.machine
@options.as_json
def command(mix: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Build, tune, test and compare systems on one task. Run it again to resume or add systems."""
    found = ldpt.experiment(list(mix), **settings)
    click.echo(json.dumps(found, indent=2) if as_json else score_table(found))
