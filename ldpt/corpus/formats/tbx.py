"""Term bases in TBX 2 and 3. Each source term of a concept gets the best target term."""

import re
from collections.abc import Iterator

from ldpt.corpus.formats.shared.term_status import FORBIDDEN, Usage, is_preferred, usage_of
from ldpt.corpus.formats.shared.units import CorpusFile, Unit, left_out, other_languages
from ldpt.corpus.formats.shared.xml_stream import XmlNode, xml_units
from ldpt.corpus.language_choice import SOURCE, TARGET

_Remarks = tuple[tuple[str, str], ...]


def read(file: CorpusFile) -> Iterator[Unit]:
    file.description = "TBX"
    for entry in xml_units(file.path, ("termEntry", "conceptEntry"), file.notes):
        nodes = [*entry.all("langSet"), *entry.all("langSec")]
        sets = {label: file.languages.side_of(label) for label in (n.get("lang") for n in nodes)}
        chosen = (
            file.languages.closest(labels, side)
            if (labels := [label for label in sets if file.languages.sides[label] == side])
            else None
            for side in (SOURCE, TARGET)
        )
        sources, targets = (
            [term for n in nodes if n.get("lang") == label for term in _terms(n, _remarks(entry))]
            for label in chosen
        )
        if not sources:
            yield left_out(entry.line, other_languages(*sets))
        banned = [term for term in targets if usage_of(term[1]) is Usage.FORBIDDEN]
        allowed = [term for term in targets if term not in banned]
        allowed.sort(key=lambda term: not is_preferred(term[1]))
        for source, own in sources:
            if usage_of(own) is Usage.UNTRANSLATED and not (allowed and allowed[0][0]):
                yield Unit(entry.line, source, source)
            elif not targets:
                yield left_out(entry.line, other_languages(*sets))
            for target, remarks in allowed[:1] + banned * file.is_glossary:
                yield Unit(entry.line, source, target, remarks=remarks)
            if banned and not (allowed or file.is_glossary):
                yield left_out(entry.line, FORBIDDEN)


def _terms(node: XmlNode, above: _Remarks) -> Iterator[tuple[str, _Remarks]]:
    """Each term below a node, with the notes that hold for it."""
    remarks = above + _remarks(node)
    if term := node.first("term"):
        yield _text(term), remarks + _remarks(term)
    for child in node.children:
        if isinstance(child, XmlNode):
            yield from _terms(child, remarks)


def _remarks(node: XmlNode) -> _Remarks:
    """An element's flags, and the notes directly on it, by their types."""
    found = [(name, node.get(name)) for name in ("weblate-flags", "translate") if node.get(name)]
    for child in (child for child in node.children if isinstance(child, XmlNode)):
        if child.name in ("termNoteGrp", "descripGrp", "adminGrp"):
            found += _remarks(child)
        elif child.name != "term" and all(isinstance(part, str) for part in child.children):
            found.append((child.get("type") or child.name, _text(child)))
    return tuple(found)


def _text(node: XmlNode) -> str:
    parts = (child if isinstance(child, str) else _text(child) for child in node.children)
    return re.sub(r"\s*\n\s*", " ", "".join(parts))
