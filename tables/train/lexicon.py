"""Word translation tables, counted from a word-aligned corpus as `train-model.perl` does.

    w(e|f) = n(f, e) / n(f)        w(f|e) = n(f, e) / n(e)

n(f, e) sums the sentence weight over the alignment points, and an unaligned word is paired with
NULL (Koehn, Och and Marcu 2003). Pairs of words are partitioned by ranges of the source word.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldpt.bitext import Bitext, Side, mapped
from ldpt.runtime.jobs import TASK_MEMORY, Job
from ldpt.runtime.kernels import Array, kernel
from ldpt.tables.array_files import load_arrays, map_array, save_arrays
from ldpt.tables.buckets import Shuffle, write_sorted
from ldpt.tables.layout import NULL, WORD_SCORES, base
from ldpt.tables.lexical_weights import ENTRY_BYTES, WordTable
from ldpt.tables.parts import write_part
from ldpt.tables.phrase_keys import word_place
from ldpt.tables.text.numbers import rounded_decimals
from ldpt.tables.train.index import partition_size
from ldpt.tables.train.spelling import spell_phrases

_ENTRY = np.dtype([("key", np.int64), ("counts", np.float64, 2)])  # weighted, and plain
_LEAST = 1e-7  # Moses keeps seven decimals, and would round a smaller probability to 0
_LOW_HALF = 0xFFFF_FFFF
_DENSE = 2  # alignment points for each source word; aligners give about one


@dataclass(frozen=True, slots=True)
class _WordCounting:
    """What the tasks that count and score words share. `nulls` are both sides' ids of NULL."""

    bitext: Bitext
    weights: Path
    folder: Path
    nulls: tuple[int, int]


def count_words(
    job: Job,
    bitext: Bitext,
    weights: Path,
    folder: Path,
    store: Path,
    *,
    with_base: bool,
    weighted: bool = True,
) -> list[WordTable]:
    """Store the lexicon in `store`, and return its word table, kept in the scratch `folder`.

    The file `weights` holds a float64 for each sentence. With `with_base`, a second table is made
    from the unweighted counts. Without `weighted`, the first is unweighted too.
    """
    work = _WordCounting(bitext, weights, folder, (_null(bitext.source), _null(bitext.target)))
    tokens = len(bitext.source.tokens)
    size = max(tokens, len(bitext.alignment_points) // _DENSE)
    count = math.ceil(size / partition_size(size))
    sample = np.sort(bitext.source.tokens[:: 1 + tokens // 100_000])
    bounds = np.unique(sample[np.arange(1, count) * len(sample) // count]).astype(np.int64) << 32

    shards = list(enumerate(_shards(bitext, count, _DENSE * partition_size(size))))
    counted = Shuffle(folder / "counted", len(shards))
    totals = np.zeros((len(bitext.target.spellings[1]), 2))
    for words, sums in job.map("Counting words", partial(_count, work, bounds, counted), shards):
        totals[words] += sums
    save_arrays(folder / "totals", totals)
    counted.merge_pieces(job)

    columns = (0 if weighted else 1, 1) if with_base else (0,)
    partitions = range(len(bounds) + 1)
    sizes = job.run("Scoring words", partial(_score, work, counted, columns, store), partitions)
    tables = [WordTable(folder / f"table-{k}", *work.nulls) for k in range(len(columns))]
    scored = [folder / f"scored-{number}" for number in partitions]
    fill = partial(_hash, scored, sum(sizes))
    if sum(sizes) * ENTRY_BYTES <= TASK_MEMORY:
        job.run("Hashing words", fill, list(enumerate(tables)))
    else:  # too large for a worker
        for table in enumerate(tables):
            fill(table)
    return tables


def _shards(bitext: Bitext, count: int, most_points: int) -> Iterator[range]:
    """About `count` ranges of sentences. Those with too many alignment points are cut again."""
    for rows in bitext.source.shards(count):
        offsets = bitext.alignment_offsets[rows.start : rows.stop + 1]
        inner = np.searchsorted(offsets, np.arange(offsets[0], offsets[-1], most_points)[1:])
        cuts = sorted({0, *inner.tolist(), len(rows)})
        yield from (rows[start:stop] for start, stop in pairwise(cuts))


def _null(side: Side) -> int:
    """The id of the empty word. As in Moses, a word spelt NULL is the same word."""
    place, found = word_place(side, NULL)
    return place if found else len(side.spellings[1]) - 1


def _summed(keys: Array, counts: Array) -> tuple[Array, Array, Array]:
    """The distinct keys, the [distinct, 2] sums of their counts, and the place of each key."""
    distinct, places = np.unique(keys, return_inverse=True)
    sums = [np.bincount(places, column, len(distinct)) for column in counts.T]
    return distinct, np.column_stack(sums), places


def _count(
    work: _WordCounting, bounds: Array, counted: Shuffle, shard: tuple[int, range]
) -> tuple[Array, Array]:
    """Count a shard's word pairs into a file. Returns its target words and their totals."""
    (number, rows), bitext = shard, work.bitext
    keys, sums, _ = _summed(
        *_events(
            rows.start,
            rows.stop,
            bitext.source.tokens,
            bitext.source.offsets,
            bitext.target.tokens,
            bitext.target.offsets,
            bitext.alignment_points,
            bitext.alignment_offsets,
            mapped(work.weights, np.float64),
            *work.nulls,
        )
    )
    entries = np.empty(len(keys), _ENTRY)
    entries["key"], entries["counts"] = keys, sums
    starts = np.concatenate(([0], np.searchsorted(keys, bounds), [len(keys)]))
    write_sorted(counted.file(number), entries, starts)
    return _summed(keys & _LOW_HALF, sums)[:2]


@kernel
def _events(
    first: int,
    last: int,
    source: Array,
    source_offsets: Array,
    target: Array,
    target_offsets: Array,
    points: Array,
    point_offsets: Array,
    weights: Array,
    null_f: int,
    null_e: int,
) -> tuple[Array, Array]:
    """The key, the sentence weight and a 1 for each alignment point and each unaligned word."""
    most = point_offsets[last] - point_offsets[first]
    most += (
        source_offsets[last] - source_offsets[first] + target_offsets[last] - target_offsets[first]
    )
    keys, counts, used = np.empty(most, np.int64), np.empty((most, 2)), 0
    aligned_in = np.full((2, 1 << 16), -1, np.int32)  # the last sentence that aligned a position
    for sentence in range(first, last):
        if weights[sentence] == 0:
            continue
        f, e, start = source_offsets[sentence], target_offsets[sentence], used
        for k in range(point_offsets[sentence], point_offsets[sentence + 1]):
            i, j = points[k, 0], points[k, 1]
            aligned_in[0, i] = aligned_in[1, j] = sentence
            keys[used] = (np.int64(source[f + i]) << 32) | target[e + j]
            used += 1
        for i in range(source_offsets[sentence + 1] - f):
            if aligned_in[0, i] != sentence:
                keys[used] = (np.int64(source[f + i]) << 32) | null_e
                used += 1
        for j in range(target_offsets[sentence + 1] - e):
            if aligned_in[1, j] != sentence:
                keys[used] = (null_f << 32) | target[e + j]
                used += 1
        for k in range(start, used):
            counts[k, 0], counts[k, 1] = weights[sentence], 1
    return keys[:used], counts[:used]


def _score(
    work: _WordCounting, counted: Shuffle, columns: tuple[int, ...], store: Path, partition: int
) -> int:
    """Sum and normalise one partition's counts, store them, and return their number."""
    entries = counted.read_bucket(partition, _ENTRY)
    keys, counts, _ = _summed(entries["key"], entries["counts"])
    f, e = keys >> 32, keys & _LOW_HALF
    _, source_totals, places = _summed(f, counts)
    totals = source_totals[places], map_array(work.folder / "totals")[e]
    shares = np.array([[counts[:, k] / total[:, k] for total in totals] for k in columns])
    scores = np.maximum(rounded_decimals(shares, 7), _LEAST)  # [weightings, directions, entries]
    save_arrays(work.folder / f"scored-{partition}", keys, scores)

    part = {"source": _spelt(f, work.bitext.source), "target": _spelt(e, work.bitext.target)}
    names = ("count", *WORD_SCORES)
    for k, labels, figures in zip(columns, (names, base(*names)), scores, strict=False):
        part |= zip(labels, np.array([counts[:, k], *figures], np.float32), strict=True)
    write_part(pa.table(part), store, partition)
    return len(keys)


def _hash(scored: list[Path], entries: int, table: tuple[int, WordTable]) -> None:
    """Fill the word table of one weighting from the files that `_score` saved."""
    (k, words), parts = table, (load_arrays(file, 2) for file in scored)
    words.write(entries, ((keys, scores[k, 0], scores[k, 1]) for keys, scores in parts))


def _spelt(ids: Array, side: Side) -> pa.Array:
    """The words with these ids, as strings."""
    text, starts = side.spellings
    is_word = ids < len(starts) - 1
    cuts = np.concatenate(([0], np.cumsum(is_word)))
    words = spell_phrases(ids[is_word].astype(np.int32), cuts, (text, starts))
    return pc.if_else(is_word, words, NULL)
