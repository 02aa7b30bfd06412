"""Phrase extraction with orientations, by the rules of Moses's `extract`.

A pair of spans is extracted if it holds an alignment point, and no point joins a word inside it to
a word outside (Koehn, Och and Marcu 2003). Throughout, the source span is s..t and the target span
u..v, both inclusive. A block is a consistent pair of spans, from which the phrase-based and the
hierarchical model (Galley and Manning 2008) take a phrase's orientation.
"""

import numpy as np

from ldpt.bitext import Bitext
from ldpt.runtime.bare_kernels import bare_kernel, step
from ldpt.runtime.kernels import Array, Int, inline, kernel
from ldpt.tables.layout import TYPES
from ldpt.tables.train.occurrences import record_words, set_point, set_record

_MONOTONE, _SWAP, _LEFT, _RIGHT = range(4)
_WORD_BASED, _HIERARCHICAL = TYPES.index("wbe"), TYPES.index("hier")
_STARTS, _ENDS = 1, 2  # what a block's source span does at a position
_NONE = 1 << 30


def extract(bitext: Bitext, sentences: Array, limit: int, reordering_type: str) -> Array:
    """Extract every phrase pair of up to `limit` words a side, as the rows of `occurrences.py`."""
    return _extract(
        sentences,
        bitext.source.offsets,
        bitext.target.offsets,
        bitext.alignment_points,
        bitext.alignment_offsets,
        limit,
        record_words(limit),
        TYPES.index(reordering_type),
    )


@kernel
def _extract(
    sentences: Array,
    source_offsets: Array,
    target_offsets: Array,
    all_points: Array,
    point_offsets: Array,
    limit: int,
    width: int,
    kind: int,
) -> Array:
    records, used = np.empty((128 * len(sentences), width), np.int64), 0
    for sentence in sentences:
        points = all_points[point_offsets[sentence] : point_offsets[sentence + 1]]
        source = _aligned_ranges(points, source_offsets[sentence + 1] - source_offsets[sentence], 0)
        target = _aligned_ranges(points, target_offsets[sentence + 1] - target_offsets[sentence], 1)
        minimal = _minimal_pairs(source, target, limit)
        most = used + len(minimal) * limit * limit
        if most > len(records):
            grown = np.empty((2 * most, width), np.int64)
            for k in range(used):
                for word in range(width):
                    grown[k, word] = records[k, word]
            records = grown
        if kind == _WORD_BASED:
            blocks = np.empty((0, 0), np.uint8)
        else:
            longest = _NONE if kind == _HIERARCHICAL else limit
            blocks = _block_edges(
                _minimal_pairs(source, target, longest), source, len(target), longest
            )
        used = _record_pairs(
            records, used, sentence, minimal, points, source, target, blocks, limit
        )
    return records[:used]


@kernel
def _aligned_ranges(points: Array, length: int, side: int) -> Array:
    """[length, 4]: each word's first and last aligned position, and the range of its points.

    That range holds for target words only, because the points are sorted by target position.
    """
    ranges = np.zeros((length, 4), np.int64)
    for word in range(length):
        ranges[word, 0], ranges[word, 1] = _NONE, -1
    for k in range(len(points)):
        word, partner = points[k, side], np.int64(points[k, 1 - side])
        ranges[word, 0], ranges[word, 1] = (
            min(ranges[word, 0], partner),
            max(ranges[word, 1], partner),
        )
        ranges[word, 3] += 1
    seen = 0
    for word in range(length):
        ranges[word, 2] = seen
        seen += ranges[word, 3]
        ranges[word, 3] = seen
    return ranges


@kernel
def _minimal_pairs(source: Array, target: Array, limit: int) -> Array:
    """[pairs, 4]: s, t, u, v of each consistent span pair whose source edge words are aligned."""
    minimal, found = np.empty((len(target) * min(limit, len(target)), 4), np.int32), 0
    for u in range(len(target)):
        s, t = _NONE, -1
        for v in range(u, min(u + limit, len(target))):
            s, t = min(s, target[v, 0]), max(t, target[v, 1])
            if t < 0:
                continue
            if t - s >= limit:
                break
            first, last = u, v
            for i in range(s, t + 1):
                first, last = min(first, source[i, 0]), max(last, source[i, 1])
            if first < u:
                break
            minimal[found, 0], minimal[found, 1], minimal[found, 2], minimal[found, 3] = s, t, u, v
            found += last == v
    return minimal[:found]


@inline
def _unaligned_margins(source: Array, s: Int, t: Int, limit: int) -> tuple[int, int]:
    """The first and the last position to which the span s..t can grow over unaligned words."""
    first, last = s, t
    while first > 0 and source[first - 1, 1] < 0 and t - first + 1 < limit:
        first -= 1
    while last + 1 < len(source) and source[last + 1, 1] < 0 and last - s + 1 < limit:
        last += 1
    return first, last


@kernel
def _block_edges(minimal: Array, source: Array, rows: int, limit: int) -> Array:
    """[target words, source words]: where the blocks that end at a target word start and end."""
    edges = np.zeros((rows, len(source)), np.uint8)
    for pair in range(len(minimal)):
        s, t, v = np.int64(minimal[pair, 0]), np.int64(minimal[pair, 1]), minimal[pair, 3]
        first, last = _unaligned_margins(source, s, t, limit)
        for i in range(first, s + 1):
            edges[v, i] |= _STARTS
        for i in range(t, last + 1):
            edges[v, i] |= _ENDS
    return edges


@bare_kernel
def _record_pairs(
    records: Array,
    used: int,
    sentence: int,
    minimal: Array,
    points: Array,
    source: Array,
    target: Array,
    blocks: Array,
    limit: int,
) -> int:
    """Record each minimal pair, and each way to widen it over unaligned source words."""
    words = len(source)
    for pair in range(len(minimal)):
        low, high = np.int64(minimal[pair, 0]), np.int64(minimal[pair, 1])
        u, v = np.int64(minimal[pair, 2]), np.int64(minimal[pair, 3])
        first, last = _unaligned_margins(source, low, high, limit)
        for s in range(first, low + 1):
            for t in range(high, min(last + 1, s + limit)):
                orientations = 0
                for forward in range(2):
                    row = v + 1 if forward else u - 1
                    before = _is_point(points, target, words, s - 1, row)
                    after = _is_point(points, target, words, t + 1, row)
                    if len(blocks):
                        found = _block_orientation(blocks, row, s, t, before, after, forward)
                    else:
                        found = _word_orientation(target, row, s, t, before, after, forward)
                    orientations |= found << 2 * forward
                set_record(records, used, sentence, s, t, u, v, orientations)
                for k in range(target[u, 2], target[v, 3]):
                    set_point(records, used, points[k, 0] - s, points[k, 1] - u, limit)
                used += 1
    return used


@inline
def _is_point(points: Array, target: Array, source_words: int, i: int, j: Int) -> bool:
    """Whether i-j is an alignment point. The corners before and after the sentence count too."""
    found = (i == -1 and j == -1) or (i == source_words and j == len(target))
    if 0 <= j < len(target):
        for k in range(target[j, 2], target[j, 3]):
            found |= points[k, 0] == i
    return found


@inline
def _word_orientation(
    target: Array, row: Int, s: int, t: int, before: bool, after: bool, forward: int
) -> int:
    """The word-based orientation towards the target word `row`, which adjoins the phrase.

    `before` and `after` say whether that word is aligned to the source word s - 1 and t + 1.
    """
    found = _RIGHT
    if before != after:
        found = _MONOTONE if after == forward else _SWAP
    elif not before and 0 <= row < len(target):
        earlier, later = target[row, 0] < s, target[row, 1] > t
        if earlier != later and earlier == forward:
            found = _LEFT
    return found


@step
def _block_orientation(
    blocks: Array, row: Int, s: int, t: int, before: bool, after: bool, forward: int
) -> int:
    """The orientation towards the blocks that end at the target word `row`.

    `before` and `after` say whether that word is aligned to the source word s - 1 and t + 1.
    """
    before, after = before and not after, after and not before
    earlier = later = False
    if 0 <= row < len(blocks):
        words = blocks.shape[1]
        before |= s > 0 and blocks[row, s - 1] & _ENDS != 0
        after |= t + 1 < words and blocks[row, t + 1] & _STARTS != 0
        for i in range(s - 1):
            earlier |= blocks[row, i] & _ENDS != 0
        for i in range(t + 2, words - 1):  # Moses stops one short of the last word
            later |= blocks[row, i] & _STARTS != 0
    if forward:
        before, after, earlier, later = after, before, later, earlier
    if before or after:
        return _MONOTONE if before else _SWAP
    return _LEFT if later and not earlier else _RIGHT
