"""Word-aligns corpora in shards of bounded size, and keeps the result for the next run."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np

from ldpt.bitext import Bitext, Side
from ldpt.corpus.alignment.eflomal import MAX_WORDS, RECIPE, Sentences, align_one_way, symmetrised
from ldpt.corpus.word_ids import offsets_of
from ldpt.runtime.caches import cache_folder
from ldpt.runtime.errors import InputError, needs_extra
from ldpt.runtime.files import atomic_file, gzip_member
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.lines import read_blocks, read_lines
from ldpt.runtime.processes import in_processes
from ldpt.runtime.progress import log

SHARD_TOKENS = 4_000_000  # of both sides; the aligner then holds about 300 MB
_ENOUGH_TOKENS = 1_000_000  # less text than this is aligned together with some that is aligned
_FEW_PAIRS = 2_000


@dataclass(frozen=True, slots=True)
class _Shard:
    bitext: Bitext
    rows: Array  # the rows to align, then any that only help
    wanted: int

    def sides(self) -> tuple[Sentences, Sentences]:
        return _gather(self.bitext.source, self.rows), _gather(self.bitext.target, self.rows)

    def file_name(self) -> str:
        """A digest of all that decides the alignment."""
        digest = hashlib.sha256(f"{RECIPE} {self.wanted} {len(self.rows)}".encode())
        for side in self.sides():
            digest.update(side.offsets.data)
            digest.update(side.tokens.data)
        return f"{digest.hexdigest()[:32]}.align.gz"


def align(job: Job, bitext: Bitext, outputs: Sequence[tuple[range, Path]]) -> None:
    """Write a file of alignments for each range of rows. The other rows may serve as examples."""
    wanted = np.zeros(len(bitext), np.bool_)
    for rows, _ in outputs:
        wanted[rows.start : rows.stop] = True
    sizes = [np.diff(side.offsets) for side in (bitext.source, bitext.target)]
    usable = (np.minimum(*sizes) > 0) & (np.maximum(*sizes) <= MAX_WORDS)
    wanted &= usable
    shards = _shards(bitext, sizes[0] + sizes[1], wanted, usable & ~wanted)
    lines = (line for file in _link_files(job, shards) for line in read_lines(file))
    for rows, path in outputs:
        with path.open("w") as sink:
            marks = wanted[rows.start : rows.stop].tolist()
            sink.writelines(f"{next(lines) if mark else ''}\n" for mark in marks)


def _shards(bitext: Bitext, sizes: Array, wanted: Array, others: Array) -> list[_Shard]:
    """Equal runs of the wanted rows, so that a document's or a sample's sentences stay together."""
    rows, helpers = np.flatnonzero(wanted), np.flatnonzero(others)
    if not len(rows):
        return []
    ends = np.cumsum(sizes[rows])
    if ends[-1] < _ENOUGH_TOKENS:
        step = int(sizes[helpers].sum() // (_ENOUGH_TOKENS - ends[-1])) + 1
        return [_Shard(bitext, np.concatenate((rows, helpers[::step])), len(rows))]
    count = -(-ends[-1] // SHARD_TOKENS)
    cuts = np.searchsorted(ends, np.arange(1, count) * ends[-1] // count)
    return [_Shard(bitext, part, len(part)) for part in np.split(rows, cuts)]


def _gather(side: Side, rows: Array) -> Sentences:
    """These sentences, with their words numbered afresh so that other text leaves no trace."""
    starts = side.offsets[rows]
    lengths = side.offsets[rows + 1] - starts
    offsets = offsets_of(lengths)
    tokens = side.tokens[np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])]
    present = np.bincount(tokens) > 0
    return Sentences(np.cumsum(present, dtype=np.int32)[tokens], offsets)


def _link_files(job: Job, shards: list[_Shard]) -> list[Path]:
    folder = _links_folder(job)
    files = [folder / shard.file_name() for shard in shards]
    missing = {file: s for file, s in zip(files, shards, strict=True) if not _is_whole(file, s)}
    pairs = sum(len(shard.rows) for shard in missing.values())
    if not missing:
        log.info("Using the word alignment that an earlier run left in %s.", folder)
        return files

    with needs_extra("align", "A corpus without links"):
        import_module("thot")
    log.info("Aligning the words of %s pairs. The links are kept in %s.", f"{pairs:,}", folder)
    if pairs < _FEW_PAIRS:
        log.warning("Only %s pairs teach the aligner, so its links will be rough.", f"{pairs:,}")
    with in_processes(job, worthwhile=pairs >= _FEW_PAIRS) as workers:
        positions = workers.map("Aligning", align_one_way, _both_ways(list(missing.values())))
        for file, shard in missing.items():
            lines = list(symmetrised(*shard.sides(), next(positions), next(positions)))
            with atomic_file(file, private=True) as draft:
                draft.write_bytes(gzip_member("\n".join([*lines[: shard.wanted], ""]).encode()))
    return files


def _is_whole(file: Path, shard: _Shard) -> bool:
    try:
        return sum(block.count(b"\n") for _, block in read_blocks(file)) == shard.wanted
    except InputError:
        return False


def _both_ways(shards: list[_Shard]) -> Iterator[tuple[Sentences, Sentences]]:
    for shard in shards:
        source, target = shard.sides()
        yield source, target
        yield target, source


def _links_folder(job: Job) -> Path:
    """Where word alignments are kept between runs, or else for this one."""
    try:
        return cache_folder("links")
    except OSError as error:
        log.warning(
            "Links cannot be kept in %s. Set XDG_CACHE_HOME to a writable folder.", error.filename
        )
        return job.folder
