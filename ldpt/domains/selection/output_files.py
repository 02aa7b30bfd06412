"""The files that `select` writes: the chosen pairs, and the figures of every line."""

from pathlib import Path

import numpy as np
import polars as pl

from ldpt.corpus.reading import Corpora
from ldpt.corpus.sentence_weights import blank_tail_places
from ldpt.domains.em.calibration import first_guess, weights_of
from ldpt.domains.selection.ranking import DECIMALS
from ldpt.domains.selection.record_copies import copy_records
from ldpt.domains.selection.subsets import write_subsets
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array

STEM, SCORES, WEIGHTS = "selected", "scores.txt", "weights.txt"
LINES, DROPPED = "lines.txt", "dropped.tsv"
_LEAST_WEIGHT = 1e-6  # Moses and Marian break on a weight of 0


def write_pairs(job: Job, read: Corpora, mix: range, kept: Array, folder: Path) -> list[str]:
    """Write the rows `kept` by side, and as records of each input file. Returns the latter."""
    write_subsets(job, read, mix, {folder / STEM: kept})
    keep, names = np.zeros(len(read.bitext), np.bool_), []
    keep[kept] = True
    for k in mix:
        stem = folder / (STEM if len(mix) == 1 else f"{STEM}-{k + 1}")
        if file := copy_records(read.originals[k], keep[read.rows[k]], stem):
            names.append(file.name)
    return names


def write_line_files(
    read: Corpora, mix: range, scores: Array, kept: Array, faults: pl.DataFrame | None, folder: Path
) -> None:
    """Write each line's score and weight, and the numbers of the kept and of the faulty lines.

    The blank lines at the end of a file have no row, but they count as lines here.
    """
    blanks = blank_tail_places([read.inputs[k] for k in mix])

    def line_of(rows: Array) -> Array:
        return rows + np.searchsorted(blanks, rows, "right") + 1

    present = np.isfinite(scores)
    features = np.where(present, scores, 0)[None].astype(np.float32)
    weights = np.where(present, weights_of(first_guess(1), features)[0], _LEAST_WEIGHT)
    if faults is not None:
        weights[faults["row"].to_numpy()] = _LEAST_WEIGHT
        dropped = pl.DataFrame(
            {"line": line_of(faults["row"].to_numpy()), "fault": faults["fault"]}
        )
        dropped.write_csv(folder / DROPPED, separator="\t")
    for name, values in (
        (SCORES, np.insert(scores, blanks, -np.inf)),
        (WEIGHTS, np.insert(weights, blanks, _LEAST_WEIGHT)),
        (LINES, line_of(np.sort(kept))),
    ):
        pl.DataFrame([values]).write_csv(
            folder / name, include_header=False, float_precision=DECIMALS
        )
