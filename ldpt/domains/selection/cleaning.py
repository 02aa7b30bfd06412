"""`select --clean`: finding duplicates, untranslated copies and misaligned pairs.

It needs no word alignment, and no model but the one that it trains on the corpus.
"""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ldpt.bitext import Bitext
from ldpt.corpus.line_files import LineFile
from ldpt.corpus.reading import Corpora
from ldpt.corpus.sentence_search import pair_hashes
from ldpt.domains.em.sentence_sets import with_text
from ldpt.domains.selection.word_translation import Model1, word_sets
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.array_files import load_arrays, save_arrays

FAULTS = ("duplicate", "copy", "misaligned")  # a pair gets the first of these that it has
_COPIED = 0.9  # the share of a pair's words that both sides have, from which it is a copy
_LEAST_FIT = 0.25  # of the corpus's median log ratio per word; unrelated sentences have about 0
_DOUBT = 3.0  # is added to a pair's log ratio, so that one rare word cannot condemn a short pair
_SKEW_COST = 0.5  # per word, times the square of the log ratio of the lengths
_TRAINING_CELLS = 20_000_000  # pairs of a source and a target word; it bounds time and memory
_BATCH_PAIRS = 20_000


def find_faults(job: Job, read: Corpora, ranked: Array, seed: Array) -> pl.DataFrame:
    """The `row` and the `fault` of each faulty pair among the rows `ranked`, in the order of rows.

    The rows `seed` are trusted, and are trained on if they have both sides.
    """
    bitext, folder, rows = read.bitext, job.fresh_folder("cleaning"), np.sort(ranked)
    every = pl.DataFrame(
        {"row": rows, "tokens": pair_hashes(bitext)[rows], "repeats": _repeats(read, rows)}
    )
    # Pairs with the same tokens are judged as one, or each would vouch for the others.
    distinct = rows[every["tokens"].is_first_distinct().to_numpy()]
    every = every.with_columns(first=pl.col("row").first().over("tokens"))
    training = _training_rows(bitext, ranked[np.isin(ranked, distinct)], seed)
    save_arrays(folder / "training", training)
    job.run("Learning word translations", partial(_train, bitext, folder), (0, 1))
    batches = np.split(distinct, range(_BATCH_PAIRS, len(distinct), _BATCH_PAIRS))
    pairs = pl.concat(job.map("Checking pairs", partial(_measure, bitext, folder), batches))

    words, ratio = pl.col("source_words") + pl.col("target_words"), pl.col("log_ratio")
    skew = ((pl.col("source_words") + 1) / (pl.col("target_words") + 1)).log()
    usual = (ratio / words).filter(~pl.col("is_copy")).median().clip(0)
    fit = ratio + _DOUBT - _SKEW_COST * (skew - skew.median()) ** 2 * words
    judged = pairs.select("is_copy", first="row", is_misaligned=fit < _LEAST_FIT * usual * words)
    every = every.join(judged, "first", "left", maintain_order="left")
    conditions = "repeats", "is_copy", "is_misaligned"
    fault = pl.coalesce(pl.when(c).then(pl.lit(f)) for c, f in zip(conditions, FAULTS, strict=True))
    return every.select("row", fault=fault).drop_nulls()


def _repeats(read: Corpora, rows: Array) -> pl.Series:
    """Whether each row has an earlier one's text. Tokens would hide its numbers and addresses."""
    sides: dict[str, list[pl.Series]] = {"source": [], "target": []}
    for lines, span in zip(read.originals, read.rows, strict=True):
        for role, hashes in sides.items() if span.start <= rows[-1] else ():
            hashes.append(_line_hashes(getattr(lines, role))[: len(span)])
    texts = pl.DataFrame({role: pl.concat(hashes).gather(rows) for role, hashes in sides.items()})
    return ~texts.select(pl.struct(pl.all()).is_first_distinct()).to_series()


def _line_hashes(file: LineFile) -> pl.Series:
    """64 bits for each line, whatever the number of blanks between its words."""
    blocks = (pl.Series(block.text.decode().split("\n")[:-1]) for block in file.blocks())
    return pl.concat(b.str.replace_all(r"[ \t]+", " ").str.strip_chars().hash() for b in blocks)


def _cells(bitext: Bitext, rows: Array) -> Array:
    return np.diff(bitext.source.offsets)[rows] * np.diff(bitext.target.offsets)[rows]


def _training_rows(bitext: Bitext, ranked: Array, seed: Array) -> Array:
    """The seed, and then in turn the best pair and a random one, until there is enough text."""
    shuffled = np.random.default_rng(0).permutation(ranked)
    seed = with_text(bitext.target, with_text(bitext.source, seed))
    rows = pl.Series(np.concatenate((seed, np.column_stack((ranked, shuffled)).ravel())))
    wanted = rows.unique(maintain_order=True).to_numpy()
    return np.sort(wanted[np.cumsum(_cells(bitext, wanted)) <= _TRAINING_CELLS])


def _train(bitext: Bitext, folder: Path, direction: int) -> None:
    """Save the model that explains the target (direction 0) or the source (1)."""
    given, explained = (bitext.source, bitext.target)[:: 1 - 2 * direction]
    (rows,) = load_arrays(folder / "training", 1)
    ids = {word: number for number, word in enumerate(explained.words())}
    same = np.array([ids.get(word, -1) for word in given.words()], np.int32)
    sets = word_sets(given, rows, len(same)), word_sets(explained, rows, len(ids))
    original = np.flatnonzero(~_are_copies(*sets, same))
    Model1.trained(sets[0][original], sets[1][original], same).save(folder / f"model-{direction}")


def _are_copies(source: csr_array, target: csr_array, same: Array) -> Array:
    """[pairs]: whether nearly all words of a pair stand on both of its sides."""
    known = np.flatnonzero(same >= 0)
    shared = source[:, known].multiply(target[:, same[known]]).sum(axis=1)
    return shared >= _COPIED * np.maximum(source.sum(axis=1), target.sum(axis=1))


def _measure(bitext: Bitext, folder: Path, rows: Array) -> pl.DataFrame:
    """Each pair's distinct words, and its log ratio under Model 1, summed over the directions."""
    forward, backward = (Model1.load(folder / f"model-{direction}") for direction in (0, 1))
    source = word_sets(bitext.source, rows, len(forward.same))
    target = word_sets(bitext.target, rows, len(backward.same))
    trained_on = np.isin(rows, load_arrays(folder / "training", 1)[0])
    ratios = forward.log_ratios(source, target, trained_on)
    return pl.DataFrame(
        {
            "row": rows,
            "source_words": np.diff(source.indptr),
            "target_words": np.diff(target.indptr),
            "is_copy": _are_copies(source, target, forward.same),
            "log_ratio": ratios + backward.log_ratios(target, source, trained_on),
        }
    )
