"""The entries of an index as a stream of bytes, about 30 for each.

    source phrase = the low 4 bytes of its hash, the number of its entries, the entries
    entry         = its template, its alignment, its length, its target words, its own scores

Numbers take seven bits a byte, so the commonest words and templates are given the lowest. A
template is a row of the decoding path and the tables' scores. Most pairs occur once and so agree in
most scores. Where the template has `_OWN`, the score follows in three bytes.

A score is a logarithm in steps of 2^-16. That is about as fine as the six digits of a text table.
"""

from typing import NamedTuple

import numpy as np

from ldpt.runtime.bare_kernels import bare_kernel, mix, step
from ldpt.runtime.kernels import Array, load_word, store_word

SLACK = 8  # bytes after a stream, as whole machine words are read and written
_STEPS = 1 << 16
_OWN, _MISSING = 1 << 23, (1 << 23) + 1  # beyond every score
_COMMON = 40  # a template holds a score if one entry of so many has it
_TALLIES = 1 << 10
_CHECK_BYTES, _CHECK = 4, 0xFFFF_FFFF


class NumberedEntries(NamedTuple):
    """Entries in the order of their source phrases, with numbers in place of all strings."""

    sources: Array  # [entries]: hashes
    codes: Array  # [scores, entries], from `coded`
    own: Array  # [scores, entries]: whether the template lacks the score
    templates: Array  # [entries]
    alignments: Array  # [entries]
    words: Array
    offsets: Array  # [entries + 1], cutting `words`


def coded(paths: Array, scores: Array) -> tuple[Array, Array, Array]:
    """From [scores, entries] logarithms or NaN: their codes, `own`, and each entry's template."""
    codes, own = np.empty(scores.shape, np.int32), np.empty(scores.shape, np.bool_)
    templates = np.empty((len(paths), 1 + len(scores)), np.int32)
    templates[:, 0] = paths
    _code(scores, np.empty((_TALLIES, 2), np.int32), codes, own, templates)
    return codes, own, templates


@bare_kernel
def _code(scores: Array, tallies: Array, codes: Array, own: Array, templates: Array) -> None:
    """A slot of `tallies` holds a code and its lead over the slot's others (Boyer and Moore)."""
    entries = len(templates)
    for column in range(len(scores)):
        for slot in range(_TALLIES):
            tallies[slot, 0] = tallies[slot, 1] = 0
        for k in range(entries):
            score = scores[column, k]
            codes[column, k] = _MISSING if np.isnan(score) else np.int32(np.rint(score * _STEPS))
        for k in range(0, entries, 7):
            code = codes[column, k]
            slot = mix(code, 0) & (_TALLIES - 1)
            if tallies[slot, 1] == 0:
                tallies[slot, 0] = code
            tallies[slot, 1] += 1 if tallies[slot, 0] == code else -1
        for k in range(entries):
            code = codes[column, k]
            slot = mix(code, 0) & (_TALLIES - 1)
            is_rare = (tallies[slot, 0] != code) | (tallies[slot, 1] * 7 * _COMMON < entries)
            own[column, k] = is_rare & (code != _MISSING)
    for k in range(entries):
        for column in range(len(scores)):
            templates[k, 1 + column] = _OWN if own[column, k] else codes[column, k]


def packed(entries: NumberedEntries) -> tuple[Array, Array, Array]:
    """The stream, and each source phrase's first entry (then the end) and place in the stream."""
    firsts = np.flatnonzero(np.diff(entries.sources, prepend=-1, append=-1))
    most = len(entries.sources) * (24 + 3 * len(entries.codes)) + 5 * len(entries.words)
    stream, places = np.empty(most + SLACK, np.uint8), np.empty(len(firsts[1:]), np.int64)
    return stream[: _pack(entries, firsts, stream, places)], firsts, places


@bare_kernel
def _pack(entries: NumberedEntries, firsts: Array, stream: Array, places: Array) -> int:
    at = 0
    for source in range(len(places)):
        places[source] = at
        store_word(stream, at, entries.sources[firsts[source]])
        at = _put(stream, at + _CHECK_BYTES, firsts[source + 1] - firsts[source])
        for k in range(firsts[source], firsts[source + 1]):
            at = _put(stream, _put(stream, at, entries.templates[k]), entries.alignments[k])
            at = _put(stream, at, entries.offsets[k + 1] - entries.offsets[k])
            for word in range(entries.offsets[k], entries.offsets[k + 1]):
                at = _put(stream, at, entries.words[word])
            for column in range(len(entries.codes)):
                store_word(stream, at, int(np.int64(entries.codes[column, k])))
                at += 3 * entries.own[column, k]
    return at


@step
def _put(stream: Array, at: int, number: int) -> int:
    rest = np.int64(number)
    while rest > 127:
        stream[at], rest, at = rest & 127 | 128, rest >> 7, at + 1
    stream[at] = rest
    return at + 1


@step
def _get(stream: Array, at: int) -> tuple[int, int]:
    """A number, and the place after it. Up to two bytes take no branch."""
    word = load_word(stream, at)
    more = word >> 7 & 1
    number, length = word & 127 | (word >> 1 & 127 << 7) * more, 1 + more
    while word >> (8 * length - 1) & 1:
        number |= (word >> 8 * length & 127) << 7 * length
        length += 1
    return number, at + length


def search_keys(hashes: Array, places: Array, stream_bytes: int) -> Array:
    """The high bits of each source phrase's hash, above its place. Sorted, they serve `find`."""
    bits = stream_bytes.bit_length()
    return hashes >> bits << bits | places


def find(keys: Array, stream: Array, hashes: Array) -> Array:
    """The place in the stream of the source phrase with each hash, or -1."""
    bits = len(stream).bit_length()
    places = np.searchsorted(keys, hashes >> bits << bits)
    _confirm(keys, stream, hashes, bits, places)
    return places


@bare_kernel
def _confirm(keys: Array, stream: Array, hashes: Array, bits: int, places: Array) -> None:
    for k in range(len(hashes)):
        key, places[k] = places[k], -1
        while key < len(keys) and keys[key] >> bits == hashes[k] >> bits:
            place = keys[key] & ((1 << bits) - 1)
            if (load_word(stream, place) ^ hashes[k]) & _CHECK == 0:
                places[k] = place
            key += 1


@bare_kernel
def count_entries(stream: Array, places: Array, cuts: Array) -> None:
    """Fill the offsets that cut the entries of the source phrases at these places. -1 has none."""
    cuts[0] = 0
    for k in range(len(places)):
        count = _get(stream, places[k] + _CHECK_BYTES)[0] if places[k] >= 0 else 0
        cuts[k + 1] = cuts[k] + count


@bare_kernel
def unpack(
    stream: Array,
    templates: Array,
    columns: Array,
    places: Array,
    paths: Array,
    values: Array,
    alignments: Array,
    offsets: Array,
    words: Array,
) -> None:
    """Fill the last five arrays for those entries. Of `values`, the tables have `columns`."""
    k = used = offsets[0] = 0
    for place in places:
        count, at = _get(stream, place + _CHECK_BYTES) if place >= 0 else (0, 0)
        for _ in range(count):
            template, at = _get(stream, at)
            alignments[k], at = _get(stream, at)
            length, at = _get(stream, at)
            for word in range(used, used + length):
                words[np.uint64(word)], at = _get(stream, at)
            shared, row = templates[np.uint64(template)], values[np.uint64(k)]
            for column in range(len(columns)):
                code, own = np.int64(shared[1 + column]), load_word(stream, at) << 40 >> 40
                score = np.float32(own if code == _OWN else code) * np.float32(1 / _STEPS)
                row[np.uint64(columns[column])] = np.float32(np.nan) if code == _MISSING else score
                at += 3 * (code == _OWN)
            paths[k], used = shared[0], used + length
            k += 1
            offsets[k] = used
