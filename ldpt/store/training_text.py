"""The text that the models behind an ini were made from, as far as they store it."""

from pathlib import Path

import polars as pl

from ldpt.corpus.known_pairs import TrainingText
from ldpt.moses.ini import Ini
from ldpt.moses.system import system_files
from ldpt.store.integrity import parts_on_disk
from ldpt.store.manifest import MANIFEST, Manifest
from ldpt.store.model import Model


def manifests_of(ini: Ini | None) -> dict[Path, Manifest]:
    """Those of the models whose files an ini names, by their folders."""
    folders = dict.fromkeys(file.parent for file in system_files(ini)[1:]) if ini else {}
    return {folder: Manifest.read(folder) for folder in folders if (folder / MANIFEST).is_file()}


def training_text(ini: Ini | None) -> TrainingText:
    """The stored seeds and mixes of those models, and the checksums of what `train` read."""
    manifests = manifests_of(ini)

    def frames(name: str) -> list[pl.LazyFrame]:
        return [Model(folder)._frame(name) for folder in manifests if parts_on_disk(folder, name)]

    trained = (corpus for m in manifests.values() if m.command == "train" for corpus in m.inputs)
    checksums = {file["sha256"] for corpus in trained for file in corpus.get("files", ())}
    return TrainingText(frames("seed"), frames("sentences"), checksums)
