"""The stored tables that `combine` and `rewrite` work on: a system's, and a small corpus's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ldpt.corpus.known_pairs import TrainingText
from ldpt.corpus.options import CorpusOptions
from ldpt.moses import paths
from ldpt.moses.system import MosesSystem, TextTable, find_system
from ldpt.runtime.files import StrPath
from ldpt.runtime.inventory import damage
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import log
from ldpt.store.corrections import CorrectionStore
from ldpt.store.integrity import has_store, parts_on_disk, warn_of_changed_text
from ldpt.store.manifest import LanguageModel, Manifest
from ldpt.store.model import Model
from ldpt.store.moses_import import store_system
from ldpt.store.user_lm import users_model
from ldpt.system.system import System
from ldpt.tables.layout import StoredTable
from ldpt.tables.merge.stored_tables import ModelTables
from ldpt.tables.settings import Adaptation, TableSettings
from ldpt.tables.train.building import build_tables
from ldpt.tables.train.index import PhraseIndex
from ldpt.text.compatibility import Languages, check_languages
from ldpt.text.preprocessing import Preprocessing

Given = Model | StrPath | Sequence[StrPath]  # a model, an ini, a folder, a table or some tables


@dataclass(frozen=True, slots=True)
class InputSystem:
    """A system given to `combine` or `rewrite`. An ldpt model's store is read, not its text."""

    system: MosesSystem  # with only its first phrase table and its first reordering table
    whole: MosesSystem
    model: Model | None = None
    intact: bool = False  # the text is still that of the model's store

    @classmethod
    def of(cls, given: Given) -> "InputSystem":
        """Find the system's first phrase and reordering table, and the model that holds them."""
        whole = find_system(given.path if isinstance(given, Model) else given)
        system = replace(whole, tables=_first_of_each_kind(whole), unread=_others(whole))
        folder = system.tables[0].path.parent if system.tables else None
        if folder is None or not has_store(folder):
            return cls(system, whole)
        warn_of_changed_text(folder)
        if not system.ini:
            return cls(system, whole)
        model = Model(folder)
        stored = _stored_twins(system, model.manifest)
        intact = len(stored) == len(system.tables) and all(
            text.path.parent == folder
            and _is_unchanged(text.path, model)
            and len(text.scores or ()) == len(table.layout.scores)
            for text, table in zip(system.tables, stored, strict=True)
        )
        return cls(system, whole, model, intact)

    @property
    def name(self) -> Path:
        return self.system.ini.path if self.system.ini else self.system.files[0]

    @property
    def opened(self) -> System | None:
        """The whole system, if it has an ini."""
        return System(self.whole.ini) if self.whole.ini else None

    @property
    def training_text(self) -> TrainingText:
        return self.opened.training_text if self.opened else TrainingText()

    def has_counted(self, corpus: dict[str, Any]) -> bool:
        """Whether ldpt made it from the files of this record of an input."""
        records = self.model.manifest.inputs if self.model else []
        own = {f["sha256"] for r in records if r.get("role") != "dev" for f in r.get("files", ())}
        files = {file["sha256"] for file in corpus.get("files", ())} - {None}
        return bool(files) and files <= {*own, *self.training_text.checksums}

    def warn_of_what_stays(self, *, is_joined_anew: bool = False) -> None:
        """Say what a model that is made from its tables will lack."""
        if not ((system := self.opened) and system.home):
            return
        if CorrectionStore(system.home).all():
            log.warning(
                "The corrections of %s are not carried over. `ldpt learn --list` gives them.",
                system.home,
            )
        if system.joining and not is_joined_anew:
            log.warning(
                "The other translator of %s is not carried over. Join it again with `ldpt tune` "
                "and --teacher or --dev-drafts.",
                system.home,
            )

    @property
    def preprocessing(self) -> Preprocessing | None:
        return self.opened.preprocessing if self.opened else None

    @property
    def languages(self) -> Languages:
        record = self.preprocessing or Preprocessing()
        return self.model.manifest.languages if self.model else (record.source, record.target)

    @property
    def language_models(self) -> tuple[LanguageModel, ...]:
        """Those of the ini's KenLM models of words that are on this machine."""
        ini = self.system.ini
        features = ini.of_type("KENLM") if ini else []
        return tuple(
            LanguageModel(path=str(paths.locate(feature)), order=feature.integer("order"))
            if "order" in feature.options
            else users_model(paths.locate(feature))
            for feature in features
            if feature.is_of_words and paths.search(feature.value.path, feature.option("path"))
        )

    def reading(self, options: CorpusOptions) -> CorpusOptions:
        """The options for text that goes to this system, with its languages if they are known."""
        given = options.source, options.target
        check_languages(self.name, self.languages, "the command", given)
        if self.model:
            own = self.model.manifest.source, self.model.manifest.target
            source, target = options.source or own[0], options.target or own[1]
            options = replace(options, source=source, target=target)
        return options.following(self.preprocessing)

    def tables(self, job: Job, scratch: str) -> ModelTables:
        """Open the tables. Those that exist only as text are imported into the folder `scratch`."""
        own = None
        if self.model:
            stored = _stored_twins(self.system, self.model.manifest) if self.intact else []
            lexicon = ["lexicon"] * bool(parts_on_disk(self.model.path, "lexicon"))
            for frame in (*(table.name for table in stored), *lexicon):
                self.model._parts(frame)  # verifies them
            own = ModelTables.of(self.model.path / "store", stored)
            if self.intact:
                return own
        folder, system = job.fresh_folder(scratch), self.system
        if own and own.lexicon:  # it has the counts, which the text has not
            system = replace(system, words={})
        read = ModelTables.of(folder / "store", store_system(job, system, folder))
        return replace(read, lexicon=(own and own.lexicon) or read.lexicon)


def counted_tables(
    job: Job,
    index: PhraseIndex,
    rows: Array,
    settings: TableSettings,
    scratch: str,
    weights: Array | None = None,
) -> ModelTables:
    """Count unsmoothed tables from some rows of the corpus. With `weights`, they are adapted."""
    folder, of_all = job.fresh_folder(scratch), np.zeros(len(index.bitext))
    of_all[rows] = 1 if weights is None else weights
    adaptation = None if weights is None else Adaptation()
    plain = replace(settings, smoothing="none")
    built = build_tables(job, index, of_all, plain, adaptation, folder, text=False)
    return ModelTables.of(folder / "store", built.tables)


def _is_unchanged(text: Path, model: Model) -> bool:
    record = model.manifest.files.get(text.name)
    return record is not None and damage(text, record) is None


def _stored_twins(system: MosesSystem, manifest: Manifest) -> list[StoredTable]:
    """The stored tables from which the system's text tables were printed."""
    return [t for text in system.tables for t in manifest.tables if t.file == text.path.name]


def _first_of_each_kind(system: MosesSystem) -> list[TextTable]:
    kinds = {table.reordering is None: table for table in reversed(system.tables)}
    return [kinds[kind] for kind in (True, False) if kind in kinds]


def _others(system: MosesSystem) -> list[str]:
    """Describe each part of the system that is not used."""
    used = _first_of_each_kind(system)
    return system.unread + [
        f"{table.feature.name if table.feature else table.path}: only the first "
        f"{'reordering' if table.reordering else 'phrase'} table of a system is used"
        for table in system.tables
        if table not in used
    ]
