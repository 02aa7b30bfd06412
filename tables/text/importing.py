"""Reading Moses tables into the store, and sorting them if need be, in bounded memory."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from io import BytesIO
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ldpt.runtime.errors import InputError
from ldpt.runtime.jobs import Job
from ldpt.runtime.progress import log
from ldpt.tables.buckets import Shuffle, write_sorted
from ldpt.tables.layout import WORD_SCORES, LineLayout
from ldpt.tables.merge.ranges import Range, detached, source_order
from ldpt.tables.parts import compressed_lines, line_order, part_files, write_part, write_text
from ldpt.tables.text import score_order
from ldpt.tables.text.parsing import (
    LineProblem,
    TableForm,
    TableReader,
    read_word_table,
    stop_if_fatal,
    warn_of,
)
from ldpt.tables.text.word_tables import WORD_FILES

_SORTED_ROWS, _WORD_ROWS = 200_000, 1_000_000  # what one task holds
_SAMPLE_STEP = 500
_BLOCKS_PER_RUN = 4


class _StoredBlock(NamedTuple):
    """What was found in one block of a table's lines."""

    rows: int
    first_line: int
    keys: tuple[str, ...]  # of the first and the last row
    disorder: int | None  # the first line that sorts before the line above it
    zeros: int
    negatives: int
    skipped: list[LineProblem]


def store_table(
    job: Job, reader: TableReader, folder: Path, text: Path | None = None
) -> tuple[LineLayout, int]:
    """Store a phrase or reordering table in `folder`, and print it to the file `text`, if given.

    Returns its layout and its entries.
    """
    first = next(reader.blocks)
    form = _with_guessed_names(reader.form, first)
    if cause := score_order.wrong_score_order(form, first):
        log.warning("%s: %s. %s", form.path, cause, score_order.FIX)
    task, blocks = partial(_store_block, form, folder, text is not None), list[_StoredBlock]()
    items = enumerate(chain([first], reader.blocks))
    with text.open("wb") if text else BytesIO() as sink:
        for block, printed in job.map(f"Reading {form.path.name}", task, items):
            blocks.append(block)
            sink.write(printed)
    warn_of(problem for block in blocks for problem in block.skipped)
    blocks = [block for block in blocks if block.rows]
    if not blocks:
        raise InputError(form.path, None, "the table has no entry", "Check the step that wrote it.")

    if zeros := sum(block.zeros for block in blocks):
        log.warning("%s: %s lines have a score of 0, for Moses a log of -100.", form.path, zeros)
    if negatives := sum(block.negatives for block in blocks):
        log.warning("%s: %s lines have a negative score; Moses drops them.", form.path, negatives)
    disorder = [block.disorder for block in blocks if block.disorder]
    disorder += [later.first_line for b, later in pairwise(blocks) if later.keys[0] < b.keys[1]]
    if disorder:
        log.warning(
            "%s:%s: the table is not in byte order, which Moses's binarisers need. Sorting it.",
            form.path,
            min(disorder),
        )
        _sort(job, folder)
        if text:
            write_text(job, folder, form.layout, text)
    return form.layout, sum(block.rows for block in blocks)


def _with_guessed_names(form: TableForm, block: tuple[int, bytes]) -> TableForm:
    """Name the scores of a table with fewer than four: p(e|f) sums to 1 for a source phrase."""
    if form.scores[0] != "score_1":
        return form
    sums = form.parse(*block)[0].group_by("source").agg(pl.col(form.scores[:2]).cast(float).sum())
    fits = [(round(s.sum(), 3), k) for k, s in enumerate(sums.drop("source")) if (s < 1.01).all()]
    if not fits:
        return form
    names = (("p_e_given_f", "lex_e_given_f"), ("p_f_given_e", "p_e_given_f"))[max(fits)[1]]
    scores = (*names, *form.scores[2:])[: len(form.scores)]
    log.info("%s: by their sums, the scores are %s.", form.path, ", ".join(scores))
    return replace(form, scores=scores)


def _store_block(
    form: TableForm, folder: Path, prints: bool, item: tuple[int, tuple[int, bytes]]
) -> tuple[_StoredBlock, bytes]:
    """Parse a numbered block and store it as a part. If `prints`, also return its gzipped lines."""
    frame, problems = form.parse(*item[1])
    stop_if_fatal(problems)
    if frame.is_empty():
        return _StoredBlock(0, 0, (), None, 0, 0, problems), b""
    part = frame.drop("line").to_arrow()
    write_part(part, folder, item[0])
    keys, lines = frame.select(line_order()).to_series(), frame["line"]
    least = frame.select(pl.min_horizontal(form.scores)).to_series()
    disorder = next(iter(lines[1:].filter(keys[1:] < keys[:-1])), None)
    block = _StoredBlock(
        len(frame),
        lines[0],
        (keys[0], keys[-1]),
        disorder,
        int((least == 0).sum()),
        int((least < 0).sum()),
        problems,
    )
    return block, compressed_lines(part, form.layout) if prints else b""


def _sort(job: Job, folder: Path) -> None:
    """Sort a stored table: cut runs of parts at the same source phrases, then sort each range."""
    parts, scratch = part_files(folder), job.fresh_folder("sorting")
    bounds = _bounds(job, parts, _SORTED_ROWS)
    runs = [
        parts[start : start + _BLOCKS_PER_RUN] for start in range(0, len(parts), _BLOCKS_PER_RUN)
    ]
    scattered = Shuffle(scratch, len(runs))
    job.run(
        "Sorting", partial(_scatter, bounds), [(scattered.file(k), r) for k, r in enumerate(runs)]
    )
    for part in parts:
        part.unlink()
    scattered.merge_pieces(job)
    job.run("Merging", partial(_gather, scattered, folder), range(len(bounds) + 1))
    job.discard("sorting")


def _bounds(job: Job, parts: list[Path], rows: int) -> list[str]:
    """Keys of source phrases that have about `rows` rows between them, found from a sample."""
    sample, step = pl.concat(job.map("Sampling", _sample, parts)).sort(), rows // _SAMPLE_STEP
    return sample[step::step].unique(maintain_order=True).to_list()


def _sample(part: Path) -> pl.Series:
    sources = pl.read_parquet(part, columns=["source"], glob=False).gather_every(_SAMPLE_STEP)
    return detached(sources.select(source_order())).to_series()


def _scatter(bounds: list[str], run: tuple[Path, list[Path]]) -> None:
    frame = pl.read_parquet(run[1], glob=False).sort(line_order(), maintain_order=True)
    cuts = (
        frame.select(source_order()).to_series().search_sorted(pl.Series(bounds, dtype=pl.String))
    )
    pieces = [frame[start:stop].serialize() for start, stop in pairwise([0, *cuts, len(frame)])]
    starts = np.cumsum([0, *map(len, pieces)])
    write_sorted(run[0], np.frombuffer(b"".join(pieces), np.uint8), starts)


def _gather(runs: Shuffle, folder: Path, number: int) -> None:
    data, starts = runs.read_pieces(number, np.uint8)
    pieces = (pl.DataFrame.deserialize(data[a:b].tobytes()) for a, b in pairwise(starts))
    write_part(pl.concat(pieces).sort(line_order(), maintain_order=True), folder, number)


def store_lexicon(job: Job, files: Mapping[str, Path], folder: Path) -> None:
    """Store word tables, named as in `WORD_FILES`, as one lexicon. A missing figure is null."""
    scratch = job.fresh_folder("word-tables")
    schema = {"source": pl.String, "target": pl.String, "count": pl.Float64}
    blank = pl.DataFrame(schema=schema | dict.fromkeys(WORD_SCORES, pl.Float32))
    blank = blank.with_columns(
        pl.lit(None, pl.Float64).alias(WORD_FILES[name][3]) for name in files if "counts" in name
    )
    frames = (frame for name, path in files.items() for frame in _word_frames(name, path))
    for number, frame in enumerate(chain([blank], frames)):
        write_part(pl.concat([blank, frame], how="diagonal"), scratch, number)
    parts = part_files(scratch)
    bounds = ["", *_bounds(job, parts, _WORD_ROWS), None]
    job.run("Joining words", partial(_join_words, parts, folder), [*enumerate(pairwise(bounds))])
    job.discard("word-tables")


def _word_frames(name: str, path: Path) -> Iterator[pl.DataFrame]:
    frames = (frame for frame in read_word_table(path, WORD_FILES[name]) if len(frame))
    if (first := next(frames, None)) is None:
        raise InputError(path, None, "the word table is empty", "Write it again, or remove it.")
    return chain([first], frames)


def _join_words(parts: list[Path], folder: Path, item: tuple[int, tuple[Any, Any]]) -> None:
    number, (low, high) = item
    inside = Range(number, low, high, {}).holds
    rows = pl.concat(detached(pl.read_parquet(part, glob=False).filter(inside)) for part in parts)
    joined = rows.group_by("source", "target").agg(pl.all().drop_nulls().last())
    write_part(joined.sort(line_order()), folder, number)
