"""The text that the models behind an ini were made from, as far as they store it."""

import polars as pl

from ldpt.corpus.known_pairs import TrainingText
from ldpt.moses.ini import Ini
from ldpt.moses.system import system_files
from ldpt.store.integrity import has_store, parts_on_disk
from ldpt.store.model import Model


def models_of(ini: Ini | None) -> list[Model]:
    """The models whose files an ini names."""
    folders = dict.fromkeys(file.parent for file in system_files(ini)[1:]) if ini else {}
    return [Model(folder) for folder in folders if has_store(folder)]


def training_text(ini: Ini | None) -> TrainingText:
    """The stored seeds and mixes of those models."""
    models = models_of(ini)

    def frames(name: str) -> list[pl.LazyFrame]:
        return [model._frame(name) for model in models if parts_on_disk(model.path, name)]

    return TrainingText(seed=frames("seed"), mix=frames("sentences"))
