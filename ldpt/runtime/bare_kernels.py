"""Kernels that allocate nothing, for searches that hand many arrays from step to step.

numba counts the references to an array at each call, with an atomic instruction. In a search that
costs more than the work itself, and threads that share a model would fight over its counters.
These kernels are compiled without the counting, so they can neither create nor return an array.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from ldpt.runtime.kernel_cache import keep_on_disk

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Reassociation lets sums use vector instructions.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def bare_kernel(function: _Function) -> _Function:
    """Like `kernels.kernel`: called from Python, cached on disk, and free of the GIL."""
    compiler = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
    return cast(_Function, keep_on_disk(compiler(function)))


def exact_kernel(function: _Function) -> _Function:
    """A bare kernel that rounds as it is written, for figures that must be those of Moses."""
    compiler = numba.njit(nogil=True, no_cfunc_wrapper=True, _nrt=False, error_model="numpy")
    return cast(_Function, keep_on_disk(compiler(function)))


def step(function: _Function) -> _Function:
    """A part of a bare kernel, inlined into its callers. Python cannot call it."""
    compiler = numba.njit(
        forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS
    )
    return cast(_Function, compiler(function))


@step
def mix(state: int, value: int) -> int:
    """Fold a value into a hash. The result is not negative, and its low bits are good."""
    product = (state ^ value) * 0x2545F4914F6CDD1D
    return (product ^ (product >> 32)) & 0x7FFFFFFFFFFFFFFF


def table_size(entries: int) -> int:
    """The power of two at which an open hash table with these entries is at most half full."""
    return 1 << (2 * entries).bit_length()
