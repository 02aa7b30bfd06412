"""P(D | e, f) for sentence pairs, by EM, for any number of seeded domains.

    P(D | e, f) ∝ P(e, f | D) P(D)

is the sentence-relevance model of Cuong and Sima'an, "Latent Domain Phrase-based Models for
Adaptation" (EMNLP 2014). For one seed, sections 1 and 2 of docs/method.md make it

    log odds = L - 0.6 B + logit(prior)

where L, from evidence.py, is the log ratio of the domain to D0, and B, from background.py, that of
the background mixture to D0. posterior_fit.py then corrects these odds on held-out text.

All figures of sentences lie in scratch files, and are worked on a slice of rows at a time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ldpt.bitext import Side
from ldpt.domains.em.background import BackgroundMixture
from ldpt.domains.em.bigram_index import BigramIndex
from ldpt.domains.em.evidence import evidence_for
from ldpt.domains.em.sentence_sets import Rows, SentenceSets, mean_lengths, row_slices
from ldpt.domains.em.settings import BACKGROUNDS, LENGTH_OFFSET, EmSettings
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.array_files import map_array, save_rows


@dataclass(frozen=True, slots=True)
class EmScores:
    """What the last iteration found for each row of the bitext. A task can be handed this."""

    folder: Path
    background: Path  # [rows, 1 + background domains]: B, and the posteriors within D0
    sides: tuple[Side, ...]
    factors: tuple[float, ...]  # of the kinds of evidence
    background_share: float  # the factor of B
    log_priors: tuple[float, ...]  # of each domain, and of D0
    iteration: int = 0

    def file(self, domain: int, kind: int, *, first: bool = False) -> Path:
        return self.folder / f"{domain}-{kind}{'-first' * (first or self.iteration == 1)}"

    def ratios(self, domain: int, rows: Rows, *, first: bool = False) -> Array:
        """[kinds of evidence, rows]: the log ratios to D0; if `first`, when D had only its seed."""
        files = (self.file(domain, kind, first=first) for kind in range(len(self.factors)))
        return np.array([map_array(file)[rows] for file in files])

    def background_ratios(self, rows: Rows) -> Array:
        """[rows]: B."""
        return map_array(self.background)[rows, 0]

    def damped_lengths(self, rows: Rows) -> Array:
        return mean_lengths(self.sides, rows) + LENGTH_OFFSET

    def joint(self, rows: Rows) -> Array:
        """[domains + 1, rows]: log P(e, f | D) P(D), less log P(e, f | a single D0). D0 is last."""
        factors = np.array(self.factors)[:, None]
        domains = range(len(self.log_priors) - 1)
        seeded = [(factors * self.ratios(domain, rows)).sum(axis=0) for domain in domains]
        rest = self.background_share * self.background_ratios(rows)
        return np.vstack((*seeded, rest)) + np.array(self.log_priors)[:, None]


def log_odds_of(joint: Array) -> Array:
    """[domains, rows]: the log odds of each seeded domain against all others and D0."""
    others = (np.delete(joint, domain, axis=0) for domain in range(len(joint) - 1))
    return joint[:-1] - np.array([np.logaddexp.reduce(rows) for rows in others])


class Em:
    """The state of EM. Call `step` until it has `finished`.

    Attributes:
        scores: Those of the last step.
        shares: [domains], the mean posterior over the mix.
        log_likelihood: Of the whole mix, leave-one-out.
        moved: The part of a domain's mass that the last step moved; the largest over the domains.
    """

    def __init__(
        self,
        job: Job,
        sides: Sequence[BigramIndex],
        phrases: Sequence[Path],
        sets: SentenceSets,
        settings: EmSettings,
    ) -> None:
        self._job, self._sets, self._settings = job, sets, settings
        self._present, domains = sets.present, len(sets.domains)
        background = BackgroundMixture(job, sides, self._present, BACKGROUNDS)
        background.update()
        factors, self._evidence = zip(*evidence_for(job, sides, phrases, settings), strict=True)
        self._priors = np.full(domains, min(settings.prior, 0.5 / domains))
        languages, folder = tuple(index.side for index in sides), job.fresh_folder("e-step")
        self.scores = EmScores(folder, background.file, languages, factors, 0.0, ())
        self._posteriors: Path | None = None  # [rows, domains]; 0 outside the mix
        self.shares, self.log_likelihood, self.moved = np.zeros(domains), 0.0, 1.0

    @property
    def iteration(self) -> int:
        return self.scores.iteration

    @property
    def finished(self) -> bool:
        """The stopping rule: the posteriors have settled, or the iterations are used up."""
        settings = self._settings
        if settings.iterations is not None:
            return self.iteration >= settings.iterations
        return self.moved < settings.settled or self.iteration >= settings.most_iterations

    def step(self) -> None:
        """Count the corpus by the posteriors (the M-step), and compute them anew (the E-step)."""
        settings, domains = self._settings, len(self._sets.domains)
        self.scores = replace(
            self.scores,
            background_share=settings.background_share
            * min(self.iteration / settings.head_start, 1),
            log_priors=tuple(np.log([*self._priors, 1 - self._priors.sum()])),
            iteration=self.iteration + 1,
        )
        self.log_likelihood = sum(map(self._score, range(domains))) / domains
        mass, moved = np.zeros(domains), np.zeros(domains)

        def posteriors(rows: slice) -> Array:
            joint, present = self.scores.joint(rows), self._present[rows]
            marginal = np.logaddexp.reduce(joint)
            new = (np.exp(joint[:-1] - marginal) * present).T
            old = map_array(self._posteriors)[rows] if self._posteriors else 0
            mass[:], moved[:] = mass + new.sum(axis=0), moved + np.abs(new - old).sum(axis=0)
            self.log_likelihood += float(marginal[present].sum())
            return new.astype(np.float32)

        file, pairs = self.scores.folder / "posteriors", self._present.sum()
        save_rows(file, map(posteriors, row_slices(self._sets.rows)), self._sets.rows)
        self._posteriors, self._priors = file, (mass + 1) / (pairs + domains + 1)
        self.shares, self.moved = mass / pairs, float(np.max(moved / (mass + 1)))

    def _score(self, domain: int) -> float:
        """Save a domain's log ratios. Returns the log likelihood of the mix under a single D0."""
        sets, baselines = self._sets, []
        shares = save_shares(self._job, sets, domain, self._posteriors)

        def ratios(factor: float, likelihoods: Iterator[Array]) -> Iterator[Array]:
            for rows, both in zip(row_slices(sets.rows), likelihoods, strict=True):
                baselines.append(factor * both[self._present[rows], 1].sum())
                yield (both[:, 0] - both[:, 1]).astype(np.float32)

        for kind, factor in enumerate(self.scores.factors):
            likelihoods = self._evidence[kind].log_likelihoods(sets.domains[domain], shares)
            save_rows(self.scores.file(domain, kind), ratios(factor, likelihoods), sets.rows)
        return float(sum(baselines))


def save_shares(job: Job, sets: SentenceSets, domain: int, posteriors: Path | None) -> Path:
    """Write how much each row counts in a domain and in D0, into a fresh folder.

    D0 has what the seeded domains leave of the mix. Without `posteriors`, that is all of it.
    """
    present, sample = sets.present, sets.domains[domain].sample

    def shares(rows: slice) -> Array:
        found = np.zeros((rows.stop - rows.start, 2), np.float32)
        found[:, 1] = present[rows]
        if posteriors:
            own = map_array(posteriors)[rows]
            found[:, 0], found[:, 1] = own[:, domain], np.maximum(found[:, 1] - own.sum(axis=1), 0)
        found[sample[(sample >= rows.start) & (sample < rows.stop)] - rows.start, 0] = 1
        return found

    file = job.fresh_folder("shares") / "shares"
    save_rows(file, map(shares, row_slices(sets.rows)), sets.rows)
    return file
