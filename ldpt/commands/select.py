from typing import Any

import click

import ldpt
from ldpt.commands.shared import options
from ldpt.commands.shared.corpus_options import corpus_options
from ldpt.commands.shared.sample_options import one_language
from ldpt.domains.em.settings import SELECTION_METHODS


def _share(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a share such as 0.1 or 10%") from None


@click.command("select")
@click.argument("corpus", metavar="CORPUS...", nargs=-1, required=True)
@click.option(
    "--in-domain",
    metavar="CORPUS",
    help="A sample of your domain, with or without translations.",
)
@one_language()
@click.option(
    "--dev", metavar="CORPUS", help="In-domain text to sweep on.  [default: a part of the sample]"
)
@options.output_folder
@click.option(
    "--method",
    type=click.Choice(SELECTION_METHODS),
    default="latent",
    help="Latent-domain EM, or modified Moore-Lewis.",
)
@click.option("--share", metavar="PART", callback=_share, help="Keep this part: 0.1, or 10%.")
@click.option("--count", type=int, metavar="N", help="Keep this many pairs.")
@click.option("--words", type=int, metavar="N", help="Keep at most this many words on either side.")
@click.option("--threshold", type=float, metavar="SCORE", help="Keep the pairs that reach it.")
@click.option(
    "--clean", is_flag=True, help="Drop duplicates, untranslated copies and misaligned pairs."
)
@corpus_options
@options.as_json
@options.machine
def command(corpus: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Keep the part of a corpus that is most like your domain.

    It needs no word alignment. Without --share, --count, --words or --threshold it tries 0, 2.5, 5,
    10, 20, 40 and 100%, and keeps the share that predicts held-out text best.
    """
    from ldpt.api.select import SUMMARY

    selection = ldpt.select(list(corpus), **settings)
    if as_json:
        click.echo((selection.path / SUMMARY).read_text(), nl=False)
