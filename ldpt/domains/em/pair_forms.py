"""What calibration knows of a sentence pair apart from its domain: is it a good translation?"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from ldpt.bitext import Bitext
from ldpt.domains.em.leave_one_out import PairOccurrences
from ldpt.domains.em.sentence_sets import (
    USUAL_LENGTH,
    Rows,
    SentenceSets,
    lengths_of,
    mean_lengths,
    row_slices,
)
from ldpt.domains.em.sentence_sums import sum_by_sentence
from ldpt.domains.em.settings import LENGTH_OFFSET
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array, kernel
from ldpt.tables.array_files import map_array, save_rows
from ldpt.tables.text.printing import strings

# Where calibration starts for each feature. A copy or a misaligned pair gets little weight unless
# the held-out text speaks for it.
FIRST_SLOPES = (0.0, 0.0, 0.0, 0.0, 0.0, -4.0, -4.0)
_COPIED = 0.9  # the share of a pair's words that both sides have, from which it is a copy
_WEAK_SUPPORT = 0.5  # of the usual number of shared phrase pairs per word


@dataclass(frozen=True, slots=True)
class PairForms:
    """Computes the features from the bitext and from two scratch files."""

    bitext: Bitext
    folder: Path
    usual_support: float = 1.0
    means: Array | float = 0.0

    @classmethod
    def of(cls, job: Job, bitext: Bitext, sets: SentenceSets, phrases: list[Path]) -> "PairForms":
        """`phrases` are the files of `PairOccurrences` of one direction."""
        forms = cls(bitext, job.fresh_folder("forms"))
        shared = sum_by_sentence(job, "Counting shared phrases", _add_shared, phrases, (sets.rows,))
        save_rows(forms.folder / "shared", (part.astype(np.int32) for part in shared), sets.rows)
        source, target = (strings(*side.spellings) for side in (bitext.source, bitext.target))
        same = pc.index_in(source, target).fill_null(-1).to_numpy()
        copies = (_are_copies(bitext, same, rows) for rows in row_slices(sets.rows))
        save_rows(forms.folder / "copies", copies, sets.rows)
        sample = sets.mix_sample
        forms = replace(forms, usual_support=float(np.median(forms._support(sample))))
        return replace(forms, means=forms.features(sample).mean(axis=1, keepdims=True))

    def features(self, rows: Rows) -> Array:
        """[features, rows]. The factors bring their spreads near 1, since they share one ridge."""
        bitext = self.bitext
        source, target = (lengths_of(side.offsets, rows) for side in (bitext.source, bitext.target))
        length = (source + target) / 2 + LENGTH_OFFSET
        size, skew = np.log(length / USUAL_LENGTH), np.log((source + 1) / (target + 1))
        points = lengths_of(bitext.alignment_offsets, rows) / length
        lack = np.maximum(np.log(_WEAK_SUPPORT * self.usual_support / self._support(rows)), 0)
        copies = map_array(self.folder / "copies")[rows]
        features = [size, size**2, 3 * points, 3 * skew, 3 * np.abs(skew), copies, lack]
        return np.array(features) - self.means

    def _support(self, rows: Rows) -> Array:
        """A pair's phrase pairs that another sentence has too, per word; near 1 if short."""
        lengths = mean_lengths((self.bitext.source, self.bitext.target), rows)
        return (map_array(self.folder / "shared")[rows] + LENGTH_OFFSET) / (lengths + LENGTH_OFFSET)


def _add_shared(file: Path, sums: Array) -> None:
    pairs = PairOccurrences.load(file)
    sizes = np.diff(pairs.pair_starts)
    np.add.at(sums, pairs.sentences[np.repeat(sizes > 1, sizes)], 1)


def _are_copies(bitext: Bitext, same: Array, rows: slice) -> Array:
    f, e, span = bitext.source, bitext.target, slice(rows.start, rows.stop + 1)
    return _copies(f.tokens, f.offsets[span], e.tokens, e.offsets[span], same.astype(np.int32))


@kernel
def _copies(
    source: Array, source_cuts: Array, target: Array, target_cuts: Array, same: Array
) -> Array:
    """`same` gives each source word the target word that is spelt like it, or -1."""
    last = 0
    for word in same:
        last = max(last, word)
    seen_in, found = np.full(last + 2, -1, np.int32), np.empty(len(source_cuts) - 1, np.bool_)
    for pair in range(len(found)):
        f = source[source_cuts[pair] : source_cuts[pair + 1]]
        e = target[target_cuts[pair] : target_cuts[pair + 1]]
        for word in e:
            if word <= last:
                seen_in[word] = pair
        shared = 0
        for word in f:
            shared += seen_in[same[word]] == pair
        found[pair] = shared >= _COPIED * max(len(f), len(e))
    return found
