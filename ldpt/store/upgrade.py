"""Old stored formats. On opening, an old manifest becomes today's; the folder is never changed.

Format 1 has no list of files and no checksums. Its list is made from the files on disk, once the
parts have the rows that the manifest states. The records in that list have no `crc32`.
"""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from ldpt.moses.folders import INI_FILE
from ldpt.runtime.errors import InputError
from ldpt.runtime.inventory import MANIFEST, Inventory, damaged, file_names
from ldpt.runtime.lines import BLOCK_BYTES, read_chunks
from ldpt.store.integrity import is_part, parts_on_disk, record_of

_OTHER_FRAMES = ("lexicon", "sentences", "seed", "history")  # in format 1, beside the tables
opened: list[Path] = []  # the models of format 1 that this process has opened


def upgraded(model: Path, fields: dict[str, Any]) -> dict[str, Any] | None:
    """The fields of an old manifest as today's format has them. None if it is not old."""
    if fields["format_version"] != 1 or "crc32" in fields:
        return None
    parts = (part.relative_to(model).as_posix() for part in parts_on_disk(model))  # through links
    names = sorted({*file_names(model), *parts} - {MANIFEST})
    files = {name: _record(model, name) for name in names if (model / name).exists()}
    rows = {frame: None for frame in _OTHER_FRAMES if (model / "store" / frame).is_dir()}
    for frame, stated in (rows | {t["name"]: t["entries"] for t in fields["tables"]}).items():
        _check_frame(model, files, frame, stated)
    named = [lm["path"] for lm in fields["language_models"] if not Path(lm["path"]).is_absolute()]
    named += [INI_FILE] * any(table["name"] == "phrases" for table in fields["tables"])
    written = (model / MANIFEST).stat().st_mtime_ns
    for name in (table["file"] for table in fields["tables"]):
        if name not in files:
            named.append(name)
        elif (model / name).stat().st_mtime_ns > written:
            del files[name]  # the user has put another table in its place
    opened.append(model.resolve())
    return fields | {"files": {name: {} for name in named} | files}


def _record(model: Path, name: str) -> dict[str, Any]:
    file = model / name
    try:
        return record_of(model, name, {"bytes": file.stat().st_size})
    except (OSError, ValueError):
        raise damaged(file, "the file is cut short or damaged") from None


def _check_frame(model: Path, files: Inventory, frame: str, stated: int | None) -> None:
    """Refuse a table without its stated rows, or another frame with a gap among its parts."""
    parts = [name for name in files if is_part(name) and name.startswith(f"store/{frame}/")]
    names = (f"store/{frame}/part-{number:06}.parquet" for number in count())
    absent = next(name for name in names if name not in files)
    if stated is None:
        if not parts or absent < parts[-1]:
            raise damaged(model / absent, "the file is missing")
    elif (rows := sum(files[part].get("rows", 0) for part in parts)) != stated:
        counts = f"the table has {rows:,} rows, but the manifest says {stated:,}"
        if rows < stated:
            raise damaged(model / absent, f"the file is missing: {counts}")
        raise damaged(model / "store" / frame, counts)


def faults_without_checksums(model: Path) -> Iterator[InputError]:
    """Decode each part of an opened model of format 1, and count the lines of its word tables."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    if model.resolve() not in opened:
        return
    lines = {"lex.f2e": 0, "lex.e2f": 0}
    for part in parts_on_disk(model):
        try:
            with pq.ParquetFile(part) as stream:
                (rows := stream.read(use_threads=False)).validate(full=True)
        except (OSError, ValueError, pa.ArrowException):
            yield damaged(part, "the file is cut short or damaged")
            return
        for name, column in zip(lines, ("p_e_given_f", "p_f_given_e"), strict=True):
            if part.parent.name == "lexicon" and column in rows.column_names:
                lines[name] += len(rows) - rows[column].null_count
    for file, stated in ((model / name, n) for name, n in lines.items() if n):
        if not file.exists():
            yield damaged(file, "the file is missing")
        elif (found := sum(text.count(b"\n") for text in read_chunks(file, BLOCK_BYTES))) != stated:
            yield damaged(file, f"it has {found:,} lines, but store/lexicon has {stated:,} rows")
