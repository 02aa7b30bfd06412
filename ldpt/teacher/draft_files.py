"""Reading the drafts that a user gives, line for line with a source text."""

from collections.abc import Iterable
from os import PathLike

from ldpt.decode.texts import checked_lines
from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath
from ldpt.runtime.lines import read_lines

Drafts = StrPath | Iterable[str]  # a file, or its lines


def files_of(drafts: Drafts | None) -> list[StrPath]:
    return [drafts] if isinstance(drafts, str | PathLike) else []


def read_drafts(drafts: Drafts, count: int, source: StrPath) -> list[str]:
    """One draft for each of the `count` sentences of `source`. A blank one stands for none."""
    name = drafts if isinstance(drafts, str | PathLike) else "drafts"
    lines = read_lines(drafts) if isinstance(drafts, str | PathLike) else drafts
    found = [line.rstrip("\r\n") for line in checked_lines(lines, name)]
    if len(found) < count or any(map(str.strip, found[count:])):
        cause = f"it has {len(found):,} lines, but {source} has {count:,} sentences"
        raise InputError(name, None, cause, "Give one draft for each, in the same order.")
    return found[:count]
