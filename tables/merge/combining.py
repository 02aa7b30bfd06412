"""Combining the phrase and reordering tables of several models.

Linear interpolation and instance weighting follow Sennrich (2012), "Perplexity Minimization for
Translation Model Domain Adaptation". Both give a score as sum(w_i x_i) / sum(w_i m_i) over the
models i. In interpolation x is the model's score and m is 1. In instance weighting they are the
counts of the pair and of the phrase that the score is conditioned on.

Back-off and fill-up (Bisazza, Ruiz and Federico 2011) take each pair from the first model that has
it. Fill-up adds scores that say which model that was.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.layout import (
    COUNTS,
    LEXICAL,
    PHRASE_SCORES,
    LineLayout,
    ReorderingModel,
    StoredTable,
)
from ldpt.tables.lexical_weights import WordTable
from ldpt.tables.merge import stored_tables
from ldpt.tables.merge.ranges import Range
from ldpt.tables.merge.stored_tables import CONTEXTS, TINY, InputTable, ModelTables, Parts, printed
from ldpt.tables.merge.target_sums import TargetSums
from ldpt.tables.merge.union import PairUnion, alongside
from ldpt.tables.merge.word_counts import LexiconVocabulary, WordCounts
from ldpt.tables.smoothing import Smoothing, count_of_counts
from ldpt.tables.text.numbers import six_digits

LINEAR, COUNTED, FILL_UP = "linear", "instance-weighting", "fill-up"
REORDERING = "reordering"  # beside the scores' names, the key of that table's weights
_PROVENANCE = 2.718


@dataclass(frozen=True, slots=True, kw_only=True)
class Combination:
    """The models to combine, and how. They have the same kinds of table."""

    models: Sequence[ModelTables]
    method: str
    weights: Mapping[str, Array] = field(default_factory=dict)  # [models], by score
    smoothing: Smoothing = field(default_factory=lambda: Smoothing("none"))
    normalised: tuple[str, ...] = ()  # scores mixed over just the models that know the context
    missing: float = 0.0  # the score of a pair that a model lacks
    typical: Mapping[str, float] = field(default_factory=dict)  # of a score that a table lacks
    reordering_of: int | None = None  # the model whose orientations count, if they cannot be mixed
    rewrites: bool = False  # the first model keeps its further scores, and gives base_ columns
    fill_base: bool = False  # see `stored_tables.base_columns`
    only_known: bool = False  # leave out the pairs that the first model lacks
    words: tuple[LexiconVocabulary, WordTable] | None = None  # to compute lexical weights afresh
    targets: TargetSums | None = None

    @property
    def phrases(self) -> list[InputTable]:
        return [model.phrases for model in self.models if model.phrases]

    @property
    def scores(self) -> tuple[str, ...]:
        """Those that any of the phrase tables has."""
        return tuple(dict.fromkeys(score for table in self.phrases for score in table.scores))

    @property
    def orientations(self) -> ReorderingModel | None:
        table = self.models[0].reordering
        return ReorderingModel.named(table.stored.reordering or "") if table else None

    @property
    def has_links(self) -> bool:
        return all(table.has_links for table in self.phrases)

    @property
    def has_counts(self) -> bool:
        return all(table.has_counts for table in self.phrases)

    @property
    def provenance(self) -> list[str]:
        """Fill-up's extra scores: one for each model but the first."""
        first = len(self.scores)
        return [f"score_{first + k}" for k in range(1, len(self.models)) if self.method == FILL_UP]

    def described(self) -> list[StoredTable]:
        """The tables that the combination will have, as yet without their numbers of entries."""
        tables = []
        if self.phrases:
            scores = (*self.scores, *self.provenance)
            layout = LineLayout(scores, COUNTS if self.has_counts else ())
            tables.append(stored_tables.described("phrases", layout))
        if model := self.orientations:
            tables.append(
                stored_tables.described(REORDERING, LineLayout(model.columns), model.name)
            )
        return tables

    def read(self, rows: Range, *more: str) -> list[pl.DataFrame]:
        """Read a range of each phrase table. One with more fields than the others loses them."""
        frames = []
        for table in self.phrases:
            if (table.has_links, table.has_counts) != (self.has_links, self.has_counts):
                table = table.giving({"tail": ""})
            neutral = {s: self._neutral(s, table) for s in self.scores if s not in table.scores}
            frames.append(table.counted(rows, *table.scores, *more).with_columns(**neutral))
        if self.only_known:
            known = frames[0].select("source", "target")
            frames = [f.join(known, known.columns, "semi", maintain_order="left") for f in frames]
        return frames

    def _neutral(self, score: str, table: InputTable) -> pl.Expr:
        """What stands for a score that the table lacks: its own such probability, or a constant."""
        twin = score.removeprefix("base_").removeprefix("seed_")
        return pl.col(twin) if twin in table.scores else pl.lit(self.typical[score], pl.Float32)

    def read_reordering(self, rows: Range, phrases: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
        """Read a range of each reordering table, with the pairs' counts as `joint`."""
        tables = [model.reordering for model in self.models if model.reordering]
        frames = [table.read(rows, *table.scores) for table in tables]
        if not (phrases and frames):
            return [frame.with_columns(joint=1.0) for frame in frames]
        frames = [alongside(f, own, "joint") for f, own in zip(frames, phrases, strict=True)]
        if self.only_known:
            frames[1:] = [frame.drop_nulls("joint") for frame in frames[1:]]
        return [frame.with_columns(pl.col("joint").fill_null(1)) for frame in frames]

    def terms(self, union: PairUnion, score: str, of_target: Array | None) -> tuple[Array, Array]:
        """The terms x and m of sum(w_i x_i) / sum(w_i m_i) for a score, each [models, pairs].

        `of_target` holds each model's c(e), if the method needs that.
        """
        if score not in PHRASE_SCORES:  # such as the phrase penalty: a constant must stay one
            return union.columns(score), union.has
        if self.method == COUNTED and score in LEXICAL:  # for want of word counts
            return union.columns("joint") * union.columns(score), union.columns("joint")
        contexts: Array = np.ones(union.has.shape)
        if self.method == COUNTED or score in self.normalised:
            direct = score.endswith("given_f")
            known = (
                union.by_source(np.maximum, union.columns("of_count_f")) if direct else of_target
            )
            assert known is not None
            contexts = known if self.method == COUNTED else known > 0
        if self.method == COUNTED:
            return union.columns("joint"), contexts
        return np.where(union.has, self.unsmoothed(union, score), self.missing), contexts

    def unsmoothed(self, union: PairUnion, score: str) -> Array:
        """[models, pairs]: each model's score, but by its counts if it is to be smoothed anew."""
        if self.smoothing.method == "none" or score not in CONTEXTS:
            return union.columns(score)
        return union.columns("joint") / (union.columns(f"of_{CONTEXTS[score]}") + TINY)


def combine_tables(
    job: Job, work: Combination, ranges: Sequence[Range], tables: Sequence[StoredTable], model: Path
) -> tuple[StoredTable, ...]:
    """Write these tables of the combination into the folder `model`."""
    method = work.smoothing.method
    by_target = work.method == COUNTED or any(s.endswith("given_e") for s in work.normalised)
    if work.phrases and (by_target or method not in ("none", "discount")):
        rows = sum(table.stored.entries for table in work.phrases)
        targets = TargetSums.start(job, len(ranges), rows, 2 * len(work.models) + 1)
        frequencies = job.run("Reading counts", partial(_send, work, targets), list(ranges))
        targets.add_up(job)
        smoothing = Smoothing.fitted(method, np.sum(frequencies, axis=0))
        work = replace(work, targets=targets, smoothing=smoothing)
    else:  # these need no figure of the whole table
        work = replace(work, smoothing=Smoothing.fitted(method, count_of_counts(np.ones(1))))
    return stored_tables.write_merged(job, partial(_combined, work), ranges, tables, model)


def with_words(work: Combination, words: WordCounts, model: Path) -> Combination:
    """Store the lexicon of the weighted word counts, and take the lexical weights from it."""
    inverse, direct = (work.weights[s] @ words.counts[: len(work.models)] for s in LEXICAL)
    shares = words.shares(direct, words.source), words.shares(inverse, words.target)
    columns = {"count": direct, "p_e_given_f": shares[0], "p_f_given_e": shares[1]}
    words.store(model / "store/lexicon", columns)
    return replace(work, words=(words.vocabulary, words.table("combined", *shares)))


def _send(work: Combination, targets: TargetSums, rows: Range) -> Array:
    """Send a range's c(e) to be summed by target phrase. Returns its `count_of_counts`."""
    union = PairUnion(work.read(rows))
    figures = np.vstack([union.columns("of_count_e"), union.has, np.ones(len(union))])
    targets.send(rows.number, union.pairs["target"], figures)
    return count_of_counts(union.columns("joint").sum(axis=0))


def _combined(work: Combination, rows: Range) -> Parts:
    """Compute one range of the combined tables."""
    parts, repeats = {}, 0
    frames = work.read(rows, "links", "tail", *COUNTS)
    if frames:
        union = PairUnion(frames)
        parts["phrases"], repeats = _phrases(work, union, rows.number), union.repeats
    if model := work.orientations:
        frames = work.read_reordering(rows, frames)
        frames.insert(0, frames.pop(work.reordering_of or 0))
        union = PairUnion(frames)
        parts[REORDERING] = _reordering(work, union, model)
    return parts, repeats


def _phrases(work: Combination, union: PairUnion, number: int) -> pl.DataFrame:
    scores, models = work.scores, len(work.models)
    fields = ("links",) * work.has_links + COUNTS * work.has_counts + ("tail",)
    frame = union.pairs.hstack(union.first(*scores, *fields))
    of_target = partners = None
    if work.targets:
        sums = work.targets.receive(number)
        of_target = sums[:models] / np.maximum(sums[models:-1], 1)  # all its rows state the same
        partners = sums[-1] * union.by_source(np.add, np.ones(len(union)))

    new, origin = {}, union.has.argmax(axis=0)
    if work.weights:
        for score in scores:
            if (work.words and score in LEXICAL) or (work.rewrites and score not in PHRASE_SCORES):
                continue
            weights = work.weights[score if score in PHRASE_SCORES else "p_e_given_f"]
            above, below = (weights @ term for term in work.terms(union, score, of_target))
            new[score] = above / below
            if work.method == COUNTED and score in CONTEXTS:
                new |= {CONTEXTS[score]: below, "count_fe": above}
    if work.smoothing.method != "none":
        plain = union.columns("joint").sum(axis=0)
        factor = work.smoothing.apply(plain, 0.0 if partners is None else partners) / plain
        for score in (score for score in CONTEXTS if score in scores):
            if score not in new:
                new[score] = work.unsmoothed(union, score)[origin, np.arange(len(union))]
            new[score] = new[score] * factor
    if work.words:
        vocabulary, table = work.words
        fresh = table.weights(*vocabulary.encoded(frame))
        new |= {s: values for s, values in zip(LEXICAL, fresh, strict=True) if s in scores}
    for k, name in enumerate(work.provenance, 1):
        new[name] = np.where(origin == k, _PROVENANCE, 1)
    columns = {n: (printed if n in PHRASE_SCORES else six_digits)(v) for n, v in new.items()}
    old = stored_tables.base_columns(union, columns, fill=work.fill_base) if work.rewrites else {}
    return frame.with_columns(**columns, **old)


def _reordering(work: Combination, union: PairUnion, model: ReorderingModel) -> pl.DataFrame:
    if not work.weights or work.reordering_of is not None:
        return union.pairs.hstack(union.first(*model.columns))
    weights, counts = work.weights[REORDERING], union.columns("joint")
    shares = union.blocks(model.columns)
    if work.method == COUNTED:
        each = [
            stored_tables.orientation_counts(s, c, model)
            for s, c in zip(shares, counts, strict=True)
        ]
        sizes = None if work.smoothing.method == "none" else counts.sum(axis=0)
        mixed = stored_tables.orientation_shares(np.tensordot(weights, each, 1), model, sizes)
    else:
        mixed = printed(stored_tables.by_direction(np.tensordot(weights, shares, 1), model))
    columns = dict(zip(model.columns, mixed, strict=True))
    old = stored_tables.base_columns(union, columns, fill=work.fill_base) if work.rewrites else {}
    return union.pairs.with_columns(**columns, **old)
