"""What the decoder asks of a feature function."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl

from ldpt.decode.entries import Entries
from ldpt.moses.ini import Ini
from ldpt.moses.ini_syntax import Feature
from ldpt.runtime.kernels import Array

Arrays = dict[str, Array]

OPTIMISM = 3.0  # nats by which the words before a phrase may raise its log probability


class FeatureFunction:
    """One kind of feature. One object serves all the lines of that kind in an ini, even none.

    The methods stand in the order in which they are called.
    """

    types: ClassVar[tuple[str, ...]]  # its names in [feature]
    keys: ClassVar[tuple[str, ...]] = ()  # its own key=value options
    factors: ClassVar[tuple[tuple[str, str], ...]] = ()  # its options that may name a factor but 0
    tuneable: ClassVar[bool] = True  # unless its line has tuneable=
    in_estimate: ClassVar[bool] = True  # whether `set_values` counts in future costs
    reads_sentence: ClassVar[bool] = False  # whether `estimates_in_place` counts in them too
    has_tables: ClassVar[bool] = False  # whether each line's file is a text table of phrase pairs
    is_costly: ClassVar[bool] = False  # whether `set_values` is slow, and fills only NaN

    # kernel(data, graph, index, is_last) is a `step` that scores the node `index` as an extension
    # of its previous node. It sets the feature's columns of graph.gains[index], and its numbers of
    # graph.states[index]. `is_last` says that the node completes the sentence.
    kernel: ClassVar[Any] = None

    @classmethod
    def check(cls, line: Feature) -> None:
        """Refuse a line that the decoder cannot compute, without opening its files."""

    @classmethod
    def score_count(cls, line: Feature) -> int | None:
        """The number of scores that Moses gives this line. It is not None if `check` passes."""
        return 1

    def __init__(self, ini: Ini, columns: Mapping[str, slice]) -> None:
        """`columns` has the place of each line's scores among all scores, by the line's name."""
        self.lines = [line for line in ini.features if line.type in self.types]
        self.columns = [columns[line.name] for line in self.lines]
        self.first_columns = np.array([own.start for own in self.columns], np.int64)

    @property
    def files(self) -> list[Path]:
        """The files that it reads. An index is built again when one of them changes."""
        return []

    def with_table_scores(
        self, pairs: pl.DataFrame, tables: Mapping[str, pl.DataFrame]
    ) -> pl.DataFrame:
        """Add its tables' scores to the phrase pairs, in the frames of `index/table_parts.py`."""
        return pairs

    def known_words(self) -> list[pl.Series]:
        """The target words that it tells from an unknown word."""
        return []

    def load(self, vocabulary: pl.Series, source_words: pl.Series | None) -> Arrays:
        """Read what its files say about these target words, and these source words or all."""
        return {}

    def set_values(self, loaded: Arrays, entries: Entries) -> None:
        """Write its columns of `entries.values`, which hold its tables' scores or else NaN."""
        for columns in self.columns:
            entries.values[:, columns] = 0

    def set_source_values(self, loaded: Arrays, entries: Entries) -> None:
        """Write the values that need the source words, which only the input has."""

    def optimism(self, weights: Array) -> float:
        """By how much its weighted score in context may be expected to beat its estimate."""
        return 0.0

    def start_state(self, loaded: Arrays) -> list[int]:
        """Its state in the empty hypothesis. Every state has as many numbers."""
        return []

    def prepare(self, loaded: Arrays, options: Entries, first_state: int) -> Any:
        """The kernel's data for these translation options. Its state starts at `first_state`."""
        raise NotImplementedError

    def for_sentence(self, loaded: Arrays, prepared: Any, words: Sequence[str]) -> Any:
        """The kernel's data for one sentence. Threads must not share an array that it writes."""
        return prepared

    def estimates_in_place(self, loaded: Arrays, data: Any, options: Array, starts: Array) -> Array:
        """[options, lines]: its estimate of each option at that place in the sentence of `data`."""
        raise NotImplementedError
