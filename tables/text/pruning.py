"""Writing stored tables as text without the entries that a decoder will not need."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from ldpt.runtime.errors import SettingsError
from ldpt.runtime.jobs import Job
from ldpt.tables.layout import StoredTable
from ldpt.tables.merge.ranges import Range, split_ranges
from ldpt.tables.parts import compressed_lines, part_files


@dataclass(frozen=True, slots=True)
class Pruning:
    """Which entries to keep. `top` and `min_probability` go by p(e|f). Nothing is renormalised."""

    top: int | None = None  # translations of a source phrase
    min_probability: float | None = None
    sources: Path | None = None  # a folder of Parquet parts with the source phrases to keep

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise SettingsError(f"--top must be at least 1, not {self.top}")
        if self.min_probability is not None and not 0 <= self.min_probability <= 1:
            raise SettingsError(
                f"--min-probability must be from 0 to 1, not {self.min_probability}"
            )

    @property
    def limits(self) -> list[pl.Expr]:
        """The conditions that a row of a phrase table must meet."""
        probability, limits = pl.col("p_e_given_f"), []
        if self.top is not None:
            limits.append(probability.rank("ordinal", descending=True).over("source") <= self.top)
        if self.min_probability is not None:
            limits.append(probability >= pl.lit(self.min_probability, pl.Float32))
        return limits


def write_pruned(
    job: Job, store: Path, tables: Sequence[StoredTable], pruning: Pruning, folder: Path
) -> list[int]:
    """Write each table's text into `folder`, and return the entries kept of each.

    A reordering table loses the pairs that the phrase tables lose. Phrase tables come first.
    """
    ranges = split_ranges(job, [*dict.fromkeys(store / table.name for table in tables)])
    kept = [0] * len(tables)
    with ExitStack() as stack:
        sinks = [stack.enter_context((folder / table.file).open("wb")) for table in tables]
        for results in job.map("Pruning", partial(_pruned, store, tables, pruning), ranges):
            for k, (rows, text) in enumerate(results):
                kept[k] += rows
                sinks[k].write(text)
    return kept


def _pruned(
    store: Path, tables: Sequence[StoredTable], pruning: Pruning, rows: Range
) -> list[tuple[int, bytes]]:
    pairs, results = [], []
    frames = {name: rows.read(store / name) for name in {table.name for table in tables}}
    if pruning.sources is not None:
        sources = pl.scan_parquet(part_files(pruning.sources), glob=False)
        wanted = sources.filter(rows.holds).unique().collect(engine="streaming")
        frames = {
            n: f.join(wanted, "source", "semi", maintain_order="left") for n, f in frames.items()
        }
    for table in tables:
        frame = frames[table.name]
        if pruning.limits and table.reordering is None:
            frame = frame.filter(pruning.limits)
            pairs.append(frame.select("source", "target"))
        elif pairs:
            frame = frame.join(
                pl.concat(pairs), ["source", "target"], "semi", maintain_order="left"
            )
        results.append((len(frame), compressed_lines(frame, table.layout)))
    return results
