"""The phrase index: every occurrence of every phrase pair, on disk, grouped both ways.

It holds no weights, so one extraction serves plain training, each iteration of EM and every
domain. Source partitions are ranges of the source phrase in Moses's order. Target partitions are
buckets of the target phrase's hash. Their number and bounds depend on the corpus alone.
"""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ldpt.bitext import Bitext
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.array_files import load_arrays, save_arrays
from ldpt.tables.buckets import Shuffle, bucket_order, write_buckets, write_sorted
from ldpt.tables.phrase_keys import KeyPacking, hashes, leading_keys, number_hashes, sort_groups
from ldpt.tables.train.extraction import extract
from ldpt.tables.train.occurrences import SOURCE, TARGET, phrases_of, record_words, sentences_of
from ldpt.tables.train.views import NEW_CONTEXT, NEW_PAIR, OccurrenceView, regroup

# Occurrences in a shard or partition. Small ones fit the cache, but the shuffle reads a piece for
# every two of them, so they grow with the root of the total, up to what a task may hold.
SMALLEST_PARTITION, LARGEST_PARTITION = 200_000, 1_000_000
_SAMPLE_SENTENCES = 2_000
_LARGE = 200  # partitions, of about 2 GB together
STAGES = ("extracted", "sources", "targets")


@dataclass(frozen=True, slots=True)
class PhraseIndex:
    """The scratch files of an index. It is small, so it can be handed to a task."""

    bitext: Bitext
    limit: int  # words in a phrase
    folder: Path
    partitions: int = 0  # on each side

    def view(self, side: int, partition: int) -> OccurrenceView:
        """The occurrences in a partition, grouped by their SOURCE or their TARGET phrase."""
        if side == SOURCE:
            return self.occurrences(partition)[0]
        return OccurrenceView(*load_arrays(self.file("targets", partition), 2))

    def occurrences(self, partition: int) -> tuple[OccurrenceView, Array]:
        """A source partition's grouped occurrences, and their packed rows in the same order."""
        _, breaks, records = load_arrays(self.file("sources", partition), 3)
        return OccurrenceView(sentences_of(records), breaks), records

    def send_back(self, partition: int, rows: Array, folder: Path) -> None:
        """Pass a row of figures for each pair of a target partition to the source partitions."""
        *_, places, starts = load_arrays(self.file("targets", partition), 4)
        write_sorted(self.sent_back(folder).file(partition), rows.take(places, axis=0), starts)

    def sent_back(self, folder: Path) -> Shuffle:
        """The files that `send_back` writes."""
        return Shuffle(folder, self.partitions)

    def receive(self, partition: int, folder: Path, columns: int) -> Array:
        """[pairs, columns]: the Float32 rows that were sent back to a source partition."""
        (buckets,) = load_arrays(self.file("sources", partition), 1)
        rows = self.sent_back(folder).read_bucket(partition, np.float32).reshape(-1, columns)
        return rows.take(
            _inverse(bucket_order(buckets.astype(np.int32), self.partitions)[0]), axis=0
        )

    @property
    def is_large(self) -> bool:
        """Whether disk counts for more than time, in compressing tables and in resuming a run."""
        return self.partitions >= _LARGE

    def file(self, stage: str, number: int) -> Path:
        return self.folder / stage / str(number)


def partition_size(total: float) -> int:
    """How many of `total` records a task of a shuffle should take."""
    return min(max(SMALLEST_PARTITION, int(40 * math.sqrt(total))), LARGEST_PARTITION)


def build_index(
    job: Job, bitext: Bitext, limit: int, reordering_type: str, first_row: int = 0
) -> PhraseIndex:
    """Extract and group the phrase pairs, in the `STAGES`."""
    index = PhraseIndex(bitext, limit, job.folder)
    bounds, shards = job.stage(
        "extracted", lambda _: _extract_all(job, index, reordering_type, first_row)
    )
    index = PhraseIndex(bitext, limit, job.folder, len(bounds) + 1)
    partitions = range(index.partitions)
    packings = KeyPacking.of(bitext.source), KeyPacking.of(bitext.target)
    by_source = partial(_group_sources, index, packings, Shuffle(job.folder / "extracted", shards))
    by_target = partial(_group_targets, index)

    def group_sources(_folder: Path) -> None:
        job.run("Grouping by source", by_source, partitions)
        for kind in ("keys", "sentences"):
            _sent(index, kind).merge_pieces(job)

    job.stage("sources", group_sources)
    job.discard("extracted")
    job.stage("targets", lambda _: job.run("Grouping by target", by_target, partitions))
    job.discard("sources/hashes")
    return index


def _extract_all(
    job: Job, index: PhraseIndex, reordering_type: str, first_row: int
) -> tuple[list[int], int]:
    """Extract all shards. Returns the keys between the source partitions, and the shard count."""
    bitext, packing = index.bitext, KeyPacking.of(index.bitext.source)
    rows = len(bitext) - first_row
    size = min(rows, max(_SAMPLE_SENTENCES, int(4 * math.sqrt(rows))))
    sample = first_row + np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
    records = extract(bitext, sample, index.limit, reordering_type)
    keys = np.sort(leading_keys(*phrases_of(records, bitext.source, SOURCE), *packing))
    total = max(len(keys), 1) * rows / size
    count = math.ceil(total / partition_size(total))
    bounds = np.unique(keys[np.arange(1, count) * len(keys) // count])
    shards = list(enumerate(bitext.source.shards(count, first_row)))
    task = partial(_extract_shard, index, reordering_type, packing, bounds)
    job.run("Extracting phrases", task, shards)
    Shuffle(index.folder / "extracted", len(shards)).merge_pieces(job)
    return bounds.tolist(), len(shards)


def _extract_shard(
    index: PhraseIndex,
    reordering_type: str,
    packing: KeyPacking,
    bounds: Array,
    shard: tuple[int, range],
) -> None:
    number, rows = shard
    records = extract(index.bitext, np.arange(rows.start, rows.stop), index.limit, reordering_type)
    keys = leading_keys(*phrases_of(records, index.bitext.source, SOURCE), *packing)
    buckets = np.searchsorted(bounds, keys, side="right")
    write_buckets(index.file("extracted", number), records, buckets, len(bounds) + 1)


def _group_sources(
    index: PhraseIndex, packings: tuple[KeyPacking, KeyPacking], extracted: Shuffle, partition: int
) -> None:
    """Sort a source partition into Moses's order, and send each pair to its target partition."""
    records = extracted.read_bucket(partition, np.int64).reshape(-1, record_words(index.limit))
    order, breaks = np.arange(len(records), dtype=np.int32), np.zeros(len(records), np.uint8)
    breaks[:1] = NEW_CONTEXT
    source, target = index.bitext.source, index.bitext.target
    sort_groups(order, breaks, NEW_CONTEXT, *phrases_of(records, source, SOURCE), *packings[SOURCE])
    phrases = phrases_of(records, target, TARGET)
    sort_groups(order, breaks, NEW_PAIR, *phrases, *packings[TARGET])
    records = records.take(order, axis=0)
    view = OccurrenceView(sentences_of(records), breaks)

    # Each pair goes on to its target partition: its hash, and apart from that its sentences.
    keys = hashes(*phrases).take(order[view.pair_starts[:-1]], axis=0)
    buckets = ((keys[:, 0] >> 32) * np.uint64(index.partitions)) >> 32
    sent, starts = bucket_order(buckets.astype(np.int32), index.partitions)
    sentences, pair_starts = regroup(view.sentences, view.pair_starts, sent)
    sentences[pair_starts[:-1]] ^= -1  # the first sentence of a pair is negative
    write_sorted(_sent(index, "keys").file(partition), keys.take(sent, axis=0), starts)
    write_sorted(_sent(index, "sentences").file(partition), sentences, pair_starts[starts])
    buckets = buckets.astype(np.min_scalar_type(index.partitions))
    save_arrays(index.file("sources", partition), buckets, breaks, records)


def _sent(index: PhraseIndex, kind: str) -> Shuffle:
    return Shuffle(index.folder / "sources/hashes" / kind, index.partitions)


def _group_targets(index: PhraseIndex, partition: int) -> None:
    """Group the pairs that were sent to a target partition by their target phrase."""
    keys, pieces = _sent(index, "keys").read_pieces(partition, np.uint64)
    sentences = _sent(index, "sentences").read_bucket(partition, np.int32)
    arrived = OccurrenceView(sentences, (sentences < 0).view(np.uint8))
    sentences[arrived.pair_starts[:-1]] ^= -1
    order, context_starts = bucket_order(*number_hashes(keys.reshape(-1, 2)))
    sentences, pair_starts = regroup(sentences, arrived.pair_starts, order)
    breaks = np.zeros(len(sentences), np.uint8)
    breaks[pair_starts[:-1]] = NEW_PAIR
    breaks[pair_starts[context_starts[:-1]]] = NEW_CONTEXT
    save_arrays(index.file("targets", partition), sentences, breaks, _inverse(order), pieces // 2)


def _inverse(order: Array) -> Array:
    """The inverse of a permutation."""
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    return places
