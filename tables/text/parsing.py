"""Moses text to frames: phrase, reordering and word tables, in blocks of bounded size.

A frame of a phrase or reordering table has the columns line, source, target and the scores; links
and counts if the table has them; and tail, the rest of each line verbatim (see `LineLayout`).
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath, find_file
from ldpt.runtime.inventory import warn_if_changed
from ldpt.runtime.kernels import Array
from ldpt.runtime.lines import read_blocks
from ldpt.runtime.progress import log
from ldpt.tables.layout import COUNTS, PHRASE_SCORES, LineLayout
from ldpt.tables.text import scanning

MAX_SCORES = 100
_SAMPLE_LINES = 1000  # the lines that decide whether links and counts are read or left in the tail
_WORD_BLOCK_BYTES = 1 << 21  # lines are short, and each becomes a list
_FILTER_BITS = 24

_BINARY_FILES = {
    ".minphr": "compact phrase table",
    ".minlexr": "compact reordering table",
    ".binphr.idx": "binary phrase table",
    ".binlexr.idx": "binary reordering table",
}
_BINARY_FOLDERS = {"probing_hash.dat": "ProbingPT table", "Source.dat": "OnDisk table"}

_LINE = "A line must read: source ||| target ||| scores [||| links [||| counts]]"
_SKIPPED = (scanning.BLANK, scanning.NO_SOURCE)
_FAULTS = {
    scanning.BLANK: ("the line is blank", "Remove it before giving this table to Moses."),
    scanning.NO_SOURCE: ("the source phrase is empty", "Moses skips such a line too."),
    scanning.FEW_FIELDS: ("the line has fewer than three fields", _LINE),
    scanning.LABEL: (
        "a word in square brackets is a syntax label, so this is a hierarchical or syntax table",
        "Give a phrase-based table. If the brackets are text, escape them as &#91; and &#93;.",
    ),
    scanning.BAD_SCORE: (
        "a score is not a finite number",
        "Write scores such as 0.25 or 1e-05. From a table of about 2008, remove the two fields of "
        "bracketed alignments before the scores.",
    ),
    scanning.SCORE_COUNT: (
        "the line does not have {scores} scores",
        "Every line needs the same number of scores, which is num-features in moses.ini.",
    ),
    scanning.BAD_LINK: (
        "the fourth field does not hold links such as 0-0 1-2",
        "Counts belong in the fifth field: put an empty field of links before them.",
    ),
    scanning.LINK_RANGE: (
        "a link points past the end of its phrase",
        "Links are source-target, and count words from 0.",
    ),
    scanning.BAD_COUNT: (
        "the fifth field is not up to three counts",
        "Write c(target) c(source) c(pair) there, or leave it empty.",
    ),
}


@dataclass(frozen=True, slots=True)
class LineProblem:
    """The lines of a table that share a fault. A fatal fault stops the run; others skip them."""

    fault: int
    first: InputError
    lines: int
    first_lines: tuple[int, ...] = ()  # a few, for `ldpt check`

    @property
    def fatal(self) -> bool:
        return self.fault not in _SKIPPED


@dataclass(frozen=True, slots=True)
class TableForm:
    """Which fields and scores the lines of one table have. It can be handed to a task."""

    path: Path
    scores: tuple[str, ...]
    links: bool
    counts: tuple[str, ...]

    @property
    def layout(self) -> LineLayout:
        return LineLayout(self.scores, self.counts)

    def parse(
        self, line: int, block: bytes, wanted: "SourceFilter | None" = None
    ) -> tuple[pl.DataFrame, list[LineProblem]]:
        """Parse a block from `read_blocks` into its valid lines and the problems of the others."""
        text = np.frombuffer(block, np.uint8)
        starts = _line_starts(text)
        lines = np.arange(line, line + len(starts))
        if wanted is not None:
            likely = wanted.likely(text, starts)
            starts, lines = starts[likely], lines[likely]
        frame, faults = self._scan(text, starts)
        frame = frame.select(pl.Series("line", lines), pl.all())
        problems = []
        if faults.any():
            frame = frame.filter(faults == scanning.SOUND)
            kinds = zip(*np.unique(faults, return_index=True, return_counts=True), strict=True)
            problems = [
                LineProblem(
                    int(fault),
                    self._error(fault, lines[row], block, starts[row]),
                    int(count),
                    tuple(lines[faults == fault][:5].tolist()),
                )
                for fault, row, count in kinds
                if fault != scanning.SOUND
            ]
        return (frame if wanted is None else frame.filter(wanted.exact(frame["source"]))), problems

    def _scan(self, text: Array, starts: Array) -> tuple[pl.DataFrame, Array]:
        rows, scores = len(starts), len(self.scores)
        chars, cuts = np.empty((4, len(text)), np.uint8), np.zeros((4, rows + 1), np.int64)
        numbers = np.empty((scores + len(self.counts), rows), np.float32)
        numbers[scores:] = np.nan
        faults = np.empty(rows, np.uint8)
        fields = 3 + self.links + bool(self.counts)
        scanning.scan_lines(text, starts, fields, scores, chars, cuts, numbers, faults)

        source, target, links, tail = map(_strings, chars, cuts)
        columns = {"source": source, "target": target}
        for name, values in zip(self.scores, numbers, strict=False):
            columns[name] = pl.Series(values)
        if self.links:
            columns["links"] = links
        for name, values in zip(self.counts, numbers[scores:], strict=True):
            columns[name] = pl.Series(values, nan_to_null=True)
        return pl.DataFrame(columns | {"tail": tail}), faults

    def _error(self, fault: int, line: int, block: bytes, start: int) -> InputError:
        cause, fix = _FAULTS[fault]
        cause = cause.format(scores=len(self.scores))
        text = block[start : block.index(b"\n", start)].decode()
        return InputError(self.path, int(line), _quoting(cause, text), fix)


class SourceFilter:
    """A set of source phrases. The lines of other phrases are skipped by hash, without parsing."""

    def __init__(self, sources: Collection[str]) -> None:
        phrases = pl.Series(sources if isinstance(sources, pl.Series) else list(sources))
        phrases = phrases.cast(pl.String)
        self._phrases = phrases.gather(phrases.hash().arg_sort())
        self._hashes = self._phrases.hash().to_numpy()
        text = np.frombuffer((phrases.str.join("\n").item() + "\n").encode(), np.uint8)
        self._seen, self._hashed = np.zeros((2, 1 << _FILTER_BITS), np.bool_)
        self._hashed[self._hashes >> (64 - _FILTER_BITS)] = True
        self._seen[self._slots(text, _line_starts(text))] = True

    def likely(self, text: Array, starts: Array) -> Array:
        """Whether each line may have a wanted source phrase. A few unwanted lines pass too."""
        return self._seen[self._slots(text, starts)]

    def exact(self, sources: pl.Series) -> pl.Series:
        """Whether each phrase is in the set. `is_in` would index the set again for each block."""
        hashes, found = sources.hash().to_numpy(), np.zeros(len(sources), np.bool_)
        rows = np.flatnonzero(self._hashed[hashes >> (64 - _FILTER_BITS)])
        places = np.searchsorted(self._hashes[:-1], hashes[rows])
        found[rows] = sources.gather(rows) == self._phrases.gather(places)
        return pl.Series(found)

    @staticmethod
    def _slots(text: Array, starts: Array) -> Array:
        hashes = np.empty(len(starts), np.uint32)
        scanning.hash_sources(text, starts, hashes)
        return hashes & ((1 << _FILTER_BITS) - 1)


class TableReader:
    """A phrase or reordering table, plain or compressed. It is read once, so it may be a pipe.

    `scores` names the score columns, and so fixes their number. By default the first line gives
    the number, and `score_names` the names.
    """

    def __init__(self, path: StrPath, scores: Sequence[str] | None = None) -> None:
        path = find_table(path)
        warn_if_changed(path, read=False)  # gzip finds other damage, but no cut between members
        blocks = read_blocks(path)
        first = next((block for block in blocks if block[1].strip()), None)
        if first is None:
            raise InputError(path, None, "the table is empty", "Check the step that wrote it.")
        self.form = _form(path, *first, scores)
        self.blocks: Iterator[tuple[int, bytes]] = chain([first], blocks)

    def frames(self, sources: Collection[str] | None = None) -> Iterator[pl.DataFrame]:
        """Yield the rows in file order; with `sources`, only those of these source phrases."""
        wanted = None if sources is None else SourceFilter(sources)
        skipped: list[LineProblem] = []
        for line, block in self.blocks:
            frame, problems = self.form.parse(line, block, wanted)
            skipped += stop_if_fatal(problems)
            yield frame
        warn_of(skipped)

    def problems(self) -> list[LineProblem]:
        """Read to the end without stopping at a bad line, and list each kind of fault."""
        return merged(p for line, block in self.blocks for p in self.form.parse(line, block)[1])


def score_names(count: int) -> tuple[str, ...]:
    """Name the scores: Moses's four, then score_5 and so on. Fewer than four are only numbered."""
    known = PHRASE_SCORES if count >= len(PHRASE_SCORES) else ()
    return (*known, *(f"score_{number}" for number in range(len(known) + 1, count + 1)))


def find_table(path: StrPath) -> Path:
    """The text table at `path`, perhaps with .gz added. A binarised one is refused by name."""
    given = Path(path)
    file = find_file(given)
    kinds = [
        kind
        for suffix, kind in _BINARY_FILES.items()
        if given.name.endswith(suffix) or (file is None and Path(f"{given}{suffix}").exists())
    ]
    kinds += [kind for name, kind in _BINARY_FOLDERS.items() if (given / name).exists()]
    if kinds:
        raise InputError(
            path,
            None,
            f"this is a binarised table (Moses's {kinds[0]}), which cannot be read",
            "Give the text table that it was made from, such as model/phrase-table.gz.",
        )
    if file is None and given.is_dir():
        fix = "Give the file, or the folder that holds it."
        raise InputError(path, None, "this folder has no moses.ini and no phrase-table.gz", fix)
    if file is None:
        raise InputError(path, None, "there is no such table", "Check the path.")
    return file


def merged(problems: Iterable[LineProblem]) -> list[LineProblem]:
    """Join the problems of each kind into one, in the order of their first lines."""
    kinds: dict[int, LineProblem] = {}
    for problem in sorted(problems, key=lambda problem: problem.first.line or 0):
        known = kinds.get(problem.fault)
        kinds[problem.fault] = (
            replace(known, lines=known.lines + problem.lines) if known else problem
        )
    return list(kinds.values())


def stop_if_fatal(problems: list[LineProblem]) -> list[LineProblem]:
    """Raise the error of the earliest fatal problem. If there is none, return the problems."""
    for problem in merged(problems):
        if problem.fatal:
            raise problem.first
    return problems


def warn_of(skipped: Iterable[LineProblem]) -> None:
    """Warn of the skipped lines, once for each kind of fault."""
    for problem in merged(skipped):
        log.warning("skipped %s line(s) like %s", f"{problem.lines:,}", problem.first)


def read_word_table(path: StrPath, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Yield a table of two words and some numbers a line, under these names.

    Numbers are Float32, but counts Float64. `WORD_FILES` has the columns of Moses's files.
    """
    words, numbers = columns[:2], columns[2:]
    types = pl.Schema({n: pl.Float64 if n.startswith("count") else pl.Float32 for n in numbers})
    fields = [
        pl.col("fields").list.get(i, null_on_oob=True).alias(c) for i, c in enumerate(columns)
    ]
    valid = pl.all_horizontal(
        pl.col("fields").list.len() == len(columns), pl.col(numbers).is_between(0, 3e38)
    )
    for line, block in read_blocks(path, _WORD_BLOCK_BYTES):
        frame = (
            pl.DataFrame({"text": pl.Series([block.decode()]).str.split("\n").explode()})
            .with_row_index("line", line)
            .with_columns(fields=pl.col("text").str.extract_all("[^ \t]+"))
            .filter(pl.col("fields").list.len() > 0)
            .with_columns(fields)
            .cast(types, strict=False)
        )
        for bad in frame.filter(~valid.fill_null(False)).head(1).iter_rows(named=True):
            cause = f"the line is not two words and {len(numbers)} number(s) of at least 0"
            raise InputError(
                path,
                bad["line"],
                _quoting(cause, bad["text"]),
                f"A line of this word table must read: {' '.join(columns)}",
            )
        yield frame.select(*words, *numbers)


def _form(path: Path, line: int, block: bytes, scores: Sequence[str] | None) -> TableForm:
    """Find a table's fields and its number of scores from its first lines."""
    lines = block.split(b"\n", _SAMPLE_LINES)[:-1]
    sample = [text.split(b"|||", 5) for text in lines]
    sample = [fields + [b""] * (5 - len(fields)) for fields in sample if len(fields) >= 3]
    if scores is None:
        scores = score_names(
            min(max(len(sample[0][2].split()), 1) if sample else 1, MAX_SCORES + 1)
        )
    if not 0 < len(scores) <= MAX_SCORES:
        raise InputError(
            path,
            line,
            f"a table must have from 1 to {MAX_SCORES} scores a line",
            "Check num-features in moses.ini, and move further scores to the sparse features.",
        )
    found = [fields[4].split() for fields in sample]
    numeric = not b"".join(chain(*found)).strip(b"0123456789.eE+-")
    counts = COUNTS if numeric and 2 <= max(map(len, found), default=0) <= len(COUNTS) else ()
    links = bool(counts) or any(fields[3].strip() for fields in sample)
    return TableForm(path, tuple(scores), links, counts)


def _line_starts(text: Array) -> Array:
    return np.concatenate(([0], np.flatnonzero(text == ord("\n"))[:-1] + 1))


def _strings(chars: Array, cuts: Array) -> pl.Series:
    used = pa.py_buffer(chars[: cuts[-1]].copy())  # a copy, so that the spare room is freed
    return pl.Series(pa.LargeStringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), used))


def _quoting(cause: str, text: str) -> str:
    shown = text if len(text) <= 120 else f"{text[:117]}..."
    return f"{cause}: {shown!r}" if shown.strip() else cause
