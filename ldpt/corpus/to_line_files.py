"""Gives any corpus as `CorpusLines`. A stem is such files already; other forms go to scratch."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ldpt.corpus.finding_files import locate, missing_side
from ldpt.corpus.formats.shared.units import Unit
from ldpt.corpus.line_files import ROLES, CorpusLines, LineFile
from ldpt.corpus.message_cleaning import cleaned
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.problems import Problem
from ldpt.corpus.stored_units import UnitReader
from ldpt.runtime.errors import InputError
from ldpt.runtime.progress import log

_BATCH_UNITS, _BATCH_CHARACTERS = 1_000, 1 << 22


def unpack(
    corpus: Corpus,
    number: int,
    options: CorpusOptions,
    scratch: Path,
    *,
    source_only: bool = False,
    keeps_drafts: bool = False,
    stand_ins: Mapping[Path, Path] | None = None,
) -> tuple[CorpusLines, list[Problem]]:
    """The line files of the corpus with this number from 0, and its errors and changes so far.

    The units that its reader left out are in `CorpusLines.skipped`. `stand_ins` are files to read
    in place of some of the user's.
    """
    stand_ins = stand_ins or {}
    if isinstance(corpus, str | os.PathLike) and "pairs" not in (files := locate(corpus, options)):
        if "target" not in files and not source_only:
            raise missing_side(str(corpus), options.target)
        found = {role: LineFile(stand_ins.get(p, p), str(p)) for role, p in files.items()}
        links = found.get("links") if "target" in found else None
        description = ", ".join(f"{role}: {path}" for role, path in files.items())
        lines = CorpusLines(str(corpus), found["source"], found.get("target"), links)
        return replace(lines, description=description), []

    folder = scratch / str(number)
    folder.mkdir()
    reader = UnitReader(
        corpus,
        options,
        folder,
        number=number,
        source_only=source_only,
        keeps_drafts=keeps_drafts,
        stand_ins=stand_ins,
    )
    while True:
        written = _write(reader, folder)
        if reader.finish():
            return _line_files(reader, written, folder, source_only), reader.notes.problems


@dataclass(slots=True)
class _Written:
    """What one pass over a corpus wrote."""

    rows: int = 0
    files: list[tuple[int, str]] = field(default_factory=list)  # each with its first row
    has_target: bool = False
    with_links: set[str] = field(default_factory=set)  # the files that have a word alignment
    with_text: set[str] = field(default_factory=set)


def _write(reader: UnitReader, folder: Path) -> _Written:
    """Write a line for each unit to each role's file. A line break in a text becomes a blank."""
    written = _Written()
    with ExitStack() as stack:
        names = ("lines", "left-out", "continues", *ROLES)
        sinks = {name: stack.enter_context((folder / name).open("wb")) for name in names}
        for name, units in reader.parts(cleaned):
            written.files.append((written.rows, name))
            for batch in _batches(units):
                lines, sources, targets, links, *_, reasons, continues, _ = zip(*batch, strict=True)
                sinks["lines"].write(np.array(lines, np.int64).data)
                sinks["left-out"].write(bytes(map(bool, reasons)))
                sinks["continues"].write(bytes(continues))
                for role, texts in zip(ROLES, (sources, targets, links), strict=True):
                    sinks[role].write(_encoded(name, lines, texts))
                written.rows += len(batch)
                if any(targets):
                    written.has_target = True
                    written.with_text.add(name)
                if links.count(None) < len(links):
                    written.with_links.add(name)
    return written


def _batches(units: Iterator[Unit]) -> Iterator[list[Unit]]:
    batch, size = [], 0
    for unit in units:
        batch.append(unit)
        size += len(unit[1]) + len(unit[2] or "")
        if size > _BATCH_CHARACTERS or len(batch) == _BATCH_UNITS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _encoded(name: str, lines: Sequence[int], texts: Sequence[str | None]) -> bytes:
    if not any(texts):
        return b"\n" * len(texts)
    filled = [text or "" for text in texts]
    joined = "\n".join(filled) + "\n"
    if joined.count("\n") > len(texts):
        joined = "".join([text.replace("\r\n", " ").replace("\n", " ") + "\n" for text in filled])
    try:
        return joined.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            name,
            lines[joined.count("\n", 0, error.start)],
            f"U+{ord(joined[error.start]):04X} is half of a surrogate pair, not a character",
            "Repair or remove it. The text was probably cut in the middle of an emoji.",
        ) from None


def _line_files(
    reader: UnitReader, written: _Written, folder: Path, source_only: bool
) -> CorpusLines:
    is_folder = reader.format == "folder"
    name, parts = (reader.name, tuple(written.files)) if is_folder else (written.files[0][1], ())
    source, target, links = (LineFile(folder / r, name, folder / "lines", parts) for r in ROLES)
    lines = CorpusLines(reader.name, source, None, None, reader.format, reader.description)
    stated = [next(iter(reader.languages.labels_of(side)), None) for side in (0, 1)]
    lines = replace(lines, continues=folder / "continues", languages=stated)
    skipped = tuple(reader.skipped.problems)
    if source_only and not written.has_target:
        # A draft translation does not spoil its source.
        return replace(lines, skipped=tuple(p for p in skipped if p.kind == "title"))
    has_links = bool(written.with_links) and written.with_text <= written.with_links
    if written.with_links and not has_links:
        log.info("%s: only some of its files have a word alignment, so none is used.", name)
    return replace(
        lines,
        target=target,
        links=links if has_links else None,
        left_out=folder / "left-out",
        skipped=skipped,
    )
