"""A stored model as the files of a Moses system, perhaps filtered to a text or pruned."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ldpt.analysis import queries
from ldpt.decode.input_phrases import input_phrases
from ldpt.moses.folders import INI_FILE
from ldpt.moses.ini import Ini
from ldpt.moses.ini_syntax import Feature
from ldpt.moses.paths import search, spell
from ldpt.moses.system import pointed_at, system_files
from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath
from ldpt.runtime.inventory import warn_if_changed
from ldpt.runtime.jobs import Job
from ldpt.runtime.progress import log
from ldpt.store.joint_features import EXPORT_FOLDER
from ldpt.store.model import Model
from ldpt.tables.parts import write_part, write_text
from ldpt.tables.text.pruning import Pruning, write_pruned
from ldpt.tables.text.word_tables import write_word_tables
from ldpt.text.messages import take_apart
from ldpt.text.preprocessing import RAW_VERSION, Preprocessing
from ldpt.text.preprocessor import Preprocessor
from ldpt.translation.requests import Request

_INPUT_LINES = 2_000  # cut into phrases at a time


def check_prunable(model: Model) -> None:
    """Refuse a model that has no p(e|f) to prune by."""
    for table in model.manifest.tables:
        if table.reordering is None:
            queries.require(model, table.name, "p_e_given_f", "Export it without pruning.")
    if model.manifest.table("phrases") is None:
        raise InputError(model.path, None, "it has no phrase table to prune by", "Import it too.")


def store_phrases(
    job: Job, name: StrPath, messages: Iterable[Request], record: Preprocessing | None
) -> Path:
    """Write the phrases of a source text as Parquet parts for `Pruning`, and return the folder."""
    folder, sentences = job.fresh_folder("input"), filter(None, _decoded_forms(messages, record))
    number = 0
    while batch := list(islice(sentences, _INPUT_LINES)):
        write_part(input_phrases(batch).to_frame(), folder, number)
        number += 1
    if not number:
        raise InputError(name, None, "it has no word to filter by", "Give the text to translate.")
    return folder


def _decoded_forms(
    messages: Iterable[Request], record: Preprocessing | None
) -> Iterator[list[str]]:
    """The tokens that the decoder may get for each: as a line, or taken apart as a message."""
    as_line = Preprocessor(record, "source")
    as_message = Preprocessor(record and replace(record, version=RAW_VERSION), "source")
    for request in messages:
        syntax = request.syntax._replace(protect=as_message.syntax.protect)
        for text in dict.fromkeys(request.sources):
            tokens = as_line.tokenise(text.replace("\n", " ")).replace("\t", " ")
            yield list(filter(None, tokens.split(" ")))
            if record and record.tokenise:
                message = take_apart(text, as_message.language, syntax, request.keys)
                yield from (as_message.words(segment.tokens) for segment in message.segments)


def write_tables(job: Job, model: Model, pruning: Pruning, folder: Path) -> dict[str, int]:
    """Print the phrase and reordering tables, and return the number of entries in each file."""
    tables, stored = model.manifest.tables, model.path / "store"
    for table in tables:
        model._parts(table.name)  # verifies them
    if pruning == Pruning():
        for table in tables:
            write_text(job, stored / table.name, table.layout, folder / table.file)
        return {table.file: table.entries for table in tables}
    kept = write_pruned(job, stored, tables, pruning, folder)
    for table, rows in zip(tables, kept, strict=True):
        say = log.info if rows else log.warning
        say("%s keeps %s of %s entries.", table.file, f"{rows:,}", f"{table.entries:,}")
    return {table.file: rows for table, rows in zip(tables, kept, strict=True)}


def named_files(model: Model) -> list[Path]:
    """The files that a model's moses.ini names. Some may be the user's, outside the model."""
    try:
        return system_files(Ini.read(model.path / INI_FILE, as_written=True))
    except InputError:
        return []  # only an export for Moses needs the ini, and it reports the fault


def write_other_files(job: Job, model: Model, folder: Path, output: StrPath) -> None:
    """Write the word tables, the model's own language and joint models, and its moses.ini.

    `folder` is the draft that will be renamed to `output`. The ini keeps any tuned weights.
    """
    if queries.has_frame(model, "lexicon"):
        write_word_tables(job, model._parts("lexicon")[0].parent, folder)
    own = [lm.path for lm in model.manifest.language_models if not Path(lm.path).is_absolute()]
    own += model.manifest.sequence_models
    for file in own:
        warn_if_changed(model.path / file)
        shutil.copyfile(model.path / file, folder / file)
    if (model.path / INI_FILE).is_file():
        _write_ini(model, own, folder, output)
    else:
        warn_if_changed(model.path / INI_FILE)


def _write_ini(model: Model, language_models: list[str], folder: Path, output: StrPath) -> None:
    """Write the model's ini, with the paths of its own files pointing into `output`."""
    ini = Ini.read(model.path / INI_FILE)
    written = {f.name: f.options["path"] for f in ini.features if f.options.get("path")}
    paths = {name: [*search(ini.path, path), Path(path)][0] for name, path in written.items()}
    tables = {table.file for table in model.manifest.tables}
    # The ini of a copied model may still name its first folder. Other systems' files stay theirs.
    homes = [model.path, *[path.parent for path in paths.values() if path.name in tables][:1]]
    files = {
        name: path.name
        for name, path in paths.items()
        if path.name in (*tables, *language_models) and path.parent in homes
    }
    for feature in ini.of_type("BilingualNPLM"):
        if paths[feature.name].parent in (home / EXPORT_FOLDER for home in homes):
            ini = _with_joint_model(ini, feature, model, folder, Path(output).resolve())
            files[feature.name] = f"{EXPORT_FOLDER}/{paths[feature.name].name}"
    pointed_at(ini, files, output).write(folder / INI_FILE)


def _with_joint_model(ini: Ini, feature: Feature, model: Model, folder: Path, root: Path) -> Ini:
    """Copy the model's own joint model, and point at its vocabularies in `root`."""
    for file in (model.path / EXPORT_FOLDER).iterdir():
        warn_if_changed(file)
    shutil.copytree(model.path / EXPORT_FOLDER, folder / EXPORT_FOLDER, dirs_exist_ok=True)
    names = {key: Path(feature.option(key)).name for key in ("source_vocab", "target_vocab")}
    moved = {key: spell(root / EXPORT_FOLDER / name, root) for key, name in names.items()}
    return ini.with_changed(feature.name, moved)
