"""Interpolated modified Kneser-Ney estimation, giving the model that KenLM's lmplz gives.

The formulas are those of Chen and Goodman 1998, as Heafield et al. 2013 compute them. With a the
adjusted count, D its discount, A(h) the sum of a(hw) over w, and h' h without its first word:

    p(w | h) = (a(hw) - D) / A(h) + backoff(h) p(w | h'),    backoff(h) = sum of the D taken / A(h)

A partition holds the n-grams of every order that end in a range of words, and so all their
suffixes. Only an n-gram's context lies elsewhere. That makes three rounds over the partitions:

1. count, and send each n-gram's count to the partition of its context (the "questions");
2. sum each context, keep its back-off, and send back each n-gram's share (the "answers");
3. interpolate from the lowest order up, and print.

A partition that is too large for the memory keeps its arrays in scratch files.
"""

import heapq
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ldpt.lm import counting, occurrences, printing
from ldpt.lm.counting import DISCOUNTED, MEAN, MORE, ONE, TWO, Level
from ldpt.lm.occurrences import END, START, UNKNOWN, Text
from ldpt.runtime.allocation import Empty, empty_on_disk
from ldpt.runtime.errors import SettingsError
from ldpt.runtime.files import atomic_file, gzip_member, join_files
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array, kernel
from ldpt.runtime.progress import log
from ldpt.tables.array_files import load_arrays, save_arrays
from ldpt.tables.buckets import Shuffle, bucket_order, write_sorted

ORDERS = range(2, 7)  # what a standard build of Moses loads
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
_COUNT_COLUMNS = MORE + 1
_TOKEN_BYTES, _WORD_BYTES = 70, 14  # a task's peak for each token, if no n-gram repeats


@dataclass(frozen=True, slots=True)
class _ScratchFiles:
    """The scratch files of one estimation."""

    folder: Path
    order: int
    partitions: int
    on_disk: bool = False  # for a partition that is too large for the memory

    @property
    def allocator(self) -> Empty:
        return partial(empty_on_disk, self.folder) if self.on_disk else np.empty

    def file(self, kind: str, length: int, partition: int) -> Path:
        return self.files(kind, length).file(partition)

    def files(self, kind: str, length: int) -> Shuffle:
        return Shuffle(self.folder / kind / str(length), self.partitions)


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
    sizes, fixed = job.stage(stage, partial(_write_model, job, texts, order, output.name))
    # The unigrams' discounts hardly matter, and a user never sees a scratch model.
    if fixed not in ([], [1]) and not output.is_relative_to(job.folder):
        log.warning(
            "%s: the text is too small or repetitive to estimate the Kneser-Ney discounts of "
            "order %s, so it uses the fixed discounts 0.5, 1 and 1.5.",
            output.name,
            ", ".join(map(str, fixed)),
        )
    with atomic_file(output) as draft:
        try:  # a resumed run needs the scratch file, and a link takes no room
            draft.hardlink_to(job.folder / stage / "model")
        except OSError:
            shutil.copyfile(job.folder / stage / "model", draft)
    return sizes


def _write_model(
    job: Job, texts: Sequence[Text], order: int, name: str, folder: Path
) -> tuple[list[int], list[int]]:
    """Write the file `model`. Returns each order's n-grams, and the orders with fixed discounts."""
    shards, tokens = occurrences.shuffle(job, texts, order, folder)
    needs = (tokens * (_TOKEN_BYTES + _WORD_BYTES * order)).tolist()
    work, stage = _ScratchFiles(folder, order, len(tokens)), folder.relative_to(job.folder)

    def run(label: str, task: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Call task(work, *arguments, partition) for every partition."""
        results: list[Any] = []
        while len(results) < len(needs):
            memory = job.spare_memory  # it grows when work beside this one ends
            wave = _next_wave(needs, len(results), memory, job.workers)
            placed = replace(work, on_disk=needs[wave.start] > memory)  # then it is alone
            results += job.run(label, partial(task, placed, *arguments), wave)
        return results

    def merge(kind: str) -> None:
        for length in range(2, order + 1):
            work.files(kind, length).merge_pieces(job)

    shards.merge_pieces(job)
    counted = run("Counting n-grams", _count, shards)
    job.discard(f"{stage}/occurrences")
    sizes, all_counts_of_counts, unigrams = (
        np.sum(column, axis=0) for column in zip(*counted, strict=True)
    )
    found = [_discounts(counts_of_counts) for counts_of_counts in all_counts_of_counts]
    fixed = [length for length, row in enumerate(found, 1) if row is None]
    # [order, 3]: what is taken from a count of 1, of 2, and of 3 or more
    discounts = np.array([FALLBACK_DISCOUNTS if row is None else row for row in found])

    merge("questions")
    run("Summing contexts", _sum_contexts, discounts)
    merge("answers")
    job.discard(f"{stage}/questions")

    uniform = unigrams[DISCOUNTED] @ discounts[0] / (sizes[0] - 1)  # <s> is never predicted
    run(f"Writing {name}", _print, discounts[0], uniform, unigrams[MEAN])
    for kind in ("ngrams", "answers", "backoffs"):
        job.discard(f"{stage}/{kind}")
    join_files(_framed_parts(work, sizes.tolist()), folder / "model")
    job.discard(f"{stage}/text")
    return sizes.tolist(), fixed


def _next_wave(needs: list[int], first: int, memory: float, workers: int) -> range:
    """The partitions from `first` on of which any that run at once fit in memory; one at least."""
    largest = needs[first : first + 1]
    for partition in range(first + 1, len(needs)):
        if sum(largest := heapq.nlargest(workers, (*largest, needs[partition]))) > memory:
            return range(first, partition)
    return range(first, len(needs))


def _framed_parts(work: _ScratchFiles, sizes: list[int]) -> list[Path]:
    """The gzip members of the model in order, with the titles between them."""

    def member(name: str, text: bytes) -> Path:
        (work.folder / name).write_bytes(gzip_member(text))
        return work.folder / name

    parts = [member("opening", printing.opening(sizes))]
    for length in range(1, work.order + 1):
        parts += [member(f"title-{length}", printing.section_title(length))]
        parts += map(work.files("text", length).file, range(work.partitions))
    return [*parts, member("closing", printing.CLOSING)]


def _discounts(counts_of_counts: Array) -> Array | None:
    """D_k = k - (k + 1) Y t_{k+1} / t_k, with Y = t_1 / (t_1 + 2 t_2) (Chen and Goodman 1998).

    t_k is the number of n-grams with the count k. None if these numbers give no valid discounts.
    """
    if (counts_of_counts[:3] <= 0).any():
        return None
    counts = np.arange(1, 4)
    share = counts_of_counts[0] / (counts_of_counts[0] + 2 * counts_of_counts[1])
    discounts = counts - (counts + 1) * share * counts_of_counts[1:] / counts_of_counts[:3]
    return discounts if (discounts >= 0).all() else None


def _count(work: _ScratchFiles, shards: Shuffle, partition: int) -> tuple[Array, Array, Array]:
    """Round 1. Returns each order's size and counts of counts, and the unigrams' summed counts."""
    empty = work.allocator
    rows = shards.read_bucket(partition, np.int32, empty).reshape(-1, work.order + 1)
    if partition == 0:  # two unigrams that end nothing, each as an occurrence of weight 0
        markers = np.zeros((2, work.order + 1), np.int32)
        markers[:, 0] = UNKNOWN, START
        rows = np.concatenate((markers, rows), out=empty((len(rows) + 2, work.order + 1), np.int32))
    rows = counting.sorted_rows(rows, work.order, empty(rows.shape, np.int32))
    sizes, all_counts_of_counts = np.zeros(work.order, np.int64), np.zeros((work.order, 4))
    for level in counting.levels(rows, empty, ends_model=partition == work.partitions - 1):
        sizes[level.length - 1], all_counts_of_counts[level.length - 1] = (
            len(level.firsts),
            level.counts_of_counts,
        )
        kept = _ask(work, partition, rows, level) if level.length > 1 else (level.counts,)
        first_words = _column(
            rows, level.firsts, level.length - 1, empty(level.firsts.shape, np.int32)
        )
        save_arrays(work.file("ngrams", level.length, partition), first_words, *kept)
    return sizes, all_counts_of_counts, level.counts.sum(axis=0, dtype=np.float64)


def _ask(work: _ScratchFiles, partition: int, rows: Array, level: Level) -> tuple[Array, Array]:
    """Send the counts to their contexts. Returns the suffixes, and the order of the questions."""
    empty, size = work.allocator, len(level.firsts)
    homes = empty((size,), np.int32)
    _find_homes(rows, level.firsts, occurrences.word_partitions(work.folder), homes)
    asked, starts = bucket_order(homes, work.partitions, empty)
    questions = empty((size, level.length - 1 + _COUNT_COLUMNS), np.int32)
    _questions(rows, level.firsts, level.counts.view(np.int32), asked, questions)
    write_sorted(work.file("questions", level.length, partition), questions, starts)
    return level.suffixes, asked


@kernel
def _column(rows: Array, firsts: Array, column: int, words: Array) -> Array:
    """Fill `words` with rows[firsts, column]."""
    for k in range(len(firsts)):
        words[k] = rows[np.uint64(firsts[k]), column]
    return words


@kernel
def _find_homes(rows: Array, firsts: Array, word_partitions: Array, homes: Array) -> None:
    """Fill `homes` with the partition of each n-gram's context."""
    for k in range(len(firsts)):
        homes[k] = word_partitions[np.uint64(rows[np.uint64(firsts[k]), 1])]


@kernel
def _questions(rows: Array, firsts: Array, counts: Array, asked: Array, questions: Array) -> None:
    """Fill a row for each n-gram, in the order `asked`: its context, then the bits of its count."""
    length = questions.shape[1] - _COUNT_COLUMNS + 1
    for k in range(len(asked)):
        ngram = np.uint64(asked[k])
        for column in range(length - 1):
            questions[k, column] = rows[np.uint64(firsts[ngram]), column + 1]
        for column in range(_COUNT_COLUMNS):
            questions[k, length - 1 + column] = counts[ngram, column]


def _sum_contexts(work: _ScratchFiles, discounts: Array, partition: int) -> None:
    """Round 2: answer the questions that this partition's contexts were sent."""
    empty = work.allocator
    for length in range(2, work.order + 1):
        width = length - 1 + _COUNT_COLUMNS
        numbers, starts = work.files("questions", length).read_pieces(partition, np.int32, empty)
        size = len(numbers) // width
        keys, answers = empty((size, length), np.int32), empty((size, 2), np.float32)
        _discount(numbers.reshape(-1, width), np.array(discounts[length - 1]), keys, answers)
        del numbers
        keys = counting.sorted_rows(keys, length - 1, empty(keys.shape, np.int32))
        shared = counting.shared_columns(keys, length - 1)
        backoffs = _normalise(answers, keys, shared, empty((size,), np.float32))
        write_sorted(work.file("answers", length, partition), answers, starts // width)
        save_arrays(work.file("backoffs", length - 1, partition), backoffs)


@kernel
def _discount(questions: Array, discounts: Array, keys: Array, answers: Array) -> None:
    """Fill each question's key (its context and number) and answer (its count, kept and taken)."""
    words, counts = questions.shape[1] - _COUNT_COLUMNS, questions.view(np.float32)
    for row in range(len(questions)):
        for column in range(words):
            keys[row, column] = questions[row, column]
        keys[row, words] = row
        taken = counts[row, words + ONE] * discounts[0] + counts[row, words + TWO] * discounts[1]
        taken += counts[row, words + MORE] * discounts[2]
        answers[row, 0], answers[row, 1] = max(counts[row, words + MEAN] - taken, 0.0), taken


@kernel
def _normalise(answers: Array, keys: Array, shared: Array, backoffs: Array) -> Array:
    """Make each answer the n-gram's own share and its context's back-off. Returns the back-offs."""
    words = keys.shape[1] - 1
    contexts = start = 0
    kept = taken = 0.0
    for row in range(len(keys)):
        kept += answers[np.uint64(keys[row, words]), 0]
        taken += answers[np.uint64(keys[row, words]), 1]
        if row + 1 == len(keys) or shared[row + 1] < words:
            backoffs[contexts] = taken / (kept + taken)
            for member in range(start, row + 1):
                answers[np.uint64(keys[member, words]), 0] /= kept + taken
                answers[np.uint64(keys[member, words]), 1] = backoffs[contexts]
            contexts, start, kept, taken = contexts + 1, row + 1, 0.0, 0.0
    return backoffs[:contexts]


def _print(
    work: _ScratchFiles, discounts: Array, uniform: float, total: float, partition: int
) -> None:
    """Round 3: interpolate this partition's n-grams from the unigrams up, and print them."""
    spellings, empty = occurrences.vocabulary(work.folder).spellings, work.allocator
    words, counts = load_arrays(work.file("ngrams", 1, partition), 2)
    words = words.reshape(-1, 1)
    kept = counts[:, MEAN] - (counts[:, DISCOUNTED] * discounts).sum(axis=1)
    probabilities = np.where(words[:, 0] == START, 1, (kept + uniform) / total)
    for length in range(1, work.order + 1):
        if length > 1:
            ngrams = load_arrays(work.file("ngrams", length, partition), 3, empty)
            answers = work.files("answers", length).read_bucket(partition, np.float32, empty)
            size, below = len(answers) // 2, (words, probabilities)
            words, probabilities = empty((size, length), np.int32), empty((size,), np.float64)
            _extend(below, tuple(ngrams), answers.reshape(-1, 2), words, probabilities)
            del below, ngrams, answers
        backoffs = None
        if length < work.order:
            backoffs = empty((len(words),), np.float64)
            backoffs[:] = 1
            is_context = (words[:, 0] != END) & (words[:, 0] != UNKNOWN)
            (backoffs[is_context],) = load_arrays(
                work.file("backoffs", length, partition), 1, empty
            )
        with atomic_file(work.file("text", length, partition)) as draft, draft.open("wb") as sink:
            sink.writelines(
                map(gzip_member, printing.lines(words, probabilities, backoffs, spellings))
            )


@kernel
def _extend(
    below: tuple[Array, Array],
    ngrams: tuple[Array, ...],
    answers: Array,
    words: Array,
    probabilities: Array,
) -> None:
    """Fill the words and probabilities of a level, from those of the level below."""
    (shorter, lower), (first_words, suffixes, asked) = below, ngrams
    last = shorter.shape[1]
    for k in range(len(asked)):
        for column in range(last):
            words[k, column] = shorter[np.uint64(suffixes[k]), column]
        words[k, last] = first_words[k]
        ngram = np.uint64(asked[k])
        probabilities[ngram] = answers[k, 0] + answers[k, 1] * lower[np.uint64(suffixes[ngram])]
