"""The parts of a message that must come through translation unchanged, as regular expressions.

Placeholders and tags are syntax: a program reads them. Code (addresses, paths, options and
identifiers) is only text that has no translation. Every repetition is bounded, or cannot start
again inside its own match, so matching takes linear time.
"""

import regex

_NAME = r"[A-Za-z_][A-Za-z0-9_.-]{0,63}"
_CONVERSION = (
    r"[-+#0']{0,4}(?:\d{1,4}|\*(?:\d{1,2}\$)?)?(?:\.(?:\d{1,4}|\*(?:\d{1,2}\$)?)?)?"
    r"(?:<PRI\w{1,12}>|(?:hh|ll|I64|I32|[hlLqjzZt])[diouxXeEfFgGcsn]|[A-Za-z@])"
)
_PLACEHOLDERS = (
    r"%%(?:\w{2,64}%%)?",
    r"%[A-Z][A-Z0-9_]{2,40}%?",  # %PRODUCTNAME, %PATH%
    r"%\d{1,2}![\w.*#-]{1,8}!",  # Windows: %1!s!
    r"%(?:\d{1,2}\$)?#@\w{1,64}@",  # Apple's string dictionaries
    r"%L\d{1,2}",  # Qt
    rf"%(?:\d{{1,2}}\$|\([^()\n]{{1,64}}\)|<{_NAME}>)?{_CONVERSION}",  # printf, Python, Ruby
    r"(?<![\d\s]\s)(?<!\d)% \d{0,3}(?:\.\d{1,2})?[dif](?![\w'’])",  # printf's flag " "
    r"%\d{1,2}:[-\d.*]{0,8}[dsufgnmpx]\b",  # Pascal
    r"%\d{1,2}(?:\$|%(?![\w%]))?",  # Qt's %1, Boost's %1%
    r"\{\{\{[^{}\n]{1,200}\}\}\}|\{\{[^{}\n]{1,200}\}\}|\{%[^{}\n]{1,200}%\}",  # templates
    # Python, .NET, Java, Fluent and ICU: {}, {0}, {name!r:>{width}}, { $name }, {n, number}
    r"[%$#]?\{ ?[$-]?[\w.\[\]-]{0,64} ?(?:[,:!](?:[^{}\n]|\{\w{0,64}\}){1,100})?\}",
    rf"\$\({_NAME}\)|\$[A-Za-z_][A-Za-z0-9_]{{0,63}}\$?|\$\d(?![.,]?\d)",
    r"~%|(?<![A-Za-z])~[as](?![a-z])",  # Lisp and Scheme
    r"&(?:[A-Za-z][A-Za-z0-9.]{1,31}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});",  # entities
    r"(?<![:\\])\\(?:[nrt](?!\p{Ll})|(?<=[\w.,!?]\\)n|0(?!\d)|[\"'])",  # escapes that are spelt out
    r"\\(?:u[0-9A-Fa-f]{4}|f[BIPR])",  # of a character, and of groff's fonts
    r"'[{}]++'",  # a quoted brace of ICU and Java
    r"[\u2066-\u2068\u202a\u202b][%{][^\s\u2066-\u2069\u202a-\u202c]{1,64}[\u2069\u202c]",  # bidi
    r"\x1b\[[\d;]{0,20}[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f]",  # terminal colours, control characters
)
PLACEHOLDER = regex.compile("|".join(_PLACEHOLDERS))

# A value may hold a template, or the tag that stands in for an inline code of XLIFF.
_IN_QUOTES = (
    r"""(?:\{{2,3}[^{}\n]{1,200}\}|\{%[^{}\n]{1,200}%\}|<[%?][^<>\n]{1,200}[%?]>"""
    r"""|</?xliff:\d{1,6}/?>|[^"<]){0,2000}+"""
)
# A tag needs an attribute with a value, so that `<no name>` stays text, or one of HTML's without.
_ATTRIBUTE = (
    r"""\s{1,40}(?:[^\s"'<>=/]{1,64}\s?=\s?"""
    rf"""(?:\\?"{_IN_QUOTES}"|'[^'<]{{0,2000}}'|[^\s"'<>]{{1,200}})"""
    r"""|(?:(?<=["'][\w\s-]{1,100})|(?=[\w\s-]{1,100}=\s?["']))[\w-]{1,64}+"""
    r"|allowfullscreen|async|autofocus|autoplay|checked|controls|defer|disabled|download|hidden"
    r"|multiple|novalidate|nowrap|open|readonly|required|selected)"
)
_VALUE = r"""=(?:"[^"<>\n]{0,200}"|[^\s"<>]{1,200}?)"""  # of game engines: <color=red>
TAG = regex.compile(
    rf"</?(?:[A-Za-z][A-Za-z0-9_:.-]{{0,63}}|\d{{1,3}})(?:{_VALUE})??(?:{_ATTRIBUTE}){{0,20}}"
    r"\s{0,4}/?>|</>"
)
# Inline markup in other brackets: BBCode's and Ren'Py's tags, which need a closing tag unless they
# are BBCode's own; Markdown's and Apple's links, whose `[` is known by what follows it; Phrase's
# {1>tags<1}; the marks around a piece of text in another direction; and Markdown's emphasis.
_LINK_END = (
    r"\](?:\((?:[^()\s]|\([^()\s]{0,100}\)|(?<=[:,]) | \"[^\"\n]{0,200}\"){1,500}\)"
    r"|\[[\w .-]{0,100}\])"
)
LIGHT_TAG = regex.compile(
    r"\[/[\w-]{1,32}\]|\{/[\w-]{1,32}\}|\[(?:[bius]|url|code|color|size|font|img|quote)\]"
    r"|(?:\[(?P<light>[\w-]{1,32})(?:[= ][^\[\]\n]{1,200})?\]"
    r"|\{(?P<light>[\w-]{1,32})(?:=[^{}\n]{1,200})?\})"
    r"(?=(?s:.){0,2000}?[\[{]/(?P=light)[\]}])"
    rf"|[!^]?\[(?=[^\[\]\n]{{1,200}}{_LINK_END})|(?<=\[[^\[\]\n]{{1,200}}){_LINK_END}"
    r"|\{[\dbiu]{1,4}>|<[\dbiu]{1,4}\}|[\u202a-\u202e\u2066-\u2069]|(?<!\*)\*\*(?!\*)"
    r"|&lt;/?[A-Za-z]\w{0,20}(?:\s[\w-]{1,64}=[^\n>]{1,500}?)?/?(?:&gt;|>)"  # Android escapes tags
    r"|(?<![\w~])(?P<light>~~|__)(?=\w[^_~\n]{0,200}\s[^_~\n]{1,200}(?P=light))|(?<=\s\w++)(?:~~|__)(?![\w~])"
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
    rf"{_FREE}\*?\.[A-Za-z][A-Za-z0-9_-]{{0,63}}(?:\.[A-Za-z0-9]{{1,10}}){{0,4}}",  # *.txt, .bashrc
    r"[A-Za-z][A-Za-z0-9_-]{2,63}(?:\.[a-z_][A-Za-z0-9_]{0,63}){1,8}(?![À-ɏ])(?:\(\))?",
    r"_{0,4}[A-Za-z][A-Za-z0-9]{0,63}(?:(?:_{1,2}|::)[A-Za-z0-9]{1,64}){1,20}_{0,2}(?![À-ɏ])(?:\(\))?",
    r"__[A-Za-z0-9]{1,64}__(?:\(\))?|[A-Za-z_][A-Za-z0-9]{0,63}\(\)",
    r"[a-z]{2,32}(?:[A-Z][a-z]{1,32}){1,8}\b|application/[a-z][\w.+-]{1,64}\b|text/(?:plain|html)\b",
    r"(?:(?:Ctrl|Alt|Shift|Cmd|Meta|Super)\+){1,4}[A-Za-z0-9]{1,12}",  # keyboard shortcuts
    r"[-=]>|<[-=]|[=!>]=(?!=)|[=+*|&#<>;]{2,80}|(?<= )[:;]-?\)",  # operators, rules and smileys
    rf"{_FREE}(?<!:)[@#:][A-Za-z][A-Za-z0-9_]{{1,63}}",  # handles, and Drupal's and Laravel's names
)
CODE = regex.compile("|".join(_CODE))

SYNTAX = regex.compile(f"{TAG.pattern}|{PLACEHOLDER.pattern}")
# A directive takes the next argument, unless it has a number or a name, or takes none.
_UNNUMBERED = regex.compile(
    r"%(?![%{]|$|[L|]?\d++(?:$|[$%!])|\([^%]*\)|<(?!PRI)[^%]*>|\[\d|#@|(?!I64|I32)[A-Z][A-Z0-9_]{2})"
    r"|~[^~]|\{(?:[:!].*)?\}"
)
_INTEGER = regex.compile(r"%(?:\d+\$|\(.*\))?[-+#0' ]*\d*(?:[hljzt]*[diu]|<PRI\w+>)|%L?n")
BIDI = "\u2066\u2067\u2068\u2069\u202a\u202b\u202c"


def is_unnumbered(placeholder: str) -> bool:
    """Whether a placeholder takes the next argument, as `%s` and `{}` do, and so cannot move."""
    return bool(_UNNUMBERED.match(placeholder.strip(BIDI)))


def is_integer(placeholder: str) -> bool:
    """Whether a placeholder prints a whole number, as `%d` does."""
    return bool(_INTEGER.fullmatch(placeholder))
