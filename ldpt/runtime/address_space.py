"""Keeping allocators from holding addresses and memory that ldpt does not use."""

import ctypes
import os
import resource

_M_ARENA_MAX = -8  # of glibc's mallopt


def spare_address_space() -> None:
    """Under a cap such as `ulimit -v`, keep libraries from reserving addresses in advance.

    glibc reserves 64 MB for each thread, OpenBLAS 32 MB for each core and Arrow's allocator 1 GB.
    Call this before they are imported. Without a cap it does nothing, as they are faster so.
    """
    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """Give the system the freed memory that glibc keeps for each thread."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(function: str, *arguments: int) -> None:
    getattr(ctypes.CDLL(None), function, lambda *_: 0)(*arguments)  # musl and macOS have neither
