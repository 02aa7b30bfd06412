"""An XML file whose elements know their places in it, so that it can be edited in place.

A library that writes a tree again would change quotes, entities and empty elements everywhere.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import accumulate, islice
from pathlib import Path
from xml.sax.saxutils import quoteattr

import regex

from ldpt.corpus.formats.shared.catalogs import catalog_bytes
from ldpt.corpus.formats.shared.xml_stream import XmlNode, placed_units, undecodable, xml_encoding
from ldpt.documents.document import edited
from ldpt.runtime.errors import InputError
from ldpt.runtime.lines import read_chunks

Edit = tuple[int, int, str]  # the text that replaces a span of the file

MAX_TAGS = 3_000_000
_TAG = regex.compile(rb"""<([^\s/>]*+)(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = regex.compile(r"""\s++([^\s=]++)\s*+=\s*+(?:"[^"]*+"|'[^']*+')""")


class XmlFile:
    """Places count the bytes of the file's text in UTF-8."""

    def __init__(self, path: Path) -> None:
        counts = (chunk.count(b"<") for chunk in islice(read_chunks(path, 1 << 20), 1 << 7))
        if any(tags > MAX_TAGS for tags in accumulate(counts)):
            cause = f"the file is larger than the limit of {MAX_TAGS:,} tags"
            raise InputError(path, None, cause, "Split it, and fill each part.")
        self._path, self._data = path, catalog_bytes(path)
        self.encoding = xml_encoding(path, self._data)
        try:
            text, self._data = self._data.decode(self.encoding), b""  # two copies at most
            self._data = text.encode()
        except UnicodeDecodeError as error:
            raise undecodable(path, 1, error) from None

    def units(self, names: Collection[str], roots: Collection[str]) -> Iterator[XmlNode]:
        """Each element of these names, in a file whose outermost element is one of the `roots`."""
        return placed_units(self._path, self._data, names, roots)

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """The file after these edits, in its own encoding."""
        text = edited(self._data, ((a, b, new.encode()) for a, b, new in edits)).decode()
        return text.encode(self.encoding, "xmlcharrefreplace")

    def text(self, start: int, end: int) -> str:
        return self._data[start:end].decode(errors="ignore")

    def places(self, node: XmlNode) -> tuple[int, int, int, int]:
        """Where an element starts, where its content starts and ends, and where it ends."""
        inner = _TAG.match(self._data, node.start).end()
        if self._data[inner - 2 : inner] == b"/>":
            return node.start, inner, inner, inner
        return node.start, inner, node.inner_end, _TAG.match(self._data, node.inner_end).end()

    def tag(self, node: XmlNode) -> str:
        """An element's name, with its prefix."""
        return _TAG.match(self._data, node.start)[1].decode()

    def with_attributes(self, node: XmlNode, attributes: Mapping[str, str | None]) -> Edit:
        """The edit that sets these in an element's start tag. An empty element is then open."""
        end = _TAG.match(self._data, node.start).end()
        return node.start, end, with_attributes(self.text(node.start, end), attributes)


def with_attributes(start_tag: str, attributes: Mapping[str, str | None]) -> str:
    """A start tag in which these attributes are set, and those that are None removed."""
    tag = start_tag[:-1].removesuffix("/").rstrip()
    for name, value in attributes.items():
        setting = "" if value is None else f"{name}={quoteattr(value)}"
        if old := next((found for found in _ATTRIBUTE.finditer(tag) if found[1] == name), None):
            tag = tag[: old.start(1 if setting else 0)] + setting + tag[old.end() :]
        elif setting:
            tag += f" {setting}"
    return f"{tag}>"
