"""Passes over all sentences of a side. Each maps a shard at a time, so memory stays flat."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from ldpt.bitext import Bitext, Side
from ldpt.corpus.word_ids import strings_of
from ldpt.runtime.kernels import Array, kernel

_SHARD_TOKENS = 1 << 22


def _shards(side: Side) -> Iterator[tuple[slice, Array, Array]]:
    """Rows, their tokens, and the offsets that cut these."""
    for rows in side.shards(len(side.tokens) // _SHARD_TOKENS + 1):
        offsets = side.offsets[rows.start : rows.stop + 1]
        tokens = side.tokens[offsets[0] : offsets[-1]]
        yield slice(rows.start, rows.stop), tokens, offsets - offsets[0]


def holding(side: Side, pattern: str) -> Array:
    """[sentences]: whether each has a word in which this RE2 pattern is found."""
    words = strings_of(*side.spellings)  # each with its newline
    marked = pc.match_substring_regex(words, f"(?m){pattern}").to_numpy(zero_copy_only=False)
    found = np.zeros(len(side), np.bool_)
    for rows, tokens, offsets in _shards(side) if marked.any() else ():
        found[rows][np.searchsorted(offsets, np.flatnonzero(marked[tokens]), "right") - 1] = True
    return found


@kernel
def _hash_sentences(tokens: Array, offsets: Array, hashes: Array) -> None:
    for sentence in range(len(hashes)):
        value = np.uint64(0)
        for k in range(offsets[sentence], offsets[sentence + 1]):
            value = (value + np.uint64(tokens[k] + 1)) * np.uint64(0x9E3779B97F4A7C15)
            value ^= value >> np.uint64(29)
        hashes[sentence] = value


def sentence_hashes(side: Side) -> Array:
    """[sentences]: 64 bits that are the same for equal sentences."""
    hashes = np.empty(len(side), np.uint64)
    for rows, tokens, offsets in _shards(side):
        _hash_sentences(tokens, offsets, hashes[rows])
    return hashes


def pair_hashes(bitext: Bitext) -> Array:
    """[pairs]: 64 bits that are the same for pairs with equal tokens."""
    hashes = sentence_hashes(bitext.source)
    hashes *= np.uint64(0xD6E8FEB86659FD93)
    hashes += sentence_hashes(bitext.target)
    return hashes
