"""A system's phrase and reordering tables in parts, from a model's Parquet or else from text.

A part holds one frame of each table, for the same source phrases. Its columns are:

- `source` and `pair`: hashes of the source phrase, and of both phrases together;
- the logarithm of each score, named by the number of its column in the feature vector;
- for a phrase table also `length` (of the source phrase), `target` and `alignment`.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ldpt.decode.entries import FLOOR
from ldpt.decode.feature_vector import Features
from ldpt.decode.features.phrase_table import PhraseTableFeature
from ldpt.decode.vocabulary import hash_strings
from ldpt.runtime.errors import InputError
from ldpt.runtime.inventory import MANIFEST, damage
from ldpt.runtime.jobs import Job
from ldpt.store.model import Model
from ldpt.tables.merge.ranges import Range, split_ranges
from ldpt.tables.text.parsing import SourceFilter, TableReader

R = TypeVar("R")

_PART_BYTES = 1 << 23  # of text files, which are usually compressed
_MOST_PART_BITS = 8

Part = dict[str, pl.DataFrame]  # by the name of the table's feature


@dataclass(frozen=True, slots=True)
class _StoredTwin:
    """The Parquet parts from which a text table was printed."""

    folder: Path
    scores: tuple[str, ...]
    has_links: bool


@dataclass(frozen=True, slots=True)
class _TableFile:
    name: str
    path: Path
    scores: list[str]  # as a part names them
    is_phrase_table: bool

    def twin(self) -> _StoredTwin | None:
        """There is none unless a model has both the text and the parts as it wrote them."""
        if not (self.path.parent / MANIFEST).is_file():
            return None
        try:
            model = Model(self.path.parent)
            record = model.manifest.files.get(self.path.name, {})
            for table in model.manifest.tables:
                fits = table.file == self.path.name and len(table.layout.scores) == len(self.scores)
                if fits and table.entries and "crc32" in record and not damage(self.path, record):
                    first = model._parts(table.name)[0]
                    has_links = self.is_phrase_table and "links" in pq.read_schema(first).names
                    return _StoredTwin(first.parent, table.layout.scores, has_links)
        except InputError:
            pass
        return None

    def stored_frame(
        self, twin: _StoredTwin, rows: Range, wanted: SourceFilter | None
    ) -> pl.DataFrame:
        others = ["source", "target", *["links"] * twin.has_links]
        read = rows.read(twin.folder, [*others, *dict.fromkeys(twin.scores)], wanted)
        scores = {new: pl.col(old) for new, old in zip(self.scores, twin.scores, strict=True)}
        return self._frame(read.select(others, **scores))

    def text_frames(self, sources: pl.Series | None) -> Iterator[pl.DataFrame]:
        return map(self._frame, TableReader(self.path, self.scores).frames(sources))

    def _frame(self, read: pl.DataFrame) -> pl.DataFrame:
        kept = [pl.col(self.scores).log().clip(FLOOR).cast(pl.Float32)]
        if self.is_phrase_table:
            kept += [
                (pl.col("source").str.count_matches(" ", literal=True) + 1).alias("length"),
                pl.col("target"),
                (pl.col("links") if "links" in read else pl.lit("")).alias("alignment"),
            ]
        frame = read.filter(pl.min_horizontal(self.scores) >= 0)  # Moses loses the other entries
        source = hash_strings(frame["source"])
        pair = source * 0x2545F4914F6CDD1D + hash_strings(frame["target"])
        return frame.select(*kept, source=pl.Series(source), pair=pl.Series(pair))


def table_parts(
    job: Job, features: Features, sources: pl.Series | None
) -> list[Callable[[], Part]]:
    """What reads each part. With `sources`, the parts have only those source phrases.

    Without, text tables are first split into files in the job's folder.
    """
    tables = [
        _TableFile(
            line.name,
            path,
            list(map(str, range(columns.start, columns.stop))),
            isinstance(function, PhraseTableFeature),
        )
        for function in features.functions
        if function.has_tables
        for line, path, columns in zip(
            function.lines, function.files, function.columns, strict=True
        )
    ]
    twins = list(filter(None, job.map("Verifying the tables", _TableFile.twin, tables)))
    if len(twins) == len(tables):
        wanted = None if sources is None else SourceFilter(sources)

        def stored(rows: Range) -> Part:
            pairs = zip(tables, twins, strict=True)
            return {table.name: table.stored_frame(twin, rows, wanted) for table, twin in pairs}

        ranges = split_ranges(job, [*dict.fromkeys(twin.folder for twin in twins)])
        return [partial(stored, rows) for rows in ranges]

    if sources is not None:
        frames = _read_text(job, tables, sources, lambda _, frames: pl.concat(frames))
        return [lambda: {table.name: frame for table, frame in zip(tables, frames, strict=True)}]

    size = sum(table.path.stat().st_size for table in tables)
    bits = min((size // _PART_BYTES).bit_length(), _MOST_PART_BITS)
    files = [[job.folder / f"{k}-{part}" for part in range(1 << bits)] for k in range(len(tables))]

    def split(part: int) -> Part:
        frames = {
            t.name: pl.read_ipc_stream(own[part]) for t, own in zip(tables, files, strict=True)
        }
        for own in files:
            own[part].unlink()
        return frames

    _read_text(job, tables, None, lambda k, frames: _split(frames, bits, files[k]))
    return [partial(split, part) for part in range(1 << bits)]


def _read_text(
    job: Job,
    tables: list[_TableFile],
    sources: pl.Series | None,
    consume: Callable[[int, Iterator[pl.DataFrame]], R],
) -> list[R]:
    """Hand each table's number and frames to `consume`. An error or Ctrl-C stops all readers."""
    stopped = threading.Event()

    def read(k: int) -> R:
        return consume(k, takewhile(lambda _: not stopped.is_set(), tables[k].text_frames(sources)))

    try:
        return job.run("Reading the text tables", read, range(len(tables)))
    finally:
        stopped.set()


def _split(frames: Iterable[pl.DataFrame], bits: int, files: list[Path]) -> None:
    """Write each row to the file that the highest bits of its `source` hash choose."""
    with ExitStack() as stack:
        writers: list[pa.RecordBatchStreamWriter] = []
        for frame in frames:
            parts = (frame["source"].to_numpy() >> (63 - bits)).astype(np.uint8)
            rows = frame[np.argsort(parts, kind="stable")].to_arrow()
            cuts = np.append(0, np.cumsum(np.bincount(parts, minlength=len(files))))
            writers = writers or [
                stack.enter_context(pa.ipc.new_stream(str(file), rows.schema)) for file in files
            ]
            for part, writer in enumerate(writers):
                writer.write_table(rows[cuts[part] : cuts[part + 1]])
