from typing import Any

import click

from ldpt.commands.shared import options, table_options
from ldpt.commands.shared.corpus_options import corpus_options


@click.command("train")
@click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True)
@options.output_folder
@corpus_options
@click.option("--weights", metavar="FILE", help="One weight for each line of the corpora.")
@table_options.plain_smoothing
@table_options.extraction()
@table_options.language_models
@options.machine
@options.cluster
def command(corpora: tuple[str, ...], **settings: Any) -> None:
    """Build plain or weighted tables, the same as Moses does.

    A CORPUS is one file, or a stem: `news` with -s es -t en means news.es, news.en and news.align.
    """
    from ldpt.api.train import train

    train(list(corpora), **settings)
