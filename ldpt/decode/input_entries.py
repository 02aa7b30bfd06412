"""The entries that some sentences can use: the index's, given translations, and unknown words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from ldpt.decode.entries import COPIED, FORCED, Entries
from ldpt.decode.features.phrase_table import PhraseTableFeature
from ldpt.decode.graph import NONE
from ldpt.decode.index.arrays import SystemIndex
from ldpt.decode.sentence import ForcedSpan, Sentence, diagonal_alignment
from ldpt.decode.vocabulary import NEW_WORD
from ldpt.lm.operations import Phrases, Spellings
from ldpt.runtime.kernels import Array

_Words = tuple[str, ...]
_DIGITS = frozenset("0123456789")


class OutputWords:
    """Numbers for target words: those of the index, and further ones for words outside it."""

    def __init__(self, index: SystemIndex) -> None:
        self._known, self._numbers = index.vocabulary, index.word_numbers
        self._new: list[str] = []
        self._new_numbers: dict[str, int] = {}

    def add(self, word: str) -> int:
        """The word's number, which it is given if it has none."""
        if (number := self.number(word)) == NONE:
            number = self._new_numbers[word] = len(self._known) + len(self._new)
            self._new.append(word)
        return number

    def number(self, word: str) -> int:
        return self._numbers.get(word, self._new_numbers.get(word, NONE))

    def spell(self, numbers: Array) -> list[str]:
        known, new, size = self._known, self._new, len(self._known)
        return [known[k] if k < size else new[k - size] for k in numbers.tolist()]


@dataclass(frozen=True, slots=True)
class InputEntries:
    """Source phrases are numbered afresh: the same words may be two phrases under two tags."""

    spans: Array  # [words of all sentences, longest phrase]: the phrase that starts there, or NONE
    entries: Entries
    phrases: Array  # [entries]: the source phrase of each
    allowed: Array  # [entries]: False for one that breaks a constraint
    output_words: OutputWords
    bonuses: Array | None = None  # [entries]: those of offers
    # [2, phrases with offers]: each, and the phrase whose options it has too, or NONE
    heirs: Array | None = None
    # [phrases without tags]: the number of each in the index, or NONE if it came from a shortlist
    indexed: Array | None = None


class _Added(NamedTuple):
    """An entry that no table offers."""

    path: int
    words: _Words
    probability: float
    source: _Words


class _SpecialPhrase(NamedTuple):
    """A source phrase whose entries are not simply those of the index."""

    indexed: int  # its number in the index, or NONE
    added: tuple[_Added, ...]
    required: tuple[tuple[_Words, ...], ...]  # an entry of the index must hold one of each of these


def look_up(
    index: SystemIndex, sentences: Sequence[Sentence], *, short: bool = False
) -> InputEntries:
    """Collect the entries of every span of the sentences; if `short`, from the shortlists too."""
    spans = index.find_phrases([sentence.words for sentence in sentences])
    longest = max((span.end - span.start for s in sentences for span in s.forced), default=0)
    spans = np.pad(spans, ((0, 0), (0, max(longest - spans.shape[1], 0))), constant_values=NONE)
    places = _special_places(sentences, spans, index.features.switches.drop_unknown)
    for place in places:
        spans[place] = NONE
    found = spans != NONE
    plain, ranks = np.unique(spans[found], return_inverse=True)
    listed = np.zeros(len(plain), np.bool_)
    if short:
        offered = set(_offered_phrases(sentences, spans))  # an offer looks for its pair among all
        listed[:] = [k in index.shortlists and k not in offered for k in plain.tolist()]
    spans[found] = np.argsort(np.argsort(~listed, kind="stable"))[ranks]  # the listed come first
    special = {phrase: k for k, phrase in enumerate(dict.fromkeys(places.values()), len(plain))}
    for place, phrase in places.items():
        spans[place] = special[phrase]

    indexed = np.concatenate(
        (plain[~listed], np.array([phrase.indexed for phrase in special], np.int64))
    )
    entries, cuts = index.entries(indexed)
    if lists := [index.shortlists[phrase] for phrase in plain[listed].tolist()]:
        entries = lists[0].followed_by(*lists[1:], entries)
        cuts = np.cumsum(np.concatenate(([0], [*map(len, lists)], np.diff(cuts))))
    phrases = np.repeat(np.arange(len(cuts) - 1), np.diff(cuts))
    allowed, words = np.ones(len(entries), np.bool_), OutputWords(index)
    added: list[tuple[int, _Added, int]] = []
    for phrase, number in special.items():
        rows = range(cuts[number], cuts[number + 1])
        targets = [
            tuple(words.spell(entries.words[slice(*entries.offsets[k : k + 2])])) for k in rows
        ]
        allowed[rows.start : rows.stop] = [obeys(target, phrase.required) for target in targets]
        row_of = dict(zip(targets, rows, strict=True))
        added += [(number, entry, row_of.get(entry.words, NONE)) for entry in phrase.added]
    if added:
        numbers, own, table_rows = zip(*added, strict=True)
        entries = entries.followed_by(_added_entries(index, own, entries, table_rows, words))
        phrases, allowed = np.append(phrases, numbers), np.append(allowed, [True] * len(added))
    entries = replace(entries, source=_source_phrases(sentences, spans, phrases))
    for function, loaded in index.loaded.items():
        function.set_source_values(loaded, entries)
    used = np.flatnonzero((spans != NONE).any(axis=0)).max(initial=0) + 1
    whole = np.append(np.full(len(lists), NONE), plain[~listed])
    spans = spans[:, :used].astype(np.int32)
    return InputEntries(spans, entries, phrases, allowed, words, indexed=whole)


def _offered_phrases(sentences: Sequence[Sentence], spans: Array) -> Iterator[int]:
    first = 0
    for sentence in sentences:
        for offer in sentence.offers:
            if offer.end - offer.start <= spans.shape[1]:
                yield spans.item(first + offer.start, offer.end - offer.start - 1)
        first += len(sentence)


def _source_phrases(sentences: Sequence[Sentence], spans: Array, phrases: Array) -> Phrases:
    """The words of these numbered source phrases, each taken from a place where it stands."""
    starts, further = np.nonzero(spans != NONE)
    places = np.zeros((phrases.max(initial=0) + 1, 2), np.int64)
    places[spans[starts, further]] = np.column_stack((starts, starts + further + 1))
    text = "".join("\n".join(sentence.words) + "\n" for sentence in sentences if sentence.words)
    words = np.arange(len(spans), dtype=np.int32)
    return Phrases(words, places.take(phrases, axis=0), Spellings.of(text.encode()))


def _special_places(
    sentences: Sequence[Sentence], spans: Array, drop_unknown: bool
) -> dict[tuple[int, int], _SpecialPhrase]:
    """The places in `spans` that take a special phrase. Forbidden phrases are struck out of it.

    Moses lets each word without a one-word entry be copied. We do so too, except inside a forced
    span: there the copy would only be a way for an n-best list to disobey.
    """
    places, first = {}, 0
    needs_copy = np.ones(len(spans), np.bool_)
    for sentence in sentences:
        if sentence.forced:
            own = spans[first : first + len(sentence)]
            for (start, length), phrase in list(_forced_phrases(sentence, own)):
                places[first + start, length - 1] = phrase
                needs_copy[first + start] &= length > 1
            for start, end in _binding_spans(sentence.forced):
                needs_copy[first + start : first + end] = False
        first += len(sentence)
    words = [word for sentence in sentences for word in sentence.words]
    for k in np.flatnonzero(needs_copy & (spans[:, 0] == NONE)).tolist():
        copy = () if drop_unknown and _DIGITS.isdisjoint(words[k]) else (words[k],)
        places[k, 0] = _SpecialPhrase(NONE, (_Added(COPIED, copy, 1.0, (words[k],)),), ())
    return places


def _binding_spans(forced: Sequence[ForcedSpan]) -> list[tuple[int, int]]:
    """The spans that must be translated as given; none if two overlap, as both cannot be."""
    spans = sorted({(span.start, span.end) for span in forced if span.mode != "inclusive"})
    return [] if any(one[1] > other[0] for one, other in pairwise(spans)) else spans


def _forced_phrases(
    sentence: Sentence, spans: Array
) -> Iterator[tuple[tuple[int, int], _SpecialPhrase]]:
    """The special phrases of one sentence, by start and length."""
    forced = sentence.forced
    touched = {
        (start, length)
        for span in forced
        for start in range(max(span.start - spans.shape[1] + 1, 0), span.end)
        for length in (np.flatnonzero(spans[start] != NONE) + 1).tolist()
        if start + length > span.start
    }
    for start, length in sorted(touched | {(span.start, span.end - span.start) for span in forced}):
        end, required = start + length, dict[tuple[int, int], tuple[_Words, ...]]()
        for span in forced:
            if span.start < end and start < span.end and span.mode != "inclusive":
                may_hold = span.mode == "constraint" and start <= span.start and span.end <= end
                earlier = required.get((span.start, span.end), ())
                required[span.start, span.end] = earlier + (span.translations if may_hold else ())
        added = tuple(
            _Added(FORCED, words, probability, tuple(sentence.words[start:end]))
            for span in forced
            if (span.start, span.end) == (start, end)
            for words, probability in zip(
                span.translations, span.probabilities or [1.0] * len(span.translations), strict=True
            )
        )
        if added or (required and all(required.values())):
            indexed = int(spans[start, length - 1])
            yield (start, length), _SpecialPhrase(indexed, added, tuple(required.values()))
        elif required:
            spans[start, length - 1] = NONE


def obeys(target: _Words, required: tuple[tuple[_Words, ...], ...]) -> bool:
    """Whether the target holds one translation for each requirement, each in words of its own."""
    text = f" {'  '.join(target)} "
    for translations in required:
        wanted = (f" {'  '.join(words)} " if words else "" for words in translations)
        if (found := next((phrase for phrase in wanted if phrase in text), None)) is None:
            return False
        text = text.replace(found, "\n", 1)
    return True


def _added_entries(
    index: SystemIndex,
    added: Sequence[_Added],
    indexed: Entries,
    rows: Sequence[int],
    output: OutputWords,
) -> Entries:
    """An entry that is also rows[k] of `indexed` keeps its reordering scores."""
    features, (before, after) = index.features, index.features.switches.unknown_marks
    values = np.full((len(added), len(features.weights)), np.nan, np.float32)
    in_table = np.array(rows) != NONE
    values[in_table] = indexed.values[np.array(rows)[in_table]]
    probabilities = np.array([entry.probability for entry in added])
    features.function(PhraseTableFeature).set_probabilities(values, probabilities)
    shown = [f"{before}{w}{after}" if e.path == COPIED else w for e in added for w in e.words]
    points = (diagonal_alignment(len(entry.source), len(entry.words)) for entry in added)
    entries = Entries(
        np.array([entry.path for entry in added], np.int16),
        values,
        np.cumsum([0, *(len(entry.words) for entry in added)]),
        np.array([index.word_numbers.get(w, NEW_WORD) for e in added for w in e.words], np.int32),
        np.array([output.add(word) for word in shown], np.int32),
        pl.Series([" ".join(f"{f}-{e}" for f, e in own) for own in points]),
    )
    for function, loaded in index.loaded.items():
        function.set_values(loaded, entries)
    return entries
