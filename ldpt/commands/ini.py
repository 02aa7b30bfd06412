import re
from typing import Any

import click

import ldpt
from ldpt.commands.shared.options import force


def _weights(_context: Any, _option: Any, texts: tuple[str, ...]) -> dict[str, list[float]]:
    weights = {}
    for text in texts:
        name, _, numbers = text.partition("=")
        try:
            weights[name.strip()] = [float(n) for n in re.split(r"[,\s]+", numbers.strip())]
        except ValueError:
            raise click.BadParameter(f"{text!r} is not like LM0=0.5 or NAME=0.1,0.2") from None
    return weights


@click.command("ini")
@click.argument("model")
@click.option("-o", "--output", metavar="FILE", help="File to write.  [default: MODEL/moses.ini]")
@force
@click.option("--root", metavar="DIR", help="Where Moses will find the folder, if not here.")
@click.option("--lm", metavar="FILE", multiple=True, help="Use this language model instead.")
@click.option("--add-lm", metavar="FILE", multiple=True, help="Use this language model as well.")
@click.option("--nnjm", metavar="DIR", multiple=True, help="Use this exported neural joint model.")
@click.option("--feature", "features", metavar="LINE", multiple=True, help="Add to [feature].")
@click.option("--drop", metavar="NAME", multiple=True, help="Remove this feature.")
@click.option(
    "--weight",
    "weights",
    metavar="NAME=W,...",
    multiple=True,
    callback=_weights,
    help="Set the weights of a feature.",
)
@click.option("--weights-from", metavar="INI", help="Take its weights and further features.")
@click.option(
    "--reset",
    is_flag=True,
    help="Go back to the default features and weights. Further features stay.",
)
def command(model: str, **options: Any) -> None:
    """Write a MODEL's moses.ini again: after a move, or with other features.

    Weights and lines that no option changes are kept.
    """
    ldpt.ini(model, **options)
