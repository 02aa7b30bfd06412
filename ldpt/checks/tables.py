"""Every problem of a phrase or reordering table in Moses's text form."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ldpt.corpus.problems import FIRST_LINES, Problem, merged
from ldpt.moses.system import find_system
from ldpt.runtime.inventory import read_inventory
from ldpt.runtime.jobs import Job
from ldpt.runtime.lines import read_chunks
from ldpt.runtime.progress import log
from ldpt.tables.layout import PHRASE_SCORES
from ldpt.tables.parts import line_order
from ldpt.tables.text import parsing, scanning, score_order

_KINDS = {
    scanning.BLANK: "blank",
    scanning.NO_SOURCE: "blank",
    scanning.FEW_FIELDS: "fields",
    scanning.LABEL: "hierarchical",
    scanning.BAD_SCORE: "score",
    scanning.SCORE_COUNT: "score-count",
    scanning.BAD_LINK: "malformed-link",
    scanning.LINK_RANGE: "link-range",
    scanning.BAD_COUNT: "counts",
}
_DOUBTS = {
    "unsorted": (
        "the line sorts before the one above it",
        "Moses's binarisers need byte order. `ldpt import` sorts the table.",
    ),
    "repeats": ("the phrase pair repeats the one above it", "Keep one of the two lines."),
    "zero": ("a score is 0", "Moses takes its logarithm as -100, which all but bans the entry."),
    "negative": ("a score is negative", "Moses drops the entry silently. Give no logarithms."),
    "no-newline": (
        "the last line has no newline",
        "Add one: Moses silently drops such a line of a reordering table.",
    ),
}


class _CheckedBlock(NamedTuple):
    """What a task found in one block of a table."""

    problems: list[Problem]
    entries: int
    last_line: int
    ends: pl.DataFrame  # the line and sort key of the first and of the last entry


def check_table(job: Job, path: Path, scores: int | None, *, reordering: bool) -> list[Problem]:
    """The problems of a table with so many `scores` a line; by default, as its first line has."""
    reader = parsing.TableReader(path, None if scores is None else parsing.score_names(scores))
    form = reader.form
    first = next(reader.blocks)
    label, task = f"Checking {form.path.name}", partial(_check_block, form)
    blocks = job.run(label, task, chain([first], reader.blocks))
    problems = [problem for block in blocks for problem in block.problems]
    if not reordering and (cause := score_order.wrong_score_order(form, first)):
        problems.append(Problem("score-order", "warning", str(form.path), cause, score_order.FIX))
    for earlier, later in pairwise(block.ends for block in blocks if block.entries):
        problems += _doubts(form.path, _order(pl.concat([earlier[-1:], later[:1]])))
    if not deque(read_chunks(form.path, 1 << 20), maxlen=1)[0].endswith(b"\n"):
        last = pl.DataFrame({"line": [blocks[-1].last_line], "no-newline": [True]})
        problems += _doubts(form.path, last)
    entries = sum(block.entries for block in blocks)
    log.info("%s: %s entries with %s scores.", form.path, f"{entries:,}", len(form.scores))
    problems = merged(sorted(problems, key=lambda problem: problem.lines))
    return problems + (list(_lacking(form)) if entries and not reordering else [])


def check_folder_of_tables(job: Job, folder: Path) -> list[Problem]:
    """The problems of the tables that train-model.perl left in a folder without an ini."""
    system, problems = find_system(folder), []
    for table in system.tables:
        scores = table.scores and len(table.scores)
        problems += check_table(job, table.path, scores or None, reordering=bool(table.reordering))
    return problems + [p for path in system.words.values() for p in check_word_table(path)]


def check_word_table(path: Path) -> list[Problem]:
    """Read lex.f2e, lex.e2f or their counts to the end, or to the first bad line."""
    numbers = ("count", "total") if "counts" in path.name else ("probability",)
    entries = sum(map(len, parsing.read_word_table(path, ("word", "given", *numbers))))
    log.info("%s: %s pairs of words.", path, f"{entries:,}")
    return []


def _check_block(form: parsing.TableForm, block: tuple[int, bytes]) -> _CheckedBlock:
    frame, faults = form.parse(*block)
    problems = [
        Problem(
            _KINDS[fault.fault],
            "error" if fault.fatal else "warning",
            str(form.path),
            fault.first.cause,
            fault.first.fix,
            fault.lines,
            fault.first_lines,
        )
        for fault in faults
    ]
    scores = pl.col(form.scores)
    signs = {"zero": pl.any_horizontal(scores == 0), "negative": pl.any_horizontal(scores < 0)}
    keys = frame.select("line", key=line_order())
    problems += _doubts(form.path, frame.select("line", **signs))
    problems += _doubts(form.path, _order(keys))
    ends = pl.DataFrame(keys[:1].rows() + keys[-1:].rows(), keys.schema, orient="row")  # a copy
    return _CheckedBlock(problems, len(frame), block[0] + block[1].count(b"\n") - 1, ends)


def _order(keys: pl.DataFrame) -> pl.DataFrame:
    key = pl.col("key")
    return keys.select("line", unsorted=key < key.shift(), repeats=key == key.shift())


def _doubts(path: Path, marks: pl.DataFrame) -> Iterator[Problem]:
    """A warning for each Boolean column of `marks`, a key of `_DOUBTS`, that marks some line."""
    for kind in marks.columns[1:]:
        if len(lines := marks.filter(kind)["line"]):
            first = tuple(lines[:FIRST_LINES])
            yield Problem(kind, "warning", str(path), *_DOUBTS[kind], len(lines), first)


def _lacking(form: parsing.TableForm) -> Iterator[Problem]:
    """Warnings about the fields that a table lacks, with the steps that need them."""
    if len(form.scores) == 1 and form.path.name in read_inventory(form.path.parent):
        return  # an export's table of offers
    for kind, lacks, cause, fix in (
        (
            "few-scores",
            len(form.scores) < len(PHRASE_SCORES),
            f"the table has {len(form.scores)} of Moses's four scores",
            "ldpt tells which from their sums, and adapts only those that it knows.",
        ),
        (
            "no-links",
            not form.links,
            "the table has no word alignments",
            "Adapting its lexical weights needs them, and so do joint models when decoding.",
        ),
        (
            "no-counts",
            not form.counts,
            "the table has no counts",
            "Smoothing and instance weighting need them.",
        ),
    ):
        if lacks:
            yield Problem(kind, "warning", str(form.path), cause, fix)
