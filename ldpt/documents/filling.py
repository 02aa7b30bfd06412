"""Translating whole PO and XLIFF files, and saying what became of their messages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ldpt.corpus.formats import format_by_name, format_by_start
from ldpt.corpus.problems import listed_lines
from ldpt.documents.document import Document, is_other_variety
from ldpt.documents.file_sets import FileSet
from ldpt.documents.po import PoDocument
from ldpt.documents.xliff import XliffDocument
from ldpt.runtime.errors import InputError
from ldpt.runtime.progress import log
from ldpt.translation.requests import Answer, Origin

_DOCUMENTS: dict[str, Callable[[Path, Sequence[str], bool], Document]] = {  # by `Format.name`
    "po": PoDocument,
    "xliff": XliffDocument,
}


@dataclass(frozen=True, slots=True)
class FilledFile:
    """What `translate_file` did with the messages of a file, or of several in all."""

    stored: int  # came back as the seed has them
    matched: int  # came from a translation memory, and are marked for review
    translated: int  # were translated by the model, and are marked for review
    left_empty: tuple[int, ...]  # the lines of those that could not be translated
    kept: int  # were translated already, or are not to be translated
    redone: int = 0  # of the matched and translated: took the place of a tool's guess
    skipped: tuple[Path, ...] = ()  # the files of a folder that are not in the model's languages
    corrected: int = 0  # came back as `learn` was given them
    files: dict[Path, "FilledFile"] = field(default_factory=dict, compare=False, repr=False)


def open_document(path: Path, languages: Sequence[str], redo_fuzzy: bool = False) -> Document:
    """Read a file to translate between these two languages."""
    form = format_by_start(path) or format_by_name(path)
    if not (form and form.name in _DOCUMENTS):
        raise InputError(
            path,
            None,
            "only gettext (.po, .pot) and XLIFF (.xlf, .xliff) files are translated as files",
            "Give plain text on standard input: ldpt translate -f MODEL < FILE > OUT",
        )
    return _DOCUMENTS[form.name](path, languages, redo_fuzzy)


def fill(files: FileSet, found: Sequence[Answer], language: str) -> FilledFile:
    """Write the files with the answers to all their requests."""
    answers, each = iter(found), dict[Path, FilledFile]()
    for file in files.files:
        own = list(islice(answers, len(file.document.requests)))
        contents, each[file.path] = _filled(file.document, own, str(file.path), language)
        files.write(file, contents)
    counts = ("corrected", "stored", "matched", "translated", "kept", "redone")
    return FilledFile(
        **{name: sum(getattr(own, name) for own in each.values()) for name in counts},
        left_empty=tuple(line for own in each.values() for line in own.left_empty),
        skipped=tuple(files.skipped),
        files=each,
    )


def _filled(
    document: Document, answers: list[Answer], name: str, language: str
) -> tuple[bytes, FilledFile]:
    """The translated file, and the counts, which are also logged. `name` is for messages.

    What the seed has in one variety of the `language` is marked for review in a file of another,
    and so is all that replaces a guess.
    """
    others = sorted(goal for goal in set(document.goals) if is_other_variety(goal, language))
    if others:
        log.info(
            "%s is in %s and the model in %s, so all is to be reviewed.", name, others[0], language
        )
    answers = [
        a._replace(origin=Origin.MATCH)
        if a.origin in (Origin.CORRECTED, Origin.STORED) and (is_guess or goal in others)
        else a
        for a, goal, is_guess in zip(answers, document.goals, document.guessed, strict=True)
    ]
    guesses = [a for a, is_guess in zip(answers, document.guessed, strict=True) if is_guess]
    redone = sum(bool(answer.texts) for answer in guesses)
    kept = document.kept + len(guesses) - redone  # a guess stays if nothing better is found
    counts = Counter(answer.origin for answer in answers)
    good = (Origin.STORED, Origin.MATCH, Origin.MACHINE)
    said = "; ".join(f"{counts[origin]:,} {origin.value}" for origin in good)
    if corrected := counts[Origin.CORRECTED]:
        said = f"{corrected:,} {Origin.CORRECTED.value}; {said}"
    log.info("%s: %s; %s left as they were.", name, said, f"{kept:,}")
    if guesses:
        log.info("%s: drafts replaced %s of %s guesses.", name, f"{redone:,}", f"{len(guesses):,}")
    empty: defaultdict[str, list[int]] = defaultdict(list)
    for answer, line, is_guess in zip(answers, document.lines, document.guessed, strict=True):
        if not (answer.texts or is_guess):
            empty[answer.why_empty].append(line)
    for why, lines in empty.items():
        log.warning(
            "%s: %s left empty, as %s (%s).", name, f"{len(lines):,}", why, listed_lines(lines)
        )
    stored, matched, translated = (counts[origin] for origin in good)
    left_empty = tuple(sorted(line for lines in empty.values() for line in lines))
    return document.filled(answers), FilledFile(
        stored, matched, translated, left_empty, kept, redone, corrected=corrected
    )
