"""Text that is no prose, and so comes back byte for byte, whether or not its syntax is known.

There are two kinds. A *marked span* is declared to be code by the markup around it, or by the user.
A *run* is characters without a blank between them, one of which is a sign that prose does not have.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from ldpt.text.placeholders import SYNTAX, TAG

Span = tuple[int, int]


class MessageSyntax(NamedTuple):
    """What a message's file, or the user, says about how it is to be read."""

    formats: tuple[str, ...] = ()  # see `format_strings`
    protect: tuple[str, ...] = ()  # regular expressions for the user's own syntax
    ordered: frozenset[str] = frozenset()  # tags that may not change places among themselves


# A name may be in any of these scripts. An ending in another, as in Korean's %s을, is prose.
NAME_LETTER = r"[\p{Latin}\p{Greek}\p{Cyrillic}\p{Inherited}0-9]"
_L, _NAME = NAME_LETTER, rf"(?:{NAME_LETTER}|_){{1,100}}+"
_FREE = rf"(?<!{_L})"


def _nested(opening: str, closing: str, inside: str) -> str:
    """A pattern for brackets around `inside` and further brackets, four deep."""
    pattern = "(?!)"
    for _ in range(4):
        pattern = rf"{opening}(?:{inside}|{pattern}){{0,400}}+{closing}"
    return pattern


_ARGUMENTS = "|".join(
    _nested(*ends, r"[^\s()\[\]]|(?<=,) ") for ends in ((r"\(", r"\)"), (r"\[", r"\]"))
)
# These signs start like a placeholder or a word, and so are tried before those.
LONG_SIGN = "|".join(
    (
        r"(?<![\w-])[a-z]\w{0,63}+->[a-z_]\w*+",  # a field, and not a menu's File->Open
        r"(?<![\w-])[a-z]\w{0,63}+=(?=[a-z])|@:(?=\w)|\*\|\w{1,64}\|\*|\$\([^()\n]{1,200}\)",
        r"(?<![^\n])(?:\.\. [\w:-]{1,64}::|!!! \w{1,64}|:\w{1,32} \w{1,64}:)",  # starts a block
        r"<!\[CDATA\[|\]\]>|(?<=[-*] )\[[ xX]\]|(?<!\w)\?\w{1,64}[/:](?=\w)",
        r"%<(?:[^%\n]|%[^>\n]){0,200}+%>",  # GCC's quoted code
        rf"(?:[$@#]|%(?=\w{{4}}))(?!\d){_NAME}(?:\([^()\n]{{0,200}}\)|\[[^\s\[\]]{{0,64}}\]|\.{_NAME})",
        rf"(?<![\w'’-])[a-z]\w{{0,63}}+"  # open(file), but not file(s)
        rf"(?!\(\p{{Ll}}{{1,3}}\)|\(\)|.[%{{]|(?s:.){{0,500}}?\[/)(?:{_ARGUMENTS})",
        # I<path> and List<T>, unless that is a word before a tag
        rf"{_FREE}{_L}{{1,64}}+(?=<(?P<name>\w*+))(?!<(?:/|xliff:|(?i:[bh]r|img|p|li|wbr)\b))"
        + _nested("<", ">", r"""[^<>\n="]""")
        + r"(?<!/>)(?!(?s:.){0,2000}?</(?P=name)[\s>])",
    )
)
SIGN = "|".join(
    (
        _nested(r"\{", r"\}", "[^{}]"),
        r"\[\[[^\[\]\n]{1,200}\]\]|\[[^\s\[\]]{0,64}?[_$@#=:!^]\w[^\s\[\]]{0,200}\]",
        r"\[[\w-]{1,64}(?: [\w-]{1,64})?=[^\[\]\n]{1,200}\]",
        r"<!--(?s:.){0,2000}?-->|<<[^<>\n]{1,200}>>(?<!\s>>)",
        r"<%[^<>\n]{0,400}%>|<[?!#$@][^<>\n]{0,400}>",
        rf"(?<![^\s(\"'“‘«])\|{_L}[\w.-]{{0,63}}\|(?!{_L})",  # reStructuredText's |name|
        r"[{}\\]",
        rf"(?<!\d)%(?=[^\s\w]{{0,3}}(?:{_L}|_))|(?<=\p{{L}})[%$](?!\d)|\$(?![\s\d.,;:)]|$)",
        rf"(?:[@#~&]|{_FREE}[:!])(?!\d){_NAME}|(?<={_L})(?:[@#](?!\d)|&(?=\d))",
        rf"_++{_NAME}|(?<={_L})_++",
    )
)
_IN_RUN = regex.compile(rf"(?:{_L}|[!#-&(-~])++")  # and so no quote, dash or script without blanks
_ENTITY = regex.compile(r"&[#\w.]+;")
_OPENING, _CLOSING, _STOPS = "([", ")]", frozenset([*".,:;!?", "..."])

_FENCE = regex.compile(r"(?ms)^[ \t]*+(`{3,}+|~{3,}+)[^`\n]*+\n.*?^[ \t]*+\1[`~]*+|```.+?```")
_CODE_ELEMENTS = (
    "code|pre|kbd|samp|tt|var|script|style|command|literal|programlisting|[ib]code|xliff:g|filename"
    "|varname|function|envar|userinput|computeroutput|classname|codeph|filepath"
)
OPENS_CODE = regex.compile(
    rf"""(?i)<(?:{_CODE_ELEMENTS})[\s>]|.*\s(?:translate\s?=\s?\\?["']?no\b|class=.*\bnotranslate\b)"""
)
_DATE_PATTERN = regex.compile(r"(?:([yYMdDjFHhgismEaA])\1{0,3}+(?:[ ,./:-]++|$)){3,12}")  # h:mm a
_BB_CODE = regex.compile(r"(?is)\[(code|noparse|img)(?:=[^\]]{0,64})?\].{0,5000}?\[/\1\]")


def marked_spans(text: str, protect: Sequence[str] = ()) -> list[Span]:
    """The spans, in order and apart, of fenced code, code elements and the user's own syntax."""
    found = [(0, len(text))] if _DATE_PATTERN.fullmatch(text) else fenced_spans(text)
    if "</" in text or "[/" in text:
        found += [*_code_elements(text), *(match.span() for match in _BB_CODE.finditer(text))]
    if own := [m.span() for pattern in protect for m in regex.finditer(pattern, text) if m[0]]:
        for match in SYNTAX.finditer(text):  # a tag or placeholder that a span cuts stays whole
            a, b = match.span()
            own = [
                (min(a, x), max(b, y)) if x < b and a < y else (x, y)
                for x, y in own
                if not (a <= x and y <= b and (a, b) != (x, y))
            ]
    spans: list[Span] = []
    for start, end in sorted(found + own):
        if spans and start < spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans


def fenced_spans(text: str) -> list[Span]:
    """The spans of Markdown's fenced code, with the fences."""
    return [m.span() for m in _FENCE.finditer(text)] if "```" in text or "~~~" in text else []


def _code_elements(text: str) -> Iterator[Span]:
    opened: dict[str, list[tuple[int, bool]]] = {}
    for tag in TAG.finditer(text):
        stack = opened.setdefault(regex.match(r"</?([\w:.-]*)", tag[0])[1].lower(), [])
        if tag[0][1] == "/" and stack:
            start, is_code = stack.pop()
            if is_code:
                yield start, tag.end()
        elif tag[0][1] != "/" and tag[0][-2] != "/":
            stack.append((tag.start(), bool(OPENS_CODE.match(tag[0]))))


def runs(text: str, spans: Sequence[Span], signs: set[int]) -> Iterator[tuple[int, int]]:
    """The tokens `[first:last]` of each run, from the spans of all tokens and the starts of signs.

    A run reaches from a sign to the next blanks, without the punctuation of the sentence.
    """
    texts = [text[start:end] for start, end in spans]
    joins = [
        start in signs or (bool(_IN_RUN.fullmatch(piece)) and not _ENTITY.fullmatch(piece))
        for (start, _), piece in zip(spans, texts, strict=True)
    ]
    last = 0
    for k in (k for k, (start, _) in enumerate(spans) if start in signs and k >= last):
        first, last = k, k + 1
        while first and joins[first - 1] and spans[first - 1][1] == spans[first][0]:
            first -= 1
        while last < len(spans) and joins[last] and spans[last - 1][1] == spans[last][0]:
            last += 1
        while texts[first] in _OPENING or texts[first] == ",":
            first += 1
        depth = sum((t in _OPENING) - (t in _CLOSING) for t in texts[first:last])
        while last > k + 1 and (
            texts[last - 1] in _STOPS or (depth and texts[last - 1] in _CLOSING)
        ):
            last -= 1
            depth += texts[last] in _CLOSING
        yield first, last
