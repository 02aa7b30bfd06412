"""Raw text to tokens that know their place in it, so that a translation can be laid out alike.

Plain words are split by the rules of Moses's tokenizer.perl. docs/localisation.md lists where this
differs, which is wherever Moses would cut a word or a placeholder in two.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import regex

from ldpt.runtime.errors import needs_extra
from ldpt.text import icu_messages
from ldpt.text.format_strings import directives
from ldpt.text.placeholders import CODE, LIGHT_TAG, PLACEHOLDER, TAG, is_integer, is_unnumbered
from ldpt.text.verbatim import LONG_SIGN, NAME_LETTER, SIGN, MessageSyntax, Span, marked_spans, runs

# The masks: the tokens that stand for protected text in a model. No text can have such tokens.
NUMBER_MASK, PLACEHOLDER_MASK, CODE_MASK = "{#}", "{%}", "{@}"
MASKS = frozenset((NUMBER_MASK, PLACEHOLDER_MASK, CODE_MASK))

SEGMENTED_LANGUAGES = frozenset(("ja", "zh", "yue", "th", "lo", "km", "my"))
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ〆[\p{Line_Break=SA}&&[\p{L}\p{M}]]]"
UNSPACED = regex.compile(_UNSPACED, regex.V1)  # a letter of a script that has no blanks

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
_JOINER = r"[\u00ad\u200c\u200d\u2060]"  # soft hyphen, non-joiner, joiner and word joiner
_ELIDING = frozenset(("fr", "it", "ca", "ga"))
# What parts a message as a line break does: a block-level tag, a template's or Lisp's condition or
# loop, and layout that is spelt out.
BREAK = regex.compile(
    r"(?i:</?(?:p|br|hr|div|li|[uod]l|d[td]|h[1-6]|table|t[rdh]|thead|tbody|blockquote|html|head"
    r"|body|qt|para|nl|xliff:break\d+)[\s/>])|\{\{~?\s*(?:[#/^]|else\b)|~[^~]*[\[\];{}]$|\\[nrt]$"
    r"|(?:\{[%{]|<%)-?\s*(?:if|elif|else|for|unless|range|plural|end\w*)\b(?!\s*\}\}(?<!end\s*..))"
)
_CODE_SIGN = regex.compile(r"[_\\@#]|::")  # such code takes in what touches it
# After %s or %d a capital starts the next word. Any other directive may go on, as %tY does.
_GOES_ON = regex.compile(rf"(?<=[A-Za-z])(?!(?<=[sd])\p{{Lu}}\p{{Ll}}|(?<=[$)]s)){NAME_LETTER}")
_EMPHASIS = frozenset(("**", "*", "_", "__", "~~"))  # Markdown's, which open and close alike
_TAG_NAME = regex.compile(r"[\w:.-]+")
_NUMBER = regex.compile(r"\.?\d[\d.,:/\u00a0\u202f-]*")
_STANDARD = str.maketrans(
    dict.fromkeys("“”„‟«»「」", '"')
    | dict.fromkeys("‘’‚‹›`『』", "'")
    | {"…": "...", "\u00ad": "", "\u2060": ""}
)


class Token(NamedTuple):
    start: int
    end: int
    word: str  # in its standard spelling, not yet lower-cased or escaped; or a mask
    is_syntax: bool = False  # a placeholder, or a tag that has no partner
    is_ordered: bool = False  # whether it may not change places with another of this kind


class TagPair(NamedTuple):
    """An inline element. It encloses the tokens `[first:last]`, of which there is at least one."""

    opening: tuple[int, int]  # places in the text
    closing: tuple[int, int]
    first: int
    last: int


class TokenisedText(NamedTuple):
    tokens: list[Token]
    pairs: list[TagPair]  # well nested, in the order of their closing tags
    breaks: set[int]  # the tokens before which a block-level tag or ICU's syntax stands


def standard_spelling(text: str) -> str:
    """The text in Unicode NFC, with straight quotes, three dots and no soft hyphens."""
    return text if text.isascii() and "`" not in text else _nfc(text).translate(_STANDARD)


def is_number(word: str) -> bool:
    """Whether a token is a number, a date, a time or a version."""
    return bool(_NUMBER.fullmatch(word))


def tokenise(text: str, language: str, syntax: MessageSyntax | None = None) -> TokenisedText:
    """The tokens and inline elements of a text, whose menu key has been taken out."""
    syntax = syntax or MessageSyntax()
    pattern, choices = _pattern(language, syntax.formats), icu_messages.syntax_spans(text)
    tokens: list[Token] = []
    tags: list[Span] = []
    breaks, signs, start = set[int](), set[int](), 0
    for end, following, is_code in _cuts(text, choices, syntax):
        for match in pattern.finditer(text, start, end):
            span: Span = match.span()
            kind, word = match.lastgroup, match[0]
            if kind == "word":
                spelling = NUMBER_MASK if is_number(word) else standard_spelling(word)
                tokens.append(Token(*span, spelling.replace("''", "'")))
            elif kind == "unspaced":
                tokens.extend(_segmented(word, span[0], language))
            elif word == "#" and choices:
                tokens.append(Token(*span, NUMBER_MASK, is_syntax=True))
            elif kind in ("other", "ending"):
                tokens.append(Token(*span, "'" if word == "''" else standard_spelling(word)))
            elif BREAK.match(word):
                breaks.add(span[0])
            elif kind == "tag":
                tags.append(span)
            elif kind in ("placeholder", "directive"):
                mask = NUMBER_MASK if is_integer(word) else PLACEHOLDER_MASK
                tokens.append(Token(*span, mask, True, is_unnumbered(word)))
                is_known = kind == "directive" and word[-1] == "s"
                if word[0] in "%~" and not is_known and _GOES_ON.match(text, pos=span[1]):
                    signs.add(span[0])
            else:
                tokens.append(Token(*span, CODE_MASK))
                if kind != "code" or _CODE_SIGN.search(word):
                    signs.add(span[0])
        if is_code:
            tokens.append(_verbatim(text, end, following, CODE_MASK))
        else:
            breaks.add(end)
        start = following
    if signs:
        tokens = _with_runs(text, tokens, signs)
    tokens = _with_abbreviations(text, tokens, language)
    return _with_tags(text, tokens, tags, breaks, syntax.ordered)


def _cuts(text: str, choices: list[Span], syntax: MessageSyntax) -> list[tuple[int, int, bool]]:
    """The spans that are not searched for tokens: ICU's syntax, marked code, and the text's end."""
    cuts = [(start, end, False) for start, end in choices]
    for start, end in marked_spans(text, syntax.protect):
        if not any(a < end and start < b for a, b in choices):
            cuts.append((start, end, True))
    return [*sorted(cuts), (len(text), 0, False)]


def _verbatim(text: str, start: int, end: int, mask: str = "") -> Token:
    """The token for a marked span or a run. Any `%` or `~` in it may take the next argument."""
    spelt = text[start:end]
    is_ordered = any(is_unnumbered(spelt[k:]) for k, c in enumerate(spelt) if c in "%~{")
    is_syntax = spelt[0] in "%~{$"
    return Token(
        start,
        end,
        mask or (PLACEHOLDER_MASK if is_syntax else CODE_MASK),
        is_syntax,
        is_ordered or "{}" in spelt,
    )


def _with_runs(text: str, tokens: list[Token], signs: set[int]) -> list[Token]:
    joined, done = list[Token](), 0
    for first, last in runs(text, [token[:2] for token in tokens], signs):
        joined += [*tokens[done:first], _verbatim(text, tokens[first].start, tokens[last - 1].end)]
        done = last
    return joined + tokens[done:]


@cache
def _pattern(language: str, formats: tuple[str, ...]) -> Any:
    apostrophe = "(?:''?|’)"  # Java's MessageFormat writes it twice
    inside = [_JOINER, "-(?!>)", r"\.(?=[-\p{N}]|" + _LETTER + ")", r"(?<=\d)[,:/](?=\d)"]
    inside.append(r"(?<=\d)[\u00a0\u202f](?=\d{3}(?!\d))")
    inside.append(r"(?<=\p{L})[·׳״](?=\p{L})")  # Catalan's l·l; Hebrew's abbreviations
    ending = ""
    if language in ("fi", "sv"):
        inside.append(r":(?=\p{Ll})")
    if language in _ELIDING:
        ending = rf"(?:(?<=\p{{L}}){apostrophe}(?=[\p{{L}}%{{$]|<\w))?"
    elif language != "en":
        inside.append(rf"(?<=[\p{{L}}\p{{N}}]){apostrophe}(?={_LETTER})")
    start = rf"{_LETTER}|-++(?={_LETTER})|(?<![^\s(])\.(?=\d)"
    if language not in _ELIDING:  # the second half of don't, or the ending in %s's
        start += rf"|(?<={_LETTER}|\}}){apostrophe}(?={_LETTER})"
    kinds = {
        "sign": rf"(?=[$@#%*.!:<\[\]?]|\w++(?:[(\[<=]|->))(?:{LONG_SIGN})",
        "tag": rf"(?:(?=[<\[\]{{*_!^&~])|(?=\p{{Cf}})(?!{PLACEHOLDER.pattern}))"
        rf"(?:{TAG.pattern}|{LIGHT_TAG.pattern})",
        "directive": rf"(?=[%~]|'(?!'))(?:{directives(formats).pattern})",
        "placeholder": rf"(?=[%{{$#~&'\\\p{{Cc}}\p{{Cf}}])(?:{PLACEHOLDER.pattern})",
        "code": rf"(?![A-Za-z][a-z]*+(?:[\s,]|$))(?=[!-~])(?!<[<%?!#$@]\S)(?:{CODE.pattern})",
        "short_sign": rf"(?=[{{}}\[<|\\%$@#~&:!_])(?:{SIGN})",
        "unspaced": rf"{_UNSPACED}[{_UNSPACED}\p{{M}}]*+",
        "word": rf"(?:{start})(?:{_LETTER}++|{'|'.join(inside)})*+{ending}",
        "ending": r"(?<=\p{L})\([\p{Ll}\p{Hangul}]{1,3}\)(?!\p{L})",  # file(s)
        "other": r"\.{2,}|-+|''|(?![\s\p{Cf}\x1c-\x1f]).[\p{M}\p{Emoji_Modifier}]*+"
        r"(?:\u200d\p{Extended_Pictographic}[\p{M}\p{Emoji_Modifier}]*+)*+",
    }
    return regex.compile("|".join(f"(?P<{k}>{v})" for k, v in kinds.items()), regex.V1)


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _segmented(run: str, start: int, language: str) -> Iterator[Token]:
    """The words of a run of letters without blanks, by ICU's dictionaries."""
    words = [run]
    if language in SEGMENTED_LANGUAGES:
        with needs_extra("segment", f"Raw text in the language {language}"):
            from icu4py.breakers import WordBreaker
        words = list(WordBreaker(run, language))
    for word in words:
        yield Token(start, start := start + len(word), _nfc(word))


@cache
def _abbreviations(language: str) -> tuple[frozenset[str], frozenset[str]]:
    """Moses's non-breaking prefixes: those that keep a full stop always, and before digits."""
    from sacremoses.corpus import NonbreakingPrefixes

    lines = [line.split() for line in NonbreakingPrefixes().words(language)]
    numeric = frozenset(line[0] for line in lines if "#NUMERIC_ONLY#" in line)
    return frozenset(line[0] for line in lines) - numeric, numeric


def _with_abbreviations(text: str, tokens: list[Token], language: str) -> list[Token]:
    """Join each full stop that does not end a sentence to its word."""
    joined = tokens[:1]
    for k, token in enumerate(tokens[1:], 1):
        last = joined[-1]
        if token.word == "." and last.end == token.start and k + 1 < len(tokens):
            following, (always, numeric) = tokens[k + 1], _abbreviations(language)
            first = text[following.start] if following.word != CODE_MASK else ""
            if (
                last.word[-1:].isalnum()
                and "\n" not in text[token.end : following.start]
                and (
                    "." in last.word
                    or last.word in always
                    or first.islower()
                    or (last.word in numeric and first.isdigit())
                )
            ):
                joined[-1] = Token(last.start, token.end, last.word + ".")
                continue
        joined.append(token)
    return joined


def _name(tag: str) -> str:
    """What a tag has in common with its partner."""
    if tag[-1] == "[" or tag[0] == "]":
        return "["
    if not tag.isprintable():
        return "direction"
    name = _TAG_NAME.search(tag)
    return name[0].lower() if name else tag


def _lone_tag(text: str, span: Span, ordered: frozenset[str]) -> Token:
    """A tag without a partner here may have one in another message, and so keeps its order."""
    tag = text[slice(*span)]
    return Token(*span, PLACEHOLDER_MASK, True, tag in ordered or (tag[-2:] != "/>" and tag != "*"))


def _with_tags(
    text: str, tokens: list[Token], tags: list[Span], breaks: set[int], ordered: frozenset[str]
) -> TokenisedText:
    """Pair the tags. One that has no partner, or nothing between the two, becomes a token."""
    starts = [token.start for token in tokens]
    paired: list[tuple[tuple[int, int], tuple[int, int]]] = []
    opened: list[tuple[str, tuple[int, int]]] = []
    for span in tags:
        tag = text[span[0] : span[1]].replace("&lt;", "<").replace("&gt;", ">")
        name = _name(tag)
        is_open = bool(opened) and opened[-1][0] == name
        is_closing = tag[1:2] == "/" or tag[0] in "]\u202c\u2069" or tag[0] + tag[-1] == "<}"
        if is_closing or (tag in _EMPHASIS and is_open):
            name = opened[-1][0] if tag == "</>" and opened else name
            # An opening tag that is never closed, such as <img>, may lie between the two.
            depths = range(len(opened) - 1, max(len(opened) - 9, -1), -1)
            depth = next((d for d in depths if opened[d][0] == name), None)
            if depth is not None:
                opening = opened[depth][1]
                if bisect_left(starts, opening[0]) < bisect_left(starts, span[0]):
                    paired.append((opening, span))
                del opened[depth:]
        elif not (tag.endswith("/>") or (tag == "_" and text[: span[0]][-1:].isalnum())):
            opened.append((name, span))
    if alone := set(tags).difference(*paired):
        tokens = sorted(tokens + [_lone_tag(text, span, ordered) for span in alone])
        if underscores := {start for start, end in alone if text[start:end] in ("_", "__")}:
            tokens = _with_runs(text, tokens, underscores)  # no emphasis, but part of a name
        starts = [token.start for token in tokens]
    pairs = [TagPair(a, b, bisect_left(starts, a[0]), bisect_left(starts, b[0])) for a, b in paired]
    return TokenisedText(tokens, pairs, {bisect_left(starts, place) for place in breaks})
