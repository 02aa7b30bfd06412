from typing import Any

import click

from ldpt.commands.shared import decoding_options, options, table_options
from ldpt.commands.shared.corpus_options import corpus_options
from ldpt.commands.shared.sample_options import one_language


@click.command("rewrite")
@click.argument("system", metavar="MOSES_INI|TABLE...", nargs=-1, required=True)
@click.option("--in-domain", metavar="CORPUS", help="A sample of your domain.")
@one_language()
@click.option(
    "--corpus",
    metavar="MIX",
    multiple=True,
    help="What the system was trained on, if you still have it. May be repeated.",
)
@click.option(
    "--dev",
    metavar="CORPUS",
    help="In-domain pairs to calibrate and tune on.  [default: a part of the sample]",
)
@options.output_folder
@corpus_options
@table_options.rewritten_scores
@click.option(
    "--tables-only",
    is_flag=True,
    help="Change the tables and nothing else: the ini keeps its features and weights.",
)
@table_options.finishing
@decoding_options.new_teacher
@click.option(
    "--add-seed/--no-add-seed", default=True, help="Add the sample's own new phrase pairs."
)
@table_options.phrase_length
@options.machine
@options.cluster
def command(system: tuple[str, ...], corpus: tuple[str, ...], **settings: Any) -> None:
    """Adapt a trained system to your domain, and tune it.

    Give its moses.ini, its folder, or its phrase and reordering tables. They stay as they are: the
    new tables, n-gram models and moses.ini go into the output folder.
    """
    from ldpt.api.rewrite import rewrite

    rewrite(system, corpus=list(corpus) or None, **settings)
