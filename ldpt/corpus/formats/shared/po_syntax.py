"""The syntax of a PO file (gettext manual, "The Format of PO Files").

Entries keep their places in the text, so that a translation can be written into a catalog without
changing anything else.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import regex

from ldpt.corpus.formats.shared import catalogs
from ldpt.runtime.errors import InputError

_STRING = r'"(?:[^"\\\n]++|\\[\s\S])*+"'
_STRINGS = rf"{_STRING}(?:\s*+{_STRING})*+"
_COMMENTS = regex.compile(rf"\ufeff?(?:\s++|#[^\r\n]*+\s*+|domain\s++{_STRING})*+")
_ENTRY = regex.compile(
    rf"(?:msgctxt\s*+(?P<context>{_STRINGS})\s*+)?msgid\s*+(?P<msgid>{_STRINGS})\s*+"
    rf"(?:msgid_plural\s*+(?P<plural>{_STRINGS})\s*+)?"
    rf"(?P<msgstr>(?(plural)(?:\s*+msgstr\s*+\[\s*+\d\d?\s*+\]\s*+{_STRINGS}){{1,32}}+"
    rf"|msgstr\s*+{_STRINGS}))"
)
_FORM = regex.compile(rf"msgstr\s*+(?:\[\s*+(\d+)\s*+\]\s*+)?({_STRINGS})")
_KEYWORD = regex.compile(rf"(msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?)\s*+({_STRINGS})?\s*+")
_FLAGS = regex.compile(r"^[ \t]*+#[,=]([^\r\n]*+)", regex.MULTILINE)
_MAX_FLAG_LINES = 100
_MAX_ENTRY_CHARACTERS = 1 << 20
# An escape, or the quotes and blanks between two strings.
_SIMPLE_ESCAPE = regex.compile(r'\\[\s\S]|"\s*+"')
_BYTE_ESCAPE = regex.compile(r"\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2})")
_ANY_ESCAPE = regex.compile(f"({_BYTE_ESCAPE.pattern}|{_SIMPLE_ESCAPE.pattern})")
_MEANINGS = {f"\\{k}": v for k, v in zip("abfnrtv\\\"'?", "\a\b\f\n\r\t\v\\\"'?", strict=True)}
_MEANINGS["\\\n"] = ""
_REPAIR = "Check the file with msgfmt -c."


class PoEntry(NamedTuple):
    """A message of a PO file. The last three fields are offsets into `PoCatalog.text`."""

    line: int
    context: str | None
    msgid: str
    msgid_plural: str | None
    msgstr: tuple[str, ...]  # one text, or the plural forms
    flags: tuple[str, ...]
    flags_at: int | None  # just after the "#," of its last line of flags
    keyword_at: int  # where a new line of flags belongs: before any "#|", msgctxt and msgid
    msgstr_span: tuple[int, int]  # from the first msgstr to the last closing quote


@dataclass(frozen=True, slots=True)
class PoCatalog:
    """A PO file. `text.encode(charset)` gives its bytes back."""

    path: Path
    text: str
    charset: str
    header: dict[str, str]  # by lower-case name
    header_entry: PoEntry | None

    def entries(self) -> Iterator[PoEntry]:
        """The messages in order, without the header and the obsolete ones."""
        entries = _entries(self.path, self.text, self.charset)
        return (entry for entry in entries if not _is_header(entry))


def load_po(path: Path) -> PoCatalog:
    """Read a PO file, plain or compressed, in the charset that its header states."""
    data = catalogs.catalog_bytes(path)
    if b"\0" in data[:4]:
        cause = "this is not a gettext catalog in text form: it is UTF-16 or binary"
        raise InputError(path, 1, cause, "Save it as UTF-8.")
    # The header is ASCII as far as it matters, in every charset that gettext allows.
    start = regex.search(rb'msgid\s*+""\s*+msgstr\s*+((?:"[^\n]*+\s*+){1,1000}+)', data)
    stated = regex.sub(r'"\s+"', "", start[1][: 1 << 16].decode("latin-1")) if start else ""
    charset = catalogs.charset_of(path, stated)
    try:
        text = data.decode(charset)
    except UnicodeDecodeError as error:
        raise catalogs.undecodable(path, data.count(b"\n", 0, error.start) + 1, error) from None
    del data, start
    first = next(_entries(path, text, charset), None)
    entry = first if first and _is_header(first) else None
    fields = catalogs.header_fields(entry.msgstr[0] if entry else "")
    return PoCatalog(path, text, charset, fields, entry)


def _is_header(entry: PoEntry) -> bool:
    return not entry.msgid and entry.context is None


def _entries(path: Path, text: str, charset: str) -> Iterator[PoEntry]:
    end, counted, line = 0, 0, 1
    for _ in range(catalogs.MAX_MESSAGES + 2):
        start = _COMMENTS.match(text, end).end()
        if start == len(text):
            return
        line, counted = line + text.count("\n", counted, start), start
        if not (found := _ENTRY.match(text, start)):
            raise _syntax_error(path, text, start)
        if found.end() - start > _MAX_ENTRY_CHARACTERS:
            cause = f"the entry is longer than the limit of {_MAX_ENTRY_CHARACTERS:,} characters"
            raise InputError(path, line, cause, "Remove it.")
        try:
            context, msgid, plural = (
                part and _unquoted(part, charset) for part in found.group(1, 2, 3)
            )
            forms = _FORM.findall(found["msgstr"])
            msgstr = tuple([_unquoted(strings, charset) for _, strings in forms])
        except UnicodeDecodeError as error:
            raise catalogs.undecodable(path, line, error) from None
        if plural is not None and [int(k) for k, _ in forms] != list(range(len(forms))):
            raise InputError(path, line, "the plural forms are not numbered 0, 1, 2", _REPAIR)
        # Flags above an obsolete entry are that entry's.
        comments = max(end, text.rfind("\n#~", end, start) + 1)
        flags, flags_at = _flags(text, comments, start)
        previous = text.find("\n#|", comments, start) + 1
        yield PoEntry(
            line,
            context,
            msgid,
            plural,
            msgstr,
            flags,
            flags_at,
            previous or start,
            found.span("msgstr"),
        )
        end = found.end()
    raise catalogs.past_limit(path, f"{catalogs.MAX_MESSAGES:,} messages")


def _flags(text: str, start: int, end: int) -> tuple[tuple[str, ...], int | None]:
    """The flags among the comments in a span, and where the last line that has "#," goes on."""
    if text.find("#,", start, end) < 0 and text.find("#=", start, end) < 0:
        return (), None
    start += text.startswith("\ufeff", start)
    comments, flags, flags_at = text[start:end], list[str](), None
    for found, _ in zip(_FLAGS.finditer(comments), range(_MAX_FLAG_LINES), strict=False):
        flags += filter(None, map(str.strip, found[1].split(",", _MAX_FLAG_LINES)))
        if comments[found.start(1) - 1] == ",":
            flags_at = start + found.start(1)
    return tuple(flags), flags_at


def _unquoted(strings: str, charset: str) -> str:
    """The text of one or more quoted strings. Octal and hexadecimal escapes stand for bytes."""
    text = strings[1:-1]
    if "\\" not in text and '"' not in text:
        return text
    if not _BYTE_ESCAPE.search(text):
        return _SIMPLE_ESCAPE.sub(_meaning, text)
    data = bytearray()
    for k, piece in enumerate(_ANY_ESCAPE.split(text)):
        if k % 2 and _BYTE_ESCAPE.fullmatch(piece):
            data.append((int(piece[2:], 16) if piece[1] == "x" else int(piece[1:], 8)) & 0xFF)
        else:
            data += (_SIMPLE_ESCAPE.sub(_meaning, piece) if k % 2 else piece).encode(charset)
    return data.decode(charset)


def _meaning(escape: regex.Match) -> str:
    return "" if escape[0][0] == '"' else _MEANINGS.get(escape[0], escape[0])


def _syntax_error(path: Path, text: str, start: int) -> InputError:
    """Find the first place that is wrong in an entry that did not match."""
    at, keywords = start, list[str]()
    cause = "this is not a gettext catalog, or one that is cut short or damaged"
    while (found := _KEYWORD.match(text, at)) and found[1] not in keywords and len(keywords) < 40:
        if not found[2]:
            break
        at = found.end()
        keywords.append(found[1])
    if text.startswith('"', at) or (found and not found[2]):
        cause = "the text of this line is not between two quotes"
    elif keywords and (found or at == len(text) or text[at] == "#"):
        at, cause = start, "the entry needs a msgid and a msgstr, or msgid_plural and msgstr[0]"
    return InputError(path, text.count("\n", 0, at) + 1, cause, _REPAIR)
