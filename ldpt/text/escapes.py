"""Moses's escapes for the characters that have a meaning in its tables and its XML input."""

import re

ESCAPES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_UNESCAPES = {entity: character for character, entity in ESCAPES.items()}
_ENTITY = re.compile("|".join(_UNESCAPES))
_SPECIAL = re.compile(f"{_ENTITY.pattern}|[{re.escape(''.join(ESCAPES))}]")


def escaped(text: str) -> str:
    """The text with Moses's escapes. What is escaped already stays as it is."""
    return _SPECIAL.sub(lambda match: ESCAPES.get(match[0], match[0]), text)


def unescaped(text: str) -> str:
    """The text without Moses's escapes."""
    return _ENTITY.sub(lambda match: _UNESCAPES[match[0]], text)
