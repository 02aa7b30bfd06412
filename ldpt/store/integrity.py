"""Verifying a model's files against its manifest, and recording them there.

Opening a model compares the size of each Parquet part, and a part's checksum is compared before
it is first read.
"""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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


def store_faults(model: Path, files: Inventory) -> Iterator[InputError]:
    """The parts that are missing, cut short or foreign. None is read."""
    for name, record in files.items():
        if is_part(name) and (cause := damage(model / name, record, read=False)):
            yield damaged(model / name, cause)
    for part in parts_on_disk(model):
        if f"store/{part.parent.name}/{part.name}" not in files:
            yield InputError(part, None, "the model's manifest has no such part", "Remove it.")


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
