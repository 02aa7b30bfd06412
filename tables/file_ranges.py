"""Reading a range of bytes from each of many files, without Python's lock.

From Python, each system call hands the lock to another thread and then waits to get it back. With
ranges of a few kilobytes, that made two threads slower than one.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numba import types

from ldpt.runtime.kernels import Array, kernel
from ldpt.tables.array_files import cut_short

_READ_ONLY = os.O_RDONLY | os.O_CLOEXEC
_open = types.ExternalFunction("open", types.intc(types.uintp, types.intc))
_pread = types.ExternalFunction(
    "pread", types.intp(types.intc, types.uintp, types.intp, types.int64)
)
_close = types.ExternalFunction("close", types.intc(types.intc))


def read_ranges(paths: Sequence[str], offsets: Array, cuts: Array, data: Array) -> None:
    """Fill the bytes data[cuts[k] : cuts[k + 1]] from the file paths[k], from offsets[k] on."""
    names = np.frombuffer(os.fsencode("\0".join([*paths, ""])), np.uint8)
    done = _read(names, np.array(offsets, np.int64), np.array(cuts, np.int64), data)
    if done < len(paths):
        with (path := Path(paths[done])).open("rb") as file:
            # Once more from Python, which raises the system's reason if there is one.
            os.pread(file.fileno(), cuts[done + 1] - cuts[done], offsets[done])
        raise cut_short(path)


@kernel
def _read(names: Array, offsets: Array, cuts: Array, data: Array) -> int:
    """Returns how many ranges were read before one failed. Each name ends in a zero."""
    name = 0
    for k in range(len(offsets)):
        file, at = _open(names[name:].ctypes.data, np.intc(_READ_ONLY)), cuts[k]
        if file < 0:
            return k
        while at < cuts[k + 1]:
            size = _pread(file, data[at:].ctypes.data, cuts[k + 1] - at, offsets[k] + at - cuts[k])
            if size <= 0:
                break
            at += size
        _close(file)
        if at < cuts[k + 1]:
            return k
        while names[name]:
            name += 1
        name += 1
    return len(offsets)
