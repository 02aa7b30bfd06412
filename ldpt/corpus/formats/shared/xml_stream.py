"""The one XML reader. It streams the units of a file in flat memory, with stated limits.

Only the units are kept; an embedded file or a long header costs no memory. Names lose their
prefixes, since tools bind the same prefixes to different namespaces, or forget to bind them. No
other file or address is ever opened.
"""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from html.entities import html5
from itertools import chain
from pathlib import Path
from xml.parsers import expat

from ldpt.corpus.problems import Tally, shortened
from ldpt.runtime.errors import InputError
from ldpt.runtime.lines import read_chunks

MAX_DEPTH = 256
MAX_UNIT_ELEMENTS = 100_000
MAX_UNIT_CHARACTERS = 1 << 24  # also of one tag or comment
MAX_ELEMENTS_BETWEEN_UNITS = 2_000_000
MAX_ENTITY_CHARACTERS = 1_000
_CHUNK_BYTES = 1 << 15  # its units are alive at once, and fit the processor's cache
_DECLARED = re.compile(rb"\s*<\?xml[^>]*?encoding\s*=\s*[\"']([\w.:-]+)")
_WIDE_STARTS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (b"<\0", "utf-16-le"),
    (b"\0<", "utf-16-be"),
)
# Characters that XML 1.0 forbids but tools write, as they are or as references.
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))
_CONTROL_REFERENCE = re.compile(
    r"&#(?:x0{0,7}([0-8bcef]|1[0-9a-f]|d[89a-f][0-9a-f]{2}|fff[ef])"
    r"|0{0,7}([0-8]|1[124-9]|2[0-9]|3[01]"
    r"|5(?:529[6-9]|5[3-9]\d\d|6\d{3}|7[0-2]\d\d|73[0-3]\d|734[0-3])|6553[45]));",
    re.IGNORECASE,
)
_OWN_ENTITY = re.compile(r"&(?!#|(?:amp|lt|gt|quot|apos);)")
_STAND_INS = {0x0B: " ", 0x0C: " ", 0x1C: " ", 0x1D: " ", 0x1E: "-"}  # Word's breaks and hyphen
_EXPORT = "Export the file again. Entities that refer to other files are never read."


class XmlNode:
    """An element. Those above a unit have their attributes, but no children."""

    __slots__ = ("attributes", "children", "inner_end", "line", "name", "parent", "start")
    name: str
    attributes: dict[str, str]
    children: "list[XmlNode | str]"
    parent: "XmlNode | None"  # None inside a unit, which is then freed as soon as it is read
    line: int  # not inside a unit
    start: int  # from `placed_units`: where its start tag and its end tag begin
    inner_end: int

    def get(self, attribute: str) -> str:
        """The value of an attribute, or "" if there is none."""
        return self.attributes.get(attribute, "")

    def inherited(self, attribute: str) -> str:
        """The value of an attribute here, or else on the nearest element above that has it."""
        node: XmlNode | None = self
        while node is not None and attribute not in node.attributes:
            node = node.parent
        return "" if node is None else node.attributes[attribute]

    def all(self, name: str) -> list["XmlNode"]:
        """The children of this name."""
        return [node for node in self.children if type(node) is XmlNode and node.name == name]

    def first(self, name: str) -> "XmlNode | None":
        """The first child of this name."""
        for node in self.children:
            if type(node) is XmlNode and node.name == name:
                return node
        return None


def xml_units(
    path: Path, names: Collection[str], notes: Tally | None = None, *, roots: Collection[str] = ()
) -> Iterator[XmlNode]:
    """Yield each element of these names, complete, in file order.

    `notes` counts the control characters that were dropped. With `roots`, a file whose outermost
    element has another name is refused.
    """
    return _parsed(_UnitBuilder(path, names, roots), _cleaned(path, notes))


def placed_units(
    path: Path, data: bytes, names: Collection[str], roots: Collection[str]
) -> Iterator[XmlNode]:
    """The same from the file's text in UTF-8, with the place of each element in those bytes."""
    first = _declaration_first(data[:_CHUNK_BYTES].decode("latin-1")).encode("latin-1")
    rest = (data[k : k + _CHUNK_BYTES] for k in range(_CHUNK_BYTES, len(data), _CHUNK_BYTES))
    return _parsed(_PlacingBuilder(path, names, roots), chain([first], rest))


def _cleaned(path: Path, notes: Tally | None) -> Iterator[bytes]:
    return (_without_controls(text, line, notes) for line, text in _decoded(path))


def _parsed(builder: "_UnitBuilder", chunks: Iterable[bytes]) -> Iterator[XmlNode]:
    parser, path, data, fed = builder.parser, builder.path, b"", 0
    try:
        for data in chunks:
            fed += len(data)
            parser.Parse(data, False)
            if fed - parser.CurrentByteIndex > MAX_UNIT_CHARACTERS:
                raise builder.past_limit(f"{MAX_UNIT_CHARACTERS >> 20} MiB in one tag or comment")
            yield from builder.take()
        parser.Parse(b"", True)
        yield from builder.take()
    except expat.ExpatError as error:
        cause = f"the XML is not well formed: {expat.ErrorString(error.code)}"
        if (at := parser.ErrorByteIndex - (fed - len(data))) in range(len(data)):
            cause += f", at {shortened(data[max(at - 20, 0) : at + 20].decode(errors='ignore'))}"
        raise InputError(path, error.lineno, cause, _EXPORT) from None


def xml_encoding(path: Path, first: bytes) -> str:
    """The encoding of a file with these first bytes. It decodes a byte-order mark as U+FEFF."""
    declared = _DECLARED.match(first)
    encoding = declared[1].decode() if declared else "utf-8"
    if encoding.lower().startswith(("utf-16", "unicode")):
        encoding = "utf-8"  # a declaration that can be read as ASCII is not in UTF-16
    encoding = next((name for start, name in _WIDE_STARTS if first.startswith(start)), encoding)
    try:
        "<".encode(encoding)
    except (LookupError, ValueError):
        cause = f"the XML states the unknown encoding {shortened(encoding)}"
        raise InputError(path, 1, cause, "Correct its first line.") from None
    return encoding


def _decoded(path: Path) -> Iterator[tuple[int, str]]:
    """The text in pieces that cut no character reference, each after its first line's number."""
    chunks = read_chunks(path, _CHUNK_BYTES)
    first = next(chunks, b"")
    encoding = xml_encoding(path, first)
    line, rest = 1, None
    try:
        for text in codecs.iterdecode(chain([first], chunks), encoding):
            text = _declaration_first(text.removeprefix("\ufeff")) if rest is None else rest + text
            cut = text.rfind("&", -16)
            text, rest = (text, "") if cut < 0 else (text[:cut], text[cut:])
            yield line, text
            line += text.count("\n")
    except UnicodeDecodeError as error:
        raise undecodable(path, line + (rest or "").count("\n"), error) from None
    yield line, rest or ""


def undecodable(path: Path, first_line: int, error: UnicodeDecodeError) -> InputError:
    """The error for a byte that an XML file's encoding does not have."""
    return InputError(
        path,
        first_line + error.object[: error.start].decode(error.encoding, "replace").count("\n"),
        f"byte 0x{error.object[error.start]:02X} is not valid {error.encoding.upper()}",
        'State the true encoding in the first line: <?xml version="1.0" encoding="..."?>',
    )


def _declaration_first(text: str) -> str:
    """Move blank lines from above the XML declaration, where they are forbidden, to below it."""
    return re.sub(r"\A(\xef\xbb\xbf|)(\s+)(<\?xml[^>]*>)", r"\1\3\2", text)


def _without_controls(text: str, first_line: int, notes: Tally | None) -> bytes:
    """Drop the control characters, for one of which a parser must refuse the whole file."""
    data = text.encode()
    if len(data.translate(None, _CONTROL_BYTES)) == len(data) and not any(
        map(text.__contains__, ("&#", "\ufffe", "\uffff"))
    ):
        return data
    for pattern in (_CONTROL, _CONTROL_REFERENCE):
        if found := pattern.search(text):
            line = first_line + text.count("\n", 0, found.start())
            text, count = pattern.subn(lambda each: _STAND_INS.get(_code_point(each), ""), text)
            if notes:
                cause = f"dropped U+{_code_point(found):04X}, a character that XML forbids"
                notes.warn("control-character", line, cause, count=count)
    return text.encode()


def _code_point(found: re.Match[str]) -> int:
    if len(found[0]) == 1:
        return ord(found[0])
    return int(found[1], 16) if found[1] else int(found[2])


class _UnitBuilder:
    """The handlers of an expat parser. They build `XmlNode`s, and keep those of the units.

    Most of a reader's time is spent here, so text goes from the parser straight into its list.
    """

    def __init__(self, path: Path, names: Collection[str], roots: Collection[str]) -> None:
        self.path, self.names, self.roots = path, names, roots
        self.outside: XmlNode | None = None  # the innermost open element above the units
        self.inside: list[XmlNode] = []  # the open elements, from the unit on
        self.finished: list[XmlNode] = []
        self.depth = self.elements = self.began = 0  # the last two since a unit began or ended
        self.growth = 1  # the most characters that a byte can stand for
        self.parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.UseForeignDTD(True)  # an undefined entity then reaches its handler
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.SkippedEntityHandler = self._undefined_entity
        parser.ExternalEntityRefHandler = lambda *_: 0  # refuse it
        parser.EntityDeclHandler = self._entity

    def take(self) -> list[XmlNode]:
        if (
            self.inside
            and (self.parser.CurrentByteIndex - self.began) * self.growth > MAX_UNIT_CHARACTERS
        ):
            raise self.past_limit(f"{MAX_UNIT_CHARACTERS >> 20} MiB in one unit")
        finished, self.finished = self.finished, []
        return finished

    def past_limit(self, limit: str) -> InputError:
        line = self.inside[0].line if self.inside else self.parser.CurrentLineNumber
        cause = f"the XML is past the limit of {limit}"
        return InputError(self.path, line, cause, "Remove that part, or export the file again.")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        node, inside = XmlNode(), self.inside
        node.name = name.rpartition(":")[2] if ":" in name else name
        node.attributes = attributes
        node.children = []
        if len(attributes) == 1 and "xml:lang" in attributes:  # as on each text of a TMX
            attributes["lang"] = attributes["xml:lang"]
        elif attributes:
            for key in [*attributes]:
                if ":" in key:
                    attributes.setdefault(key.rpartition(":")[2], attributes[key])
        self.elements += 1
        if inside:
            node.parent = None
            inside[-1].children.append(node)
            if self.elements > MAX_UNIT_ELEMENTS:
                raise self.past_limit(f"{MAX_UNIT_ELEMENTS:,} elements in one unit")
            if len(inside) + self.depth >= MAX_DEPTH:
                raise self.past_limit(f"{MAX_DEPTH} levels")
        else:
            node.parent, node.line = self.outside, self.parser.CurrentLineNumber
            if node.name not in self.names or not self.depth:
                return self._start_outside(node)
            self.elements, self.began = 0, self.parser.CurrentByteIndex
        inside.append(node)
        self.parser.CharacterDataHandler = node.children.append
        return None

    def _start_outside(self, node: XmlNode) -> None:
        if not self.depth and self.roots and node.name not in self.roots:
            wanted = " or ".join(self.roots).upper()
            cause = f"this XML is not {wanted}: it starts with <{node.name:.40}>"
            raise InputError(self.path, node.line, cause, "Export it as TMX, XLIFF or TBX.")
        self.outside, self.depth = node, self.depth + 1
        if self.depth > MAX_DEPTH:
            raise self.past_limit(f"{MAX_DEPTH} levels")
        if self.elements > MAX_ELEMENTS_BETWEEN_UNITS:
            raise self.past_limit(f"{MAX_ELEMENTS_BETWEEN_UNITS:,} elements between two units")

    def _end(self, _name: str) -> None:
        inside = self.inside
        if len(inside) > 1:
            del inside[-1]
            self.parser.CharacterDataHandler = inside[-1].children.append
        elif inside:
            self.finished.append(inside.pop())
            self.elements, self.parser.CharacterDataHandler = 0, None
        elif self.outside:
            self.outside, self.depth = self.outside.parent, self.depth - 1

    def _entity(self, name: str, _is_parameter: bool, text: str | None, *_: object) -> None:
        """An entity may stand for a few words. A longer one could make a small file fill memory."""
        self.growth = max(self.growth, len(text or "") // 3)
        if len(text or "") > MAX_ENTITY_CHARACTERS or _OWN_ENTITY.search(text or ""):
            limit = f"{MAX_ENTITY_CHARACTERS:,} characters, and no other entity, in &{name:.40};"
            raise self.past_limit(limit)

    def _undefined_entity(self, name: str, is_parameter: bool) -> None:
        """Memories made from web pages use HTML's entities, such as &nbsp;, without a DTD."""
        if not self.inside or is_parameter:
            return
        if f"{name};" not in html5:
            cause = f"the XML is not well formed: the entity &{name:.40}; is not defined"
            raise InputError(self.path, self.parser.CurrentLineNumber, cause, _EXPORT)
        self.inside[-1].children.append(html5[f"{name};"])


class _PlacingBuilder(_UnitBuilder):
    """Also notes each element's place. The text of an entity would have none."""

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        super()._start(name, attributes)
        if node := self.inside[-1] if self.inside else self.outside:
            node.start, node.line = self.parser.CurrentByteIndex, self.parser.CurrentLineNumber

    def _end(self, name: str) -> None:
        if self.inside:
            self.inside[-1].inner_end = self.parser.CurrentByteIndex
        super()._end(name)

    def _entity(self, *_: object) -> None:
        cause = "a file that defines entities cannot be edited"
        raise InputError(self.path, self.parser.CurrentLineNumber, cause, "Export it again.")
