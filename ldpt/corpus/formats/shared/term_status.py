"""What the further columns, flags or notes of a glossary's entry say about its use."""

import re
from collections.abc import Iterable
from enum import Enum

from ldpt.corpus.formats.shared.units import Reason

FORBIDDEN = Reason("forbidden", "the term is marked as forbidden or deprecated")


class Usage(Enum):
    """The value is a pattern for the words that mark it, without blanks and in lower case."""

    FORBIDDEN = (
        "forbidden|deprecated|superseded|notrecommended|obsolete|rejected|prohibited|banned"
        "|blacklisted|notallowed|donotuse|dontuse|avoid"
    )
    UNTRANSLATED = (
        "donottranslate|donttranslate|dnt|(?:un|non|not)translatable|notranslate|readonly"
    )


_OPPOSITES = {
    Usage.FORBIDDEN: "allowed|permitted",
    Usage.UNTRANSLATED: "translat(?:e|able)|translationneeded",
}
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0")


def usage_of(remarks: Iterable[tuple[str, str]]) -> Usage | None:
    """How pairs of a name and a value mark a term: `status: forbidden`, or `forbidden: yes`."""
    said = [(_plain(name), _plain(v)) for name, value in remarks for v in re.split("[,;]", value)]
    for usage in Usage:
        mark = rf"(?:is)?(?:{usage.value})(?:term)?(?:admnsts)?"
        for name, value in said:
            if (
                re.fullmatch(mark, value)
                or (value in _YES and re.fullmatch(mark, name))
                or (value in _NO and re.fullmatch(f"(?:is)?(?:{_OPPOSITES[usage]})", name))
            ):
                return usage
    return None


def _plain(text: str) -> str:
    return re.sub(r"\(.*|[\W_]", "", text.lower())
