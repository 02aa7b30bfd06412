"""Writing chosen pairs of several corpora, read without their links, as corpora of their own."""

from collections.abc import Mapping
from itertools import compress
from pathlib import Path

import numpy as np

from ldpt.corpus.reading import Corpora
from ldpt.runtime.errors import InputError
from ldpt.runtime.files import atomic_file, join_files
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.lines import read_blocks
from ldpt.runtime.progress import log


def write_subsets(job: Job, read: Corpora, corpora: range, subsets: Mapping[Path, Array]) -> None:
    """Write each stem's rows: the user's own lines in their order, with links if all have them."""
    for index in corpora:
        _check_links(read, index)
    if len({read.originals[index].links is None for index in corpora}) > 1:
        log.warning("Only some of the corpora have links, so none are written.")
    for stem, rows in subsets.items():
        keep, scratch = np.zeros(len(read.bitext), np.bool_), job.fresh_folder("subset")
        keep[rows] = True
        parts = [write_kept(read, k, keep[read.rows[k]], scratch / str(k)) for k in corpora]
        for files in zip(*parts, strict=False):
            suffix = files[0].name.partition(".")[2]
            join_files(files, stem.with_name(f"{stem.name}.{suffix}"))


def write_kept(corpora: Corpora, index: int, keep: Array, stem: Path) -> list[Path]:
    """Write the rows of one corpus that `keep` marks as STEM.es, STEM.en and, if given, STEM.align.

    The text is the user's own, before any preprocessing. Call it while the job is running.
    """
    written = []
    for role, column in corpora.originals[index].present().items():
        suffix = "align" if role == "links" else getattr(corpora.options, role) or role
        written.append(stem.with_name(f"{stem.name}.{suffix}"))
        with atomic_file(written[-1]) as draft, draft.open("wb") as sink:
            for line, block in read_blocks(column.path):
                lines = block.split(b"\n")[:-1]
                kept = compress(lines, keep[line - 1 : line - 1 + len(lines)].tolist())
                sink.write(b"\n".join([*kept, b""]))
    return written


def _check_links(read: Corpora, index: int) -> None:
    """Links are copied unparsed, so nothing has counted them yet."""
    if not (column := read.originals[index].links):
        return
    lines, total, filled = len(read.rows[index]), 0, 0
    for block in column.blocks():
        if text := block.text.rstrip():
            filled = total + text.count(b"\n") + 1
        total += block.text.count(b"\n")
    if not filled <= lines <= total:
        raise InputError(
            column.name,
            None,
            f"it has {total:,} lines, but the text has {lines:,}",
            "Align the text again, or remove this file: selection needs no links.",
        )
