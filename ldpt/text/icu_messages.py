"""ICU MessageFormat's choices, such as `{n, plural, one {# file} other {# files}}`."""

import re
from functools import lru_cache
from typing import NamedTuple

_CHOICE = re.compile(
    r"\{\s{0,20}\w{1,64}\s{0,20},\s{0,20}(plural|selectordinal|select)\s{0,20},"
    r"(?:\s{0,20}offset:\s?\d{1,9})?"
)
_SELECTOR = re.compile(r"\s{0,200}(=?[\w.-]{1,64})\s{0,20}\{")
_END = re.compile(r"\s{0,200}\}")
_BRACE = re.compile(r"[{}]")
_MAX_DEPTH = 8
_MAX_VARIANTS = 64


class _Branch(NamedTuple):
    selector: str
    start: int  # of its text, inside its braces
    end: int
    choices: "list[_Choice]"


class _Choice(NamedTuple):
    start: int
    end: int
    branches: list[_Branch]


@lru_cache(16)  # each segment of a message asks
def syntax_spans(text: str) -> list[tuple[int, int]]:
    """The spans, in order, that hold the syntax of choices; none if there is no valid choice."""
    return _spans(_parsed(text))


def variants(text: str) -> dict[tuple[str, ...], str]:
    """The sentences that a message can become, by their selectors. Plain text is under `()`."""
    return _variants(text, 0, len(text), _parsed(text))


def _parsed(text: str) -> list[_Choice]:
    if "{" not in text or not _CHOICE.search(text):
        return []
    try:
        choices, end = _choices(text, 0, 0)
    except ValueError:
        return []
    return choices if end == len(text) else []


def _choices(text: str, position: int, depth: int) -> tuple[list[_Choice], int]:
    """The choices from `position` on, and the place of the brace that ends this message."""
    if depth > _MAX_DEPTH:
        raise ValueError("the choices are nested too deeply")
    found: list[_Choice] = []
    open_arguments = 0
    while brace := _BRACE.search(text, position):
        position = brace.end()
        if opening := _CHOICE.match(text, brace.start()):
            position, branches = opening.end(), []
            while selector := _SELECTOR.match(text, position):
                inner, end = _choices(text, selector.end(), depth + 1)
                branches.append(_Branch(selector[1], selector.end(), end, inner))
                position = end + 1
            if not (branches and (closing := _END.match(text, position))):
                raise ValueError("a choice is not closed")
            position = closing.end()
            found.append(_Choice(brace.start(), position, branches))
        elif brace[0] == "{":
            open_arguments += 1
        elif open_arguments:
            open_arguments -= 1
        else:
            return found, brace.start()
    return found, len(text)


def _spans(choices: list[_Choice]) -> list[tuple[int, int]]:
    spans = []
    for choice in choices:
        start = choice.start
        for branch in choice.branches:
            spans += [(start, branch.start), *_spans(branch.choices)]
            start = branch.end
        spans.append((start, choice.end))
    return spans


def _variants(
    text: str, start: int, end: int, choices: list[_Choice]
) -> dict[tuple[str, ...], str]:
    found: dict[tuple[str, ...], str] = {(): ""}
    for choice in choices:
        endings = [
            ((branch.selector, *path), text[start : choice.start] + sentence)
            for branch in choice.branches[:_MAX_VARIANTS]
            for path, sentence in _variants(text, branch.start, branch.end, branch.choices).items()
        ][:_MAX_VARIANTS]
        joined = [(a + b, head + tail) for a, head in found.items() for b, tail in endings]
        found, start = dict(joined[:_MAX_VARIANTS]), choice.end
    return {path: sentence + text[start:end] for path, sentence in found.items()}
