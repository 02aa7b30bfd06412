"""What a phrase pair is worth to a domain, and which entries of a table are worth the most.

The worth estimates the logarithm of how often the decoder needs the pair on new text of the domain.
It is a Poisson regression, fitted to the pairs that four systems used on their dev sets. A use
counted less if the decoder wrote the same words without the pair. docs/pruning.md lists the terms.

Entries are dropped by rank, and within a rank by worth. Only a histogram is kept in memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array, kernel
from ldpt.runtime.progress import log
from ldpt.tables.array_files import load_arrays, save_arrays
from ldpt.tables.evidence_scores import SEED_COUNT
from ldpt.tables.merge.ranges import Range
from ldpt.tables.merge.word_counts import parsed_links
from ldpt.tables.parts import part_files
from ldpt.tables.settings import Keep

_OTHER, _OF_SEED, _LAST_TRANSLATION = range(3)  # the ranks
_LEVELS, _LEVELS_PER_NAT = 1 << 14, 256  # of worth, within a rank
# If the seed would fill more of the room than this, its composed pairs lose their rank. They add
# nothing to the seed's shorter pairs, and would push out all that only the mix knows.
_MOST_FOR_SEED = 0.5
_READ = (
    *("source", "target", "links", "p_e_given_f", "lex_e_given_f", "count_f", "count_fe"),
    *("base_count_fe", "relevance", "word_relevance", "in_seed", SEED_COUNT),
)


@dataclass(frozen=True, slots=True)
class ChosenEntries:
    """The entries above a level, and in each range so many of those at that level."""

    folder: Path
    ranking: int  # the row of `levels`
    level: int
    ties: Sequence[Sequence[int]]  # [ranges, tables]

    def mask(self, rows: Range, table: int) -> Array:
        """Whether each entry of a table in this range is kept."""
        own = _saved(self.folder, rows.number, table)[self.ranking]
        kept = own > self.level
        kept[np.flatnonzero(own == self.level)[: self.ties[rows.number][table]]] = True
        return kept


def choose_entries(
    job: Job, tables: Sequence[Path], ranges: list[Range], keep: Keep
) -> ChosenEntries:
    """Choose from the phrase tables in these folders, whose entries all compete."""
    folder, found = job.fresh_folder("worth"), np.zeros((2, 3 * _LEVELS), np.int64)
    for histograms in job.map("Ranking", partial(_rank, tables, folder), ranges):
        found += histograms
    room, words = keep.of_all(int(found[0].sum())), found[0, _LAST_TRANSLATION * _LEVELS :].sum()
    if room < words:
        log.warning(
            "--keep leaves room for %s entries, but each of %s source words keeps a translation.",
            f"{room:,}",
            f"{words:,}",
        )
        room = words
    ranking = int(found[0].reshape(3, -1)[_OF_SEED].sum() > _MOST_FOR_SEED * room)
    above = np.cumsum(found[ranking, ::-1])[::-1] - found[ranking]
    level = int(np.argmax(above <= room))
    count = partial(_count_ties, folder, len(tables), ranking, level)
    ties = np.array(job.run("Ranking", count, range(len(ranges))))
    taken = np.cumsum(ties) * (room - above[level]) // max(ties.sum(), 1)  # evenly from all ranges
    quotas = np.diff(taken, prepend=0).reshape(ties.shape)
    return ChosenEntries(folder, ranking, level, quotas.tolist())


def _saved(folder: Path, number: int, table: int) -> Array:
    return load_arrays(folder / f"{number}-{table}", 1)[0]


def _count_ties(folder: Path, tables: int, ranking: int, level: int, number: int) -> list[int]:
    return [int((_saved(folder, number, k)[ranking] == level).sum()) for k in range(tables)]


def _rank(tables: Sequence[Path], folder: Path, rows: Range) -> Array:
    """Save the `levels` of each table in this range, and return their histograms."""
    histograms = np.zeros((2, 3 * _LEVELS), np.int64)
    for number, table in enumerate(tables):
        stored = pl.read_parquet_schema(part_files(table)[0])
        found = levels(rows.read(table, [name for name in _READ if name in stored]))
        save_arrays(folder / f"{rows.number}-{number}", found)
        histograms += [np.bincount(own, minlength=3 * _LEVELS) for own in found]
    return histograms


def levels(frame: pl.DataFrame) -> Array:
    """[2, entries]: each rank and worth as one number; second, with composed pairs unranked.

    The frame has all entries of its source phrases. A figure that it lacks counts for nothing.
    """

    def column(name: str, default: float | pl.Expr) -> pl.Expr:
        return pl.coalesce(name, default) if name in frame else pl.coalesce(default)

    def words(side: str) -> pl.Expr:
        return pl.col(side).str.count_matches(" ", literal=True).cast(pl.Int32) + 1

    def log_of(figure: pl.Expr) -> pl.Expr:
        return figure.fill_nan(0).clip(1e-9, 1e9).log()

    count = column("count_fe", 1.0)
    share = (count / column("count_f", count / column("p_e_given_f", 1.0))).clip(0, 1)
    # Without the evidence scores, the seed's own pairs are those whose every occurrence weighs 1.
    of_seed = column("in_seed", column("relevance", 0.0) + 1e-6) > 1
    of_seed = column(SEED_COUNT, of_seed.cast(pl.Float32)) > 0
    figures = frame.with_columns(
        source_words=words("source"),
        target_words=words("target"),
        of_seed=of_seed,
        worth=0.8 * log_of(count)
        - 1.6 * (column("base_count_fe", count) < 1.5)
        + 0.4 * log_of(share)
        + 0.5 * of_seed
        + 0.2 * log_of(column("word_relevance", 1.0)).clip(-4, 4)
        - 0.65 * (words("source") * words("target")).log(),
        likelihood=column("lex_e_given_f", 1.0) * share * (1 + 10 * of_seed),
    )
    lengths = figures.select("source_words", "target_words").to_numpy(order="c", writable=True)
    links = frame["links"] if "links" in frame else pl.repeat("", len(frame), eager=True)
    joints, loose_ends = _shapes(*parsed_links(links), lengths)
    worth = figures["worth"].to_numpy() - 0.9 * joints - 0.3 * loose_ends
    level = np.clip(_LEVELS // 2 + _LEVELS_PER_NAT * worth, 0, _LEVELS - 1).astype(np.uint16)

    is_seeds = figures["of_seed"].to_numpy()
    ranks = np.array([is_seeds, is_seeds & (joints == 0)], np.uint16) * _OF_SEED
    single = figures.with_row_index().filter(pl.col("source_words") == 1)
    best = single.group_by("source").agg(pl.col("index").get(pl.col("likelihood").arg_max()))
    ranks[:, best["index"].to_numpy()] = _LAST_TRANSLATION
    return ranks * _LEVELS + level


@kernel
def _shapes(points: Array, cuts: Array, lengths: Array) -> Array:
    """[2, pairs]: the joints of each, and how many of its four ends are unaligned words.

    At a joint, a pair falls into two shorter ones that stand in the same order on both sides.
    """
    found = np.zeros((2, len(lengths)), np.int32)
    lowest, highest = np.empty(256, np.int64), np.empty(256, np.int64)  # by source position
    for pair in range(len(lengths)):
        words = min(lengths[pair, 0], 256)
        lowest[:words], highest[:words] = 256, -1
        for k in range(cuts[pair], cuts[pair + 1]):
            i, j = points[k, 0], np.int64(points[k, 1])
            lowest[i], highest[i] = min(lowest[i], j), max(highest[i], j)
        ends, reached = (highest[0] < 0) + (highest[words - 1] < 0), -1
        for i in range(words - 2, -1, -1):
            lowest[i] = min(lowest[i], lowest[i + 1])
        for i in range(words):
            found[0, pair] += highest[i] >= 0 and 0 <= reached < lowest[i]
            reached = max(reached, highest[i])
        found[1, pair] = ends + (lowest[0] > 0) + (reached < lengths[pair, 1] - 1)
    return found
