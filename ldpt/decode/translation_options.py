"""The translation options under one set of weights: each phrase's best entries, best first."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ldpt.decode.entries import NO_SOURCE, joined_ranges
from ldpt.decode.features.distortion import Distortion
from ldpt.decode.features.phrase_table import PhraseTableFeature
from ldpt.decode.graph import NONE
from ldpt.decode.heap import pop, push, top
from ldpt.decode.index.arrays import SystemIndex
from ldpt.decode.input_entries import InputEntries
from ldpt.runtime.bare_kernels import bare_kernel
from ldpt.runtime.kernels import Array

_WORTH_A_SHORTLIST, _MOST_SHORTLISTS = 200, 10_000  # entries; lists of about 4 kB
_OPTION = np.dtype(
    [
        ("estimate", "f4"),  # the weighted score, with the language models out of context
        ("score", "f4"),  # the weighted score of the features without state
    ],
    align=True,
)


class SearchModel(NamedTuple):
    """What the search reads of the options and the weights."""

    options: Array  # by source phrase, and then best first
    first_options: Array  # [source phrases + 1], cutting `options`
    start_state: Array  # that of the empty hypothesis
    weights: Array  # of the scores with state
    distortion_weight: float
    distortion_limit: int
    optimism: float  # how much better than its estimate an extension is assumed to be


class TranslationOptions:
    """The entries within the table limits, and the feature functions' data for them."""

    def __init__(self, index: SystemIndex, found: InputEntries, weights: Array) -> None:
        features, with_state = index.features, index.features.scores_with_state
        estimates = _weighted(found.entries.values, weights * features.estimated)
        limits = [path.limit for path in features.function(PhraseTableFeature).paths]
        bonuses = np.zeros_like(estimates)
        if found.bonuses is not None:
            bonuses += found.bonuses * features.size_of(weights)
        chosen, phrases = _within_limits(found, estimates := estimates + bonuses, limits)
        self.entries, self.is_offer = found.entries.take(chosen), bonuses[chosen] != 0
        options = np.empty(len(chosen), _OPTION)
        options["estimate"] = estimates[chosen]
        options["score"] = _weighted(self.entries.values[:, with_state:], weights[with_state:])
        options["score"] += bonuses[chosen]
        counts = np.bincount(phrases, minlength=found.spans.max(initial=0) + 1)
        self.spans = np.where(counts[found.spans] > 0, found.spans, NONE)

        state: list[int] = []
        self._prepared = []
        for function, loaded in index.loaded.items():
            if type(function).kernel:
                data = function.prepare(loaded, self.entries, len(state))
                self._prepared.append((function, loaded, data))
                state += function.start_state(loaded)
        self.model = SearchModel(
            options,
            np.append(0, np.cumsum(counts)),
            np.array(state, np.int32),
            weights[:with_state],
            float(weights[features.function(Distortion).first_columns].sum()),
            features.switches.distortion_limit,
            sum(function.optimism(weights) for function in features.functions),
        )

    def kernel_data(self, words: Sequence[str]) -> tuple[Any, ...]:
        """What `apply_kernels` takes for this sentence."""
        return tuple(f.for_sentence(loaded, data, words) for f, loaded, data in self._prepared)

    def set_shifts(self, shifts: Array, spans: Array, kernel_data: tuple[Any, ...]) -> None:
        """Fill `Graph.shifts` for the sentence with these rows of `spans`.

        A span's shift is how far its best estimate moves under the features that read the sentence.
        """
        readers = [
            (function, loaded, data)
            for (function, loaded, _), data in zip(self._prepared, kernel_data, strict=True)
            if function.reads_sentence and function.lines
        ]
        if not readers:
            return
        starts, further = np.nonzero(spans != NONE)
        first, phrases = self.model.first_options, spans[starts, further]
        options, cuts = joined_ranges(first[phrases], first[phrases + 1])
        plain = self.model.options["estimate"][options]
        whole, places = plain.copy(), np.repeat(starts, np.diff(cuts))
        for function, loaded, data in readers:
            values = function.estimates_in_place(loaded, data, options, places)
            whole += _weighted(values, self.model.weights[function.first_columns])
        shifts[starts, further] = np.maximum.reduceat(whole, cuts[:-1]) - plain[cuts[:-1]]


def add_shortlists(index: SystemIndex, found: InputEntries) -> None:
    """Note the best entries of the source phrases that have many, so that none is read twice."""
    assert found.indexed is not None
    features, counts = index.features, np.bincount(found.phrases)[: len(found.indexed)]
    new = np.flatnonzero((counts >= _WORTH_A_SHORTLIST) & (found.indexed != NONE))
    new = new.compress([k not in index.shortlists for k in found.indexed[new].tolist()])
    if not len(new := new[: max(_MOST_SHORTLISTS - len(index.shortlists), 0)]):
        return
    estimates = _weighted(found.entries.values, features.weights * features.estimated)
    limits = [path.limit for path in features.function(PhraseTableFeature).paths]
    rows, phrases = _within_limits(found, estimates, limits)
    for phrase in new.tolist():
        own = np.sort(rows[slice(*np.searchsorted(phrases, (phrase, phrase + 1)))])
        if len(own) < counts[phrase]:
            best = replace(found.entries.take(own), source=NO_SOURCE)
            index.shortlists[found.indexed.item(phrase)] = best


def _weighted(values: Array, weights: Array) -> Array:
    return np.einsum("ij,j->i", values, weights.astype(np.float32))  # BLAS rounds rows unalike


def _within_limits(found: InputEntries, estimates: Array, limits: list[int]) -> tuple[Array, Array]:
    """The allowed entries among each phrase's best of each decoding path, and their phrases.

    Ties keep file order.
    """
    kept, heap = found.allowed.copy(), np.zeros(min(max(limits), len(estimates)) + 3, np.int64)
    _apply_limits(found.phrases, found.entries.paths, estimates, np.array(limits), heap, kept)
    rows = np.flatnonzero(kept)
    phrases = found.phrases[rows]
    if found.heirs is not None:
        heirs, bases = found.heirs
        order = np.argsort(phrases, kind="stable")
        ends = (np.searchsorted(phrases[order], bases, side) for side in ("left", "right"))
        inherited, cuts = joined_ranges(*ends)
        rows = np.append(rows, rows[order[inherited]])
        phrases = np.append(phrases, np.repeat(heirs, np.diff(cuts)))
    order = np.lexsort((-estimates[rows], phrases))
    return rows[order], phrases[order]


@bare_kernel
def _apply_limits(
    phrases: Array, paths: Array, estimates: Array, limits: Array, heap: Array, kept: Array
) -> None:
    """Clear `kept` for the entries past a limit. Those of one phrase and path stand together."""
    for row in range(len(kept)):
        if paths[row] < 0 or limits[paths[row]] == 0:
            continue
        if row and (phrases[row] != phrases[row - 1] or paths[row] != paths[row - 1]):
            heap[0] = 0  # it holds the best entries so far, the worst of them on top
        if heap[0] == limits[paths[row]] and estimates[row] <= estimates[top(heap)]:
            kept[row] = False
            continue
        push(heap, -estimates[row], row)
        if heap[0] > limits[paths[row]]:
            kept[pop(heap)] = False
