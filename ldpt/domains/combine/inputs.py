"""Preparing what `combine` works on: models that match, the dev set's tables, and word counts."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from ldpt.corpus.known_pairs import held_out_only
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.quick_checks import warn_about
from ldpt.corpus.reading import read_corpora
from ldpt.domains.em.sentence_sets import MOST_HELD_OUT
from ldpt.runtime.errors import InputError, SettingsError
from ldpt.runtime.jobs import Job
from ldpt.runtime.progress import log
from ldpt.system.input_tables import InputSystem, counted_tables
from ldpt.tables.layout import PHRASE_SCORES
from ldpt.tables.merge.combining import Combination
from ldpt.tables.merge.stored_tables import CONTEXTS, ModelTables
from ldpt.tables.merge.word_counts import WordCounts, has_word_column
from ldpt.tables.settings import EVIDENCE, TableSettings
from ldpt.tables.train.index import build_index
from ldpt.text.compatibility import check_languages, check_tokens


def common_options(inputs: list[InputSystem], options: CorpusOptions) -> CorpusOptions:
    """How to read the dev set for these models. Models that do not match are refused."""
    for first, second in combinations(inputs, 2):
        check_languages(second.name, second.languages, first.name, first.languages)
        check_tokens(second.name, second.preprocessing, first.name, first.preprocessing)
    for each in inputs:
        options = each.reading(options)
        for reason in each.system.unread:
            log.warning("%s: left out %s.", each.name, reason)
    return options


def matching_tables(
    inputs: list[InputSystem], models: list[ModelTables], needs_counts: bool
) -> list[ModelTables]:
    """The models with just the kinds of table that all have."""
    models = list(map(_without_evidence, inputs, models))
    for each, model in zip(inputs, models, strict=True):
        first, own = models[0].phrases, model.phrases
        if not (own or model.reordering):
            fix = "Give a model, a moses.ini, a phrase table or a reordering table."
            raise InputError(each.name, None, "word tables alone cannot be combined", fix)
        if (first and first.scores) != (own and own.scores):
            raise InputError(
                each.name,
                None,
                f"it has {_scores(model)}, but {inputs[0].name} has {_scores(models[0])}",
                "Combine phrase tables with the same scores, or reordering tables alone.",
            )
        if needs_counts and not (own and own.has_counts and {*own.scores} & {*CONTEXTS}):
            raise InputError(
                each.name,
                None,
                "instance weighting and smoothing need a phrase table with counts",
                "Use --method linear, fill-up or back-off, without --smoothing.",
            )
    kinds = [model.reordering and model.reordering.stored.reordering for model in models]
    if len(set(kinds)) == 1:
        return models
    found = ", ".join(kind or "none" for kind in kinds)
    if not models[0].phrases:
        raise SettingsError(f"the reordering tables are of different models: {found}")
    log.warning("The models' reordering tables differ (%s), so the result has none.", found)
    return [replace(model, reordering=None) for model in models]


def _without_evidence(given: InputSystem, model: ModelTables) -> ModelTables:
    """Leave out the scores that `adapt` adds to Moses's four: they belong to its own seed."""
    table = model.phrases
    if not (table and given.model and given.model.manifest.settings.get("scores") == EVIDENCE):
        return model
    log.info("%s: only the first four scores of its phrase table are combined.", given.name)
    stored = replace(table.stored, layout=replace(table.stored.layout, scores=PHRASE_SCORES))
    return replace(model, phrases=replace(table, stored=stored))


def _scores(model: ModelTables) -> str:
    return f"the scores {' '.join(model.phrases.scores)}" if model.phrases else "no phrase table"


def dev_tables(
    job: Job,
    inputs: list[InputSystem],
    work: Combination,
    dev: Corpus,
    options: CorpusOptions,
    settings: TableSettings,
) -> tuple[ModelTables, dict[str, Any]]:
    """The plain tables of the dev set, and its entry among the manifest's inputs."""
    read = read_corpora(job, [dev], options)
    warn_about(read, mix=[], seeds=[0])
    read = held_out_only(job, read, 0, *(each.training_text for each in inputs))
    settings = replace(settings, reordering=work.orientations.name if work.orientations else "none")
    index = build_index(job, read.bitext, settings.max_phrase_length, settings.reordering_type)
    rows = np.flatnonzero(read.kept)
    rows = rows[:: 1 + (len(rows) - 1) // MOST_HELD_OUT]
    return counted_tables(job, index, rows, settings, "dev"), read.inputs[0]


def word_counts(job: Job, work: Combination, dev: ModelTables | None) -> WordCounts | None:
    """The word counts of the models and then of the dev set; None if a model lacks them."""
    if work.has_links and all(has_word_column(model.lexicon, "count") for model in work.models):
        lexicons = [model.lexicon for model in (*work.models, dev) if model and model.lexicon]
        return WordCounts(job, [(path, "count") for path in lexicons])
    log.warning(
        "New lexical weights need links, and each model's lex.counts.f2e (train-model.perl "
        "-write-lexical-counts). Without them, a pair gets the mean of its own by weighted count."
    )
    return None
