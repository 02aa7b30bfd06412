"""Leaving out the pairs that a model has already: from new text, and from a dev set."""

import shutil
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, Union

import numpy as np

from ldpt.bitext import Bitext
from ldpt.corpus.reading import Corpora
from ldpt.corpus.sentence_search import pair_hashes
from ldpt.corpus.word_ids import offsets_of
from ldpt.runtime.errors import InputError
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import log

if TYPE_CHECKING:  # `ldpt nnjm` never loads it
    import polars as pl

Pairs: TypeAlias = Union[int, "pl.LazyFrame"]  # a corpus's number among those read, or stored text

KNOWN = "known"  # the kind under which a manifest counts these skipped pairs
_LABEL_WORDS = 7  # a pair with no more source words may be in any general corpus by chance
_ENOUGH_PAIRS = 50


class TrainingText(NamedTuple):
    """What a system is made from."""

    seed: Sequence[Pairs] = ()
    mix: Sequence[Pairs] = ()
    checksums: Collection[str] = ()  # of training files whose text is not stored


def held_out_only(job: Job, read: Corpora, dev: int, *systems: TrainingText) -> Corpora:
    """The corpora without those pairs of the dev set, number `dev`, that the systems have learnt.

    These are the pairs of a seed, and the longer pairs of a mix. Whatever is fitted on them learns
    to trust memorised text. A short pair of the mix stays, since new text has such pairs too.
    """
    rows, known = read.rows[dev], np.zeros(len(read.bitext), np.bool_)
    span = slice(rows.start, rows.stop)
    lengths = np.diff(read.bitext.source.offsets[rows.start : rows.stop + 1])
    files = {file["sha256"] for file in read.inputs[dev]["files"]}
    for seed, mix, checksums in systems:
        known[span] |= bool(files) and files <= {*checksums} and lengths > 0
        known[span] |= _found_in(seed, read, rows) & (lengths > 0)
        known[span] |= _found_in(mix, read, rows) & (lengths > _LABEL_WORDS)
    if not len(found := np.flatnonzero(known[span])):
        return read
    left, file = read.inputs[dev]["pairs"] - len(found), read.originals[dev].source
    if left < min(len(found), _ENOUGH_PAIRS):
        raise InputError(
            file.file_of(found[0]),
            int(file.line_numbers(found)[0]),
            f"{len(found):,} pairs of the dev set are in the training text, which leaves {left:,}",
            "Give a dev set that is neither in the seed nor in the mix, or take it out of them.",
        )
    cause = "left out of the dev set: this pair is in the training text"
    log.warning("%s", file.problem(KNOWN, "warning", found, cause, ""))
    return without_pairs(job, read, known, f"dev-{dev}")


def not_among(bitext: Bitext, rows: Array, seed: Array, mix: range) -> Array:
    """Those of the rows that other rows do not repeat, by the rule of `held_out_only`."""
    hashes = pair_hashes(bitext)
    is_long = np.diff(bitext.source.offsets)[rows] > _LABEL_WORDS
    in_mix = np.isin(hashes[rows], hashes[mix.start : mix.stop]) & is_long
    return rows[~(in_mix | np.isin(hashes[rows], hashes[seed]))]


def _found_in(corpora: Sequence[Pairs], read: Corpora, rows: range) -> Array:
    """[rows]: whether one of the corpora has the same tokens on both sides."""
    found = np.zeros(len(rows), np.bool_)
    hashes = pair_hashes(read.bitext) if any(isinstance(c, int) for c in corpora) else found
    for corpus in corpora:
        if isinstance(corpus, int):
            span = read.rows[corpus]
            found |= np.isin(hashes[rows.start : rows.stop], hashes[span.start : span.stop])
        else:
            found[_stored_in(corpus, read.bitext, rows)] = True
    return found


def _stored_in(frame: "pl.LazyFrame", bitext: Bitext, rows: range) -> Array:
    """The places in `rows` of the pairs that a model's frame has."""
    import polars as pl

    from ldpt.corpus.bitext_as_text import sentences_of

    sides = {"source": bitext.source, "target": bitext.target}
    pairs = pl.LazyFrame({name: sentences_of(s, rows).list.join(" ") for name, s in sides.items()})
    met = frame.select(*sides).join(pairs.with_row_index(), list(sides)).select("index")
    return met.collect(engine="streaming")["index"].to_numpy()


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
