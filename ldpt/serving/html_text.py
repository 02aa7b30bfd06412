"""Character references in HTML. The translator itself keeps tags, comments and code in place."""

import html

import regex

_MARKUP = (
    r"(?is)(?:<(script|style|pre|code|kbd)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)"
    r"""|<[a-z/!?](?:[^<>"']++|"[^"]*+"|'[^']*+')*+>)(*SKIP)(*FAIL)|"""
)
_REFERENCE = regex.compile(_MARKUP + r"&#?\w++;")
_UNESCAPED = regex.compile(_MARKUP + r"&(?!#?\w++;)|<")


def unescaped(text: str) -> str:
    """`café` for `caf&eacute;`, which the model would not know. Blanks and `&<>` stay escaped."""

    def plain(reference: regex.Match) -> str:
        found = html.unescape(reference[0])
        return found if found.strip() and not set(found) & set("&<>") else reference[0]

    return _REFERENCE.sub(plain, text)


def escaped(translation: str) -> str:
    """Escape any `&` or `<` that the model wrote as a word."""
    return _UNESCAPED.sub(lambda found: html.escape(found[0]), translation)
