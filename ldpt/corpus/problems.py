"""Problems found in an input. Readers stop at the first error; `ldpt check` lists them all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ldpt.runtime.errors import InputError

FIRST_LINES = 5
Severity = Literal["error", "warning"]


@dataclass(frozen=True, slots=True)
class Problem:
    """One kind of problem in one file. An error stops other commands; a warning does not."""

    kind: str  # a stable name for scripts, listed in docs/inputs.md
    severity: Severity
    path: str
    cause: str  # of the first occurrence
    fix: str
    count: int = 1
    lines: tuple[int, ...] = ()  # the first few, from 1; none if the whole file is meant

    @classmethod
    def of(cls, error: InputError, kind: str = "unreadable") -> "Problem":
        """The problem that an error describes, for a list of problems."""
        lines = () if error.line is None else (error.line,)
        return cls(kind, "error", str(error.path), error.cause, error.fix, lines=lines)

    def as_error(self) -> InputError:
        cause = self.cause
        if self.count > 1:
            cause += f" (the first of {self.count:,}{' such lines' if self.lines else ''})"
        return InputError(self.path, self.lines[0] if self.lines else None, cause, self.fix)

    def __str__(self) -> str:
        return str(self.as_error())


def merged(problems: Iterable[Problem]) -> list[Problem]:
    """One problem for each kind and file, from those of successive blocks."""
    found: dict[tuple[str, str], Problem] = {}
    for problem in problems:
        key = (problem.kind, problem.path)
        if first := found.get(key):
            lines = (first.lines + problem.lines)[:FIRST_LINES]
            problem = replace(first, count=first.count + problem.count, lines=lines)
        found[key] = problem
    return list(found.values())


def stop_at_error(problems: Iterable[Problem]) -> None:
    """Raise the first problem that is an error, if there is one."""
    for problem in problems:
        if problem.severity == "error":
            raise problem.as_error()


def shortened(text: str, limit: int = 40) -> str:
    """A user's text, cut and quoted for a message, with control characters spelt out."""
    return repr(text if len(text) <= limit else text[:limit] + "...")


def listed_lines(lines: Sequence[int]) -> str:
    """The first of some line numbers, for a message: "line 3, 8"."""
    return f"line {', '.join(map(str, lines[:20]))}{', ...' * (len(lines) > 20)}"


def listed(names: Sequence[str]) -> str:
    """The first few of a user's names, quoted for a message."""
    return ", ".join(map(shortened, names[:8])) + (", ..." if len(names) > 8 else "")


class Tally:
    """Counts problems by kind as they are met, and keeps the cause of the first of each.

    `path` may be changed to go on in another file. A problem names the file in which it began.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self._first: dict[str, Problem] = {}
        self._counts: dict[str, int] = {}

    @property
    def problems(self) -> list[Problem]:
        return [replace(first, count=self._counts[kind]) for kind, first in self._first.items()]

    def clear(self) -> None:
        self._first.clear()
        self._counts.clear()

    def error(self, kind: str, line: int | None, cause: str, fix: str) -> None:
        self._add(kind, "error", line, cause, fix, 1)

    def warn(self, kind: str, line: int | None, cause: str, fix: str = "", count: int = 1) -> None:
        self._add(kind, "warning", line, cause, fix, count)

    def _add(
        self, kind: str, severity: Severity, line: int | None, cause: str, fix: str, count: int
    ) -> None:
        if (first := self._first.get(kind)) is None:
            lines = () if line is None else (line,)
            self._first[kind] = Problem(kind, severity, self.path, cause, fix, lines=lines)
        elif line and len(first.lines) < FIRST_LINES and first.path == self.path:
            self._first[kind] = replace(first, lines=(*first.lines, line))
        self._counts[kind] = self._counts.get(kind, 0) + count
