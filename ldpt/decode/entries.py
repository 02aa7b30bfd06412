"""Phrase pairs as arrays, with the feature values that depend on neither context nor weights."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ldpt.lm.operations import Phrases, Spellings
from ldpt.runtime.kernels import Array

FLOOR = -100.0  # the least logarithm of a score, as in Moses
COPIED, FORCED = -1, -2  # in place of a decoding path: an unknown word; a given or offered one
_NO_SOURCE = Phrases(np.zeros(0, np.int32), np.zeros((0, 2), np.int64), Spellings.of(b""))


@dataclass(frozen=True, slots=True)
class Entries:
    """The target sides of some phrase pairs. The target words of all stand in one row."""

    paths: Array  # [entries]: the decoding path that offers each, or COPIED or FORCED
    values: Array  # [entries, scores of all features]; language model scores have no context
    offsets: Array  # [entries + 1], cutting `words` and `output_words`
    words: Array  # positions in the index's vocabulary; NEW_WORD for a word outside it
    output_words: Array  # the same, but a word outside the vocabulary has a number of its own
    alignments: pl.Series  # each entry's alignment points, such as `0-0 1-2`
    source: Phrases = _NO_SOURCE  # known once the entries are looked up for some sentences

    def __len__(self) -> int:
        return len(self.paths)

    def take(self, rows: Array) -> "Entries":
        """These entries, in this order. Their source phrases must be known."""
        places, offsets = joined_ranges(self.offsets[rows], self.offsets[rows + 1])
        return Entries(
            self.paths[rows],
            self.values.take(rows, axis=0),
            offsets,
            self.words[places],
            self.output_words[places],
            self.alignments.gather(rows),
            self.source._replace(spans=self.source.spans.take(rows, axis=0)),
        )

    def followed_by(self, other: "Entries") -> "Entries":
        return Entries(
            np.concatenate((self.paths, other.paths)),
            np.concatenate((self.values, other.values)),
            np.concatenate((self.offsets, self.offsets[-1] + other.offsets[1:])),
            np.concatenate((self.words, other.words)),
            np.concatenate((self.output_words, other.output_words)),
            pl.concat([self.alignments, other.alignments]),
        )


def joined_ranges(starts: Array, ends: Array) -> tuple[Array, Array]:
    """All range(starts[k], ends[k]) in a row, and the offsets that cut them."""
    lengths = ends - starts
    offsets = np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths), offsets
