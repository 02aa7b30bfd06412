"""The words and bigrams of one language, laid out so that EM can count them under any weights.

The id after the last word's stands for both ends of a sentence.
"""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ldpt.bitext import Side, mapped
from ldpt.domains.em.leave_one_out import PairOccurrences
from ldpt.domains.em.sentence_sets import row_slices
from ldpt.runtime.files import atomic_file, join_files
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array, kernel
from ldpt.tables.buckets import Shuffle, bucket_order, write_buckets
from ldpt.tables.train.index import partition_size
from ldpt.tables.train.views import NEW_CONTEXT, NEW_PAIR, OccurrenceView

_CONTEXT, _WORD, _SENTENCE, _OWN = range(4)


@dataclass(frozen=True, slots=True)
class BigramIndex:
    """The bigrams of `side`, in `folder`, partitioned by their first word."""

    side: Side
    folder: Path
    vocabulary: int
    partitions: int

    @property
    def own(self) -> Array:
        """[tokens] uint16: how often each token's sentence has its word."""
        return mapped(self.folder / "own", np.uint16)

    @property
    def bigrams(self) -> list[Path]:
        """The file of `PairOccurrences` of each partition."""
        return [self.folder / f"bigrams-{number}" for number in range(self.partitions)]

    def word_counts(self, shares: Array) -> Array:
        """[words + 2, 2]: the count of each word, of the sentence end, and of all tokens.

        shares: [sentences, 2] float32, how much each sentence counts in each column.
        """
        counts = np.zeros((self.vocabulary + 2, 2))
        for rows in row_slices(len(shares)):  # with a new mapping for each, few pages are held
            _add_counts(counts, self.side.tokens, self.side.offsets[rows.start :], shares[rows])
        counts[-1] += 1  # a domain is never quite empty
        return counts


def index_bigrams(job: Job, side: Side, stage: str) -> BigramIndex:
    """Group a side's bigrams by their first word, as the stage `stage` of the job."""
    tokens = len(side.tokens) + len(side)
    partitions = math.ceil(tokens / partition_size(tokens))
    words = BigramIndex(side, job.folder / stage, len(side.spellings[1]) - 1, partitions)

    def work(folder: Path) -> None:
        shards = list(enumerate(side.shards(partitions)))
        job.run("Listing bigrams", partial(_list_bigrams, words), shards)
        join_files([folder / f"shards/{k}.own" for k in range(len(shards))], folder / "own")
        listed = Shuffle(folder / "shards", len(shards))
        listed.merge_pieces(job)
        job.run("Grouping bigrams", partial(_group_bigrams, words, listed), range(partitions))
        job.discard(f"{stage}/shards")

    job.stage(stage, work)
    return words


def _list_bigrams(words: BigramIndex, shard: tuple[int, range]) -> None:
    number, rows = shard
    records = _bigrams(
        words.side.tokens, words.side.offsets, rows.start, rows.stop, words.vocabulary
    )
    stem = words.folder / f"shards/{number}"
    write_buckets(stem, records, records[:, _CONTEXT] % words.partitions, words.partitions)
    with atomic_file(stem.with_suffix(".own")) as draft:
        draft.write_bytes(
            records[:, _OWN][records[:, _WORD] < words.vocabulary].astype(np.uint16).data
        )


@kernel
def _bigrams(tokens: Array, offsets: Array, first: int, last: int, boundary: int) -> Array:
    """[bigrams, 4]: both words, the sentence, and how often that has the second word."""
    records, used = np.empty((offsets[last] - offsets[first] + last - first, 4), np.int32), 0
    tally = np.zeros(boundary + 1, np.int32)
    tally[boundary] = 1
    for sentence in range(first, last):
        start, end = offsets[sentence], offsets[sentence + 1]
        for k in range(start, end):
            tally[tokens[k]] += 1
        for k in range(start, end + (end > start)):
            word = tokens[k] if k < end else boundary
            records[used, _CONTEXT] = tokens[k - 1] if k > start else boundary
            records[used, _WORD], records[used, _SENTENCE] = word, sentence
            records[used, _OWN] = tally[word]
            used += 1
        for k in range(start, end):
            tally[tokens[k]] = 0
    return records[:used]


def _group_bigrams(words: BigramIndex, listed: Shuffle, partition: int) -> None:
    records = listed.read_bucket(partition, np.int32).reshape(-1, 4)
    for column in (_WORD, _CONTEXT):
        order, _ = bucket_order(records[:, column].copy(), words.vocabulary + 1)
        records = records.take(order, axis=0)
    context, word, sentences, own = records.T.copy()
    breaks = np.where(np.diff(word, prepend=-1), NEW_PAIR, 0).astype(np.uint8)
    breaks[np.diff(context, prepend=-1) != 0] = NEW_CONTEXT
    grouped = PairOccurrences.of_bigrams(
        OccurrenceView(sentences, breaks), word, own.astype(np.uint16)
    )
    grouped.save(words.bigrams[partition])


@kernel
def _add_counts(counts: Array, tokens: Array, offsets: Array, shares: Array) -> None:
    boundary = len(counts) - 2
    for sentence in range(len(shares)):
        start, end = offsets[sentence], offsets[sentence + 1]
        if start == end:
            continue
        inside, outside = shares[sentence, 0], shares[sentence, 1]
        for k in range(start, end):
            counts[np.uint64(tokens[k]), 0] += inside
            counts[np.uint64(tokens[k]), 1] += outside
        for domain in range(2):
            counts[boundary, domain] += shares[sentence, domain]
            counts[boundary + 1, domain] += np.float64(shares[sentence, domain]) * (end - start + 1)
