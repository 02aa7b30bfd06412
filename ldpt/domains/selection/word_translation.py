"""How well the words of one side of a pair explain those of the other, by IBM Model 1.

The model (Brown et al., "The Mathematics of Statistical Machine Translation", 1993) is trained on
the corpus itself, with each sentence as the set of its words. A target word e scores

    log(0.3 + 0.7 mean over f of t(e | f) / P(e))

which is 0 if the source words f say nothing about it. A pair is scored with counts that exclude it.
Otherwise the rare words of two unrelated sentences would explain each other.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ldpt.bitext import Side
from ldpt.runtime.kernels import Array, inline, kernel
from ldpt.tables.array_files import load_arrays, save_arrays
from ldpt.tables.train.views import regroup

_ROUNDS = 4  # of EM
_UNEXPLAINED = 0.3  # the probability that a word comes from the unigram model, as if from NULL
_PRIOR = 1.0  # occurrences' worth of belief that f translates as the unigram model says,
_SAME = 0.3  # or with this probability as itself, as names and numbers do


class Model1(NamedTuple):
    """t(e | f) for the pairs of words that meet in a training pair, as a sparse matrix by f."""

    starts: Array  # [source words + 1], cutting the next three
    targets: Array  # e, ascending for each f
    previous: Array  # t(e | f) before the last round; it gives a pair's own share of `counts`
    counts: Array  # the expected counts of the last round
    totals: Array  # [source words]: their sums
    unigrams: Array  # [target words]: P(e)
    same: Array  # [source words]: the target word that is spelt the same, or -1

    @classmethod
    def trained(cls, source: csr_array, target: csr_array, same: Array) -> "Model1":
        """Train on these `word_sets`."""
        table = csr_array(source.T @ target)
        table.sort_indices()
        starts, targets = table.indptr.astype(np.int64), table.indices.astype(np.int32)
        unigrams = (target.sum(axis=0) + 0.5) / (target.nnz + 0.5 * target.shape[1])
        counts = unigrams[targets].astype(np.float32)  # no source word says anything yet
        totals: Array = np.ones(len(same))
        of_entry = np.repeat(np.arange(len(same)), np.diff(starts))
        for _ in range(_ROUNDS):
            previous = (counts / totals[of_entry]).astype(np.float32)
            model = cls(starts, targets, previous, np.zeros_like(counts), totals, unigrams, same)
            _count(model, *_arrays(source), *_arrays(target))
            counts = model.counts
            totals = np.bincount(of_entry, counts, len(same)) + 1e-9
        return model._replace(totals=totals)

    def save(self, path: Path) -> None:
        save_arrays(path, *self)

    @classmethod
    def load(cls, path: Path) -> "Model1":
        return cls(*load_arrays(path, len(cls._fields)))

    def log_ratios(self, source: csr_array, target: csr_array, trained_on: Array) -> Array:
        """[pairs]: the summed scores of the target words. `trained_on` marks the training pairs."""
        return _score(self, *_arrays(source), *_arrays(target), trained_on)


def word_sets(side: Side, rows: Array, vocabulary: int) -> csr_array:
    """[rows, words]: 1 where the sentence has the word."""
    tokens, offsets = regroup(side.tokens, side.offsets, rows)
    sets = csr_array((np.ones(len(tokens), np.float32), tokens, offsets), (len(rows), vocabulary))
    sets.sum_duplicates()
    sets.data[:] = 1
    return sets


def _arrays(sets: csr_array) -> tuple[Array, Array]:
    return sets.indices.astype(np.int32), sets.indptr.astype(np.int64)


@inline
def _align(model: Model1, sources: Array, targets: Array) -> tuple[Array, Array]:
    """Two [sources, targets] arrays: each word pair's entry or -1, and its expected count."""
    entries = np.full((len(sources), len(targets)), -1, np.int64)
    shares = np.zeros(entries.shape)
    sums = np.empty(len(targets))
    for j in range(len(targets)):
        sums[j] = _UNEXPLAINED / (1 - _UNEXPLAINED) * len(sources) * model.unigrams[targets[j]]
    for i in range(len(sources)):
        low, end = model.starts[sources[i]], model.starts[sources[i] + 1]
        for j in range(len(targets)):
            high = end
            while low < high:
                middle = (low + high) >> 1
                if model.targets[middle] < targets[j]:
                    low = middle + 1
                else:
                    high = middle
            if low < end and model.targets[low] == targets[j]:
                entries[i, j], shares[i, j] = low, model.previous[low]
                sums[j] += shares[i, j]
    for i in range(len(sources)):
        for j in range(len(targets)):
            shares[i, j] /= sums[j]
    return entries, shares


@kernel
def _count(model: Model1, f: Array, f_starts: Array, e: Array, e_starts: Array) -> None:
    """The E-step: add the expected counts of the training pairs to `model.counts`."""
    for pair in range(len(f_starts) - 1):
        sources = f[f_starts[pair] : f_starts[pair + 1]]
        targets = e[e_starts[pair] : e_starts[pair + 1]]
        entries, shares = _align(model, sources, targets)
        for i in range(len(sources)):
            for j in range(len(targets)):
                model.counts[entries[i, j]] += shares[i, j]


@kernel
def _score(
    model: Model1, f: Array, f_starts: Array, e: Array, e_starts: Array, trained_on: Array
) -> Array:
    scores = np.zeros(len(trained_on))
    for pair in range(len(scores)):
        sources = f[f_starts[pair] : f_starts[pair + 1]]
        targets = e[e_starts[pair] : e_starts[pair + 1]]
        entries, own = _align(model, sources, targets)
        left_out, sums = 1.0 if trained_on[pair] else 0.0, np.zeros(len(targets))
        for i in range(len(sources)):
            total, same = model.totals[sources[i]], model.same[sources[i]]
            for j in range(len(targets)):
                total -= left_out * own[i, j]
            for j in range(len(targets)):
                count = model.counts[entries[i, j]] if entries[i, j] >= 0 else 0.0
                prior = _SAME if targets[j] == same else model.unigrams[targets[j]]
                count = max(count - left_out * own[i, j], 0.0)
                sums[j] += (count + _PRIOR * prior) / (max(total, 0.0) + _PRIOR)
        for j in range(len(targets)):
            ratio = sums[j] / len(sources) / model.unigrams[targets[j]]
            scores[pair] += np.log(_UNEXPLAINED + (1 - _UNEXPLAINED) * ratio)
    return scores
