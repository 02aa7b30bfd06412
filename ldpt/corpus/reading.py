"""The one way from a user's corpora to a `Bitext`."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ldpt.bitext import Bitext, Side
from ldpt.corpus.columns import Column, Columns
from ldpt.corpus.encoding import Encoded, encode, join, join_side
from ldpt.corpus.faults import Problem, stop_at_error
from ldpt.corpus.locating import corpus_files, fingerprint, locate, missing_side, refuse_pipe
from ldpt.corpus.options import Corpus, CorpusOptions, as_corpora
from ldpt.files import StrPath, checksum
from ldpt.jobs import Job
from ldpt.kernels import Array
from ldpt.progress import log

__all__ = ["Corpora", "as_corpora", "corpus_files", "fingerprint", "read_corpora", "read_text"]


@dataclass(frozen=True, slots=True)
class Corpora:
    """Corpora in a row under one vocabulary, with one row per input line."""

    bitext: Bitext
    inputs: list[dict[str, Any]]  # for the manifest: name, files, lines, pairs and skipped
    preprocessing: dict[str, Any] | None
    originals: list[Columns]  # the lines before any preprocessing
    options: CorpusOptions

    @property
    def translated(self) -> list[bool]:
        """False for a corpus with a source side only."""
        return [columns.target is not None for columns in self.originals]

    @property
    def names(self) -> list[str]:
        return [corpus["name"] for corpus in self.inputs]

    @property
    def rows(self) -> list[range]:
        """The rows of `bitext` that each corpus fills."""
        bounds = accumulate((corpus["lines"] for corpus in self.inputs), initial=0)
        return [range(*ends) for ends in pairwise(bounds)]

    @property
    def kept(self) -> Array:
        """[rows]: False for a skipped pair."""
        return np.diff(self.bitext.source.offsets) > 0


def read_corpora(
    job: Job,
    corpora: Sequence[Corpus],
    options: CorpusOptions,
    *,
    links: bool = True,
    source_only: Collection[int] = (),
    stage: str = "corpus",
) -> Corpora:
    """Read, preprocess and align the corpora as one stage of the job, and report skipped pairs.

    Without `links` none are read or made. The corpora numbered in `source_only` may lack a target.
    """

    def work(folder: Path) -> dict[str, Any]:
        originals = [
            _columns(corpus, options, links, index in source_only)
            for index, corpus in enumerate(corpora)
        ]
        encoded = encode(job, originals, folder, options.max_words)
        _report([problem for corpus in encoded for problem in corpus.problems])
        join(encoded, Bitext(folder))
        return {
            "inputs": [
                _description(job, corpus_files([corpus], options), parsed)
                for corpus, parsed in zip(corpora, encoded, strict=True)
            ],
            "preprocessing": None,
            "originals": [columns.as_json() for columns in originals],
        }

    done = job.stage(stage, work)
    done["originals"] = [Columns.from_json(columns) for columns in done["originals"]]
    return Corpora(Bitext(job.folder / stage), options=options, **done)


def read_text(
    job: Job,
    files: Sequence[StrPath],
    options: CorpusOptions,
    side: Literal["source", "target"],
    stage: str,
) -> Side:
    """Read files of one sentence a line, in the language of that side."""

    def work(folder: Path) -> None:
        for file in files:
            refuse_pipe(Path(file))
        texts = [Columns(str(file), Column(Path(file), str(file)), None, None) for file in files]
        encoded = encode(job, texts, folder, options.max_words)
        _report([problem for text in encoded for problem in text.problems])
        join_side(encoded, "source", Side(folder / side))

    job.stage(stage, work)
    return Side(job.folder / stage / side)


def _columns(corpus: Any, options: CorpusOptions, links: bool, source_only: bool) -> Columns:
    name = os.fspath(corpus)
    found = {role: Column(path, str(path)) for role, path in locate(corpus, options).items()}
    if "target" not in found and not source_only:
        raise missing_side(name, options.target)
    if links and "target" in found and "links" not in found:
        raise missing_side(name, "align")
    wanted = links and "target" in found
    return Columns(name, found["source"], found.get("target"), found["links"] if wanted else None)


def _report(problems: list[Problem]) -> None:
    stop_at_error(problems)
    for problem in problems:
        log.warning("%s", problem)


def _description(job: Job, files: list[Path], corpus: Encoded) -> dict[str, Any]:
    sums = job.map("Checksums", checksum, [file.resolve() for file in files])
    skipped: dict[str, int] = {}
    for problem in corpus.problems:
        skipped[problem.kind] = skipped.get(problem.kind, 0) + problem.count
    return {
        "name": corpus.columns.name,
        "files": [
            {"path": str(f.resolve()), "sha256": s} for f, s in zip(files, sums, strict=True)
        ],
        "lines": len(corpus.keep),
        "pairs": int(corpus.keep.sum()),
        "skipped": skipped,
    }
