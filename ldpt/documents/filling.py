"""Translating a whole PO or XLIFF file, and saying what became of its messages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ldpt.corpus.formats import format_by_name, format_by_start
from ldpt.corpus.problems import listed_lines
from ldpt.documents.document import Document, is_other_variety
from ldpt.documents.po import PoDocument
from ldpt.documents.xliff import XliffDocument
from ldpt.runtime.errors import InputError
from ldpt.runtime.progress import log
from ldpt.translation.pipeline import Pipeline
from ldpt.translation.requests import Origin

_DOCUMENTS: dict[str, Callable[[Path, Sequence[str]], Document]] = {  # by their `Format.name`
    "po": PoDocument,
    "xliff": XliffDocument,
}


@dataclass(frozen=True, slots=True)
class FilledFile:
    """What `translate_file` did with the messages of a file."""

    stored: int  # came back as the seed has them
    matched: int  # came from a translation memory, and are marked for review
    translated: int  # were translated by the model, and are marked for review
    left_empty: tuple[int, ...]  # the lines of those that could not be translated
    kept: int  # were translated already, or are not to be translated


def open_document(path: Path, languages: Sequence[str]) -> Document:
    """Read a file to translate between these two languages."""
    form = format_by_start(path) or format_by_name(path)
    if not (form and form.name in _DOCUMENTS):
        raise InputError(
            path,
            None,
            "only gettext (.po, .pot) and XLIFF (.xlf, .xliff) files are translated as files",
            "Give plain text on standard input: ldpt translate -f MODEL < FILE > OUT",
        )
    document = _DOCUMENTS[form.name](path, languages)
    if not (document.requests or document.kept):
        raise InputError(path, None, "the file has no messages", "Check that it is the right file.")
    return document


def fill(
    document: Document, pipeline: Pipeline, name: str, language: str
) -> tuple[bytes, FilledFile]:
    """The translated file, and the counts, which are also logged. `name` is for messages.

    What the seed has in one variety of the `language` is marked for review in a file of another.
    """
    answers = pipeline.translate(document.requests)
    others = sorted(goal for goal in set(document.goals) if is_other_variety(goal, language))
    if others:
        log.info(
            "%s is in %s and the model in %s, so all is to be reviewed.", name, others[0], language
        )
    answers = [
        a._replace(origin=Origin.MATCH) if a.origin is Origin.STORED and goal in others else a
        for a, goal in zip(answers, document.goals, strict=True)
    ]
    counts = Counter(answer.origin for answer in answers)
    good = (Origin.STORED, Origin.MATCH, Origin.MACHINE)
    said = "; ".join(f"{counts[origin]:,} {origin.value}" for origin in good)
    log.info("%s: %s; %s left as they were.", name, said, f"{document.kept:,}")
    empty: defaultdict[str, list[int]] = defaultdict(list)
    for answer, line in zip(answers, document.lines, strict=True):
        if not answer.texts:
            empty[answer.why_empty].append(line)
    for why, lines in empty.items():
        log.warning(
            "%s: %s left empty, as %s (%s).", name, f"{len(lines):,}", why, listed_lines(lines)
        )
    stored, matched, translated = (counts[origin] for origin in good)
    left_empty = tuple(sorted(line for lines in empty.values() for line in lines))
    return document.filled(answers), FilledFile(
        stored, matched, translated, left_empty, document.kept
    )
