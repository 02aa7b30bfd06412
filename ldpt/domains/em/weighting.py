"""Running EM to its end, and turning the result into a weight for each sentence and domain."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from ldpt.domains.em import paper
from ldpt.domains.em.bigram_index import BigramIndex, index_bigrams
from ldpt.domains.em.calibration import Calibration, weights_of
from ldpt.domains.em.pair_forms import FIRST_SLOPES, PairForms
from ldpt.domains.em.phrase_statistics import PhraseStatistics, gather_phrase_statistics
from ldpt.domains.em.posterior_fit import FittedPosteriors
from ldpt.domains.em.sentence_relevance import Em
from ldpt.domains.em.sentence_sets import Rows, SentenceSets, row_slices
from ldpt.domains.em.settings import EmSettings
from ldpt.domains.em.stand_in_dev import with_stand_in_dev
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import log
from ldpt.tables.array_files import map_array, save_rows
from ldpt.tables.train.index import PhraseIndex
from ldpt.tables.train.occurrences import SOURCE, TARGET

_SCRATCH = ("phrase-evidence", "source-bigrams", "target-bigrams", "background", "e-step", "forms")
_QUICK_STEPS, _FINAL_STEPS = 8, 60  # of L-BFGS
_LOG_ODDS, _POSTERIOR, _WEIGHT = range(3)  # the columns of an iteration's file


@dataclass(frozen=True, slots=True)
class SentenceWeights:
    """The result for one domain. Its arrays run over the lines of the mix, and lie on disk."""

    stem: Path
    history: list[dict[str, Any]]  # a row for each iteration
    summary: dict[str, Any]

    @property
    def log_odds(self) -> Array:
        """The log odds of P(D | e, f)."""
        return self._columns(len(self.history))[:, _LOG_ODDS]

    @property
    def posteriors(self) -> Array:
        """P(D | e, f); 0 for a skipped pair."""
        return self._columns(len(self.history))[:, _POSTERIOR]

    @property
    def weights(self) -> Array:
        """How much each pair counts in the tables; 0 for a skipped pair."""
        return self._columns(len(self.history))[:, _WEIGHT]

    @property
    def iteration_weights(self) -> list[Array]:
        """The weights as they were after each iteration."""
        return [self._columns(row["iteration"])[:, _WEIGHT] for row in self.history]

    @property
    def background(self) -> Array | None:
        """[rows, background domains]; the paper's model has none."""
        file = self.stem.with_name("background")
        return map_array(file)[:, 1:] if file.exists() else None

    def _columns(self, iteration: int) -> Array:
        return map_array(self.stem.with_suffix(f".{iteration}"))


def learn_weights(
    job: Job, index: PhraseIndex, sets: SentenceSets, settings: EmSettings
) -> list[SentenceWeights]:
    """Run EM and calibration, as the stage `em` of the job. There is a result for each domain."""
    sides: list[BigramIndex] = []
    if settings.preset != "paper":
        sides.append(index_bigrams(job, index.bitext.source, "source-bigrams"))
        sides.append(index_bigrams(job, index.bitext.target, "target-bigrams"))
    sets = with_stand_in_dev(job, sides, sets, settings)
    phrases = gather_phrase_statistics(job, index, sets, "phrase-evidence")

    def work(folder: Path) -> list[dict[str, Any]]:
        records = [
            _Record(job, phrases, sets, d, folder / str(d)) for d in range(len(sets.domains))
        ]
        log.info("iteration  log likelihood  in-domain  mean entropy  held-out cross-entropy")
        if settings.preset == "paper":
            _run_paper(paper.PaperEm(job, index, sets, settings.iterations), records)
        else:
            em = Em(job, sides, phrases.files(SOURCE, TARGET), sets, settings)
            forms = PairForms.of(job, index.bitext, sets, phrases.files(SOURCE))
            while not em.finished:
                em.step()
                fitted = FittedPosteriors.of(em.scores, sets, settings.background_share)
                for domain, record in enumerate(records):
                    _calibrate(job, em, partial(_features, fitted, forms, domain), record)
            em.scores.background.rename(folder / "background")
        return [record.finish() for record in records]

    results = job.stage("em", work)
    for stage in _SCRATCH:
        job.discard(stage)
    return [SentenceWeights(job.folder / f"em/{d}", **found) for d, found in enumerate(results)]


def _run_paper(em: paper.PaperEm, records: list["_Record"]) -> None:
    while not em.finished:
        em.step()
        for record, log_odds, posteriors in zip(records, em.log_odds, em.posteriors, strict=True):
            weights = np.maximum(posteriors, paper.LEAST_WEIGHT)
            record.add(em.log_likelihood, ((log_odds[s], weights[s]) for s in record.slices))


def _features(
    fitted: FittedPosteriors, forms: PairForms, domain: int, rows: Rows
) -> tuple[Array, Array]:
    """The log odds of these rows, and their [features, rows]. The first feature is L per word."""
    scores, log_odds = fitted.scores, fitted.log_odds(rows)
    ratios, background = scores.ratios(domain, rows), map_array(scores.background)[rows].T
    total = np.array(scores.factors) @ ratios
    sums = np.vstack((total, ratios[1:], scores.ratios(domain, rows, first=True), background[0]))
    features = sums / scores.damped_lengths(rows), expit(log_odds), background[1:]
    return log_odds[domain], np.vstack((*features, forms.features(rows)), dtype=np.float32)


_Features = Callable[[Rows], tuple[Array, Array]]


def _calibrate(job: Job, em: Em, features: _Features, record: "_Record") -> None:
    """Fit the weights on the pairs that the held-out text depends on, and then weigh all pairs."""
    members, count = record.members, len(features(record.members[:0])[1])
    matrix, slices = np.empty((count, len(members)), np.float32), row_slices(len(members))
    found = job.map("Collecting features", features, [members[s] for s in slices])
    for columns, (_, part) in zip(slices, found, strict=True):
        matrix[:, columns] = part
    record.calibration.fit(matrix, _FINAL_STEPS if em.finished else _QUICK_STEPS, FIRST_SLOPES)
    assert record.calibration.parameters is not None
    task = partial(_weigh, features, record.calibration.parameters)
    record.add(em.log_likelihood, job.map("Weighing", task, record.slices))


def _weigh(features: _Features, parameters: Array, rows: slice) -> tuple[Array, Array]:
    log_odds, found = features(rows)
    return log_odds, weights_of(parameters, found)[0]


class _Record:
    """Saves the odds and weights of one domain after each iteration, with their figures."""

    def __init__(
        self, job: Job, phrases: PhraseStatistics, sets: SentenceSets, number: int, stem: Path
    ) -> None:
        self._job, self._phrases, self._sets = job, phrases, sets
        self._number, self._stem, self._domain = number, stem, sets.domains[number]
        held_out, self.members = phrases.held_out(number).compacted(len(sets.mix))
        self.calibration, self.slices = Calibration(held_out), row_slices(len(sets.mix))
        self._history: list[dict[str, Any]] = []

    def add(self, log_likelihood: float, parts: Iterable[tuple[Array, Array]]) -> None:
        """Take the log odds and the weights of each of `slices`, and log the iteration."""
        mix, iteration = self._sets.mix, len(self._history) + 1
        columns = (
            np.column_stack((odds, expit(odds) * mix[s], weights * mix[s])).astype(np.float32)
            for s, (odds, weights) in zip(self.slices, parts, strict=True)
        )
        save_rows(file := self._stem.with_suffix(f".{iteration}"), columns, len(mix))
        share = float(map_array(file)[:, _POSTERIOR].sum(dtype=float) / mix.sum())
        entropy, bits = self._measure(map_array(file)[:, _WEIGHT])
        self._history.append(
            {
                "iteration": iteration,
                "log_likelihood": log_likelihood,
                "share": share,
                "mean_entropy": entropy,
                "cross_entropy": bits,
            }
        )
        log.info(
            "%9d  %14s  %8.2f%%  %12.4f  %22s  %s",
            iteration,
            f"{log_likelihood:,.0f}",
            100 * share,
            entropy,
            "-" if bits is None else f"{bits:.4f}",
            self._domain.name,
        )

    def finish(self) -> dict[str, Any]:
        """The history and the summary."""
        (entropy, bits), last = self._measure(self._sets.mix), self._history[-1]
        summary = {
            "share": last["share"],
            "iterations": last["iteration"],
            "entropy_before": entropy,
            "entropy_after": last["mean_entropy"],
            "cross_entropy_before": bits,
            "cross_entropy_after": last["cross_entropy"],
        }
        return {"history": self._history, "summary": summary}

    def _measure(self, weights: Array) -> tuple[float, float | None]:
        """The mean entropy of the table, and the held-out cross-entropy."""
        of_all = self._sets.weights(weights, self._domain.seed)
        entropy = self._phrases.mean_entropy(self._job, self._number, of_all)
        return entropy, self.calibration.cross_entropy(weights[self.members].astype(np.float64))
