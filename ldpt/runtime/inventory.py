"""Which files of an output folder ldpt wrote, and whether they are still as it wrote them.

An inventory maps each file's path inside the folder to its size and CRC-32. A model has it in its
manifest, and any other output folder in the hidden file `INVENTORY`. ldpt 0.1.0 wrote none: its
folders are known by the contents of their marker file, and their files by name.
"""

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from ldpt.runtime.errors import InputError
from ldpt.runtime.progress import log

INVENTORY, MANIFEST = ".ldpt-files.json", "store/manifest.json"
Inventory = dict[str, dict[str, Any]]


class _FolderKind(NamedTuple):
    signs: tuple[str, ...]  # text that the marker file holds
    files: tuple[str, ...] = ()  # patterns of the files beside it
    nests: bool = False  # its command goes on to write other outputs into it
    later: tuple[str, ...] = ()  # patterns of other files that are written after the inventory


def _corpora(*stems: str) -> tuple[str, ...]:
    """Patterns of these corpora. They are narrow, since a file that they miss is merely kept."""
    ends = ("[a-z][a-z]", "[a-z][a-z][-_]??", "source", "target", "align")
    return tuple(f"{stem}.{end}" for stem in stems for end in ends)


_DOMAINS = "domains.json"
_JOINT = ("nnjm.json", "vocabulary.json", "weights.safetensors")
_NPLM = ("nplm.json", "model.nplm", "vocab.source", "vocab.target")
_SYSTEM = (
    *("moses.ini", "lex.f2e", "lex.e2f", "lex.counts.f2e", "lex.counts.e2f"),
    *(f"nplm/{name}" for name in _NPLM),
)
_PARTS = ("mix", "seed", "dev", "test")
_DEMO = (*_PARTS, "law.seed")
_KINDS = {
    MANIFEST: _FolderKind(
        ('"ldpt_version"', '"tables"'),
        (*_SYSTEM, "store/*/part-??????.parquet", *(f"nnjm/{name}" for name in _JOINT)),
    ),
    "export.json": _FolderKind(
        ('"ldpt_version"', '"entries"'), (*_SYSTEM, "lm.arpa.gz", "lm.in-domain.arpa.gz")
    ),
    "selection.json": _FolderKind(
        ('"sweep"', '"threshold"', '"inputs"'), (*_corpora("selected"), "scores.txt")
    ),
    "discovery.json": _FolderKind(
        ('"source_words"',), (*_corpora("domain-[0-9]", "domain-[0-9][0-9]"), "labels.txt")
    ),
    _DOMAINS: _FolderKind(('"share"', '"pairs"')),
    "nnjm.json": _FolderKind(('"ldpt_version"', '"networks"'), _JOINT),
    "nplm.json": _FolderKind(('"source_window"', '"preprocessing"'), _NPLM),
    "result.json": _FolderKind(('"recipe"', '"dev_bleu"'), ("tuned.ini", "test.txt")),
    "experiment.json": _FolderKind(
        ('"given"', '"task"'),
        tuple(f"corpus/{name}" for name in (*_corpora(*_PARTS), "all.arpa.gz", "seed.arpa.gz")),
        nests=True,
        later=("results.md", "results.json", "*/.*.work/*"),
    ),
    "about-this-demo.txt": _FolderKind(
        ("`ldpt demo`",),
        ("mix.domain", *(f"{name}.{end}" for name in _DEMO for end in ("es", "en", "align"))),
        nests=True,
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
    for folder in list(path.parents)[:2]:
        if record := read_inventory(folder).get(path.relative_to(folder).as_posix()):
            if cause := damage(path, record, read=read):
                log.warning("%s: %s. Unless you changed it, the model is damaged.", path, cause)
            return


def written_files(folder: Path, marker: str | None = None) -> set[str]:
    """The files below `folder` that ldpt wrote, if that is an output with the file `marker`.

    Without `marker`, an output of any kind counts. The result is empty for any other folder.
    """
    if recorded := read_inventory(folder):
        written = {*recorded, MANIFEST if (folder / MANIFEST).exists() else INVENTORY}
        kinds = [kind for name, kind in _KINDS.items() if name in written and kind.nests]
    else:
        markers = [name for name, kind in _KINDS.items() if _has_signs(folder / name, kind)]
        written = {*markers, *(name for m in markers for name in _named_files(folder / m))}
        kinds = [_KINDS[name] for name in markers]
    if marker is not None and marker not in written:
        return set()
    for kind in kinds:
        patterns = kind.later if recorded else (*kind.files, *kind.later)
        written |= {n for n in file_names(folder) if any(fnmatchcase(n, p) for p in patterns)}
        written |= set(_nested_files(folder) if kind.nests else ())
    return written


def _nested_files(folder: Path) -> Iterator[str]:
    for inner in folder.iterdir():
        if inner.is_dir() and not inner.is_symlink():
            yield from (f"{inner.name}/{n}" for n in written_files(inner) or _nested_files(inner))


def _has_signs(marker: Path, kind: _FolderKind) -> bool:
    text = marker.read_bytes() if marker.is_file() else b""
    return all(sign.encode() in text for sign in kind.signs)


def _named_files(marker: Path) -> list[str]:
    """The tables and language models that a manifest or an export.json names.

    For a domains.json, these are the files of the models that it names.
    """
    fields = _fields(marker)
    if marker.name == _DOMAINS:
        models = (x for x in marker.parent.iterdir() if x.name in fields and not x.is_symlink())
        return [f"{model.name}/{name}" for model in models for name in written_files(model)]
    try:
        return [
            *fields.get("entries", ()),
            *(table["file"] for table in fields.get("tables", ())),
            *(model["path"] for model in fields.get("language_models", ())),
        ]
    except (KeyError, TypeError):
        return []


def _fields(file: Path) -> dict[str, Any]:
    try:
        fields = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return fields if isinstance(fields, dict) else {}
