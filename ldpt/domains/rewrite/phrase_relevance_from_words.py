"""P(D | e, f) for the phrase pairs of a table whose corpus is gone, from their words and the seed.

A word is as relevant as the seed's share of its occurrences. That weights the word pairs, which
gives new word tables. A phrase pair is then weighted by its words, by how its lexical weights move,
and by whether the seed has it. Both steps are calibrated on held-out text, with the formula of
section 4 of docs/method.md. docs/existing-systems.md describes the result.
"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from ldpt.domains.em.calibration import weights_of
from ldpt.domains.rewrite import entry_calibration
from ldpt.domains.rewrite.entry_calibration import CalibrationFit
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.array_files import map_array, save_arrays
from ldpt.tables.evidence_scores import word_log_ratios, word_relevance
from ldpt.tables.layout import WORD_SCORES, base
from ldpt.tables.lexical_weights import WordTable
from ldpt.tables.merge.ranges import Range, detached
from ldpt.tables.merge.reweighting import EntryEstimates
from ldpt.tables.merge.stored_tables import InputTable, ModelTables
from ldpt.tables.merge.table_statistics import OwnSmoothing, word_pairs
from ldpt.tables.merge.union import PAIR, alongside
from ldpt.tables.merge.word_counts import (
    LEAST_WORD_SCORE,
    EncodedPhrases,
    LexiconVocabulary,
    WordCounts,
    has_word_column,
)
from ldpt.tables.parts import write_part

_SLOPE, _SHIFT = 0.5, -1.3  # make the first feature about as large as calibration first expects
_WIDEST_MOVE = 10.0  # of the logarithm of a lexical weight
_OLD, _TRAINING, _SEED, _HELD_OUT, _MORE = range(5)  # the lexicons of the `WordCounts`


@dataclass(frozen=True, slots=True)
class SeedTables:
    """The tables of the seed, of its part that is not held out, and of the held-out text."""

    seed: ModelTables
    training: ModelTables
    held_out: ModelTables
    monolingual: list[pl.DataFrame]  # word and count, of the untranslated source and target text


@dataclass(frozen=True, slots=True)
class EntryRelevance:
    """Estimates P(D | e, f) for table entries from their words.

    Call it with a frame of source, target, in_seed and, if the table has them, links. It holds
    paths and no large arrays, so that it can be sent to a task.
    """

    vocabulary: LexiconVocabulary
    ratios: Path  # [2, words + 1]: how much likelier a source or target word is in the domain
    tables: tuple[WordTable, WordTable]  # new and old
    parameters: Array | None = None

    def __call__(self, frame: pl.DataFrame) -> EntryEstimates:
        phrases = self.vocabulary.encoded(frame)
        features, new, old = self.features(frame, phrases)
        assert self.parameters is not None
        of_words = word_relevance(list(map_array(self.ratios)), (phrases.source, phrases.target))
        return EntryEstimates(weights_of(self.parameters, features)[0], new, old, of_words)

    def features(self, frame: pl.DataFrame, phrases: EncodedPhrases) -> tuple[Array, Array, Array]:
        """The [features, rows] for calibration; the new and the old [2, rows] lexical weights."""
        ratios = map_array(self.ratios)
        new, old = (table.weights(*phrases) for table in self.tables)
        sums = [
            np.add.reduceat(r[ids], cuts[:-1])
            for r, (ids, cuts) in zip(ratios, phrases[:2], strict=True)
        ]
        words = np.diff(phrases.source[1]) + np.diff(phrases.target[1])
        moves = np.clip(np.log(new) - np.log(old), -_WIDEST_MOVE, _WIDEST_MOVE) * ("links" in frame)
        own = _features(sums[0], sums[1], words, frame["in_seed"].to_numpy())
        return np.vstack([own, moves / np.sqrt(words)], dtype=np.float32), new, old


@dataclass(frozen=True, slots=True)
class FittedRelevance:
    """The result of `learn_relevance`, with what its pass over the table found besides."""

    relevance: EntryRelevance
    fit: CalibrationFit
    smoothing: OwnSmoothing
    words: WordCounts

    @property
    def old_words(self) -> Array:
        """The count of each word pair in the system as it was."""
        return self.words.counts[_OLD]


def learn_relevance(
    job: Job,
    old: ModelTables,
    sample: SeedTables,
    recount: ModelTables | None,
    ranges: list[Range],
    store: Path,
) -> FittedRelevance:
    """Fit the relevance of `old`'s phrase pairs, and store the adapted lexicon in `store`.

    `recount` has the tables of the corpus under sentence weights, and so the word counts.
    """
    assert old.phrases and sample.training.phrases and sample.held_out.phrases
    folder = job.fresh_folder("relevance")
    task = partial(_scan_table, old.phrases, sample.held_out.phrases, folder / "lexicon")
    entries, sums = zip(*job.run("Scanning the table", task, ranges), strict=True)
    words = _word_counts(job, old, sample, recount, folder)
    counts = words.counts

    ratios = {k: _ratios(words, counts[k], sample.monolingual) for k in (_TRAINING, _SEED)}
    fitted = None if recount else _fit_words(words, ratios[_TRAINING]).parameters

    def adapted(lexicon: int) -> Array:
        """The new counts of the word pairs, with this lexicon as the seed's."""
        seed = counts[lexicon]
        if fitted is None:
            return seed + counts[_MORE]
        return (
            seed
            + counts[_OLD] * weights_of(fitted, _word_features(words, seed, ratios[lexicon]))[0]
        )

    held_out = sample.held_out.phrases.whole(joint="count_fe")
    bearing = pl.any_horizontal(pl.col(side).is_in(held_out[side].implode()) for side in PAIR)
    seed = sample.training.phrases.whole(bearing, joint="count_fe")
    frame = alongside(pl.concat(entries), seed.with_columns(in_seed=True), "in_seed")
    relevance = _entry_relevance(words, ratios[_TRAINING], adapted(_TRAINING))
    frame = frame.with_columns(pl.col("in_seed").fill_null(False))
    features = relevance.features(frame, words.vocabulary.encoded(frame))[0]
    fit = entry_calibration.fit(frame, features, seed, held_out)

    new = adapted(_SEED)
    columns: dict[str, Array] = {}
    for names, own in (("count", *WORD_SCORES), new), (base("count", *WORD_SCORES), counts[_OLD]):
        shares = words.shares(own, words.source), words.shares(own, words.target)
        columns |= dict(zip(names, (own, *shares), strict=True))
    words.store(store / "lexicon", columns)
    relevance = replace(_entry_relevance(words, ratios[_SEED], new), parameters=fit.parameters)
    return FittedRelevance(relevance, fit, OwnSmoothing.of(sums), words)


def _scan_table(
    old: InputTable, held_out: InputTable, lexicon: Path, rows: Range
) -> tuple[pl.DataFrame, Array]:
    """Store a range's word pairs; return its entries for calibration, and sums of its smoothing."""
    frame = old.counted(rows, "links")
    write_part(word_pairs(frame), lexicon, rows.number)
    entries = entry_calibration.sampled(frame, held_out.whole(), rows.number)
    return detached(entries), OwnSmoothing.sums(frame)


def _word_counts(
    job: Job, old: ModelTables, sample: SeedTables, recount: ModelTables | None, folder: Path
) -> WordCounts:
    """The old counts are the corpus's, or the system's own, or else estimated from its tables."""
    own = [(t.lexicon or folder, "count") for t in (sample.training, sample.seed, sample.held_out)]
    if recount and recount.lexicon:
        return WordCounts(job, [(recount.lexicon, "base_count"), *own, (recount.lexicon, "count")])
    if old.lexicon and has_word_column(old.lexicon, "count"):
        return WordCounts(job, [(old.lexicon, "count"), *own])
    if not (old.lexicon and has_word_column(old.lexicon, "p_e_given_f")):
        return WordCounts(job, [(folder / "lexicon", "count"), *own])
    words = WordCounts(job, [(old.lexicon, "p_e_given_f"), *own, (folder / "lexicon", "count")])
    shares, rarest = words.counts[_OLD], np.ones(words.vocabulary.size + 1)
    np.minimum.at(
        rarest, words.source, np.where(shares > 0, np.maximum(shares, LEAST_WORD_SCORE), 1)
    )
    # A word's rarest translation occurred once at least.
    shares *= np.maximum(words.totals(words.counts[_MORE], words.source), 1 / rarest)[words.source]
    return words


def _ratios(words: WordCounts, seed: Array, monolingual: list[pl.DataFrame]) -> Array:
    """[2, words + 1]: `word_log_ratios` of the source and of the target words."""
    sides = words.source, words.target
    inside = [words.totals(seed, side).astype(float) for side in sides]
    for counts, text in zip(inside, monolingual, strict=True):
        counts[words.vocabulary.ids(text["word"].to_arrow())] += text["count"].to_numpy()
        counts[-1] = 0  # the words that the system lacks
    return np.array(word_log_ratios(inside, [words.totals(words.counts[_OLD], s) for s in sides]))


def _features(source: Array, target: Array, words: Array | int, in_seed: Array) -> Array:
    """The features of entries of `words` words, given the summed log ratios of each side."""
    both, root = source + target, np.sqrt(words)
    return np.array([_SLOPE * both / root + _SHIFT, (source - target) / root, in_seed], np.float32)


def _word_features(
    words: WordCounts, seed: Array, ratios: Array, rows: Array | slice = slice(None)
) -> Array:
    source, target = ratios
    return _features(source[words.source[rows]], target[words.target[rows]], 2, seed[rows] > 0)


def _fit_words(words: WordCounts, ratios: Array) -> CalibrationFit:
    """Calibrate the weights of the word pairs on those of the held-out text."""

    def frame(lexicon: int) -> pl.DataFrame:
        rows = np.flatnonzero(words.counts[lexicon])
        columns = {"source": words.source, "target": words.target, "joint": words.counts[lexicon]}
        return pl.DataFrame({name: values[rows] for name, values in columns.items()} | {"at": rows})

    joint, held_out = pl.col("joint").sum(), frame(_HELD_OUT)
    old = frame(_OLD).with_columns(of_count_f=joint.over("source"), of_count_e=joint.over("target"))
    entries = entry_calibration.sampled(old, held_out, 0)
    features = _word_features(words, words.counts[_TRAINING], ratios, entries["at"].to_numpy())
    return entry_calibration.fit(entries, features, frame(_TRAINING), held_out)


def _entry_relevance(words: WordCounts, ratios: Array, adapted: Array) -> EntryRelevance:
    """The uncalibrated estimator, given the words' log ratios and the word pairs' new counts.

    A word pair that the old table lacks gets its new probability there too, so that it moves no
    lexical weight.
    """
    new, old = (
        np.array([words.shares(counts, side) for side in (words.source, words.target)])
        for counts in (adapted, words.counts[_OLD])
    )
    file = words.vocabulary.path.with_name("ratios")
    save_arrays(file, ratios)
    tables = words.table("new", *new), words.table("old", *np.where(old > 0, old, new))
    return EntryRelevance(words.vocabulary, file, tables)
