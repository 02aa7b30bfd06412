"""The file formats of a corpus: one module for each, and the table `FORMATS` that lists them.

To add a format:

1. Write a module here with a function `read(file: CorpusFile) -> Iterator[Unit]`. `wordfast.py` is
   a short example. Yield a `Unit` for every record, with its text as stored. For a record that is
   no translation, yield `left_out(line, reason)`, so that it is counted. `file.languages` says
   which side a language is, and `file.error` makes an error that names the file.
2. Add its row to `FORMATS` below, and to the table in docs/inputs.md.
3. Test it in tests/corpus/formats/. If it can hold any text, also add a function that writes it to
   `FORMS` in tests/corpus_files.py: the tests that all formats share then run on it.

Every command, folders of files and `ldpt check` then take the format. Compression, menu keys,
markup stored as text and tokenising are dealt with outside the reader. `shared/` holds what several
readers use: the choice of columns, streaming XML, plural rules.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import regex

from ldpt.corpus.formats.shared.units import CorpusFile, Unit
from ldpt.runtime.errors import InputError
from ldpt.runtime.files import COMPRESSED
from ldpt.runtime.lines import read_chunks

# Perhaps a byte-order mark, and a declaration with what may follow it; then the root element.
_XML_ROOT = rb"(?s)[\xbb\xbf\xef\xfe\xff]{0,3}\s*+(?:<[?!].*?)?<(?:\w+:)?%s[\s>]"


@dataclass(frozen=True, slots=True)
class Format:
    """A row of `FORMATS`."""

    name: str  # also that of its module, which is imported on first use
    suffixes: tuple[str, ...]
    start: bytes | None = None  # a pattern for the first bytes, which outweighs any suffix
    is_utf8: bool = False  # whether it is lines of UTF-8, and cannot state another encoding
    holds_messages: bool = False  # whether translators' tools write it; see `message_cleaning`

    def read(self, file: CorpusFile) -> Iterator[Unit]:
        file.holds_messages = self.holds_messages
        yield from import_module(f"{__name__}.{self.name}").read(file)


FORMATS = (
    Format("tsv", (".tsv",), is_utf8=True),  # and any file that no other row claims
    Format("csv", (".csv",), is_utf8=True),
    Format("jsonl", (".jsonl", ".ndjson", ".json"), is_utf8=True),
    Format("parquet", (".parquet", ".pq"), rb"PAR1\x15"),
    Format("po", (".po", ".pot"), holds_messages=True),
    Format("mo", (".mo", ".gmo"), rb"\xde\x12\x04\x95|\x95\x04\x12\xde", holds_messages=True),
    Format("tmx", (".tmx", ".xml"), _XML_ROOT % b"tmx", holds_messages=True),
    Format(
        "xliff",
        (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff", ".txlf"),
        _XML_ROOT % b"xliff",
        holds_messages=True,
    ),
    Format("tbx", (".tbx",), _XML_ROOT % b"(?:martif|tbx|TBX)"),
    Format("wordfast", (), rb"(?s).{0,4}\d{8}~\d{6}\t", holds_messages=True),
)

# Files that users try, with what to do about them.
NOT_READ = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "Save the sheet as CSV in UTF-8."),
    **dict.fromkeys(
        (".zip", ".tar", ".tgz", ".sdlppx", ".sdlrpx", ".mqxlz", ".xlz"),
        "Unpack it, and give the folder, or the file or stem inside.",
    ),
    ".sdltm": "Export the memory as TMX.",
    ".ts": "Convert it with Qt's lconvert, to PO or XLIFF.",
}


def plain_name(path: Path) -> Path:
    """`memory.tmx` for `data/Memory.TMX.gz`."""
    name = Path(path.name.lower())
    return name.with_suffix("") if name.suffix in COMPRESSED else name


def format_by_start(path: Path) -> Format | None:
    """The format that the first bytes of a file show, if they show one."""
    try:
        start = next(read_chunks(path, 1 << 15), b"").replace(b"\0", b"")  # UTF-16 then matches
    except InputError:
        return None  # the reader will report it
    return next((form for form in FORMATS if form.start and regex.match(form.start, start)), None)


def format_by_name(path: Path) -> Format | None:
    """The format that the suffix of a file stands for, if there is one."""
    return next((form for form in FORMATS if plain_name(path).suffix in form.suffixes), None)


def format_of(path: Path) -> Format:
    """The format in which a file that the user named is read."""
    if fix := NOT_READ.get(suffix := plain_name(path).suffix):
        raise InputError(path, None, f"{suffix} files are not read", fix)
    return format_by_start(path) or format_by_name(path) or FORMATS[0]
