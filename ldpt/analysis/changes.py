"""How p(e|f) differs before and after adaptation, or between two models."""

from collections.abc import Iterator

import polars as pl

from ldpt.analysis import queries
from ldpt.analysis.queries import BASE_PROBABILITY, PROBABILITY, ModelLike
from ldpt.store.model import Model

_HALF_TRUST = 30  # the count at which a shift ranks at half its size
_LEAST_SHIFT = 1e-4  # rounding the scores to six digits moves less
_NO_WORD = r"(^| )[^\p{L} ]+( |$)"  # a token without a letter
_before, _after, _count = pl.col("before"), pl.col("after"), pl.col("count")
_NO_BEFORE = "Give an adapted model, or another model as the baseline."


def moved_phrases(
    model: ModelLike, *, baseline: ModelLike | None = None, limit: int = 50, min_count: float = 3
) -> pl.DataFrame:
    """The source phrases whose translations moved most, against the unadapted table or `baseline`.

    Columns: `source`; `shift`, the share of p(e|f) that moved; `count`, its weighted count in the
    model; `lost`, the translation that fell most, with `lost_before` and `lost_after`; and `gained`
    likewise. Rows are ranked by shift * count / (count + 30), so that chance moves rank low.
    Phrases with a number or a punctuation mark are left out: they repeat the moves of their words.
    """
    return _moved(_compared(queries.opened(model), "phrases", baseline), limit, min_count)


def moved_words(
    model: ModelLike, *, baseline: ModelLike | None = None, limit: int = 50, min_count: float = 3
) -> pl.DataFrame:
    """The source words whose translations moved most in the word table, apart from NULL.

    The arguments, columns and ranking are those of `moved_phrases`.
    """
    return _moved(_compared(queries.opened(model), "lexicon", baseline), limit, min_count)


def difference(
    model: ModelLike, baseline: ModelLike | None = None, *, min_count: float = 0
) -> pl.DataFrame:
    """How a phrase table differs from `baseline`, or from its unadapted self, by source length.

    Columns: `words`; the phrase pairs that are `shared`, `added` and `removed`; the `sources` that
    both have; how many of those have a `new_best` translation; and their mean `shift`,
    `entropy_before` and `entropy_after`. `min_count` leaves out the model's rarer source phrases.
    """
    both = pl.col("shift").is_not_null()
    sums = [
        _by_source(frame.filter(_count.is_null() | (_count >= min_count)))
        .group_by(words=queries.word_count("source"))
        .agg(
            pl.col("shared", "added", "removed").cast(pl.Int64).sum(),
            both.cast(pl.Int64).sum().alias("sources"),
            pl.col("new_best").filter(both).cast(pl.Int64).sum(),
            pl.col("shift", "entropy_before", "entropy_after").filter(both).sum(),
        )
        for frame in _compared(queries.opened(model), "phrases", baseline)
    ]
    means = pl.col("shift", "entropy_before", "entropy_after") / pl.col("sources")
    return pl.concat(sums).group_by("words").sum().with_columns(means.fill_nan(None)).sort("words")


def entropy(model: ModelLike) -> pl.DataFrame:
    """Mean entropy of p(e|f) in bits by source length: `words`, `sources`, `before`, `after`."""
    return difference(model).select(
        "words", "sources", before="entropy_before", after="entropy_after"
    )


def entropy_by_iteration(model: ModelLike) -> pl.DataFrame:
    """The `mean_entropy` of p(e|f) and the `cross_entropy`, in bits, at each `iteration` of EM."""
    history = queries.opened(model).history
    return history.select("iteration", "mean_entropy", "cross_entropy").collect()


def _compared(model: Model, name: str, baseline: ModelLike | None) -> Iterator[pl.DataFrame]:
    """The table `name` in pieces, with p(e|f) in the baseline and in the model.

    Columns: source, target, before, after and count. A pair that one of them lacks has a null.
    """
    if baseline is not None:
        return _merged(_probabilities(queries.opened(baseline), name), _probabilities(model, name))
    queries.require(model, name, BASE_PROBABILITY, _NO_BEFORE)
    before = queries.before(model, name).cast(pl.Float64)
    return _probabilities(model, name, pl.when(before > 0).then(before).alias("before"))


def _probabilities(model: Model, name: str, *more: pl.Expr) -> Iterator[pl.DataFrame]:
    """One model's table in pieces: source, target, p(e|f) as `after`, and c(f) as `count`."""
    queries.require(model, name, PROBABILITY, "Give a model whose table has Moses's four scores.")
    present = queries.columns(model, name)
    counted = next((column for column in ("count_f", "count") if column in present), None)
    frames = queries.pieces(
        model,
        name,
        "source",
        "target",
        *more,
        pl.col(PROBABILITY).cast(pl.Float64).alias("after"),
        (pl.col(counted) if counted else pl.lit(None)).cast(pl.Float64).alias("count"),
    )
    if name != "lexicon":
        return queries.whole_sources(frames)
    aligned = (f.filter(pl.col("source") != "NULL", pl.col("target") != "NULL") for f in frames)
    total = pl.when(_count.is_not_null().any()).then(_count.sum()).over("source")
    return (frame.with_columns(count=total) for frame in queries.whole_sources(aligned))


def _merged(olds: Iterator[pl.DataFrame], news: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A merge join of two sorted tables. Each piece ends at the last source that both reached."""
    key = (pl.col("source") + " ||| ").alias("key")
    streams = [(frame.with_columns(key) for frame in side) for side in (olds, news)]
    held = [next(stream) for stream in streams]
    while True:
        for side, stream in enumerate(streams):
            if held[side].is_empty():
                held[side] = next((frame for frame in stream if len(frame)), held[side])
        end = min((frame["key"][-1] for frame in held if len(frame)), default="")
        old, new = (frame.filter(pl.col("key") <= end).drop("key") for frame in held)
        yield (
            old.select("source", "target", before="after")
            .join(new, on=("source", "target"), how="full", coalesce=True)
            .sort("source", "target")
            .with_columns(_count.max().over("source"))
        )
        if not end:
            return
        held = [frame.filter(pl.col("key") > end) for frame in held]


def _shares(frame: pl.DataFrame) -> pl.LazyFrame:
    """Add `old` and `new`: p(e|f) scaled to sum to 1, which a smoothed or pruned one does not."""
    return (
        frame.lazy()
        .with_columns(run=pl.col("source").rle_id())
        .with_columns(
            old=(_before.fill_null(0) / _before.sum().over("run")),
            new=(_after.fill_null(0) / _after.sum().over("run")),
        )
        .with_columns(rise=pl.col("new") - pl.col("old"))
    )


def _shift() -> pl.Expr:
    """The total variation distance of p(e|f), or null if one table lacks the source phrase."""
    return (pl.col("rise").abs().sum() / 2).fill_nan(None).alias("shift")


def _by_source(frame: pl.DataFrame) -> pl.DataFrame:
    """The figures of `difference` for each source phrase of a piece of `_compared`."""
    old, new = pl.col("old"), pl.col("new")
    return (
        _shares(frame)
        .with_columns(
            shared=_before.is_not_null() & _after.is_not_null(),
            added=_before.is_null(),
            removed=_after.is_null(),
            entropy_before=(-old * old.log(2)).fill_nan(0),
            entropy_after=(-new * new.log(2)).fill_nan(0),
            old_best=pl.when(old == old.max().over("run")).then(new),
        )
        .group_by("run", maintain_order=True)
        .agg(
            pl.col("source").first(),
            pl.col("shared", "added", "removed", "entropy_before", "entropy_after").sum(),
            _shift(),
            new_best=pl.col("old_best").max() < new.max(),
        )
        .collect()
    )


def _moved(frames: Iterator[pl.DataFrame], limit: int, min_count: float) -> pl.DataFrame:
    def mover(name: str, row: pl.Expr) -> list[pl.Expr]:
        return [
            pl.col("target").get(row).alias(name),
            _before.fill_null(0).get(row).alias(f"{name}_before"),
            _after.fill_null(0).get(row).alias(f"{name}_after"),
        ]

    moves = (
        _shares(frame.filter(_count.is_null() | (_count >= min_count)))
        .filter(pl.col("rise").is_not_nan())
        .group_by("source", maintain_order=True)
        .agg(
            _shift(),
            _count.first(),
            *mover("lost", pl.col("rise").arg_min()),
            *mover("gained", pl.col("rise").arg_max()),
        )
        .filter(pl.col("shift") > _LEAST_SHIFT, ~pl.col("source").str.contains(_NO_WORD))
        .collect()
        for frame in frames
    )
    trust = (_count / (_count + _HALF_TRUST)).fill_null(1)
    return queries.greatest(moves, limit, pl.col("shift") * trust)
