"""`ldpt nnjm train`: a new joint model of one tower."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from ldpt.corpus.options import Corpus, as_corpora
from ldpt.corpus.quick_checks import warn_about
from ldpt.corpus.sentence_weights import read_weights
from ldpt.joint.keywords import NewModelKeywords, check_keywords
from ldpt.joint.opening import OpenedModel, open_model
from ldpt.joint.writing import writing_model
from ldpt.nnjm import methods
from ldpt.nnjm.defaults import JointOptions
from ldpt.nnjm.encoder import Encoder
from ldpt.nnjm.examples import seed_vocabulary, training_examples
from ldpt.nnjm.ndam import Ndam
from ldpt.nnjm.settings import NDAM_VERSIONS
from ldpt.nnjm.storage import JointModel
from ldpt.nnjm.training import TrainingTask
from ldpt.runtime.errors import SettingsError, check_choice
from ldpt.runtime.files import StrPath

_MAX_WEIGHT = 100.0


def train(
    corpora: Corpus | Sequence[Corpus],
    *,
    in_domain: Corpus,
    output: StrPath,
    dev: Corpus | None = None,
    weights: StrPath | Sequence[float] | NDArray[np.floating] | None = None,
    ndam: str | None = None,
    in_model: StrPath | None = None,
    out_model: StrPath | None = None,
    force: bool = False,
    **keywords: Unpack[NewModelKeywords],
) -> JointModel:
    """Train a joint model on the corpora. `in_domain` only fixes its vocabularies.

    `weights` has a number for each line of the corpora: how often an epoch shows that pair.
    `ndam` weighs each example by `in_model` ("v1"), or by it and `out_model` ("v2").
    `vectors` is a pretrained encoder, by folder or hub name, whose word vectors it starts from.
    Sizes and training settings that are not given follow the amount of text and the device, or
    with `preset="paper"` are those of Durrani et al. 2016.
    """
    check_keywords(NewModelKeywords, keywords)
    options, ndam_models = JointOptions.of(keywords), _ndam_models(ndam, in_model, out_model)
    encoder = Encoder.named(options.vectors)
    given = as_corpora(corpora)
    seed, everything = len(given), [*given, in_domain, *([] if dev is None else [dev])]
    files = [weights] if isinstance(weights, str | os.PathLike) else []
    with writing_model(
        output,
        everything,
        ndam_models,
        keywords,
        force=force,
        other_inputs=[*files, *(encoder.files if encoder else ())],
        has_dev=dev is not None,
    ) as out:
        workspace = out.workspace
        text, seed_rows = workspace.text, workspace.corpora.rows[seed]
        held_out = range(seed + 1, len(everything))
        warn_about(workspace.corpora, mix=range(seed), seeds=[seed], held_out=held_out)
        rows = range(seed_rows.start)
        weighting = text.weights(
            (rows, _sentence_weights(weights, len(rows), workspace.corpora.inputs[:seed]))
        )
        workload = text.workload(weighting)
        shape, settings = options.shape(workload), options.training(workload)
        vocabulary = seed_vocabulary(text.bitext, seed_rows, shape)
        named = [(model.name, model.network) for model in ndam_models]
        task = TrainingTask(
            examples=training_examples(text, vocabulary, weighting),
            dev=None if dev is None else workspace.examples(vocabulary, seed + 1),
            settings=settings,
            ndam=Ndam.of(named, vocabulary, text.device) if named else None,
        )
        sample = task.dev or workspace.examples(vocabulary, seed)
        network = methods.untrained(task, shape, encoder)
        finished = methods.trained(network, task, sample, workspace.group, out.checkpoint)
        recorded = asdict(shape) | asdict(settings) | {"ndam": ndam, "weights": weights is not None}
        model = out.write(finished, "train", recorded | {"vectors": options.vectors})
    out.checkpoint.unlink(missing_ok=True)
    return model


def _sentence_weights(
    weights: Any, lines: int, corpora: Sequence[dict[str, Any]]
) -> float | NDArray[np.float64]:
    if weights is None:
        return 1.0
    values = read_weights(weights, lines, corpora)
    if values.max() > _MAX_WEIGHT:
        raise SettingsError(
            f"pair {values.argmax() + 1} has weight {values.max():g}; the limit is {_MAX_WEIGHT:g}",
            "A weight says how often an epoch shows the pair: scale the largest to 1.",
        )
    return values


def _ndam_models(
    version: str | None, inside: StrPath | None, outside: StrPath | None
) -> list[OpenedModel]:
    if version is not None:
        check_choice("--ndam", version, NDAM_VERSIONS)
    if (inside is not None, outside is not None) != (version is not None, version == "v2"):
        raise SettingsError(
            "--ndam v1 goes with --in-model, and --ndam v2 with --in-model and --out-model",
            "Train those first: one on the in-domain corpus, the other on the rest.",
        )
    return [open_model(model) for model in (inside, outside) if model is not None]
