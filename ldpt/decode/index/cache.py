"""Indexes of whole systems, kept in the user's cache folder and mapped into memory.

An index is a folder with one file of raw numbers for each array, and `index.json`, which is written
last. That file records the sizes and times of the system's files and of the index's own. If one of
them has changed since, the index is stale or damaged, and is built again.
"""

import hashlib
import json
import os
import shutil
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from ldpt import __version__
from ldpt.decode.feature_vector import Features
from ldpt.decode.features.base import Arrays
from ldpt.decode.features.phrase_table import PhraseTableFeature
from ldpt.decode.index.building import whole_system
from ldpt.moses.paths import PATH_OPTIONS
from ldpt.runtime.caches import cache_folder
from ldpt.runtime.errors import LdptError
from ldpt.runtime.files import atomic_file, private_folder, stamps
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import log

CACHE = "indexes"
_FORMAT = 2  # raise it whenever the arrays, or the way to compute them, change
_DESCRIPTION = "index.json"
_IRRELEVANT_KEYS = (*PATH_OPTIONS, "table-limit", "tuneable")


def existing_arrays(features: Features) -> Arrays | None:
    """The system's index if it has been built and is sound. Outdated indexes are removed."""
    try:
        indexes = cache_folder(CACHE, create=False)
    except OSError:
        return None
    _remove_outdated(indexes)
    return _mapped(indexes / _name(features), features)


def whole_arrays(features: Features, threads: int) -> Arrays:
    """The system's index, which is built first if need be. One process builds; others wait."""
    if (arrays := existing_arrays(features)) is not None:
        return arrays
    try:
        folder = cache_folder(CACHE) / _name(features)
        lock = _lock(folder).acquire()
    except OSError as error:
        log.warning(
            "The index cannot be kept in %s (%s), so each start builds it again. "
            "Set XDG_CACHE_HOME to a folder that you can write.",
            error.filename,
            error.strerror,
        )
        with tempfile.TemporaryDirectory(prefix="ldpt-index-") as name:  # a mapping outlives it
            return _built(Path(name, "index"), features, threads)
    with lock:
        return _mapped(folder, features) or _built(folder, features, threads)


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), mode=0o600)


def _name(features: Features) -> str:
    """Inis that differ only in weights, limits or the spelling of paths share one index."""
    described: list[object] = []
    for function in features.functions:
        for line, columns in zip(function.lines, function.columns, strict=True):
            options = {k: v for k, v in line.options.items() if k not in _IRRELEVANT_KEYS}
            described.append((line.type, sorted(options.items()), columns))
    described += [str(file.resolve()) for file in _system_files(features)]
    for path in features.function(PhraseTableFeature).paths:
        described.append((path.backoff, [features.columns[table.name] for table in path.tables]))
    return hashlib.sha256(ascii(described).encode()).hexdigest()[:16]


def _system_files(features: Features) -> list[Path]:
    return [file for function in features.functions for file in function.files]


def _stamps(files: list[Path]) -> list[list[object]]:
    """As they come back from JSON."""
    return [list(stamp) for stamp in stamps(files)]


def _array_files(folder: Path, count: int) -> list[Path]:
    return [folder / f"{number}.array" for number in range(count)]


def _mapped(folder: Path, features: Features) -> Arrays | None:
    try:
        described = json.loads((folder / _DESCRIPTION).read_bytes())
        if described.pop("digest") != _digest(described):
            return None
        is_current = described["system"] == _stamps(_system_files(features))
        if not is_current or described["version"] != [_FORMAT, __version__]:
            return None
        arrays = _map(folder, described["arrays"])
        # Checked after mapping, as another process may have replaced the files meanwhile.
        return arrays if described["own"] == _stamps(_array_files(folder, len(arrays))) else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _digest(described: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()


def _map(folder: Path, forms: dict[str, dict[str, Any]]) -> Arrays:
    """Copy-on-write, since numba would compile its kernels again for read-only arrays."""
    arrays = {}
    for (name, form), file in zip(forms.items(), _array_files(folder, len(forms)), strict=True):
        dtype, shape = descr_to_dtype(form["dtype"]), tuple(form["shape"])
        mapped = np.memmap(file, dtype, "c", shape=shape) if all(shape) else np.empty(shape, dtype)
        arrays[name] = np.asarray(mapped)
    return arrays


def _built(folder: Path, features: Features, threads: int) -> Arrays:
    """Build the index. Processes that have mapped an older one keep their files' contents."""
    log.info("Indexing %s in %s. Later starts skip this.", features.ini.path, folder)
    system, scratch = _stamps(_system_files(features)), folder / "scratch"
    forms, started = dict[str, dict[str, Any]](), time.perf_counter()
    shutil.rmtree(folder, ignore_errors=True)
    try:
        private_folder(folder)
        scratch.mkdir()
        for name, array in whole_system(features, scratch, partial(_map, folder, forms), threads):
            _append(folder, forms, name, array)
        shutil.rmtree(scratch)
        files = _array_files(folder, len(forms))
        for file in files:
            file.chmod(0o600)
            with file.open("rb") as stream:
                os.fsync(stream.fileno())
        described = {
            "version": [_FORMAT, __version__],
            "system": system,
            "arrays": forms,
            "own": _stamps(files),
        }
        with atomic_file(folder / _DESCRIPTION, private=True) as draft:
            draft.write_text(json.dumps(described | {"digest": _digest(described)}))
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise LdptError(
                f"the index cannot be written in {folder.parent}: {error.strerror or error}",
                "Make room there, or set XDG_CACHE_HOME to another folder.",
            ) from None
        raise
    size = sum(file.stat().st_size for file in files) / 1e6
    log.info("The index has %s MB, and took %.0f s.", f"{size:,.0f}", time.perf_counter() - started)
    return _map(folder, forms)


def _append(folder: Path, forms: dict[str, dict[str, Any]], name: str, array: Array) -> None:
    """Add rows to the array of that name, whose type and shape are kept in `forms`."""
    form = {"dtype": dtype_to_descr(array.dtype), "shape": [0, *array.shape[1:]]}
    forms.setdefault(name, form)["shape"][0] += len(array)
    with _array_files(folder, len(forms))[list(forms).index(name)].open("ab") as stream:
        stream.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)


def _remove_outdated(indexes: Path) -> None:
    """Delete the indexes whose system is gone or replaced, or whose building was killed."""
    for folder in indexes.glob("[0-9a-f]" * 16):
        with suppress(OSError):  # also if another process holds the lock
            if _is_outdated(folder):
                with _lock(folder).acquire(blocking=False):
                    if _is_outdated(folder):  # and was not built meanwhile
                        shutil.rmtree(folder, ignore_errors=True)


def _is_outdated(folder: Path) -> bool:
    try:
        system = json.loads((folder / _DESCRIPTION).read_bytes())["system"]
        return bool(system != _stamps([Path(stamp[0]) for stamp in system]))
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError):
        return True
