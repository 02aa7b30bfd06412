"""Filling the missing targets of an XLIFF 1.2 or 2 file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from ldpt.corpus.formats.shared.xml_stream import XmlNode
from ldpt.corpus.formats.xliff import context_of, flags_of, sentence_marks, trados_segments
from ldpt.corpus.stored_units import MAX_EMPTY_UNITS
from ldpt.documents.document import (
    declared_syntax,
    edited,
    fits_languages,
    language_error,
    length_limit,
)
from ldpt.documents.xliff_codes import CodedText, UnitCodes, is_lock
from ldpt.documents.xml_file import Edit, XmlFile, with_attributes
from ldpt.runtime.errors import InputError
from ldpt.text.languages import bcp_47
from ldpt.text.menu_keys import KeyStyle
from ldpt.translation.requests import NOTE, STAND_IN, Answer, Origin, Request, Room

_Attributes = dict[str, str | None]

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_NEW = ("new", "needs-translation", "needs-l10n", "needs-adaptation", "initial")
_SETTLED = ("final", "signed-off", "reviewed")
_AFTER_NOTES = ("originalData", "segment", "ignorable")
_REVIEW = "needs-review-translation"
_STATES_1: dict[Origin, _Attributes] = {
    Origin.STORED: {"state": "translated", "state-qualifier": "exact-match"},
    Origin.MATCH: {"state": _REVIEW, "state-qualifier": "leveraged-tm"},
    Origin.MACHINE: {"state": _REVIEW, "state-qualifier": "mt-suggestion"},
    Origin.NONE: {"state": "needs-translation", "state-qualifier": None},
}
_DRAFT_2: _Attributes = {"state": "initial", "subState": "ldpt:needs-review"}  # it has no other
_STORED_2: _Attributes = {"state": "translated", "subState": None}


@dataclass(frozen=True, slots=True)
class _Sentence:
    source: XmlNode  # a <source>, or a <mrk> of a <seg-source>
    target: XmlNode | None  # the <mrk> to fill, if the target has one
    content: CodedText


@dataclass(slots=True)
class _Place:
    """A <trans-unit> or a <segment> that has something to fill."""

    node: XmlNode
    unit: XmlNode  # the node itself, or the <unit> around it
    sentences: list[_Sentence] = field(default_factory=list)
    is_guess: bool = False  # whether its target is a fuzzy match that is to be replaced
    others: Origin = Origin.STORED  # how far its further sentences can be trusted


class XliffDocument:
    """An XLIFF file. A target that is missing, empty or an unconfirmed copy is filled.

    With `redo`, so is an unconfirmed fuzzy match, which then moves to an <alt-trans>.
    """

    def __init__(self, path: Path, languages: Sequence[str], redo: bool = False) -> None:
        self._redo, self.guessed = redo, list[bool]()
        self._file, self._language = XmlFile(path), bcp_47(languages[1])
        self._places: list[_Place] = []
        self._storage, self.kept = self._file.encoding.removesuffix("-sig"), 0
        requests, texts, has_ours, foreign = list[Request](), list[str](), False, None
        self.lines, self.goals, empty = list[int](), list[str](), 0
        for unit in self._file.units(("trans-unit", "unit", "profiles"), ("xliff",)):
            if unit.name == "profiles":
                self._storage = re.sub(
                    r".*utf(8|16|32)|.*", _codec, unit.get("storageProfile"), count=1
                )
                continue
            empty = 0 if unit.children else empty + 1
            if empty > MAX_EMPTY_UNITS:
                cause = f"more than the limit of {MAX_EMPTY_UNITS:,} units in a row are empty"
                raise InputError(path, unit.line, cause, "Remove them.")
            stated = _languages(unit)
            self.kept += len(unit.all("segment")) or 1
            if not fits_languages(stated, languages):
                foreign = foreign or stated
                continue
            has_ours = True
            for place, found in self._open_places(unit, texts):
                self._places.append(place)
                self.kept -= 1
                requests += found
                self.lines += [place.node.line] * len(found)
                self.guessed += [place.is_guess] * len(found)
                self.goals += [stated[1]] * len(found)
        if foreign and not has_ours:
            raise language_error(path, foreign, languages)
        keys = KeyStyle.of(texts)
        self.requests = [replace(request, keys=keys) for request in requests]

    def filled(self, answers: Sequence[Answer]) -> bytes:
        remaining, edits = iter(answers), list[Edit]()
        for unit, places in groupby(self._places, lambda place: place.unit):
            of_unit = list[Answer]()
            for place in places:
                of_unit += (own := [next(remaining) for _ in place.sentences])
                edits += self._edits(place, own)
            edits += self._note(unit, of_unit) if any(a.texts for a in of_unit) else ()
        if edits:
            root = self._places[0].unit
            while root.parent:
                root = root.parent
            if root.get("srcLang") and not root.get("trgLang"):  # targets require it
                edits.append(self._file.with_attributes(root, {"trgLang": self._language}))
        return self._file.edited(edits)

    def _open_places(
        self, unit: XmlNode, texts: list[str]
    ) -> Iterator[tuple[_Place, list[Request]]]:
        """What a unit has to translate. The text of all its sentences is added to `texts`."""
        codes, flags, places, size = UnitCodes(self._file, unit), flags_of(unit), [], 0
        parts = [
            c
            for c in unit.children
            if isinstance(c, XmlNode) and c.name in ("segment", "ignorable")
        ]
        for node in parts or [unit]:
            place, state = _Place(node, unit), _state(node)
            place.is_guess = self._redo and _is_fuzzy_match(node)
            is_new = state in _NEW or (node is not unit and not state)
            for source, target, is_marked in _sentences(node):
                content = codes.read(source)
                texts.append(content.text)
                size += len(STAND_IN.sub("", content.text))
                has_prose = STAND_IN.sub("", content.text).strip()
                is_wanted = has_prose or (
                    content.text.strip() and unit.inherited("translate") != "no"
                )
                found = _outline(target)
                trados = trados_segments(unit).get(source.get("mid") or None) or node
                is_copied = is_new or (trados.get("origin") == "source" and not trados.get("conf"))
                # Symfony marks a copy by two underscores before it.
                copies = [_outline(source) * is_copied, _outline(source, "__")]
                is_open = not found or found in copies or place.is_guess
                is_wanted = is_wanted and not _is_locked(node, unit, source, trados, flags)
                if is_wanted and is_open and (target or not is_marked):
                    place.sentences.append(
                        _Sentence(source, target if is_marked else None, content)
                    )
                elif is_wanted:
                    trust = Origin.STORED if state == "translated" else Origin.MATCH
                    place.others = _lowest(place.others, Origin.NONE if is_open else trust)
            places += [place] * bool(place.sentences)
        limits = _limits(unit, flags)
        for place in places:
            requests = []
            for content in (sentence.content for sentence in place.sentences):
                share = len(STAND_IN.sub("", content.text)) / size if size else 1
                characters, octets = (None if n is None else int(n * share) for n in limits)
                syntax = declared_syntax(flags, content.ordered)
                room = Room(characters, octets, self._storage, is_xml=True)
                name = context_of(unit)
                requests.append(
                    Request(content.text, name, syntax=syntax, room=room, can_be_marked=True)
                )
            yield place, requests

    def _edits(self, place: _Place, answers: list[Answer]) -> Iterator[Edit]:
        file, node, pairs = self._file, place.node, zip(place.sentences, answers, strict=True)
        done = [(s, s.content.xml(answer.texts[0])) for s, answer in pairs if answer.texts]
        if not done:
            return
        origin = _lowest(place.others, *(answer.origin for answer in answers))
        target, original = node.first("target"), node.first("seg-source") or node.first("source")
        assert original is not None
        given = dict(_STATES_1[origin]) if node is place.unit else {}
        if node is not place.unit:
            yield file.with_attributes(node, _STORED_2 if origin is Origin.STORED else _DRAFT_2)
        if original.get("xml:space"):
            given["xml:space"] = original.get("xml:space")
        if (target and target.get("xml:lang")) or place.unit.inherited("xml:lang"):
            given["xml:lang"] = _languages(place.unit)[1] or self._language
        if target and place.is_guess:
            start, *_, end = file.places(target)
            tag = file.tag(target).removesuffix(target.name) + "alt-trans"
            old = file.text(start, end)
            yield end, end, f'<{tag} alttranstype="previous-version">{old}</{tag}>'
        if target and place.sentences[0].target:
            yield file.with_attributes(target, given)
            yield from (self._replaced(s.target, xml, {}) for s, xml in done if s.target)
            return
        content, (start, offset, inner_end, end) = done[0][1], file.places(original)
        if sentence_marks(original):  # the target repeats its cuts, and its locked sentences
            texts = {s.source: "" for s in place.sentences} | {s.source: xml for s, xml in done}
            cuts = [(*file.places(mark)[1:3], xml) for mark, xml in texts.items()]
            moved = ((a - offset, b - offset, text.encode()) for a, b, text in cuts)
            content = edited(file.text(offset, inner_end).encode(), moved).decode()
        if target:
            yield self._replaced(target, content, given)
            return
        tag = file.tag(original).removesuffix(original.name) + "target"
        before = file.text(max(file.places(node)[1], start - 200), start)
        indent = "".join(re.findall(r"\r?\n[ \t]*\Z", before))
        yield end, end, f"{indent}{with_attributes(f'<{tag}>', given)}{content}</{tag}>"

    def _note(self, unit: XmlNode, answers: list[Answer]) -> Iterator[Edit]:
        """A note with a unit's lowest confidence, in place of that on an earlier draft."""
        file, notes = self._file, unit.first("notes")
        old = [
            n for n in (notes or unit).all("note") if "ldpt" in (n.get("from"), n.get("category"))
        ]
        noted = [answer for answer in answers if answer.note]
        if not (noted or old):
            return
        lowest = min(noted or answers, key=lambda answer: answer.confidence or 0)
        text, prefix = lowest.note or f"{NOTE} 1.00", file.tag(unit).removesuffix(unit.name)
        author = "category" if unit.name == "unit" else "from"
        note = f'<{prefix}note {author}="ldpt">{text}</{prefix}note>'
        if old:
            yield self._replaced(old[0], text, {})
        elif unit.name == "trans-unit":  # after the target, which may be new
            at = file.places(
                unit.first("target") or unit.first("seg-source") or unit.all("source")[0]
            )[3]
            yield at, at, note
        elif notes and notes.all("note"):
            at = file.places(notes.all("note")[-1])[3]
            yield at, at, note
        else:
            at = min(n.start for name in _AFTER_NOTES for n in unit.all(name))
            yield at, at, f"<{prefix}notes>{note}</{prefix}notes>"

    def _replaced(self, node: XmlNode, content: str, attributes: _Attributes) -> Edit:
        start, inner_start, inner_end, end = self._file.places(node)
        inner = self._file.text(inner_start, inner_end)
        comments = "" if "<![CDATA[" in inner else "".join(_COMMENT.findall(inner))
        tag = self._file.with_attributes(node, attributes)[2]
        return start, end, f"{tag}{comments}{content}</{self._file.tag(node)}>"


def _codec(profile: re.Match[str]) -> str:
    return {"16": "utf-16-le", "32": "utf-32-le"}.get(profile[1], "utf-8")


def _lowest(*origins: Origin) -> Origin:
    return max(origins, key=list(Origin).index)


def _languages(unit: XmlNode) -> tuple[str, str]:
    """The languages that a unit's file states, or else its own source and target."""
    source, target = (
        node.get("lang") if (node := unit.first(n)) else "" for n in ("source", "target")
    )
    return (
        unit.inherited("source-language") or unit.inherited("srcLang") or source,
        unit.inherited("target-language")
        or unit.inherited("trgLang")
        or target * (target != source),
    )


def _state(node: XmlNode) -> str:
    """XLIFF 1.2 has it on the target, and XLIFF 2 on the segment."""
    return (node.first("target") or node).get("state") or node.get("state")


def _is_fuzzy_match(node: XmlNode) -> bool:
    """Whether a tool put in the translation of a similar source, and nobody has confirmed it."""
    target, state = node.first("target"), _state(node)
    is_match = target is not None and target.get("state-qualifier") == "fuzzy-match"
    return is_match and bool(_outline(target)) and (state in ("", "new") or "needs-" in state)


def _sentences(node: XmlNode) -> list[tuple[XmlNode, XmlNode | None, bool]]:
    """Each source, its target, and whether both are <mrk>s by which XLIFF 1.2 cuts a unit."""
    source, target = node.first("source"), node.first("target")
    sources, targets = sentence_marks(node.first("seg-source")), sentence_marks(target)
    if sources and targets:
        return [(mark, targets.get(name), True) for name, mark in sources.items()]
    if sources and source and _outline(target) in ([], _outline(source)):
        is_new = _state(node) in _NEW
        return [(mark, None if is_new else target, False) for mark in sources.values()]
    return [(source, target, False)] if source else []


def _outline(node: XmlNode | None, prefix: str = "") -> list[object]:
    """An element's content, however its XML is spelt. Blanks alone are none."""
    parts: list[object] = []
    for is_text, own in groupby(
        [*prefix, *node.children] if node else (), lambda c: isinstance(c, str)
    ):
        if is_text:
            parts.append("".join(map(str, own)))
        else:
            parts += [(c.name, c.attributes, _outline(c)) for c in own if isinstance(c, XmlNode)]
    return [] if all(isinstance(part, str) and part.isspace() for part in parts) else parts


def _is_locked(
    node: XmlNode, unit: XmlNode, source: XmlNode, trados: XmlNode, flags: Sequence[str]
) -> bool:
    """Whether a mark of the standard, or of Weblate, Trados, memoQ or Phrase, forbids a change."""
    return (
        node.name == "ignorable"
        or unit.get("restype") == "x-gettext-domain-header"
        or unit.get("approved") == "yes"
        or _state(node) in _SETTLED
        or "read-only" in flags
        or trados.get("conf").startswith("Approved")
        or _is_in_lock(unit.first("seg-source"), source)
        or any(n.inherited("locked") in ("true", "yes", "1", "locked") for n in (unit, trados))
    )


def _is_in_lock(outer: XmlNode | None, mark: XmlNode, is_locked: bool = False) -> bool:
    """Whether a sentence's <mrk>, or one between it and `outer`, locks it."""
    is_locked = is_locked or (outer is not None and is_lock(outer))
    inner = (child for child in outer.children if isinstance(child, XmlNode)) if outer else ()
    return is_locked if outer is mark else any(_is_in_lock(own, mark, is_locked) for own in inner)


def _limits(unit: XmlNode, flags: Sequence[str]) -> tuple[int | None, int | None]:
    """The most characters and bytes of a unit's target. A bare width counts characters."""

    def least(*texts: object) -> int | None:
        limits = (str(text).rpartition(",")[2].strip() for text in texts)  # XLIFF 2 has `min,max`
        return min((int(limit) for limit in limits if limit.isdecimal()), default=None)

    width = {unit.inherited("size-unit") or "char": unit.inherited("maxwidth")}
    return (
        least(
            width.get("char"),
            width.get("glyph"),
            unit.inherited("sizeRestriction"),
            unit.get("maxlengthchars"),
            length_limit(flags),
        ),
        least(width.get("byte"), unit.inherited("maxbytes"), unit.inherited("storageRestriction")),
    )
