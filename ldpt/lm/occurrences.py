"""From texts to the n-gram that ends at each token, shuffled to the partition of that token.

Words are numbered as lmplz does it: the three markers, then by first appearance. An n-gram is a
row of ids from its last word back, so that sorted rows are in the order of an ARPA file.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldpt.bitext import Side
from ldpt.runtime.errors import LdptError
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array, kernel
from ldpt.runtime.progress import log
from ldpt.tables.array_files import load_arrays, save_arrays
from ldpt.tables.buckets import Shuffle, write_buckets
from ldpt.tables.text.printing import string_bytes, strings

MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)
PADDING = UNKNOWN  # what stands before <s>; no text holds it
_LEFT_OUT = -1
_MIN_WEIGHT = 1e-12  # anything lighter counts as 0
_TASK_TOKENS = (1 << 16, 1 << 21)  # the least and the most that are aimed at
_TASKS = 16  # aimed at within those limits

Text = tuple[Side, Array | None]


@dataclass(frozen=True, slots=True)
class Shard:
    """Consecutive sentences of one text."""

    number: int
    text: int
    side: Side
    first: int
    weights: Array  # [sentences]; 0 for one that is left out

    def arrays(self) -> tuple[Array, Array, Array]:
        offsets = self.side.offsets[self.first : self.first + len(self.weights) + 1]
        return self.side.tokens, offsets, np.array(self.weights)


def shuffle(job: Job, texts: Sequence[Text], order: int, folder: Path) -> tuple[Shuffle, Array]:
    """Write the vocabulary and the occurrences. Returns their files and each partition's size."""
    size = int(np.clip(sum(len(side.tokens) for side, _ in texts) // _TASKS, *_TASK_TOKENS))
    shards = _shards(texts, size)
    counts = _number_words(job, [side for side, _ in texts], shards, folder)
    # A partition is a range of words. A word that fills one by itself gets its own.
    share = np.cumsum(counts) // size
    opens = (np.diff(share, prepend=0) > 0) | np.roll(counts >= size, 1)
    opens[: END + 1] = False
    partitions = np.cumsum(opens, dtype=np.int32)
    save_arrays(folder / "partitions", partitions)
    files = Shuffle(folder / "occurrences", len(shards))
    job.run("Collecting n-grams", partial(_shuffle_shard, folder, files, order), shards)
    return files, np.bincount(partitions, counts).astype(np.int64)


def vocabulary(folder: Path) -> Side:
    """A side without sentences, whose words are the model's."""
    return Side(folder / "vocabulary")


def word_partitions(folder: Path) -> Array:
    """[words]: the partition that holds the n-grams which end in each word."""
    return load_arrays(folder / "partitions", 1)[0]


def _shards(texts: Sequence[Text], size: int) -> list[Shard]:
    shards: list[Shard] = []
    for text, (side, given) in enumerate(texts):
        weights = np.ones(len(side), np.float32) if given is None else np.array(given, np.float32)
        if weights.shape != (len(side),) or not ((weights >= 0) & (weights <= 1)).all():
            raise ValueError("a language model needs one weight from 0 to 1 for each sentence")
        offsets = side.offsets
        weights[(weights < _MIN_WEIGHT) | (offsets[1:] == offsets[:-1])] = 0
        cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], size)).tolist()
        for first, end in pairwise([*cuts, len(side)]):
            if weights[first:end].any():
                shards.append(Shard(len(shards), text, side, first, weights[first:end]))
    if not shards:
        raise LdptError("there is no text for the language model", "Give some, or add --no-lm.")
    return shards


def _number_words(job: Job, sides: list[Side], shards: list[Shard], folder: Path) -> Array:
    """Write the vocabulary, and the new id of each text's words. Returns each word's count."""
    spelt = [strings(*side.spellings) for side in sides]  # each with its newline
    old_counts = [np.zeros(len(words), np.int64) for words in spelt]
    firsts: list[list[Array]] = [[np.zeros(0, np.int32)] for _ in sides]
    for shard, (seen, seen_counts) in zip(
        shards, job.map("Counting words", _shard_words, shards), strict=True
    ):
        firsts[shard.text].append(seen[old_counts[shard.text][seen] == 0])
        old_counts[shard.text][seen] += seen_counts

    markers = pa.array([f"{marker}\n" for marker in MARKERS], pa.large_string())
    listed, kept, left_out = [markers], [], list[str]()
    for words, own in zip(spelt, map(np.concatenate, firsts), strict=True):
        found = words.take(own)
        is_bad = pc.or_(pc.is_in(found, markers), pc.match_substring(found, "\r"))
        left_out += [word[:-1] for word in found.filter(is_bad)[:5].to_pylist()]
        listed.append(found.filter(pc.invert(is_bad)))
        kept.append(own[~np.asarray(is_bad)])
    coded = pa.concat_arrays(listed).dictionary_encode()
    numbers = np.split(coded.indices.to_numpy(), np.cumsum([*map(len, listed)]))[1:]

    counts = np.zeros(len(coded.dictionary) + 1, np.int64)  # the last gathers the words left out
    counts[END] = sum(np.count_nonzero(shard.weights) for shard in shards)
    for text, own in enumerate(kept):
        new = np.full(len(spelt[text]), _LEFT_OUT, np.int32)
        new[own] = numbers[text]
        np.add.at(counts, new, old_counts[text])
        save_arrays(folder / f"ids-{text}", new)
    if left_out:
        log.warning(
            "An ARPA file cannot hold %s as a word, so the language model leaves out %d tokens. "
            "--raw escapes such words.",
            ", ".join(map(repr, list(dict.fromkeys(left_out))[:5])),
            counts[-1],
        )
    letters, cuts = string_bytes(coded.dictionary)
    vocabulary(folder).stem.with_suffix(".words").write_bytes(letters[: cuts[-1]].data)
    return counts[:-1]


def _shard_words(shard: Shard) -> tuple[Array, Array]:
    tokens, offsets, weights = shard.arrays()
    words = int(tokens[offsets[0] : offsets[-1]].max()) + 1
    seen, counts = np.empty(words, np.int32), np.zeros(words, np.int64)
    seen = seen[: _list_words(tokens, offsets, weights, seen, counts)]
    return seen, counts[seen]


@kernel
def _list_words(tokens: Array, offsets: Array, weights: Array, seen: Array, counts: Array) -> int:
    """Count the words, and list them in `seen` as they first appear. Returns how many there are."""
    found = 0
    for sentence in range(len(weights)):
        if weights[sentence] > 0:
            for at in range(offsets[sentence], offsets[sentence + 1]):
                if counts[tokens[at]] == 0:
                    seen[found] = tokens[at]
                    found += 1
                counts[tokens[at]] += 1
    return found


def _shuffle_shard(folder: Path, files: Shuffle, order: int, shard: Shard) -> None:
    tokens, offsets, weights = shard.arrays()
    ids, partitions = load_arrays(folder / f"ids-{shard.text}", 1)[0], word_partitions(folder)
    rows = np.empty((offsets[-1] - offsets[0] + len(weights), order + 1), np.int32)
    rows = rows[: _list_ngrams(tokens, offsets, weights.view(np.int32), ids, rows)]
    write_buckets(files.file(shard.number), rows, partitions[rows[:, 0]], int(partitions[-1]) + 1)


@kernel
def _list_ngrams(tokens: Array, offsets: Array, weight_bits: Array, ids: Array, rows: Array) -> int:
    """Fill rows: [occurrences, order + 1] with an n-gram and the bits of its Float32 weight."""
    order, row = rows.shape[1] - 1, 0
    for sentence in range(len(weight_bits)):
        if weight_bits[sentence] == 0:
            continue
        first, end = row, offsets[sentence + 1]
        for at in range(offsets[sentence], end + 1):
            word = ids[tokens[at]] if at < end else END
            if word == _LEFT_OUT:
                continue
            rows[row, 0], rows[row, order] = word, weight_bits[sentence]
            for back in range(1, order):
                if row > first:
                    rows[row, back] = rows[row - 1, back - 1]
                else:
                    rows[row, back] = START if back == 1 else PADDING
            row += 1
    return row
