"""Shuffles: passing records from map tasks to reduce tasks through scratch files.

Each map task writes one file that is cut into buckets, and each reduce task reads its bucket from
every file. Such a file starts with the byte offsets of its buckets.

With n files of n buckets, that makes n * n small reads. So a large shuffle takes a step between:
`Shuffle.merge_pieces` joins sqrt(n) buckets of sqrt(n) files into a tile, and a reduce task then
reads one piece from each of sqrt(n) tiles.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ldpt.runtime.allocation import Empty
from ldpt.runtime.files import atomic_file
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array, kernel
from ldpt.tables.array_files import bytes_of
from ldpt.tables.file_ranges import read_ranges

MOST_FILES = 512  # of a shuffle without tiles


def write_buckets(path: Path, records: Array, buckets: Array, count: int) -> Array:
    """Write records[k] into the bucket buckets[k], which is below `count`, keeping their order.

    Records are the rows of any array. Returns the order in which they were written.
    """
    order, starts = bucket_order(np.array(buckets, np.int32), count)
    write_sorted(path, records.take(order, axis=0), starts)
    return order


def write_sorted(path: Path, records: Array, starts: Array) -> None:
    """Write records[starts[b] : starts[b + 1]] as the bucket b."""
    row_bytes = records.itemsize * int(np.prod(records.shape[1:]))
    with atomic_file(path) as draft, draft.open("wb") as sink:
        sink.write((8 * len(starts) + row_bytes * starts.astype(np.int64)).data)
        sink.write(bytes_of(records))


@dataclass(frozen=True, slots=True)
class Shuffle:
    """The files FOLDER/0, FOLDER/1 and so on, each from `write_buckets` or `write_sorted`."""

    folder: Path
    files: int

    def file(self, number: int) -> Path:
        return self.folder / str(number)

    def merge_pieces(self, job: Job) -> None:
        """Call it between the map tasks and the reduce tasks. It replaces many files with tiles."""
        if self.files <= MOST_FILES:
            return
        with self.file(0).open("rb") as file:
            buckets = int.from_bytes(file.read(8), "little") // 8 - 1
        side = self._tile_side
        for group in self._groups():
            tiles = [
                (self._tiles([group], at)[0], range(buckets)[at : at + side])
                for at in range(0, buckets, side)
            ]
            job.run("Merging pieces", partial(_write_tile, self._names(group)), tiles)
            job.run("Merging pieces", partial(Path.unlink, missing_ok=True), map(self.file, group))

    def read_bucket(self, bucket: int, dtype: DTypeLike, empty: Empty = np.empty) -> Array:
        """Read the same bucket from each file in turn, as one flat array."""
        return self.read_pieces(bucket, dtype, empty)[0]

    def read_pieces(
        self, bucket: int, dtype: DTypeLike, empty: Empty = np.empty
    ) -> tuple[Array, Array]:
        """Read one bucket from each file, with the [files + 1] offsets of the files in it."""
        if self.files <= MOST_FILES:
            paths, counts = self._names(range(self.files)), np.ones(self.files, np.int64)
            firsts = bucket * counts
        else:
            groups = self._groups()
            paths, counts = self._tiles(groups, bucket), np.array([*map(len, groups)])
            firsts = bucket % self._tile_side * counts
        data, starts = _read_buckets(paths, firsts, counts, empty)
        return data.view(dtype), starts // np.dtype(dtype).itemsize

    @property
    def _tile_side(self) -> int:
        return math.isqrt(self.files - 1) + 1

    def _groups(self) -> list[range]:
        """The numbers of the files that share tiles."""
        side = self._tile_side
        return [range(self.files)[first : first + side] for first in range(0, self.files, side)]

    def _names(self, numbers: range) -> list[str]:
        folder = str(self.folder)
        return [f"{folder}/{number}" for number in numbers]

    def _tiles(self, groups: Sequence[range], bucket: int) -> list[str]:
        """The tile that has this bucket, for each group of files."""
        stem = f"{self.folder}/tiles/{bucket // self._tile_side}"
        return [f"{stem}-{group.start}" for group in groups]


def _read_buckets(
    paths: Sequence[str], firsts: Array, counts: Array, empty: Empty
) -> tuple[Array, Array]:
    """Read counts[k] buckets of paths[k], from firsts[k] on: all bytes, and each bucket's start."""
    cuts = np.append(0, np.cumsum(counts + 1))
    offsets = np.empty(cuts[-1], np.int64)
    read_ranges(paths, 8 * firsts, 8 * cuts, offsets.view(np.uint8))
    sizes = np.delete(np.diff(offsets), cuts[1:-1] - 1)  # less the steps from file to file
    starts, first_buckets = np.append(0, np.cumsum(sizes)), np.append(0, np.cumsum(counts))
    data = empty((int(starts[-1]),), np.uint8)
    read_ranges(paths, offsets[cuts[:-1]], starts[first_buckets], data)
    return data, starts


def _write_tile(paths: Sequence[str], tile: tuple[str, range]) -> None:
    """A tile's own buckets are the first bucket of each file, then the second, and so on."""
    (path, buckets), each = tile, np.ones(len(paths), np.int64)
    data, starts = _read_buckets(paths, buckets.start * each, len(buckets) * each, np.empty)
    order = np.arange(len(starts) - 1).reshape(len(paths), -1).T.ravel()
    pieces = [data[starts[k] : starts[k + 1]] for k in order]
    write_sorted(Path(path), np.concatenate(pieces), np.cumsum([0, *map(len, pieces)]))


def bucket_order(buckets: Array, count: int, empty: Empty = np.empty) -> tuple[Array, Array]:
    """A stable counting sort of int32 keys: the order, and the [count + 1] starts of the keys."""
    order = empty((len(buckets),), np.int64)
    return order, _counting_sort(buckets, count, order)


@kernel
def _counting_sort(buckets: Array, count: int, order: Array) -> Array:
    starts = np.zeros(count + 2, np.int64)
    for bucket in buckets:
        starts[bucket + 2] += 1
    for bucket in range(count):
        starts[bucket + 2] += starts[bucket + 1]
    for k in range(len(buckets)):
        order[starts[buckets[k] + 1]] = k
        starts[buckets[k] + 1] += 1
    return starts[:-1]
