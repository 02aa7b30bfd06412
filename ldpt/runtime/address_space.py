"""Keeping allocators from holding addresses and memory that ldpt does not use."""

import ctypes
import os
import resource

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -2, -3, -8  # of mallopt
_HEAP = 64 << 20  # what glibc gives a thread at a time


def spare_address_space() -> None:
    """Under a cap such as `ulimit -v`, keep libraries from reserving addresses in advance.

    glibc reserves 64 MB for each thread, OpenBLAS 32 MB for each core and Arrow's allocator 1 GB.
    Call this before they are imported. Without a cap they are faster so, and glibc is told to keep
    what a task frees for the next: clearing new pages took a tenth of the time of training.
    """
    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        for option in (_M_TRIM_THRESHOLD, _M_TOP_PAD):
            _call_glibc("mallopt", option, _HEAP)
        _call_glibc("mallopt", _M_MMAP_THRESHOLD, _HEAP // 8)
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """Give the system the freed memory that glibc keeps for each thread."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(function: str, *arguments: int) -> None:
    getattr(ctypes.CDLL(None), function, lambda *_: 0)(*arguments)  # musl and macOS have neither
