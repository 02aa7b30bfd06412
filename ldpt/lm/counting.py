"""The adjusted counts of a partition's n-grams, as random numbers.

An occurrence in a sentence of weight w is there with probability w, so a count is a sum of coin
flips (Kneser-Ney on expected counts, Zhang and Chiang 2014). Weights of 1 give plain Kneser-Ney.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ldpt.kernels import Array, kernel
from ldpt.lm.occurrences import PADDING
from ldpt.tables.buckets import bucket_order

# The columns that describe a count: its mean, and the probability of 1, 2, 3 or more, 3, and 4.
MEAN, ONE, TWO, MORE, THREE, FOUR = range(6)
DISCOUNTED = slice(ONE, MORE + 1)


@dataclass(frozen=True, slots=True)
class Level:
    """The n-grams of one order, sorted."""

    words: Array  # [n-grams, order], from the last word back
    suffixes: Array  # [n-grams]: the place, one level down, of each without its first word
    counts: Array  # [n-grams, MEAN to MORE]
    spectrum: Array  # [4]: how many of them are expected to have the counts 1 to 4


def sorting(rows: Array, columns: int) -> Array:
    """The stable order of rows of word ids by their first columns."""
    order = np.arange(len(rows))
    for column in reversed(range(columns)):
        keys = np.ascontiguousarray(rows[:, column]).take(order)
        order = order.take(bucket_order(keys, int(keys.max(initial=0)) + 1)[0])
    return order


@kernel
def shared_columns(rows: Array, columns: int) -> Array:
    """For each row, in how many of the first columns it agrees with the row above."""
    shared = np.zeros(len(rows), np.uint8)
    for row in range(1, len(rows)):
        while shared[row] < columns and rows[row, shared[row]] == rows[row - 1, shared[row]]:
            shared[row] += 1
    return shared


def levels(rows: Array, *, ends_model: bool) -> Iterator[Level]:
    """The levels from the highest down, given sorted occurrences with their weights' bits."""
    order = rows.shape[1] - 1
    weights = np.ascontiguousarray(rows[:, order]).view(np.float32)
    shared = shared_columns(rows, order)
    # A node is a run of rows that agree in `length` columns: an n-gram, or one with padding.
    nodes = np.flatnonzero(shared < order)
    counts = _sums_of_flips(nodes, weights)
    for length in range(order, 0, -1):
        real = np.flatnonzero((rows[nodes, length - 1] != PADDING) | (length == 1))
        spectrum = _spectrum(counts, real)
        if ends_model and length < order and len(real) and real[-1] == len(nodes) - 1:
            # lmplz takes the plain count for the suffixes of its very last n-gram.
            plain = _sums_of_flips(nodes[-1:], weights)
            spectrum += _spectrum(plain, np.array([0])) - _spectrum(counts, real[-1:])
        opens = shared[nodes] < length - 1
        real_suffix = opens & ((rows[nodes, length - 2] != PADDING) | (length == 2))
        yield Level(
            rows.take(nodes[real], axis=0)[:, :length],
            np.cumsum(real_suffix, dtype=np.int32)[real] - 1,
            counts.take(real, axis=0)[:, : MORE + 1],
            spectrum,
        )
        if length > 1:
            starts = np.flatnonzero(opens)
            nodes = nodes[starts]
            counts = _left_extensions(counts, starts, rows[nodes, length - 1] == PADDING)


def _left_extensions(counts: Array, starts: Array, at_start: Array) -> Array:
    """One level down: count the distinct words to the left, but keep the count after <s>."""
    present = np.minimum(counts[:, ONE] + counts[:, TWO] + counts[:, MORE], 1)
    adjusted = _sums_of_flips(starts, present)
    adjusted[at_start] = counts[starts[at_start]]
    return adjusted


@kernel
def _spectrum(counts: Array, rows: Array) -> Array:
    spectrum = np.zeros(4)
    for row in rows:
        for place, column in enumerate((ONE, TWO, THREE, FOUR)):
            spectrum[place] += counts[row, column]
    return spectrum


@kernel
def _sums_of_flips(starts: Array, chances: Array) -> Array:
    """[groups, 6]: the number of heads in each group of coins, which runs to the next start."""
    counts = np.empty((len(starts), 6), np.float32)
    for group in range(len(starts)):
        end = starts[group + 1] if group + 1 < len(starts) else len(chances)
        mean, none, one, two, more, three, four = 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for coin in range(starts[group], end):
            head = np.float64(chances[coin])
            tail = 1.0 - head
            mean += head
            more += two * head
            four, three = four * tail + three * head, three * tail + two * head
            two, one, none = two * tail + one * head, one * tail + none * head, none * tail
            if mean > 60:  # the rest has no weight, and would slow down as it underflows
                none = one = two = three = four = 0.0
        counts[group, MEAN], counts[group, ONE], counts[group, TWO] = mean, one, two
        counts[group, MORE], counts[group, THREE], counts[group, FOUR] = more, three, four
    return counts
