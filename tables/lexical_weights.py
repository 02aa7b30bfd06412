"""Lexical weights of phrase pairs (Koehn, Och and Marcu 2003, "lexical weighting").

    lex(e|f) = product over target words e_j of the mean of w(e_j|f_i) over the f_i aligned to it

An unaligned target word contributes w(e_j|NULL). lex(f|e) is the mirror image.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ldpt.bitext import mapped
from ldpt.runtime.bare_kernels import exact_kernel
from ldpt.runtime.files import atomic_file
from ldpt.runtime.kernels import Array, Int, inline, kernel
from ldpt.tables.text.numbers import LEAST_SCORE, as_printed

Ragged = tuple[Array, Array]  # values in a row, and the [rows + 1] int64 offsets that cut them
ENTRY_BYTES = 30  # of a `WordTable`, with its share of the empty slots
_RECENT = 1 << 14
_ONE = np.float64(1).view(np.int64)


def pair_keys(source: Array, target: Array) -> Array:
    """Pack each pair of a source and a target word id into one int64."""
    return (source.astype(np.int64) << 32) | target


@dataclass(frozen=True, slots=True)
class WordTable:
    """The word translation probabilities w(e|f) and w(f|e), looked up by a pair of word ids.

    It is an open hash table in a file, so that tasks can map it: [slots, 3] of the pair's key + 1
    (0 in an empty slot) and the bits of the two float64 probabilities.
    """

    path: Path
    null_source: int  # the ids of the empty word
    null_target: int

    def write(self, entries: int, parts: Iterable[tuple[Array, Array, Array]]) -> None:
        """Fill the file from parts of (distinct `pair_keys`, float64 w(e|f), float64 w(f|e))."""
        slots = np.zeros((entries * 5 // 4 + 1, 3), np.int64)
        for keys, *probabilities in parts:
            _insert(slots, np.column_stack((keys + 1, *(p.view(np.int64) for p in probabilities))))
        with atomic_file(self.path) as draft, draft.open("wb") as sink:
            sink.write(slots.data)

    def weights(self, source: Ragged, target: Ragged, points: Ragged) -> Array:
        """Compute lex(f|e) and lex(e|f) as [2, pairs] Float32, rounded as Moses prints them.

        The phrases are int32 word ids, and the alignment is [points, 2] uint8 positions in the
        source and the target phrase. As in Moses, a pair of words that the table lacks counts as 1.
        No weight is 0.
        """
        slots = mapped(self.path, np.int64).reshape(-1, 3)
        result = np.empty((2, len(points[1]) - 1), np.float32)
        scratch = np.zeros((_RECENT, 3), np.int64), np.zeros((2, 256)), np.zeros((2, 256))
        nulls = self.null_source, self.null_target
        _weights(slots, *nulls, *source, *target, *points, scratch, result)
        return result


@inline
def _home(key: Int, size: int) -> Int:
    """The slot at which the search for a key starts."""
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(((mixed >> np.uint64(32)) * np.uint64(size)) >> np.uint64(32))


@kernel
def _insert(slots: Array, rows: Array) -> None:
    for row in range(len(rows)):
        slot = _home(rows[row, 0], len(slots))
        while slots[slot, 0]:
            slot = slot + 1 if slot + 1 < len(slots) else 0
        for column in range(3):
            slots[slot, column] = rows[row, column]


@inline
def _find(slots: Array, recent: Array, f: int, e: int) -> tuple[float, float]:
    """w(e|f) and w(f|e), or 1 and 1 if the table lacks the pair.

    Neighbouring phrase pairs share their words, so `recent` keeps the latest rows of `slots`.
    """
    key = ((np.int64(f) << 32) | e) + 1
    own = np.uint64(_home(key, _RECENT))
    if recent[own, 0] != key:
        slot = _home(key, len(slots))
        while slots[slot, 0] != key and slots[slot, 0]:
            slot = slot + 1 if slot + 1 < len(slots) else 0
        recent[own, 0] = key
        for column in range(1, 3):
            recent[own, column] = slots[slot, column] if slots[slot, 0] else _ONE
    return np.int64(recent[own, 1]).view(np.float64), np.int64(recent[own, 2]).view(np.float64)


@exact_kernel
def _weights(
    slots: Array,
    null_f: int,
    null_e: int,
    source: Array,
    source_cuts: Array,
    target: Array,
    target_cuts: Array,
    points: Array,
    point_cuts: Array,
    scratch: tuple[Array, Array, Array],
    result: Array,
) -> None:
    recent, sums, aligned = scratch  # the last two by side and position
    for pair in range(result.shape[1]):
        f, e = source_cuts[pair], target_cuts[pair]
        for k in range(point_cuts[pair], point_cuts[pair + 1]):
            i, j = points[np.uint64(k), 0], points[np.uint64(k), 1]
            direct, inverse = _find(
                slots, recent, source[np.uint64(f + i)], target[np.uint64(e + j)]
            )
            sums[0, i], aligned[0, i] = sums[0, i] + inverse, aligned[0, i] + 1
            sums[1, j], aligned[1, j] = sums[1, j] + direct, aligned[1, j] + 1
        for side in range(2):
            product = 1.0
            for at in range(target_cuts[pair + 1] - e if side else source_cuts[pair + 1] - f):
                if at < 256 and aligned[side, at]:
                    product *= sums[side, at] / aligned[side, at]
                    sums[side, at] = aligned[side, at] = 0
                elif side:
                    product *= _find(slots, recent, null_f, target[e + at])[0]
                else:
                    product *= _find(slots, recent, source[f + at], null_e)[1]
            result[side, pair] = as_printed(np.float64(np.float32(max(product, LEAST_SCORE))))
