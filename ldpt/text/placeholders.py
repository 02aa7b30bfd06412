"""The parts of a message that must come through translation unchanged, as regular expressions.

Placeholders and tags are syntax: a program reads them. Code (addresses, paths, options and
identifiers) is only text that has no translation. Every repetition is bounded, or cannot start
again inside its own match, so matching takes linear time.
"""

import re
from itertools import count

_NAME = r"[A-Za-z_][A-Za-z0-9_.-]{0,63}"
_CONVERSION = (
    r"[-+#0']{0,4}(?:\d{1,4}|\*(?:\d{1,2}\$)?)?(?:\.(?:\d{1,4}|\*(?:\d{1,2}\$)?)?)?"
    r"(?:<PRI\w{1,12}>|(?:hh|ll|I64|I32|[hlLqjzZt])[diouxXeEfFgGcsn]|[A-Za-z@])"
)
_PLACEHOLDERS = (
    r"%%",
    r"%[A-Z][A-Z0-9_]{2,40}%?",  # %PRODUCTNAME, %PATH%
    r"%\d{1,2}![\w.*#-]{1,8}!",  # Windows: %1!s!
    r"%#@\w{1,64}@",  # Apple's string dictionaries
    r"%L\d{1,2}",  # Qt
    rf"%(?:\d{{1,2}}\$|\([^()\n]{{1,64}}\)|<{_NAME}>)?{_CONVERSION}",  # printf, Python, Ruby
    r"(?<![\d\s]\s)(?<!\d)% \d{0,3}(?:\.\d{1,2})?[dif](?![\w'’])",  # printf's flag " "
    r"%\d{1,2}(?:\$|%(?![\w%]))?",  # Qt's %1, Boost's %1%
    r"\{\{\{[^{}\n]{1,200}\}\}\}|\{\{[^{}\n]{1,200}\}\}|\{%[^{}\n]{1,200}%\}",  # templates
    # Python, .NET, Java, Fluent and ICU: {}, {0}, {name!r:>{width}}, { $name }, {n, number}
    r"[%$#]?\{ ?[$-]?[\w.\[\]-]{0,64} ?(?:[,:!](?:[^{}\n]|\{\w{0,64}\}){1,100})?\}",
    rf"\$\({_NAME}\)|\$[A-Za-z_][A-Za-z0-9_]{{0,63}}\$?|\$\d(?![.,]?\d)",
    r"~%|(?<![A-Za-z])~[as](?![a-z])",  # Lisp and Scheme
    r"&(?:[A-Za-z][A-Za-z0-9.]{1,31}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});",  # entities
    r"(?<![\w:\\])\\[nrt0]|\\[nt](?![a-z])",  # escapes that are spelt out
    r"'[{}]'",  # a quoted brace of ICU and Java
    r"[\u2066-\u2068\u202a\u202b][%{][^\s\u2066-\u2069\u202a-\u202c]{1,64}[\u2069\u202c]",  # bidi
    r"\x1b\[[\d;]{0,20}[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f]",  # terminal colours, control characters
)
PLACEHOLDER = re.compile("|".join(_PLACEHOLDERS))

# A value may hold a template, or the tag that stands in for an inline code of XLIFF.
_IN_QUOTES = r"""(?:[^"<{]|\{(?!\{)|\{{2,3}[^{}\n]{1,200}\}|</?xliff:\d{1,6}/?>){0,2000}"""
# An attribute needs a value, so that `<no name>` stays text. HTML's Boolean ones need none.
_ATTRIBUTE = (
    rf"""\s{{1,40}}(?:[\w:.-]{{1,64}}\s?=\s?(?:\\?"{_IN_QUOTES}"|'[^'<]{{0,2000}}'|[^\s"'<>]{{1,200}})"""
    r"|allowfullscreen|async|autofocus|autoplay|checked|controls|defer|disabled|download|hidden"
    r"|multiple|novalidate|nowrap|readonly|required|selected)"
)
TAG = re.compile(
    rf"</?(?:[A-Za-z][A-Za-z0-9_:.-]{{0,63}}|\d{{1,3}})(?:{_ATTRIBUTE}){{0,20}}\s{{0,4}}/?>"
)
# The inline markup of BBCode and Markdown. A link's `[` is recognised by what follows it.
LIGHT_TAG = re.compile(
    r"\[/?(?:[bius]|url|code|color|size|font|img|quote)(?:=[^\[\]\n]{1,200})?\]"
    r"|\[(?=[^\[\]\n]{1,200}\]\([^()\s]{1,500}\))|\]\([^()\s]{1,500}\)|(?<!\*)\*\*(?!\*)"
    r"|(?<![\w*])(?:\*(?=[^\W_][^*\n]{0,200}\w\*(?![\w*]))|_(?=[^\W_][^_\n]{0,200}\w_(?!\w)))"
    r"|(?<=[^\W_])[*_](?![\w*])"
)

_FREE = r"(?<![A-Za-z0-9À-ɏͰ-ԯ_%}>)\]/\\.*~-])"  # not the rest of a word or of a placeholder
_PART = r"[A-Za-z0-9_*+~@À-ɏ-]{1,100}(?:\.[A-Za-z0-9_*-]{1,100}){0,8}"
_CODE = (
    r"(?:[A-Za-z][A-Za-z0-9+]{1,15}://|www\.|mailto:)"
    r"(?:[^\s<>\"'`()«»“”‘’\u3000-\u9fff\uff00-\uffef]|\([\w%-]{1,100}\)){1,2000}(?<![.,;:!?\]])",
    r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,8}",
    r"(?::[a-z:]{2,20}:)?(?:``[^`\n]{1,200}``|`[^`'\n]{1,200}`_{0,2})",
    rf"{_FREE}(?:~|\.\.?)?(?:/\.?{_PART}){{1,30}}/?",
    rf"(?:(?<=[%$)]s)|(?<=\}})|(?<=HOME|_DIR|PATH))(?:/\.?{_PART}){{2,30}}/?",  # %s/a/b
    rf"(?:[A-Za-z]:|\\|(?<=[A-Z]%))(?:\\\.?{_PART}(?:(?: {_PART}){{1,2}}(?=\\))?){{1,30}}\\?",
    rf"(?:{_PART}/){{1,30}}[A-Za-z0-9_*-]{{1,100}}\.[a-z][a-z0-9]{{0,5}}\b",
    rf"{_FREE}(?:--[A-Za-z][A-Za-z0-9-]{{0,63}}(?:=[a-z]{{1,30}}\b)?|-[A-Za-z](?![A-Za-z0-9À-ɏ]))",
    r"(?:AT&T|Q&A)\b",
    rf"{_FREE}\*?\.[A-Za-z][A-Za-z0-9_-]{{0,63}}(?:\.[A-Za-z0-9]{{1,10}}){{0,4}}",  # *.txt, .bashrc
    r"[A-Za-z][A-Za-z0-9_-]{2,63}(?:\.[a-z_][A-Za-z0-9_]{0,63}){1,8}(?![À-ɏ])(?:\(\))?",
    r"_{0,4}[A-Za-z][A-Za-z0-9]{0,63}(?:(?:_{1,2}|::)[A-Za-z0-9]{1,64}){1,20}_{0,2}(?![À-ɏ])(?:\(\))?",
    r"__[A-Za-z0-9]{1,64}__(?:\(\))?|[A-Za-z_][A-Za-z0-9]{0,63}\(\)",
    r"(?:(?:Ctrl|Alt|Shift|Cmd|Meta|Super)\+){1,4}[A-Za-z0-9]{1,12}",  # keyboard shortcuts
    r"[-=]>|<[-=]|[=!>]=(?!=)|[=+*|&#<>]{2,80}|(?<= )[:;]-?\)",  # operators, rules and smileys
    rf"{_FREE}(?<!:)[@#:][A-Za-z][A-Za-z0-9_]{{1,63}}",  # handles, and Drupal's and Laravel's names
)
CODE = re.compile("|".join(_CODE))

SYNTAX = re.compile(f"{TAG.pattern}|{PLACEHOLDER.pattern}")
_UNNUMBERED = re.compile(rf"%(?![A-Z][A-Z0-9_]{{2}}) ?{_CONVERSION}|\{{(?:[:!].*)?\}}|~[as]")
_INTEGER = re.compile(r"%(?:\d+\$|\(.*\))?[-+#0' ]*\d*(?:[hljzt]*[diu]|<PRI\w+>)|%L?n")
_PRINTF_FORMATS = ("c", "objc", "python", "php", "perl", "awk", "javascript", "lua", "tcl", "go")
_DIRECTIVE = re.compile(r"%(?:\([^()]{0,64}\))?[-+ #0-9'.*$]{0,16}[hlLqjzZt]{0,2}.?", re.DOTALL)
_POSITION = re.compile(r"(?<=[%*])(\d+)\$")
_TAG_START = re.compile(r"</?[A-Za-z][\w:.-]{0,63}")
_DATE_PART = re.compile(r"%-?[aAbBHImMSyY]")  # of strftime, whose fields may come in any order
_BIDI = "\u2066\u2067\u2068\u2069\u202a\u202b\u202c"


def is_unnumbered(placeholder: str) -> bool:
    """Whether a placeholder takes the next argument, as `%s` and `{}` do, and so cannot move."""
    return bool(_UNNUMBERED.fullmatch(placeholder.strip(_BIDI)))


def is_integer(placeholder: str) -> bool:
    """Whether a placeholder prints a whole number, as `%d` does."""
    return bool(_INTEGER.fullmatch(placeholder))


def same_arguments(source: str, translation: str, *, may_omit: bool = False) -> bool:
    """Whether a human translation formats the arguments of its source, perhaps by number.

    With `may_omit` it may leave some out, as a plural form may leave out the count.
    """
    wanted, found = _arguments(source), _arguments(translation)
    return found <= wanted if may_omit else found == wanted


def has_stray_percent(text: str) -> bool:
    """Whether a `%` belongs to no placeholder, so that printf would misread it."""
    return "%" in PLACEHOLDER.sub("", text)


def same_markup(source: str, translation: str) -> bool:
    """Whether a human translation has the tags of its source, and its first and last line break."""
    wanted, found = (
        (sorted(_TAG_START.findall(text)), text.startswith("\n"), text.endswith("\n"))
        for text in (source, translation)
    )
    return wanted == found


def _arguments(text: str) -> set[tuple[int, str]]:
    """Each placeholder that formats an argument, with that argument's number; 0 for a named one."""
    found = [p.strip(_BIDI) for p in PLACEHOLDER.findall(text)]
    numbers, is_date, arguments = count(1), any(map(_DATE_PART.fullmatch, found)), set()
    for placeholder in (p for p in found if p[0] in "%{$" and p != "%%"):
        if given := _POSITION.search(placeholder):
            arguments.add((int(given[1]), _POSITION.sub("", placeholder)))
        else:
            takes_next = is_unnumbered(placeholder) and not is_date
            arguments.add((next(numbers) if takes_next else 0, placeholder))
    return arguments


def same_directives(format: str, source: str, translation: str) -> bool:
    """A stricter test for text that gettext marks as `format`-format, where every `%` is syntax."""
    if format in _PRINTF_FORMATS:
        return sorted(_DIRECTIVE.findall(source)) == sorted(_DIRECTIVE.findall(translation))
    return not format or all(source.count(c) == translation.count(c) for c in "%{}")
