"""A system's tables and models as plain arrays, in memory or mapped from disk.

An index holds either the whole system, or what certain sentences can use. It does not depend on
the weights. Source phrases are stored only as hashes, as in Moses's ProbingPT, and a source phrase
is known by its place in the stream.

| Array | Content |
|---|---|
| `stream`, `templates`, `keys` | The entries, as `packing.py` describes them |
| `crowded` | The places of the source phrases that have many entries, sorted |
| `costly`, `first_costly` | Those entries' values of the costly features, and what cuts them |
| `vocabulary`, `alignments` | UTF-8 text with one target word, or one word alignment, a line |
| `longest` | The words of the longest source phrase, and of the longest target phrase |
| `FeatureClass/name` | What that feature function's `load` returned |
"""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from ldpt.decode.entries import Entries
from ldpt.decode.feature_vector import Features
from ldpt.decode.features.base import Arrays, FeatureFunction
from ldpt.decode.index import packing
from ldpt.decode.vocabulary import find_sorted, hash_ranges
from ldpt.runtime.bare_kernels import bare_kernel
from ldpt.runtime.kernels import Array


class SystemIndex:
    """Looks up phrases and words. Threads may share it."""

    def __init__(self, features: Features, arrays: Arrays) -> None:
        self.features, self._arrays = features, arrays
        self.loaded = {function: loaded_by(function, arrays) for function in features.functions}
        self.vocabulary = _lines(arrays["vocabulary"])
        self.word_numbers = {word: number for number, word in enumerate(self.vocabulary)}
        self._alignments = pl.Series(_lines(arrays["alignments"]), dtype=pl.String)
        self._longest = min(int(arrays["longest"][0]), features.switches.max_phrase_length)
        # For source phrases with many entries: those within the limits under the ini's weights.
        self.shortlists: dict[int, Entries] = {}
        self._table_columns, self._costly_columns = features.table_columns, features.costly_columns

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
        phrases[firsts, further] = packing.find(
            self._arrays["keys"], self._arrays["stream"], hashes
        )
        return phrases

    def entries(self, phrases: Array) -> tuple[Entries, Array]:
        """The entries of these source phrases, and the offsets that cut them. -1 has none."""
        entries, cuts = self._unpacked(phrases)
        arrays, columns = self._arrays, self._costly_columns
        crowded = find_sorted(arrays["crowded"], phrases)
        _recall(arrays["costly"], arrays["first_costly"], crowded, cuts, columns, entries.values)
        for function, loaded in self.loaded.items():
            function.set_values(loaded, entries)
        return entries, cuts

    def costly_values(self, phrases: Array) -> Array:
        """The rows of `costly` for these source phrases. It works before that array is there."""
        entries = self._unpacked(phrases)[0]
        for function, loaded in self.loaded.items():
            if function.is_costly:
                function.set_values(loaded, entries)
        return entries.values.take(self._costly_columns, axis=1)

    def _unpacked(self, phrases: Array) -> tuple[Entries, Array]:
        arrays, cuts = self._arrays, np.empty(len(phrases) + 1, np.int64)
        packing.count_entries(arrays["stream"], phrases, cuts)
        paths, alignments = np.empty(cuts[-1], np.int16), np.empty(cuts[-1], np.uint32)
        values = np.full((cuts[-1], len(self.features.weights)), np.nan, np.float32)
        offsets = np.empty(cuts[-1] + 1, np.int64)
        words = np.empty(cuts[-1] * arrays["longest"][1], np.int32)
        stored = arrays["stream"], arrays["templates"], self._table_columns
        packing.unpack(*stored, phrases, paths, values, alignments, offsets, words)
        words = words[: offsets[-1]]
        return Entries(
            paths, values, offsets, words, words, self._alignments.gather(alignments)
        ), cuts


def array_prefix(function: FeatureFunction) -> str:
    """What the names of a feature function's arrays begin with."""
    return f"{type(function).__name__}/"


def loaded_by(function: FeatureFunction, arrays: Arrays) -> Arrays:
    """The arrays that a feature function's `load` returned, under its own names for them."""
    prefix = array_prefix(function)
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def text_array(lines: Iterable[str]) -> Array:
    """Strings as the bytes of a text with one on each line."""
    return np.frombuffer("".join(f"{line}\n" for line in lines).encode(), np.uint8)


def _lines(text: Array) -> list[str]:
    return text.tobytes().decode().split("\n")[:-1]


@bare_kernel
def _recall(
    costly: Array, firsts: Array, crowded: Array, cuts: Array, columns: Array, values: Array
) -> None:
    """Copy the stored values of each source phrase that has a number among the `crowded`."""
    for phrase in range(len(crowded)):
        for k in range(cuts[phrase + 1] - cuts[phrase] if crowded[phrase] >= 0 else 0):
            for column in range(len(columns)):
                values[cuts[phrase] + k, columns[column]] = costly[
                    firsts[crowded[phrase]] + k, column
                ]
