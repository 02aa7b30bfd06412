"""Cutting sorted tables into the same ranges of source phrases, so that a task can hold one."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ldpt.runtime.jobs import Job
from ldpt.tables.parts import part_files
from ldpt.tables.text.parsing import SourceFilter

RANGE_ROWS = 300_000  # of all tables together
_STRIDE = 4_000


class _Slice(NamedTuple):
    """Consecutive rows of one Parquet part."""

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
    slices: dict[Path, tuple[_Slice, ...]]  # by the table's folder: a few more rows than that

    @property
    def holds(self) -> pl.Expr:
        """An expression that is true for the rows whose source phrase lies in this range."""
        return (source_order() >= self.low) & (self.high is None or source_order() < self.high)

    def read(
        self, table: Path, columns: Sequence[str] | None = None, wanted: SourceFilter | None = None
    ) -> pl.DataFrame:
        """Read this range's rows of the table in the folder `table`, or the `wanted` of them."""
        frames = (
            pl.scan_parquet(part, glob=False).select(columns or pl.all()).slice(start, rows)
            for _, part, start, rows in self.slices[table]
        )
        frame = pl.concat([lazy.collect(engine="in-memory") for lazy in frames])
        start, stop = (
            len(frame) if key is None else bisect_left(frame["source"], key, key=_source_key)
            for key in (self.low, self.high)
        )
        frame = frame[start:stop]
        return detached(frame.filter(wanted.exact(frame["source"]))) if wanted else frame.rechunk()


def source_order() -> pl.Expr:
    """The sort key `source ||| `, which orders source phrases as Moses's tables do."""
    return pl.col("source") + " ||| "


def detached(frame: pl.DataFrame) -> pl.DataFrame:
    """Copy a frame. Filtered rows would otherwise keep all their range's strings in memory."""
    return pl.DataFrame(frame.to_arrow())


def _source_key(source: str) -> str:
    return f"{source} ||| "  # Python orders code points as UTF-8 orders bytes


def split_ranges(job: Job, tables: Sequence[Path]) -> list[Range]:
    """Cut the tables in these folders into common ranges, which depend on the data alone."""
    marks = {
        table: [mark for part in job.map("Indexing", _marks, part_files(table)) for mark in part]
        for table in tables
    }
    keys = {table: [mark.key for mark in own] for table, own in marks.items()}
    step = RANGE_ROWS // _STRIDE
    bounds = sorted(set(sorted(key for own in keys.values() for key in own)[step::step]))

    def slices(table: Path, low: str, high: str | None) -> tuple[_Slice, ...]:
        first = max(bisect_left(keys[table], low) - 1, 0)
        last = None if high is None else max(bisect_left(keys[table], high), 1)
        runs = (list(run) for _, run in groupby(marks[table][first:last], lambda mark: mark.part))
        joined = tuple(run[0]._replace(rows=len(run) * _STRIDE) for run in runs)
        return joined or (_Slice("", part_files(table)[0], 0, 0),)

    return [
        Range(number, low or "", high, {t: slices(t, low or "", high) for t in tables})
        for number, (low, high) in enumerate(pairwise([None, *bounds, None]))
    ]


def _marks(part: Path) -> list[_Slice]:
    """Cut a part into slices of equal length, each with the key of its first row."""
    sources = pl.read_parquet(part, columns=["source"], glob=False)["source"].gather_every(_STRIDE)
    return [_Slice(_source_key(s), part, k * _STRIDE, _STRIDE) for k, s in enumerate(sources)]
