"""The word counts of stored lexicons under one vocabulary, and new lexical weights from them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.layout import NULL, WORD_SCORES
from ldpt.tables.lexical_weights import Ragged, WordTable, pair_keys
from ldpt.tables.parts import part_files, write_part

LEAST_WORD_SCORE = 1e-7  # Moses's word tables keep seven decimals
_FEW_LINKS = 1_000  # as of one sentence: starting polars would take longer than parsing them
_ENTRY_BYTES = 200  # its counts, its shares and its slots in two hash tables
_PART_ROWS = 1 << 20


class EncodedPhrases(NamedTuple):
    """A frame's rows as word ids and alignment points, as `WordTable.weights` takes them."""

    source: Ragged
    target: Ragged
    links: Ragged


@dataclass(frozen=True, slots=True)
class LexiconVocabulary:
    """The words of both languages, in a file that tasks map. An unknown word has the id `size`."""

    path: Path
    size: int
    null: int

    @property
    def words(self) -> pa.Array:
        return pa.ipc.open_file(pa.memory_map(str(self.path))).read_all()["word"].combine_chunks()

    def ids(self, words: pa.Array) -> Array:
        found = pc.index_in(words, value_set=self.words)
        return np.array(found.fill_null(self.size), np.int32)

    def encoded(self, frame: pl.DataFrame) -> EncodedPhrases:
        """Encode a frame's phrase pairs. Without the column `links`, no word is aligned."""
        sides = (pc.split_pattern(frame[name].to_arrow(), " ") for name in ("source", "target"))
        source, target = ((self.ids(side.flatten()), _cuts(side)) for side in sides)
        links = frame["links"] if "links" in frame else pl.repeat("", len(frame), eager=True)
        return EncodedPhrases(source, target, parsed_links(links))


def parsed_links(links: pl.Series) -> Ragged:
    """Parse alignments such as `0-0 2-1` into [points, 2] uint8 positions and their offsets."""
    coded = links.to_arrow().dictionary_encode()  # few are distinct
    if len(coded.dictionary) <= _FEW_LINKS:
        numbers = pa.array(map(_numbers, coded.dictionary.to_pylist()), pa.large_list(pa.int64()))
    else:
        found = pl.Series(coded.dictionary).str.extract_all(r"\d+")
        numbers = found.cast(pl.List(pl.Int64)).to_arrow()
    rows = numbers.take(coded.indices)
    return np.minimum(rows.flatten(), 255).astype(np.uint8).reshape(-1, 2), _cuts(rows) // 2


@lru_cache(maxsize=1 << 12)
def _numbers(links: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", links)))


def _cuts(lists: pa.Array) -> Array:
    return np.array(lists.offsets, np.int64)


class WordCounts:
    """The counts of several lexicons, over the word pairs that any of them has.

    `counts` is [lexicons, entries]. `source` and `target` hold the word ids of each entry.
    """

    def __init__(self, job: Job, lexicons: Sequence[tuple[Path, str]]) -> None:
        """Read a column of each of these stored lexicons."""
        folder = job.fresh_folder("word-counts")
        rows = max(sum(pq.read_metadata(f).num_rows for f in part_files(p)) for p, _ in lexicons)
        job.require_memory(rows * _ENTRY_BYTES, f"a word table of {rows:,} entries")
        words = pl.Series("word", [NULL])
        for part in (part for lexicon in lexicons for part in _parts(*lexicon)):
            words = pl.concat([words, part["source"], part["target"]]).unique()
        words = words.gather((words + " ").arg_sort())
        words.to_frame().write_ipc(folder / "words", compat_level=pl.CompatLevel.oldest())
        self.vocabulary = LexiconVocabulary(
            folder / "words", len(words), int(words.index_of(NULL) or 0)
        )

        entries = [
            (number, self.keys_of(part), part[column].to_numpy())
            for number, (lexicon, column) in enumerate(lexicons)
            for part in _parts(lexicon, column)
        ]
        self.keys = np.unique(np.concatenate([keys for _, keys, _ in entries]), sorted=True)
        self.counts = np.zeros((len(lexicons), len(self.keys)))
        for number, keys, counts in entries:
            np.add.at(self.counts[number], np.searchsorted(self.keys, keys), counts.astype(float))
        self.source, self.target = (ids.astype(np.int32) for ids in np.divmod(self.keys, 1 << 32))

    def keys_of(self, pairs: pl.DataFrame) -> Array:
        return pair_keys(*(self.vocabulary.ids(pairs[s].to_arrow()) for s in ("source", "target")))

    def totals(self, counts: Array, side: Array) -> Array:
        """[words + 1]: the sums of [entries] counts by `self.source` or `self.target`."""
        return np.bincount(side, counts, self.vocabulary.size + 1)

    def shares(self, counts: Array, side: Array) -> Array:
        """Normalise counts: to w(e|f) if `side` is `self.source`, to w(f|e) if `self.target`."""
        return counts / np.maximum(self.totals(counts, side), 1e-300)[side]

    def table(self, name: str, direct: Array, inverse: Array) -> WordTable:
        """Write w(e|f) and w(f|e) to a scratch table, for the pairs where w(e|f) is above 0."""
        known, null = direct > 0, self.vocabulary.null
        table = WordTable(self.vocabulary.path.with_name(name), null, null)
        table.write(int(known.sum()), [(self.keys[known], direct[known], inverse[known])])
        return table

    def store(self, folder: Path, columns: Mapping[str, Array]) -> None:
        """Store a lexicon with these columns, of the word pairs whose `count` is above 0."""
        words, kept = self.vocabulary.words, np.flatnonzero(columns["count"] > 0)
        for number, start in enumerate(range(0, len(kept), _PART_ROWS)):
            rows = kept[start : start + _PART_ROWS]
            part = {
                "source": words.take(self.source[rows]),
                "target": words.take(self.target[rows]),
            }
            for name, values in columns.items():
                least = LEAST_WORD_SCORE if name in WORD_SCORES else 0
                part[name] = np.maximum(values[rows], least).astype(np.float32)
            write_part(pa.table(part), folder, number)


def has_word_column(lexicon: Path | None, column: str) -> bool:
    """Whether there is a lexicon, and some word pair of it has this figure."""
    return lexicon is not None and any(len(part) for part in _parts(lexicon, column))


def _parts(lexicon: Path, column: str) -> Iterator[pl.DataFrame]:
    for file in part_files(lexicon):
        yield pl.read_parquet(file, columns=["source", "target", column], glob=False).drop_nulls()
