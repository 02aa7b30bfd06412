"""Which files of an output folder ldpt wrote, and whether they are still as it wrote them.

An inventory maps each file's path inside the folder to its size and CRC-32. A model has it in its
manifest, and any other output folder in the hidden file `INVENTORY`.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ldpt.runtime.errors import InputError
from ldpt.runtime.progress import log

INVENTORY, MANIFEST = ".ldpt-files.json", "store/manifest.json"
CORRECTIONS = "corrections.sqlite"  # it changes as a model learns, and is then its user's
Inventory = dict[str, dict[str, Any]]

# Models of format 1 have no inventory. They are known by their marker, and their files by name.
_JOINT = ("nnjm.json", "vocabulary.json", "weights.safetensors")
_UNLISTED = {
    "nnjm.json": _JOINT,
    MANIFEST: (
        *("moses.ini", "lex.f2e", "lex.e2f", "lex.counts.f2e", "lex.counts.e2f"),
        *(f"nplm/{name}" for name in ("nplm.json", "model.nplm", "vocab.source", "vocab.target")),
        *(f"nnjm/{name}" for name in _JOINT),
        "store/*/part-??????.parquet",
    ),
}


class RunningRecord:
    """The size and checksum of a file whose bytes come piece by piece."""

    def __init__(self) -> None:
        self._size = self._crc = 0

    def add(self, piece: bytes | memoryview) -> None:
        from isal.isal_zlib import crc32  # finds damage as fast as a file can be read

        self._size, self._crc = self._size + len(piece), crc32(piece, self._crc)

    @property
    def entry(self) -> dict[str, Any]:
        """The file's entry in an inventory."""
        return {"bytes": self._size, "crc32": f"{self._crc:08x}"}


def file_record(path: Path) -> dict[str, Any]:
    """Read a file for its entry in an inventory."""
    record, buffer = RunningRecord(), memoryview(bytearray(1 << 20))
    with path.open("rb", buffering=0) as file:
        while length := file.readinto(buffer):
            record.add(buffer[:length])
    return record.entry


def file_names(folder: Path) -> list[str]:
    """The paths of all files below `folder`, relative to it and sorted."""
    files = (path for path in folder.rglob("*") if not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def write_inventory(folder: Path) -> None:
    """Record all files of a finished output folder, unless it is a model, which has done so."""
    if not (folder / MANIFEST).exists():
        files = {name: file_record(folder / name) for name in file_names(folder)}
        (folder / INVENTORY).write_text(json.dumps({"files": files}, indent=2) + "\n")


def read_inventory(folder: Path) -> Inventory:
    """The inventory of an output folder. It is empty if there is none that can be read."""
    files = _fields(folder / INVENTORY).get("files")
    if (manifest := _fields(folder / MANIFEST)).get("ldpt_version"):
        files = manifest.get("files")
    return files if isinstance(files, dict) else {}


def damage(path: Path, record: dict[str, Any], *, read: bool = True) -> str | None:
    """How a file differs from its record, if it does. Without `read`, only its size counts."""
    try:
        size = path.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        return "the file is missing"
    if size != record.get("bytes"):
        return f"the file has {size:,} bytes, but ldpt wrote {record.get('bytes', 0):,}"
    if read and "crc32" in record and file_record(path)["crc32"] != record["crc32"]:
        return "the file's checksum is not that of the file that ldpt wrote"
    return None


def damaged(path: Path, cause: str) -> InputError:
    """The error for a file of a stored model that cannot be trusted."""
    return InputError(path, None, cause, "Restore it from a copy, or build the model again.")


def warn_if_changed(path: Path, *, read: bool = True) -> None:
    """Warn if ldpt wrote this file, and it has changed since. Its user may have meant that."""
    for folder in list(path.parents)[: 2 * (path.name != CORRECTIONS)]:
        if record := read_inventory(folder).get(path.relative_to(folder).as_posix()):
            if cause := damage(path, record, read=read):
                log.warning("%s: %s. Unless you changed it, the model is damaged.", path, cause)
            return


def written_files(folder: Path, *, nests: bool = False, later: Sequence[str] = ()) -> set[str]:
    """The files below `folder` that ldpt wrote. There are none unless it is an output.

    With `nests`, those of the outputs inside it count too, and so do files that match `later`.
    """
    if recorded := read_inventory(folder):
        written = {*recorded, MANIFEST if (folder / MANIFEST).exists() else INVENTORY}
        if CORRECTIONS in recorded and damage(folder / CORRECTIONS, recorded[CORRECTIONS]):
            written.remove(CORRECTIONS)
    else:
        written = set(_unlisted_files(folder))
    if written:
        written.update(_matching(folder, later), _nested_files(folder) if nests else ())
    return written


def _nested_files(folder: Path) -> Iterator[str]:
    for inner in folder.iterdir():
        if inner.is_dir() and not inner.is_symlink():
            yield from (f"{inner.name}/{n}" for n in written_files(inner) or _nested_files(inner))


def _unlisted_files(folder: Path) -> Iterator[str]:
    for marker, patterns in _UNLISTED.items():
        if "ldpt_version" in (fields := _fields(folder / marker)):
            yield from (marker, *_matching(folder, patterns))
            with suppress(KeyError, TypeError):
                yield from (table["file"] for table in fields["tables"])
                yield from (model["path"] for model in fields["language_models"])


def _matching(folder: Path, patterns: Sequence[str]) -> list[str]:
    names = file_names(folder) if patterns else []
    return [name for name in names if any(fnmatchcase(name, p) for p in patterns)]


def _fields(file: Path) -> dict[str, Any]:
    try:
        fields = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return fields if isinstance(fields, dict) else {}
