"""gettext message catalogs, .po and .mo."""

import re
import struct
from collections.abc import Callable, Iterator
from typing import Any

import polib

from ldpt.corpus.formats.headers import is_reversed
from ldpt.corpus.formats.pairs import Pair, PairFile
from ldpt.corpus.languages import primary_language
from ldpt.files import _chunks


def read_po(file: PairFile) -> Iterator[Pair]:
    return _pairs(file, _parsed(file, polib.pofile))


def read_mo(file: PairFile) -> Iterator[Pair]:
    return _pairs(file, _parsed(file, polib.mofile))


def _parsed(file: PairFile, parse: Callable[[str], Any]) -> Any:
    plain = file.scratch / "catalog"  # polib cannot decompress
    with plain.open("wb") as sink:
        sink.writelines(_chunks(file.path, 1 << 20))
    try:
        return parse(str(plain))
    except UnicodeDecodeError as error:
        raise file.error(
            None, f"byte 0x{error.object[error.start]:02X} is not valid {error.encoding}",
            "State the true charset in the catalog's Content-Type, or convert it with msgconv.",
        ) from None  # fmt: skip
    except (OSError, ValueError, LookupError, struct.error, MemoryError) as error:
        line = re.search(r"\(line (\d+)\)", str(error))
        raise file.error(
            int(line[1]) if line else None, "this is not a sound gettext catalog",
            "Check a .po file with msgfmt -c, and compile a .mo file again.",
        ) from None  # fmt: skip


def _pairs(file: PairFile, catalog: Any) -> Iterator[Pair]:
    """A message and its translation; a plural gives a second pair. Fuzzy ones are untranslated."""
    if language := catalog.metadata.get("Language"):
        reverse = is_reversed(file, catalog.metadata.get("X-Source-Language"), language, None)
    else:  # by convention the messages themselves are English
        reverse = primary_language(file.options.target or "") == "en"
    for number, entry in enumerate((entry for entry in catalog if not entry.obsolete), 1):
        forms = [(entry.msgid, entry.msgstr)]
        if entry.msgid_plural:
            plurals = [text for _, text in sorted(entry.msgstr_plural.items())]
            forms = list(zip((entry.msgid, entry.msgid_plural), plurals, strict=False))
        line = getattr(entry, "linenum", None) or number
        for message, translation in forms:
            sides = message, "" if "fuzzy" in entry.flags else translation
            yield line, sides[reverse], sides[not reverse], None
