"""Rewriting a table that has counts: each pair gets the count c_seed + relevance * c_old.

The old table is the one to adapt, and the seed's table is counted from the in-domain sample. The
relevance of a pair is P(D1|e,f), which the caller estimates (docs/existing-systems.md).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.array_files import load_arrays, save_arrays
from ldpt.tables.evidence_scores import count_scores, lex_ratio
from ldpt.tables.layout import COUNTS, LEXICAL, ReorderingModel, StoredTable
from ldpt.tables.merge import stored_tables
from ldpt.tables.merge.ranges import Range
from ldpt.tables.merge.stored_tables import CONTEXTS, TINY, InputTable, ModelTables, Parts, printed
from ldpt.tables.merge.table_statistics import OwnSmoothing, kept_shares
from ldpt.tables.merge.target_sums import TargetSums
from ldpt.tables.merge.union import PAIR, PairUnion, alongside
from ldpt.tables.parts import write_part
from ldpt.tables.smoothing import Smoothing, count_of_counts
from ldpt.tables.text.numbers import LEAST_SCORE, six_digits

_OLD, _SEED = range(2)


class EntryEstimates(NamedTuple):
    """The relevance of some phrase pairs, and their lexical weights under two word tables."""

    relevance: Array  # [pairs]
    lexical: Array  # [2, pairs]: lex(f|e) and lex(e|f) by the new word table
    old_lexical: Array  # and by the old
    word_relevance: Array  # [pairs]: the evidence score of that name


@dataclass(frozen=True, slots=True, kw_only=True)
class Rewriting:
    """The inputs and settings of a rewrite. The seed's tables have the same scores as the old.

    `recount` holds tables that were counted afresh from the training corpus, if that is at hand.
    """

    old: ModelTables
    seed: ModelTables
    recount: ModelTables | None
    estimate: Callable[[pl.DataFrame], EntryEstimates]  # for the pairs that `recount` lacks
    own_smoothing: OwnSmoothing
    add_seed: bool
    fill_base: bool  # see `stored_tables.base_columns`
    evidence: bool = False  # compute the `EVIDENCE_SCORES` too
    smoothing: Smoothing = field(default_factory=lambda: Smoothing("none"))

    def union(self, rows: Range, *columns: str) -> PairUnion:
        """Line up one range of the old phrase table with the same range of the seed's."""
        assert self.old.phrases and self.seed.phrases
        links = ["links"] * self.old.phrases.has_links
        old, seed = (
            t.counted(rows, *links, *columns) for t in (self.old.phrases, self.seed.phrases)
        )
        if not self.add_seed:
            seed = seed.join(old.select(PAIR), PAIR, "semi", maintain_order="left")
        return PairUnion([old, seed])


class RewriteTotals(NamedTuple):
    """Sums over the rewritten table, for the closing summary."""

    entries: int  # of the old table
    recounted: int  # those of them that the corpus has
    added: int
    plain: float  # the sum of the old counts
    weighted: float


def rewrite_tables(
    job: Job, work: Rewriting, ranges: Sequence[Range], tables: Sequence[StoredTable], model: Path
) -> tuple[tuple[StoredTable, ...], RewriteTotals]:
    """Write the rewritten tables into the folder `model`. Returns them with their totals."""
    rows = sum(t.phrases.stored.entries for t in (work.old, work.seed) if t.phrases)
    targets = TargetSums.start(job, len(ranges), rows, 6)
    found = job.run("Weighing phrase pairs", partial(_weigh, work, targets), list(ranges))
    targets.add_up(job)
    frequencies, totals = zip(*found, strict=True)
    work = replace(
        work, smoothing=Smoothing.fitted(work.smoothing.method, np.sum(frequencies, axis=0))
    )
    written = stored_tables.write_merged(
        job, partial(_rewritten, work, targets), ranges, tables, model
    )
    return written, RewriteTotals(*map(sum, zip(*totals, strict=True)))


def with_counts(
    job: Job, table: InputTable, recount: InputTable, ranges: Sequence[Range]
) -> InputTable:
    """Copy a table that has no counts to scratch, adding those of its training corpus."""
    folder = job.fresh_folder("with-counts")
    job.run("Adding counts", partial(_add_counts, table, recount, folder), list(ranges))
    stored = replace(table.stored, layout=replace(table.stored.layout, counts=COUNTS))
    return InputTable(folder, stored, (*table.columns, *COUNTS), table.constants)


def _add_counts(table: InputTable, recount: InputTable, folder: Path, rows: Range) -> None:
    names = {f"base_{count}": count for count in COUNTS}
    counts = recount.read(rows, *names).rename(names)
    write_part(alongside(table.read(rows, *table.columns), counts, *COUNTS), folder, rows.number)


def _figures(union: PairUnion, relevance: Array, context: str) -> Array:
    """[6, pairs]: the figures that `_context_counts` needs summed by source or target phrase."""
    old, seed = union.columns("joint")
    stated = union.column(_OLD, f"of_{context}")
    return np.array([seed, relevance * old, old, stated, union.has[_OLD], np.ones(len(union))])


def _context_counts(sums: Array) -> Array:
    """The new c(f) or c(e), from the sums of `_figures`.

    Entries that were pruned from the old table get the mean relevance of the phrase's others.
    """
    seed, weighted, old, stated, rows, _ = sums
    pruned = stated / np.maximum(rows, 1) / (old + TINY)
    return seed + weighted * np.where(pruned > 1 + 1e-5, pruned, 1)


def _weigh(work: Rewriting, targets: TargetSums, rows: Range) -> tuple[Array, RewriteTotals]:
    """Estimate and save the relevance of a range's pairs, and send their counts to be summed."""
    union = work.union(rows)
    frame = union.pairs.with_columns(in_seed=union.has[_SEED])
    if "links" in union.frames[_OLD]:
        frame = frame.hstack(union.first("links"))
    relevance, *of_words = work.estimate(frame)
    recounted = np.zeros(len(union), np.bool_)
    if work.recount and work.recount.phrases:
        found = alongside(frame, work.recount.phrases.read(rows, "relevance"), "relevance")
        recounted = found["relevance"].is_not_null().to_numpy() & union.has[_OLD]
        relevance = np.where(recounted, found["relevance"].to_numpy(), relevance)
    save_arrays(targets.folder / f"estimates-{rows.number}", relevance, *of_words)
    figures = _figures(union, relevance, "count_e")
    targets.send(rows.number, union.pairs["target"], figures)
    entries = int(union.has[_OLD].sum())
    totals = RewriteTotals(
        entries, int(recounted.sum()), len(union) - entries, figures[2].sum(), figures[1].sum()
    )
    return count_of_counts(figures[0] + figures[2]), totals


def _rewritten(work: Rewriting, targets: TargetSums, rows: Range) -> Parts:
    """Compute one range of the rewritten tables."""
    assert work.old.phrases
    scores = work.old.phrases.scores
    union = work.union(rows, *scores, "tail")
    relevance, *lexical, of_words = load_arrays(targets.folder / f"estimates-{rows.number}", 4)
    old, seed = union.columns("joint")
    joint, plain = seed + relevance * old, seed + old
    sums = {
        "count_e": targets.receive(rows.number),
        "count_f": union.by_source(np.add, _figures(union, relevance, "count_f")),
    }
    counts = {name: _context_counts(figures) for name, figures in sums.items()}

    new = {}
    for score in (score for score in CONTEXTS if score in scores):
        if work.smoothing.method == "none":
            factor = _own_factor(work.own_smoothing, union, score, old, plain)
        else:
            factor = work.smoothing.apply(plain, sums["count_e"][-1] * sums["count_f"][-1]) / plain
        new[score] = printed(np.minimum(factor * joint / counts[CONTEXTS[score]], 1))
    for score, fresh, stale in zip(LEXICAL, *lexical, strict=True):
        if score in scores:
            new[score] = printed(_lexical(union, score, fresh, stale))
    new |= {name: six_digits(values) for name, values in (counts | {"count_fe": joint}).items()}

    fields = [name for name in ("links", "tail") if name in union.frames[_OLD]]
    phrases = union.pairs.hstack(union.first(*scores, *fields)).with_columns(
        **new,
        relevance=(joint / plain).astype(np.float32),
        **stored_tables.base_columns(union, new, fill=work.fill_base),
    )
    if work.evidence:
        fresh, stale = (own[1] if "links" in fields else np.ones(len(union)) for own in lexical)
        phrases = phrases.with_columns(
            **count_scores(joint / counts["count_f"], plain, seed, sums["count_f"][0]),
            relevance=printed(joint / plain),
            word_relevance=of_words,
            lex_ratio=lex_ratio(np.maximum(fresh, LEAST_SCORE), np.maximum(stale, LEAST_SCORE)),
        )
    parts = {"phrases": phrases}
    if work.old.reordering:
        weights = union.pairs.with_columns(old=old, seed=seed, relevance=relevance)
        parts["reordering"] = _reordering(work, weights, rows)
    return parts, union.repeats


def _own_factor(own: OwnSmoothing, union: PairUnion, score: str, old: Array, plain: Array) -> Array:
    """The factor that keeps the old table's smoothing, at each pair's count with the seed's."""
    kept = own.at(old)
    kept[union.has[_OLD]] = kept_shares(union.frames[_OLD], score)
    return kept * own.at(plain) / own.at(old)


def _lexical(union: PairUnion, score: str, fresh: Array, stale: Array) -> Array:
    """Scale each old lexical weight by the ratio between the new and the old word table's.

    The ratio serves even if the weight was computed from other word tables than these.
    """
    old, seed = union.columns(score)
    if "links" not in union.frames[_OLD]:
        return np.where(union.has[_OLD], old, seed)
    moved = np.minimum(old * fresh / np.maximum(stale, LEAST_SCORE), np.maximum(old, 1))
    return np.where(union.has[_OLD], moved, fresh)


def _reordering(work: Rewriting, weights: pl.DataFrame, rows: Range) -> pl.DataFrame:
    """Compute a range's reordering scores from the weighted orientation counts.

    As in `adapt`, these are scaled to sum to the pair's plain count before they are smoothed.
    """
    assert work.old.reordering and work.seed.reordering
    model = ReorderingModel.named(work.old.reordering.stored.reordering or "")
    old, seed = (t.read(rows, *model.columns) for t in (work.old.reordering, work.seed.reordering))
    seed = seed.join(weights.filter(pl.col("seed") > 0), PAIR, "semi", maintain_order="left")
    union = PairUnion([old, seed])
    found = alongside(union.pairs, weights, "old", "seed", "relevance").fill_null(0)
    sizes = np.where(found["old"] > 0, found["old"], 1) * union.has[_OLD], found["seed"].to_numpy()
    shares = union.blocks(model.columns)
    changed, weighted = union.has[_SEED].copy(), sizes[_OLD] * found["relevance"].to_numpy()

    known = np.zeros(len(union), np.bool_)
    if work.recount and work.recount.reordering and work.recount.phrases:
        corpus = work.recount.reordering.read(rows, *model.columns)
        corpus = corpus.hstack(work.recount.phrases.read(rows, "count_fe").select("count_fe"))
        corpus = alongside(union.pairs, corpus, *model.columns, "count_fe")
        known = corpus["count_fe"].is_not_null().to_numpy()
        changed |= known & (sizes[_OLD] > 1)

    counts = [
        stored_tables.orientation_counts(own[:, changed], size[changed], model)
        for own, size in zip(shares, sizes, strict=True)
    ]
    if (chosen := known & changed).any():
        *recounted, totals = corpus.filter(chosen).drop(PAIR).to_numpy().T.astype(float)
        counts[_OLD][:, known[changed]] = stored_tables.orientation_counts(
            np.array(recounted), totals, model
        )
    mixed = stored_tables.by_direction(counts[_OLD], model) * weighted[changed] + counts[_SEED]
    result = shares[_OLD].astype(np.float32)
    result[:, changed] = stored_tables.orientation_shares(mixed, model, np.add(*sizes)[changed])
    new = dict(zip(model.columns, result, strict=True))
    return union.pairs.with_columns(
        **new, **stored_tables.base_columns(union, new, fill=work.fill_base)
    )
