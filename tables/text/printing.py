"""Printing the rows of a table as Moses text."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ldpt.runtime.bare_kernels import exact_kernel
from ldpt.runtime.kernels import Array, copy_bytes, inline, load_word, store_word
from ldpt.tables.layout import LineLayout
from ldpt.tables.text.numbers import MAX_NUMBER_BYTES, put_number

if TYPE_CHECKING:
    import polars as pl

_BARS = int.from_bytes(b" ||| ", "little")
_BLANK, _NEWLINE = b" \n"
_MEMO_BITS = 12
_SLACK = 32  # whole words are stored, so a line may spill a little past its end


def as_arrow(part: "pl.DataFrame | pa.Table") -> pa.Table:
    """The rows of a part as Arrow arrays."""
    return part if isinstance(part, pa.Table) else part.to_arrow()


def strings(text: Array, offsets: Array) -> pa.Array:
    """The Arrow strings text[offsets[k] : offsets[k + 1]], without a copy. Offsets are int64."""
    return pa.LargeStringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text)
    )


def string_bytes(column: pa.ChunkedArray | pa.Array) -> tuple[Array, Array]:
    """The UTF-8 bytes of Arrow strings and their offsets, read-only. A null is an empty string."""
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if column.type != pa.large_string():
        column = column.cast(pa.large_string())
    _, offsets, text = column.buffers()
    return (
        np.frombuffer(memoryview(text or b"").toreadonly(), np.uint8),
        np.frombuffer(
            memoryview(offsets).toreadonly(), np.int64, len(column) + 1, 8 * column.offset
        ),
    )


def format_lines(part: "pl.DataFrame | pa.Table", layout: LineLayout) -> memoryview:
    """The Moses lines of these rows, as UTF-8."""
    table = as_arrow(part)
    rows, present = table.num_rows, table.column_names
    if not rows:
        return memoryview(b"")
    numbers = np.empty((len(layout.scores) + len(layout.counts), rows), np.float32)
    for row, name in zip(numbers, layout.scores + layout.counts, strict=True):
        row[:] = table[name].to_numpy()  # a null becomes NaN
    if not np.isfinite(numbers[: len(layout.scores)]).all() or np.isinf(numbers).any():
        raise ValueError("a table to be printed holds a score that is not a finite number")

    shared_tail = pa.array([layout.tail], pa.large_string())
    source, target = string_bytes(table["source"]), string_bytes(table["target"])
    links = string_bytes(table["links"] if "links" in present else shared_tail)
    tail = string_bytes(table["tail"] if "tail" in present else shared_tail)
    size = sum(int(offsets[-1] - offsets[0]) for _, offsets in (source, target, links, tail))
    size += rows * (len(layout.tail.encode()) + 24 + len(numbers) * (MAX_NUMBER_BYTES + 1))
    buffer = np.empty(size + _SLACK, np.uint8)  # pages that stay untouched cost nothing
    end = _put_lines(
        buffer,
        np.full((1 << _MEMO_BITS, 4), -1, np.int64),
        source,
        target,
        numbers,
        len(layout.scores),
        links,
        "links" in present,
        tail,
        "tail" in present,
    )
    return buffer[:end].data


@exact_kernel
def _put_lines(
    buffer: Array,
    memo: Array,
    source: tuple[Array, Array],
    target: tuple[Array, Array],
    numbers: Array,
    scores: int,
    links: tuple[Array, Array],
    has_links: bool,
    tail: tuple[Array, Array],
    own_tail: bool,
) -> int:
    # Most numbers recur. memo: [slots, 4]: a number's bits, its length, and its text in two words.
    at = 0
    for row in range(numbers.shape[1]):
        at = _put_bars(buffer, _put_string(buffer, at, source, row))
        at = _put_bars(buffer, _put_string(buffer, at, target, row))
        first = True
        for column in range(len(numbers) + 1):
            if column == scores:
                if has_links:
                    at = _put_bars(buffer, at) - (links[1][row] == links[1][row + 1])
                    at = _put_string(buffer, at, links, row)
                if column < len(numbers):
                    at, first = _put_bars(buffer, at) - 1, False  # an empty field has one blank
            if column == len(numbers) or np.isnan(numbers[column, row]):
                continue
            buffer[at] = _BLANK
            at += not first
            first = False
            key = np.int64(np.float32(numbers[column, row]).view(np.uint32))
            slot = ((key * 0x9E3779B1) >> 20) & ((1 << _MEMO_BITS) - 1)
            if memo[slot, 0] == key:
                store_word(buffer, at, memo[slot, 2])
                store_word(buffer, at + 8, memo[slot, 3])
            else:
                memo[slot, 0], memo[slot, 1] = (
                    key,
                    put_number(buffer, at, numbers[column, row]) - at,
                )
                memo[slot, 2], memo[slot, 3] = load_word(buffer, at), load_word(buffer, at + 8)
            at += memo[slot, 1]
        at = _put_string(buffer, at, tail, row if own_tail else 0)
        buffer[at] = _NEWLINE
        at += 1
    return at


@inline
def _put_string(buffer: Array, at: int, column: tuple[Array, Array], row: int) -> int:
    start, length = column[1][row], column[1][row + 1] - column[1][row]
    copy_bytes(buffer, at, column[0], start, length)
    return int(at + length)


@inline
def _put_bars(buffer: Array, at: int) -> int:
    store_word(buffer, at, _BARS)
    return at + 5
