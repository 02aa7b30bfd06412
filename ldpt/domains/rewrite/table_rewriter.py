"""Adapting one phrase table with its reordering table, in the best way that the inputs allow.

With the corpus, entries are weighted by the relevance of their sentences. With only counts in the
table, they are weighted by their words. A table without counts is interpolated with the seed's.
"""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ldpt.bitext import Side
from ldpt.domains.combine.mixture_weights import with_weights
from ldpt.domains.em.sentence_sets import Domain
from ldpt.domains.rewrite.phrase_relevance_from_words import (
    FittedRelevance,
    SeedTables,
    learn_relevance,
)
from ldpt.domains.seeds import WordsBySide
from ldpt.runtime.errors import SettingsError, check_choice
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.system.input_tables import counted_tables
from ldpt.tables.layout import EVIDENCE_SCORES, NULL, PHRASE_SCORES, LineLayout, StoredTable, base
from ldpt.tables.merge.combining import LINEAR, Combination, combine_tables
from ldpt.tables.merge.reweighting import Rewriting, rewrite_tables, with_counts
from ldpt.tables.merge.stored_tables import ModelTables, described, ranges_of
from ldpt.tables.merge.table_statistics import empty_tail, typical_scores
from ldpt.tables.settings import EVIDENCE, SCORES, TableSettings
from ldpt.tables.smoothing import Smoothing
from ldpt.tables.text.word_tables import write_word_tables
from ldpt.tables.train.index import PhraseIndex
from ldpt.tables.train.views import regroup

_COMPARED_WORDS = 20_000  # the system's commonest, for the quick checks


@dataclass(frozen=True, slots=True, kw_only=True)
class RewriteSettings:
    """The checked options of `rewrite` that decide what it writes."""

    tables: TableSettings
    scores: str
    add_seed: bool  # the seed's new phrase pairs are added
    tables_only: bool  # the ini keeps its features and weights
    operations: bool  # an operation sequence model is wanted
    classes: bool = False  # beside the model of operations

    def __post_init__(self) -> None:
        check_choice("--scores", self.scores, (EVIDENCE, *SCORES))
        if self.tables_only and self.scores != "replace":
            raise SettingsError(
                f"--scores {self.scores} adds weights to the ini, which --tables-only keeps",
                "Give one of the two options.",
            )

    @property
    def add_scores(self) -> bool:
        """Whether the new scores stand beside the old ones."""
        return self.scores == "add"


@dataclass(frozen=True, slots=True)
class TableRewriter:
    """Writes the adapted tables into `folder`. A method returns them, and a summary."""

    job: Job
    index: PhraseIndex
    domain: Domain
    settings: RewriteSettings
    folder: Path

    def by_relevance(
        self, old: ModelTables, recount: ModelTables | None
    ) -> tuple[tuple[StoredTable, ...], dict[str, Any], WordsBySide]:
        """Count each entry anew: its count in the seed plus its old count times its relevance.

        `recount` has the weighted tables of the system's corpus, if that was given. The last
        result is the system's commonest words.
        """
        job, store = self.job, self.folder / "store"
        tables = self._described(old, evidence=self.settings.scores == EVIDENCE)
        sample = self._sample(old)
        assert old.phrases
        if recount and recount.phrases and not old.phrases.has_counts:
            counted = with_counts(job, old.phrases, recount.phrases, ranges_of(job, old, recount))
            old = replace(old, phrases=counted)
        ranges = ranges_of(job, old, sample.seed, recount)
        fitted = learn_relevance(job, old, sample, recount, ranges, store)
        common_words = _common_words(fitted)
        write_word_tables(job, store / "lexicon", self.folder)
        work = Rewriting(
            old=old,
            seed=sample.seed,
            recount=recount,
            estimate=fitted.relevance,
            own_smoothing=fitted.smoothing,
            add_seed=self.settings.add_seed,
            fill_base=self.settings.add_scores,
            evidence={*EVIDENCE_SCORES} <= {*tables[0].layout.scores},
            smoothing=Smoothing(self.settings.tables.smoothing),
        )
        bits = {"cross_entropy_before": fitted.fit.before, "cross_entropy_after": fitted.fit.after}
        was_smoothed = fitted.smoothing.present
        del fitted  # its word counts are large
        written, totals = rewrite_tables(job, work, ranges, tables, self.folder)
        summary = bits | {
            "method": "sentences" if recount else "words",
            "was_smoothed": was_smoothed,
            "added": totals.added,
            "mean_weight": float(totals.weighted / totals.plain),
            "recounted": totals.recounted / totals.entries,
        }
        return written, summary, common_words

    def by_interpolation(self, old: ModelTables) -> tuple[tuple[StoredTable, ...], dict[str, Any]]:
        """Without counts there is nothing to weigh: mix the table with the seed's."""
        sample = self._sample(old)
        ranges = ranges_of(self.job, old, sample.seed, sample.training, sample.held_out)
        work = Combination(
            models=[old, sample.training],
            method=LINEAR,
            normalised=PHRASE_SCORES,
            rewrites=True,
            fill_base=self.settings.add_scores,
            only_known=not self.settings.add_seed,
        )
        work, summary = with_weights(self.job, work, None, sample.held_out, ranges)
        work = replace(work, models=[old, sample.seed])
        written = combine_tables(self.job, work, ranges, self._described(old), self.folder)
        added = max(written[0].entries - (old.phrases.stored.entries if old.phrases else 0), 0)
        return written, summary | {"method": "interpolation", "added": added}

    def _sample(self, old: ModelTables) -> SeedTables:
        """The seed's tables, in the form of the old ones. Further scores get typical values."""
        assert old.phrases
        scores = old.phrases.scores
        typical = typical_scores(old.phrases, [s for s in scores if s not in PHRASE_SCORES])
        tail = {"tail": empty_tail(old.phrases)}

        def counted(name: str) -> ModelTables:
            rows = getattr(self.domain, name)
            tables = counted_tables(self.job, self.index, rows, self.settings.tables, name)
            assert tables.phrases
            layout = replace(tables.phrases.stored.layout, scores=scores)
            phrases = replace(tables.phrases, stored=replace(tables.phrases.stored, layout=layout))
            return replace(tables, phrases=phrases.giving(typical | tail))

        seed = counted("seed")
        whole = len(self.domain.training) == len(self.domain.seed)
        sides = self.index.bitext.source, self.index.bitext.target
        words = [_word_counts(side, self.domain.monolingual) for side in sides]
        return SeedTables(seed, seed if whole else counted("training"), counted("held_out"), words)

    def _described(self, old: ModelTables, *, evidence: bool = False) -> list[StoredTable]:
        """The new tables. Added scores follow all old ones, or fill a second reordering table."""
        assert old.phrases
        layout = replace(old.phrases.stored.layout, tail="")
        if self.settings.add_scores:
            new = [score for score in layout.scores if score in PHRASE_SCORES]
            kept = (f"base_{score}" if score in new else score for score in layout.scores)
            layout = replace(layout, scores=(*kept, *new))
        if evidence:  # a table that has them already gets new values
            layout = replace(layout, scores=(*dict.fromkeys((*layout.scores, *EVIDENCE_SCORES)),))
        tables = [described("phrases", layout)]
        if old.reordering:
            name, columns = old.reordering.stored.reordering, old.reordering.scores
            tables.append(described("reordering", LineLayout(columns), name))
            if self.settings.add_scores:
                file, layout = f"reordering-table.base.{name}.gz", LineLayout(base(*columns))
                tables.append(replace(tables[-1], file=file, layout=layout))
        return tables


def _word_counts(side: Side, rows: Array) -> pl.DataFrame:
    """Each word of these rows of a side, and its count."""
    counts = np.bincount(regroup(side.tokens, side.offsets, rows)[0])
    ids = np.flatnonzero(counts)
    words = pl.Series(side.words() if len(ids) else [], dtype=pl.String).gather(ids)
    return pl.DataFrame({"word": words, "count": counts[ids]})


def _common_words(fitted: FittedRelevance) -> WordsBySide:
    words, sides = fitted.words, []
    for side in (words.source, words.target):
        totals = words.totals(fitted.old_words, side)[:-1].round().astype(int)
        common = np.argsort(-totals, kind="stable")[:_COMPARED_WORDS]
        spelt = words.vocabulary.words.take(common).to_pylist()
        sides.append(+Counter(dict(zip(spelt, totals[common].tolist(), strict=True))))
        del sides[-1][NULL]
    return sides[0], sides[1]
