"""Wordfast translation memories: tab-separated text without quoting, often in UTF-16.

The fields of a unit are date, user, counter, source language, source, target language and target.
The first line is a header of the same shape, in which each field starts with a per cent sign.
"""

import codecs
from collections.abc import Iterator
from dataclasses import replace

import regex

from ldpt.corpus.formats.shared import units
from ldpt.corpus.formats.shared.inline_codes import GAP, close_gaps
from ldpt.corpus.formats.shared.splitting import plain_rows
from ldpt.corpus.formats.shared.units import CorpusFile, Unit, directed, left_out
from ldpt.runtime.lines import read_chunks

_FIELDS = 7
_PLACEHOLDER = regex.compile(r"&t(?:=<[^<>]*+>|[^\s;&]{1,2});")  # a tag, a tab or a line break
_CHARACTER = regex.compile(r"&'([0-9A-Fa-f]{2});")  # by its number in Windows-1252


def read(file: CorpusFile) -> Iterator[Unit]:
    file.description = "Wordfast memory"
    usual = ["", ""]  # the header's languages, for a unit that leaves its own out
    for line, fields in plain_rows(_in_utf8(file), "\t"):
        if not "".join(fields).strip():
            continue
        is_header = fields[0].startswith("%")
        if len(fields) < _FIELDS - is_header:
            cause = f"the unit has {len(fields)} of Wordfast's {_FIELDS} fields"
            file.notes.error("fields", line, cause, "Reorganise the memory in Wordfast.")
        elif is_header:
            usual = [fields[3].lstrip("%"), fields[5].lstrip("%")]
        elif fields[0].lower().startswith("x"):  # Wordfast deletes a unit by spoiling its date
            yield left_out(line, units.OBSOLETE)
        else:
            languages = fields[3] or usual[0], fields[5] or usual[1]
            reverse = file.languages.is_reversed(*languages)
            if reverse is None:
                yield left_out(line, units.other_languages(*languages))
            else:
                yield directed(line, _text(fields[4]), _text(fields[6]), reverse)


def _text(field: str) -> str:
    field = close_gaps(_PLACEHOLDER.sub(GAP, field))
    return _CHARACTER.sub(lambda found: bytes.fromhex(found[1]).decode("cp1252", "ignore"), field)


def _in_utf8(file: CorpusFile) -> CorpusFile:
    """The file itself, or a copy in UTF-8 if it starts with the byte-order mark of UTF-16."""
    if next(read_chunks(file.path, 2)) not in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return file
    copy = file.scratch / "wordfast"
    try:
        with copy.open("w", encoding="utf-8", newline="") as sink:
            sink.writelines(codecs.iterdecode(read_chunks(file.path, 1 << 20), "utf-16"))
    except UnicodeDecodeError as error:
        cause = f"the file is not valid UTF-16 ({error.reason})"
        raise file.error(None, cause, "Export the memory again.") from None
    return replace(file, path=copy)
