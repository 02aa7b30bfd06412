"""Matching the ways in which files name a language with the codes of -s and -t."""

import re
from collections.abc import Sequence

_NAMES = """
ar arabic; bg bulgarian; ca catalan català; cs czech čeština; da danish dansk; de german deutsch;
el greek; en english inglés anglais englisch; es spanish español castellano; et estonian;
eu basque; fa persian; fi finnish suomi; fr french français; ga irish; gl galician; he hebrew;
hi hindi; hr croatian; hu hungarian magyar; id indonesian; is icelandic; it italian italiano;
ja japanese; ko korean; lt lithuanian; lv latvian; mt maltese; nl dutch nederlands; no norwegian;
pl polish polski; pt portuguese português; ro romanian; ru russian; sk slovak; sl slovenian;
sr serbian; sv swedish svenska; ta tamil; th thai; tr turkish; uk ukrainian; vi vietnamese;
zh chinese
"""
_CODES = {name: names[0] for names in map(str.split, _NAMES.split(";")) for name in names}
_TAG = re.compile(r"[^\W\d_]+(?:[-_.@][a-z0-9-]{2,8})*(?: \([^()]*\))?")


def _spelling(label: str) -> str:
    return label.strip().lower().replace("_", "-")


def primary_language(label: str) -> str:
    """`pt` from `pt-BR`, `PT_br`, `pt@latin` or `Portuguese (Brazil)`."""
    first = re.split(r"[-.@ ]", _spelling(label))[0]
    return _CODES.get(first, first)


def names_a_language(label: str) -> bool:
    """Whether the label is nothing but the code or name of a common language."""
    return bool(_TAG.fullmatch(_spelling(label))) and primary_language(label) in _CODES


def matching(labels: Sequence[str], code: str | None, other: str | None) -> list[int]:
    """The labels that stand for `code`: the same tag or, failing that, the same language.

    `other` is the code of the other side, which may be a variety of the same language.
    """
    if code is None:
        return []
    spellings = [_spelling(label) for label in labels]
    exact = [k for k, spelling in enumerate(spellings) if spelling == _spelling(code)]
    return exact or [
        k
        for k, spelling in enumerate(spellings)
        if _TAG.fullmatch(spelling)
        and primary_language(spelling) == primary_language(code)
        and spelling != _spelling(other or "")
    ]
