"""Interpolated modified Kneser-Ney estimation, giving the model that KenLM's lmplz gives.

A partition holds the n-grams of every order that end in a range of words, and so all their
suffixes. Only an n-gram's context lies elsewhere. That makes three rounds over the partitions:

1. count, and send each n-gram's count to the partition of its context;
2. sum each context, keep its back-off, and answer with each n-gram's share;
3. interpolate from the lowest order up, and print.
"""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ldpt.errors import SettingsError
from ldpt.files import atomic_file, gzip_member, join_files
from ldpt.jobs import Job
from ldpt.kernels import Array, kernel
from ldpt.lm import counting, occurrences, printing
from ldpt.lm.counting import DISCOUNTED, MEAN, MORE, ONE, TWO
from ldpt.lm.occurrences import END, START, UNKNOWN, Text
from ldpt.progress import log
from ldpt.tables.buckets import (
    load_arrays,
    read_bucket,
    read_pieces,
    save_arrays,
    write_buckets,
    write_sorted,
)

ORDERS = range(2, 7)  # what a standard build of Moses loads
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
_COUNT_COLUMNS = MORE + 1


@dataclass(frozen=True, slots=True)
class _Work:
    """The scratch files of one estimation."""

    folder: Path
    order: int
    partitions: int

    def file(self, kind: str, length: int, partition: int) -> Path:
        return self.folder / kind / f"{length}-{partition}"

    def files(self, kind: str, length: int) -> list[Path]:
        return [self.file(kind, length, partition) for partition in range(self.partitions)]


def check_order(order: int) -> None:
    """Refuse an order that cannot be estimated."""
    if order not in ORDERS:
        raise SettingsError(
            f"the order of a language model cannot be {order}",
            f"Choose one from {ORDERS[0]} to {ORDERS[-1]}.",
        )


def estimate(job: Job, texts: Sequence[Text], output: Path, *, order: int, stage: str) -> list[int]:
    """Write the gzipped ARPA model of the texts, each a side with its sentences' weights or None.

    A weight is the probability that the sentence belongs to the text. Empty sentences are left out.
    Returns the number of n-grams of each order.
    """
    check_order(order)
    parts, sizes, fixed = job.stage(stage, partial(_write_parts, job, texts, order, output.name))
    # The unigrams' discounts hardly matter, and a user never sees a scratch model.
    if fixed not in ([], [1]) and not output.is_relative_to(job.folder):
        log.warning(
            "%s: the text is too small or repetitive to estimate the Kneser-Ney discounts of "
            "order %s, so it uses the fixed discounts 0.5, 1 and 1.5.",
            output.name, ", ".join(map(str, fixed)),
        )  # fmt: skip
    with atomic_file(output) as draft:
        join_files((job.folder / stage / part for part in parts), draft)
    return sizes


def _write_parts(
    job: Job, texts: Sequence[Text], order: int, name: str, folder: Path
) -> tuple[list[str], list[int], list[int]]:
    """Returns the parts, the size of each order, and the orders that have fixed discounts."""
    shards, partitions = occurrences.shuffle(job, texts, order, folder)
    work, numbers = _Work(folder, order, partitions), range(partitions)

    counted = job.run("Counting n-grams", partial(_count, work, shards), numbers)
    shutil.rmtree(folder / "occurrences")
    sizes, spectra, unigrams = (np.sum(column, axis=0) for column in zip(*counted, strict=True))
    found = [_discounts(spectrum) for spectrum in spectra]
    fixed = [length for length, row in enumerate(found, 1) if row is None]
    # [order, 3]: what is taken from a count of 1, of 2, and of 3 or more
    discounts = np.array([FALLBACK_DISCOUNTS if row is None else row for row in found])

    job.run("Summing contexts", partial(_sum_contexts, work, discounts), numbers)
    shutil.rmtree(folder / "questions")

    uniform = unigrams[DISCOUNTED] @ discounts[0] / (sizes[0] - 1)  # <s> is never predicted
    job.run(
        f"Writing {name}", partial(_print, work, discounts[0], uniform, unigrams[MEAN]), numbers
    )
    for kind in ("ngrams", "answers", "backoffs"):
        shutil.rmtree(folder / kind)
    return _framed_parts(work, sizes.tolist()), sizes.tolist(), fixed


def _framed_parts(work: _Work, sizes: list[int]) -> list[str]:
    """The gzip members of the model in order, with the titles between them."""

    def member(name: str, text: bytes) -> Path:
        (work.folder / name).write_bytes(gzip_member(text))
        return work.folder / name

    parts = [member("opening", printing.opening(sizes))]
    for length in range(1, work.order + 1):
        parts += [member(f"title-{length}", printing.section_title(length))]
        parts += work.files("text", length)
    parts += [member("closing", printing.CLOSING)]
    return [str(part.relative_to(work.folder)) for part in parts]


def _discounts(spectrum: Array) -> Array | None:
    """Chen and Goodman's estimate from the numbers of n-grams with the counts 1 to 4."""
    if (spectrum[:3] <= 0).any():
        return None
    counts = np.arange(1, 4)
    share = spectrum[0] / (spectrum[0] + 2 * spectrum[1])
    discounts = counts - (counts + 1) * share * spectrum[1:] / spectrum[:3]
    return discounts if (discounts >= 0).all() else None


def _count(work: _Work, shards: list[Path], partition: int) -> tuple[Array, Array, Array]:
    """Returns the size and spectrum of each level, and the sum of the unigrams' counts."""
    rows = read_bucket(shards, partition, np.int32).reshape(-1, work.order + 1)
    if partition == 0:  # two unigrams that end nothing, each as an occurrence of weight 0
        markers = np.zeros((2, work.order + 1), np.int32)
        markers[:, 0] = UNKNOWN, START
        rows = np.concatenate((markers, rows))
    rows = rows.take(counting.sorting(rows, work.order), axis=0)
    homes = occurrences.word_partitions(work.folder)
    sizes, spectra = np.zeros(work.order, np.int64), np.zeros((work.order, 4))
    for level in counting.levels(rows, ends_model=partition == work.partitions - 1):
        size, length = level.words.shape
        sizes[length - 1], spectra[length - 1] = size, level.spectrum
        if length == 1:
            save_arrays(work.file("ngrams", 1, partition), level.words.copy(), level.counts.copy())
            break
        questions = np.concatenate((level.words[:, 1:], level.counts.view(np.int32)), axis=1)
        file = work.file("questions", length, partition)
        asked = write_buckets(file, questions, homes[questions[:, 0]], work.partitions)
        first_words, asked = level.words[:, -1].copy(), asked.astype(np.int32)
        save_arrays(work.file("ngrams", length, partition), first_words, level.suffixes, asked)
    return sizes, spectra, level.counts.sum(axis=0, dtype=np.float64)


def _sum_contexts(work: _Work, discounts: Array, partition: int) -> None:
    for length in range(2, work.order + 1):
        width = length - 1 + _COUNT_COLUMNS
        numbers, starts = read_pieces(work.files("questions", length), partition, np.int32)
        questions = numbers.reshape(-1, width)
        order = counting.sorting(questions, length - 1)
        questions = questions.take(order, axis=0)
        contexts = np.flatnonzero(counting.shared_columns(questions, length - 1) < length - 1)
        answers, backoffs = _shares(
            questions.view(np.float32), order, np.append(contexts, len(order)),
            np.array(discounts[length - 1]),
        )  # fmt: skip
        write_sorted(work.file("answers", length, partition), answers, starts // width)
        save_arrays(work.file("backoffs", length - 1, partition), backoffs)


@kernel
def _shares(
    questions: Array, order: Array, contexts: Array, discounts: Array
) -> tuple[Array, Array]:
    """Each n-gram's own share and its context's back-off, as they arrived; and those back-offs."""
    answers = np.empty((len(order), 2), np.float32)
    backoffs = np.empty(len(contexts) - 1, np.float32)
    counts = questions.shape[1] - _COUNT_COLUMNS
    for context in range(len(backoffs)):
        total = spare = 0.0
        for row in range(contexts[context], contexts[context + 1]):
            taken = questions[row, counts + ONE] * discounts[0]
            taken += questions[row, counts + TWO] * discounts[1]
            taken += questions[row, counts + MORE] * discounts[2]
            answers[order[row], 0] = max(questions[row, counts + MEAN] - taken, 0.0)
            total += questions[row, counts + MEAN]
            spare += taken
        backoffs[context] = spare / total
        for row in range(contexts[context], contexts[context + 1]):
            answers[order[row], 0] /= total
            answers[order[row], 1] = backoffs[context]
    return answers, backoffs


def _print(work: _Work, discounts: Array, uniform: float, total: float, partition: int) -> None:
    spellings = occurrences.vocabulary(work.folder).spellings
    words, counts = load_arrays(work.file("ngrams", 1, partition), 2)
    kept = counts[:, MEAN] - (counts[:, DISCOUNTED] * discounts).sum(axis=1)
    probabilities = np.where(words[:, 0] == START, 1, (kept + uniform) / total)
    for length in range(1, work.order + 1):
        if length > 1:
            words, probabilities = _extended(work, length, partition, words, probabilities)
        backoffs = None
        if length < work.order:
            backoffs = np.ones(len(words))
            is_context = (words[:, 0] != END) & (words[:, 0] != UNKNOWN)
            (backoffs[is_context],) = load_arrays(work.file("backoffs", length, partition), 1)
        with atomic_file(work.file("text", length, partition)) as draft, draft.open("wb") as sink:
            sink.writelines(
                map(gzip_member, printing.lines(words, probabilities, backoffs, spellings))
            )


def _extended(
    work: _Work, length: int, partition: int, shorter: Array, lower: Array
) -> tuple[Array, Array]:
    """The words and probabilities of a level, from those of the level below."""
    first_words, suffixes, asked = load_arrays(work.file("ngrams", length, partition), 3)
    answers = read_bucket(work.files("answers", length), partition, np.float32).reshape(-1, 2)
    own, backoffs = np.empty((2, len(answers)), np.float32)
    own[asked], backoffs[asked] = answers.T
    words = np.column_stack((shorter.take(suffixes, axis=0), first_words))
    return words, own + backoffs * lower.take(suffixes)
