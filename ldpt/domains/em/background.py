"""D0 as a mixture of unlabelled domains, each a unigram model of both languages.

Against one broad D0, a seeded domain would win every narrow topic and drift away from its seed.
With n_k(w) the count of a word in the background domain k, n(w) that in all of them, and s_k the
share of tokens in k, the word scores

    log((n_k(w) / s_k + 2) / (n(w) + 2))

in k. See section 2 of docs/method.md.
"""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ldpt.domains.em.bigram_index import BigramIndex
from ldpt.domains.em.sentence_sets import mean_lengths, row_slices
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array, kernel
from ldpt.tables.array_files import load_arrays, map_array, save_arrays, save_rows

_LEAST_COUNT = 5  # rarer words are ignored
_EXTRA = 2.0  # added to a word's count, scaled to the whole corpus, in each domain
_WARM_UP_ROUNDS = 12
_WARM_UP_SENTENCES = 100_000
_FLUSH = 28  # so many factors cannot leave the range of a float64


class BackgroundMixture:
    """The mixture, fitted to the rows of a bitext for which `present` is True. It scores all rows.

    Its `file` holds [rows, 1 + domains] float32: log P(e, f | the mixture) - log P(e, f | a single
    D0), and then the posteriors P(k | e, f, D0).
    """

    def __init__(
        self, job: Job, sides: Sequence[BigramIndex], present: Array, domains: int
    ) -> None:
        self._job, self._sides, self._present = job, list(enumerate(sides)), present
        self._folder = job.fresh_folder("background")
        self.file = self._folder / "scores"
        save_arrays(self._folder / "present", present)
        job.run("Counting words", partial(_number_frequent_words, self._folder), self._sides)
        sample = range(0, len(present), math.ceil(max(present.sum(), 1) / _WARM_UP_SENTENCES))
        start = np.random.default_rng(0).dirichlet([0.1] * domains, len(sample))
        self.set_posteriors(start)
        for _ in range(_WARM_UP_ROUNDS - 1):
            self._round(sample, sample, leave_out=False, soften=False)
        self._round(sample, range(len(present)), leave_out=False, soften=True)

    @property
    def posteriors(self) -> Array:
        """[rows, domains], mapped."""
        return map_array(self.file)[:, 1:]

    def set_posteriors(self, posteriors: Array) -> None:
        """Have the next round start from these."""
        save_arrays(self.file, np.pad(posteriors.astype(np.float32), ((0, 0), (1, 0))))

    def update(self, *, soften: bool = True) -> None:
        """Do one round of leave-one-out EM.

        With `soften`, a pair's scores are divided by the root of its length before the softmax.
        """
        rows = range(len(self._present))
        self._round(rows, rows, leave_out=True, soften=soften)

    def _round(self, counted: range, scored: range, *, leave_out: bool, soften: bool) -> None:
        """Count the rows that `file` has figures for, and replace it with those of `scored`."""
        count = partial(_count, self._folder, counted)
        sizes, *_ = self._job.run("Counting by domain", count, self._sides)
        priors = np.log(sizes / sizes.sum()).astype(np.float32)
        task = partial(_score, self._folder, self._sides, priors, leave_out, soften)
        shards = [scored[rows] for rows in row_slices(len(scored))]
        save_rows(self.file, self._job.map("Scoring", task, shards), len(scored))


def _number_frequent_words(folder: Path, side: tuple[int, BigramIndex]) -> None:
    number, words = side
    shares = np.repeat(map_array(folder / "present")[:, None], 2, axis=1).astype(np.float32)
    shares.flags.writeable = False  # like the mapped shares of EM, so that one kernel serves both
    frequent = words.word_counts(shares)[:-2, 0] >= _LEAST_COUNT
    rows = np.where(frequent, np.cumsum(frequent) - 1, -1).astype(np.int32)
    save_arrays(folder / f"rows-{number}", rows)


def _shares(folder: Path, places: slice, sentences: range) -> Array:
    """The posteriors at these places of the file, which are those of `sentences`; 0 if absent."""
    present = map_array(folder / "present")[sentences.start : sentences.stop : sentences.step]
    return map_array(folder / "scores")[places, 1:] * present[:, None]


@kernel
def _normalised(scores: Array) -> tuple[Array, Array]:
    """The log of each row's sum of exponentials, and its softmax."""
    logs, shares = np.empty(len(scores)), np.zeros(scores.shape, np.float32)
    for row in range(len(scores)):
        best, total = scores[row, 0], 0.0
        for k in range(scores.shape[1]):
            best = max(best, scores[row, k])
        for k in range(scores.shape[1]):
            if scores[row, k] > best - 20:
                shares[row, k] = np.exp(scores[row, k] - best)
                total += shares[row, k]
        for k in range(scores.shape[1]):
            shares[row, k] /= total
        logs[row] = best + np.log(total)
    return logs, shares


def _count(folder: Path, sentences: range, side: tuple[int, BigramIndex]) -> Array:
    """The M-step of one side: save n_k(w) / s_k + 2, n(w) + 2 and 1 / s_k.

    Returns the number of pairs in each domain.
    """
    number, words = side
    rows, domains = map_array(folder / f"rows-{number}"), map_array(folder / "scores").shape[1] - 1
    counts, pairs = np.zeros((rows.max() + 1, domains)), np.full(domains, 1e-3)
    for places in row_slices(len(sentences)):
        own = sentences[places]
        shares, offsets = _shares(folder, places, own), words.side.offsets[own.start :]
        _add_counts(counts, pairs, words.side.tokens, offsets, rows, shares, own.step)
    sizes = counts.sum(axis=0) + 1e-3
    scales = sizes.sum() / sizes
    totals = counts.sum(axis=1) + _EXTRA
    counts *= scales
    counts += _EXTRA
    save_arrays(folder / f"counts-{number}", counts.astype(np.float32))
    save_arrays(folder / f"totals-{number}", totals.astype(np.float32), scales.astype(np.float32))
    return pairs


@kernel
def _add_counts(
    counts: Array,
    pairs: Array,
    tokens: Array,
    offsets: Array,
    rows: Array,
    shares: Array,
    step: int,
) -> None:
    """Add every `step`th sentence to `counts`. `rows` gives a word's row; -1 for a rare word."""
    share = np.empty(shares.shape[1])
    for place in range(len(shares)):
        for k in range(len(share)):
            share[k] = shares[place, k]
            pairs[k] += share[k]
        for token in range(offsets[place * step], offsets[place * step + 1]):
            row = rows[np.uint64(tokens[token])]
            if row >= 0:
                for k in range(len(share)):
                    counts[np.uint64(row), k] += share[k]


def _score(
    folder: Path,
    sides: list[tuple[int, BigramIndex]],
    priors: Array,
    leave_out: bool,
    soften: bool,
    sentences: range,
) -> Array:
    """The E-step: the rows of `BackgroundMixture.file`. Scores are averaged over the sides."""
    rows = slice(sentences.start, sentences.stop, sentences.step)
    scores = np.zeros((len(sentences), len(priors)), np.float32)
    left_out = _shares(folder, rows, sentences) if leave_out else np.zeros_like(scores)
    for number, words in sides:
        totals, scales = load_arrays(folder / f"totals-{number}", 2)
        _add_scores(
            scores,
            sentences.start,
            sentences.step,
            words.side.tokens,
            words.side.offsets,
            words.own,
            map_array(folder / f"rows-{number}"),
            map_array(folder / f"counts-{number}"),
            totals,
            scales,
            left_out,
        )
    scores = scores / np.float32(len(sides)) + priors
    log_ratios, posteriors = _normalised(scores)
    if soften:
        lengths = mean_lengths([words.side for _, words in sides], rows)
        posteriors = _normalised(scores / np.sqrt(np.maximum(lengths, 1), dtype="f4")[:, None])[1]
    return np.column_stack((log_ratios.astype(np.float32), posteriors))


@kernel
def _add_scores(
    scores: Array,
    first: int,
    step: int,
    tokens: Array,
    offsets: Array,
    own: Array,
    rows: Array,
    counts: Array,
    totals: Array,
    scales: Array,
    left_out: Array,
) -> None:
    """Add the scores of one side, less each sentence's own counts by its `left_out` shares."""
    domains, least = len(scales), np.float32(_EXTRA)
    ours, products = np.empty(domains, np.float32), np.empty(domains)
    for place in range(len(scores)):
        sentence, weight = first + place * step, np.float32(0)
        for k in range(domains):
            ours[k] = left_out[place, k] * scales[k]
            weight += left_out[place, k]
        end = offsets[sentence + 1]
        for start in range(offsets[sentence], end, _FLUSH):
            pooled: Any = 1.0
            for k in range(domains):
                products[k] = 1
            for token in range(start, min(start + _FLUSH, end)):
                row, times = rows[np.uint64(tokens[token])], np.float32(own[token])
                if row >= 0:
                    pooled *= max(totals[np.uint64(row)] - times * weight, least)
                    for k in range(domains):
                        count = counts[np.uint64(row), k] - times * ours[k]
                        products[k] *= count if count > least else least
            for k in range(domains):
                scores[place, k] += np.log(products[k] / pooled)
