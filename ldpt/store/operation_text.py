"""A word-aligned corpus as text for an operation sequence model: a line for each sentence pair."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from ldpt.bitext import Bitext, Side
from ldpt.corpus.bitext_building import encode, join_side
from ldpt.corpus.line_files import CorpusLines, LineFile
from ldpt.lm.operations import (
    MOST_JUMPS,
    TARGET_ONLY,
    LexicalOperations,
    Phrases,
    Spellings,
    jump_names,
    lexical_operations,
    list_jumps,
)
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array, copy_bytes, kernel
from ldpt.tables.array_files import map_array, save_arrays

_SHARD_TOKENS = 250_000
_JUMP_BYTES = 16  # the longest name of a jump, with a blank
_BLANK, _NEWLINE = b" \n"


def operation_text(job: Job, bitext: Bitext, counted: Array, stage: str) -> Side:
    """The operations of each row as the words of a side, which may lack empty rows at its end.

    A word that each side of the `counted` rows has once stands for the decoder's unknown words.
    """

    def work(folder: Path) -> None:
        once = [side.word_counts(counted) == 1 for side in (bitext.source, bitext.target)]
        source, target = (pl.Series(side.words()) for side in (bitext.source, bitext.target))
        is_shared = target.is_in(source.filter(once[0]).implode()).to_numpy()
        save_arrays(folder / "copied", once[1] & is_shared)
        task, text = partial(_lines, bitext, folder / "copied"), folder / "text"
        shards = bitext.source.shards(len(bitext.source.tokens) // _SHARD_TOKENS + 1)
        with text.open("wb") as sink:
            sink.writelines(job.map("Listing operations", task, shards))
        lines = CorpusLines("operations", LineFile(text, "operations"), None, None)
        parsed = encode(job, [lines], folder, np.iinfo(np.int32).max)
        join_side(parsed, "source", Side(folder / "operations"))
        text.unlink()
        job.discard(f"{stage}/blocks")

    job.stage(stage, work)
    return Side(job.folder / stage / "operations")


def _lines(bitext: Bitext, copied: Path, rows: range) -> bytes:
    def phrases(side: Side) -> Phrases:
        offsets = side.offsets[rows.start : rows.stop + 1]
        spans = np.column_stack((offsets[:-1], offsets[1:])) - offsets[0]
        tokens = side.tokens[offsets[0] : offsets[-1]].copy()
        return Phrases(tokens, spans, Spellings(*side.spellings))

    source, target = phrases(bitext.source), phrases(bitext.target)
    cuts = bitext.alignment_offsets[rows.start : rows.stop + 1]
    points, is_copy = bitext.alignment_points[cuts[0] : cuts[-1]], map_array(copied)[target.tokens]
    found = lexical_operations(source, target, points, cuts - cuts[0], is_copy)
    longest = int(np.diff(source.spans).max())
    jumps = Spellings.of("".join(f"{name}\n" for name in jump_names(longest)).encode())
    return _with_jumps(found, jumps, longest).tobytes()


@kernel
def _with_jumps(found: LexicalOperations, names: Spellings, longest: int) -> Array:
    size = len(found.names) + len(found.kinds) * (1 + MOST_JUMPS * _JUMP_BYTES) + len(found.cuts)
    text, used = np.empty(size, np.uint8), 0
    covered, jumps = np.zeros(longest + 1, np.uint8), np.empty(MOST_JUMPS, np.int32)
    for pair in range(len(found.cuts) - 1):
        at = end = 0
        for k in range(found.cuts[pair], found.cuts[pair + 1]):
            if found.kinds[k] != TARGET_ONLY:
                to = np.int64(found.positions[k])
                for jump in jumps[: list_jumps(covered, at, end, to, jumps)]:
                    used = _put(text, used, names.text, names.starts[jump], names.starts[jump + 1])
                    text[used - 1] = _BLANK
                covered[to], at, end = 1, int(to + 1), max(end, int(to + 1))
            used = _put(text, used, found.names, found.name_cuts[k], found.name_cuts[k + 1]) + 1
            text[used - 1] = _BLANK
        for position in range(end):
            covered[position] = 0
        text[used], used = _NEWLINE, used + 1
    return text[:used]


@kernel
def _put(text: Array, used: int, source: Array, start: int, end: int) -> int:
    copy_bytes(text, used, source, start, end - start)
    return used + end - start
