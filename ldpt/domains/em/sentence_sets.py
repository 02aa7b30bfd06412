"""The part that each row of the bitext plays: the mix, a domain's seed, or held-out text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ldpt.bitext import Side
from ldpt.runtime.kernels import Array

MOST_HELD_OUT = 3_000  # a larger dev set is sampled: a few dozen parameters need no more
_MOST_FROM_SEED = 1_000
_SEED_PART = 5  # without a dev set, one in this many seed pairs is held out
_SLICE_ROWS, _SAMPLE_ROWS = 1 << 14, 20_000
USUAL_LENGTH = 25  # of a pair, with the offset that damps short ones

Rows = slice | Array


@dataclass(frozen=True, slots=True)
class Domain:
    """A seeded domain. Its arrays are row numbers of the bitext, without the skipped rows."""

    name: str
    seed: Array
    held_out: Array  # the dev set, or a part of the seed
    monolingual: Array  # in-domain text with one side only; it is in no table
    is_synthetic: bool = False  # whether `held_out` is a machine's translations

    @classmethod
    def of(
        cls,
        name: str,
        kept: Array,
        seed: range,
        dev: range | None,
        texts: Sequence[range] = (),
        given: range | None = None,
    ) -> "Domain":
        """The domain whose corpora fill these rows. `kept` is False for a skipped row.

        If only the end of the seed is the user's own, `given` is that.
        """

        def rows_of(*corpora: range) -> Array:
            rows = [c.start + np.flatnonzero(kept[c.start : c.stop]) for c in corpora]
            return np.concatenate([np.zeros(0, np.int64), *rows])

        seed_rows = rows_of(seed)
        if dev is None:
            # The end of the seed, in one piece: neighbours often come from one document, and
            # would make the rest of the seed look more useful than it is on new text.
            size = min(len(rows_of(given or seed)) // _SEED_PART, _MOST_FROM_SEED)
            held_out = seed_rows[len(seed_rows) - size :]
        else:
            held_out = rows_of(dev)
            held_out = held_out[:: 1 + (len(held_out) - 1) // MOST_HELD_OUT]
        is_synthetic = dev is None and given is not None and not given
        return cls(name, seed_rows, held_out, rows_of(*texts), is_synthetic)

    @property
    def training(self) -> Array:
        """The part of the seed that is not held out."""
        return np.setdiff1d(self.seed, self.held_out)

    @property
    def sample(self) -> Array:
        """All that EM knows to be in the domain: `training`, and the text in one language."""
        return np.concatenate((self.training, self.monolingual))

    @property
    def own(self) -> Array:
        """All that the finished model knows to be in the domain: `sample` with the whole seed."""
        return np.concatenate((self.seed, self.monolingual))

    def sample_on(self, side: Side) -> Array:
        """The rows of `sample` that have text on this side."""
        return with_text(side, self.sample)


@dataclass(frozen=True, slots=True)
class SentenceSets:
    """The mix and the seeded domains of one run. The mix fills the first rows of the bitext."""

    rows: int  # of the whole bitext
    mix: Array  # [lines of the mix]: False for a skipped pair
    domains: tuple[Domain, ...]

    @property
    def present(self) -> Array:
        """[rows]: whether a row is a pair of the mix, and not skipped."""
        return np.pad(self.mix, (0, self.rows - len(self.mix)))

    @property
    def mix_sample(self) -> Array:
        """Some thousand rows of the mix, evenly spread."""
        rows = np.flatnonzero(self.mix)
        return rows[:: 1 + (len(rows) - 1) // _SAMPLE_ROWS].copy()

    def weights(self, of_mix: Array | float, seed: Array) -> Array:
        """[rows]: these weights for the mix, 1 for the rows of `seed`, and 0 for all others."""
        weights = np.zeros(self.rows)
        weights[: len(self.mix)] = of_mix * self.mix
        weights[seed] = 1
        return weights


def row_slices(rows: int) -> list[slice]:
    """Cut so many rows into the pieces in which figures of sentences are worked on."""
    return [slice(at, min(at + _SLICE_ROWS, rows)) for at in range(0, rows, _SLICE_ROWS)]


def lengths_of(offsets: Array, rows: Rows) -> Array:
    """The lengths of these rows, given the offsets that cut all rows."""
    return offsets[1:][rows] - offsets[:-1][rows]


def mean_lengths(sides: Sequence[Side], rows: Rows) -> Array:
    """The length of each of these pairs, which is the mean over its sides."""
    return np.mean([lengths_of(side.offsets, rows) for side in sides], axis=0)


def with_text(side: Side, rows: Array) -> Array:
    """Those of the rows that are not empty on this side."""
    return rows[side.offsets[rows + 1] > side.offsets[rows]]
