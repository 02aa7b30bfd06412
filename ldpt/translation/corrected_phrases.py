"""The phrase pairs of corrections, offered to the search as a sentence's own options.

A pair's bonus grows with the likeness of the sentence to the corrected one that has the pair. The
constants, and those in ldpt/decode/offers.py, maximise expected BLEU on three development tasks.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from math import log

from ldpt.decode.decoder import Decoder
from ldpt.decode.decoding import OpenDecoder
from ldpt.decode.external_moses import Moses
from ldpt.decode.sentence import Offer, Sentence
from ldpt.store.corrections import CorrectionStore, PhraseUse
from ldpt.translation.learning import LONGEST_PHRASE

_LATEST = 8  # uses of a source phrase, which alone count
_USUAL_LIKENESS = 0.35  # stands in where the sentence is not known


def offers_by_source(store: CorrectionStore) -> dict[str, list[Offer]]:
    """The offers for each source phrase, whatever its sentence. Each starts at word 0."""
    found = store.phrases(None, _LATEST)[0]
    return {
        source: list(_offers(0, source, uses, lambda _: _USUAL_LIKENESS))
        for source, uses in found.items()
    }


@dataclass(frozen=True, slots=True)
class CorrectedDecoder:
    """An `OpenDecoder` that adds to each sentence's offers those of the store as it is now."""

    decoder: OpenDecoder
    store: CorrectionStore

    def __call__(self, sentences: Sequence[Sentence]) -> AbstractContextManager[Decoder | Moses]:
        if not self.store.file.exists():
            return self.decoder(sentences)
        return self.decoder(
            [
                replace(sentence, offers=[*sentence.offers, *own]) if own else sentence
                for sentence, own in zip(sentences, self.offers(sentences), strict=True)
            ]
        )

    def offers(self, sentences: Sequence[Sentence]) -> list[list[Offer]]:
        """The offers that the corrections make to each sentence."""
        spans = {words: _spans(words) for words in {tuple(s.words) for s in sentences}}
        wanted = {text for own in spans.values() for _, text in own}
        uses, sources = self.store.phrases(wanted, _LATEST)
        corrected = {number: _bag(text) for number, text in sources.items()}

        def of_sentence(words: tuple[str, ...]) -> list[Offer]:
            bag = _bag(" ".join(words))
            likeness = cache(lambda number: bag.likeness(corrected[number]))
            places = ((start, text) for start, text in spans[words] if text in uses)
            return [o for start, text in places for o in _offers(start, text, uses[text], likeness)]

        placed = {words: of_sentence(words) for words in spans}
        return [placed[tuple(sentence.words)] for sentence in sentences]


@dataclass(slots=True)
class _Bag:
    """The distinct words of a sentence."""

    words: set[str]
    letters: int

    def likeness(self, other: "_Bag") -> float:
        """Dice's coefficient, in which a word counts by its length."""
        return 2 * len("".join(self.words & other.words)) / (self.letters + other.letters)


@lru_cache(maxsize=1 << 14)
def _bag(text: str) -> _Bag:
    return _Bag(words := set(text.split(" ")), len("".join(words)))


def _offers(
    start: int, source: str, uses: list[PhraseUse], likeness: Callable[[int], float]
) -> Iterator[Offer]:
    """An offer for each translation of a source phrase, from the likest correction that has it.

    A pair of the tables loses by its number of uses, as the best of many likenesses is high by
    chance. A new pair gains by it, as its links are then less in doubt.
    """
    length = source.count(" ") + 1
    targets = defaultdict[str, list[tuple[float, int, str, int]]](list)
    for target, links, guesses, number in uses:
        targets[target].append((likeness(number), number, links, guesses))
    for target, own in targets.items():
        like, number, links, guesses = max(own)
        fit, often = 0.35 * length * like - 0.23 * guesses, log(len(own))
        if_known = fit + 0.03 - 0.14 * often
        if_new = fit - 0.2 + 0.26 * often - 0.11 * log(len(uses)) - 0.21 * log(len(source))
        words = tuple(target.split(" "))
        yield Offer(start, start + length, words, links, if_known, if_known - if_new, number)


def _spans(words: Sequence[str]) -> list[tuple[int, str]]:
    return [
        (start, " ".join(words[start:end]))
        for start in range(len(words))
        for end in range(start + 1, min(start + LONGEST_PHRASE, len(words)) + 1)
    ]
