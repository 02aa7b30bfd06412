"""What the decoder is given and what it returns: tokens, with constraints and word alignment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

MAX_FORCED_WORDS = 62  # the search marks the words of a phrase in one machine word

ForcingMode = Literal["exclusive", "constraint", "inclusive"]


@dataclass(frozen=True, slots=True)
class ForcedSpan:
    """Given translations of the source words [start:end], as in Moses's XML input.

    The mode says what becomes of the table's phrases that overlap the span. `exclusive` drops
    them. `constraint` keeps those that cover the whole span and hold one of the translations.
    `inclusive` keeps them all, so that the given translations only compete with them.
    """

    start: int
    end: int
    translations: tuple[tuple[str, ...], ...]
    probabilities: tuple[float, ...] = ()  # one for each translation; all 1 if empty
    mode: ForcingMode = "exclusive"


class Offer(NamedTuple):
    """A sentence's own option for the source words [start:end], beside those of the tables.

    It has the tables' scores if they have the pair. Bonus and doubt are in units of the sum of the
    absolute weights.
    """

    start: int
    end: int
    words: tuple[str, ...]
    alignment: str  # within the pair, such as `0-0 1-2`
    bonus: float
    doubt: float  # taken off the bonus if the tables lack the pair
    correction: int = 0  # the number of the correction that has the pair; offers.py then adds more


@dataclass(frozen=True, slots=True)
class Sentence:
    """Source tokens, and what their translation must obey.

    A wall k has words[:k] translated before words[k:]; inside a zone, it holds only within that
    zone. A zone (start, end) has words[start:end] translated as one block. As in Moses, a single
    phrase may span a wall or the edge of a zone.
    """

    words: Sequence[str]
    forced: Sequence[ForcedSpan] = ()
    walls: Sequence[int] = ()
    zones: Sequence[tuple[int, int]] = ()
    offers: Sequence[Offer] = ()  # those that would disobey a forced span are ignored

    def __post_init__(self) -> None:
        spans = [*((span.start, span.end) for span in self.forced), *self.zones]
        if not all(0 <= start < end <= len(self.words) for start, end in spans):
            raise ValueError("a span is empty, or lies outside the sentence")
        for span in self.forced:
            if span.end - span.start > MAX_FORCED_WORDS:
                raise ValueError(f"a given translation may cover at most {MAX_FORCED_WORDS} words")
            if not span.translations or len(span.probabilities) not in (0, len(span.translations)):
                raise ValueError("there must be one probability for each translation")

    def __len__(self) -> int:
        return len(self.words)


@dataclass(frozen=True, slots=True)
class Translation:
    """The target tokens of one sentence."""

    words: list[str]
    alignment: list[tuple[int, int]]  # (source position, target position)
    unknown: list[int]  # the target positions of words that were copied as unknown
    score: float
    # Of another translator's words, by target position: how it wrote them, with the blank before.
    spellings: Mapping[int, str] = field(default_factory=dict)
    # From our search: each phrase's decoding path (see `Entries`), source span and target span.
    phrases: Sequence[tuple[int, int, int, int, int]] = field(default=(), compare=False)


def diagonal_alignment(source_words: int, target_words: int) -> list[tuple[int, int]]:
    """Alignment points that join two phrases in order and leave no word of either unaligned."""
    steps = max(source_words, target_words) if target_words else 0
    return [(k * source_words // steps, k * target_words // steps) for k in range(steps)]
