import json
import sys
from typing import Any

import click

import ldpt
from ldpt.commands.shared import options
from ldpt.experiments.names import METRICS, TOKENISERS
from ldpt.experiments.score_table import score_table


@click.command("evaluate")
@click.argument("translations", nargs=-1)
@click.option(
    "-r",
    "--reference",
    required=True,
    multiple=True,
    metavar="FILE",
    help="The reference translations, as lines or as any corpus. Repeat it for further ones.",
)
@options.languages
@click.option(
    "-b", "--baseline", metavar="FILE", help="Translations to compare with, by paired bootstrap."
)
@click.option(
    "--metric",
    "metrics",
    type=click.Choice(METRICS),
    multiple=True,
    default=METRICS,
    help="Repeat it for several.",
)
@click.option(
    "--tokenize",
    type=click.Choice(TOKENISERS),
    help="BLEU's tokeniser; none for tokenised text.  [default: 13a, or sacrebleu's own for "
    "Chinese, Japanese and Korean]",
)
@click.option("--lowercase", is_flag=True, help="Ignore case. TER always does.")
@options.as_json
def command(
    translations: tuple[str, ...], reference: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """Give BLEU, chrF and TER for files of TRANSLATIONS, or for standard input."""
    from ldpt.decode.texts import STDIN, stream_lines

    systems: dict[str, Any] = {path: path for path in translations if path != "-"}
    if "-" in translations or not translations:
        systems[STDIN] = [line.rstrip("\r\n") for line in stream_lines(sys.stdin.buffer, STDIN)]
    found = ldpt.evaluate(systems, reference={path: path for path in reference}, **settings)
    click.echo(json.dumps(found, indent=2) if as_json else score_table(found))
