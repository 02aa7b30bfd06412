"""The lines of an ARPA file."""

from collections.abc import Iterator, Sequence

import numpy as np

from ldpt.kernels import Array, copy_bytes, inline, kernel

_BATCH_LINES = 1 << 15
_NUMBER_BYTES = 12  # -99.0000000 and a separator
_LEAST = 1e-99
_TAB, _BLANK, _NEWLINE, _MINUS, _POINT, _ZERO = b"\t \n-.0"
CLOSING = b"\n\\end\\\n"


def opening(sizes: Sequence[int]) -> bytes:
    counts = "".join(f"ngram {order}={size}\n" for order, size in enumerate(sizes, 1))
    return f"\\data\\\n{counts}".encode()


def section_title(order: int) -> bytes:
    return f"\n\\{order}-grams:\n".encode()


def lines(
    words: Array, probabilities: Array, backoffs: Array | None, spellings: tuple[Array, Array]
) -> Iterator[memoryview]:
    """Batches of lines. words: [n-grams, order], from the last word back."""
    lengths = np.diff(spellings[1])
    for start in range(0, len(words), _BATCH_LINES):
        batch = slice(start, start + _BATCH_LINES)
        columns = [probabilities] if backoffs is None else [probabilities, backoffs]
        costs = -np.log10(np.clip([column[batch] for column in columns], _LEAST, 1))
        ngrams = np.ascontiguousarray(words[batch])
        buffer = np.empty(lengths.take(ngrams).sum() + costs.size * _NUMBER_BYTES, np.uint8)
        yield buffer[: _put_lines(buffer, ngrams, costs, *spellings)].data


@kernel
def _put_lines(buffer: Array, words: Array, costs: Array, text: Array, starts: Array) -> int:
    at = 0
    for row in range(len(words)):
        at = _put_logarithm(buffer, at, costs[0, row])
        buffer[at] = _TAB
        at += 1
        for column in range(words.shape[1] - 1, -1, -1):
            word = words[row, column]
            length = starts[word + 1] - starts[word]  # with the newline that follows it
            copy_bytes(buffer, at, text, starts[word], length)
            at += length
            buffer[at - 1] = _BLANK
        if len(costs) > 1:
            buffer[at - 1] = _TAB
            at = _put_logarithm(buffer, at, costs[1, row]) + 1
        buffer[at - 1] = _NEWLINE
    return at


@inline
def _put_logarithm(buffer: Array, at: int, cost: float) -> int:
    """Print -cost, from -99 to 0, with seven decimals: a logarithm's precision is absolute."""
    digits = np.uint32(cost * 1e7 + 0.5)
    if digits == 0:
        buffer[at] = _ZERO
        return at + 1
    point = at + 2 + (digits >= 10**8)
    buffer[at], buffer[point] = _MINUS, _POINT
    for place in range(point + 7, at, -1):
        if place != point:
            buffer[np.uint64(place)] = _ZERO + digits % np.uint32(10)
            digits = np.uint32(digits // np.uint32(10))
    return int(point + 8)
