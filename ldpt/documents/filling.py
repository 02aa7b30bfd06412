"""Translating a whole PO or XLIFF file, and saying what became of its messages."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ldpt.corpus.formats import plain_name
from ldpt.documents.document import Document
from ldpt.documents.message_translator import Answer, MessageTranslator, Origin
from ldpt.documents.po import PoDocument
from ldpt.documents.xliff import XliffDocument
from ldpt.runtime.errors import InputError
from ldpt.runtime.progress import log
from ldpt.text.tokeniser import standard_spelling

_FORMATS: dict[str, Callable[[Path, Sequence[str]], Document]] = {
    **dict.fromkeys((".po", ".pot"), PoDocument),
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff", ".xml"), XliffDocument),
}
_LINES_SHOWN = 5


@dataclass(frozen=True, slots=True)
class FilledFile:
    """What `translate_file` did with the messages of a file."""

    stored: int  # came back as the seed has them
    matched: int  # came from a translation memory, and are marked for review
    translated: int  # were translated by the model, and are marked for review
    left_empty: tuple[int, ...]  # the lines of those that could not be translated
    kept: int  # were translated already, or are not to be translated


def open_document(path: Path, languages: Sequence[str]) -> Document:
    """Read a file to translate between these two languages. Its suffix gives its format."""
    if not (reader := _FORMATS.get(plain_name(path).suffix)):
        raise InputError(
            path,
            None,
            "only gettext (.po, .pot) and XLIFF (.xlf, .xliff) files are translated as files",
            "Give plain text on standard input: ldpt translate -f MODEL < FILE > OUT",
        )
    return reader(path, languages)


def fill(document: Document, translator: MessageTranslator, name: str) -> tuple[bytes, FilledFile]:
    """The translated file, and the counts, which are also logged. `name` is for messages."""
    answers = [_writable(answer, document) for answer in translator.translate(document.requests)]
    lines: defaultdict[Origin, list[int]] = defaultdict(list)
    for answer, line in zip(answers, document.lines, strict=True):
        lines[answer.origin].append(line)
    good = (Origin.STORED, Origin.MATCH, Origin.MACHINE)
    counts = [f"{len(lines[origin]):,} {origin.value}" for origin in good]
    log.info("%s: %s; %s left as they were.", name, "; ".join(counts), f"{document.kept:,}")
    empty = []
    for origin, own in lines.items():
        if origin not in good:
            shown = ", ".join(map(str, own[:_LINES_SHOWN])) + (", ..." * (len(own) > _LINES_SHOWN))
            log.warning("%s: %s %s (line %s).", name, f"{len(own):,}", origin.value, shown)
            empty += own
    stored, matched, translated = (len(lines[origin]) for origin in good)
    summary = FilledFile(stored, matched, translated, tuple(sorted(empty)), document.kept)
    return document.filled(answers), summary


def _writable(answer: Answer, document: Document) -> Answer:
    """The answer in the file's encoding. The model's quotes and dots may take their plain forms."""
    if answer.origin is Origin.MACHINE and not all(map(document.can_hold, answer.texts)):
        lacking = (c for c in set("".join(answer.texts)) if not document.can_hold(c))
        plain = {ord(c): standard_spelling(c) for c in lacking}
        answer = answer._replace(texts=tuple(text.translate(plain) for text in answer.texts))
    return answer if all(map(document.can_hold, answer.texts)) else Answer(Origin.UNWRITABLE)
