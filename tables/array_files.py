"""Scratch files of arrays, which one task saves and later ones load or map.

Each array follows a header of fixed size with its type and shape. The .npy format would do, but
parsing its header holds Python's lock for longer than many tasks take.
"""

import errno
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ldpt.bitext import mapped
from ldpt.runtime.allocation import Empty
from ldpt.runtime.files import atomic_file
from ldpt.runtime.kernels import Array

_MOST_AXES = 6
_HEADER = struct.Struct(f"=8p{1 + _MOST_AXES}q")  # the type, the number of axes and their lengths


def bytes_of(array: Array) -> memoryview:
    """The bytes of an array. They are its own memory if that is contiguous."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def save_arrays(path: Path, *arrays: Array) -> None:
    """Write arrays of plain numbers one after another, for a later task."""
    with atomic_file(path) as draft, draft.open("wb") as sink:
        for array in arrays:
            sink.writelines((_header(array.dtype, array.shape), bytes_of(array)))


def save_rows(path: Path, parts: Iterable[Array], rows: int) -> None:
    """Write one array of so many rows, which come in parts. `map_array` reads it."""
    with atomic_file(path) as draft, draft.open("wb") as sink:
        for number, part in enumerate(parts):
            if number == 0:
                sink.write(_header(part.dtype, (rows, *part.shape[1:])))
            sink.write(bytes_of(part))


def load_arrays(path: Path, count: int, empty: Empty = np.empty) -> list[Array]:
    """Read the first `count` arrays that `save_arrays` wrote."""
    arrays = []
    with path.open("rb") as file:
        for _ in range(count):
            arrays.append(array := empty(*_shape_and_type(file.read(_HEADER.size))))
            if file.readinto(bytes_of(array)) != array.nbytes:
                raise cut_short(path)
    return arrays


def map_array(path: Path) -> Array:
    """Map the first array that `save_arrays` wrote into memory."""
    data = mapped(path, np.uint8)
    return np.ndarray(*_shape_and_type(data.data), buffer=data, offset=_HEADER.size)


def cut_short(path: Path) -> OSError:
    """The error for a scratch file that ends before its contents do."""
    return OSError(errno.EIO, "a scratch file is cut short", str(path))


def _header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    return _HEADER.pack(dtype.str.encode(), len(shape), *shape, *[0] * (_MOST_AXES - len(shape)))


def _shape_and_type(header: bytes | memoryview) -> tuple[tuple[int, ...], str]:
    dtype, axes, *lengths = _HEADER.unpack_from(header)
    return tuple(lengths[:axes]), dtype.decode()
