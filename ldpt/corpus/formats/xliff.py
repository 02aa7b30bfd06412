"""XLIFF 1.1, 1.2 and 2, with the marks of Trados, memoQ and Phrase.

A job in progress holds more than translations: copies of the source, matches for other sentences,
machine translations, and old targets of a source that has changed. Each is marked in some way, and
is left out. Proposals in <alt-trans> and <mtc:matches> are never read.
"""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from ldpt.corpus.formats import plain_name
from ldpt.corpus.formats.shared import units
from ldpt.corpus.formats.shared.inline_codes import segment_text
from ldpt.corpus.formats.shared.plurals import MAX_FORMS, plural_pairs, plural_rule
from ldpt.corpus.formats.shared.units import CorpusFile, Reason, Unit, directed, draft, left_out
from ldpt.corpus.formats.shared.xml_stream import XmlNode, xml_units
from ldpt.text.languages import primary_language

_CONFIRMED = {"translated", "reviewed", "final", "signed-off"}
_UNFINISHED = re.compile(
    r"new$|initial$|(?:x-.*)?(?:draft|fuzzy|reject|machine|needs|stale|obsolete|outdated"
    r"|(?:un|pre|not)[_-]?translated)",
    re.IGNORECASE,
)
_SUGGESTED = re.compile(r"fuzzy-match|id-match|leveraged-mt|(?:mt|tm)-suggestion")  # qualifiers
_TRADOS_CONFIRMED = ("Translated", "Approved")
_MEMOQ_UNCONFIRMED = {
    "notstarted",
    "pretranslated",
    "machinetranslated",
    "assembledfromfragments",
    "partiallyedited",
    "edited",
    "rejected",
}
_PHRASE_NAMESPACE = "memsource.com/mxlf"
_SENTENCE = re.compile(r"[^\W\d_] +[^\W\d_A-Z]{2}")  # a name has no word in lower case


def read(file: CorpusFile) -> Iterator[Unit]:
    file.description = "XLIFF"
    nodes = xml_units(file.path, ("trans-unit", "segment"), file.notes, roots=("xliff",))
    for parent, siblings in groupby(nodes, lambda node: node.parent):
        assert parent is not None
        tool = "phrase" if _is_from_phrase(file, parent) else None
        rest = iter(siblings)
        if parent.get("restype") == "x-gettext-plurals":
            yield from _plural_units(file, list(islice(rest, MAX_FORMS)), tool)
        for node in rest:
            yield from _units(file, node, tool)


def _is_from_phrase(file: CorpusFile, node: XmlNode) -> bool:
    is_named_so = plain_name(file.path).suffix == ".mxliff"
    return is_named_so or _PHRASE_NAMESPACE in node.inherited("xmlns:m")


def _languages(node: XmlNode) -> tuple[str, str]:
    """The languages of a unit: its own `xml:lang`s, or else those of its file.

    A unit without a target has no target language. Its file's `pt` would else outrank the `pt-BR`
    that the other units' targets state.
    """
    source, target = node.first("source"), node.first("target")
    origin = source.get("lang") if source else ""
    origin = origin or node.inherited("source-language") or node.inherited("srcLang")
    if origin and not (target and target.children):
        return origin, ""
    goal = target.get("lang") if target else ""
    return origin, goal or node.inherited("target-language") or node.inherited("trgLang")


def _units(file: CorpusFile, node: XmlNode, tool: str | None) -> Iterator[Unit]:
    """A unit for each sentence of a <trans-unit>, or for a <segment>."""
    languages = _languages(node)
    reverse = file.languages.is_reversed(*languages)
    if reverse is None:
        yield left_out(node.line, units.other_languages(*languages))
        return
    if node.get("restype") == "x-gettext-domain-header":
        yield left_out(node.line, units.HEADER)
        return
    if node.inherited("translate") == "no" and file.is_glossary:
        yield Unit(node.line, term := segment_text(node.first("source")), term)
        return
    if node.inherited("translate") == "no":
        yield left_out(node.line, units.NOT_FOR_TRANSLATION)
        return
    context, definitions = context_of(node), trados_segments(node)
    for mark, source, target in _sentences(node):
        text, translation = segment_text(source, tool), segment_text(target, tool)
        reason = None
        if translation.strip():
            state = _state(node, definitions.get(mark))
            state = bool(state) if file.keeps_drafts else state
            is_copy = (
                text.lstrip()[:1] == translation.lstrip()[:1]
                and text.split() == translation.split()
            )
            reason = _unconfirmed_copy(node, state, text, languages) if is_copy else None
            reason = reason or (state if isinstance(state, Reason) else None)
        unit = directed(node.line, text, translation, reverse, context, reason)
        yield (
            unit._replace(remarks=(("", node.get("weblate-flags")),)) if file.is_glossary else unit
        )


def _plural_units(file: CorpusFile, nodes: list[XmlNode], tool: str | None) -> Iterator[Unit]:
    """A converted catalog has a unit for each plural form, and msgid is the source of the first."""
    found = [unit for node in nodes for unit in _units(file, node, tool)]
    languages = _languages(nodes[0])
    reverse = bool(file.languages.is_reversed(*languages))
    rule = plural_rule(None, languages[1] or file.options.target)
    if len(found) < 2 or any(unit.left_out for unit in found):
        yield from found if rule.singular == 0 else (_unpaired(unit) for unit in found)
        return
    texts = [(u.target or "", u.source) if reverse else (u.source, u.target or "") for u in found]
    pairs = plural_pairs(rule, texts[0][0], texts[1][0], [form for _, form in texts])
    for unit, (text, form) in zip(found, pairs, strict=False):
        reason = units.UNPAIRED_FORM if form is None else None
        yield directed(unit.line, text, form or "", reverse, unit.context, reason)
    yield from map(_unpaired, found[2:])


def _unpaired(unit: Unit) -> Unit:
    return left_out(unit.line, unit.left_out or units.UNPAIRED_FORM)


def context_of(node: XmlNode) -> str | None:
    """The name of a unit, or of the unit of a <segment>."""
    named = node.parent if node.name == "segment" else node
    return (named and (named.get("resname") or named.get("name"))) or None


def flags_of(unit: XmlNode) -> list[str]:
    """Weblate's flags for a unit, such as `read-only` and `c-format`."""
    return list(filter(None, map(str.strip, unit.inherited("weblate-flags").split(","))))


def _sentences(node: XmlNode) -> list[tuple[str | None, XmlNode | None, XmlNode | None]]:
    """XLIFF 1.2 may cut a unit into sentences, marked alike in <seg-source> and <target>."""
    target = node.first("target")
    sources = sentence_marks(node.first("seg-source"))
    if sources and (targets := sentence_marks(target)):
        return [(mark, source, targets.get(mark)) for mark, source in sources.items()]
    return [(next(iter(sources), None), node.first("source") or node.first("seg-source"), target)]


def sentence_marks(node: XmlNode | None) -> dict[str, XmlNode]:
    """The <mrk>s that cut an element into sentences, by their names."""
    marks: dict[str, XmlNode] = {}
    for child in node.children if node else ():
        if isinstance(child, XmlNode):
            marks |= (
                {child.get("mid"): child} if child.get("mtype") == "seg" else sentence_marks(child)
            )
    return marks


def trados_segments(node: XmlNode) -> dict[str | None, XmlNode]:
    """Trados's <sdl:seg> for each mark. A split segment is "1 a" here and "1_x0020_a" there."""
    segments = [segment for group in node.all("seg-defs") for segment in group.all("seg")]
    by_mark: dict[str | None, XmlNode] = {s.get("id").replace(" ", "_x0020_"): s for s in segments}
    return by_mark | ({None: segments[0]} if segments else {})


def _state(node: XmlNode, trados: XmlNode | None) -> Reason | bool:
    """Why a translation is a draft, or else whether anything marks it as confirmed."""
    if trados and (level := trados.get("conf")):
        return level.startswith(_TRADOS_CONFIRMED) or draft(level)
    if trados and (origin := trados.get("origin")) not in ("", "interactive"):
        return draft(f"origin={origin}")
    if (status := node.get("status").lower()) in _MEMOQ_UNCONFIRMED:
        return draft(node.get("status"))
    if status == "proofread" or "confirmed" in status.removeprefix("unconfirmed"):
        return True
    if confirmed := node.get("confirmed"):  # Phrase writes the step of the workflow
        return confirmed not in ("0", "false") or draft(f"confirmed={confirmed}")
    target = node.first("target") or node
    state = target.get("state") or node.inherited("state")
    qualifier = target.get("state-qualifier")
    if qualifier.startswith("rejected"):
        return draft(qualifier)
    if state in _CONFIRMED:
        return True
    if node.get("approved") == "yes" and state != "needs-translation":
        return True
    if _UNFINISHED.match(state):
        return draft(state)
    if _SUGGESTED.match(qualifier):
        return draft(qualifier)
    if node.get("approved") == "no" and node.inherited("datatype") == "po":
        return draft("approved=no")  # how a fuzzy message is converted
    return False


def _unconfirmed_copy(
    node: XmlNode, state: Reason | bool, text: str, languages: tuple[str, str]
) -> Reason | None:
    """Judge a target that equals its source.

    In XLIFF 2 a segment without a state is not yet translated. XLIFF 1.2 has no such default, so
    there a name may be its own translation, and any text between two varieties of a language.
    """
    if state is True:
        return None
    if state or node.name == "segment":
        return units.COPY
    is_adaptation = primary_language(languages[0]) == primary_language(languages[1]) != ""
    return units.COPY if _SENTENCE.search(text) and not is_adaptation else None
