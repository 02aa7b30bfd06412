"""Ranking the sentence pairs of a mix by their likeness to a seed. It needs no word alignment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ldpt.bitext import Side
from ldpt.corpus.reading import Corpora
from ldpt.domains.em.bigram_index import index_bigrams
from ldpt.domains.em.sentence_relevance import Em, log_odds_of
from ldpt.domains.em.sentence_sets import SentenceSets, row_slices, with_text
from ldpt.domains.em.settings import EmSettings
from ldpt.domains.seeds import Seeds
from ldpt.domains.selection.cleaning import find_faults
from ldpt.domains.selection.moore_lewis import moore_lewis
from ldpt.domains.selection.sweep import SweepTrial, sweep
from ldpt.runtime.errors import InputError
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import log

DECIMALS = 6  # scores are cut as they are printed, so that a threshold read off them holds


@dataclass(frozen=True, slots=True)
class Ranking:
    """The mix in the order of its likeness to the sample."""

    scores: Array  # [lines of the mix]; -inf for a skipped pair
    rows: Array  # the best first, without the skipped and the faulty ones
    faults: pl.DataFrame | None  # see `cleaning.find_faults`; None if they were not looked for
    trials: list[SweepTrial]


def rank(
    job: Job, read: Corpora, seeds: Seeds, method: str, *, swept: bool, clean: bool
) -> Ranking:
    """Score the mix. With `clean`, drop its faulty pairs; if `swept`, try shares of the rest."""
    if not seeds.seeds:  # the sweep can hold out a part of a sample in one language just as well
        last = len(seeds.corpora) + len(seeds.texts) - 1
        seeds = replace(seeds, seeds={"": range(last, last + 1)}, texts=seeds.texts[:-1])
    sets = seeds.sentence_sets(read)
    (domain,) = sets.domains
    if not swept:
        domain = replace(domain, held_out=domain.held_out[:0])
    elif not len(domain.held_out):
        raise InputError(
            read.names[seeds.seeds[""][0]],
            None,
            "the sample is too small to hold a part of it out",
            "Give --dev, or choose the cut with --share, --count, --words or --threshold.",
        )
    both = {"source": read.bitext.source, "target": read.bitext.target}
    sides = {name: side for name, side in both.items() if len(domain.sample_on(side))}
    if len(sides) == 1:
        log.info("The sample has no translations: scoring by the %s side alone.", *sides)
    scores = sentence_scores(job, [*sides.values()], replace(sets, domains=(domain,)), method)
    # Of equal scores, the earlier line wins.
    rows, faults = np.argsort(-scores, kind="stable")[: np.count_nonzero(sets.mix)], None
    if clean:
        faults = find_faults(job, read, rows, domain.seed)
        rows = rows[~np.isin(rows, faults["row"].to_numpy())]
    if not swept:
        return Ranking(scores, rows, faults, [])
    judged = [side for side in sides.values() if len(with_text(side, domain.held_out))]
    if not judged:
        raise InputError(
            read.names[seeds.devs[""]],
            None,
            "it is in one language, and the sample in the other",
            "Give a dev set in the language of the sample, or leave out --dev.",
        )
    return Ranking(scores, rows, faults, sweep(job, judged[-1], rows, domain))


def sentence_scores(job: Job, sides: Sequence[Side], sets: SentenceSets, method: str) -> Array:
    """[lines of the mix]: higher is closer to the one domain, and a skipped pair has -inf."""
    if method == "moore-lewis":
        scores = moore_lewis(job, sides, sets.mix, sets.domains[0])
    else:
        scores = _latent(job, sides, sets)
    return np.where(sets.mix, scores.round(DECIMALS), -np.inf)


def _latent(job: Job, sides: Sequence[Side], sets: SentenceSets) -> Array:
    """The log odds of EM, per word. Undivided, they would rank unrelated pairs by shortness."""
    words = [index_bigrams(job, side, f"bigrams-{k}") for k, side in enumerate(sides)]
    em = Em(job, words, [], sets, EmSettings())
    log.info("iteration  log likelihood  in-domain")
    while not em.finished:
        em.step()
        share = 100 * em.shares[0]
        log.info("%9d  %14s  %8.2f%%", em.iteration, f"{em.log_likelihood:,.0f}", share)
    slices = row_slices(len(sets.mix))
    scores = [log_odds_of(em.scores.joint(s))[0] / em.scores.damped_lengths(s) for s in slices]
    return np.concatenate(scores)
