"""Writing an adapted model again with further in-domain pairs, without EM or the mix's phrases."""

import shutil
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from ldpt.corpus.reading import Corpora
from ldpt.domains.adapted_model import in_domain_pairs
from ldpt.domains.em.records import write_sentences
from ldpt.domains.phrase_relevance import sample_evidence
from ldpt.domains.stored_text import StoredText
from ldpt.lm.arpa import read_unigrams
from ldpt.lm.estimation import estimate
from ldpt.lm.query import SPECIAL_WORDS
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import log
from ldpt.store.language_models import IN_DOMAIN_FILE
from ldpt.store.manifest import Manifest
from ldpt.store.model import Model
from ldpt.store.sequence_models import write_sequence_models
from ldpt.system.system import copy_files
from ldpt.tables.layout import StoredTable
from ldpt.tables.merge.adding import add_counts
from ldpt.tables.settings import Adaptation, TableSettings
from ldpt.tables.text.word_tables import write_word_tables
from ldpt.tables.train.building import build_tables
from ldpt.tables.train.index import build_index

T = TypeVar("T", TableSettings, Adaptation)

_KEPT_FOLDERS = ("store/sentences/", "store/history/", "store/monolingual/", "nnjm/", "nplm/")


@dataclass(frozen=True, slots=True)
class UpdatedModelWriter:
    """Writes into `folder`. The bitext has the mix, the seed, the new pairs and any lone text."""

    job: Job
    old: Model
    stored: StoredText
    read: Corpora
    new: range  # the rows of the new pairs
    folder: Path

    def write(self) -> Manifest:
        """Write all but the ini, the memory and the manifest, and return the manifest."""
        old, seed = self.old.manifest, range(len(self.stored.weights), self.new.stop)
        for name in old.files:
            if name.startswith(_KEPT_FOLDERS):
                copy_files(self.old.file(name), self.folder / name)
        write_sentences(self.job, self.read.bitext, seed, None, self.folder / "store/seed")
        self._write_language_models()
        weights = self._weights(self.stored.weights)
        write_sequence_models(self.job, self.read.bitext, weights, self.folder, old.sequence_models)
        added: list[dict[str, Any]] = [
            record | {"role": "update"}
            for record, rows in zip(self.read.inputs, self.read.rows, strict=True)
            if rows.start in self.new
        ]
        total = old.summary.get("added_pairs", 0) + sum(record["pairs"] for record in added)
        return Manifest(
            command="update",
            source=old.source,
            target=old.target,
            tables=self._write_tables(),
            language_models=old.language_models,
            sequence_models=old.sequence_models,
            settings=old.settings,
            inputs=[*old.inputs, *added],
            preprocessing=old.preprocessing,
            summary=old.summary | {"added_pairs": total},
        )

    def _weights(self, of_mix: Array | float, *, lone_text: bool = False) -> Array:
        """[rows]: these for the mix, and 1 for the seed, the new pairs and perhaps lone text."""
        weights = np.ones(len(self.read.bitext))
        weights[: len(self.stored.weights)], weights[self.new.stop :] = of_mix, lone_text
        return weights

    def _settings(self, kind: type[T]) -> T:
        stated: dict[str, Any] = self.old.manifest.settings
        return kind(**{field.name: stated[field.name] for field in fields(kind)})

    def _write_language_models(self) -> None:
        stored, target = self.stored, self.read.bitext.target
        roles = {record.get("role") for record in self.old.manifest.inputs}
        stand_ins = 0 if roles & {"seed", "target-text"} else len(self.read.bitext) - self.new.stop
        for model in self.old.manifest.language_models:
            if Path(model.path).is_absolute():
                log.warning("%s is your own language model, so it stays as it is.", model.path)
            elif model.path != IN_DOMAIN_FILE and self._has_further_text(model.path):
                log.warning(
                    "%s stays as it is: it has --lm-text, which a model does not store.", model.path
                )
                copy_files(self.old.file(model.path), self.folder / model.path)
            else:
                chosen = in_domain_pairs(stored.posteriors, stored.weights, stand_ins)
                weights = self._weights(
                    chosen if model.path == IN_DOMAIN_FILE else 1, lone_text=True
                )
                file = self.folder / model.path
                estimate(self.job, [(target, weights)], file, order=model.order, stage=model.path)

    def _has_further_text(self, file: str) -> bool:
        """Whether a language model had --lm-text. In format 1, only its words can tell."""
        if "lm_text" in (settings := self.old.manifest.settings):
            return settings["lm_text"]
        known = pl.Series([*SPECIAL_WORDS, *self.read.bitext.target.words()]).implode()
        return not read_unigrams(self.old.file(file)).is_in(known).all()

    def _write_tables(self) -> tuple[StoredTable, ...]:
        """Count the phrases of the new pairs, with word tables of all the text, and add them."""
        job, bitext, tables = self.job, self.read.bitext, self.old.manifest.tables
        settings, adaptation = self._settings(TableSettings), self._settings(Adaptation)
        index = build_index(
            job, bitext, settings.max_phrase_length, settings.reordering_type, self.new.start
        )
        weights, scratch = self._weights(self.stored.weights), job.fresh_folder("new-tables")
        evidence = sample_evidence(
            bitext, weights, self._weights(0), self._weights(0, lone_text=True), adaptation
        )
        plain = replace(settings, smoothing="none")
        build_tables(job, index, weights, plain, adaptation, scratch, text=False, evidence=evidence)
        shutil.move(scratch / "store/lexicon", self.folder / "store/lexicon")
        write_word_tables(job, self.folder / "store/lexicon", self.folder)
        for table in tables:
            self.old._parts(table.name)  # verifies them
        stores = self.old.path / "store", scratch / "store"
        return add_counts(job, stores, tables, settings, adaptation, self.folder)
