"""The kinds of evidence by which EM tells a domain from the rest: words, bigrams, phrase pairs.

Each is a class with the one method `log_likelihoods`. To add a kind, write such a class, and list
it with its factor in `evidence_for`. EM then adds it to the log odds, and the fits to held-out text
get it as a feature. The formulas are in section 1 of docs/method.md.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from ldpt.domains.em.bigram_index import BigramIndex
from ldpt.domains.em.leave_one_out import UNIT, PairOccurrences, word_likelihoods
from ldpt.domains.em.sentence_sets import Domain, row_slices
from ldpt.domains.em.sentence_sums import sum_by_sentence
from ldpt.domains.em.settings import EmSettings
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.array_files import map_array, save_arrays

_Part = tuple[Path, Path]  # a file of `PairOccurrences`, and the word counts that it backs off to


class Evidence(Protocol):
    def log_likelihoods(self, domain: Domain, shares: Path) -> Iterator[Array]:
        """Yield log P(e, f | D) and log P(e, f | D0) as [rows, 2], for each of the `row_slices`.

        The file `shares` has [rows, 2] float32: how much each pair counts in the domain and in D0.
        A pair is scored with counts that leave it out. Scratch files may go beside `shares`.
        """


@dataclass(frozen=True, slots=True)
class WordEvidence:
    """A unigram model of each language, averaged over those that the domain has a sample in.

    P(w | D) = (n_D(w) + 0.5 N_D / N) / N_D
    """

    job: Job
    sides: Sequence[BigramIndex]

    def log_likelihoods(self, domain: Domain, shares: Path) -> Iterator[Array]:
        counted = _word_counts(self.job, self.sides, domain, shares)
        rows = row_slices(len(map_array(shares)))
        return self.job.map("Scoring words", partial(_score_words, counted, shares), rows)


@dataclass(frozen=True, slots=True)
class BigramEvidence:
    """A bigram model of each language, averaged in the same way.

    P(w | v, D) = (n_D(v, w) + backoff P(w | D)) / (n_D(v) + backoff)
    """

    job: Job
    sides: Sequence[BigramIndex]
    backoff: float

    def log_likelihoods(self, domain: Domain, shares: Path) -> Iterator[Array]:
        counted = _word_counts(self.job, self.sides, domain, shares)
        parts = [(file, unigrams) for side, unigrams in counted for file in side.bigrams]
        return _scored_pairs(self.job, shares, parts, self.backoff, 1 / len(counted))


@dataclass(frozen=True, slots=True)
class PhraseEvidence:
    """The phrase pairs that another sentence has too, averaged over the two directions.

    P(e | f, D) = (n_D(f, e) + backoff P(e | f)) / (n_D(f) + backoff), and likewise P(f | e, D)
    """

    job: Job
    files: Sequence[Path]  # of `PairOccurrences`, for both directions
    backoff: float

    def log_likelihoods(self, domain: Domain, shares: Path) -> Iterator[Array]:
        save_arrays(no_words := shares.with_name("no-words"), np.ones((1, 2)))
        parts = [(file, no_words) for file in self.files]
        return _scored_pairs(self.job, shares, parts, self.backoff, 1 / 2)


def evidence_for(
    job: Job, sides: Sequence[BigramIndex], phrases: Sequence[Path], settings: EmSettings
) -> list[tuple[float, Evidence]]:
    """The terms of L, the log ratio of a seeded domain to D0: each kind with its factor."""
    terms: list[tuple[float, Evidence]] = [
        (settings.word_share, WordEvidence(job, sides)),
        (settings.bigram_share, BigramEvidence(job, sides, settings.bigram_backoff)),
    ]
    if phrases:
        terms.append((settings.phrase_share, PhraseEvidence(job, phrases, settings.phrase_backoff)))
    return terms


def _word_counts(
    job: Job, sides: Sequence[BigramIndex], domain: Domain, shares: Path
) -> list[tuple[BigramIndex, Path]]:
    """The sides that the domain has a sample in, each with the file of its `word_counts`."""
    counted = [
        (side, shares.with_name(f"unigrams-{k}"))
        for k, side in enumerate(sides)
        if len(domain.sample_on(side.side))
    ]
    if missing := [(side, file) for side, file in counted if not file.exists()]:
        job.run("Counting words", partial(_count_words, shares), missing)
    return counted


def _count_words(shares: Path, side: tuple[BigramIndex, Path]) -> None:
    save_arrays(side[1], side[0].word_counts(map_array(shares)))


def _score_words(counted: list[tuple[BigramIndex, Path]], shares: Path, rows: slice) -> Array:
    own = map_array(shares)[rows]
    scores = [
        word_likelihoods(
            words.side.tokens, words.side.offsets[rows.start :], words.own, own, map_array(unigrams)
        )
        for words, unigrams in counted
    ]
    return np.mean(scores, axis=0)


def _scored_pairs(
    job: Job, shares: Path, parts: list[_Part], backoff: float, scale: float
) -> Iterator[Array]:
    add, shape = partial(_add_likelihoods, shares, backoff), map_array(shares).shape
    for sums in sum_by_sentence(job, "Scoring sentences", add, parts, shape):
        yield sums * (UNIT * scale)


def _add_likelihoods(shares: Path, backoff: float, part: _Part, sums: Array) -> None:
    file, unigrams = part
    PairOccurrences.load(file).add_likelihoods(
        sums, map_array(shares), backoff, map_array(unigrams)
    )
