"""A parallel corpus as integer arrays: what the readers give and all later stages take.

It lies in a scratch folder and is mapped, not loaded, so tasks are handed its path.
"""

import mmap
import os
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_SENTENCE_WORDS = 65_535  # positions inside a sentence are 16 bits wide
SEPARATOR = "|||"
_SHARD_TOKENS = 1 << 22


def word_order(word: str) -> bytes:
    """The sort key under which phrases compare word by word as their table lines do bytewise."""
    return word.encode() + b" "


def mapped(path: Path, dtype: type[np.generic]) -> NDArray[Any]:
    """A read-only view of a file of raw numbers, such as `ndarray.tofile` writes."""
    file = os.open(path, os.O_RDONLY)
    try:  # not np.memmap, which holds Python's lock five times as long
        data = mmap.mmap(file, 0, access=mmap.ACCESS_READ)
    except ValueError:  # an empty file cannot be mapped
        return np.frombuffer(b"", dtype)
    finally:
        os.close(file)
    return np.frombuffer(data, dtype)


@dataclass(frozen=True, slots=True)
class Side:
    """The sentences of one language.

    Files: STEM.words (one word a line), STEM.tokens (int32) and STEM.offsets (int64). A word's id
    is its line from 0. Words are sorted by `word_order`, and `SEPARATOR` is always among them,
    though never in a sentence.
    """

    stem: Path

    @property
    def tokens(self) -> NDArray[np.int32]:
        """[tokens]: the word ids of all sentences in a row."""
        return mapped(self.stem.with_suffix(".tokens"), np.int32)

    @property
    def offsets(self) -> NDArray[np.int64]:
        """[sentences + 1]: sentence s is tokens[offsets[s] : offsets[s + 1]]."""
        return mapped(self.stem.with_suffix(".offsets"), np.int64)

    @property
    def spellings(self) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        """The vocabulary for kernels: word w and a newline are text[starts[w] : starts[w + 1]]."""
        text = mapped(self.stem.with_suffix(".words"), np.uint8)
        return text, np.concatenate(([0], np.flatnonzero(text == ord("\n")) + 1))

    def words(self) -> list[str]:
        """The vocabulary by id."""
        return self.stem.with_suffix(".words").read_bytes().decode().split("\n")[:-1]

    def word_counts(self, counted: NDArray[Any]) -> NDArray[np.int64]:
        """[words]: how often each occurs in the sentences for which `counted` is above 0."""
        counts = np.zeros(len(self.spellings[1]) - 1, np.int64)
        for rows in self.shards(len(self.tokens) // _SHARD_TOKENS + 1):
            if (kept := counted[rows.start : rows.stop] > 0).any():
                offsets = self.offsets[rows.start : rows.stop + 1]
                tokens = self.tokens[offsets[0] : offsets[-1]][np.repeat(kept, np.diff(offsets))]
                counts += np.bincount(tokens, minlength=len(counts))
        return counts

    def shards(self, count: int, first: int = 0) -> list[range]:
        """Cut the sentences from `first` on into at most `count` ranges of like size in tokens."""
        offsets = self.offsets
        steps = np.arange(1, count) * (offsets[-1] - offsets[first]) // count
        inner = np.searchsorted(offsets, offsets[first] + steps).clip(first)
        cuts = sorted({first, *inner.tolist(), len(self)})
        return [range(start, stop) for start, stop in pairwise(cuts)]

    def __len__(self) -> int:
        return len(self.offsets) - 1


@dataclass(frozen=True, slots=True)
class Bitext:
    """Word-aligned sentence pairs, one for each input line. A skipped pair is empty.

    Files: the sides `source` and `target`, links.points (uint16) and links.offsets (int64).
    """

    folder: Path

    @property
    def source(self) -> Side:
        return Side(self.folder / "source")

    @property
    def target(self) -> Side:
        return Side(self.folder / "target")

    @property
    def alignment_points(self) -> NDArray[np.uint16]:
        """[points, 2]: source and target position; distinct, sorted by target and then source."""
        return mapped(self.folder / "links.points", np.uint16).reshape(-1, 2)

    @property
    def alignment_offsets(self) -> NDArray[np.int64]:
        """[sentences + 1]: the offsets that cut `alignment_points` into sentence pairs."""
        return mapped(self.folder / "links.offsets", np.int64)

    def __len__(self) -> int:
        return len(self.source)
