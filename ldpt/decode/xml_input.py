"""Moses's XML input: `<np translation="a||b" prob="0.8||0.2">`, `<wall/>` and `<zone>`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import regex

from ldpt.decode.n_best import tokens
from ldpt.decode.sentence import ForcedSpan, ForcingMode, Sentence

MODES = ("pass-through", "ignore", "exclusive", "constraint", "inclusive")

Tokeniser = Callable[[str], list[str]]

_ATTRIBUTE = regex.compile(r"""(?<![\w-])([\w-]+)\s*=\s*(?:"((?:\\"|[^"])*)"|'([^']*)')""")
_UNSUPPORTED_TAGS = ("update", "weight-overwrite")


@dataclass(frozen=True, slots=True)
class XmlInput:
    """The [xml-input] mode of an ini, and its [xml-brackets]."""

    mode: str = "pass-through"
    brackets: tuple[str, str] = ("<", ">")

    @property
    def is_on(self) -> bool:
        return self.mode != "pass-through"

    def read(self, line: str, source: Tokeniser = tokens, target: Tokeniser = tokens) -> Sentence:
        """The sentence of a line. Malformed markup raises a ValueError that names the fault.

        `source` splits the text between the tags, and `target` the given translations.
        """
        if not self.is_on:
            return Sentence(source(line))
        words, elements = self._elements(line, source)
        forced, walls, zones = [], list[int](), []
        for name, start, end, attributes in elements:
            if name in _UNSUPPORTED_TAGS:
                raise ValueError(f"the decoder does not support the tag {name}")
            if "span" in attributes:
                start, end = _stated_span(attributes["span"])
            if name == "wall":
                walls += range(start, min(end, len(words)) + 1)
            elif name == "zone":
                zones.append((start, end))
            elif start != end and (span := self._forced(start, end, attributes, target)):
                forced.append(span)
        return Sentence(words, forced, walls, zones)

    def _elements(
        self, line: str, source: Tokeniser
    ) -> tuple[list[str], list[tuple[str, int, int, dict[str, str]]]]:
        """The words, and each element's name, first word, end and attributes."""
        left, right = map(regex.escape, self.brackets)
        inside = rf"""(?:"(?:\\"|[^"])*+"|'[^']*+'|(?!{left})[^"'])*?"""
        tag = regex.compile(rf"{left}(/?)([A-Za-z][\w.:-]*+)({inside})(/?)\s*+{right}")
        words: list[str] = []
        elements, opened, at = [], [], 0
        for match in tag.finditer(line):
            words += source(line[at : match.start()])
            at, (closes, name, rest, is_empty) = match.end(), match.groups()
            if not closes:
                attributes = {key: one or other for key, one, other in _ATTRIBUTE.findall(rest)}
                opened.append((name, len(words), attributes))
            if closes or is_empty:
                if not opened or opened[-1][0] != name:
                    raise ValueError(f"the tag {name[:40]} is closed where it is not open")
                _, start, attributes = opened.pop()
                elements.append((name, start, len(words), attributes))
        if opened:
            raise ValueError(f"the tag {opened[-1][0][:40]} is never closed")
        return words + source(line[at:]), elements

    def _forced(
        self, start: int, end: int, attributes: dict[str, str], target: Tokeniser
    ) -> ForcedSpan | None:
        given = (attributes.get(key) for key in ("translation", "english"))  # its older name
        texts = [text for value in given if value for text in value.split("||")]
        if not texts or self.mode == "ignore":
            return None
        stated = attributes["prob"].split("||") if attributes.get("prob") else []
        return ForcedSpan(
            start,
            end,
            tuple(tuple(target(text)) for text in texts),
            tuple(map(_probability, stated)),
            cast(ForcingMode, self.mode),
        )


def write_xml(sentence: Sentence, brackets: tuple[str, str]) -> str:
    """A line from which Moses reads this sentence, but for the modes of its forced spans."""
    tags = [f'zone span="{start}-{end - 1}"' for start, end in sentence.zones]
    for span in sentence.forced:
        texts = "||".join(" ".join(words) for words in span.translations)
        probabilities = "||".join(map(str, span.probabilities or [1] * len(span.translations)))
        tags.append(
            f'x span="{span.start}-{span.end - 1}" prob="{probabilities}" translation="{texts}"'
        )
    left, right = brackets
    walls = set(sentence.walls)
    words = (f"{left}wall/{right} " * (k in walls) + word for k, word in enumerate(sentence.words))
    return " ".join([*words, *(f"{left}{tag}/{right}" for tag in tags)])


def _stated_span(text: str) -> tuple[int, int]:
    match = regex.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", text)
    if not match:
        raise ValueError(f'span="{text[:40]}" is not a position or a range such as 2-3')
    return int(match[1]), int(match[2] or match[1]) + 1


def _probability(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f'prob="{text[:40]}" is not a probability')
    return number
