"""An experiment's folder, and the text and language models that all its systems share.

The corpora are tokenised and aligned once and together, so systems differ in nothing but method.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ldpt.corpus.bitext_as_text import links_of, sentences_of
from ldpt.corpus.known_pairs import TrainingText, held_out_only
from ldpt.corpus.options import CorpusOptions
from ldpt.corpus.quick_checks import warn_about
from ldpt.corpus.reading import Corpora, corpus_files, read_corpora
from ldpt.decode.n_best import tokens
from ldpt.decode.texts import check_length
from ldpt.lm.estimation import estimate
from ldpt.moses import paths
from ldpt.runtime.errors import InputError, LdptError
from ldpt.runtime.files import StrPath, checksum
from ldpt.runtime.jobs import start_job
from ldpt.runtime.lines import read_lines
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log
from ldpt.runtime.resources import Resources
from ldpt.text.preprocessing import Preprocessing

_MARKER = "experiment.json"
_LATER = ("results.md", "results.json", "*/.*.work/*")  # written into the finished folder
_LANGUAGE_MODELS = ("all.arpa.gz", "seed.arpa.gz")
_LM_ORDER = 4
_ROWS = 200_000  # sentences that are spelt out at once


@dataclass(frozen=True, slots=True)
class ExperimentTask:
    """The prepared corpora and language models in an experiment's folder."""

    folder: Path
    source: str  # the suffixes of the corpora
    target: str
    preprocessing: Preprocessing | None
    max_words: int

    def corpus(self, name: str) -> Path:
        """The stem of mix, seed, dev or test."""
        return self.folder / "corpus" / name

    def sentences(self, name: str, language: str) -> list[list[str]]:
        return [tokens(line) for line in read_lines(f"{self.corpus(name)}.{language}")]

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords with which to read these corpora."""
        return {"source": self.source, "target": self.target, "max_words": self.max_words}

    @property
    def language_models(self) -> list[Path]:
        """The language model of all target text, and that of the seed."""
        return [self.folder / "corpus" / name for name in _LANGUAGE_MODELS]


def open_task(
    output: StrPath,
    corpora: list[StrPath],
    options: CorpusOptions,
    resources: Resources,
    *,
    force: bool,
    others: list[Path],
) -> ExperimentTask:
    """Resume the task in `output`, or start it. `corpora` is the mix's parts, seed, dev and test.

    `others` are further inputs, which starting afresh must not destroy.
    """
    folder, files = Path(output).resolve(), corpus_files(corpora, options)
    if fault := paths.unwritable(folder):
        raise paths.refusal(folder, fault)
    stated = json.loads(json.dumps({k: v for k, v in asdict(options).items() if v != ()}))
    given = {"options": stated, "sha256": [checksum(file) for file in files]}
    if force or not (folder / _MARKER).is_file():
        with output_folder(
            output, marker=_MARKER, force=force, inputs=[*files, *others], nests=True, later=_LATER
        ) as draft:
            log.info("Preparing the corpora and their language models.")
            task = _prepare(draft, output, corpora, options, resources)
            marker = {
                "files": [str(file.resolve()) for file in files],
                "given": given,
                "task": task,
            }
            (draft / _MARKER).write_text(json.dumps(marker, indent=2) + "\n")
    record = read_record(folder / _MARKER)
    if record.get("given") != given:
        raise LdptError(
            f"{output} holds an experiment on other corpora, or on corpora read otherwise",
            "Choose another folder, or add --force to start afresh.",
        )
    preprocessing = Preprocessing.from_json(record["task"]["preprocessing"])
    return ExperimentTask(folder, **record["task"] | {"preprocessing": preprocessing})


def read_record(file: Path) -> dict[str, Any]:
    """The JSON object that an earlier run wrote; an empty one if it is missing or damaged."""
    try:
        record = json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def _prepare(
    draft: Path,
    output: StrPath,
    corpora: list[StrPath],
    options: CorpusOptions,
    resources: Resources,
) -> dict[str, Any]:
    """Write the corpora and language models below `draft`, and return the task's fields."""
    folder, ends = draft / "corpus", (options.source or "source", options.target or "target")
    folder.mkdir()
    with start_job(output, resources) as job:
        read = read_corpora(job, corpora[:-1], options)
        *mix, seed, dev = range(len(read.rows))
        warn_about(read, mix=mix, seeds=[seed], held_out=[dev])
        read = held_out_only(job, read, dev, TrainingText([seed], mix))
        following = options.following(read.preprocessing)
        test = read_corpora(job, corpora[-1:], following, links=False, stage="test")
        for corpus, number in ((read, seed), (read, dev), (test, 0)):
            if not corpus.inputs[number]["pairs"]:
                raise InputError(corpus.names[number], None, "it has no sentence pair", "Check it.")
        for corpus in (read, test):
            lengths = np.diff(corpus.bitext.source.offsets)[corpus.rows[-1]]
            check_length(lengths.max(), corpus.names[-1], int(lengths.argmax()) + 1)

        parts = {
            "mix": range(read.rows[seed].start),
            "seed": read.rows[seed],
            "dev": read.rows[dev],
        }
        for name, rows in parts.items():
            _write(read, rows, [folder / f"{name}.{end}" for end in (*ends, "align")])
        _write(test, test.rows[0], [folder / f"test.{end}" for end in ends])
        for name, start in zip(_LANGUAGE_MODELS, (0, parts["seed"].start), strict=True):
            weights = np.zeros(len(read.bitext))
            weights[start : parts["seed"].stop] = 1
            texts = [(read.bitext.target, weights * read.kept)]
            estimate(job, texts, folder / name, order=_LM_ORDER, stage=name)
    return {
        "source": ends[0],
        "target": ends[1],
        "preprocessing": read.preprocessing and read.preprocessing.as_json(),
        "max_words": options.max_words,
    }


def _write(read: Corpora, rows: range, files: list[Path]) -> None:
    """Write rows as source, target and, given a third file, word alignment.

    A skipped pair is left out of an aligned corpus, and keeps its empty line in the test set.
    """
    bitext, kept = read.bitext, read.kept | (len(files) == 2)
    for start in range(0, len(rows), _ROWS):
        part = rows[start : start + _ROWS]
        columns = [sentences_of(bitext.source, part), sentences_of(bitext.target, part)]
        columns += [links_of(bitext, part) for _ in files[2:]]
        for file, lists in zip(files, columns, strict=True):
            lines = pl.DataFrame(
                {"line": lists.filter(kept[part.start : part.stop]).list.join(" ")}
            )
            with file.open("ab") as sink:
                lines.write_csv(sink, include_header=False, quote_style="never")
