"""Scoring one partition of the phrase and reordering tables, under given sentence weights.

    p(e|f) = c(f,e) / c(f)        p(f|e) = c(f,e) / c(e)

Each occurrence adds its sentence's weight to the counts. A plain count takes every weight as 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ldpt.bitext import mapped
from ldpt.runtime.kernels import Array
from ldpt.tables.array_files import load_arrays, map_array
from ldpt.tables.evidence_scores import count_scores, lex_ratio, word_relevance
from ldpt.tables.layout import COUNTS, PHRASE_SCORES, base
from ldpt.tables.lexical_weights import Ragged, WordTable
from ldpt.tables.settings import EVIDENCE, Adaptation, TableSettings
from ldpt.tables.smoothing import Smoothing, count_of_counts
from ldpt.tables.text.numbers import LEAST_SCORE, six_digits
from ldpt.tables.train.index import PhraseIndex
from ldpt.tables.train.occurrences import SOURCE, TARGET, phrases_of
from ldpt.tables.train.phrase_alignment import heaviest_alignments, points_of
from ldpt.tables.train.reordering import orientation_scores
from ldpt.tables.train.spelling import spell_links, spell_phrases
from ldpt.tables.train.views import OccurrenceView, regroup


class PairCounts(NamedTuple):
    """For each pair, its own count and its context's, rounded as Moses would read them back."""

    pair: Array
    context: Array


@dataclass(frozen=True, slots=True)
class Scoring:
    """What the tasks that score a table share."""

    index: PhraseIndex
    weights: Path  # a float64 for each sentence; 0 leaves the sentence out
    settings: TableSettings
    adaptation: Adaptation | None
    marginals: Path  # a scratch folder
    wanted: Callable[[pa.Array], Array] | None  # tells the source phrases to score from the others

    def sentence_weights(self, weighted: bool = True) -> Array:
        """The weights, or ones. They are mapped anew, and so take memory only while in use."""
        return mapped(self.weights if weighted else self.weights.with_suffix(".ones"), np.float64)

    @property
    def needs_plain(self) -> bool:
        """Whether the plain counts are needed beside the weighted ones.

        Weighted counts are not sample sizes, so smoothing goes by the plain ones. The exception is
        `train --weights` with Moses's own methods, which must give what Moses gives.
        """
        return self.adaptation is not None or self.settings.smoothing == "discount"

    @property
    def needs_partners(self) -> bool:
        """Whether the number of distinct translations of each phrase is needed."""
        return self.settings.smoothing == "kneser-ney"


def _counts(view: OccurrenceView, weights: Array, needs_plain: bool) -> list[PairCounts]:
    """The weighted counts and, if needed, the plain ones."""
    sums = [view.pair_sums(weights), *([view.pair_sums(weights, plain=True)] * needs_plain)]
    return [PairCounts(six_digits(s), view.spread(six_digits(view.context_sums(s)))) for s in sums]


def count_targets(work: Scoring, partition: int) -> Array:
    """Send a target partition's c(e) to the source partitions. Returns its `count_of_counts`."""
    view = work.index.view(TARGET, partition)
    counts = _counts(view, work.sentence_weights(), work.needs_plain)
    columns = [weighting.context for weighting in counts]
    if work.needs_partners:
        columns.append(view.spread(view.context_sums(counts[-1].pair > 0)))
    work.index.send_back(partition, np.stack(columns, axis=1, dtype=np.float32), work.marginals)
    return count_of_counts(counts[-1].pair)


def score_partition(
    work: Scoring, words: list[WordTable], smoothing: Smoothing, partition: int
) -> tuple[pa.Table, pa.Table | None]:
    """Compute a source partition's rows of the phrase table and of the reordering table."""
    index, weights = work.index, work.sentence_weights
    view, records = index.occurrences(partition)
    targets = index.receive(partition, work.marginals, 1 + work.needs_plain + work.needs_partners)
    counted = weights().take(view.sentences) > 0
    if work.wanted:
        cuts, side = view.pair_starts[view.context_starts], index.bitext.source
        ids = phrases_of(records.take(cuts[:-1], axis=0), side, SOURCE)
        counted &= work.wanted(spell_phrases(*ids, side.spellings)).repeat(np.diff(cuts))
    if not counted.all():
        targets = targets.compress(np.logical_or.reduceat(counted, view.pair_starts[:-1]), axis=0)
        view, records = view.only(counted), records.compress(counted, axis=0)
    starts = view.pair_starts
    firsts = records.take(starts[:-1], axis=0)
    source = phrases_of(firsts, index.bitext.source, SOURCE)
    target = phrases_of(firsts, index.bitext.target, TARGET)
    keys = {
        "source": spell_phrases(*source, index.bitext.source.spellings),
        "target": spell_phrases(*target, index.bitext.target.spellings),
    }

    # Below, each list holds the weighted figures and then, for an adapted table, the plain ones.
    adaptation = work.adaptation
    chosen = adaptation or Adaptation()
    counts = _counts(view, weights(), work.needs_plain)
    probabilities = _probabilities(work, smoothing, view, counts, targets)
    if not chosen.adapt_phrases:
        probabilities[0] = probabilities[1]
    lexical = [
        _lexical(work, weighted, records, starts, table, source, target)
        for weighted, table in zip((chosen.adapt_lexical, False), words, strict=False)
    ]
    figures = [p | lex for p, (lex, _) in zip(probabilities, lexical, strict=False)]
    phrases = keys | {name: figures[0][name] for name in PHRASE_SCORES}
    phrases |= {"links": spell_links(*lexical[0][1])} | {name: figures[0][name] for name in COUNTS}
    if adaptation:
        # The mean weight of the pair's occurrences, which is P(D | e, f) if a domain gave them.
        phrases["relevance"] = six_digits(counts[0].pair / counts[1].pair)
        phrases |= {base(name)[0]: figures[1][name] for name in PHRASE_SCORES + COUNTS}
    if chosen.scores == EVIDENCE:
        seed = view.pair_sums(map_array(work.weights.with_suffix(".seed")), plain=True)
        share = figures[0]["count_fe"] / figures[0]["count_f"]
        phrases |= count_scores(share, counts[1].pair, seed, view.spread(view.context_sums(seed)))
        ratios = load_arrays(work.weights.with_suffix(".words"), 2)
        phrases["word_relevance"] = word_relevance(ratios, (source, target))
        phrases["lex_ratio"] = lex_ratio(*(own["lex_e_given_f"] for own in figures))

    model = work.settings.reordering_model
    if model is None:
        return pa.table(phrases), None
    rescale = work.needs_plain and smoothing.method != "none"
    scores = orientation_scores(
        records, starts, weights(chosen.adapt_reordering), model, rescale=rescale
    )
    reordering = keys | dict(zip(model.columns, scores, strict=True))
    if adaptation:
        scores = orientation_scores(records, starts, weights(False), model, rescale=True)
        reordering |= zip(base(*model.columns), scores, strict=True)
    return pa.table(phrases), pa.table(reordering)


def _probabilities(
    work: Scoring,
    smoothing: Smoothing,
    view: OccurrenceView,
    counts: list[PairCounts],
    targets: Array,
) -> list[dict[str, Array]]:
    """Both phrase probabilities and the three counts: weighted, and then plain if needed.

    A weighted count is smoothed by the same factor as the pair's plain count.
    """
    partners: Array | float = 0.0
    if work.needs_partners:
        partners = view.spread(np.diff(view.context_starts)) * targets[:, -1]
    numerators = [smoothing.apply(counts[-1].pair, partners)]
    if work.needs_plain:
        factor = 1 if smoothing.method == "none" else numerators[0] / counts[1].pair
        numerators.insert(0, counts[0].pair * factor)
    return [
        {
            "p_f_given_e": six_digits(np.maximum(numerator / count_e, LEAST_SCORE)),
            "p_e_given_f": six_digits(np.maximum(numerator / count_f, LEAST_SCORE)),
            "count_e": np.ascontiguousarray(count_e),
            "count_f": count_f,
            "count_fe": count_fe,
        }
        for numerator, (count_fe, count_f), count_e in zip(
            numerators, counts, targets.T, strict=False
        )
    ]


def _lexical(
    work: Scoring,
    weighted: bool,
    records: Array,
    starts: Array,
    words: WordTable,
    source: Ragged,
    target: Ragged,
) -> tuple[dict[str, Array], Ragged]:
    """Both lexical weights, and the alignment that the table prints, which is that of lex(e|f)."""
    limit = work.index.limit
    for_source, for_target = heaviest_alignments(
        records, starts, work.sentence_weights(weighted), limit
    )
    points = points_of(records.take(for_target, axis=0), limit)
    inverse, direct = words.weights(source, target, points)
    tied = np.flatnonzero(for_source != for_target)
    other_points = points_of(records.take(for_source[tied], axis=0), limit)
    inverse[tied] = words.weights(regroup(*source, tied), regroup(*target, tied), other_points)[0]
    return {"lex_f_given_e": inverse, "lex_e_given_f": direct}, points
