"""KENLM, SRILM and IRSTLM: n-gram language models, all read from ARPA files.

A model with factor=1 is one of word classes, which the feature in word_classes.py gives.
"""

import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ldpt.decode.entries import COPIED, Entries, joined_ranges
from ldpt.decode.features.base import OPTIMISM, Arrays, FeatureFunction
from ldpt.decode.features.word_classes import read_classes
from ldpt.decode.graph import Graph
from ldpt.decode.switches import USE_MOSES, boolean
from ldpt.decode.vocabulary import NEW_WORD, positions
from ldpt.lm.arpa import read_unigrams
from ldpt.lm.query import (
    END,
    UNKNOWN,
    LanguageModels,
    advance,
    load_language_models,
    score_phrases,
)
from ldpt.moses.ini import Ini
from ldpt.moses.ini_syntax import Feature
from ldpt.moses.paths import locate
from ldpt.runtime.bare_kernels import mix, step
from ldpt.runtime.kernels import Array

_CACHED = np.dtype([("key", "i8"), ("score", "f4"), ("state", "i4")], align=True)
_CACHE_SIZE = 1 << 15


class _LanguageModelData(NamedTuple):
    models: LanguageModels
    columns: Array  # [models]
    oov_columns: Array  # those of oov-feature
    first_state: int
    factors: Array  # [models]: the row of `words` that each reads
    words: Array  # this and the next two are those of the translation options
    offsets: Array
    values: Array
    cache: Array  # the score of an option in a state of a model, and the state after it


@step
def _score_phrase(data: _LanguageModelData, graph: Graph, index: int, is_last: bool) -> None:
    node = graph.nodes[index]
    for model in range(len(data.columns)):
        state = graph.states[node.previous, data.first_state + model]
        key = int(np.int64(state) << 32) + 2 * node.option + is_last + 1
        cached = data.cache[mix(key, 0) & (len(data.cache) - 1)]
        if cached.key != key:
            first, end, total = data.offsets[node.option], data.offsets[node.option + 1], 0.0
            for at in range(first, end + (is_last and end > first)):  # Moses: no words, no </s>
                word = data.words[data.factors[model], at] if at < end else END
                score, state = advance(data.models, model, state, word)
                total += score
            cached.key, cached.score, cached.state = key, total, state
        graph.gains[index, data.columns[model]] = cached.score
        graph.states[index, data.first_state + model] = cached.state
    for k in range(len(data.oov_columns)):
        graph.gains[index, data.oov_columns[k]] = data.values[node.option, data.oov_columns[k]]


class LanguageModelFeature(FeatureFunction):
    """The log probability and, with oov-feature, the number of words that the model lacks."""

    types = ("KENLM", "SRILM", "IRSTLM")
    keys = ("path", "order", "factor", "oov-feature", "lazyken", "load", "dub")
    factors = (("factor", "1"),)
    is_costly = True
    kernel = staticmethod(_score_phrase)

    def __init__(self, ini: Ini, columns: Mapping[str, slice]) -> None:
        super().__init__(ini, columns)
        self._factors = np.array([line.integer("factor", 0) for line in self.lines], np.int64)
        self._class_tables = ini.of_type("Generation")
        for number in np.flatnonzero(self._factors) if len(self._class_tables) != 1 else ():
            raise self.lines[number].error("factor=1 needs one Generation feature", USE_MOSES)

    @classmethod
    def score_count(cls, line: Feature) -> int:
        """In Moses, oov-feature sets the number of scores, whatever num-features says."""
        return 1 + boolean(line.options.get("oov-feature", "false"), line.value)

    @cached_property
    def files(self) -> list[Path]:
        return [locate(line) for line in self.lines]

    def known_words(self) -> list[pl.Series]:
        return [read_unigrams(self.files[k]) for k in np.flatnonzero(self._factors == 0)]

    def load(self, vocabulary: pl.Series, source_words: pl.Series | None) -> Arrays:
        if not self._factors.any():
            return load_language_models(self.files, vocabulary)._asdict()
        table = read_classes(locate(self._class_tables[0]))
        names = pl.concat([vocabulary, table["class"]]).unique(maintain_order=True)
        models = load_language_models(self.files, names)
        classes = np.append(positions(table["class"], names), UNKNOWN)
        of_words = classes[positions(vocabulary[NEW_WORD:], table["word"])]
        for model in np.flatnonzero(self._factors):
            models.word_ids[model, NEW_WORD : len(vocabulary)] = models.word_ids[model, of_words]
        return models._asdict()

    def _words(self, words: Array, paths: Array, offsets: Array) -> Array:
        """[factors, words]. As in Moses, a copied word has no class, even if it is a known one."""
        if not self._factors.any():
            return words[None]
        copied = np.repeat(paths == COPIED, np.diff(offsets))
        return np.array([words, np.where(copied, NEW_WORD, words)], np.int32)

    def set_values(self, loaded: Arrays, entries: Entries) -> None:
        if not self.lines:
            return
        rows = np.flatnonzero(np.isnan(entries.values[:, self.first_columns[0]]))
        places, offsets = joined_ranges(entries.offsets[rows], entries.offsets[rows + 1])
        models = LanguageModels(**loaded)
        words = self._words(entries.words[places], entries.paths[rows], offsets)
        scores = score_phrases(models, words[0], offsets)
        if (words[0] != words[-1]).any():
            scores = np.where(self._factors, score_phrases(models, words[1], offsets), scores)
        entries.values[rows[:, None], self.first_columns] = scores
        for number, columns in enumerate(self.columns):
            for column in range(columns.start + 1, columns.stop):
                own = words[self._factors[number]]
                lacking = np.cumsum(models.word_ids[number, own] == UNKNOWN)
                entries.values[rows, column] = np.diff(np.append(0, lacking)[offsets])

    def optimism(self, weights: Array) -> float:
        return OPTIMISM * float(np.abs(weights[self.first_columns]).sum())

    def start_state(self, loaded: Arrays) -> list[int]:
        return loaded["starts"].tolist()

    def prepare(self, loaded: Arrays, options: Entries, first_state: int) -> "_OfThread":
        oov_columns = [own.start + 1 for own in self.columns if own.stop - own.start == 2]
        shared = _LanguageModelData(
            LanguageModels(**loaded),
            self.first_columns,
            np.array(oov_columns, np.int64),
            first_state,
            self._factors,
            self._words(options.words, options.paths, options.offsets),
            options.offsets,
            options.values,
            np.zeros(0, _CACHED),
        )
        return _OfThread(shared)

    def for_sentence(
        self, loaded: Arrays, prepared: "_OfThread", words: Sequence[str]
    ) -> _LanguageModelData:
        return prepared.data


class _OfThread(threading.local):
    """The kernel's data with a cache for each thread, which lasts from sentence to sentence."""

    def __init__(self, shared: _LanguageModelData) -> None:
        self.data = shared._replace(cache=np.zeros(_CACHE_SIZE, _CACHED))
