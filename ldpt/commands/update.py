from typing import Any

import click

import ldpt
from ldpt.commands.shared import options
from ldpt.commands.shared.corpus_options import corpus_options


@click.command("update")
@click.argument("model")
@click.argument("corpora", metavar="[CORPUS]...", nargs=-1)
@options.output_folder
@corpus_options
@options.machine
@options.cluster
def command(model: str, corpora: tuple[str, ...], **settings: Any) -> None:
    """Add new in-domain pairs and its corrections to an adapted model, and keep its tuning.

    MODEL is a folder of `ldpt adapt` or `ldpt update`, or a tuned ini of one.
    """
    ldpt.update(model, list(corpora), **settings)
