"""The languages of format strings that a catalog can declare, such as gettext's `c-format`.

In such a message every `%`, `~` or brace is syntax. The patterns follow the gettext manual, "The
Translator's View". They need to know where a directive ends, and not whether it is valid.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import regex

_NAMED = r"\((?:[^()\n]|\([^()\n]{0,64}\)){0,64}\)"  # Python's %(name)s
_SIZE = r"(?:hh|ll|I64|I32|[hlLqjzZtI])(?=[\d.]{0,8}[diouxXeEfFgGaAcCsSpnbB])"


def _percent(modifiers: str = "", endings: str = "") -> str:
    """A directive of the printf family, with a language's own modifiers and conversions."""
    middle = rf"(?:{modifiers}[-+ #0-9'.*$]|{_SIZE}){{0,24}}+"
    return rf"%(?:%|{middle}(?:{endings}<PRI\w{{1,12}}>|(?s:.)|$))"


_BRACES = r"\{\{|\}\}|\{(?:[^{}]|\{[^{}]{0,200}\}){0,2000}+\}|[{}]"
_TILDE = r"~(?:[-+]?\d++|'.|[vV#,:@]){0,24}+(?:/[^/\s]{1,64}/|(?s:.)|$)"
_JAVA = rf"''|'[^'{{}}]{{0,2000}}+[{{}}][^']{{0,2000}}+'?|{_BRACES}"  # quotes hide a brace


class FormatLanguage(NamedTuple):
    directive: str  # a pattern
    doubled: str = ""  # the characters that prose must write twice


_PRINTF = FormatLanguage(_percent(), "%")
_LANGUAGES = {
    **dict.fromkeys(
        ("c", "objc", "awk", "elisp", "librep", "lua", "tcl", "javascript", "modula2", "sh-printf"),
        _PRINTF,
    ),
    "python": FormatLanguage(_percent(f"{_NAMED}|"), "%"),
    "php": FormatLanguage(_percent("'.|"), "%"),
    "perl": FormatLanguage(_percent(r"[vV](?=[\d.]{0,8}[a-zA-Z])|"), "%"),
    "ruby": FormatLanguage(_percent(r"<[^<>\n]{1,64}>|", r"\{[^{}\n]{1,64}\}|"), "%"),
    "go": FormatLanguage(_percent(r"\[\d{1,3}\]|"), "%"),
    "d": FormatLanguage(_percent(r"[=,:?]|"), "%"),
    "ocaml": FormatLanguage(_percent("n(?=[diouxX])|"), "%"),
    "object-pascal": FormatLanguage(_percent(":|"), "%"),
    "java-printf": FormatLanguage(_percent("[,(<]|", "[tT][A-Za-z]|"), "%"),
    "boost": FormatLanguage(rf"%\d{{1,2}}%|%\|[^|\n]{{0,24}}\||{_percent('[_=]|', 'T.|')}", "%"),
    **dict.fromkeys(("gcc-internal", "gfc-internal"), FormatLanguage(_percent("[qw]|"), "%")),
    **dict.fromkeys(("smalltalk", "ycp"), FormatLanguage(r"%(?s:.|$)", "%")),
    **dict.fromkeys(("qt", "qt-plural"), FormatLanguage(r"%L?(?:\d\d?|n)")),
    **dict.fromkeys(("kde", "kde-kuit"), FormatLanguage(r"%\d{1,9}")),
    **dict.fromkeys(("lisp", "scheme"), FormatLanguage(_TILDE, "~")),
    **dict.fromkeys(("python-brace", "csharp", "c-sharp", "c++", "rust"), FormatLanguage(_BRACES)),
    "perl-brace": FormatLanguage(r"\{[A-Za-z_]\w{0,64}\}"),
    "sh": FormatLanguage(r"\$(?:\{[^{}\n]{0,200}\}|[A-Za-z_][A-Za-z0-9_]{0,64}|(?s:.)|$)"),
    "java": FormatLanguage(_JAVA, "'"),
    "icu-message": FormatLanguage(r"''|'[{}][^']{0,2000}+'", "'"),
}
_OTHER_FLAGS = {"java-messageformat": "java", "icu-messageformat": "icu-message"}  # Weblate's


def declared_formats(flags: Sequence[str]) -> tuple[str, ...]:
    """The format languages that an entry's flags name: `c` for `c-format`."""
    names = (
        _OTHER_FLAGS.get(flag) or flag.removeprefix("possible-").removesuffix("-format")
        for flag in map(str.lower, flags)
        if flag.endswith("format")
    )
    return tuple(name for name in names if name in _LANGUAGES)


@cache
def directives(formats: tuple[str, ...]) -> Any:
    """The compiled pattern for a directive of any of these languages."""
    return regex.compile("|".join(_LANGUAGES[name].directive for name in formats) or "(?!)")


def doubled_characters(formats: tuple[str, ...]) -> str:
    """The characters that prose must write twice in a message of these languages."""
    return "".join(sorted({_LANGUAGES[name].doubled for name in formats}))
