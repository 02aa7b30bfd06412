import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from ldpt.commands.shared import corpus_options, decoding_options, options
from ldpt.runtime.errors import InputError, LdptError, SettingsError
from ldpt.runtime.progress import log


@click.command("translate")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@decoding_options.config
@click.option("-o", "--output", metavar="PATH", help="The file to write; for several, the folder.")
@click.option("--in-place", is_flag=True, help="Write each FILE back, in place of -o.")
@click.option(
    "--redo-fuzzy", is_flag=True, help="Also draft the messages that msgmerge --previous guessed."
)
@decoding_options.terms_and_memories
@corpus_options.protect
@decoding_options.own_teacher
@click.option(
    "--drafts", metavar="FILE", help="Another translator's translations, line for line, to improve."
)
@click.option(
    "--min-confidence", type=float, metavar="P", help="Leave less sure translations empty (0 to 1)."
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print a JSON line with origin and confidence for each."
)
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
    files: tuple[str, ...],
    output: str | None,
    in_place: bool,
    redo_fuzzy: bool,
    force: bool,
    interactive: bool,
    drafts: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Translate standard input, one sentence a line, or fill PO and XLIFF files or folders."""
    from ldpt.decode.texts import STDIN, byte_lines, decoded_line, stream_lines
    from ldpt.documents.translator import TextTranslator
    from ldpt.translation.requests import ScoredTranslation

    if (output is not None) + in_place != bool(files) or (interactive if files else redo_fuzzy):
        raise SettingsError(
            "FILE goes with either -o or --in-place, and not with --interactive"
            if files or not redo_fuzzy
            else "--redo-fuzzy needs a FILE",
            "Give catalogs as `fr.po -o new.po` or as `po/ --in-place`, or plain text on "
            "standard input.",
        )
    if drafts and (files or interactive):
        raise SettingsError("--drafts goes with standard input, not with FILE or --interactive")
    if as_json and (files or settings["n_best"] is not None):
        raise SettingsError("--json goes with standard input, not with FILE or --n-best")
    settings["no_teacher"] |= bool(drafts)
    translator = TextTranslator(resident=interactive, **settings)
    if files:
        translator.files(files, output, in_place=in_place, redo_fuzzy=redo_fuzzy, force=force)
        return

    def shown(found: ScoredTranslation) -> str:
        return json.dumps(found._asdict(), ensure_ascii=False) if as_json else found.text

    def output_of(lines: Iterable[str], first: int) -> Iterator[str]:
        if as_json:
            return map(
                shown, map(ScoredTranslation.of, translator.answers(lines, STDIN, first, drafts))
            )
        if interactive:
            return translator.lines(lines, STDIN, first)
        return translator.all_of(lines, STDIN, drafts)

    if not interactive:
        decoding_options.print_lines(output_of(stream_lines(sys.stdin.buffer, STDIN), 1))
        return
    log.info("Ready. Type a sentence on each line, and Ctrl-D to end.")
    refused = 0
    for number, line in enumerate(byte_lines(sys.stdin.buffer), 1):
        try:
            answer = list(output_of([decoded_line(line, STDIN, number)], number))
        except InputError as error:  # the other end of a pipe still waits for its answer
            log.warning("%s", error)
            answer, refused = [shown(ScoredTranslation("", "none", 0.0))], refused + 1
        decoding_options.print_lines(answer)
    if refused:
        raise LdptError(f"{refused:,} line(s) were refused, and answered with an empty line")
