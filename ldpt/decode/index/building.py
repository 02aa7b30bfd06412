"""From a system's text files to the arrays of a `SystemIndex`.

Each phrase or reordering table becomes frames with these columns:

- `source` and `pair`: hashes of the source phrase, and of both phrases together;
- the logarithm of each score, named by the number of its column in the feature vector;
- for a phrase table also `length` (of the source phrase), `target` and `alignment`.

A part holds one frame of each table, for the same range of `source` hashes. The index for given
sentences is one part in memory. That of a whole system is built from parts on disk, one at a time.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl
import pyarrow as pa

from ldpt.decode.entries import FLOOR, Entries
from ldpt.decode.feature_vector import Features
from ldpt.decode.features.base import Arrays, FeatureFunction
from ldpt.decode.features.phrase_table import PhraseTableFeature
from ldpt.decode.index.arrays import array_prefix, text_array
from ldpt.decode.input_phrases import input_phrases
from ldpt.decode.sentence import Sentence
from ldpt.decode.vocabulary import flattened, hash_strings, positions, vocabulary_of
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import bar
from ldpt.tables.text.parsing import TableReader

R = TypeVar("R")

_PART_BYTES = 1 << 24  # of table files, which are usually compressed
_MOST_PART_BITS = 8

_Part = dict[str, pl.DataFrame]  # by the name of the table's feature
Pieces = Iterator[tuple[str, Array]]  # the pieces of one name are to be joined in their order


@dataclass(frozen=True, slots=True)
class _TableFile:
    name: str
    path: Path
    columns: slice
    is_phrase_table: bool

    def frames(self, sources: pl.Series | None) -> Iterator[pl.DataFrame]:
        """Read the table; with `sources`, only the lines of those source phrases."""
        scores = [str(column) for column in range(self.columns.start, self.columns.stop)]
        reader = TableReader(self.path, scores)
        kept = [pl.col(scores).log().clip(FLOOR).cast(pl.Float32)]
        if self.is_phrase_table:
            kept += [
                (pl.col("source").str.count_matches(" ", literal=True) + 1).alias("length"),
                pl.col("target"),
                (pl.col("links") if reader.form.links else pl.lit("")).alias("alignment"),
            ]
        for read in reader.frames(sources):
            frame = read.filter(pl.min_horizontal(scores) >= 0)  # Moses loses the other entries
            source = hash_strings(frame["source"])
            pair = source * 0x2545F4914F6CDD1D + hash_strings(frame["target"])
            yield frame.select(*kept, source=pl.Series(source), pair=pl.Series(pair))


def arrays_for(features: Features, sentences: Sequence[Sentence], threads: int) -> Arrays:
    """The index of what these sentences can use."""
    sources, tables = input_phrases([s.words for s in sentences]), _table_files(features)
    given = (t for sentence in sentences for span in sentence.forced for t in span.translations)
    offered = {offer.words for sentence in sentences for offer in sentence.offers}
    words = {w for words in (*(s.words for s in sentences), *given, *offered) for w in words}
    pieces: dict[str, list[Array]] = {}
    with bar("Loading the system"):
        frames = _read_tables(tables, sources, lambda _, frames: pl.concat(frames), threads)
        part = {table.name: frame for table, frame in zip(tables, frames, strict=True)}
        for name, array in _pieces(
            features, lambda _: part, 1, [pl.Series(sorted(words), dtype=pl.String)], threads
        ):
            pieces.setdefault(name, []).append(array)
    return {name: np.concatenate(own) if own[1:] else own[0] for name, own in pieces.items()}


def whole_system(features: Features, scratch: Path, threads: int) -> Pieces:
    """The index of a whole system. Only the language models and one part are in memory at once."""
    tables = _table_files(features)
    size = sum(table.path.stat().st_size for table in tables)
    bits = min((size // _PART_BYTES).bit_length(), _MOST_PART_BITS)

    def file(table: int, part: int) -> Path:
        return scratch / f"{table}-{part}.arrow"

    def split(table: int, frames: Iterator[pl.DataFrame]) -> None:
        _split(frames, bits, [file(table, part) for part in range(1 << bits)])

    def read(part: int) -> _Part:
        return {t.name: pl.read_ipc_stream(file(k, part)) for k, t in enumerate(tables)}

    with bar("Reading the tables"):
        _read_tables(tables, None, split, threads)
    words = [words for function in features.functions for words in function.known_words()]
    with bar("Indexing"):
        yield from _pieces(features, read, 1 << bits, words, threads)


def _table_files(features: Features) -> list[_TableFile]:
    return [
        _TableFile(line.name, path, columns, isinstance(function, PhraseTableFeature))
        for function in features.functions
        if function.has_tables
        for line, path, columns in zip(
            function.lines, function.files, function.columns, strict=True
        )
    ]


def _read_tables(
    tables: list[_TableFile],
    sources: pl.Series | None,
    consume: Callable[[int, Iterator[pl.DataFrame]], R],
    threads: int,
) -> list[R]:
    """Hand each table's number and frames to `consume`. An error or Ctrl-C stops all readers."""
    stopped = threading.Event()

    def read(table: int) -> R:
        return consume(
            table, takewhile(lambda _: not stopped.is_set(), tables[table].frames(sources))
        )

    with ThreadPoolExecutor(threads) as pool:
        try:
            return list(pool.map(read, range(len(tables))))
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


def _pieces(
    features: Features,
    read: Callable[[int], _Part],
    parts: int,
    words: list[pl.Series],
    threads: int,
) -> Pieces:
    """The vocabulary has the tables' target words and `words`."""
    vocabulary, alignments = vocabulary_of(words), pl.Series(dtype=pl.String)
    for part in map(read, range(parts)):
        for line in features.function(PhraseTableFeature).lines:
            targets, own = _target_words(part[line.name])[0], part[line.name]["alignment"]
            vocabulary = vocabulary_of([vocabulary, targets.unique(maintain_order=True)])
            alignments = pl.concat([alignments, own.unique()]).unique()
    yield "vocabulary", text_array(vocabulary)
    yield "alignments", text_array(alignments)
    with ThreadPoolExecutor(threads) as pool:
        models = pool.map(lambda function: function.load(vocabulary), features.functions)
        loaded = dict(zip(features.functions, models, strict=True))
    for function, arrays in loaded.items():
        yield from ((array_prefix(function) + name, array) for name, array in arrays.items())

    entry_count = word_count = 0
    for part in map(read, range(parts)):
        pairs = _pairs(features, part)
        entries = _entries(pairs, len(features.weights), vocabulary, loaded)
        keys = pairs["source"].to_numpy()
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        yield "keys", keys[firsts]
        yield "first_entries", entry_count + firsts
        yield "paths", entries.paths
        yield "values", entries.values
        yield "offsets", word_count + entries.offsets[:-1]
        yield "words", entries.words
        yield "alignment_numbers", positions(entries.alignments, alignments)
        yield "longest", np.array([pairs["length"].to_numpy().max(initial=1)], np.int64)
        entry_count, word_count = entry_count + len(entries), word_count + len(entries.words)
    yield "first_entries", np.array([entry_count], np.int64)
    yield "offsets", np.array([word_count], np.int64)


def _pairs(features: Features, part: _Part) -> pl.DataFrame:
    """The part's phrase pairs with the scores of all tables, by source and then in file order."""
    pairs = features.function(PhraseTableFeature).pairs(part)
    for function in features.functions:
        pairs = function.with_table_scores(pairs, part)
    return pairs.sort("source", maintain_order=True)


def _entries(
    pairs: pl.DataFrame, scores: int, vocabulary: pl.Series, loaded: dict[FeatureFunction, Arrays]
) -> Entries:
    columns = (
        pl.col(name) if name in pairs.columns else pl.lit(None, pl.Float32).alias(name)
        for name in map(str, range(scores))
    )
    values = pairs.select(columns).to_numpy(order="c", writable=True)  # a null becomes NaN
    targets, offsets = _target_words(pairs)
    words = positions(targets, vocabulary)
    entries = Entries(pairs["path"].to_numpy(), values, offsets, words, words, pairs["alignment"])
    for function, arrays in loaded.items():
        function.set_values(arrays, entries)
    return entries


def _target_words(pairs: pl.DataFrame) -> tuple[pl.Series, Array]:
    """All target words in a row, and the offsets that cut them."""
    words = pl.when(pl.col("target") != "").then(pl.col("target").str.split(" ")).otherwise([])
    return flattened(pairs.select(words).to_series())
