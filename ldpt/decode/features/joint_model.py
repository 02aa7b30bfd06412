"""Neural joint models: Moses's BilingualNPLM, and two feature types that only ldpt has.

`JointModel path=FOLDER` reads a folder of `ldpt nnjm` as it is. `BilingualMixture` is a linear
mixture of exported models. `decode/joint_networks.py` has the arithmetic.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ldpt.decode.affiliation import affiliations, read_alignments
from ldpt.decode.entries import Entries, joined_ranges
from ldpt.decode.features.base import OPTIMISM, Arrays, FeatureFunction
from ldpt.decode.graph import Graph
from ldpt.decode.joint_networks import (
    Mixture,
    SentenceNetworks,
    history_of,
    premultiplied,
    score_sequences,
    score_word,
    sentence_networks,
)
from ldpt.decode.switches import USE_MOSES, boolean
from ldpt.decode.vocabulary import NEW_WORD
from ldpt.lm.query import START
from ldpt.moses.ini import Ini
from ldpt.moses.ini_syntax import Feature
from ldpt.moses.paths import locate, search
from ldpt.nnjm.arrays import StoredNetwork, is_stored_model, stored_networks
from ldpt.nnjm.nplm import Files, read_words
from ldpt.runtime.bare_kernels import step
from ldpt.runtime.errors import InputError
from ldpt.runtime.inventory import warn_if_changed
from ldpt.runtime.kernels import Array


class _JointData(NamedTuple):
    networks: SentenceNetworks
    columns: Array  # [features]
    first_state: int  # the state is the target history
    words: Array  # of the translation options, as the networks' word classes
    offsets: Array
    affiliations: Array  # beside `words`: the position in the source phrase


@step
def _score_words(data: _JointData, graph: Graph, index: int, is_last: bool) -> None:
    if not len(data.columns):
        return
    node, first = graph.nodes[index], data.first_state
    history = graph.states[index, first : first + data.networks.history.shape[1]]
    for k in range(len(history)):
        history[k] = graph.states[node.previous, first + k]
    for k in range(len(data.columns)):
        graph.gains[index, data.columns[k]] = 0
    for at in range(data.offsets[node.option], data.offsets[node.option + 1]):
        position = node.start + data.affiliations[at]
        slot = score_word(data.networks, position, history, data.words[at])
        for k in range(len(data.columns)):
            graph.gains[index, data.columns[k]] += data.networks.scores[slot, k]


class JointModelFeature(FeatureFunction):
    """The sum of the network's values for the target words, without a softmax and without </s>."""

    types = ("BilingualNPLM", "BilingualMixture", "JointModel")
    keys = (
        *("path", "order", "source_window", "source_vocab", "target_vocab", "exports", "shares"),
        *("premultiply", "cache_size", "factored", "pos_factor", "null_word", "word_bonus"),
    )
    kernel = staticmethod(_score_words)
    reads_sentence = True

    @classmethod
    def check(cls, line: Feature) -> None:
        if boolean(text := line.options.get("factored", "false"), line.value):
            raise line.error(f"the decoder does not support factored={text}", USE_MOSES)

    @cached_property
    def _mixtures(self) -> list[Mixture]:
        return [mixture_of(line) for line in self.lines]

    @property
    def files(self) -> list[Path]:
        return [file for mixture in self._mixtures for file in mixture_files(mixture)]

    def known_words(self) -> list[pl.Series]:
        return [
            pl.Series(read_words(n.target_vocab) if isinstance(n, Files) else n.words("target"))
            for mixture in self._mixtures
            for _, n in mixture
        ]

    def load(self, vocabulary: pl.Series, source_words: pl.Series | None) -> Arrays:
        return premultiplied(self._mixtures, vocabulary)

    def optimism(self, weights: Array) -> float:
        return OPTIMISM * float(np.abs(weights[self.first_columns]).sum())

    def start_state(self, loaded: Arrays) -> list[int]:
        return history_of(loaded, START).tolist()

    def prepare(self, loaded: Arrays, options: Entries, first_state: int) -> _JointData:
        words = affiliated = np.empty(0, np.int32)
        if self.lines:
            words, affiliated = loaded["classes"][options.words], self._affiliations(options)
        networks = sentence_networks(loaded, [])
        return _JointData(
            networks, self.first_columns, first_state, words, options.offsets, affiliated
        )

    def for_sentence(
        self, loaded: Arrays, prepared: _JointData, words: Sequence[str]
    ) -> _JointData:
        if not self.lines:
            return prepared
        return prepared._replace(networks=sentence_networks(loaded, words))

    def estimates_in_place(
        self, loaded: Arrays, data: _JointData, options: Array, starts: Array
    ) -> Array:
        """The values after a history of unknown words.

        Moses has no such estimate, and so its beam favours hypotheses that put hard words off.
        """
        places, cuts = joined_ranges(data.offsets[options], data.offsets[options + 1])
        positions = data.affiliations[places] + np.repeat(starts, np.diff(cuts))
        history = history_of(loaded, NEW_WORD)
        return score_sequences(data.networks, history, data.words[places], positions, cuts)

    def _affiliations(self, options: Entries) -> Array:
        rows, sources, targets = read_alignments(options.alignments)
        found = affiliations(sources, options.offsets[rows] + targets, options.offsets)
        if (found < 0).any():
            raise self.lines[0].error(
                "a joint model needs word alignments, but a phrase pair of the table has none",
                "Use a phrase table with alignment points in its fourth field, as `ldpt train` "
                "writes it.",
            )
        return found


def mixture_of(line: Feature) -> Mixture:
    """The networks that a line of [feature] names."""
    if line.type == "JointModel":
        bonus = line.value.number(line.options.get("word_bonus", "0"))
        return [(share, replace(n, word_bonus=bonus)) for share, n in mixture_at(locate(line))]
    if line.type == "BilingualNPLM":
        model, source, target = (locate(line, k) for k in ("path", "source_vocab", "target_vocab"))
        for path in (model, source, target):
            warn_if_changed(path)
        order, window = line.integer("order"), line.integer("source_window")
        files = Files(
            path=model, source_vocab=source, target_vocab=target, order=order, source_window=window
        )
        return [(1.0, files)]
    shares = [line.value.number(text) for text in line.option("shares").split(",")]
    folders = [search(line.value.path, text) for text in line.option("exports").split(",")]
    if len(shares) != len(folders) or min(shares) < 0 or not all(folders):
        raise line.error(
            "a mixture needs one share for each folder, and folders that exist",
            "Write exports=FOLDER,FOLDER shares=0.3,0.7 with folders from `ldpt nnjm export`.",
        )
    return [(share, Files.find(found[0])) for share, found in zip(shares, folders, strict=True)]


def mixture_at(path: Path) -> Mixture:
    """The networks of a folder that `ldpt nnjm` wrote, of an export, or of an NPLM file."""
    if is_stored_model(path):
        return list(stored_networks(path))
    if not path.exists():
        raise InputError(
            path,
            None,
            "there is no such joint model",
            "Give a folder that `ldpt nnjm` wrote, or an NPLM file.",
        )
    return [(1.0, Files.find(path))]


def mixture_files(mixture: Mixture) -> list[Path]:
    """The files whose change makes it another model."""
    lists = (
        n.files if isinstance(n, StoredNetwork) else [n.path, n.source_vocab, n.target_vocab]
        for _, n in mixture
    )
    return list(dict.fromkeys(file for files in lists for file in files))


def with_joint_model(ini: Ini, name: str, path: Path, weight: float) -> Ini:
    """Add the model that `mixture_at` finds. An NPLM file gets the feature that Moses knows."""
    (_, network), *_ = mixture_at(path)
    if isinstance(network, StoredNetwork):
        kind, options = "JointModel", {"path": path.resolve()}
    else:
        keys = ("order", "source_window", "path", "source_vocab", "target_vocab")
        kind, options = "BilingualNPLM", {key: getattr(network, key) for key in keys}
    return ini.with_feature(f"{kind} name={name}", [weight]).with_changed(name, options)
