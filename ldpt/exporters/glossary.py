"""The domain's own terms and their translations, as CSV for a spreadsheet.

A term is a short phrase that is much commoner in the domain than in the mix, or one whose best
translation changes there.
"""

import csv
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ldpt.analysis import queries
from ldpt.store.model import Model
from ldpt.text.escapes import unescaped
from ldpt.text.preprocessor import Preprocessor

MOST_TERMS = 5_000
_MOST_WORDS = 3
_LEAST_COUNT = 3.0  # weighted occurrences of the term with this translation
_LEAST_SHARE = 0.5  # of that translation among the term's
_LEAST_LIFT = 2.0  # a phrase belongs to the domain if its relevance is this many times the mean
_COMMON = 0.001  # a word with this share of the text is a function word, unless it is the domain's
_FORMULA = ("=", "+", "-", "@", "\t", "\r")

_COUNT, _PLAIN = pl.col("count_fe").cast(pl.Float64), pl.col("base_count_fe").cast(pl.Float64)
_TOTAL = pl.max_horizontal(_PLAIN, _COUNT / pl.col("relevance"))  # with the seed's occurrences


def write_glossary(model: Model, file: Path) -> int:
    """Write the terms, those with the most evidence first, and return their number."""
    fix = "A glossary needs a model of `adapt`, or of `rewrite` with counts or --corpus."
    queries.require(model, "phrases", "relevance", fix)
    queries.require(model, "phrases", "count_fe", "A glossary needs a table with three counts.")
    words = pl.concat(map(_one_word_entries, _pieces(model)))
    mean = float(words["count"].sum()) / float(words["total"].sum() or 1)
    plain = [_function_words(words, side, mean) for side in ("source", "target")]
    candidates = (_terms(frame, plain, mean) for frame in _pieces(model))
    terms = queries.greatest(candidates, MOST_TERMS, pl.col("keyness")).drop("keyness")

    source, target = (Preprocessor(model.manifest.preprocessing, s) for s in ("source", "target"))
    with file.open("w", encoding="utf-8-sig", newline="") as sink:  # Excel needs the BOM
        writer = csv.writer(sink)
        writer.writerow(terms.columns)
        for f, e, general, *figures in terms.iter_rows():
            cells = _cell(f, source), _cell(e, target), _cell(general or "", target)
            writer.writerow((*cells, *(round(figure, 3) for figure in figures)))
    return len(terms)


def _pieces(model: Model) -> Iterator[pl.DataFrame]:
    columns = (pl.col("source", "target"), _COUNT.alias("count"), _TOTAL.alias("total"), _PLAIN)
    for frame in queries.whole_sources(queries.pieces(model, "phrases", *columns)):
        yield frame.filter(queries.word_count("source") <= _MOST_WORDS)


def _one_word_entries(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.filter(queries.word_count("source") == 1, queries.word_count("target") == 1)


def _function_words(words: pl.DataFrame, side: str, mean: float) -> pl.Series:
    """The common words of one side that are not typical of the domain."""
    sums = words.group_by(side).agg(pl.col("count", "total").sum())
    common = pl.col("total") > _COMMON * pl.col("total").sum()
    return sums.filter(common, pl.col("count") < _LEAST_LIFT * mean * pl.col("total"))[side]


def _terms(frame: pl.DataFrame, function_words: list[pl.Series], mean: float) -> pl.DataFrame:
    """The terms in a piece of the table, each with its best translation and a `keyness` to rank by.

    No term starts or ends with a function word. `mean` is the mean relevance of all words.
    """
    count, target = pl.col("count"), pl.col("target")
    best = frame.group_by("source", maintain_order=True).agg(
        target.get(count.arg_max()),
        general=pl.when(_PLAIN.max() > 0).then(target.get(_PLAIN.arg_max())),
        probability=count.max() / count.sum(),
        relevance=(count / pl.col("total")).get(count.arg_max()),
        count=count.max(),
    )
    wordlike = []
    for side, plain in zip(("source", "target"), function_words, strict=True):
        words = pl.col(side).str.split(" ")
        wordlike += [
            ~edge.is_in(plain.implode()) for edge in (words.list.first(), words.list.last())
        ]
        wordlike.append(~pl.col(side).str.contains(r"(^| )([^\p{L} ]+|&#?\w+;)( |$)"))
    lift = pl.col("relevance") / mean
    return best.filter(
        *wordlike,
        count >= _LEAST_COUNT,
        pl.col("probability") >= _LEAST_SHARE,
        target != pl.col("source"),
        (lift >= min(_LEAST_LIFT, 0.9 / mean)) | (target != pl.col("general")),
    ).with_columns(keyness=count * lift.log())


def _cell(tokens: str, preprocessor: Preprocessor) -> str:
    """Readable text that a spreadsheet will not run as a formula."""
    text = preprocessor.restore(tokens, sentence=False)
    if text == tokens:
        text = unescaped(text)
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA) else text
