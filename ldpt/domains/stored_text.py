"""The text that an adapted model stores, as a corpus again, so that further pairs can join it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from ldpt.corpus.known_pairs import without_pairs
from ldpt.corpus.line_files import ROLES, CorpusLines, LineFile
from ldpt.corpus.monolingual import SIDES, MonolingualText, with_monolingual
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.reading import Corpora, read_corpora
from ldpt.corpus.sentence_search import pair_hashes
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.store.integrity import parts_on_disk
from ldpt.store.model import Model


@dataclass(frozen=True, slots=True)
class StoredText:
    """Scratch files of a model's tokenised text, without the lines that it skipped."""

    pairs: CorpusLines  # the mix, and then the seed
    lone: list[MonolingualText]  # the samples in one language
    longest: int  # the words of the longest sentence
    weights: Array  # this and the next run over the mix
    posteriors: Array

    @classmethod
    def of(cls, model: Model, folder: Path) -> "StoredText":
        def parts(*frames: str) -> list[Path]:
            names = [frame for frame in frames if parts_on_disk(model.path, frame)]
            return [part for name in names for part in model._parts(name)]

        name = f"the text of {model.path.name}"
        source, target, links = (LineFile(folder / role, name) for role in ROLES)
        longest = [
            _write_column(parts("sentences", "seed"), role, "source", folder / role)
            for role in ROLES
        ]
        lone = []
        for side in SIDES:
            if words := _write_column(
                parts("monolingual"), side, side, folder / f"lone-{side}.txt"
            ):
                lone.append(MonolingualText(folder / f"lone-{side}.txt", side, name))
                longest.insert(0, words)
        mix = model.sentences.filter(pl.col("source") != "").select("weight", "relevance").collect()
        return cls(
            CorpusLines(name, source, target, links),
            lone,
            max(longest[:-1]),
            *(c.to_numpy() for c in mix),
        )

    def with_corpora(
        self, job: Job, corpora: Sequence[Corpus], options: CorpusOptions
    ) -> tuple[Corpora, range]:
        """These pairs, the corpora and the lone text in a row; and the rows of the corpora.

        A pair that the seed has already is skipped.
        """
        options = replace(options, max_words=max(options.max_words, self.longest))
        read = read_corpora(job, corpora, options, ready=[self.pairs])
        rows = range(read.rows[1].start, read.rows[-1].stop)
        hashes, known = pair_hashes(read.bitext), np.zeros(len(read.bitext), np.bool_)
        known[rows.start :] = np.isin(hashes[rows.start :], hashes[len(self.weights) : rows.start])
        read = without_pairs(job, read, known, "new-pairs")
        as_it_is = CorpusOptions(max_words=options.max_words)
        whole = with_monolingual(
            job, replace(read, options=as_it_is, preprocessing=None), self.lone
        )
        return replace(whole, options=options, preprocessing=read.preprocessing), rows


def _write_column(parts: list[Path], column: str, filled: str, file: Path) -> int:
    """Write a column for the rows whose column `filled` is not empty. Returns the most words."""
    longest = 0
    with file.open("wb") as sink:
        for part in parts:
            rows = pl.scan_parquet(part, glob=False).filter(pl.col(filled) != "")
            lines = rows.select(column).collect()
            lines.write_csv(sink, include_header=False, quote_style="never")
            words = lines[column].str.count_matches(" ", literal=True).to_numpy() + 1
            longest = int(words.max(initial=longest))
    return longest
