from typing import Any

import click

from ldpt.commands.shared import corpus_options, decoding_options, options


@click.command("serve")
@click.option(
    "-f",
    "--config",
    "configs",
    required=True,
    multiple=True,
    metavar="MODEL",
    help="A model or its moses.ini; one for each language pair.",
)
@click.option(
    "--host", default="127.0.0.1", metavar="ADDRESS", help="Any but loopback needs a key."
)
@click.option("--port", default=5000, metavar="N", help="0 takes a free one.")
@click.option(
    "--key-file", metavar="FILE", help="Holds the key that clients send.  [default: $LDPT_API_KEY]"
)
@click.option(
    "--glossary", multiple=True, metavar="FILE", help="Force the terms of a CSV, TSV or TBX file."
)
@click.option(
    "--tm", multiple=True, metavar="CORPUS", help="Also reuse the translations of this corpus."
)
@corpus_options.protect
@decoding_options.own_teacher
@decoding_options.stack
@options.threads
def command(**settings: Any) -> None:
    """Translate over HTTP, for Weblate and other clients of LibreTranslate."""
    from ldpt.api.serve import serve

    serve(**settings)
