"""What the mix holds: its most and least relevant sentences, and its background domains."""

import polars as pl

from ldpt.analysis import store
from ldpt.analysis.store import ModelLike

_RANKED = ("line", "log_odds", "relevance", "weight", "source", "target")
_SAMPLE = 200_000  # the sentences from which a domain's words are drawn
_kept = pl.col("source").fill_null("") != ""


def most_relevant(model: ModelLike, *, limit: int = 20) -> pl.DataFrame:
    """The sentence pairs of the mix with the highest log odds of being in-domain.

    Columns: `line`, `log_odds`, `relevance`, `weight`, `source` and `target`.
    """
    return _ranked(model, limit, pl.col("log_odds"))


def least_relevant(model: ModelLike, *, limit: int = 20) -> pl.DataFrame:
    """`most_relevant`, from the other end. Skipped pairs are left out."""
    return _ranked(model, limit, -pl.col("log_odds"))


def _ranked(model: ModelLike, limit: int, key: pl.Expr) -> pl.DataFrame:
    frames = store.pieces(store.opened(model), "sentences", *_RANKED)
    return store.greatest((frame.filter(_kept) for frame in frames), limit, key)


def background_domains(model: ModelLike, *, words: int = 10, examples: int = 3) -> pl.DataFrame:
    """The unlabelled domains that EM found in the rest of the mix, the largest first.

    Columns: `domain`, its place in `Model.sentences`'s background; `share`, of the whole mix;
    its most telling `source_words` and `target_words`; and `examples` of its target sentences.
    """
    model = store.opened(model)
    store.require(model, "sentences", "background", "Give a model from `ldpt adapt`.")
    step = -(-model.sentences.select(pl.len()).collect().item() // _SAMPLE)
    posterior = pl.col("background").cast(pl.List(pl.Float32))
    sample = pl.concat(
        frame.filter(_kept).gather_every(step)
        for frame in store.pieces(model, "sentences", "source", "target", "relevance", "background")
    ).with_columns(domain=posterior.list.arg_max().cast(pl.Int64), fit=posterior.list.max())
    shares = (
        sample.select("relevance", fit=posterior, domain=pl.int_ranges(posterior.list.len()))
        .explode("fit", "domain")
        .group_by("domain")
        .agg(share=(pl.col("fit") * (1 - pl.col("relevance"))).cast(pl.Float64).mean())
    )
    members = sample.filter(pl.col("relevance") < 0.5).drop("background")
    typical = (
        members.sort(-pl.col("fit").round(2), (store.word_count("target") - 14).abs(), "target")
        .group_by("domain")
        .agg(examples=pl.col("target").head(examples))
    )
    for side in ("source", "target"):
        shares = shares.join(_telling_words(members, side, words), on="domain")
    return shares.join(typical, on="domain").sort(-pl.col("share"), "domain")


def _telling_words(members: pl.DataFrame, side: str, limit: int) -> pl.DataFrame:
    """The words that are frequent in a domain and far more so than elsewhere."""
    count, word = pl.col("count"), pl.col("word")
    counts = (
        members.lazy()
        .select("domain", word=pl.col(side).str.split(" "))
        .explode("word")
        .group_by("domain", "word")
        .agg(count=pl.len().cast(pl.Float64))
    )
    lift = count / count.sum().over("domain") / (count.sum().over("word") / count.sum())
    return (
        counts.with_columns(score=count.sqrt() * lift.log())
        .sort(~word.str.contains(r"^\p{L}[\p{L}\p{M}-]*$"), -pl.col("score"), word)
        .group_by("domain")
        .agg(word.head(limit).alias(f"{side}_words"))
        .collect(engine="streaming")
    )
