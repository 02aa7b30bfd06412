"""Cutting sorted tables into the same ranges of source phrases, so that a task can hold one."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ldpt.jobs import Job
from ldpt.kernels import Array
from ldpt.tables.parts import line_order, part_files

RANGE_ROWS = 200_000  # of all tables together
_STRIDE = 4_000


class _Slice(NamedTuple):
    key: str  # of its first row
    part: Path
    start: int
    rows: int


@dataclass(frozen=True, slots=True)
class Range:
    """All rows, in each of some tables, of the source phrases from `low` up to `high`."""

    number: int
    low: str
    high: str | None
    slices: tuple[tuple[_Slice, ...], ...]  # for each table, a few more rows than that

    @property
    def holds(self) -> pl.Expr:
        """Whether a row's source phrase belongs here."""
        return (source_order() >= self.low) & (self.high is None or source_order() < self.high)

    def read(self, table: int, columns: Sequence[str] | None = None) -> pl.DataFrame:
        frames = (
            pl.scan_parquet(part, glob=False).select(columns or pl.all()).slice(start, rows)
            for _, part, start, rows in self.slices[table]
        )
        frame = pl.concat([lazy.collect(engine="in-memory") for lazy in frames])
        start, stop = (
            len(frame) if key is None else bisect_left(frame["source"], key, key=_source_key)
            for key in (self.low, self.high)
        )
        return frame[start:stop].rechunk()


def source_order() -> pl.Expr:
    """The start of `line_order` that the rows of one source phrase share."""
    return pl.col("source") + " ||| "


def _source_key(source: str) -> str:
    return f"{source} ||| "  # Python orders code points as UTF-8 orders bytes


def split_ranges(job: Job, tables: Sequence[Path]) -> list[Range]:
    """The ranges of the tables stored in these folders. They depend on the data alone."""
    marks = [
        [mark for part in job.map("Indexing", _marks, part_files(table)) for mark in part]
        for table in tables
    ]
    keys = [[mark.key for mark in table] for table in marks]
    step = RANGE_ROWS // _STRIDE
    bounds = sorted(set(sorted(key for table in keys for key in table)[step::step]))

    def slices(table: int, low: str, high: str | None) -> tuple[_Slice, ...]:
        first = max(bisect_left(keys[table], low) - 1, 0)
        last = None if high is None else max(bisect_left(keys[table], high), 1)
        runs = (list(run) for _, run in groupby(marks[table][first:last], lambda mark: mark.part))
        joined = tuple(run[0]._replace(rows=len(run) * _STRIDE) for run in runs)
        return joined or (_Slice("", part_files(tables[table])[0], 0, 0),)

    return [
        Range(
            number, low or "", high, tuple(slices(t, low or "", high) for t in range(len(tables)))
        )
        for number, (low, high) in enumerate(pairwise([None, *bounds, None]))
    ]


def _marks(part: Path) -> list[_Slice]:
    sources = pl.read_parquet(part, columns=["source"], glob=False)["source"].gather_every(_STRIDE)
    return [_Slice(_source_key(s), part, k * _STRIDE, _STRIDE) for k, s in enumerate(sources)]


class Union:
    """The distinct phrase pairs of several frames, in Moses's order."""

    def __init__(self, frames: Sequence[pl.DataFrame]) -> None:
        self.frames = frames
        keys = pl.concat([frame.select("source", "target") for frame in frames])
        places = keys.select(line_order().rank("dense") - 1).to_series().to_numpy()
        rows = np.empty(int(places.max()) + 1 if len(places) else 0, np.int64)
        rows[places] = np.arange(len(places))
        self.pairs = keys[rows]
        self._places = np.split(places, np.cumsum([len(frame) for frame in frames[:-1]]))
        self.has = np.zeros((len(frames), len(rows)), np.bool_)  # [frames, pairs]
        for has, own in zip(self.has, self._places, strict=True):
            has[own] = True
        self.sources = self.pairs["source"].rle_id().to_numpy()  # [pairs]: numbered from 0

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def repeats(self) -> int:
        """The rows that are passed over because a later row of their frame has the same pair."""
        return sum(map(len, self.frames)) - int(self.has.sum())

    def numbers(self, frame: int, column: str | pl.Expr) -> Array:
        """[pairs] float64: a column of one frame, and 0 where it lacks the pair."""
        values = np.zeros(len(self))
        own = self.frames[frame].select(column).to_series().fill_null(0)
        values[self._places[frame]] = own.to_numpy()
        return values

    def first(self, *columns: str, among: int | None = None) -> pl.DataFrame:
        """These columns from the first frame that has each pair; null if it lacks the column."""
        frames = self.frames[:among]
        starts = np.cumsum([0, *map(len, frames)])
        rows = np.full(len(self), starts[-1])
        for start, places in reversed(list(zip(starts[:-1], self._places, strict=False))):
            rows[places] = start + np.arange(len(places))
        present = (frame.select("source", *(c for c in columns if c in frame)) for frame in frames)
        stacked = pl.concat([*present, pl.DataFrame({"source": [""]})], how="diagonal")
        return stacked[rows].select(c for c in columns if c in stacked)

    def source_sums(self, values: Array) -> Array:
        """For each pair, the sum over the pairs of its source phrase."""
        return np.bincount(self.sources, values)[self.sources]
