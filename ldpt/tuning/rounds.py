"""Tuning in rounds, as mert-moses.pl does.

Each round decodes n-best lists of the dev set, adds them to the pool of the earlier rounds, and
optimises the weights on that pool. The last weights are then checked by decoding once more.

Every optimisation sets out from the ini's weights, and goes only so far. That is its regulariser:
on a thousand sentences, twenty free weights fit the chance in them by most of a BLEU point.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np

from ldpt.decode.n_best import Candidates, Weights
from ldpt.decode.settings import TUNING_LIST
from ldpt.moses.ini import LANGUAGE_MODEL_TYPES, TABLE_TYPES, Ini
from ldpt.runtime.errors import InputError
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import log
from ldpt.tuning import mira
from ldpt.tuning.bleu import corpus_bleu
from ldpt.tuning.pool import Pool, merged, pool_bleu, pool_of

_LEAST_GAIN = 0.1  # in BLEU on the pool; a round that promises less is the last
_START_NORM = 20.0  # MIRA's steps have a fixed size, so larger weights move less
_BAD_START = 5.0  # BLEU on the pool; if a run that forgets the start gains so much more, it wins
_PASSES, _LEAST_VISITS = 20, 6000
_PROBABILITY_TYPES = (*TABLE_TYPES, *LANGUAGE_MODEL_TYPES)
_CHANCE = 0.3  # in dev BLEU; an earlier round must be this much better to be kept over the last


class TuningDecoder(Protocol):
    """What tuning needs of a decoder that is loaded for some sentences: ours, or a real Moses."""

    def translations(self, weights: Weights, rows: range) -> list[str]: ...

    def candidates(
        self, weights: Weights, rows: range, count: int
    ) -> tuple[dict[str, int], list[Candidates]]: ...

    def numbers(self, words: list[str]) -> Array: ...


@dataclass(frozen=True, slots=True)
class Tuned:
    """The result of one tuning run."""

    weights: Weights
    bleu: float  # on the dev set, under those weights
    history: list[float]  # dev BLEU under the starting weights, and after each round


def tune_weights(
    ini: Ini,
    decoder: TuningDecoder,
    references: Sequence[list[str]],
    rounds: int,
    random_seed: int = 0,
) -> Tuned:
    """Tune on the decoder's first sentences, one for each reference, from the weights of `ini`."""
    rows, random = range(len(references)), np.random.default_rng(random_seed)
    cuts = np.cumsum([len(reference) for reference in references[:-1]], dtype=int)
    numbered = np.split(decoder.numbers([word for r in references for word in r]), cuts)
    weights = {f.name: own for f in ini.features if (own := ini.weights.get(f.name))}
    tried: list[Weights] = []
    history: list[float] = []
    pools: list[Pool] = []
    is_last = rounds == 0
    while True:
        counts, lists = decoder.candidates(weights, rows, 1 if is_last else TUNING_LIST)
        if not counts:
            raise InputError(ini.path, None, "no feature can be tuned", "Remove tuneable=false.")
        weights = {
            n: weights.get(n) or ini.weights_of(ini.feature(n), k) for n, k in counts.items()
        }
        vector = np.array([number for own in weights.values() for number in own], float)
        new = pool_of(lists, numbered, vector)
        bleu = corpus_bleu(new.statistics[new.cuts[:-1]])
        log.info("%s: dev BLEU %.2f", f"Round {len(tried)}" if tried else "At the start", bleu)
        tried.append(weights)
        history.append(bleu)
        if is_last:
            break
        pools = [pool := merged(*pools, new)]
        better = _optimised(ini, pool, tried[0], random)
        promised = pool_bleu(pool, better) - pool_bleu(pool, vector)
        is_last = len(tried) == rounds or (len(tried) > 2 and promised < _LEAST_GAIN)
        weights = _named(better / _scale(ini, counts, better), counts)
    kept = -1 if bleu >= max(history[0], max(history) - _CHANCE) else int(np.argmax(history))
    return Tuned(tried[kept], history[kept], history)


def fit_to_lists(lists: list[Candidates], references: list[Array], start: Array) -> Array:
    """Optimise once, on n-best lists whose totals were computed with the weights `start`."""
    return mira.optimise(pool_of(lists, references, start), start, np.random.default_rng(0))


def _optimised(ini: Ini, pool: Pool, start: Weights, random: np.random.Generator) -> Array:
    """Run MIRA. No log probability of a table or language model gets a negative weight.

    Under such a weight the decoder would seek out improbable phrases, which no pool shows.
    """
    vector = np.concatenate(list(start.values()), dtype=float)
    models = {feature.name for feature in ini.of_type(*_PROBABILITY_TYPES)}
    is_model = np.array([name in models for name, own in start.items() for _ in own])
    is_kept = is_model & (pool.values <= 0).all(axis=0) & (vector >= 0)
    visits = int(np.clip(_PASSES * (len(pool.cuts) - 1), _LEAST_VISITS, mira.VISITS))

    def run(norm: float, dice: np.random.Generator) -> Array:
        factor = float(norm / (np.abs(vector).sum() or norm))
        scaled, floors = pool._replace(fixed=pool.fixed * factor), np.where(is_kept, 0, -np.inf)
        return mira.optimise(scaled, factor * vector, dice, visits, floors) / factor

    near, far = run(_START_NORM, random), run(1, random.spawn(1)[0])
    return far if pool_bleu(pool, far) > pool_bleu(pool, near) + _BAD_START else near


def _scale(ini: Ini, tuned: dict[str, int], vector: Array) -> float:
    """The divisor that makes the absolute weights sum to 1.

    It is 1 if there are fixed weights, whose balance with the tuned ones must not shift.
    """
    free = {*tuned, *(feature.name for feature in ini.of_type("UnknownWordPenalty"))}
    if any(name not in free and any(weights) for name, weights in ini.weights.items()):
        return 1.0
    return float(np.abs(vector).sum()) or 1.0


def _named(vector: Array, counts: dict[str, int]) -> Weights:
    """The weights by feature name, rounded as an ini holds them."""
    numbers = tuple(float(f"{number:g}") for number in vector)
    ends = pairwise(accumulate(counts.values(), initial=0))
    return {name: numbers[start:end] for name, (start, end) in zip(counts, ends, strict=True)}
