"""OpSequenceModel: an n-gram model of the operations that `lm/operations.py` describes.

Its five scores are Moses's: the log10 probability; the summed distance of the translated words from
the first untranslated one; the gaps opened; the open gaps, summed over the source words; and the
unaligned source words (Durrani et al., "Can Markov Models Over Minimal Translation Units Help
Phrase-Based SMT?", ACL 2013). With `support-features=no` it has only the first.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ldpt.decode.entries import COPIED, Entries
from ldpt.decode.features.base import Arrays, FeatureFunction
from ldpt.decode.graph import Graph
from ldpt.decode.vocabulary import find_sorted, hash_ranges, hash_strings, positions, vocabulary_of
from ldpt.lm import operations
from ldpt.lm.arpa import read_unigrams
from ldpt.lm.operations import MOST_JUMPS, Phrases, Spellings, list_jumps, opens_gap
from ldpt.lm.query import UNKNOWN, LanguageModels, advance, load_language_models
from ldpt.moses.ini_syntax import Feature
from ldpt.moses.paths import locate
from ldpt.runtime.bare_kernels import bare_kernel, step
from ldpt.runtime.kernels import Array, Int
from ldpt.tables.merge.word_counts import parsed_links

_SCORES = 5
_OPTIMISM = 1.0  # powers of ten by which context may raise a phrase's probability
_WINDOW = 64  # words from the first untranslated one on, which is all that a hypothesis can cover
_LOG10_E = math.log10(math.e)
_CHUNK = 1 << 17  # entries whose operations are spelt out at once


class _OperationData(NamedTuple):
    models: LanguageModels
    columns: Array  # [models, 2]: the first column of each, and its number of scores
    first_state: int  # the state is that of each model, and then the source position
    jump_words: Array  # the models' word for each jump
    cuts: Array  # [entries + 1], cutting the next three: the lexical operations
    kinds: Array
    positions: Array
    words: Array
    covered: Array  # this and `jumps` are a thread's own, to work in
    jumps: Array


@step
def _score_phrase(data: _OperationData, graph: Graph, index: int, is_last: bool) -> None:
    if not len(data.columns):
        return
    node = graph.nodes[index]
    previous, states = graph.nodes[node.previous], graph.states[index, data.first_state :]
    for k in range(len(data.columns) + 1):
        states[k] = graph.states[node.previous, data.first_state + k]
    end = 0
    while previous.covered >> end:
        data.covered[end], end = previous.covered >> end & 1, end + 1
    start, at = node.start - previous.gap, states[len(data.columns)] - previous.gap
    at = _apply(data, node.option, start, at, end, states, graph.gains[index])
    states[len(data.columns)] = at + previous.gap


@step
def _apply(
    data: _OperationData, entry: Int, start: Int, at: Int, end: Int, states: Array, gains: Array
) -> Int:
    """Score an entry whose source phrase lies at `start` of `data.covered`, and clear that array.

    `at` and `end` are as for `list_jumps`. Returns the new `at`.
    """
    for model in range(len(data.columns)):
        gains[data.columns[model, 0]] = 0
    first = width = gaps = open_gaps = unaligned = 0
    for k in range(data.cuts[entry], data.cuts[entry + 1]):
        kind = data.kinds[k]
        if kind != operations.TARGET_ONLY:
            to, opens = start + data.positions[k], False
            for jump in range(list_jumps(data.covered, at, end, to, data.jumps)):
                _advance(data, data.jump_words[data.jumps[jump]], states, gains)
                opens |= data.jumps[jump] == operations.GAP
            while data.covered[first]:
                first += 1
            width += (to - first) * (kind != operations.CONTINUE)
            gaps, unaligned = gaps + opens, unaligned + (kind == operations.SOURCE_ONLY)
            data.covered[to], at, end = 1, to + 1, max(end, to + 1)
            for position in range(first, end):
                open_gaps += position != at and opens_gap(data.covered, position)
        _advance(data, data.words[k], states, gains)
    for model in range(len(data.columns)):
        if data.columns[model, 1] == _SCORES:
            own = gains[data.columns[model, 0] :]
            own[1], own[2], own[3], own[4] = width, gaps, open_gaps, unaligned
    for position in range(end):
        data.covered[position] = 0
    return at


@step
def _advance(data: _OperationData, word: int, states: Array, gains: Array) -> None:
    for model in range(len(data.columns)):
        score, states[model] = advance(data.models, model, states[model], word)
        gains[data.columns[model, 0]] += score * _LOG10_E


@bare_kernel
def _score_alone(data: _OperationData, states: Array, values: Array) -> None:
    """Score each entry with no history, as if its source phrase were a whole sentence."""
    for entry in range(len(values)):
        for model in range(len(states)):
            states[model] = model
        _apply(data, entry, np.int64(0), np.int64(0), np.int64(0), states, values[entry])


class OperationSequenceFeature(FeatureFunction):
    """The operations of a phrase pair follow from its word alignment in the table."""

    types = ("OpSequenceModel",)
    keys = ("path", "support-features", "input-factor", "output-factor", "load")
    kernel = staticmethod(_score_phrase)

    @classmethod
    def check(cls, line: Feature) -> None:
        count = 1 if line.options.get("support-features") == "no" else _SCORES
        if cls.score_count(line) != count:
            raise line.error(
                f"this operation sequence model has {count} scores", f"Write num-features={count}."
            )

    @classmethod
    def score_count(cls, line: Feature) -> int:
        return line.integer("num-features", _SCORES)

    @cached_property
    def files(self) -> list[Path]:
        return [locate(line) for line in self.lines]

    def load(self, vocabulary: pl.Series, source_words: pl.Series | None) -> Arrays:
        names = vocabulary_of(map(read_unigrams, self.files))
        if source_words is not None:
            names = operations.within_reach(names, source_words)
        hashes = hash_strings(names)
        order, used = np.argsort(hashes), vocabulary.head(len(vocabulary) * bool(self.lines))
        target = Spellings.of(f"{used.str.join(chr(10)).item()}\n".encode())
        return load_language_models(self.files, names)._asdict() | {
            "hashes": hashes[order],
            "words": np.append(order, UNKNOWN).astype(np.int32),  # by hash, and for any other
            "jump_words": positions(pl.Series(operations.jump_names(_WINDOW)), names, UNKNOWN),
            "target_text": target.text,
            "target_starts": target.starts,
        }

    def set_source_values(self, loaded: Arrays, entries: Entries) -> None:
        states = np.empty(len(self.lines), np.int32)
        for start in range(0, len(entries) * bool(self.lines), _CHUNK):
            chunk = entries.take(np.arange(start, min(start + _CHUNK, len(entries))))
            _score_alone(self.prepare(loaded, chunk, 0), states, entries.values[start:][:_CHUNK])

    def optimism(self, weights: Array) -> float:
        return _OPTIMISM * float(np.abs(weights[self.first_columns]).sum())

    def start_state(self, loaded: Arrays) -> list[int]:
        return [*loaded["starts"].tolist(), 0] if self.lines else []

    def prepare(self, loaded: Arrays, options: Entries, first_state: int) -> _OperationData:
        return _OperationData(
            LanguageModels(*(loaded[name] for name in LanguageModels._fields)),
            np.array([(c.start, c.stop - c.start) for c in self.columns], np.int64).reshape(-1, 2),
            first_state,
            loaded["jump_words"],
            *(_lexical(loaded, options) if self.lines else _NO_OPERATIONS),
            np.zeros(2 * _WINDOW + int(np.diff(options.source.spans).max(initial=0)), np.uint8),
            np.zeros(MOST_JUMPS, np.int32),
        )

    def for_sentence(
        self, loaded: Arrays, prepared: _OperationData, words: Sequence[str]
    ) -> _OperationData:
        return prepared._replace(covered=prepared.covered.copy(), jumps=prepared.jumps.copy())


_Lexical = tuple[Array, Array, Array, Array]
_NO_OPERATIONS: _Lexical = (
    np.zeros(1, np.int64),
    np.zeros(0, np.int8),
    np.zeros(0, np.int32),
    np.zeros(0, np.int32),
)


def _lexical(loaded: Arrays, entries: Entries) -> _Lexical:
    """The cuts, kinds, positions and model words of the entries' lexical operations."""
    text = loaded["target_text"].view()
    text.flags.writeable = False  # as a mapped index has it, so that one kernel serves both
    spans = np.column_stack((entries.offsets[:-1], entries.offsets[1:]))
    target = Phrases(entries.words, spans, Spellings(text, loaded["target_starts"].copy()))
    points, cuts = parsed_links(entries.alignments)
    pairs = np.repeat(np.arange(len(entries)), np.diff(cuts))
    lengths = np.column_stack((np.diff(entries.source.spans), np.diff(spans)))
    inside = (points < lengths[pairs]).all(axis=1)  # a table may hold a point outside its pair
    cuts = np.append(0, np.cumsum(inside))[cuts]
    copied = np.repeat(entries.paths == COPIED, np.diff(entries.offsets))
    found = operations.lexical_operations(entries.source, target, points[inside], cuts, copied)
    found.names.flags.writeable = False
    hashes = hash_ranges(found.names, found.name_cuts[:-1], found.name_cuts[1:])
    words = loaded["words"][find_sorted(loaded["hashes"], hashes)]
    return found.cuts, found.kinds, found.positions, words
