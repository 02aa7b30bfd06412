"""Every problem of some corpora: of each alone, and of each beside those before it."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from ldpt.bitext import Bitext
from ldpt.corpus.bitext_building import encode, join
from ldpt.corpus.finding_files import locate
from ldpt.corpus.first_pairs import first_pairs, misreadings
from ldpt.corpus.formats import format_of, plain_name
from ldpt.corpus.line_files import CorpusLines, LineFile
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.problems import Problem, Tally, shortened
from ldpt.corpus.quick_checks import in_rows, overlap, quick_checks
from ldpt.corpus.reading import Corpora, describe
from ldpt.corpus.sentence_search import holding
from ldpt.corpus.to_line_files import unpack
from ldpt.corpus.whole_corpora import prepare
from ldpt.runtime.errors import InputError
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.lines import read_blocks, read_chunks
from ldpt.runtime.progress import log

_BAD_BYTE = re.compile("[\udc80-\udcff]")
_ODD_CHARACTERS = (
    (
        "line-break",
        r"[\r\f\v\x{85}\x{2028}\x{2029}]",
        "a word holds a lone carriage return, a form feed, U+0085 or U+2028",
        "ldpt and Moses keep it in the word, but other tools may end a line there.",
    ),
    (
        "space",
        r"\p{Zs}",
        "a word holds a no-break space or another blank outside ASCII",
        "ldpt and Moses keep it in the word. If your aligner split there, the links are shifted.",
    ),
)
_MANY_REPEATS = 1 / 3
_SHOWN_PAIRS = 3


def check_corpora(job: Job, corpora: Sequence[Corpus], options: CorpusOptions) -> Iterator[Problem]:
    """Read the corpora without aligning them. One that cannot be opened is not compared."""
    folder, preprocessing = job.fresh_folder("corpora"), options.preprocessing
    originals: list[CorpusLines] = []
    for number, corpus in enumerate(corpora):
        try:
            columns, problems = _unpacked(corpus, number, options, folder)
        except InputError as error:
            yield Problem.of(error)
        else:
            originals.append(columns)
            _show_reading(columns)
            yield from problems
            yield from misreadings(columns, is_raw=bool(options.raw))
    if not originals:
        return
    texts = prepare(job, originals, preprocessing, folder)[0] if preprocessing else originals
    encoded = encode(job, texts, folder, options.max_words)
    for parsed in encoded:
        yield from parsed.problems
        if len(parsed.keep):
            log.info(
                "%s: %s of %s pairs can be used%s.",
                parsed.columns.name,
                f"{parsed.keep.sum():,}",
                f"{len(parsed.keep):,}",
                "" if parsed.columns.links else "; ldpt will align them, as they have no links",
            )
    if usable := [k for k, parsed in enumerate(encoded) if parsed.keep.any()]:
        join([encoded[k] for k in usable], Bitext(folder))
        inputs, kept = [describe(encoded[k]) for k in usable], [originals[k] for k in usable]
        yield from _doubts(Corpora(Bitext(folder), inputs, preprocessing, kept, options))


def _show_reading(corpus: CorpusLines) -> None:
    """Log what was chosen and the first pairs, so that a misreading shows at a glance."""
    lines = [f"{corpus.name}: {corpus.description}."]
    for row, source, target in first_pairs(corpus)[:_SHOWN_PAIRS]:
        file = f"{corpus.source.file_of(row)}:" if corpus.source.parts else ""
        place = f"{file}{corpus.source.line_numbers(np.array(row))}"
        lines.append(f"  {place}: {shortened(source, 70)} -> {shortened(target, 70)}")
    log.info("%s", "\n".join(lines))


def _unpacked(
    corpus: Corpus, number: int, options: CorpusOptions, folder: Path
) -> tuple[CorpusLines, list[Problem]]:
    files = locate(corpus, options) if isinstance(corpus, str | os.PathLike) else {}
    stand_ins, undecodable = {}, []
    for role, path in files.items():
        is_utf8 = role != "pairs" or (path.is_file() and format_of(path).is_utf8)
        if is_utf8 and (error := _first_bad_byte(path)):
            stand_ins[path] = folder / f"{number}.{role}.{plain_name(path)}"
            undecodable += _copy_decodable(path, stand_ins[path], error)
    columns, problems = unpack(corpus, number, options, folder, stand_ins=stand_ins)
    return columns, undecodable + problems


def _first_bad_byte(path: Path) -> InputError | None:
    """The error for the first byte of a text file that is not UTF-8, if it has one."""
    try:
        for _ in read_blocks(path):
            pass
    except InputError as error:
        # In UTF-16 or a binary file, every line would have every problem.
        if not error.cause.endswith("UTF-8") or b"\0" in next(read_chunks(path, 64)):
            raise
        return error
    return None


def _copy_decodable(path: Path, copy: Path, first: InputError) -> list[Problem]:
    """Count the lines that are not UTF-8, and write a copy on which the other checks can go on."""
    tally, line, last = Tally(str(path)), 1, 0
    chunks = codecs.iterdecode(read_chunks(path, 1 << 20), "utf-8", "surrogateescape")
    with copy.open("wb") as sink:
        for text in chunks:
            for number, part in enumerate(text.split("\n"), line):
                if number > last and _BAD_BYTE.search(part):
                    tally.error("encoding", last := number, first.cause, first.fix)
            line += text.count("\n")
            sink.write(text.encode(errors="replace"))
    return tally.problems


def _doubts(corpora: Corpora) -> Iterator[Problem]:
    """The warnings about corpora that could be read: the quick checks, and slower ones."""
    every = range(len(corpora.inputs))
    yield from quick_checks(corpora, mix=every)
    for index in every[1:]:
        cause = f"this source sentence is also in {' or '.join(corpora.names[:index])}"
        fix = "A seed may overlap. A dev or test set that does gives figures that are too good."
        yield from overlap(corpora, every[:index], [index], cause, fix)
    bitext = corpora.bitext
    for role, side in (("source", bitext.source), ("target", bitext.target)):
        for kind, pattern, cause, fix in _ODD_CHARACTERS:
            found = holding(side, pattern)
            for index in every:
                for problem in in_rows(corpora, index, role, found, kind, cause, fix):
                    yield replace(problem, cause=f"in the {role}, {cause}")
    yield from _repeats(corpora)


def _line_hashes(file: LineFile) -> Array:
    blocks = (pl.Series([block.text[:-1].decode()]).str.split("\n")[0] for block in file.blocks())
    return np.concatenate([lines.hash().to_numpy() for lines in blocks])


def _repeats(corpora: Corpora) -> Iterator[Problem]:
    """Lines are compared as they were given: masking makes those that differ in a number alike."""
    repeated = corpora.kept
    for index, rows in enumerate(corpora.rows):
        source, target = (
            _line_hashes(corpora.originals[index].present()[role])[: len(rows)]
            for role in ("source", "target")
        )
        firsts = np.unique(source * np.uint64(3) + target, return_index=True)[1]
        repeated[rows.start + firsts] = False
        if repeated[rows.start : rows.stop].sum() > _MANY_REPEATS * len(rows):
            fix = "Every copy counts in the tables. Check that no file was included twice."
            cause = "the pair repeats an earlier one"
            yield from in_rows(corpora, index, "source", repeated, "repeats", cause, fix)
