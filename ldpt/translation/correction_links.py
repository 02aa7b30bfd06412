"""Word links for corrections, whose new words the model's word tables cannot link.

So the corrections teach each other, by a few rounds of EM for IBM Model 2 in both directions, with
a prior for the diagonal (Dyer et al. 2013) and counts on which the two agree (Liang et al. 2006).
The word tables are the prior of the counts, and each link is judged without its own count.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ldpt.runtime.kernels import Array
from ldpt.teacher.word_table import _WEAKEST, Links, WordLinker, _link

TokenPair = tuple[list[str], list[str]]

_ROUNDS, _TENSION = 4, 3.0
_UNSEEN, _ALIKE, _NULL = 0.003, 0.7, 0.003  # the prior of any two words, of equal ones, of no link


def links_of(pairs: Sequence[TokenPair], linker: WordLinker) -> list[Links]:
    """The links of each pair. No side may be empty."""
    shapes = [(len(source), len(target)) for source, target in pairs]
    cuts = np.cumsum([rows * columns for rows, columns in shapes])[:-1]
    found = []
    for shape, scores in zip(
        shapes, np.split(_agreement(_cells(pairs, linker)), cuts), strict=True
    ):
        kinds = np.zeros(shape, np.int8)
        _link(scores.reshape(shape), kinds, *(np.zeros(size, np.int64) for size in shape))
        found.append(Links(kinds, 1.0))
    return found


def _cells(pairs: Sequence[TokenPair], linker: WordLinker) -> pl.DataFrame:
    """A row for each source word with each target word of its pair: their tokens and types."""
    frame = pl.DataFrame(list(pairs), ["source", "target"], orient="row").with_row_index("pair")

    def tokens(side: str) -> pl.DataFrame:
        words = frame.select("pair", side).explode(side).with_row_index(f"{side}_token")
        place = ((pl.int_range(pl.len()) + 0.5) / pl.len()).over("pair")
        return words.with_columns(
            place.alias(f"{side}_place"), pl.col(side).rank("dense").alias(f"{side}_type")
        )

    sources = tokens("source")
    known = linker._pairs.filter(pl.col("source").is_in(sources["source"].unique().implode()))
    alike = _ALIKE * (pl.col("source") == pl.col("target"))
    return (
        sources.join(tokens("target"), "pair", maintain_order="left_right")
        .join(known, ["source", "target"], "left", maintain_order="left")
        .select(
            pl.col("^.*_(token|type)$"),
            both=pl.struct("source_type", "target_type").rank("dense"),
            prior=pl.max_horizontal("p", alike) + _UNSEEN,
            nearness=(-_TENSION * (pl.col("source_place") - pl.col("target_place")).abs()).exp(),
        )
    )


def _agreement(cells: pl.DataFrame) -> Array:
    """For each cell, the product of its posteriors in the two directions."""
    column = {name: cells[name].to_numpy() for name in cells.columns}

    def total(by: str, values: Array) -> Array:
        return np.bincount(column[by], values)[column[by]]

    def posteriors(given: str, made: str, counts: Array) -> Array:
        others = total(f"{given}_type", counts) - total(f"{given}_token", counts)
        translation = (total("both", counts) - counts + column["prior"]) / (others + 1)
        joint = translation * column["nearness"] / total(f"{made}_token", column["nearness"])
        return joint / (total(f"{made}_token", joint) + _NULL)

    counts = np.zeros(len(cells))
    for _ in range(_ROUNDS):
        counts = posteriors("source", "target", counts) * posteriors("target", "source", counts)
    return np.where(counts < _WEAKEST, 0, counts)
