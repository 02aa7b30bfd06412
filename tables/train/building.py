"""The counting engine: from a phrase index and a weight for each sentence to a model's tables."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ldpt.runtime.inventory import Inventory, RunningRecord, file_record
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.side_work import meanwhile
from ldpt.tables.array_files import save_arrays
from ldpt.tables.layout import (
    COUNTS,
    EVIDENCE_SCORES,
    PHRASE_SCORES,
    STANDARD_TAIL,
    LineLayout,
    StoredTable,
    base,
)
from ldpt.tables.lexical_weights import WordTable
from ldpt.tables.parts import compressed_lines, write_part
from ldpt.tables.settings import EVIDENCE, Adaptation, TableSettings
from ldpt.tables.smoothing import Smoothing
from ldpt.tables.text.word_tables import write_word_tables
from ldpt.tables.train.index import STAGES, PhraseIndex
from ldpt.tables.train.lexicon import count_words
from ldpt.tables.train.scoring import Scoring, count_targets, score_partition

_LEAST_WEIGHT = 1e-30  # keeps Float32 counts above 0


class SampleEvidence(NamedTuple):
    """What the scores of evidence need to know of the in-domain sample."""

    seed: Array  # [rows]: True for a pair of the seed
    word_ratios: list[Array]  # from `evidence_scores.word_log_ratios`


class BuiltTables(NamedTuple):
    """The phrase and reordering tables of a model folder."""

    tables: tuple[StoredTable, ...]
    files: Inventory  # of their parts and text files, noted as these were written


def build_tables(
    job: Job,
    index: PhraseIndex,
    weights: Array,
    settings: TableSettings,
    adaptation: Adaptation | None,
    model: Path,
    *,
    text: bool = True,
    evidence: SampleEvidence | None = None,
    wanted: Callable[[pa.Array], Array] | None = None,
    is_last: bool = False,
) -> BuiltTables:
    """Write the word, phrase and reordering tables into the folder `model`, and describe them.

    Each occurrence counts as its sentence's weight. A weight of 0 leaves the sentence out, also of
    an adapted table's unweighted figures. Without `text`, only the Parquet store is written.
    `evidence` is needed for `--scores evidence`. `wanted` tells which source phrases to store.
    If nothing reads the index after this, `is_last` lets a large one shrink as the tables grow.
    """
    folder = job.fresh_folder("scoring")
    work = Scoring(index, folder / "weights", settings, adaptation, folder / "marginals", wanted)
    work.weights.write_bytes(np.where(weights > 0, np.maximum(weights, _LEAST_WEIGHT), 0.0).data)
    work.weights.with_suffix(".ones").write_bytes(np.ones(len(weights)).data)
    if evidence:
        save_arrays(work.weights.with_suffix(".seed"), evidence.seed)
        save_arrays(work.weights.with_suffix(".words"), *evidence.word_ratios)

    with job.timed("words"):
        words = count_words(
            job,
            index.bitext,
            work.weights,
            folder,
            model / "store/lexicon",
            with_base=adaptation is not None,
            weighted=not adaptation or adaptation.adapt_lexical,
        )
    partitions = range(index.partitions)
    with job.timed("marginals"):
        frequencies = np.sum(
            job.run("Counting targets", partial(count_targets, work), partitions), 0
        )
        index.sent_back(work.marginals).merge_pieces(job)
    if consumes := is_last and index.is_large:
        job.forget(*STAGES)
        job.discard("targets")
    smoothing = Smoothing.fitted(settings.smoothing, frequencies)
    tables = _described(settings, adaptation, smoothing.pairs)

    printed = tables if text else ()
    task = partial(_write_partition, work, words, smoothing, printed, model)
    files, records = Inventory(), {table.file: RunningRecord() for table in printed}
    with job.timed("tables"), ExitStack() as stack:
        if text:
            print_words = partial(write_word_tables, store=model / "store/lexicon", folder=model)
            stack.enter_context(meanwhile(job, "lex.f2e and lex.e2f", print_words))
        sinks = [stack.enter_context((model / file).open("wb")) for file in records]
        for number, (parts, members) in enumerate(job.map("Scoring phrases", task, partitions)):
            if consumes:
                index.file("sources", number).unlink()
            files |= parts
            for sink, record, member in zip(sinks, records.values(), members, strict=True):
                sink.write(member)
                record.add(member)
    job.discard("scoring")
    return BuiltTables(tables, files | {file: record.entry for file, record in records.items()})


def _described(
    settings: TableSettings, adaptation: Adaptation | None, entries: int
) -> tuple[StoredTable, ...]:
    """The text tables that these settings give, as the manifest will record them."""
    scores: tuple[str, ...] = PHRASE_SCORES
    added = adaptation if adaptation and adaptation.scores == "add" else None
    if added:
        switches = (added.adapt_phrases, added.adapt_lexical) * 2
        scores = base(*scores) + tuple(s for s, on in zip(scores, switches, strict=True) if on)
    elif adaptation and adaptation.scores == EVIDENCE:
        scores += tuple(EVIDENCE_SCORES)
    layout = LineLayout(scores, COUNTS, STANDARD_TAIL)
    tables = [StoredTable(name="phrases", file="phrase-table.gz", layout=layout, entries=entries)]
    if model := settings.reordering_model:
        files = {f"reordering-table.{model.name}.gz": model.columns}
        if added and added.adapt_reordering:  # Moses takes one set of columns from a file
            files[f"reordering-table.base.{model.name}.gz"] = base(*model.columns)
        tables += [
            StoredTable(
                name="reordering",
                file=file,
                layout=LineLayout(columns),
                entries=entries,
                reordering=model.name,
            )
            for file, columns in files.items()
        ]
    return tuple(tables)


def _write_partition(
    work: Scoring,
    words: list[WordTable],
    smoothing: Smoothing,
    printed: tuple[StoredTable, ...],
    model: Path,
    partition: int,
) -> tuple[Inventory, list[bytes]]:
    """Score and store one source partition.

    Returns the records of its Parquet parts, and its gzipped lines for each text table.
    """
    phrases, reordering = score_partition(work, words, smoothing, partition)
    parts, files = {"phrases": phrases, "reordering": reordering}, Inventory()
    tight = work.index.is_large
    for name, part in parts.items():
        if part is not None:
            path = write_part(part, model / "store" / name, partition, tight=tight)
            files[path.relative_to(model).as_posix()] = file_record(path)
    return files, [
        compressed_lines(parts[table.name], table.layout, tight=tight) for table in printed
    ]
