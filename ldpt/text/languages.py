"""Language codes and names, and which of the languages of a file -s and -t stand for.

A label is a language as a file spells it: `pt-BR`, `pt_br`, `por`, `sr@latin` or `Portuguese
(Brazil)`. A code is the value of -s or -t. Names and defaults come from CLDR, through Babel, which
is imported only for a label that needs it.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

# Only these make a row a header on their own: many other codes, such as "to", are also words.
_COMMON = """
ar arabic; bg bulgarian; ca catalan català; cs czech čeština; da danish dansk; de german deutsch;
el greek; en english inglés anglais englisch; es spanish español castellano; et estonian;
eu basque; fa persian; fi finnish suomi; fr french français; ga irish; gl galician; he hebrew;
hi hindi; hr croatian; hu hungarian magyar; id indonesian; is icelandic; it italian italiano;
ja japanese; ko korean; lt lithuanian; lv latvian; mt maltese; nb; nl dutch nederlands;
no norwegian; pl polish polski; pt portuguese português; ro romanian; ru russian; sk slovak;
sl slovenian; sr serbian; sv swedish svenska; ta tamil; th thai; tr turkish; uk ukrainian;
vi vietnamese; zh chinese
"""
_CODES = {name: names[0] for names in map(str.split, _COMMON.split(";")) for name in names}
_LABEL = re.compile(
    r"(?P<name>[^\W\d_]+(?: [^\W\d_]+)*)"
    r"(?:-(?P<script>[a-z]{4}))?(?:-(?P<region>[a-z]{2}|\d{2,3}))?"
    r"(?:\.utf-?8)?(?:(?:@|-x-|-(?=\d{4}|valencia|posix|latin|ch[st]))(?P<variant>[\w-]+))?"
    r"(?: ?\((?P<remark>[^()]*)\))?"
)
_ALSO_SPELT = {"uk": "gb", "chs": "hans", "cht": "hant"}

# How well a label fits a code, from best to worst.
EXACT, EQUIVALENT, MORE_OR_LESS_SPECIFIC, OTHER_REGION = range(4)


class LanguageTag(NamedTuple):
    """The parts of a BCP 47 tag, in lower case. A part that is not stated is empty."""

    language: str
    script: str = ""
    region: str = ""
    variant: str = ""


def _spelling(label: str) -> str:
    return label.strip().lower().replace("_", "-")


@cache
def _cldr(table: str) -> Any:
    from babel.core import get_global

    return get_global(table)  # type: ignore[arg-type]


@cache
def _by_english_name(kind: str) -> dict[str, str]:
    """The codes of all "languages", "scripts" or "territories", by code and by English name."""
    from babel import Locale

    names = {_spelling(code): name.lower() for code, name in getattr(Locale("en"), kind).items()}
    return {name: code for code, name in names.items()} | {code: code for code in names}


def _code_of(name: str) -> str:
    """The usual code for a language's name, three-letter code or former code."""
    if name in _CODES or not name:
        return _CODES.get(name, name)
    return _spelling(
        _cldr("language_aliases").get(name) or _by_english_name("languages").get(name, name)
    )


def primary_language(label: str) -> str:
    """`pt` from `pt-BR`, `PT_br`, `pt@latin`, `por` or `Portuguese (Brazil)`."""
    return _code_of(re.split(r"[-.@ ]", _spelling(label))[0]).partition("-")[0]


@lru_cache(4096)
def parse_tag(label: str) -> LanguageTag:
    """The tag of a label. An ending of a tool's own, as in `de_DE_formal`, is its variant."""
    spelling = _spelling(label)
    parts = spelling.split("-", 3)
    for end in range(len(parts), 0, -1):
        if tag := _standard_tag("-".join(parts[:end])):
            return tag._replace(variant="-".join(parts[end:])) if parts[end:] else tag
    return LanguageTag(spelling)


@lru_cache(4096)
def _standard_tag(spelling: str) -> LanguageTag | None:
    """None for a label with an unknown ending, since a column `en_notes` is no language."""
    found = _LABEL.fullmatch(spelling) if len(spelling) < 80 else None
    if not found or (found["script"] and found["script"] not in _by_english_name("scripts")):
        return None
    language, _, implied = _code_of(found["name"]).partition("-")
    script = region = variant = ""
    remarks = (found["remark"] or "").split(",")
    for part in (implied, found["script"], found["region"], found["variant"], *remarks):
        if not (part := (part or "").strip()) or re.fullmatch(r"\d\d", part):  # Wordfast's EN-01
            continue
        part = _ALSO_SPELT.get(part, part)
        if len(part) == 2:
            region = part
        elif part in _by_english_name("territories"):
            region = _by_english_name("territories")[part]
        elif part in _by_english_name("scripts"):
            script = _by_english_name("scripts")[part]
        else:
            variant = part
    return LanguageTag(language, script, region, variant)


def is_common_language(label: str) -> bool:
    """Whether the label is nothing but the code or name of a common language."""
    tag = _standard_tag(_spelling(label))
    return tag is not None and tag.language in _CODES


def is_language(label: str) -> bool:
    """Whether the label is nothing but the code or name of any language that CLDR knows."""
    tag = _standard_tag(_spelling(label))
    return tag is not None and (
        tag.language in _CODES or tag.language in _by_english_name("languages")
    )


def is_standard(label: str) -> bool:
    """Whether the label has the form of a language tag, with no ending of a tool's own."""
    return _standard_tag(_spelling(label)) is not None


def with_defaults(label: str) -> LanguageTag:
    """The tag with its usual script and region filled in: `zh-Hant-TW` for `zh-TW`."""
    language, script, region, variant = parse_tag(label)
    language = "nb" if language == "no" else language
    if language == "pt" and not region:
        region = "pt"  # CLDR says Brazil, but translators' files name that variety pt-BR
    keys = f"{language}_{script.title()}", f"{language}_{region.upper()}", language
    likely = next(filter(None, map(_cldr("likely_subtags").get, keys)), "__")
    _, usual_script, usual_region = likely.lower().split("_")[:3]
    return LanguageTag(language, script or usual_script, region or usual_region, variant)


def bcp_47(label: str) -> str:
    """The label as XML states a language: `pt-BR`, `sr-Latn`."""
    language, script, region, variant = parse_tag(label)
    return "-".join(filter(None, (language, script.title(), region.upper(), variant)))


def posix_locale(label: str) -> str:
    """The label as gettext states a language: `pt_BR`, `sr@latin`."""
    language, script, region, variant = parse_tag(label)
    modifier = variant or {"latn": "latin", "cyrl": "cyrillic"}.get(script, "")
    parts = language, "" if modifier or region else script.title(), region.upper()
    return "_".join(filter(None, parts)) + f"@{modifier}" * bool(modifier)


def fit(label: str, code: str | None) -> int | None:
    """How well a label fits a code. None if it is another language, or in another script."""
    if code is None:
        return None
    tags = parse_tag(label), parse_tag(code)
    if tags[0] == tags[1]:
        return EXACT
    if tags[0].language != tags[1].language and {tag.language for tag in tags} != {"no", "nb"}:
        return None
    if not all(any(tag[1:]) for tag in tags):
        return MORE_OR_LESS_SPECIFIC
    full = with_defaults(label), with_defaults(code)
    if full[0] == full[1]:
        return EQUIVALENT
    return OTHER_REGION if full[0].script == full[1].script else None


def matching(labels: Sequence[str], code: str | None, other: str | None) -> list[int]:
    """The positions of the labels that fit `code` best.

    `other` is the code of the other side. It may be a variety of the same language, and then keeps
    the labels that fit it better.
    """
    fits = {}
    for position, label in enumerate(labels):
        own, rival = fit(label, code), fit(label, other)
        if own is not None and (rival is None or own <= rival):
            fits[position] = own
    best = min(fits.values(), default=None)
    return [position for position, own in fits.items() if own == best]
