"""The one way in which hot loops are compiled."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, event, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ldpt.runtime.kernel_cache import keep_on_disk
from ldpt.runtime.progress import log

Array = NDArray[Any]
Int = Any  # a position in a kernel: numba takes int and np.int64 for one type, and mypy does not
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first use, keep the code on disk, and release the GIL while it runs.

    numba caches beside the source or, if that folder is read-only, in the user's cache folder.
    """
    compiler = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy")
    return cast(_Function, keep_on_disk(compiler(function)))


def inline(function: _Function) -> _Function:
    """A small step of a kernel, pasted into its callers so that a call costs nothing."""
    return cast(_Function, numba.njit(inline="always", error_model="numpy")(function))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _load_word(_typing: Any, array: Any, _at: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        place = _address(context, builder, array, *values)
        return builder.load(builder.bitcast(place, ir.IntType(64).as_pointer()), align=1)

    return types.int64(array, types.int64), emit


def _store_word(_typing: Any, array: Any, _at: Any, _word: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        place = _address(context, builder, array, *values[:2])
        builder.store(values[2], builder.bitcast(place, ir.IntType(64).as_pointer()), align=1)

    return types.void(array, types.int64, types.int64), emit


def _copy_bytes(_typing: Any, sink: Any, _at: Any, source: Any, _start: Any, _length: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        to = _address(context, builder, sink, *values[:2])
        cgutils.raw_memcpy(
            builder, to, _address(context, builder, source, *values[2:4]), values[4], 1
        )

    return types.void(sink, types.int64, source, types.int64, types.int64), emit


def _lowest_bit(_typing: Any, _word: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.int64(types.int64), emit


def _prefetch(_typing: Any, array: Any, _row: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        place = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [place.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, *map(cgutils.int32_t, (0, 3, 1))])  # read; keep; data

    return types.void(array, types.int64), emit


# For kernels: start to fetch an element of a flat array into the cache, without waiting for it.
prefetch: Callable[[Array, int], None] = intrinsic(_prefetch)
lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)  # for kernels: the place of the lowest 1

# For kernels, on contiguous uint8 arrays, with no bounds check. A word is eight bytes, as int64.
load_word: Callable[[Array, int], int] = intrinsic(_load_word)  # (array, at)
store_word: Callable[[Array, int, int], None] = intrinsic(_store_word)  # (array, at, word)
copy_bytes: Callable[[Array, int, Array, int, int], None] = intrinsic(_copy_bytes)  # as memcpy


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait of a first run. numba raises the event only when its cache misses."""

    def __init__(self, package: str) -> None:
        self._package, self._unsaid = package, threading.Lock()

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith(self._package)
        if ours and self._unsaid.acquire(blocking=False):
            log.info("Compiling kernels for this machine. Later runs skip this.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice("ldpt."))
