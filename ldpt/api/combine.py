"""`ldpt combine`: one model from several, by interpolation, instance weighting or fill-up."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ldpt.corpus.options import Corpus, CorpusOptions, Reading
from ldpt.corpus.reading import corpus_files
from ldpt.domains.combine import output_system
from ldpt.domains.combine.inputs import common_options, dev_tables, matched, read_dev, word_counts
from ldpt.domains.combine.mixture_weights import GivenWeights, given_weights, with_weights
from ldpt.runtime.errors import SettingsError, check_choice
from ldpt.runtime.files import Paths, StrPath, as_paths
from ldpt.runtime.jobs import start_job
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log
from ldpt.runtime.resources import Resources
from ldpt.runtime.timings import recorded_timings
from ldpt.store.manifest import MANIFEST, Manifest
from ldpt.store.model import Model
from ldpt.store.user_lm import users_model
from ldpt.system.default_ini import default_ini
from ldpt.system.input_tables import Given, InputSystem
from ldpt.tables.layout import PHRASE_SCORES
from ldpt.tables.merge.combining import (
    COUNTED,
    LINEAR,
    REORDERING,
    Combination,
    combine_tables,
    with_words,
)
from ldpt.tables.merge.stored_tables import ranges_of
from ldpt.tables.settings import COMBINATIONS, TableSettings
from ldpt.tables.smoothing import Smoothing
from ldpt.tables.text.word_tables import write_word_tables
from ldpt.tuning.dev_set import HeldOutText
from ldpt.tuning.finishing import NewModel, Tuning, finish, say_what_was_made


def combine(
    models: Sequence[Given],
    *,
    output: StrPath,
    method: str = LINEAR,
    weights: GivenWeights | None = None,
    dev: Corpus | None = None,
    normalise: bool = False,
    missing: float = 0.0,
    smoothing: str = "none",
    max_phrase_length: int = 7,
    lm: Paths = (),
    no_tune: bool = False,
    force: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp_dir: StrPath | None = None,
    scheduler: str | None = None,
    **reading: Unpack[Reading],
) -> Model:
    """Combine the phrase and reordering tables of two or more models, inis or tables.

    Args:
        method: "linear", "instance-weighting", "fill-up" or "back-off". For the last two, the
            earlier model wins.
        weights: One for each model, or four such lists, one for each phrase score. By default
            they are fitted on `dev`, or else equal.
        dev: Pairs to tune the result's feature weights on, unless `no_tune` is set.
        normalise: Interpolate p(e|f) and lex(e|f) over just the models that know the source.
        missing: The score, in interpolation, of a pair that a model lacks.
        smoothing: As in `adapt`, by the sum of the models' plain counts. It replaces their own.
        max_phrase_length: Of the dev set's phrases.
        lm: Language models for the moses.ini, in place of those of all the models.
    """
    _check_settings(models, method, weights, normalise, missing)
    settings = TableSettings(smoothing=smoothing, max_phrase_length=max_phrase_length)
    given = None if weights is None else given_weights(weights, len(models))
    inputs = [InputSystem.of(model) for model in models]
    for each in inputs:
        each.warn_of_what_stays()
    root = Path(output).resolve()
    kept = output_system.further_features(inputs, root, lms=not as_paths(lm))
    options = common_options(inputs, CorpusOptions(**reading))
    theirs = dict.fromkeys(model for each in inputs for model in each.language_models)
    language_models = tuple(map(users_model, as_paths(lm))) or tuple(theirs)
    resources = Resources.of(threads, memory, tmp_dir, scheduler)
    files = [file for each in inputs for file in each.system.files]
    files += [Path(model.path) for model in language_models]
    files += corpus_files([] if dev is None else [dev], options)

    with (
        output_folder(output, marker=MANIFEST, force=force, inputs=files) as draft,
        start_job(output, resources) as job,
        recorded_timings(),
    ):
        tables = [each.tables(job, f"model-{k}") for k, each in enumerate(inputs)]
        work = Combination(
            models=tables,
            method=method,
            smoothing=Smoothing(smoothing),
            missing=missing,
            normalised=PHRASE_SCORES[2:] if normalise else (),
        )
        if not (work := matched(inputs, work)).has_links:
            output_system.check_links(kept)
        described = [each.system.description() for each in inputs]
        held_out = tuning = None
        if dev is not None:
            is_fitted = method in (LINEAR, COUNTED) and given is None
            read = read_dev(job, inputs, dev, options, links=is_fitted)
            described.append(read.inputs[0] | {"role": "dev"})
            held_out = dev_tables(job, work, read, settings) if is_fitted else None
            tuning = Tuning(HeldOutText.of_rows(read, np.flatnonzero(read.kept)), resources.threads)
        ranges, summary = ranges_of(job, *work.models, held_out), dict[str, Any]()
        if method in (LINEAR, COUNTED):
            words = word_counts(job, work, held_out) if method == COUNTED else None
            work, summary = with_weights(job, work, given, held_out, ranges, words)
            if work.reordering_of is not None:
                summary["weights"].pop(REORDERING, None)
            if words:
                work = with_words(work, words, draft)
                write_word_tables(job, draft / "store/lexicon", draft)
        manifest = Manifest(
            command="combine",
            source=options.source,
            target=options.target,
            tables=combine_tables(job, work, ranges, work.described(), draft),
            language_models=language_models,
            settings={
                "method": method,
                "smoothing": smoothing,
                "normalise": normalise,
                "missing": missing,
            },
            inputs=described,
            preprocessing=inputs[0].preprocessing,
            summary=summary,
        )
        if work.phrases:
            ini = output_system.with_oov_features(default_ini(manifest, root), inputs)
            new = NewModel(manifest, draft, output_system.with_features(ini, kept, draft))
            if no_tune or not tuning:
                summary["tuning"] = {
                    "skipped": "--no-tune was given" if no_tune else "there is no --dev"
                }
            manifest = finish(job, new, output, None if no_tune else tuning)
        else:
            manifest.write(draft)

    _summarise(manifest, output)
    return Model(output)


def _check_settings(
    models: Sequence[Given],
    method: str,
    weights: GivenWeights | None,
    normalise: bool,
    missing: float,
) -> None:
    check_choice("--method", method, COMBINATIONS)
    if isinstance(models, str) or not isinstance(models, Sequence) or len(models) < 2:
        raise SettingsError("it takes two or more models to combine")
    if method not in (LINEAR, COUNTED) and weights is not None:
        raise SettingsError(f"{method} has no weights to give", "Put the most trusted model first.")
    if method != LINEAR and (normalise or missing):
        raise SettingsError("--normalise and --missing apply only to --method linear")
    if not 0 <= missing < 1:
        raise SettingsError(f"--missing must be at least 0 and below 1, not {missing}")


def _summarise(manifest: Manifest, output: StrPath) -> None:
    held = ", ".join(f"{table.file} ({table.entries:,} entries)" for table in manifest.tables)
    lines: Iterable[str] = (
        f"  Weights for {score}: {' '.join(f'{weight:.4g}' for weight in weights)}"
        for score, weights in manifest.summary.get("weights", {}).items()
        if manifest.table(REORDERING if score == REORDERING else "phrases")
    )
    log.info("%s", "\n".join([f"Wrote {output}: {held}.", *lines]))
    if "cross_entropy_after" in manifest.summary:
        log.info(
            "  Cross-entropy of the dev set: %.3f bits; with equal weights, %.3f",
            manifest.summary["cross_entropy_after"],
            manifest.summary["cross_entropy_before"],
        )
    if manifest.table("phrases"):
        say_what_was_made(manifest, output)
