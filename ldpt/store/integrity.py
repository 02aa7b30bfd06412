"""Verifying a model's files against its manifest, and recording them there.

Opening a model compares the size of each Parquet part, and a part's checksum is compared before
it is first read. A model of format 1 has neither, so its parts are checked by their row counts.
"""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ldpt.moses.folders import INI_FILE
from ldpt.runtime.errors import InputError
from ldpt.runtime.inventory import (
    MANIFEST,
    Inventory,
    damage,
    damaged,
    file_names,
    file_record,
    read_inventory,
    warn_if_changed,
)
from ldpt.tables.layout import StoredTable

if TYPE_CHECKING:
    from ldpt.store.manifest import Manifest

_OTHER_FRAMES = ("lexicon", "sentences", "seed", "history")  # in format 1, beside the tables
_PART = re.compile(r"store/[^/]+/part-[^/]*\.parquet")


def record_files(model: Path, known: Inventory) -> Inventory:
    """The inventory of a model folder, with each part's rows and each table part's sources.

    The files whose sizes and checksums are `known` are not read for them.
    """
    names = (name for name in file_names(model) if name != MANIFEST)
    return {name: record_of(model, name, known.get(name)) for name in names}


def record_of(model: Path, name: str, known: dict[str, Any] | None = None) -> dict[str, Any]:
    """The inventory's entry for one file of a model."""
    if name == INI_FILE:  # without the folders in its paths, which depend on the model's place
        text = re.sub(rb"=\S*/", b"=", (model / name).read_bytes())
        return {"bytes": len(text), "crc32": f"{zlib.crc32(text):08x}"}
    record = known or file_record(model / name)
    return record | (_part_contents(model / name) if is_part(name) else {})


def is_part(name: str) -> bool:
    """Whether this path inside a model is that of a Parquet part of its store."""
    return _PART.fullmatch(name) is not None


def has_store(folder: Path) -> bool:
    """Whether this folder is a model, even one that has lost its manifest."""
    return (folder / MANIFEST).is_file() or any(folder.glob("store/*/part-000000.parquet"))


def warn_of_changed_text(model: Path) -> None:
    """Warn of each missing or changed Moses file of a model. Its moses.ini is meant to change."""
    for name in read_inventory(model):
        if "/" not in name and not (name == INI_FILE and (model / name).exists()):
            warn_if_changed(model / name)


def parts_on_disk(model: Path, frame: str = "*") -> list[Path]:
    """The Parquet parts that a model's frame has now, in order."""
    return sorted(model.glob(f"store/{frame}/part-*.parquet"), key=str)


def store_faults(model: Path, manifest: "Manifest") -> Iterator[InputError]:
    """The parts that are missing, cut short or foreign. No more than their ends is read."""
    if not manifest.files:
        yield from _faults_without_records(model, manifest)
        return
    for name, record in manifest.files.items():
        if is_part(name) and (cause := damage(model / name, record, read=False)):
            yield damaged(model / name, cause)
    for part in parts_on_disk(model):
        if f"store/{part.parent.name}/{part.name}" not in manifest.files:
            yield InputError(part, None, "the model's manifest has no such part", "Remove it.")


def unreadable_parts(parts: Sequence[Path]) -> Iterator[InputError]:
    """The parts that cannot be decoded. This reads all of each, for want of a checksum."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    for part in parts:
        try:
            with pq.ParquetFile(part) as file:
                file.read(use_threads=False).validate(full=True)
        except (OSError, ValueError, pa.ArrowException):
            yield damaged(part, "the file is cut short or damaged")


def _part_contents(part: Path) -> dict[str, Any]:
    """A part's rows and, from its statistics, its least and greatest source phrase."""
    import pyarrow.parquet as pq

    footer = pq.read_metadata(part)
    contents: dict[str, Any] = {"rows": footer.num_rows}
    if part.parent.name == "phrases" and footer.num_rows:
        column = footer.schema.names.index("source")
        found = [
            footer.row_group(k).column(column).statistics for k in range(footer.num_row_groups)
        ]
        if all(group is not None and group.has_min_max for group in found):
            contents["sources"] = [min(g.min for g in found), max(g.max for g in found)]
    return contents


def row_faults(model: Path, table: StoredTable) -> Iterator[InputError]:
    """What the Parquet footers show to be wrong with a table's number of rows."""
    import polars as pl

    parts = parts_on_disk(model, table.name)
    try:
        rows = pl.scan_parquet(parts, glob=False).select(pl.len()).collect().item() if parts else 0
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        yield from unreadable_parts(parts)
        return
    counts = f"the table has {rows:,} rows, but the manifest says {table.entries:,}"
    if rows < table.entries:
        absent = _first_absent(model / "store" / table.name, parts)
        yield damaged(absent, f"the file is missing: {counts}")
    elif rows > table.entries:
        yield damaged(model / "store" / table.name, counts)


def _faults_without_records(model: Path, manifest: "Manifest") -> Iterator[InputError]:
    """Parts that are cut short or missing. Rows are counted only if the parts leave a doubt."""
    tables = {table.name: table for table in manifest.tables}
    others = [name for name in _OTHER_FRAMES if (model / "store" / name).is_dir()]
    found = {frame: parts_on_disk(model, frame) for frame in (*tables, *others)}
    # Tables that were counted together have as many parts each, unless one has lost its last.
    agree = len(tables) > 1 and len({len(found[name]) for name in tables}) == 1
    for frame, parts in found.items():
        yield from (damaged(part, "the file is cut short") for part in parts if _is_cut(part))
        absent = _first_absent(model / "store" / frame, parts)
        gap = not parts or absent.name < parts[-1].name
        if frame in tables and (gap or not agree):  # an imported table may skip a number
            yield from row_faults(model, tables[frame])
        elif gap:
            yield damaged(absent, "the file is missing")


def _first_absent(folder: Path, parts: Sequence[Path]) -> Path:
    present = {part.name for part in parts}
    names = (f"part-{number:06}.parquet" for number in count())
    return folder / next(name for name in names if name not in present)


def _is_cut(part: Path) -> bool:
    with part.open("rb", buffering=0) as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 4, 4))
        return file.read(4) != b"PAR1"
