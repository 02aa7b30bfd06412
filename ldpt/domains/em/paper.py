"""`--preset paper`: our word-for-word reading of Cuong and Sima'an's slides (EMNLP 2014).

    P(e, f | D) = (P(e | D) P(f | e, D) + P(f | D) P(e | f, D)) / 2

with fixed language models, and products over all of a sentence's phrase pairs. Nothing is left out
of the counts, and the posteriors themselves are the weights.
"""

from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit

from ldpt.domains.em.leave_one_out import UNIT
from ldpt.domains.em.sentence_sets import SentenceSets
from ldpt.domains.selection.moore_lewis import fixed_likelihoods
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.array_files import map_array, save_arrays
from ldpt.tables.train.index import PhraseIndex
from ldpt.tables.train.occurrences import SOURCE, TARGET

ITERATIONS = 2
LEAST_WEIGHT = 1e-6  # keeps every phrase pair in the table
_LEAST_PROBABILITY = 1e-4
_PAIR_BYTES = 200
_PRIOR = 0.5  # of either domain


class PaperEm:
    """The state of EM, in which each seeded domain competes with the rest by itself.

    `posteriors` and `log_odds` are [domains, lines of the mix], and are held in memory.
    """

    def __init__(
        self, job: Job, index: PhraseIndex, sets: SentenceSets, iterations: int | None
    ) -> None:
        self._job, self._index, self._sets = job, index, sets
        self._iterations = iterations or ITERATIONS
        size = len(sets.mix) * len(sets.domains) * _PAIR_BYTES
        job.require_memory(size, f"--preset paper on {len(sets.mix):,} sentence pairs")
        sides = index.bitext.source, index.bitext.target
        self._words = [
            [fixed_likelihoods(job, side, sets.mix, domain.seed, "fixed-lm") for side in sides]
            for domain in sets.domains
        ]
        shape = len(sets.domains), len(sets.mix)
        self.posteriors, self.log_odds = np.zeros(shape), np.zeros(shape)
        self.log_likelihood, self.iteration = 0.0, 0

    @property
    def finished(self) -> bool:
        return self.iteration >= self._iterations

    def step(self) -> None:
        """Count the phrase tables by the posteriors, and compute the posteriors anew."""
        seeds = [domain.training for domain in self._sets.domains]
        sets, self.log_likelihood = self._sets, 0.0
        for d, seed in enumerate(seeds):
            inside = sets.weights(self.posteriors[d], seed)
            file = self._job.fresh_folder("e-step") / "shares"
            save_arrays(file, np.array([inside, sets.weights(1 - self.posteriors[d], seed[:0])]))
            # Given the source sentence, the source partitions give P(e | f, D); and the reverse.
            directions = [
                self._words[d][side] + self._phrases(file, side) for side in (SOURCE, TARGET)
            ]
            in_d1, in_d0 = np.logaddexp(*directions).T + np.log(0.5 * _PRIOR)
            self.log_odds[d] = in_d1 - in_d0
            self.posteriors[d] = expit(self.log_odds[d]) * sets.mix
            self.log_likelihood += float(np.logaddexp(in_d1, in_d0)[sets.mix].sum()) / len(seeds)
        self.iteration += 1

    def _phrases(self, shares: Path, side: int) -> Array:
        task = partial(_products, self._index, shares, side)
        sums = np.zeros((self._sets.rows, 2), np.int64)
        for part in self._job.map("Scoring sentences", task, range(self._index.partitions)):
            sums += part
        return sums[: len(self._sets.mix)] * UNIT


def _products(index: PhraseIndex, file: Path, side: int, partition: int) -> Array:
    """[rows, 2]: the logs of a partition's phrase probabilities in D1 and D0, by sentence."""
    view, columns = index.view(side, partition), []
    for shares in map_array(file):
        counts = view.pair_sums(shares)
        probabilities = counts / np.maximum(view.spread(view.context_sums(counts)), 1e-300)
        logs = np.repeat(
            np.log(np.maximum(probabilities, _LEAST_PROBABILITY)), np.diff(view.pair_starts)
        )
        columns.append(np.bincount(view.sentences, logs / UNIT, len(shares)).astype(np.int64))
    return np.column_stack(columns)
