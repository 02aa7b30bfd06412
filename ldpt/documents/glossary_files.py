"""Reading glossaries: TBX, or any table that can be a corpus, such as CSV and TSV."""

import re
from collections.abc import Iterator
from pathlib import Path

from ldpt.corpus.formats import plain_name
from ldpt.corpus.formats.shared.xml_stream import XmlNode, xml_units
from ldpt.corpus.options import CorpusOptions
from ldpt.corpus.problems import listed, shortened
from ldpt.corpus.stored_units import UnitReader
from ldpt.documents.glossary import Term
from ldpt.runtime.errors import InputError
from ldpt.runtime.progress import log
from ldpt.text.languages import matching
from ldpt.text.menu_keys import without_menu_keys
from ldpt.text.placeholders import SYNTAX

_FORMULA_GUARD = re.compile(r"^'(?= *[-=+@])")  # as `ldpt export` writes it for spreadsheets
_REJECTED = re.compile(r"deprecated|superseded|forbidden|notRecommended|obsolete", re.IGNORECASE)
_STATUS_NOTES = ("administrativeStatus", "normativeAuthorization", "usageStatus")
_LINES_SHOWN = 5


def read_glossary(path: Path, options: CorpusOptions, scratch: Path) -> list[Term]:
    """The terms of a glossary from the source to the target language of the options.

    A row that lacks a side is skipped with a warning. Any other broken row is an error.
    """
    if not path.is_file():
        raise InputError(path, None, "there is no such file", "Check the path of --glossary.")
    is_tbx = plain_name(path).suffix == ".tbx"
    terms, lacking = [], []
    for line, *sides in _tbx_rows(path, options) if is_tbx else _rows(path, options, scratch):
        source, target = (_FORMULA_GUARD.sub("", re.sub(r"[ \t]+", " ", s).strip()) for s in sides)
        for text in (source, target):
            if "\n" in text or SYNTAX.search(text):
                cause = f"{shortened(text)} is no term: it has a line break, a placeholder or a tag"
                raise InputError(path, line, cause, "Remove it, or give whole messages with --tm.")
        if source and target:
            terms.append(Term(*without_menu_keys(source, target), str(path), line))
        elif source or target:
            lacking.append(line)
    if lacking:
        shown = ", ".join(map(str, lacking[:_LINES_SHOWN])) + ", ..." * (
            len(lacking) > _LINES_SHOWN
        )
        count = f"{len(lacking):,}"
        log.warning(
            "%s: %s skipped for want of a term or its translation (line %s).", path, count, shown
        )
    if not terms:
        fix = "Write a term and its translation on each row, under the header source,target."
        raise InputError(path, None, "the glossary has no term with a translation", fix)
    return terms


def _rows(path: Path, options: CorpusOptions, scratch: Path) -> list[tuple[int, str, str]]:
    reader = UnitReader(path, options, scratch)
    units = reader.all_units()
    for problem in reader.skipped.problems:
        log.warning("%s", problem)
    return [(unit.line, unit.source, unit.target or "") for unit in units if not unit.left_out]


def _tbx_rows(path: Path, options: CorpusOptions) -> list[tuple[int, str, str]]:
    """Each source term of a concept, with the best target term. This reads TBX 2 and 3."""
    codes, rows, seen = (options.source, options.target), [], dict[str, None]()
    for entry in xml_units(path, ("termEntry", "conceptEntry")):
        sets = [*entry.all("langSet"), *entry.all("langSec")]
        labels = [language.get("lang") for language in sets]
        seen |= dict.fromkeys(labels)
        sources, targets = (
            [term for k in matching(labels, *order) for term in _terms(sets[k])]
            for order in (codes, codes[::-1])
        )
        allowed = [term for term in targets if not _REJECTED.search(term[1])]
        best = min(allowed, key=lambda term: "preferred" not in term[1].lower(), default=("", ""))
        rows += [(entry.line, source, best[0]) for source, _ in sources]
    if seen and not all(matching([*seen], *order) for order in (codes, codes[::-1])):
        wanted = f"from {codes[0]} into {codes[1]}" if all(codes) else "between unnamed languages"
        cause = f"the languages are {listed([*seen])}, but the model translates {wanted}"
        raise InputError(path, None, cause, "Export the two languages that you need as CSV.")
    return rows


def _terms(node: XmlNode) -> Iterator[tuple[str, str]]:
    """Each term below a node, with the text of the notes on its status."""
    if term := node.first("term"):
        groups = [node, *node.all("termNoteGrp")]
        notes = [n for g in groups for n in g.all("termNote") if n.get("type") in _STATUS_NOTES]
        notes += [note for name in _STATUS_NOTES for note in node.all(name)]
        yield _text(term), " ".join(map(_text, notes))
    for child in node.children:
        if isinstance(child, XmlNode):
            yield from _terms(child)


def _text(node: XmlNode) -> str:
    parts = (child if isinstance(child, str) else _text(child) for child in node.children)
    return re.sub(r"\s*\n\s*", " ", "".join(parts))
