"""`ldpt combine`: one model from several, by interpolation, instance weighting or fill-up."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

from ldpt.corpus.options import Corpus, CorpusOptions, Reading
from ldpt.corpus.reading import corpus_files
from ldpt.domains.combine.inputs import common_options, dev_tables, matching_tables, word_counts
from ldpt.domains.combine.mixture_weights import GivenWeights, given_weights, with_weights
from ldpt.moses.ini import JOINT_TYPES
from ldpt.runtime.errors import SettingsError, check_choice
from ldpt.runtime.files import Paths, StrPath, as_paths
from ldpt.runtime.jobs import start_job
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log
from ldpt.runtime.resources import Resources
from ldpt.store.manifest import MANIFEST, Manifest
from ldpt.store.model import Model
from ldpt.store.user_lm import users_model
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
from ldpt.tuning.finishing import NewModel, finish, say_what_was_made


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
        normalise: Interpolate p(e|f) and lex(e|f) over just the models that know the source.
        missing: The score, in interpolation, of a pair that a model lacks.
        smoothing: As in `adapt`, by the sum of the models' plain counts. It replaces their own.
        max_phrase_length: Of the dev set's phrases.
        lm: Language models for the moses.ini, in place of those of all the models.
    """
    _check_settings(models, method, weights, dev, normalise, missing)
    settings = TableSettings(smoothing=smoothing, max_phrase_length=max_phrase_length)
    given = None if weights is None else given_weights(weights, len(models))
    inputs = [InputSystem.of(model) for model in models]
    for each in inputs:
        _warn_of_further_models(each)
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
    ):
        tables = [each.tables(job, f"model-{k}") for k, each in enumerate(inputs)]
        work = Combination(
            models=matching_tables(inputs, tables, method == COUNTED or smoothing != "none"),
            method=method,
            smoothing=Smoothing(smoothing),
            missing=missing,
            normalised=PHRASE_SCORES[2:] if normalise else (),
        )
        described = [each.system.description() for each in inputs]
        held_out = None
        if dev is not None:
            held_out, read = dev_tables(job, inputs, work, dev, options, settings)
            described.append(read | {"role": "dev"})
        ranges, summary = ranges_of(job, *work.models, held_out), dict[str, Any]()
        if method in (LINEAR, COUNTED):
            words = word_counts(job, work, held_out) if method == COUNTED else None
            work, summary = with_weights(job, work, given, held_out, ranges, words)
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
            manifest = finish(job, NewModel(manifest, draft), output)
        else:
            manifest.write(draft)

    _summarise(manifest, output)
    return Model(output)


def _warn_of_further_models(given: InputSystem) -> None:
    ini = given.whole.ini
    further = ini.of_type("OpSequenceModel", "Generation", *JOINT_TYPES) if ini else []
    if further:
        log.warning(
            "%s: only tables and language models of words are combined, so the result lacks %s.",
            *(given.name, ", ".join(feature.name for feature in further)),
        )


def _check_settings(
    models: Sequence[Given],
    method: str,
    weights: GivenWeights | None,
    dev: Corpus | None,
    normalise: bool,
    missing: float,
) -> None:
    check_choice("--method", method, COMBINATIONS)
    if isinstance(models, str) or not isinstance(models, Sequence) or len(models) < 2:
        raise SettingsError("it takes two or more models to combine")
    if weights is not None and dev is not None:
        raise SettingsError("--dev fits the weights that --weights gives", "Choose one of them.")
    if method not in (LINEAR, COUNTED) and not (weights is None and dev is None):
        raise SettingsError(
            f"{method} has no weights to give or to fit", "Put the most trusted model first."
        )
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
