"""A draft: another translator's translation of a sentence, in our tokens and linked to it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ldpt.decode.sentence import MAX_FORCED_WORDS, Offer, Translation
from ldpt.teacher.word_table import Links
from ldpt.text.typography import is_word

_LONGEST_PHRASE = 7
_KEEPING = 0.5  # the bonus for a long word without a link, which no phrase of ours would bring


class Trust(NamedTuple):
    """What a draft's phrase is worth to the search, in the units of `Offer`."""

    word: float = 0.1  # for each source word
    doubt: float = 0.1  # less for each, if the tables lack the pair
    seam: float = 0.2  # less for each phrase


class Draft(NamedTuple):
    words: list[str]
    spellings: list[str]  # as its translator wrote each, with the blank before it
    links: Links
    is_whole: bool  # whether it has each mask of the source, in an order that they may have

    @property
    def translation(self) -> Translation:
        points = [(f, e) for f, e in np.argwhere(self.links.kinds).tolist()]
        return Translation(self.words, points, [], 0.0, dict(enumerate(self.spellings)))

    def phrases(self) -> Iterator[tuple[Offer, int]]:
        """The pairs that its links allow, and the whole, each with its long words without a link.

        A word without a link goes with its neighbour, so that each is in the phrases of some span.
        """
        kinds, attached = self.links.kinds != 0, np.zeros(len(self.words), int)
        linked = np.flatnonzero(kinds.any(axis=0))
        for e in np.flatnonzero(~kinds.any(axis=0)).tolist() if len(linked) else ():
            after = np.searchsorted(linked, e)
            goes_back = after == len(linked) or (after and not is_word(self.words[linked[after]]))
            kinds[:, e], attached[e] = kinds[:, linked[after - goes_back]], len(self.words[e]) > 4
        size, (sources, targets) = len(kinds), (a.tolist() for a in np.nonzero(kinds))
        ends = np.searchsorted(sources, np.arange(size + 1)).tolist()
        counts = np.append(0, kinds.sum(axis=0).cumsum()).tolist()
        spans = {(a, min(a + n + 1, size)) for a in range(size) for n in range(_LONGEST_PHRASE)}
        for start, end in sorted(spans | {(0, size)} if size <= MAX_FORCED_WORDS else spans):
            own = slice(ends[start], ends[end])
            fs, es = sources[own], targets[own]
            if es and counts[last := max(es) + 1] - counts[first := min(es)] == len(es):
                points = " ".join(f"{i - start}-{j - first}" for i, j in zip(fs, es, strict=True))
                offer = Offer(start, end, tuple(self.words[first:last]), points, 0, 0)
                yield offer, int(attached[first:last].sum())

    def spelt(self, found: Translation) -> Translation:
        """Our translation, in which the draft's words for the same source words keep its case."""
        points = np.argwhere(self.links.kinds).tolist()
        known = {(f, self.words[e]): self.spellings[e].strip() for f, e in points if e}
        forms = ((e, known.get((f, found.words[e]))) for f, e in found.alignment)
        own = {e: f" {form}" for e, form in forms if form and form.isalpha()}
        return replace(found, spellings=own)


def trusted(phrases: list[tuple[Offer, int]], trust: Trust) -> list[Offer]:
    """The phrases of a draft with their bonuses."""
    word, doubt, seam = trust
    return [
        Offer(a, b, words, points, (b - a) * word - seam + _KEEPING * attached, (b - a) * doubt)
        for (a, b, words, points, *_), attached in phrases
    ]
