"""The text that weights are tuned on: a dev set, or a part of the seed."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ldpt.corpus.bitext_as_text import sentences_of
from ldpt.corpus.known_pairs import held_out_only, not_among
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.reading import Corpora, read_corpora
from ldpt.decode import texts
from ldpt.decode.settings import MAX_SENTENCE_WORDS
from ldpt.domains.em.sentence_sets import Domain, lengths_of
from ldpt.runtime.errors import InputError
from ldpt.runtime.jobs import start_job
from ldpt.runtime.kernels import Array
from ldpt.runtime.resources import Resources
from ldpt.system.system import System

_LEAST_OF_DEV, _LEAST_OF_SEED = 20, 100  # pairs; with fewer, the default weights are the safer
_MOST_PAIRS = 1_500


@dataclass(frozen=True, slots=True)
class HeldOutText:
    """Sentence pairs as tokens."""

    sources: list[list[str]]
    references: list[list[str]]
    is_of_seed: bool = False

    @classmethod
    def of_rows(cls, read: Corpora, rows: Array, *, is_of_seed: bool = False) -> "HeldOutText":
        """These ascending rows of the corpora, or an even sample of many."""
        rows = rows[lengths_of(read.bitext.source.offsets, rows) <= MAX_SENTENCE_WORDS]
        rows = rows[:: 1 + max(len(rows) - 1, 0) // _MOST_PAIRS]
        span = range(rows[0], rows[-1] + 1) if len(rows) else range(0)
        sources, references = (
            sentences_of(side, span).gather(rows - span.start).to_list()
            for side in (read.bitext.source, read.bitext.target)
        )
        return cls(sources, references, is_of_seed)

    @classmethod
    def of_domain(cls, read: Corpora, domain: Domain, mix: range) -> "HeldOutText":
        """A domain's dev set, or the held-out pairs of its seed that no other text repeats."""
        if domain.is_synthetic:
            return cls([], [], is_of_seed=True)
        if len(domain.training) == len(domain.seed) and len(domain.held_out):
            return cls.of_rows(read, domain.held_out)
        rows = not_among(read.bitext, domain.held_out, domain.training, mix)
        return cls.of_rows(read, rows, is_of_seed=True)

    @classmethod
    def read(
        cls, corpus: Corpus, options: CorpusOptions, system: System, threads: int
    ) -> "HeldOutText":
        """All pairs of a corpus that are neither skipped nor known to the system."""
        with (
            TemporaryDirectory(prefix="ldpt-") as scratch,
            start_job(Path(scratch, "dev"), Resources.of(threads)) as job,
        ):
            read = read_corpora(job, [corpus], options, links=False)
            if not read.kept.any():
                raise InputError(read.names[0], None, "it has no sentence pair", "Give a dev set.")
            read = held_out_only(job, read, 0, system.training_text)
            sources, targets = (
                sentences_of(s, read.rows[0]) for s in (read.bitext.source, read.bitext.target)
            )
            for line, length in enumerate(sources.list.len(), 1):
                texts.check_length(length, read.names[0], line)
            return cls(sources.filter(read.kept).to_list(), targets.filter(read.kept).to_list())

    @property
    def description(self) -> str:
        kind = "held-out pairs of the seed" if self.is_of_seed else "pairs of the dev set"
        return f"{len(self.sources):,} {kind}"

    @property
    def too_small(self) -> str | None:
        """Why a new model is not tuned on it, if it is not."""
        if self.is_of_seed and len(self.sources) < _LEAST_OF_SEED:
            return f"there is no --dev, and the seed has no {_LEAST_OF_SEED} pairs to spare"
        if len(self.sources) < _LEAST_OF_DEV:
            return f"the dev set has fewer than {_LEAST_OF_DEV} pairs"
        return None

    def scores(self, translations: list[str]) -> dict[str, float]:
        """BLEU and chrF, on the tokens."""
        from sacrebleu.metrics.bleu import BLEU
        from sacrebleu.metrics.chrf import CHRF

        references = [[" ".join(words) for words in self.references]]
        metrics = {"bleu": BLEU(tokenize="none", force=True), "chrf": CHRF()}
        found = (m.corpus_score(translations, references).score for m in metrics.values())
        return dict(zip(metrics, np.round(list(found), 2).tolist(), strict=True))
