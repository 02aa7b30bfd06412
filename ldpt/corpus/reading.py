"""The one way from a user's corpora to a `Bitext`: unpack, preprocess, encode and align."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ldpt.bitext import Bitext, Side
from ldpt.corpus.alignment.shards import align
from ldpt.corpus.bitext_building import ParsedCorpus, encode, join, join_side
from ldpt.corpus.finding_files import corpus_files, fingerprint, refuse_pipe
from ldpt.corpus.first_pairs import misreadings
from ldpt.corpus.line_files import CorpusLines, LineFile
from ldpt.corpus.options import Corpus, CorpusOptions, as_corpora
from ldpt.corpus.problems import Problem, stop_at_error
from ldpt.corpus.to_line_files import unpack
from ldpt.corpus.whole_corpora import prepare
from ldpt.runtime.files import StrPath, checksum
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import log
from ldpt.text.preprocessing import Preprocessing, SideName

__all__ = ["Corpora", "as_corpora", "corpus_files", "fingerprint", "read_corpora", "read_text"]


@dataclass(frozen=True, slots=True)
class Corpora:
    """Corpora in a row under one vocabulary, with one row per input line."""

    bitext: Bitext
    inputs: list[dict[str, Any]]  # for the manifest: name, files, lines, pairs and skipped
    preprocessing: Preprocessing | None
    originals: list[CorpusLines]  # the lines before any preprocessing
    options: CorpusOptions

    @property
    def names(self) -> list[str]:
        return [corpus["name"] for corpus in self.inputs]

    @property
    def rows(self) -> list[range]:
        """The rows of `bitext` that each corpus fills."""
        return _ranges(corpus["lines"] for corpus in self.inputs)

    @property
    def kept(self) -> Array:
        """[rows]: False for a skipped pair."""
        return np.diff(self.bitext.source.offsets) > 0

    @property
    def translated(self) -> list[bool]:
        """False for a corpus with a source side only."""
        return [columns.target is not None for columns in self.originals]


def read_corpora(
    job: Job,
    corpora: Sequence[Corpus],
    options: CorpusOptions,
    *,
    links: bool = True,
    source_only: Collection[int] = (),
    ready: Sequence[CorpusLines] = (),
    stage: str = "corpus",
) -> Corpora:
    """Read, preprocess and align the corpora as one stage of the job, and report skipped pairs.

    Without `links`, no word alignment is read or made. The corpora numbered in `source_only` may
    lack a target. Those in `ready` are preprocessed already, and come first.
    """

    def work(folder: Path) -> dict[str, Any]:
        preprocessing = options.preprocessing
        is_raw = bool(preprocessing and preprocessing.tokenise)
        originals = []
        for k, corpus in enumerate(corpora):
            columns, problems = unpack(corpus, k, options, folder, source_only=k in source_only)
            _report(problems)
            _report(list(misreadings(columns, is_raw=is_raw)))
            originals.append(columns)
        texts = originals
        if preprocessing:
            texts, preprocessing = prepare(job, texts, preprocessing, folder)
        texts, originals = [*ready, *texts], [*ready, *originals]
        files = [list[Path]() for _ in ready] + [corpus_files([c], options) for c in corpora]
        if not links:
            texts = [replace(columns, links=None) for columns in texts]
        encoded = _joined(job, texts, folder, options)
        if links and any(columns.target and not columns.links for columns in texts):
            encoded = _joined(job, _with_links(job, encoded, folder), folder, options)
        _report([problem for corpus in encoded for problem in corpus.problems])
        return {
            "inputs": [
                describe(parsed) | {"files": _checksums(job, own)}
                for own, parsed in zip(files, encoded, strict=True)
            ],
            "preprocessing": preprocessing and preprocessing.as_json(),
            "originals": [columns.as_json() for columns in originals],
        }

    done = job.stage(stage, work)
    done["originals"] = [CorpusLines.from_json(columns) for columns in done["originals"]]
    done["preprocessing"] = Preprocessing.from_json(done["preprocessing"])
    return Corpora(Bitext(job.folder / stage), options=options, **done)


def read_text(
    job: Job,
    files: Sequence[StrPath | LineFile],
    options: CorpusOptions,
    side: SideName,
    stage: str,
) -> Side:
    """Read files of one sentence a line, in the language of that side."""

    def work(folder: Path) -> None:
        lines = [f if isinstance(f, LineFile) else LineFile(Path(f), str(f)) for f in files]
        for file in lines:
            refuse_pipe(file.path)
        texts = [CorpusLines(file.name, file, None, None) for file in lines]
        if preprocessing := options.preprocessing:
            texts, _ = prepare(job, texts, preprocessing, folder, side)
        encoded = encode(job, texts, folder, options.max_words)
        _report([problem for text in encoded for problem in text.problems])
        join_side(encoded, "source", Side(folder / side))

    job.stage(stage, work)
    return Side(job.folder / stage / side)


def _ranges(lengths: Iterable[int]) -> list[range]:
    return [range(*ends) for ends in pairwise(accumulate(lengths, initial=0))]


def _joined(
    job: Job, texts: list[CorpusLines], folder: Path, options: CorpusOptions
) -> list[ParsedCorpus]:
    encoded = encode(job, texts, folder, options.max_words)
    stop_at_error(problem for corpus in encoded for problem in corpus.problems)
    join(encoded, Bitext(folder))
    return encoded


def _with_links(job: Job, encoded: list[ParsedCorpus], folder: Path) -> list[CorpusLines]:
    """Word-align the corpora that have no alignment, and give all with a file for it."""
    texts: list[CorpusLines] = []
    outputs = []
    for corpus, rows in zip(encoded, _ranges(len(c.keep) for c in encoded), strict=True):
        columns = corpus.columns
        if columns.target and not columns.links:
            links = replace(columns.source, path=folder / f"{len(texts)}.align")
            columns = replace(columns, links=links)
            outputs.append((rows, links.path))
        texts.append(columns)
    align(job, Bitext(folder), outputs)
    return texts


def _report(problems: list[Problem]) -> None:
    stop_at_error(problems)
    for problem in problems:
        log.warning("%s", problem)


def describe(corpus: ParsedCorpus) -> dict[str, Any]:
    """A corpus's entry in a manifest: its name, its lines and pairs, and the skipped by kind."""
    skipped: Counter[str] = Counter()
    for problem in corpus.problems:
        if problem.severity == "warning":
            skipped[problem.kind] += problem.count
    lines, pairs = len(corpus.keep), int(corpus.keep.sum())
    found = {"name": corpus.columns.name, "lines": lines, "pairs": pairs, "skipped": dict(skipped)}
    found |= {"languages": list(corpus.columns.languages)} if any(corpus.columns.languages) else {}
    return found | ({"blank_tail": corpus.blank_tail} if corpus.blank_tail else {})


def _checksums(job: Job, files: list[Path]) -> list[dict[str, str]]:
    paths = [file.resolve() for file in files]
    sums = job.map("Checksums", checksum, paths)
    return [{"path": str(path), "sha256": s} for path, s in zip(paths, sums, strict=True)]
