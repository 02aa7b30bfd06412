"""What PO and MO catalogs share: their limits, their header, and how a message becomes units."""

import codecs
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from ldpt.corpus.formats.shared.plurals import plural_pairs, plural_rule
from ldpt.corpus.formats.shared.units import UNPAIRED_FORM, CorpusFile, Unit, directed, draft
from ldpt.corpus.language_choice import SOURCE, TARGET
from ldpt.corpus.problems import shortened
from ldpt.runtime.errors import InputError
from ldpt.runtime.lines import read_chunks
from ldpt.text.languages import is_language, primary_language

MAX_CATALOG_BYTES = 64 << 20  # a catalog is read whole
MAX_MESSAGES = 1_000_000
MAX_HEADER_CHARACTERS = 1 << 16
_CHARSET = re.compile(r"charset=\s*([\w.:+-]+)", re.IGNORECASE)
_FUZZY = draft("fuzzy")


class CatalogMessage(Protocol):
    """An entry of a catalog, other than its header."""

    @property
    def line(self) -> int: ...
    @property
    def context(self) -> str | None: ...
    @property
    def msgid(self) -> str: ...
    @property
    def msgid_plural(self) -> str | None: ...
    @property
    def msgstr(self) -> tuple[str, ...]: ...
    @property
    def flags(self) -> tuple[str, ...]: ...


def catalog_bytes(path: Path) -> bytes:
    """The whole of a catalog, decompressed."""
    chunks, size = [], 0
    for chunk in read_chunks(path, 1 << 20):
        chunks.append(chunk)
        if (size := size + len(chunk)) > MAX_CATALOG_BYTES:
            raise past_limit(path, f"{MAX_CATALOG_BYTES >> 20} MiB")
    return b"".join(chunks)


def past_limit(path: Path, limit: str) -> InputError:
    """The error for a catalog that is too large."""
    fix = "Split it and give the folder of its parts, or convert it to TSV or TMX."
    return InputError(path, None, f"the catalog is larger than the limit of {limit}", fix)


def header_fields(header: str) -> dict[str, str]:
    """The fields of the header, which is the translation of the empty msgid, by lower-case name."""
    lines = (line.partition(":") for line in header[:MAX_HEADER_CHARACTERS].split("\n"))
    return {name.strip().lower(): value.strip() for name, colon, value in lines if colon}


def charset_of(path: Path, header: str) -> str:
    """The encoding that a header states, or UTF-8 if it has none or a template's placeholder."""
    found = _CHARSET.search(header[:MAX_HEADER_CHARACTERS])
    if not found or found[1].upper() in ("CHARSET", "ENCODING", "NONE"):
        return "utf-8"
    try:
        b"a".decode(found[1])
    except (LookupError, ValueError):
        cause = f"its header states the charset {shortened(found[1])}, which a catalog cannot have"
        raise InputError(path, None, cause, "Correct Content-Type: most are UTF-8.") from None
    return codecs.lookup(found[1]).name


def undecodable(path: Path, line: int | None, error: UnicodeDecodeError) -> InputError:
    """The error for a byte that the catalog's charset does not have."""
    return InputError(
        path,
        line,
        f"byte 0x{error.object[error.start]:02X} is not valid {error.encoding.upper()}",
        "State the true charset in the catalog's Content-Type, or convert it with msgconv.",
    )


def catalog_units(
    file: CorpusFile, header: dict[str, str], messages: Iterable[CatalogMessage]
) -> Iterator[Unit]:
    """A unit for each message, and a second for its plural."""
    source = header.get("x-source-language", "")
    source = "en" if source.partition(".")[0].upper() in ("C", "POSIX") else source
    target = _language_of(file, header)
    reverse = _is_reversed(file, source or None, target)
    file.description = "gettext catalog, " + (
        "from msgstr to msgid" if reverse else "from msgid to msgstr"
    )
    file.is_catalog = True
    file.menu_markers = header.get("x-accelerator-marker") or None
    rule = plural_rule(header.get("plural-forms"), target or file.options.target)
    for message in messages:
        line, context = message.line, message.context
        is_draft = "fuzzy" in message.flags and any(message.msgstr)
        fuzzy = _FUZZY if is_draft and not file.keeps_drafts else None
        if message.msgid_plural is None:
            unit = directed(line, message.msgid, message.msgstr[0], reverse, context, fuzzy)
            yield (
                unit._replace(remarks=(("", ",".join(message.flags)),))
                if file.is_glossary
                else unit
            )
            continue
        pairs = plural_pairs(rule, message.msgid, message.msgid_plural, message.msgstr)
        for is_plural, (text, form) in enumerate(pairs):
            reason = fuzzy or (UNPAIRED_FORM if form is None else None)
            unit = directed(line, text, form or "", reverse, context, reason)
            if not (is_plural or reverse or fuzzy):
                unit = unit._replace(plural=message.msgid_plural, forms=message.msgstr)
            yield unit


def _language_of(file: CorpusFile, header: dict[str, str]) -> str | None:
    """The language of the translations. In a folder, the path stands in for a missing header."""
    stated = header.get("language") or header.get("x-poedit-language")
    if stated and stated.upper() not in ("LANGUAGE", "LL", "LL_CC"):
        return stated
    if not file.in_folder:
        return None
    path = Path(file.name)
    if path.parent.name == "LC_MESSAGES":
        return path.parent.parent.name
    names = (*reversed(path.name.split(".")[:-1]), path.parent.name)
    names = tuple(name for name in names if name not in ("po", "mo", "gmo"))
    # A program's name, such as `sed` or `tar`, may be the three-letter code of a language too.
    return next((n for n in names if re.match("[a-z]{2}($|[-_@])", n) and is_language(n)), None)


def _is_reversed(file: CorpusFile, source: str | None, target: str | None) -> bool:
    """By gettext's convention msgids are English, unless X-Source-Language says otherwise.

    A file that the user named may break that convention. In a folder it is relied on, as the
    folder's `en_GB.po` would else pass for a translation from any other language.
    """
    codes = file.languages.codes
    if not (source or target):
        return (
            primary_language(codes[TARGET] or "") == "en" != primary_language(codes[SOURCE] or "")
        )
    is_english = [primary_language(code or "en") == "en" for code in codes]
    presumed = file.in_folder and not source
    reverse = None
    if not presumed or primary_language(target or "") != "en" or (all(is_english) and all(codes)):
        reverse = file.languages.is_reversed(source, target)
    if presumed and reverse is not None and not is_english[reverse]:
        reverse = None
    if reverse is None:
        origin = f" from {shortened(source or 'en')}" if source or file.in_folder else ""
        goal = f" into {shortened(target)}" if target else ""
        fix = "Give its languages as -s and -t, in either order."
        raise file.language_error(None, f"the file translates{origin}{goal}", fix)
    return reverse
