"""The teacher's beam search, which the tables may steer."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ldpt.runtime.kernels import Array
from ldpt.teacher.steering import Steering

if TYPE_CHECKING:
    from ldpt.teacher.pretrained import Teacher

BEAM = 4
_BATCH_PIECES = 1_000  # of the sources
_IDLE_SHARE = 0.2  # of a batch's sentences; when more have ended, their rows are dropped


class Hypothesis(NamedTuple):
    score: float  # the mean log probability of a piece
    pieces: list[int]


def batches(sources: Sequence[list[int]], longest: int) -> Iterator[list[int]]:
    """The numbers of the sources that are not too long, in batches of one length."""
    order = sorted(range(len(sources)), key=lambda k: len(sources[k]))
    for length, group in groupby(order, lambda k: len(sources[k])):
        rows, size = list(group), max(_BATCH_PIECES // length, 1)
        for start in range(0, len(rows) * (length <= longest), size):
            yield rows[start : start + size]


def beam_search(
    teacher: "Teacher", sources: Sequence[list[int]], steering: Steering | None, threads: int
) -> list[list[Hypothesis]]:
    """The best translations of each source of a batch. One that never ends has none."""
    state, end = teacher.begin(sources, BEAM, threads), teacher.vocabulary.end
    ended: list[list[Hypothesis]] = [[] for _ in sources]
    live, is_open = np.arange(len(sources)), np.ones(len(sources), np.bool_)
    totals = np.tile([0.0, *[-np.inf] * (BEAM - 1)], (len(sources), 1))
    written: Array = np.zeros((totals.size, 0), np.int64)
    if steering:
        steering.select(live.repeat(BEAM))
    for length in range(1, min(3 * len(sources[0]), teacher.longest)):
        if steering:
            pieces, scores = steering.scored(state)
        else:
            pieces, scores = state.best(BEAM + 1)
            scores = np.take_along_axis(scores, pieces, axis=1)
        sums = (totals.reshape(-1, 1) + scores).reshape(len(live), -1)
        best = np.argsort(-sums, axis=1, kind="stable")[:, : 2 * BEAM]
        parents = best // pieces.shape[1] + BEAM * np.arange(len(live))[:, None]
        pieces, sums = pieces[parents, best % pieces.shape[1]], np.take_along_axis(sums, best, 1)
        ends = (pieces == end) & is_open[live, None] & (length > 1) & np.isfinite(sums)
        for row, rank in zip(*np.nonzero(ends[:, :BEAM]), strict=True):
            found = Hypothesis(sums[row, rank] / length, written[parents[row, rank]].tolist())
            ended[live[row]].append(found)
        going_on = np.argsort(pieces == end, axis=1, kind="stable")[:, :BEAM]
        parents, pieces, totals = (
            np.take_along_axis(a, going_on, 1) for a in (parents, pieces, sums)
        )
        for row, number in enumerate(live.tolist()):
            if own := ended[number]:  # it ends once nothing unfinished is as good so far
                is_open[number] &= totals[row, 0] / length > max(own).score
        if not (kept := is_open[live]).any():
            break
        if kept.mean() <= 1 - _IDLE_SHARE:
            live, parents, pieces, totals = live[kept], parents[kept], pieces[kept], totals[kept]
        written = np.column_stack((written[parents.ravel()], pieces.ravel()))
        state.extend(parents.ravel(), pieces.ravel())
        if steering:
            steering.extend(parents.ravel(), pieces.ravel())
    return [sorted(own, reverse=True)[:BEAM] for own in ended]
