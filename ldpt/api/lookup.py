"""`ldpt lookup`: the translations of one phrase."""

import polars as pl

from ldpt.analysis import queries
from ldpt.analysis.queries import BASE_PROBABILITY, PROBABILITY, ModelLike
from ldpt.text.preprocessing import SideName


def lookup(model: ModelLike, phrase: str, *, limit: int = 10) -> pl.DataFrame:
    """The rows of `Model.phrases` for a source phrase, the likeliest translation first.

    It keeps the `limit` translations that are likeliest before or after adaptation. A model that
    was made from raw text takes a raw phrase, and gives readable text back.
    """
    queries.check_limit(limit)
    model = queries.opened(model)
    found = queries.entries(model, phrase)
    scores = [name for name in (PROBABILITY, BASE_PROBABILITY) if name in found.columns]
    scores = scores or [found.columns[2]]  # a table whose scores have no known meaning
    best = found.sort(-pl.max_horizontal(scores), maintain_order=True).head(limit)

    def readable(side: SideName) -> pl.Series:
        if (own := queries.preprocessor(model, side)) is None:
            return best[side]
        restore = own.restore
        return pl.Series(side, [restore(text, sentence=False) for text in best[side]], pl.String)

    best = best.with_columns(readable("source"), readable("target"))
    return best.sort(-pl.col(scores[0]), maintain_order=True)
