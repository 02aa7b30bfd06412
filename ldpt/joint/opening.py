"""Opening whatever a user names as a joint model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ldpt.corpus.options import CorpusOptions
from ldpt.moses.paths import locate
from ldpt.nnjm import nplm
from ldpt.nnjm.arrays import DESCRIPTION
from ldpt.nnjm.for_moses.conversion import from_nplm
from ldpt.nnjm.network import Network
from ldpt.nnjm.storage import StoredModel
from ldpt.runtime.errors import InputError, LdptError, SettingsError
from ldpt.runtime.files import StrPath
from ldpt.system.system import System

MODEL_FOLDER = "nnjm"  # where `adapt --nnjm` keeps its joint model


@dataclass(frozen=True, slots=True)
class OpenedModel:
    """A model that a user named, with the files that an output must not overwrite."""

    name: str
    files: list[Path]
    stored: StoredModel

    @property
    def network(self) -> Network:
        """The model as one network, which a linear mixture is not."""
        if len(self.stored.networks) > 1:
            raise LdptError(
                f"{self.name} is a linear mixture, which can be scored but is no single network",
                "Use the models that it mixes, or `ldpt nnjm interpolate --method log-linear`.",
            )
        return self.stored.networks[0]


def open_model(model: StrPath) -> OpenedModel:
    """Open one of our folders, an export, an NPLM file, or a moses.ini that names a model."""
    path = Path(model)
    if (path / DESCRIPTION).is_file():
        return OpenedModel(str(path), [path / DESCRIPTION], StoredModel.read(path))
    if path.suffix == ".ini" or (path / "moses.ini").is_file():
        system, left_out = System.open(path), path / MODEL_FOLDER
        if not system.ini.of_type("BilingualNPLM") and (left_out / DESCRIPTION).is_file():
            return open_model(left_out)
        files = _named_in(system, path)
    elif path.is_file() or (path / nplm.MODEL_FILE).is_file():
        files = nplm.Files.find(path)
    else:
        raise InputError(
            path,
            None,
            "this is not a joint model" if path.exists() else "there is no such model",
            "Give a folder that `ldpt nnjm` wrote, an NPLM file, or a moses.ini that names one.",
        )
    known = CorpusOptions().following(files.preprocessing)
    stored = StoredModel(
        networks=(from_nplm(files),),
        source=known.source,
        target=known.target,
        preprocessing=files.preprocessing,
    )
    return OpenedModel(
        str(path), [path, files.path, files.source_vocab, files.target_vocab], stored
    )


def open_several(models: Sequence[StrPath]) -> list[OpenedModel]:
    """Open the two or more models that are to be fused or mixed."""
    if isinstance(models, str | os.PathLike) or len(models) < 2:
        raise SettingsError("two or more models are needed", "For one, use `ldpt nnjm finetune`.")
    return [open_model(model) for model in models]


def _named_in(system: System, path: Path) -> nplm.Files:
    """The one joint model of an ini: a BilingualNPLM feature, or all parts of one export."""
    features = system.ini.of_type("BilingualNPLM")
    paths = [locate(feature).resolve() for feature in features]
    if paths and paths[0].with_name(nplm.DESCRIPTION_FILE).is_file():
        export = nplm.Files.find(paths[0].parent)
        if paths in ([export.path], [part.path for part in export.features()]):
            return replace(export, preprocessing=system.preprocessing)
    if len(features) != 1:
        raise InputError(
            path,
            None,
            f"it has {len(features)} BilingualNPLM features",
            "Give an ini with exactly one joint model, or the NPLM file itself.",
        )
    feature = features[0]
    return nplm.Files(
        path=locate(feature),
        source_vocab=locate(feature, "source_vocab"),
        target_vocab=locate(feature, "target_vocab"),
        order=feature.integer("order"),
        source_window=feature.integer("source_window"),
        preprocessing=system.preprocessing,
    )


def options_for(models: Sequence[OpenedModel], options: CorpusOptions) -> CorpusOptions:
    """Read text as the models' own corpora were read. Refuse models of other languages."""
    for model in models:
        stored = model.stored
        source, target = options.source or stored.source, options.target or stored.target
        if (stored.source or source, stored.target or target) != (source, target):
            raise SettingsError(
                f"{model.name} translates {stored.source} to {stored.target}, "
                f"not {source} to {target}",
                "Give models of one language pair. -s and -t may be left out.",
            )
        options = replace(options, source=source, target=target)
    return options.following(next(filter(None, (m.stored.preprocessing for m in models)), None))
