"""The options of every command that reads a corpus. Their names are those of `Reading`."""

import click

from ldpt.commands.shared.options import languages, together
from ldpt.corpus.options import MAX_WORDS
from ldpt.text.preprocessing import CASES

protect = click.option(
    "--protect",
    multiple=True,
    metavar="REGEX",
    help="Raw text that matches is never translated. A model remembers it.",
)
corpus_options = together(
    languages,
    click.option(
        "--raw/--no-raw",
        default=None,
        help="Tokenise, lower-case and escape as Moses does, and protect placeholders.  "
        "[default: only for a model that was made so]",
    ),
    click.option(
        "--case",
        type=click.Choice(CASES),
        help="Lower-case, truecase or leave the text.  [default: lower with --raw, else keep]",
    ),
    click.option("--escape", is_flag=True, help="Escape | [ ] < > & ' \" in tokenised text."),
    protect,
    click.option(
        "--max-words", default=MAX_WORDS, metavar="N", help="Skip pairs with a longer sentence."
    ),
)
