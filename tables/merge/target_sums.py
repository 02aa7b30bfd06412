"""Sums over the rows of each target phrase, for a table that is cut into ranges of its sources."""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.array_files import load_arrays, save_arrays
from ldpt.tables.buckets import Shuffle, write_buckets, write_sorted
from ldpt.tables.phrase_keys import number_hashes
from ldpt.tables.train.index import partition_size


@dataclass(frozen=True, slots=True)
class TargetSums:
    """A shuffle that sums figures by target phrase, such as c(e).

    Each range calls `send`, and after `add_up` each can `receive`. A phrase is known by a hash of
    128 bits, and its rows are added in the table's order.
    """

    folder: Path
    ranges: int
    buckets: int
    width: int  # figures in a row

    @classmethod
    def start(cls, job: Job, ranges: int, rows: int, width: int) -> "TargetSums":
        """Prepare to sum `width` figures for each of `rows` rows, which lie in `ranges` ranges."""
        buckets = math.ceil(max(rows, 1) / partition_size(rows))
        return cls(job.fresh_folder("target-sums"), ranges, buckets, width)

    def send(self, number: int, targets: pl.Series, figures: Array) -> None:
        """Hand in the [width, rows] figures of the range `number`, with the rows' targets."""
        records = np.empty((len(targets), 2 + self.width), np.uint64)
        records[:, 0], records[:, 1] = (targets.hash(seed).to_numpy() for seed in (1, 2))
        records.view(np.float64)[:, 2:] = figures.T
        buckets = ((records[:, 0] >> 32) * np.uint64(self.buckets)) >> 32
        order = write_buckets(self._sent.file(number), records, buckets, self.buckets)
        save_arrays(self.folder / f"order-{number}", order.astype(np.int32))

    def add_up(self, job: Job) -> None:
        """Compute the sums, once every range has sent its figures."""
        self._sent.merge_pieces(job)
        job.run("Counting targets", self._add_bucket, range(self.buckets))
        self._sums.merge_pieces(job)
        shutil.rmtree(self._sent.folder, ignore_errors=True)

    def receive(self, number: int) -> Array:
        """[width, rows]: for each row that the range sent, the sums of its target phrase."""
        (order,) = load_arrays(self.folder / f"order-{number}", 1)
        sums = np.empty((self.width, len(order)))
        sums[:, order] = self._sums.read_bucket(number, np.float64).reshape(-1, self.width).T
        return sums

    @property
    def _sent(self) -> Shuffle:
        return Shuffle(self.folder / "sent", self.ranges)

    @property
    def _sums(self) -> Shuffle:
        return Shuffle(self.folder / "sums", self.buckets)

    def _add_bucket(self, bucket: int) -> None:
        words, starts = self._sent.read_pieces(bucket, np.uint64)
        records = words.reshape(-1, 2 + self.width)
        ids, _ = number_hashes(np.ascontiguousarray(records[:, :2]))
        sums = np.empty((len(ids), self.width))
        for k, column in enumerate(records.view(np.float64).T[2:]):
            sums[:, k] = np.bincount(ids, column)[ids]
        write_sorted(self._sums.file(bucket), sums, starts // (2 + self.width))
