"""The content of an XLIFF source as a message: plain tags stand in for its inline codes."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple
from xml.sax.saxutils import escape

from ldpt.corpus.formats.shared.xml_stream import XmlNode
from ldpt.documents.xml_file import XmlFile
from ldpt.text.placeholders import PLACEHOLDER, TAG, is_unnumbered
from ldpt.text.tokeniser import BREAK
from ldpt.text.verbatim import OPENS_CODE
from ldpt.translation.requests import STAND_IN

_CONTAINERS = ("g", "mrk", "pc")
_OPENERS, _CLOSERS = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_ANGULAR = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")
_ANGULAR_BREAK = re.compile(r"LINE_BREAK|(?:START|CLOSE)_(?:PARAGRAPH|BLOCK_|HEADING|LIST_ITEM)")
_CODE_TYPE = re.compile(r"x-(?:html-)?(?:code|kbd|pre|samp)")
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
            native = self._native_code(node)
            locks = is_lock(node) or bool(
                OPENS_CODE.match(native) or _CODE_TYPE.fullmatch(node.get("ctype"))
            )
            has_lock = locks or node.get("translate") == "yes"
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
                code = _with_role(
                    _Piece(self._file.text(start, end), is_fixed=is_fixed), node, link, native
                )
                is_closed = node.name == "sm" or (
                    code.opens is not None and _is_closed(parent, node)
                )
                self._locks += [(code.opens or "", locks)] * (has_lock and is_closed)
                yield code._replace(is_locked=self._locks[-1][1])
                link = code.closes or ""
            self._locks[1:] = [lock for lock in self._locks[1:] if not link or lock[0] != link]

    def _native_code(self, node: XmlNode) -> str:
        """What an inline code, or its start, stands for in the original file."""
        own = "" if node.name in _CONTAINERS else _own_text(node)
        stored = self._native.get(node.get("dataRef") or node.get("dataRefStart"))
        shown = map(node.get, ("equiv-text", "disp", "dispStart", "equiv"))
        return own or stored or next(filter(None, shown), "")


def is_lock(node: XmlNode) -> bool:
    """Whether an inline element says that its content is not to be translated."""
    kind = node.get("mtype")
    return node.get("translate") == "no" or kind == "protected" or "delet" in kind


def _is_closed(parent: XmlNode, opener: XmlNode) -> bool:
    """Whether a code that may close this one follows it."""
    return any(isinstance(c, XmlNode) and c.start > opener.start for c in parent.children)


def _with_role(code: _Piece, node: XmlNode, link: str, native: str) -> _Piece:
    """A lone code may stand for a break, for one of a pair of tags, or for a named argument."""
    name = node.get("equiv") or link
    if BREAK.match(native) or node.get("ctype") == "lb" or _ANGULAR_BREAK.match(name):
        return code._replace(is_break=True)
    if node.name in _OPENERS:
        return code._replace(opens=link)
    if node.name in _CLOSERS:
        return code._replace(closes=link)
    found = _ANGULAR.fullmatch(name)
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
