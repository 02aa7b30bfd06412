"""A corpus as up to three files with one line for each pair, whatever form it came in."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ldpt.bitext import mapped
from ldpt.corpus.problems import FIRST_LINES, Problem, Severity
from ldpt.runtime.kernels import Array
from ldpt.runtime.lines import read_blocks

ROLES = ("source", "target", "links")  # links: the word alignment
_BLOCK_BYTES = 1 << 22


@dataclass(frozen=True, slots=True)
class LineFile:
    """The source text, the target text or the word alignment of a corpus. A row is a line of it."""

    path: Path  # the user's file, or a scratch file made from it
    name: str  # the user's file or folder, for messages
    numbering: Path | None = None  # int64 [rows]: the line on which each row's record starts
    parts: tuple[tuple[int, str], ...] = ()  # for a folder: its files, each after its first row

    def blocks(self, size: int = _BLOCK_BYTES) -> Iterator["Block"]:
        for line, text in read_blocks(self.path, size):
            yield Block(self, line - 1, text)

    def line_numbers(self, rows: Array) -> Array:
        """The line in the user's file of each row; its number in a format without lines."""
        return mapped(self.numbering, np.int64)[rows] if self.numbering else rows + 1

    def file_of(self, row: int) -> str:
        """The user's file from which a row came."""
        if not self.parts:
            return self.name
        return self.parts[bisect_right(self.parts, row, key=lambda part: part[0]) - 1][1]

    def problem(self, kind: str, severity: Severity, rows: Array, cause: str, fix: str) -> Problem:
        """A problem of these rows, which count from 0 and ascend. It names the first one's file."""
        name = self.file_of(rows[0])
        first = np.array([row for row in rows[:FIRST_LINES] if self.file_of(row) == name])
        lines = tuple(self.line_numbers(first).tolist())
        return Problem(kind, severity, name, cause, fix, len(rows), lines)

    def text_of(self, row: int) -> str:
        """The text of one row. The file is read up to it."""
        block = next(b for b in self.blocks() if row < b.first_row + b.text.count(b"\n"))
        return block.line(row - block.first_row)


@dataclass(frozen=True, slots=True)
class Block:
    """Whole lines of a `LineFile`, each with its newline."""

    file: LineFile
    first_row: int
    text: bytes

    def line(self, index: int) -> str:
        """The line with this index in the block, from 0."""
        return self.text.split(b"\n", index + 1)[index].decode()


@dataclass(frozen=True, slots=True)
class CorpusLines:
    """The line files of one corpus, and what its reader found."""

    name: str
    source: LineFile
    target: LineFile | None
    links: LineFile | None
    format: str = "stem"  # or "folder", "memory" or the name of a format in `formats.FORMATS`
    description: str = ""  # the columns and languages that were chosen
    left_out: Path | None = None  # bool [rows]: the units that are no translations
    skipped: tuple[Problem, ...] = ()  # why they are not
    continues: Path | None = None  # bool [rows]: the further pairs of a record that has several
    languages: Sequence[str | None] = (None, None)  # as the corpus itself states them

    def present(self) -> dict[str, LineFile]:
        """The files that the corpus has, by role."""
        return {role: file for role in ROLES if (file := getattr(self, role))}

    def as_json(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self), default=str))

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "CorpusLines":
        def line_file(f: dict[str, Any]) -> LineFile:
            numbering, parts = f["numbering"] and Path(f["numbering"]), map(tuple, f["parts"])
            return LineFile(Path(f["path"]), f["name"], numbering, tuple(parts))

        converted: dict[str, Any] = {
            role: fields[role] and line_file(fields[role]) for role in ROLES
        }
        converted |= {
            key: Path(fields[key]) for key in ("left_out", "continues") if fields.get(key)
        }
        problems = (Problem(**p | {"lines": tuple(p["lines"])}) for p in fields["skipped"])
        converted["skipped"] = tuple(problems)
        return cls(**fields | converted)
