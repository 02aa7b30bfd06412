"""The content of an XLIFF source as a message: plain tags stand in for its inline codes."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple
from xml.sax.saxutils import escape

from ldpt.corpus.formats.shared.xml_stream import XmlNode
from ldpt.documents.xml_file import XmlFile
from ldpt.text.placeholders import PLACEHOLDER, TAG, is_unnumbered
from ldpt.translation.requests import STAND_IN

_CONTAINERS = ("g", "mrk", "pc")
_OPENERS, _CLOSERS = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_ANGULAR = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")
_NATIVE_TAG = re.compile(r"<(/?)([\w:.-]+)")


class CodedText(NamedTuple):
    """A source's text with its stand-ins."""

    text: str
    codes: dict[str, str]  # the XML of each stand-in
    ordered: frozenset[str]  # the stand-ins that may not change places

    def xml(self, translation: str) -> str:
        """A translation as the content of an element, with its inline codes back in place."""
        return "".join(
            self.codes.get(part) or _escaped(part) for part in STAND_IN.split(translation)
        )


class _Piece(NamedTuple):
    xml: str
    text: str | None = None  # None for a code
    is_locked: bool = False
    opens: str | None = None  # what a code has in common with its partner
    closes: str | None = None
    may_move: bool = False  # of a code that stands alone
    is_break: bool = False  # whether no word may cross it
    is_fixed: bool = False  # whether the file forbids to reorder the codes around it


class UnitCodes:
    """Reads the sources of one unit, in order: `translate="no"` may span several of them."""

    def __init__(self, file: XmlFile, unit: XmlNode) -> None:
        self._file, self._locks = file, [("", unit.inherited("translate") == "no")]
        data = unit.first("originalData")
        self._native: Mapping[str, str] = (
            {d.get("id"): _own_text(d) for d in data.all("data")} if data else {}
        )

    def read(self, source: XmlNode) -> CodedText:
        pieces, codes, ordered = list(self._pieces(source)), dict[str, str](), set[str]()
        parts, opened = list[str](), dict[str, list[int]]()
        for piece in _with_locked_joined(pieces):
            if piece.text is not None:
                parts.append(piece.text)
                continue
            number = len(codes)
            if piece.opens is not None:
                tag = f"<xliff:{number}>"
                opened.setdefault(piece.opens, []).append(number)
            elif piece.closes is not None:
                tag = f"</xliff:{(opened.get(piece.closes) or [number]).pop()}>"
            else:
                tag = f"<xliff:{'break' * piece.is_break}{number}/>"
                ordered |= set() if piece.may_move else {tag}
            codes[tag] = piece.xml
            parts.append(tag)
        is_fixed = any(piece.is_fixed for piece in _with_locked_joined(pieces))
        return CodedText("".join(parts), codes, frozenset(codes if is_fixed else ordered))

    def _pieces(self, parent: XmlNode) -> Iterator[_Piece]:
        for node in parent.children:
            if isinstance(node, str):
                yield _Piece(_escaped(node), node, self._locks[-1][1])
                continue
            start, inner_start, inner_end, end = self._file.places(node)
            link = node.get("startRef") or node.get("rid") or node.get("id")
            is_fixed = node.get("canReorder") in ("no", "firstNo")
            kind, stated = node.get("mtype"), node.get("translate")
            locks = stated == "no" or kind == "protected" or "delet" in kind
            has_lock = locks or stated == "yes"
            if node.name in _CONTAINERS and node.children:
                link = f"at {start}"
                self._locks += [(link, locks)] * has_lock
                is_locked = self._locks[-1][1]
                opening, closing = (
                    self._file.text(start, inner_start),
                    self._file.text(inner_end, end),
                )
                yield _Piece(opening, None, is_locked, opens=link, is_fixed=is_fixed)
                yield from self._pieces(node)
                yield _Piece(closing, None, is_locked, closes=link)
            else:
                self._locks += [(link, locks)] * (has_lock and node.name == "sm")
                code = _Piece(
                    self._file.text(start, end), None, self._locks[-1][1], is_fixed=is_fixed
                )
                yield self._with_role(code, node, link)
            if node.name in (*_CONTAINERS, "em"):
                self._locks[1:] = [lock for lock in self._locks[1:] if lock[0] != link]

    def _with_role(self, code: _Piece, node: XmlNode, link: str) -> _Piece:
        """A lone code may stand for one of a pair of tags, or for an argument that has a name."""
        if node.name in _OPENERS:
            return code._replace(opens=link)
        if node.name in _CLOSERS:
            return code._replace(closes=link)
        shown = (node.get(name) for name in ("equiv-text", "disp", "equiv"))
        native = (
            _own_text(node)
            or self._native.get(node.get("dataRef"))
            or next(filter(None, shown), "")
        )
        found = _ANGULAR.fullmatch(node.get("equiv") or link)
        if not found and TAG.fullmatch(native) and not native.endswith("/>"):
            found = _NATIVE_TAG.match(native)
        if found:
            is_end = found[1] in ("CLOSE", "/")
            return code._replace(closes=found[2]) if is_end else code._replace(opens=found[2])
        is_named = PLACEHOLDER.fullmatch(native) and not is_unnumbered(native)
        return code._replace(may_move=bool(is_named or link.startswith("INTERPOLATION")))


def _with_locked_joined(pieces: list[_Piece]) -> Iterator[_Piece]:
    """All that is locked in a row is one code, without the blanks at its ends."""
    for is_locked, group in groupby(pieces, lambda piece: piece.is_locked):
        own = list(group)
        if not is_locked:
            yield from own
            continue
        xml = "".join(piece.xml for piece in own)
        is_whole = {p.opens for p in own} - {None} == {p.closes for p in own} - {None}
        before, after = xml[: len(xml) - len(xml.lstrip())], xml[len(xml.rstrip()) :]
        yield _Piece(before, before)
        if xml.strip():
            is_name = any(piece.text for piece in own) and not re.search("[%{]", xml)
            is_break, is_fixed = not is_whole or bool(own[0].text), any(p.is_fixed for p in own)
            yield _Piece(xml.strip(), may_move=is_name, is_break=is_break, is_fixed=is_fixed)
            yield _Piece(after, after)


def _own_text(node: XmlNode) -> str:
    return "".join(child for child in node.children if isinstance(child, str)).strip()


def _escaped(text: str) -> str:
    return escape(text, {"\r": "&#13;"})
