"""Writing the Parquet parts of a stored table, and printing them as gzipped Moses text.

A stored table is a folder of parts which, in name order, hold its rows in order.
"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from ldpt.runtime.files import atomic_file, gzip_member
from ldpt.runtime.jobs import Job
from ldpt.tables.layout import LineLayout
from ldpt.tables.text.printing import as_arrow, format_lines

if TYPE_CHECKING:
    import polars as pl

BATCH_ROWS = 1 << 16  # the rows of a Parquet row group, and of a gzip member
_FEW_VALUES = ["links", "word_relevance"]
_SORTED = ("source", "target")  # so a row mostly begins as the one before it


def line_order() -> "pl.Expr":
    """The key by which Moses sorts a table: the bytes of `source ||| target ||| `."""
    import polars as pl

    return pl.concat_str("source", pl.lit(" ||| "), "target", pl.lit(" ||| "))


def write_part(
    part: "pl.DataFrame | pa.Table", folder: Path, number: int, *, tight: bool = False
) -> Path:
    """Store these rows as the part `number` of the table in `folder`, and return its path.

    With `tight`, it comes out a third smaller, and takes twice as long.
    """
    table, path = as_arrow(part), folder / f"part-{number:06}.parquet"
    prefixed = [name for name in _SORTED if tight and name in table.column_names]
    with atomic_file(path) as draft:
        pq.write_table(
            table,
            draft,
            row_group_size=BATCH_ROWS,
            compression="zstd" if tight else "snappy",
            compression_level=3 if tight else None,
            use_dictionary=_FEW_VALUES,
            column_encoding=dict.fromkeys(prefixed, "DELTA_BYTE_ARRAY"),
            write_batch_size=BATCH_ROWS // 8,
            write_statistics=["source"],
            store_schema=False,
        )
    return path


def part_files(folder: Path) -> list[Path]:
    """The parts of a table, in order."""
    return sorted(folder.glob("part-*.parquet"))


def compressed_lines(
    part: "pl.DataFrame | pa.Table", layout: LineLayout, *, tight: bool = False
) -> bytes:
    """Print these rows as Moses lines, in gzip members that can be appended to a .gz file."""
    table = as_arrow(part)
    batches = (table.slice(start, BATCH_ROWS) for start in range(0, len(table) or 1, BATCH_ROWS))
    return b"".join(gzip_member(format_lines(batch, layout), tight=tight) for batch in batches)


def write_text(job: Job, folder: Path, layout: LineLayout, output: Path) -> None:
    """Write the table stored in `folder` as gzipped Moses text."""
    task = partial(_part_text, layout)
    with atomic_file(output) as draft, draft.open("wb") as sink:
        sink.writelines(job.map(f"Writing {output.name}", task, part_files(folder)))


def _part_text(layout: LineLayout, part: Path) -> bytes:
    with pq.ParquetFile(part) as file:
        printed = {"source", "target", "links", "tail", *layout.scores, *layout.counts}
        columns = [name for name in file.schema_arrow.names if name in printed]
        return compressed_lines(file.read(columns, use_threads=False), layout)
