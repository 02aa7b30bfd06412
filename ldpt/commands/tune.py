from typing import Any

import click

import ldpt
from ldpt.commands.shared import decoding_options, options
from ldpt.commands.shared.corpus_options import corpus_options


@click.command("tune")
@click.argument("dev")
@decoding_options.config
@click.option(
    "-o", "--output", metavar="FILE", help="The ini to write.  [default: the model's own]"
)
@options.force
@corpus_options
@decoding_options.tuning
@click.option("--random-seed", default=0, help="Another number gives another tuning run.")
@decoding_options.new_teacher
@options.threads
def command(dev: str, **settings: Any) -> None:
    """Tune a system's weights for BLEU on the corpus DEV, by k-best batch MIRA.

    Without -o they are saved in the model, which keeps the former ones in moses.previous.ini.
    """
    ldpt.tune(dev, **settings)
