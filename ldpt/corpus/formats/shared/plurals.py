"""Which of a language's plural forms translate a message's singular, and which its plural.

The forms are numbered by the formula in a catalog's `Plural-Forms` (gettext manual, "Additional
functions for plural forms"). Form 0 need not be the singular: in Arabic it is the form for zero.
"""

import gettext
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ldpt.text.languages import parse_tag, primary_language

MAX_FORMS = 32
_HEADER = re.compile(r"nplurals\s*=\s*(\d{1,2})\s*;\s*plural\s*=([^;]+)")
_NUMBER = re.compile(r"[%{]")
_ORDINARY_PLURALS = (3, 2, 5, 11, 100, 0)  # 3 comes first, as the form for 2 may be a dual


class PluralRule(NamedTuple):
    """How many forms a language has, and the two that stand for msgid and msgid_plural."""

    forms: int
    singular: int
    plural: int  # the same as `singular` in a language with one form


@lru_cache(64)
def plural_rule(header: str | None, language: str | None = None) -> PluralRule:
    """The rule of a `Plural-Forms` header, or else the language's usual one, or else English's."""
    return _parsed(plural_header(header or "", language)) or PluralRule(2, 0, 1)


def plural_header(header: str, language: str | None) -> str:
    """The value of `Plural-Forms` if it is sound, or else the language's usual one."""
    if _parsed(header):
        return header
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    with suppress(UnknownLocaleError, ValueError):
        usual = get_plural(primary_language(language or "en")).plural_forms
        if "1000000" not in usual or "nplurals=3" not in usual:
            return usual
        # Catalogs lack CLDR's form for millions. Zero is a singular in French, and in Brazil.
        tag = parse_tag(language or "")
        if tag.language == "fr" or (tag.language, tag.region) == ("pt", "br"):
            return "nplurals=2; plural=(n > 1);"
    return get_plural("en").plural_forms


def _parsed(header: str) -> PluralRule | None:
    if not (found := _HEADER.search(header)):
        return None
    try:
        form_for = gettext.c2py(found[2].strip())  # it accepts arithmetic on n and nothing else
        forms, singular = int(found[1]), [*map(form_for, range(1001))][1]  # none may divide by 0
        plural = next((f for f in map(form_for, _ORDINARY_PLURALS) if f != singular), singular)
    except (ValueError, ArithmeticError, SyntaxError):
        return None
    is_sound = min(singular, plural) >= 0 and max(singular, plural) < forms <= MAX_FORMS
    return PluralRule(forms, singular, plural) if is_sound else None


def singular_forms(header: str) -> list[bool]:
    """For each `msgstr[k]`, whether it translates msgid and not msgid_plural.

    The only form of a language such as Japanese must serve for any number, so it is a plural.
    """
    rule = plural_rule(header)
    return [form == rule.singular != rule.plural for form in range(rule.forms)]


def rare_forms(header: str) -> list[bool]:
    """For each form of a sound rule, whether it is for so few numbers that it may omit them."""
    found = _HEADER.search(header)
    assert found is not None
    uses = Counter(map(gettext.c2py(found[2].strip()), range(1001)))
    return [uses[form] < 5 for form in range(int(found[1]))]


def plural_pairs(
    rule: PluralRule, singular: str, plural: str, forms: Sequence[str]
) -> list[tuple[str, str | None]]:
    """The singular and the plural, each with its translation, or with None if it has none.

    "One file" has none where the form for 1 also serves other numbers and so reads "%d ...".
    """
    if len(forms) != rule.forms and (len(forms) <= 2 or max(rule[1:3]) >= len(forms)):
        rule = PluralRule(len(forms), 0, min(len(forms) - 1, 1))  # the rule is not this file's
    one, many = forms[rule.singular], forms[rule.plural]
    gains_number = _NUMBER.search(one) and _NUMBER.search(plural) and not _NUMBER.search(singular)
    return [(singular, None if gains_number else one), (plural, many)]
