import sys
from typing import Any

import click

from ldpt.commands.shared import corpus_options, decoding_options, options
from ldpt.runtime.errors import InputError, LdptError, SettingsError
from ldpt.runtime.progress import log


@click.command("translate")
@click.argument("file", required=False)
@decoding_options.config
@click.option("-o", "--output", metavar="FILE", help="Where to write the translated FILE.")
@click.option(
    "--glossary", multiple=True, metavar="FILE", help="Force the terms of a CSV, TSV or TBX file."
)
@click.option(
    "--tm", multiple=True, metavar="CORPUS", help="Also reuse the translations of this corpus."
)
@click.option("--no-tm", is_flag=True, help="Do not reuse the translations of the model's seed.")
@corpus_options.protect
@decoding_options.stack
@click.option("--n-best", type=int, metavar="N", help="Print n-best lists in Moses's format.")
@click.option("--distinct", is_flag=True, help="List each translation only once.")
@decoding_options.raw
@click.option(
    "--interactive", is_flag=True, help="Stay loaded, and answer each line as soon as it has come."
)
@decoding_options.moses
@options.force
@options.threads
def command(
    file: str | None, output: str | None, force: bool, interactive: bool, **settings: Any
) -> None:
    """Translate standard input, one sentence a line, or fill a PO or XLIFF FILE."""
    from ldpt.decode.texts import STDIN, byte_lines, decoded_line, stream_lines
    from ldpt.documents.translator import TextTranslator

    if (file is None) != (output is None) or (file and interactive):
        raise SettingsError(
            "FILE and -o go together, and not with --interactive",
            "Give a catalog as `fr.po -o new.po`, or plain text on standard input.",
        )
    translator = TextTranslator(resident=interactive, **settings)
    if file is not None and output is not None:
        translator.file(file, output, force=force)
        return
    if not interactive:
        decoding_options.print_lines(
            translator.all_of(stream_lines(sys.stdin.buffer, STDIN), STDIN)
        )
        return
    log.info("Ready. Type a sentence on each line, and Ctrl-D to end.")
    refused = 0
    for number, line in enumerate(byte_lines(sys.stdin.buffer), 1):
        try:
            answer = list(translator.lines([decoded_line(line, STDIN, number)], STDIN, number))
        except InputError as error:  # the other end of a pipe still waits for its answer
            log.warning("%s", error)
            answer, refused = [""], refused + 1
        decoding_options.print_lines(answer)
    if refused:
        raise LdptError(f"{refused:,} line(s) were refused, and answered with an empty line")
