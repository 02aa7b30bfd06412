"""Writing stored tables as text without the entries that a decoder will not need."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import polars as pl
import pyarrow as pa

from ldpt.runtime.errors import SettingsError
from ldpt.runtime.files import stamps
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.entry_worth import ChosenEntries, choose_entries
from ldpt.tables.layout import StoredTable
from ldpt.tables.merge.ranges import Range, split_ranges
from ldpt.tables.parts import compressed_lines, part_files, write_part
from ldpt.tables.settings import Keep
from ldpt.tables.text.parsing import SourceFilter


@dataclass(frozen=True, slots=True)
class Pruning:
    """Which entries to keep. `top` and `min_probability` go by p(e|f). Nothing is renormalised."""

    top: int | None = None  # translations of a source phrase
    min_probability: float | None = None
    sources: Path | None = None  # a folder of Parquet parts with the source phrases to keep
    keep: Keep | None = None  # of the whole tables, by their worth; the other limits come after it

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
    job: Job,
    store: Path,
    tables: Sequence[StoredTable],
    pruning: Pruning,
    folder: Path,
    new_store: Path | None = None,
) -> list[int]:
    """Write each table's text into `folder`, and return the entries kept of each.

    A reordering table loses the pairs that the phrase tables lose. Phrase tables come first.
    `new_store` gets the same rows as Parquet.
    """
    names = dict.fromkeys(table.name for table in tables)
    ranges = split_ranges(job, [store / name for name in names])
    ranked = [*dict.fromkeys(store / table.name for table in tables if not table.reordering)]
    chosen = choose_entries(job, ranked, ranges, pruning.keep) if pruning.keep else None
    task, kept = partial(_pruned, store, tables, pruning, chosen, new_store), [0] * len(tables)
    with ExitStack() as stack:
        stack.callback(_filter.cache_clear)
        sinks = [stack.enter_context((folder / table.file).open("wb")) for table in tables]
        for results in job.map("Pruning", task, ranges):
            for k, (rows, text) in enumerate(results):
                kept[k] += rows
                sinks[k].write(text)
    return kept


def are_among(folder: Path, sources: pl.Series | pa.Array) -> Array:
    """Whether each source phrase is in the Parquet parts of a folder such as `Pruning.sources`."""
    return _filter(tuple(stamps(part_files(folder)))).exact(pl.Series(sources)).to_numpy()


@lru_cache(maxsize=1)
def _filter(parts: tuple[tuple[str, int, int, int], ...]) -> SourceFilter:
    """The source phrases in the files with these `stamps`. A process reads them once."""
    files = pl.scan_parquet([part[0] for part in parts], glob=False)
    return SourceFilter(files.unique().collect(engine="streaming")["source"])


def _pruned(
    store: Path,
    tables: Sequence[StoredTable],
    pruning: Pruning,
    chosen: ChosenEntries | None,
    new_store: Path | None,
    rows: Range,
) -> list[tuple[int, bytes]]:
    frames, pairs = dict[str, pl.DataFrame](), list[pl.DataFrame]()
    for name, is_phrases in {table.name: not table.reordering for table in tables}.items():
        frame = rows.read(store / name)
        if chosen and is_phrases:
            frame = frame.filter(chosen.mask(rows, len(pairs)))
        if pruning.sources:
            frame = frame.filter(are_among(pruning.sources, frame["source"]))
        if is_phrases and (chosen or pruning.limits):
            frame = frame.filter(pruning.limits or True)
            pairs.append(frame.select("source", "target"))
        elif pairs:
            frame = frame.join(
                pl.concat(pairs), ["source", "target"], "semi", maintain_order="left"
            )
        frames[name] = frame
        if new_store:
            write_part(frame, new_store / name, rows.number)
    return [(len(frames[t.name]), compressed_lines(frames[t.name], t.layout)) for t in tables]
