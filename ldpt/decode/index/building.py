"""From a system's files to the arrays of a `SystemIndex`.

Workers read and pack the parts of the tables. In between, one thread numbers each part's new words,
alignments and templates, so the numbers do not depend on the threads.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from ldpt.decode.feature_vector import Features
from ldpt.decode.features.base import Arrays
from ldpt.decode.features.phrase_table import PhraseTableFeature
from ldpt.decode.index import packing
from ldpt.decode.index.arrays import SystemIndex, array_prefix, text_array
from ldpt.decode.index.table_parts import Part, table_parts
from ldpt.decode.input_phrases import input_phrases
from ldpt.decode.sentence import Sentence
from ldpt.decode.vocabulary import vocabulary_of
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.local_workers import LocalWorkers
from ldpt.runtime.progress import bar

_CROWDED = 24  # entries of a source phrase from which their costly values are stored
_MOST_WORKERS = 8  # more would only hold more parts in memory

Pieces = Iterator[tuple[str, Array]]  # the pieces of one name are to be joined in their order


class _Coded(NamedTuple):
    """A column as its distinct values, the commonest first, and each row's place among them."""

    distinct: list[Any]
    places: Array

    @classmethod
    def of(cls, column: pa.Array) -> "_Coded":
        coded = column.dictionary_encode()
        places = coded.indices.to_numpy()
        order = np.argsort(-np.bincount(places), kind="stable")
        return cls(coded.dictionary.take(order).to_pylist(), np.argsort(order).take(places))

    def numbered(self, numbers: dict[Any, int]) -> Array:
        """Each row's number in `numbers`, which gains the values that it lacks."""
        own = [numbers.setdefault(value, len(numbers)) for value in self.distinct]
        return np.array(own, np.int32).take(self.places)


class _ReadPart(NamedTuple):
    """The fields of `NumberedEntries` before they are numbered, and the longest source phrase."""

    sources: Array
    codes: Array
    own: Array
    coded: tuple[_Coded, ...]  # templates, alignments and words
    offsets: Array
    longest: int


def arrays_for(features: Features, sentences: Sequence[Sentence], threads: int) -> Arrays:
    """The index of what these sentences can use."""
    sources = input_phrases([s.words for s in sentences])
    given = (t for sentence in sentences for span in sentence.forced for t in span.translations)
    offered = {offer.words for sentence in sentences for offer in sentence.offers}
    words = {w for words in (*(s.words for s in sentences), *given, *offered) for w in words}
    pieces: dict[str, list[Array]] = {}

    def joined() -> Arrays:
        return {name: np.concatenate(own) if own[1:] else own[0] for name, own in pieces.items()}

    with bar("Loading the system"):
        for name, array in _pieces(features, sources, sorted(words), Path(), joined, threads):
            pieces.setdefault(name, []).append(array)
    return joined()


def whole_system(
    features: Features, scratch: Path, so_far: Callable[[], Arrays], threads: int
) -> Pieces:
    """The index of a whole system. `so_far` must give the arrays of the pieces yielded by then."""
    known = (words for function in features.functions for words in function.known_words())
    return _pieces(features, None, vocabulary_of(known).to_list(), scratch, so_far, threads)


def _pieces(
    features: Features,
    sources: pl.Series | None,
    words: list[str],
    scratch: Path,
    so_far: Callable[[], Arrays],
    threads: int,
) -> Pieces:
    """The vocabulary has the tables' target words and `words`, which include those of `sources`."""
    with closing(LocalWorkers(count := min(threads, _MOST_WORKERS))) as workers:
        job, numbers = Job(scratch, workers, count), dict[str, int]()
        _Coded(vocabulary_of([]).to_list(), np.zeros(0, int)).numbered(numbers)
        yield from _tables(job, features, table_parts(job, features, sources), numbers)
        vocabulary = pl.Series([*numbers | dict.fromkeys(words, 0)], dtype=pl.String)
        yield "vocabulary", text_array(vocabulary.to_list())

        source_words = None if sources is None else pl.Series(words, dtype=pl.String)
        with bar("Reading the n-gram models"):
            loading = [
                workers.submit(partial(f.load, vocabulary), source_words)
                for f in features.functions
            ]
            for function in features.functions:
                loaded = loading.pop(0).result()
                yield from ((array_prefix(function) + name, own) for name, own in loaded.items())
                del loaded

        arrays = so_far()
        index, crowded = SystemIndex(features, arrays), arrays["crowded"]
        batches = np.array_split(crowded, arrays["first_costly"][-1] // 100_000 + 1)
        for values in job.map("Scoring common phrases", index.costly_values, batches):
            yield "costly", values


def _tables(
    job: Job, features: Features, parts: list[Callable[[], Part]], words: dict[str, int]
) -> Pieces:
    """The arrays of the tables. `words` gains the numbers of their target words."""
    templates, alignments, longest = dict[bytes, int](), dict[str, int](), np.ones(2, np.int64)

    def numbered(part: _ReadPart) -> packing.NumberedEntries:
        longest[:] = np.maximum(longest, (part.longest, np.diff(part.offsets).max(initial=0)))
        rows, links, targets = part.coded
        own = rows.numbered(templates), links.numbered(alignments), targets.numbered(words)
        return packing.NumberedEntries(*part[:3], *own, part.offsets)

    def packed(entries: packing.NumberedEntries) -> tuple[Array, Array, Array, Array]:
        stream, firsts, places = packing.packed(entries)
        return stream, entries.sources[firsts[:-1]], np.diff(firsts), places

    found, counts, size = list[tuple[Array, Array]](), [np.zeros(1, np.int64)], 0
    with bar("Indexing the tables", len(parts)) as advance:
        read = map(numbered, job.map("Reading", partial(_read, features), parts))
        for stream, hashes, entries, places in job.map("Packing", packed, read):
            yield "stream", stream.copy()
            yield "crowded", size + places[entries >= _CROWDED]
            counts.append(entries[entries >= _CROWDED])
            found.append((hashes, size + places))
            size += len(stream)
            advance(1)
    yield "stream", np.zeros(packing.SLACK, np.uint8)
    yield "first_costly", np.cumsum(np.concatenate(counts))
    keys = np.concatenate([packing.search_keys(*found.pop(), size + packing.SLACK) for _ in parts])
    keys.sort()
    yield "keys", keys
    rows = np.frombuffer(b"".join(templates), np.int32).copy()
    yield "templates", rows.reshape(-1, 1 + len(features.table_columns))
    yield "alignments", text_array(alignments)
    yield "longest", longest


def _read(features: Features, read: Callable[[], Part]) -> _ReadPart:
    """A part's phrase pairs with the scores of all tables, by source and then in file order."""
    part = read()
    pairs = features.function(PhraseTableFeature).pairs(part)
    for function in features.functions:
        pairs = function.with_table_scores(pairs, part)
    runs = np.sort(pairs["source"].rle().struct.field("value").to_numpy())
    if (runs[1:] == runs[:-1]).any():
        pairs = pairs.sort("source", maintain_order=True)
    scores = np.full((len(features.table_columns), len(pairs)), np.nan, np.float32)
    for row, name in zip(scores, map(str, features.table_columns), strict=True):
        if name in pairs:
            row[:] = pairs[name].to_numpy()  # a null becomes NaN
    codes, own, rows = packing.coded(pairs["path"].to_numpy(), scores)
    templates = pa.Array.from_buffers(
        pa.binary(4 * rows.shape[1]), len(rows), [None, pa.py_buffer(rows.ravel())]
    )
    targets = pc.split_pattern(pairs["target"].replace("", None).rechunk().to_arrow(), " ")
    columns = templates, pairs["alignment"].rechunk().to_arrow(), targets.flatten()
    return _ReadPart(
        pairs["source"].to_numpy(writable=True),
        codes,
        own,
        tuple(map(_Coded.of, columns)),
        np.array(targets.offsets, np.int64),
        int(pairs["length"].to_numpy().max(initial=1)),
    )
