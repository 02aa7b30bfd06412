"""A raw message taken apart: the sentences to translate, and all that must be put back around them.

    "\\n<i>Copy <b>%s</b> to _disk\\nDone</i>"

has the menu key `d`, the frames "\\n<i>", "\\n" and "</i>", and between those the two segments
`copy {%} to disk` and `done`. In the first, the element <b> encloses the second token.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ldpt.text.menu_keys import KeyStyle, MenuKey, take_menu_key
from ldpt.text.tokeniser import TagPair, Token, tokenise
from ldpt.text.typography import keys_of
from ldpt.text.verbatim import MessageSyntax

_LAYOUT = re.compile(r"[\n\r\t\v\f\x1c-\x1f\x85\u2028\u2029]|\s\s")
_DIRECTION = re.compile("[\u200e\u200f\u061c]")
_WRAP = re.compile(r"[ ]*\r?\n[ \t]*")
_WRAPPED_LINE = 30  # characters; a shorter line was ended on purpose


class Element(NamedTuple):
    """Inline markup around the tokens `[first:last]`. A tag in another segment is empty here."""

    opening: str
    closing: str
    first: int
    last: int


@dataclass(frozen=True, slots=True)
class Segment:
    """Tokens that are translated together. The first four lists have an item for each."""

    text: str  # as it was written, with its elements
    tokens: list[Token]
    texts: list[str]  # as they were written
    keys: list[str]  # their standard spellings, with the role of each quote
    blanks: list[str]  # before each, without any tags; empty before the first
    elements: list[Element]  # well nested, in the order of their opening tags
    wraps: list[tuple[int, str]]  # line breaks that only wrap the text, with the token after each
    marks: dict[int, tuple[str, str]]  # of writing direction: those before and after a token

    @property
    def plain(self) -> str:
        """Its text on one line, without its elements."""
        return "".join(blank + text for blank, text in zip(self.blanks, self.texts, strict=True))

    @property
    def fixed_order(self) -> list[int]:
        """The tokens that may not change places: unnumbered placeholders and unpaired tags."""
        return [k for k, token in enumerate(self.tokens) if token.is_ordered]


@dataclass(frozen=True, slots=True)
class Message:
    text: str  # as it was given
    syntax: MessageSyntax
    menu_key: MenuKey | None
    frames: list[str]  # what stands before, between and after the segments, and stays there
    segments: list[Segment]


def take_apart(
    text: str, language: str, syntax: MessageSyntax | None = None, style: KeyStyle | None = None
) -> Message:
    """Split a message at its line breaks, tabs, block-level tags and ICU choices."""
    syntax = syntax or MessageSyntax()
    plain, key = take_menu_key(text, style, syntax)
    parsed = tokenise(plain, language, syntax)
    tokens, keys = parsed.tokens, keys_of(plain, parsed.tokens)
    if not tokens:
        return Message(text, syntax, None, [text], [])
    edges = [0, *(place for token in tokens for place in token[:2]), len(plain)]
    gaps = list(zip(edges[::2], edges[1::2], strict=True))  # gap k stands before token k
    tags: dict[int, list[tuple[int, int]]] = {}
    for pair in parsed.pairs:
        tags.setdefault(pair.first, []).append(pair.opening)
        tags.setdefault(pair.last, []).append(pair.closing)
    blanks = [_without(plain, gap, tags.get(k, ())) for k, gap in enumerate(gaps)]
    wraps = {k for k in range(1, len(tokens)) if _only_wraps(plain, tokens, k, blanks[k])}
    cuts = {k for k, blank in enumerate(blanks) if _LAYOUT.search(blank)} - wraps
    cuts |= parsed.breaks | {0, len(tokens)}

    starts = sorted(cuts)
    touching: list[list[TagPair]] = [[] for _ in starts]  # the pairs with a tag at each segment
    for pair in sorted(parsed.pairs):
        for k in {bisect_right(starts, token) - 1 for token in (pair.first, pair.last - 1)}:
            touching[k].append(pair)

    segments, moving = [], set[tuple[int, int]]()
    for (start, end), pairs in zip(pairwise(starts), touching, strict=False):
        own: list[tuple[int, int]] = []
        elements, body = [], (tokens[start].start, tokens[end - 1].end)
        for opening, closing, first, last in _moving_pairs(pairs, start, end):
            own += [opening, closing]
            spelt = plain[slice(*opening)], plain[slice(*closing)]
            elements.append(Element(*spelt, first - start, last - start))
        moving.update(own)
        inner = range(start + 1, end)
        outer = [span for span in own if not body[0] <= span[0] < body[1]]
        segments.append(
            Segment(
                "".join(plain[a:b] for a, b in sorted([*outer, body])),
                tokens[start:end],
                [plain[token.start : token.end] for token in tokens[start:end]],
                keys[start:end],
                ["", *(" " if k in wraps else _DIRECTION.sub("", blanks[k]) for k in inner)],
                elements,
                [(k - start, blanks[k]) for k in inner if k in wraps],
                _direction_marks(blanks[start + 1 : end]),
            )
        )
    frames = [_without(plain, gaps[k], [*moving.intersection(tags.get(k, ()))]) for k in starts]
    return Message(text, syntax, key, frames, segments)


def _direction_marks(blanks: Sequence[str]) -> dict[int, tuple[str, str]]:
    """A mark goes with the token that it touches, or else with the one before it."""
    after = [
        "".join(_DIRECTION.findall(blank.rpartition(" ")[0] if " " in blank else blank))
        for blank in blanks
    ]
    before = [
        "".join(_DIRECTION.findall(blank))[len(own) :]
        for blank, own in zip(blanks, after, strict=True)
    ]
    return {
        k: pair for k, pair in enumerate(zip(["", *before], [*after, ""], strict=True)) if any(pair)
    }


def _without(text: str, span: tuple[int, int], holes: Sequence[tuple[int, int]]) -> str:
    edges = [span[0], *(place for hole in sorted(holes) for place in hole), span[1]]
    return "".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))


def _only_wraps(text: str, tokens: list[Token], k: int, blank: str) -> bool:
    """Whether the blank before token k is a line break in the middle of a sentence."""
    if not _WRAP.fullmatch(blank):
        return False
    last = tokens[k - 1]
    is_long = last.end - text.rfind("\n", 0, last.end) > _WRAPPED_LINE
    return is_long and tokens[k].word[0].islower() and last.word not in (".", ":", "!", "?", ";")


def _moving_pairs(
    pairs: list[TagPair], start: int, end: int
) -> list[tuple[tuple[int, int], tuple[int, int], int, int]]:
    """The elements of the segment `[start:end]` whose place depends on its translation.

    A tag of an element that reaches into another segment has an empty span here, unless it lies
    between two tokens of this one.
    """
    found = []
    for opening, closing, first, last in pairs:
        if first <= start and last >= end:
            continue
        leaves = first < start or last > end
        opens = start < first or not leaves
        closes = last < end or not leaves
        spans = opening if opens else (0, 0), closing if closes else (0, 0)
        found.append((*spans, max(first, start), min(last, end)))
    return found
