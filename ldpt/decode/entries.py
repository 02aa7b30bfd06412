"""Phrase pairs as arrays, with the feature values that depend on neither context nor weights."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import polars as pl

from ldpt.lm.operations import Phrases, Spellings
from ldpt.runtime.kernels import Array

FLOOR = -100.0  # the least logarithm of a score, as in Moses
COPIED, FORCED = -1, -2  # in place of a decoding path: an unknown word; a given or offered one
NO_SOURCE = Phrases(np.zeros(0, np.int32), np.zeros((0, 2), np.int64), Spellings.of(b""))


@dataclass(frozen=True, slots=True)
class Entries:
    """The target sides of some phrase pairs. The target words of all stand in one row."""

    paths: Array  # [entries]: the decoding path that offers each, or COPIED or FORCED
    values: Array  # [entries, scores of all features]; language model scores have no context
    offsets: Array  # [entries + 1], cutting `words` and `output_words`
    words: Array  # positions in the index's vocabulary; NEW_WORD for a word outside it
    output_words: Array  # the same, but a word outside the vocabulary has a number of its own
    alignments: pl.Series  # each entry's alignment points, such as `0-0 1-2`
    source: Phrases = NO_SOURCE  # known once the entries are looked up for some sentences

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

    def followed_by(self, *others: "Entries") -> "Entries":
        parts = self, *others
        firsts = accumulate((len(part.words) for part in parts), initial=0)
        return Entries(
            np.concatenate([part.paths for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate(
                [[0], *(k + p.offsets[1:] for p, k in zip(parts, firsts, strict=False))]
            ),
            np.concatenate([part.words for part in parts]),
            np.concatenate([part.output_words for part in parts]),
            pl.concat([part.alignments for part in parts]),
        )


def joined_ranges(starts: Array, ends: Array) -> tuple[Array, Array]:
    """All range(starts[k], ends[k]) in a row, and the offsets that cut them."""
    lengths = ends - starts
    offsets = np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths), offsets
