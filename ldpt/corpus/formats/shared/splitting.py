"""Splits a text file into lines, and these into fields, with or without a spreadsheet's quotes."""

import csv
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import TypeAlias

import regex

from ldpt.corpus.formats.shared.units import CorpusFile
from ldpt.runtime.lines import MAX_LINE_BYTES, read_blocks, read_chunks

Row: TypeAlias = tuple[int, list[str]]  # the line on which it starts, and its fields

_FIELD = r'(?:"(?:[^"]|"")*+"|[^"\t\n]*+)'
_WELL_QUOTED = regex.compile(rf"{_FIELD}(?:\t{_FIELD})*+")
_EACH_FIELD = regex.compile(r'"(?:[^"]|"")*+"|[^"\t]+')
_NEEDS_QUOTES = regex.compile(r'["\t\r\n,;]')
_NUMBER = regex.compile(r"[-+\d.,eE]+")
_LONGEST_QUOTED_ROW = 1 << 20
_RETURN = "\ud800"  # stands in for a lone \r, at which `csv` would end a row; never in UTF-8


def lines_of(file: CorpusFile) -> Iterator[str]:
    """The lines of a file, without their ends. Whole blocks of blank lines at its end are cut."""
    blank = 0
    for line, block in read_blocks(file.path, 1 << 18):
        if line == 1 and b"\0" in block[:4]:
            raise file.error(
                1,
                "the file starts with a zero byte, so it is UTF-16 or binary",
                "Save it as UTF-8.",
            )
        if block.isspace():
            blank += block.count(b"\n")
            continue
        yield from repeat("", blank)
        yield from block.decode().split("\n")[:-1]
        blank = 0


def plain_rows(file: CorpusFile, separator: str) -> Iterator[Row]:
    """Each line, split at every separator. Quotes are text."""
    return ((number, line.split(separator)) for number, line in enumerate(lines_of(file), 1))


def quoted_rows(
    file: CorpusFile, lines: Iterable[str], separator: str, *, strict: bool = True
) -> Iterator[Row]:
    """The rows of these lines under CSV's rules, by which a quoted field may span lines."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    masked = (line.replace("\r", _RETURN) + "\n" for line in lines)
    reader = csv.reader(masked, delimiter=separator, strict=strict, skipinitialspace=True)
    line = 1
    try:
        for fields in reader:
            yield line, [field.replace(_RETURN, "\r") for field in fields] if fields else fields
            line = reader.line_num + 1
    except csv.Error as error:
        raise file.error(
            line,
            f"the quoting of this row is broken ({error})",
            'Close each quoted field, and write a quote inside one twice: "He said ""no""".',
        ) from None


def spreadsheet_quoted(file: CorpusFile) -> bool:
    """Whether every field of a TSV is as a spreadsheet writes it, and some have quotes.

    Spreadsheets quote either all text, or only the fields that need it.
    """
    if not any(b'"' in chunk for chunk in read_chunks(file.path, 1 << 18)):
        return False
    row, quotes, rows = "", 0, 0
    any_quoted = bare_text = needless_quotes = False
    for line in lines_of(file):
        if not (line or row):
            continue
        row += line
        quotes += line.count('"')
        if quotes % 2 and len(row) < _LONGEST_QUOTED_ROW:
            row += "\n"
            continue
        if quotes and (not _WELL_QUOTED.fullmatch(row) or _quoted_by_chance(row)):
            return False
        for field in _EACH_FIELD.findall(row) if quotes or not bare_text else ():
            if field[0] == '"':
                any_quoted = True
                needless_quotes |= len(field) > 2 and not _NEEDS_QUOTES.search(field[1:-1])
            elif rows and "\t" in row and field.strip() and not _NUMBER.fullmatch(field):
                bare_text = True  # a header or a title does not count
        if bare_text and needless_quotes:
            return False
        row, quotes, rows = "", 0, rows + ("\t" in row)
    return any_quoted and not row


def _quoted_by_chance(row: str) -> bool:
    """Whether a quote that opens one sentence and one that closes another enclose a separator."""
    fields, lines = _EACH_FIELD.findall(row), row.split("\n")
    return (
        (len(fields) == 1 or len(lines) > 1)
        and any("\t" in field for field in fields)
        and all("\t" in line for line in lines)
    )
