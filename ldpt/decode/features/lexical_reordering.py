"""LexicalReordering: the orientation of each phrase towards the one before it.

Word- and phrase-based models (Koehn et al. 2005) compare a phrase with the previous phrase.
Hierarchical ones (Galley and Manning 2008) compare it with the previous block: the largest run of
source words that the latest phrases cover without a gap. The blocks form a stack.
"""

import math
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ldpt.decode.entries import FLOOR, Entries
from ldpt.decode.features.base import Arrays, FeatureFunction
from ldpt.decode.graph import NONE, Graph, is_covered
from ldpt.moses.ini import Ini
from ldpt.moses.ini_syntax import Feature
from ldpt.moses.paths import locate
from ldpt.runtime.bare_kernels import step
from ldpt.runtime.errors import SettingsError
from ldpt.runtime.kernels import Array
from ldpt.tables.layout import ORIENTATIONS, ReorderingModel

_MONOTONE, _SWAP, _LEFT, _RIGHT = range(4)
# A comparison is a direction, plus _HIERARCHICAL or not.
_BACKWARD, _FORWARD, _HIERARCHICAL = 0, 1, 2
# The numbers of a state. _BELOW is the hypothesis whose block lies under this one's on the stack.
_START, _FORWARD_CLASS, _BLOCK_START, _BLOCK_END, _BELOW = range(5)


class _ReorderingData(NamedTuple):
    directions: (
        Array  # [directions of all tables, 5]: the comparison, then each orientation's column
    )
    values: Array  # of the translation options
    forward_classes: Array  # [options]: equal for options whose forward scores are equal
    first_state: int
    hierarchical: bool


@step
def _score_orientation(data: _ReorderingData, graph: Graph, index: int, is_last: bool) -> None:
    if not len(data.directions):
        return
    node = graph.nodes[index]
    previous = graph.nodes[node.previous]
    graph.states[index, data.first_state + _START] = node.start
    graph.states[index, data.first_state + _FORWARD_CLASS] = data.forward_classes[node.option]
    plain = _orientation(previous.start, previous.end, node.start, node.end)
    orientations = plain + (plain << 2 * _FORWARD)  # two bits for each comparison
    if data.hierarchical:
        orientations += _push_block(graph, index, data.first_state, plain) << 2 * _HIERARCHICAL
    for k in range(len(data.directions)):
        for other in range(data.directions[k, 1], data.directions[k, 1] + 2):
            graph.gains[index, other] = 0
        graph.gains[index, data.directions[k, 3]] = graph.gains[index, data.directions[k, 4]] = 0
        comparison = data.directions[k, 0]
        column = data.directions[k, 1 + (orientations >> 2 * comparison & 3)]
        option = node.option if comparison & 1 == _BACKWARD else previous.option
        if option != NONE:
            graph.gains[index, column] = data.values[option, column]


@step
def _orientation(previous_start: int, previous_end: int, start: int, end: int) -> int:
    if start >= previous_end:
        return _MONOTONE if start == previous_end else _RIGHT
    return _SWAP if end == previous_start else _LEFT


@step
def _push_block(graph: Graph, index: int, first_state: int, plain: int) -> int:
    """Push the phrase on the stack of blocks. Returns both hierarchical orientations."""
    node, blocks = graph.nodes[index], graph.states[:, first_state:]
    start, end, below = node.start, node.end, node.previous
    while below != NONE and (
        blocks[below, _BLOCK_END] == start or blocks[below, _BLOCK_START] == end
    ):
        start, end = min(start, blocks[below, _BLOCK_START]), max(end, blocks[below, _BLOCK_END])
        below = blocks[below, _BELOW]
    blocks[index, _BLOCK_START], blocks[index, _BLOCK_END] = start, end
    blocks[index, _BELOW] = below

    previous, top = graph.nodes[node.previous], blocks[node.previous]
    forward, neighbour = plain, previous.end if plain == _RIGHT else previous.start - 1
    if plain >= _LEFT and not is_covered(node.gap, node.covered, neighbour):
        forward = _MONOTONE if plain == _RIGHT else _SWAP
    backward = _orientation(top[_BLOCK_START], top[_BLOCK_END], node.start, node.end)
    return backward + (forward << 2 * _FORWARD)


class LexicalReordering(FeatureFunction):
    """A pair that a table lacks scores 0, or the logarithms of its `default-scores`."""

    types = ("LexicalReordering",)
    keys = ("path", "type", "default-scores", "input-factor", "output-factor")
    in_estimate = False
    has_tables = True
    kernel = staticmethod(_score_orientation)

    @classmethod
    def check(cls, line: Feature) -> None:
        count = len(_default_values(line))
        if line.integer("num-features", count) != count:
            raise line.error(
                f"a reordering model of this type has {count} scores",
                f"Write num-features={count}.",
            )

    @classmethod
    def score_count(cls, line: Feature) -> int | None:
        try:
            return len(ReorderingModel.named(line.options.get("type", "")).columns)
        except SettingsError:  # a type that only Moses knows
            return line.integer("num-features") if "num-features" in line.options else None

    def __init__(self, ini: Ini, columns: Mapping[str, slice]) -> None:
        super().__init__(ini, columns)
        rows = []
        for model, first in zip(map(_model, self.lines), self.first_columns, strict=True):
            names, places = ORIENTATIONS[model.orientations]
            for number, direction in enumerate(model.directions):
                comparison = _FORWARD * (direction == "forward")
                comparison += _HIERARCHICAL * (model.type == "hier")
                rows.append([comparison, *(first + number * len(names) + p for p in places)])
        self._directions = np.array(rows, np.int64).reshape(-1, 5)
        self._hierarchical = bool((self._directions[:, 0] >= _HIERARCHICAL).any())

    @cached_property
    def files(self) -> list[Path]:
        return [locate(line) for line in self.lines]

    def with_table_scores(
        self, pairs: pl.DataFrame, tables: Mapping[str, pl.DataFrame]
    ) -> pl.DataFrame:
        for line in self.lines:
            table = tables[line.name].select("pair", pl.col(r"^\d+$"))
            if table["pair"].equals(pairs["pair"]) and np.diff(np.sort(table["pair"])).all():
                pairs = pairs.hstack(table.drop("pair"))  # the usual case needs no join
            else:
                table = table.unique("pair", keep="last")
                pairs = pairs.join(table, on="pair", how="left", maintain_order="left")
        return pairs

    def set_values(self, loaded: Arrays, entries: Entries) -> None:
        for line, columns in zip(self.lines, self.columns, strict=True):
            entries.values[np.isnan(entries.values[:, columns.start]), columns] = _default_values(
                line
            )

    def start_state(self, loaded: Arrays) -> list[int]:
        return [0, NONE] * bool(self.lines) + [0, 0, NONE] * self._hierarchical

    def prepare(self, loaded: Arrays, options: Entries, first_state: int) -> _ReorderingData:
        forward = self._directions[self._directions[:, 0] % 2 == _FORWARD, 1:]
        classes = _row_classes(options.values[:, np.unique(forward)])
        return _ReorderingData(
            self._directions, options.values, classes, first_state, self._hierarchical
        )


def _model(line: Feature) -> ReorderingModel:
    try:
        return ReorderingModel.named(line.option("type"))
    except SettingsError as error:
        raise line.error(error.cause, error.fix) from None


def _default_values(line: Feature) -> list[float]:
    count = len(_model(line).columns)
    if "default-scores" not in line.options:
        return [0.0] * count
    defaults = [line.value.number(text) for text in line.option("default-scores").split(",")]
    if len(defaults) != count or min(defaults) < 0:
        raise line.error(
            "default-scores must have one probability for each score", "Separate them with commas."
        )
    return [max(math.log(default), FLOOR) if default else FLOOR for default in defaults]


def _row_classes(rows: Array) -> Array:
    """A number for each row of float32 values, which equal rows share."""
    hashes = np.zeros(len(rows), np.int64)
    for column in rows.T:
        hashes = (hashes + column.view(np.int32)) * 0x2545F4914F6CDD1D
    return np.unique(hashes, return_inverse=True)[1].astype(np.int32)
