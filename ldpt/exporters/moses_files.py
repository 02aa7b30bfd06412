"""A stored model as the files of a Moses system, perhaps filtered to a text or pruned."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ldpt.analysis import queries
from ldpt.decode.input_phrases import input_phrases
from ldpt.decode.sentence import Offer
from ldpt.exporters.moses2 import write_moses2_ini
from ldpt.exporters.offers_table import with_offers_table
from ldpt.moses.folders import INI_FILE
from ldpt.moses.ini import Ini
from ldpt.moses.paths import search, written_paths
from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath
from ldpt.runtime.inventory import warn_if_changed
from ldpt.runtime.jobs import Job
from ldpt.runtime.progress import log
from ldpt.store.corrections import CorrectionStore
from ldpt.store.model import Model
from ldpt.system.system import EXPORTED_MEMORY, JOINING, System
from ldpt.tables.parts import write_part, write_text
from ldpt.tables.text.pruning import Pruning, write_pruned
from ldpt.tables.text.word_tables import write_word_tables
from ldpt.text.messages import take_apart
from ldpt.text.preprocessing import RAW_VERSION, Preprocessing
from ldpt.text.preprocessor import Preprocessor
from ldpt.translation.corrected_phrases import offers_by_source
from ldpt.translation.learning import store_of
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
        for text in dict.fromkeys(request.sources):
            tokens = as_line.tokenise(text.replace("\n", " ")).replace("\t", " ")
            yield list(filter(None, tokens.split(" ")))
            if record and record.tokenise:
                message = take_apart(text, as_message.language, request.syntax, request.keys)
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


def write_other_files(
    job: Job,
    model: Model,
    system: System | None,
    folder: Path,
    taught: Mapping[str, Sequence[Offer]] | None = None,
) -> None:
    """Write the word tables and all else that the system needs, so that `folder` can be moved.

    The pairs that a teacher has `taught` take the place of that teacher.
    """
    if queries.has_frame(model, "lexicon"):
        write_word_tables(job, model._parts("lexicon")[0].parent, folder)
    if system is None:
        warn_if_changed(model.path / INI_FILE)
        return
    if memory := system.memory:
        shutil.copyfile(memory, folder / EXPORTED_MEMORY)
    if (joining := system.joining) and taught is None:
        shutil.copyfile(joining, folder / JOINING)
    for feature in system.ini.features:
        for path in written_paths(feature):
            if not search(system.ini.path, path) and not (folder / Path(path).name).exists():
                raise feature.error(f"{path} does not exist", "Restore it, or edit the ini.")
    ini = system.copied(folder, None, whole=True).ini.with_preprocessing(None)
    ini.write(folder / INI_FILE)
    if (store := store_of(system)) and store.file.exists():
        ini = _with_corrections(Ini(folder / INI_FILE, ini.lines), store.copied(folder))
        ini.write(folder / INI_FILE)
    if taught:
        ini = with_offers_table(Ini(folder / INI_FILE, ini.lines), "Teacher", taught)
        ini.write(folder / INI_FILE)
    write_moses2_ini(ini, folder)


def _with_corrections(ini: Ini, store: CorrectionStore) -> Ini:
    """Move the phrases of the export's own store into a table. Its messages stay."""
    try:
        ini = with_offers_table(ini, "Corrections", offers_by_source(store))
    except InputError as error:
        log.warning("Moses will not get the corrections, as ldpt cannot score them: %s", error)
    else:
        store.hand_over()
    return ini
