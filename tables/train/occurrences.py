"""An occurrence of a phrase pair, packed into a row of int64 words.

    word 0    sentence (32 bits), source start (16), target start (16)
    word 1..  from the lowest bit: source length (5), target length (5), backward and forward
              orientation (2 each), then the alignment matrix, a target position at a time

With phrases of up to seven words that makes 16 bytes. The words themselves stay in the corpus.
"""

from itertools import pairwise

import numpy as np

from ldpt.bitext import Side
from ldpt.runtime.kernels import Array, Int, inline, kernel
from ldpt.tables.buckets import bucket_order

ALIGNMENT_AT = 14
SOURCE, TARGET = 0, 1
_WINDOW_BITS = 24  # phrases are read from so large a part of the corpus at a time: 64 MB
_AT_ONCE = 7  # a phrase of up to so many words is copied by a loop of fixed length


def record_words(limit: int) -> int:
    """The width of a row, for phrases of up to `limit` words."""
    return 1 + -(-(ALIGNMENT_AT + limit * limit) // 64)


def sentences_of(records: Array) -> Array:
    """The number of the sentence in which each occurrence stands."""
    return (records[:, 0] >> 32).astype(np.int32)


@inline
def set_record(
    records: Array, k: int, sentence: int, s: int, t: int, u: Int, v: Int, orientations: int
) -> None:
    """Fill row k, with no alignment points yet. The spans are s..t (source) and u..v (target)."""
    records[k, 0] = (sentence << 32) | (s << 16) | u
    records[k, 1] = (t - s + 1) | ((v - u + 1) << 5) | (orientations << 10)
    for word in range(2, records.shape[1]):
        records[k, word] = 0


@inline
def set_point(records: Array, k: int, i: int, j: int, limit: int) -> None:
    bit = ALIGNMENT_AT + j * limit + i
    records[k, 1 + (bit >> 6)] |= 1 << (bit & 63)


@inline
def has_point(records: Array, k: int, i: int, j: int, limit: int) -> int:
    """1 if the phrase's source word i is aligned to its target word j, else 0."""
    bit = ALIGNMENT_AT + j * limit + i
    return (records[k, 1 + (bit >> 6)] >> (bit & 63)) & 1


@inline
def sentence_of(records: Array, k: int) -> int:
    return records[k, 0] >> 32


@inline
def length_of(records: Array, k: int, side: int) -> int:
    return (records[k, 1] >> (5 * side)) & 31


@inline
def orientation_of(records: Array, k: int, forward: int) -> int:
    return (records[k, 1] >> (10 + 2 * forward)) & 3


def phrases_of(records: Array, corpus: Side, side: int) -> tuple[Array, Array]:
    """The word ids of each row's source or target phrase, and [rows + 1] offsets that cut them."""
    cuts, starts, windows = _places(records, corpus.offsets, side, _WINDOW_BITS)
    order, firsts = bucket_order(windows, (len(corpus.tokens) >> _WINDOW_BITS) + 1)
    words = np.empty(cuts[-1], np.int32)
    for first, end in pairwise(np.unique(firsts)):
        _copy(order[first:end], cuts, starts, corpus.tokens, words)  # maps the tokens anew
    return words, cuts


@kernel
def _places(records: Array, offsets: Array, side: int, bits: int) -> tuple[Array, Array, Array]:
    """The offsets that cut the phrases, where each starts in the corpus, and in which window."""
    cuts, starts = np.zeros(len(records) + 1, np.int64), np.empty(len(records), np.int64)
    windows = np.empty(len(records), np.int32)
    for k in range(len(records)):
        cuts[k + 1] = cuts[k] + length_of(records, k, side)
        starts[k] = offsets[sentence_of(records, k)] + ((records[k, 0] >> 16 - 16 * side) & 0xFFFF)
        windows[k] = starts[k] >> bits
    return cuts, starts, windows


@kernel
def _copy(rows: Array, cuts: Array, starts: Array, tokens: Array, words: Array) -> None:
    for row in rows:
        k = np.uint64(row)
        at, start, length = cuts[k], starts[k], cuts[k + np.uint64(1)] - cuts[k]
        if length <= _AT_ONCE:
            for step in range(_AT_ONCE):  # no branch on the length, so that cache misses overlap
                place = min(step, length - 1)
                words[np.uint64(at + place)] = tokens[np.uint64(start + place)]
        else:
            for step in range(length):
                words[at + step] = tokens[start + step]
