"""`ldpt rescore`: add the scores of neural joint models to an n-best list, and sort it again."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path

import numpy as np

from ldpt.decode import texts
from ldpt.decode.features.joint_model import JointModelFeature, mixture_at, mixture_of
from ldpt.moses.weights import NEW_WEIGHT
from ldpt.runtime.errors import InputError, SettingsError
from ldpt.runtime.files import Paths, StrPath, as_paths
from ldpt.runtime.lines import read_lines
from ldpt.system.system import System
from ldpt.text.preprocessor import Preprocessor
from ldpt.translation.listed_translations import ListedTranslations
from ldpt.tuning import rescoring


def rescore(
    n_best: StrPath,
    *,
    input: StrPath,
    config: StrPath | None = None,
    nnjm: Paths = (),
    weights: Sequence[float] = (),
    reference: StrPath | None = None,
    best: bool = False,
    raw: bool | None = None,
) -> list[str]:
    """The lines of the list `n_best` for the sentences in `input`, with joint models' scores.

    The models are those of the ini `config`, and `nnjm`. `weights` has one for each; with a
    `reference` they are fitted to it instead. With `best`, give just the best translations.
    """
    return list(rescore_lazily(n_best, input, config, nnjm, weights, reference, best, raw))


def rescore_lazily(
    n_best: StrPath,
    input: StrPath,
    config: StrPath | None,
    nnjm: Paths,
    weights: Sequence[float],
    reference: StrPath | None,
    best: bool,
    raw: bool | None,
) -> Iterator[str]:
    """`rescore`, in bounded memory unless there is a reference."""
    system = None if config is None else System.open(config)
    ini, models = system and system.ini, as_paths(nnjm)
    features = ini.of_type(*JointModelFeature.types) if ini else []
    _check_weights(weights, len(features) + len(models))
    mixtures = [*map(mixture_of, features), *(mixture_at(Path(model)) for model in models)]
    known = (system and system.preprocessing) or mixtures[0][0][1].preprocessing
    preprocessing = texts.chosen_preprocessing(known, raw, config or models[0])
    source, target = (Preprocessor(preprocessing, side) for side in ("source", "target"))
    given = read_lines(input)
    sources = list(texts.sentences(given, input, source))

    lists: Iterable[rescoring.ScoredList] = rescoring.scored_lists(n_best, input, sources, mixtures)
    first = next(iter(lists))
    names = [feature.name for feature in features]
    free = (f"BLM{k}" for k in count() if f"BLM{k}" not in (*names, *first.lines[0].values))
    names += [next(free) for _ in models]
    usual = [ini.weights_of(feature, 1)[0] for feature in features if ini]
    start = list(weights) or usual + [NEW_WEIGHT] * len(models)
    lists = (own.without(names, start) for own in chain([first], lists))
    vector = np.array(start, float)
    if reference is not None:
        lists, references = list(lists), _references(reference, target, len(sources))
        vector = rescoring.fitted_weights(lists, references, reference, vector)

    done, readable = 0, ListedTranslations(preprocessing).best
    for lines in (own.reranked(names, vector) for own in lists):
        if best:
            yield from [""] * (lines[0].sentence - done)
            yield readable(lines, given[lines[0].sentence])
        else:
            yield from map(str, lines)
        done = lines[0].sentence + 1
    yield from [""] * (len(sources) - done) * best


def _check_weights(weights: Sequence[float], models: int) -> None:
    if not models:
        raise SettingsError(
            "there is no joint model to score with",
            "Give --nnjm MODEL, or with -f an ini that has a BilingualNPLM feature.",
        )
    if len(weights) not in (0, models) or not all(map(math.isfinite, weights)):
        raise SettingsError(f"give one finite --weight for each of the {models} joint models")


def _references(path: StrPath, target: Preprocessor, sentences: int) -> list[list[str]]:
    references = list(texts.sentences(read_lines(path), path, target))
    if len(references) != sentences:
        raise InputError(
            path,
            None,
            f"it has {len(references):,} lines, but the input has {sentences:,}",
            "Give one reference for each source sentence.",
        )
    return references
