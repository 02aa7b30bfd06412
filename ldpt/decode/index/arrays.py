"""A system's tables and models as plain arrays, in memory or mapped from disk.

An index holds either the whole system, or what certain sentences can use. It does not depend on
the weights. Source phrases are stored only as 63-bit hashes, as in Moses's ProbingPT.

| Array | Content |
|---|---|
| `keys` | The hashes of the source phrases, sorted |
| `first_entries` | [source phrases + 1], cutting the entries |
| `paths`, `values`, `offsets`, `words` | The entries, as in `Entries` |
| `alignment_numbers` | [entries]: the line of `alignments` |
| `vocabulary`, `alignments` | UTF-8 text with one target word, or one word alignment, a line |
| `longest` | Its greatest number is the length of the longest source phrase |
| `FeatureClass/name` | What that feature function's `load` returned |
"""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from ldpt.decode.entries import Entries
from ldpt.decode.feature_vector import Features
from ldpt.decode.features.base import Arrays, FeatureFunction
from ldpt.decode.vocabulary import find_sorted, hash_ranges
from ldpt.runtime.bare_kernels import bare_kernel
from ldpt.runtime.kernels import Array, copy_bytes


class SystemIndex:
    """Looks up phrases and words. It never changes, so threads may share it."""

    def __init__(self, features: Features, arrays: Arrays) -> None:
        self.features, self._arrays = features, arrays
        self.loaded = {function: loaded_by(function, arrays) for function in features.functions}
        self.vocabulary = _lines(arrays["vocabulary"])
        self.word_numbers = {word: number for number, word in enumerate(self.vocabulary)}
        self._alignments = pl.Series(_lines(arrays["alignments"]), dtype=pl.String)
        self._longest = min(int(arrays["longest"].max()), features.switches.max_phrase_length)

    def find_phrases(self, sentences: Sequence[Sequence[str]]) -> Array:
        """[words of all sentences, longest phrase]: the source phrase that starts there, or -1."""
        lengths = np.array([len(sentence) for sentence in sentences], np.int64)
        joined = "".join(" ".join(sentence) + " " for sentence in sentences if sentence)
        text = np.frombuffer(joined.encode(), np.uint8)
        ends = np.flatnonzero(text == ord(" "))
        if len(ends) != lengths.sum():
            raise ValueError("a token cannot hold a blank")
        room = np.repeat(np.cumsum(lengths), lengths) - np.arange(len(ends))
        firsts, further = np.nonzero(np.arange(self._longest) < room[:, None])
        hashes = hash_ranges(text, np.append(0, ends + 1)[firsts], ends[firsts + further])
        phrases = np.full((len(ends), self._longest), -1, np.int64)
        phrases[firsts, further] = find_sorted(self._arrays["keys"], hashes)
        return phrases

    def entries(self, phrases: Array) -> tuple[Entries, Array]:
        """The entries of these source phrases, and the offsets that cut them. -1 has none."""
        arrays, firsts, offsets = (
            self._arrays,
            self._arrays["first_entries"],
            self._arrays["offsets"],
        )
        starts, ends = firsts[np.maximum(phrases, 0)], firsts[phrases + 1]

        def own(array: Array) -> Array:
            return _joined_rows(array, starts, ends)

        words = _joined_rows(arrays["words"], offsets[starts], offsets[ends])
        entries = Entries(
            own(arrays["paths"]),
            own(arrays["values"]),
            np.append(0, np.cumsum(own(offsets[1:]) - own(offsets))),
            words,
            words,
            self._alignments.gather(own(arrays["alignment_numbers"])),
        )
        return entries, np.append(0, np.cumsum(ends - starts))


def array_prefix(function: FeatureFunction) -> str:
    """What the names of a feature function's arrays begin with."""
    return f"{type(function).__name__}/"


def loaded_by(function: FeatureFunction, arrays: Arrays) -> Arrays:
    """The arrays that a feature function's `load` returned, under its own names for them."""
    prefix = array_prefix(function)
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def text_array(lines: pl.Series) -> Array:
    """Strings as the bytes of a text with one on each line."""
    return np.frombuffer("".join(f"{line}\n" for line in lines.to_list()).encode(), np.uint8)


def _lines(text: Array) -> list[str]:
    return text.tobytes().decode().split("\n")[:-1]


def _joined_rows(array: Array, starts: Array, ends: Array) -> Array:
    """All array[starts[k] : ends[k]] one after another."""
    joined = np.empty(((ends - starts).sum(), *array.shape[1:]), array.dtype)
    source, sink = (rows.reshape(-1).view(np.uint8) for rows in (array, joined))
    row_bytes = array.itemsize * math.prod(array.shape[1:])
    _copy_ranges(source, starts * row_bytes, ends * row_bytes, sink)
    return joined


@bare_kernel
def _copy_ranges(source: Array, starts: Array, ends: Array, sink: Array) -> None:
    at = 0
    for k in range(len(starts)):
        copy_bytes(sink, at, source, starts[k], ends[k] - starts[k])
        at += ends[k] - starts[k]
