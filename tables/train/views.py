"""Occurrences grouped for counting: by context, within that by pair, within that by sentence.

The context is what a probability is conditioned on: the source phrase for p(e|f), the target
phrase for p(f|e), the previous word for a bigram. Any weighting of sentences can be summed here.
"""

from functools import cached_property

import numpy as np

from ldpt.runtime.kernels import Array, kernel

NEW_PAIR, NEW_CONTEXT = 1, 2


class OccurrenceView:
    """The sentence of each occurrence, and the places at which a new pair or context starts."""

    def __init__(self, sentences: Array, breaks: Array) -> None:
        self.sentences = sentences  # [occurrences] int32
        self.breaks = breaks  # [occurrences] uint8: 0, NEW_PAIR or NEW_CONTEXT

    @cached_property
    def pair_starts(self) -> Array:
        """[pairs + 1]: the offsets that cut the occurrences into pairs."""
        return starts_of(self.breaks != 0)

    @cached_property
    def context_starts(self) -> Array:
        """[contexts + 1]: the offsets that cut the pairs into contexts."""
        return starts_of(self.breaks[self.pair_starts[:-1]] == NEW_CONTEXT)

    @property
    def contexts(self) -> int:
        return int(np.count_nonzero(self.breaks == NEW_CONTEXT))

    @cached_property
    def _contexts_of_pairs(self) -> Array:
        return _group_numbers(self.context_starts)

    def only(self, kept: Array) -> "OccurrenceView":
        """Keep the occurrences where `kept` holds, and the pairs and contexts that have one."""
        return OccurrenceView(self.sentences[kept], _kept_breaks(self.breaks, kept))

    def pair_sums(self, weights: Array, *, plain: bool = False) -> Array:
        """[pairs]: the summed sentence weights. With `plain`, each weight above 0 counts as 1."""
        taken = weights.take(self.sentences)
        return _sums(
            (taken > 0 if plain else taken).astype(np.float64, copy=False), self.pair_starts
        )

    def context_sums(self, by_pair: Array) -> Array:
        """[contexts]: the sum of a figure over each context's pairs."""
        return _sums(by_pair.astype(np.float64, copy=False), self.context_starts)

    def spread(self, by_context: Array) -> Array:
        """[pairs]: a figure of each context, repeated for each of its pairs."""
        return by_context.take(self._contexts_of_pairs)  # np.repeat would hold Python's lock


def starts_of(is_first: Array) -> Array:
    """The offsets of the groups that start where `is_first` holds, and the end of the last."""
    return np.flatnonzero(np.append(is_first, True))


@kernel
def _group_numbers(starts: Array) -> Array:
    """For each member of the groups, none of which is empty, the number of its group."""
    numbers = np.zeros(starts[-1], np.int64)
    for start in starts[1:-1]:
        numbers[start] = 1
    return np.cumsum(numbers)


@kernel
def _kept_breaks(breaks: Array, kept: Array) -> Array:
    result, used, pending = np.empty(len(breaks), np.uint8), 0, np.uint8(0)
    for k in range(len(breaks)):
        result[used] = max(pending, breaks[k])
        pending = np.uint8(0) if kept[k] else result[used]
        used += kept[k]
    return result[:used]


@kernel
def _sums(values: Array, starts: Array) -> Array:
    sums = np.empty(len(starts) - 1)
    for group in range(len(sums)):
        total = values[starts[group]]
        for k in range(starts[group] + 1, starts[group + 1]):
            total += values[k]
        sums[group] = total
    return sums


@kernel
def regroup(values: Array, starts: Array, order: Array) -> tuple[Array, Array]:
    """Put the groups of int32 `values` in another order: the values, and their new starts."""
    new_starts = np.zeros(len(order) + 1, np.int64)
    for k in range(len(order)):
        new_starts[k + 1] = new_starts[k] + starts[order[k] + 1] - starts[order[k]]
    moved = np.empty(new_starts[-1], np.int32)
    for k in range(len(order)):
        for step in range(new_starts[k + 1] - new_starts[k]):
            moved[new_starts[k] + step] = values[starts[order[k]] + step]
    return moved, new_starts
