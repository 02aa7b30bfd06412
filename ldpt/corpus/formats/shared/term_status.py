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
        "|blacklisted|notallowed|donotuse|dontuse|neveruse|avoid|notapproved|blocked|disallowed"
        "|nonterm|prohibido|verboten|interdit"
    )
    UNTRANSLATED = (
        "donottranslate|donttranslate|dnt|(?:un|non|not)translatable|notranslate|readonly"
        "|donotlocali[sz]e|keep(?:asis|inenglish)"
    )


_OPPOSITES = {
    Usage.FORBIDDEN: "allowed|permitted",
    Usage.UNTRANSLATED: "translat(?:e|able)|translationneeded",
}
_STATUS = re.compile("^$|stat(?:us|e)|usage|flags|terminfo|type|authori[sz]ation")
_ABOUT_MEANING = re.compile("definition|description|context|explanation|example")
_YES, _NO = (
    ("yes", "y", "true", "1", "x", "wahr", "vrai", "ja", "oui", "sí", "✓", "✔"),
    ("no", "n", "false", "0"),
)


def usage_of(remarks: Iterable[tuple[str, str]]) -> Usage | None:
    """How pairs of a name and a value mark a term: `status: forbidden`, or `forbidden: yes`."""
    said = [(_plain(name), value.strip().lower()) for name, value in remarks]
    for usage in Usage:
        mark = rf"(?:is)?(?:{usage.value})(?:term)?(?:admnsts)?"
        for name, value in (pair for pair in said if not _ABOUT_MEANING.search(pair[0])):
            # A status may go on, as in "Deprecated: use X". Another remark must be the mark alone.
            parts = re.split(r"[,;:.]| - ", value) if _STATUS.search(name) else [value]
            if (
                any(re.fullmatch(mark, _plain(part)) for part in parts)
                or (value in _YES and re.fullmatch(mark, name))
                or (value in _NO and re.fullmatch(f"(?:is)?(?:{_OPPOSITES[usage]})", name))
            ):
                return usage
    return None


def is_preferred(remarks: Iterable[tuple[str, str]]) -> bool:
    """Whether they mark a term as the best of its synonyms."""
    return any(
        _plain(value).startswith("preferred")
        or (_plain(name) == "preferred" and value.lower() in _YES)
        for name, value in remarks
    )


def _plain(text: str) -> str:
    return re.sub(r"\(.*|[\W_]", "", text.lower())
