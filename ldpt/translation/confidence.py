"""How good a translation probably is, judged from its words and those of its source alone.

So it does not matter who wrote it: the search, Moses, or another translator. The confidence is the
expected chrF of the sentence, from 0 to 1, by a linear model of the features of `_features`.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import numpy as np
import polars as pl

from ldpt.lm.arpa import read_arpa, read_unigrams
from ldpt.moses.ini import LANGUAGE_MODEL_TYPES, Ini
from ldpt.moses.paths import locate
from ldpt.runtime.errors import SettingsError
from ldpt.runtime.files import find_file
from ldpt.runtime.kernels import Array
from ldpt.store.language_models import IN_DOMAIN_FILE
from ldpt.teacher.word_table import WordLinker
from ldpt.translation.requests import Answer, Origin

Words = Sequence[Sequence[str]]  # the tokens of each sentence

_USUAL_WEIGHTS = (0.632, 0.145, 0.196, 0.245, 0.136)  # fitted on French and German catalogs
_FIRMNESS = (0.1, 3, 3, 3, 3)  # how far calibration holds each weight to the usual one
_USUAL_BIGRAMS = 0.35  # the share that stands in for a system without an in-domain model
_LEAST_SUPPORT = 0.02
_OF_MEMORY = {Origin.CORRECTED: 1.0, Origin.STORED: 1.0, Origin.MATCH: 0.8}
_BATCH = 500  # sentences whose words are paired at a time


class ConfidenceModel:
    """`folder` has the word tables, and `weights` are from `calibrated`. Threads may share one."""

    def __init__(self, ini: Ini, folder: Path | None, weights: Sequence[float] | None = None):
        self._ini, self._folder, self._weights = ini, folder, np.array(weights or _USUAL_WEIGHTS)
        self.can_judge = bool(folder and find_file(folder / "lex.f2e"))

    def check(self, least: float | None) -> None:
        """Refuse a `--min-confidence` that cannot be kept."""
        if least is not None and not 0 <= least <= 1:
            raise SettingsError(f"--min-confidence must be from 0 to 1, not {least}")
        if least and not self.can_judge:
            cause = "--min-confidence needs a model with the word tables lex.f2e and lex.e2f"
            raise SettingsError(cause, "Give a model or an export that ldpt has built.")

    def judged(self, answers: Sequence[Answer], least: float | None) -> list[Answer]:
        """The answers with their confidence. Those below the `least` are left empty."""
        if not self.can_judge:
            return list(answers)
        parts = [part for answer in answers for part in answer.parts]
        found = self.estimates([p.sentence.words for p in parts], [p.found.words for p in parts])
        letters = np.array([len("".join(part.sentence.words)) for part in parts])
        owners = np.repeat(np.arange(len(answers)), [len(answer.parts) for answer in answers])
        sums, sizes = (np.bincount(owners, own, len(answers)) for own in (found * letters, letters))
        means = np.divide(sums, sizes, out=np.ones(len(answers)), where=sizes > 0)

        def judged(answer: Answer, mean: float) -> Answer:
            confidence = round(_OF_MEMORY.get(answer.origin, mean), 2) if answer.texts else 0.0
            if answer.texts and confidence < (least or 0):
                answer = Answer(Origin.NONE, why_empty=f"the confidence is below {least}")
            return answer._replace(confidence=confidence)

        return list(map(judged, answers, means.tolist()))

    def estimates(self, sources: Words, translations: Words) -> Array:
        """No source may be empty. Only what a person wrote is worth 1."""
        return (self._features(sources, translations) @ self._weights).clip(0.01, 0.99)

    def calibrated(self, sources: Words, found: Sequence[str], references: Words) -> list[float]:
        """Weights for a system that gave these translations of held-out text: ridge regression."""
        if not self.can_judge:
            return []
        from sacrebleu.metrics.chrf import CHRF

        metric, rows = CHRF(), [k for k, source in enumerate(sources) if source]
        scores = [metric.sentence_score(found[k], [" ".join(references[k])]).score for k in rows]
        values = self._features([sources[k] for k in rows], [found[k].split() for k in rows])
        errors = np.array(scores) / 100 - values @ _USUAL_WEIGHTS
        change = np.linalg.solve(values.T @ values + np.diag(_FIRMNESS), values.T @ errors)
        return list(map(float, (_USUAL_WEIGHTS + change).round(4)))

    def _features(self, sources: Words, translations: Words) -> Array:
        """For each pair: 1; how well the word tables support its source words, and the share that
        they lack; the share of its bigrams that the seed has; and 1 / its number of source words.
        """
        frame = pl.DataFrame(
            {"source": list(map(list, sources)), "target": list(map(list, translations))},
            dict.fromkeys(("source", "target"), pl.List(pl.String)),
        ).with_row_index()
        batches = [self._of_source_words(batch) for batch in frame.iter_slices(_BATCH)]
        if not batches:
            return np.zeros((0, len(_USUAL_WEIGHTS)))
        words = pl.concat(batches).sort("index").drop("index").to_numpy()
        lengths = frame["source"].list.len().to_numpy()
        return np.column_stack(
            (np.ones(len(frame)), words, self._bigram_shares(frame), 1 / lengths)
        )

    def _of_source_words(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A word counts by its letters. Its support is its best score with any target word."""
        words = frame.select("index", "source").explode("source")
        best = (
            words.unique()
            .join(frame.select("index", "target").explode("target").unique(), "index")
            .join(self._word_pairs, ["source", "target"])
            .group_by("index", "source")
            .agg(pl.col("p").max())
        )
        share = pl.col("source").str.len_chars() / pl.col("source").str.len_chars().sum()
        return (
            words.join(best, ["index", "source"], "left", maintain_order="left")
            .with_columns(lacks=~pl.col("source").is_in(self._known.implode()))
            .group_by("index")
            .agg(
                support=(share * (pl.col("p").fill_null(0) + _LEAST_SUPPORT).log()).sum(),
                lacks=(share * pl.col("lacks")).sum(),
            )
        )

    def _bigram_shares(self, frame: pl.DataFrame) -> Array:
        if (known := self._bigrams) is None:
            return np.full(len(frame), _USUAL_BIGRAMS)
        pairs = frame.select(
            "index",
            first=pl.concat_list(pl.lit("<s>"), "target"),
            second=pl.concat_list("target", pl.lit("</s>")),
        ).explode("first", "second")
        found = pairs.join(known, ["first", "second"], "semi")["index"].to_numpy()
        return np.bincount(found, minlength=len(frame)) / np.bincount(pairs["index"].to_numpy())

    @cached_property
    def _bigrams(self) -> pl.DataFrame | None:
        """Those of the in-domain language model, if there is one."""
        models = self._ini.of_type(*LANGUAGE_MODEL_TYPES)
        own = [model for model in models if model.options.get("path", "").endswith(IN_DOMAIN_FILE)]
        if not own:
            return None
        words = read_unigrams(file := locate(own[0])).unique()
        listed = (ngrams.words for ngrams in read_arpa(file, words) if ngrams.words.shape[1] > 1)
        pairs = np.concatenate(
            [np.zeros((0, 2), int), *takewhile(lambda w: w.shape[1] < 3, listed)]
        )
        return pl.DataFrame({"first": words[pairs[:, 0]], "second": words[pairs[:, 1]]})

    @cached_property
    def _word_pairs(self) -> pl.DataFrame:
        return WordLinker(self._folder)._pairs

    @cached_property
    def _known(self) -> pl.Series:
        return self._word_pairs["source"].unique()
