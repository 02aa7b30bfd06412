"""Adapting every table of a system, each as if it were the only one, and adding n-gram models."""

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ldpt.corpus.reading import Corpora
from ldpt.domains.adapted_model import in_domain_pairs
from ldpt.domains.em.records import write_records
from ldpt.domains.em.sentence_sets import Domain
from ldpt.domains.em.settings import EmSettings
from ldpt.domains.em.weighting import SentenceWeights, learn_weights
from ldpt.domains.phrase_relevance import relevance_in_mix
from ldpt.domains.rewrite.old_tables import OldTable, OldTables
from ldpt.domains.rewrite.table_rewriter import RewriteSettings, TableRewriter
from ldpt.domains.seeds import Seeds
from ldpt.lm.estimation import estimate
from ldpt.runtime.jobs import Job
from ldpt.store.language_models import IN_DOMAIN_FILE
from ldpt.store.manifest import LanguageModel, Manifest
from ldpt.store.sequence_models import (
    CLASS_TABLE,
    FILES,
    OPERATIONS,
    extend_class_table,
    write_sequence_models,
)
from ldpt.tables.layout import StoredTable
from ldpt.tables.merge.stored_tables import ModelTables
from ldpt.tables.settings import TableSettings
from ldpt.tables.train.index import PhraseIndex, build_index

IN_DOMAIN_LM = LanguageModel(path=IN_DOMAIN_FILE, order=4)


@dataclass(frozen=True, slots=True)
class NewTable:
    """What has become of one table."""

    old: OldTable
    stored: tuple[StoredTable, ...]  # with added scores, a reordering table's old ones come second
    summary: dict[str, Any]


@dataclass(slots=True)
class SystemRewriter:
    """Writes the tables into `folder`. They share the corpora, and what EM learns from them."""

    job: Job
    name: str  # the system's, for messages
    seeds: Seeds
    read: Corpora
    settings: RewriteSettings
    folder: Path
    domain: Domain
    _is_trial: bool = False  # it writes a model to tune, and not the one to keep
    _indexes: dict[str, PhraseIndex] = field(default_factory=dict)  # by the type of reordering
    _weights: SentenceWeights | None = None

    def write_tables(self, old: OldTables) -> list[NewTable]:
        """The new phrase tables and then the new reordering tables, in the order of the old."""
        written: dict[int, NewTable] = {}
        numbers = {id(t): k for kind in (old.phrases, old.reordering) for k, t in enumerate(kind)}
        for phrases in old.phrases:
            partners: list[OldTable | None] = [*old.reordering_for(phrases)]
            for reordering in partners or [None]:
                lexicon = old.lexicon if phrases is old.phrases[0] else None
                orientations = reordering.imported if reordering else None
                tables = ModelTables(phrases.imported, orientations, lexicon)
                part = self.folder / ".part"
                stored, summary = self._rewrite(tables, part, is_first=not written)
                for table, own in ((phrases, stored[:1]), (reordering, stored[1:])):
                    if table and id(table) not in written:
                        moved = self._move(part, own, numbers[id(table)])
                        written[id(table)] = NewTable(table, moved, summary)
                shutil.rmtree(part)
        return [written[id(table)] for table in (*old.phrases, *old.reordering)]

    def write_language_model(self) -> tuple[LanguageModel, ...]:
        """Write a model of the in-domain target text, if there is any. Call it after the tables."""
        target, chosen = self.read.bitext.target, np.zeros(1)
        if self._weights:
            stand_ins = 0 if len(self.domain.sample_on(target)) else len(self.domain.sample)
            chosen = in_domain_pairs(self._weights.posteriors, self._weights.weights, stand_ins)
        weights = self.seeds.sentence_sets(self.read).weights(chosen, self.domain.own)
        if self.settings.tables_only or not target.word_counts(weights).any():
            return ()
        texts, file = [(target, weights)], self.folder / IN_DOMAIN_LM.path
        estimate(self.job, texts, file, order=IN_DOMAIN_LM.order, stage="lm.in-domain")
        return (IN_DOMAIN_LM,)

    def write_sequence_models(self) -> tuple[str, ...]:
        """Write the models of operations and classes, of the seed and of any weighted corpus."""
        files = (FILES if self.settings.classes else (OPERATIONS,)) * self.settings.operations
        of_mix = self._weights.weights if self._weights else 0
        weights = self.seeds.sentence_sets(self.read).weights(of_mix, self.domain.seed)
        write_sequence_models(self.job, self.read.bitext, weights, self.folder, files)
        if CLASS_TABLE in files:
            extend_class_table(self.folder / CLASS_TABLE, self.folder)
        return files

    def write_without_held_out(self, old: OldTables, folder: Path) -> Manifest:
        """Write what tuning needs of a model that lacks the held-out part of the seed."""
        job, rest = self.job.within("trial"), replace(self.domain, seed=self.domain.training)
        trial = replace(self, job=job, folder=folder, domain=rest, _is_trial=True)
        tables = tuple(stored for table in trial.write_tables(old) for stored in table.stored)
        trial.write_language_model()
        trial.write_sequence_models()
        return Manifest(command="rewrite", source=None, target=None, tables=tables)

    def _rewrite(
        self, old: ModelTables, part: Path, *, is_first: bool
    ) -> tuple[tuple[StoredTable, ...], dict[str, Any]]:
        """Rewrite a phrase table and perhaps a reordering table into the folder `part`."""
        assert old.phrases
        model = old.reordering and old.reordering.stored.reordering
        tables = replace(self.settings.tables, reordering=model or "none")
        index, settings = self._index(tables), replace(self.settings, tables=tables)
        part.mkdir()
        rewriter = TableRewriter(self.job, index, self.domain, settings, part)
        if not (self.seeds.mix or old.phrases.has_counts):
            return rewriter.by_interpolation(old)
        recount, learnt = None, {}
        if self.seeds.mix:
            weights = self._sentence_weights(index)
            recount = relevance_in_mix(self.job, index, weights.weights, tables)
            learnt = weights.summary
        stored, summary, common_words = rewriter.by_relevance(old, recount)
        if is_first and not self._is_trial:
            self.seeds.check_against(self.read, self.name, common_words)
            for file in (*part.glob("lex.*"), part / "store/lexicon"):
                self._rename(file, self.folder / file.relative_to(part))
        return stored, summary | learnt

    def _index(self, tables: TableSettings) -> PhraseIndex:
        """The phrase index of the corpora. Each type of reordering model needs one of its own."""
        kind = tables.reordering_type
        if kind not in self._indexes:
            job = self.job.within(kind)
            self._indexes[kind] = build_index(job, self.read.bitext, tables.max_phrase_length, kind)
        return self._indexes[kind]

    def _sentence_weights(self, index: PhraseIndex) -> SentenceWeights:
        """Run EM on the system's corpus, the first time that it is needed."""
        if self._weights is None:
            job, read, seeds = self.job, self.read, self.seeds
            sets = seeds.sentence_sets(read)
            (self._weights,) = learn_weights(job, index, sets, EmSettings())
            seed = seeds.seed_rows(read, "")
            write_records(job, read.bitext, self._weights, seed, self.folder / "store")
        return self._weights

    def _move(
        self, part: Path, tables: tuple[StoredTable, ...], number: int
    ) -> tuple[StoredTable, ...]:
        """Move one table into the model. From the second on, its names get its number."""
        suffix = f"-{number + 1}" if number else ""
        moved = tuple(
            replace(t, name=t.name + suffix, file=t.file.replace("-table", f"-table{suffix}", 1))
            for t in tables
        )
        self._rename(part / "store" / tables[0].name, self.folder / "store" / moved[0].name)
        for before, after in zip(tables, moved, strict=True):
            self._rename(part / before.file, self.folder / after.file)
        return moved

    @staticmethod
    def _rename(old: Path, new: Path) -> None:
        new.parent.mkdir(exist_ok=True)
        old.rename(new)
