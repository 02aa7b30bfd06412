"""Queries on a model's stored frames in bounded memory, for analysis, the report and exports."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import polars as pl

from ldpt.runtime.errors import InputError, SettingsError
from ldpt.runtime.files import StrPath
from ldpt.store.model import Model
from ldpt.system.system import load
from ldpt.text.preprocessing import SideName

if TYPE_CHECKING:
    from ldpt.text.preprocessor import Preprocessor

ModelLike = Model | StrPath
PIECE_ROWS = 1 << 18
PROBABILITY, BASE_PROBABILITY = "p_e_given_f", "base_p_e_given_f"


def opened(model: ModelLike) -> Model:
    return model if isinstance(model, Model) else load(model)


def has_frame(model: Model, name: str) -> bool:
    return any((model.path / "store" / name).glob("part-*.parquet"))


def columns(model: Model, name: str) -> list[str]:
    """The columns of a frame; none if the model lacks it."""
    return model._columns(name) if has_frame(model, name) else []


def require(model: Model, name: str, column: str, fix: str) -> None:
    """Refuse a model whose frame `name` lacks the column, with `fix` as the advice."""
    if column not in columns(model, name):
        raise InputError(
            model.path,
            None,
            f"this model from `ldpt {model.manifest.command}` has no {column} in its {name}",
            fix,
        )


def before(model: Model, name: str) -> pl.Expr:
    """p(e|f) before adaptation, smoothed like the adapted one so that the two can be compared.

    `adapt` stores it so. `rewrite` stores the old table's own, whose smoothing it may replace.
    """
    manifest = model.manifest
    is_smoothed = manifest.command == "rewrite" and manifest.settings.get("smoothing") != "none"
    if not (is_smoothed and "base_count_f" in columns(model, name)):
        return pl.col(BASE_PROBABILITY)
    factor = pl.col(PROBABILITY) * pl.col("count_f") / pl.col("count_fe")
    old = pl.col("base_count_fe") / pl.col("base_count_f")
    share = pl.when(pl.col("base_count_f") > 0).then(old * factor).otherwise(BASE_PROBABILITY)
    return pl.when(pl.col("base_count_fe") > 0).then(share).otherwise(0).alias(BASE_PROBABILITY)


def check_limit(limit: int) -> None:
    if limit < 1:
        raise SettingsError(f"the limit must be at least 1, not {limit}")


def pieces(
    model: Model, name: str, *select: str | pl.Expr, rows: int | None = None
) -> Iterator[pl.DataFrame]:
    """The rows of a frame in order, a bounded number at a time. There is at least one piece."""
    rows = rows or PIECE_ROWS
    for file in model._parts(name):
        part = pl.scan_parquet(file, glob=False)
        for start in range(0, part.select(pl.len()).collect().item() or 1, rows):
            yield part.slice(start, rows).select(select).collect()


def whole_sources(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Cut the pieces of a table anew, so that no source phrase is split between two."""
    rest = None
    for frame in frames:
        rest = frame if rest is None else pl.concat([rest, frame])
        if len(rest):
            cut = int((rest["source"] == rest["source"][-1]).arg_max() or 0)
            yield rest[:cut]
            rest = rest[cut:]
    if rest is not None:
        yield rest


def greatest(frames: Iterable[pl.DataFrame], limit: int, key: pl.Expr) -> pl.DataFrame:
    """The `limit` rows with the greatest key, greatest first. Of equals, the earlier wins."""
    check_limit(limit)
    best: list[pl.DataFrame] = []
    for frame in frames:
        best = [pl.concat([*best, frame]).sort(-key, maintain_order=True).head(limit)]
    return best[0]


def word_count(column: str) -> pl.Expr:
    return pl.col(column).str.count_matches(" ", literal=True).cast(pl.Int64) + 1


def preprocessor(model: Model, side: SideName) -> "Preprocessor | None":
    """That of a model made from raw text. Loading it would add a tenth to any other's lookup."""
    if model.manifest.preprocessing is None:
        return None
    from ldpt.text.preprocessor import Preprocessor

    return Preprocessor(model.manifest.preprocessing, side)


def spellings(model: Model, phrase: str, side: SideName = "source") -> list[str]:
    """The tokenised forms that a typed phrase may have in the model, the likeliest first."""
    typed = " ".join(word for word in phrase.replace("\t", " ").split(" ") if word)
    if not typed:
        raise SettingsError("the phrase is empty")
    tokenised = own.tokenise(typed) if (own := preprocessor(model, side)) else typed
    return list(dict.fromkeys([tokenised, typed, tokenised.lower()]))


def entries(model: Model, phrase: str) -> pl.DataFrame:
    """The rows of a source phrase. Parquet's statistics skip the row groups that cannot have it."""
    for source in spellings(model, phrase):
        found = model._entries(source)
        if len(found):
            break
    return found.with_columns(before(model, "phrases")) if BASE_PROBABILITY in found else found
