"""Sorting and hashing phrases that are held as word ids.

Ids follow `bitext.word_order`, so phrases that end in the id of `|||` compare as their lines do. A
list of phrases is two arrays: phrase k is words[cuts[k] : cuts[k + 1]].
"""

from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from ldpt.bitext import SEPARATOR, Side, word_order
from ldpt.runtime.bare_kernels import bare_kernel, step
from ldpt.runtime.kernels import Array, inline, kernel

_RUN = 24  # sorted by insertion
_MOST_BITS = 11  # of a key, by which one pass of the radix sort deals


class KeyPacking(NamedTuple):
    """How a language's words are packed into sort keys: the id of `|||` and the bits of an id."""

    separator: int
    bits: int

    @classmethod
    def of(cls, side: Side) -> "KeyPacking":
        return cls(word_place(side, SEPARATOR)[0], (len(side.spellings[1]) - 1).bit_length())


def word_place(side: Side, word: str) -> tuple[int, bool]:
    """The id that a word has in the vocabulary or would have there, and whether it is there."""
    text, starts = side.spellings

    def key(index: int) -> bytes:
        return text[starts[index] : starts[index + 1] - 1].tobytes() + b" "

    place = bisect_left(range(len(starts) - 1), word_order(word), key=key)
    return place, place < len(starts) - 1 and key(place) == word_order(word)


@inline
def _key(words: Array, start: int, end: int, separator: int, bits: int) -> int:
    """As many words from `start` as fit 63 bits. The separator follows the last, then zeros."""
    key = 0
    for at in range(start, start + 63 // bits):
        word = words[np.uint64(min(at, end - 1))]
        key = (key << bits) | (word if at < end else separator if at == end else 0)
    return key


@kernel
def leading_keys(words: Array, cuts: Array, separator: int, bits: int) -> Array:
    """An int64 of each phrase's first words. A phrase that sorts later never has a smaller key."""
    keys = np.empty(len(cuts) - 1, np.int64)
    for k in range(len(keys)):
        keys[k] = _key(words, cuts[k], cuts[k + 1], separator, bits)
    return keys


def sort_groups(
    order: Array, breaks: Array, mark: int, words: Array, cuts: Array, separator: int, bits: int
) -> None:
    """Sort each group of `order` by phrase, stably, and put `mark` where a new phrase starts.

    A group starts wherever `breaks` is not 0. order: int32, indices of phrases.
    """
    size = len(order)
    spare = np.empty(size, np.int64), np.empty(size, np.int32)
    tallies = np.empty((1 << _MOST_BITS) + 1, np.int64)
    runs = np.empty((size // _RUN + 1, 2), np.int64)
    scratch = np.empty(size, np.int64), np.zeros(size, np.uint8), spare, tallies, runs
    _sort_groups(order, breaks, mark, (words, cuts), separator, bits, scratch)


@bare_kernel
def _sort_groups(
    order: Array,
    breaks: Array,
    mark: int,
    phrases: tuple[Array, Array],
    separator: int,
    bits: int,
    scratch: tuple[Any, ...],
) -> None:
    # depths, at the start of a group: the words known to be equal
    (words, cuts), (keys, depths, spare, tallies, runs) = phrases, scratch
    size, low = len(order), 0
    while low < size:
        high = low + 1
        while high < size and breaks[high] == 0:
            high += 1
        depth = np.int64(depths[low])
        if high - low == 1 or depth > cuts[order[low] + 1] - cuts[order[low]]:
            low = high
            continue
        ordered = True
        for k in range(low, high):
            keys[k] = _key(words, cuts[order[k]] + depth, cuts[order[k] + 1], separator, bits)
            ordered &= k == low or keys[k - 1] <= keys[k]
        if not ordered:
            _sort(keys, order, low, high, spare, tallies, runs)
        for k in range(low, high):
            depths[k] = depth + 63 // bits
            if k > low and keys[k] != keys[k - 1]:
                breaks[k] = mark


@step
def _sort(
    keys: Array,
    values: Array,
    first: int,
    end: int,
    spare: tuple[Array, Array],
    tallies: Array,
    runs: Array,
) -> None:
    """Sort keys[first:end] stably, and move `values` with them.

    A long run is dealt into shorter ones by its highest bits that differ. Insertion does the rest.
    Unsigned indices spare numba's test for negative ones.
    """
    one = np.uint64(1)
    runs[0, 0], runs[0, 1], waiting = first, end, int(end - first > _RUN)
    while waiting:
        waiting -= 1
        low, high = runs[waiting, 0], runs[waiting, 1]
        run, moved = keys[low:high], values[low:high]
        least = most = run[0]
        for k in range(len(run)):
            least, most = min(least, run[k]), max(most, run[k])
        if least == most:
            continue
        bits = min(64 - leading_zeros(len(run)), _MOST_BITS)
        shift = max(64 - leading_zeros(most - least) - bits, 0)
        for bucket in range((1 << bits) + 1):
            tallies[bucket] = 0
        for k in range(len(run)):
            spare[0][k], spare[1][k] = run[k], moved[k]
            tallies[np.uint64((run[k] - least) >> shift) + one] += 1
        for bucket in range(1 << bits):
            start, size = low + tallies[bucket], tallies[bucket + 1]
            if size > _RUN:
                runs[waiting, 0], runs[waiting, 1], waiting = start, start + size, waiting + 1
            tallies[bucket + 1] += tallies[bucket]
        for k in range(len(run)):
            digit = np.uint64((spare[0][k] - least) >> shift)
            place = np.uint64(tallies[digit])
            run[place], moved[place], tallies[digit] = spare[0][k], spare[1][k], place + one
    for k in range(first + 1, end):
        at = np.uint64(k)
        key, value = keys[at], values[at]
        while at > np.uint64(first) and keys[at - one] > key:
            keys[at], values[at] = keys[at - one], values[at - one]
            at -= one
        keys[at], values[at] = key, value


@inline
def _mixed(value: np.uint64, first: np.uint64, second: np.uint64) -> np.uint64:
    value = (value ^ (value >> np.uint64(31))) * first
    value = (value ^ (value >> np.uint64(29))) * second
    return value ^ (value >> np.uint64(32))


_A, _B = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_C, _D = np.uint64(0xFF51AFD7ED558CCD), np.uint64(0xC4CEB9FE1A85EC53)


@kernel
def hashes(words: Array, cuts: Array) -> Array:
    """Hash each phrase to [phrases, 2] uint64. With 128 bits, 10**12 phrases hardly collide."""
    result = np.empty((len(cuts) - 1, 2), np.uint64)
    for k in range(len(result)):
        low, high = _C, _A
        for at in range(cuts[k], cuts[k + 1]):
            word = np.uint64(words[at])
            low, high = _mixed(low + word, _A, _B), _mixed(high ^ word, _C, _D)
        result[k, 0], result[k, 1] = low, high
    return result


@kernel
def number_hashes(keys: Array) -> tuple[Array, int]:
    """Number the distinct rows of `hashes` by first appearance: the int32 ids, and how many."""
    size = 2
    while size < 2 * len(keys):
        size *= 2
    firsts, ids, found = np.full(size, -1, np.int32), np.empty(len(keys), np.int32), 0
    for k in range(len(keys)):
        slot = np.int64(keys[k, 1] >> np.uint64(1)) & (size - 1)
        first = firsts[slot]
        while first >= 0 and (keys[first, 0] != keys[k, 0] or keys[first, 1] != keys[k, 1]):
            slot = (slot + 1) & (size - 1)
            first = firsts[slot]
        if first < 0:
            firsts[slot], ids[k] = k, found
            found += 1
        else:
            ids[k] = ids[first]
    return ids, found
