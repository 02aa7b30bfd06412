"""Preparing what `combine` works on: models that match, the dev set's tables, and word counts."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from ldpt.corpus.known_pairs import held_out_only
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.quick_checks import warn_about
from ldpt.corpus.reading import Corpora, read_corpora
from ldpt.domains.em.sentence_sets import MOST_HELD_OUT
from ldpt.runtime.errors import InputError, SettingsError
from ldpt.runtime.jobs import Job
from ldpt.runtime.progress import log
from ldpt.system.input_tables import InputSystem, counted_tables
from ldpt.tables.layout import PHRASE_SCORES
from ldpt.tables.merge.combining import COUNTED, Combination
from ldpt.tables.merge.stored_tables import CONTEXTS, ModelTables
from ldpt.tables.merge.table_statistics import typical_scores
from ldpt.tables.merge.word_counts import WordCounts, has_word_column
from ldpt.tables.settings import TableSettings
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


def matched(inputs: list[InputSystem], work: Combination) -> Combination:
    """The combination, with stand-ins for the scores and reordering tables that a model lacks."""
    models, needs_counts = work.models, work.method == COUNTED or work.smoothing.method != "none"
    for each, model in zip(inputs, models, strict=True):
        own = model.phrases
        if not (own or model.reordering):
            fix = "Give a model, a moses.ini, a phrase table or a reordering table."
            raise InputError(each.name, None, "word tables alone cannot be combined", fix)
        if _shared_scores(model) != _shared_scores(models[0]):
            raise InputError(
                each.name,
                None,
                f"it has {_scores(model)}, but {inputs[0].name} has {_scores(models[0])}",
                "Combine phrase tables with the same probabilities, or reordering tables alone.",
            )
        if needs_counts and not (own and own.has_counts and {*own.scores} & {*CONTEXTS}):
            raise InputError(
                each.name,
                None,
                "instance weighting and smoothing need a phrase table with counts",
                "Use --method linear, fill-up or back-off, without --smoothing.",
            )
    typical: dict[str, float] = {}
    for table in work.phrases:
        lacked = [s for s in table.scores if any(s not in t.scores for t in work.phrases)]
        typical |= typical_scores(table, [score for score in lacked if score not in typical])
    return _with_one_reordering(inputs, replace(work, typical=typical))


def _with_one_reordering(inputs: list[InputSystem], work: Combination) -> Combination:
    """Of reordering tables that differ, keep the first. The pairs that it lacks get its medians."""
    kinds = [model.reordering and model.reordering.stored.reordering for model in work.models]
    if len(set(kinds)) == 1:
        return work
    found = ", ".join(kind or "none" for kind in kinds)
    if not work.phrases:
        raise SettingsError(f"the reordering tables are of different models: {found}")
    first, kept = next((k, m.reordering) for k, m in enumerate(work.models) if m.reordering)
    message = "The models' reordering tables differ (%s), so the result has that of %s."
    log.warning(message, found, inputs[first].name)
    medians = typical_scores(kept, list(kept.scores))
    tables = [replace(table, stored=kept.stored).giving(medians) for table in work.phrases]
    tables[first] = kept
    models = [replace(m, reordering=table) for m, table in zip(work.models, tables, strict=True)]
    return replace(work, models=models, reordering_of=first)


def _shared_scores(model: ModelTables) -> list[str] | None:
    """The scores that all models must have: those of Moses's four, or else all."""
    if not model.phrases:
        return None
    return [s for s in PHRASE_SCORES if s in model.phrases.scores] or list(model.phrases.scores)


def _scores(model: ModelTables) -> str:
    return f"the scores {' '.join(model.phrases.scores)}" if model.phrases else "no phrase table"


def read_dev(
    job: Job, inputs: list[InputSystem], dev: Corpus, options: CorpusOptions, *, links: bool
) -> Corpora:
    """Read the dev set, without the pairs that a model was trained on."""
    read = read_corpora(job, [dev], options, links=links)
    warn_about(read, mix=[], seeds=[0])
    return held_out_only(job, read, 0, *(each.training_text for each in inputs))


def dev_tables(job: Job, work: Combination, read: Corpora, settings: TableSettings) -> ModelTables:
    """The plain tables of the dev set."""
    settings = replace(settings, reordering=work.orientations.name if work.orientations else "none")
    index = build_index(job, read.bitext, settings.max_phrase_length, settings.reordering_type)
    rows = np.flatnonzero(read.kept)
    rows = rows[:: 1 + (len(rows) - 1) // MOST_HELD_OUT]
    return counted_tables(job, index, rows, settings, "dev")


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
