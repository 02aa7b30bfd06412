"""Leaving out the pairs that a model has already: from new text, and from a dev set."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from ldpt.bitext import Bitext
from ldpt.corpus.reading import Corpora
from ldpt.corpus.word_ids import offsets_of
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array

KNOWN = "known"  # the kind under which a manifest counts these skipped pairs


def without_pairs(job: Job, read: Corpora, known: Array, stage: str) -> Corpora:
    """The corpora with the pairs that `known` [rows] marks as skipped ones."""
    if not (known := known & read.kept).any():
        return read
    job.stage(stage, lambda folder: _write_without(read.bitext, known, folder))
    inputs = []
    for record, rows in zip(read.inputs, read.rows, strict=True):
        count = int(known[rows.start : rows.stop].sum())
        skipped = record.get("skipped", {}) | {KNOWN: count}
        changes = {"pairs": record["pairs"] - count, "skipped": skipped}
        inputs.append(record | changes if count else record)
    return replace(read, bitext=Bitext(job.folder / stage), inputs=inputs)


def _write_without(bitext: Bitext, emptied: Array, folder: Path) -> None:
    """The rows before the first emptied one, which are the mix, go from file to file."""
    first = int(emptied.argmax())
    for name, values, offsets in (
        ("source.tokens", bitext.source.tokens, bitext.source.offsets),
        ("target.tokens", bitext.target.tokens, bitext.target.offsets),
        ("links.points", bitext.alignment_points, bitext.alignment_offsets),
    ):
        lengths, (head, tail) = np.diff(offsets), np.split(values, [offsets[first]])
        with (folder / name).open("wb") as sink:
            head.tofile(sink)
            tail[np.repeat(~emptied[first:], lengths[first:])].tofile(sink)
        offsets_of(lengths * ~emptied).tofile((folder / name).with_suffix(".offsets"))
    for name in ("source.words", "target.words"):
        shutil.copyfile(bitext.folder / name, folder / name)
