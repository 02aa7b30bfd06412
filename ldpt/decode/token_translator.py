"""Translating batches of tokenised sentences under an ini's own weights, by either decoder."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ldpt.decode.decoder import Decoder
from ldpt.decode.external_moses import Moses
from ldpt.decode.feature_vector import Features
from ldpt.decode.index.arrays import SystemIndex
from ldpt.decode.index.cache import whole_arrays
from ldpt.decode.n_best import Line
from ldpt.decode.sentence import Sentence, Translation
from ldpt.decode.switches import Switches
from ldpt.moses.ini import Ini


class TokenTranslator:
    """Sentences in, translations with their word alignment out. Threads may share one.

    A `resident` one maps the index of the whole system, which it builds if need be, and so answers
    at once. Any other reads the system's files for each call. With `moses`, that program decodes.
    """

    def __init__(
        self,
        ini: Ini,
        *,
        stack: int,
        threads: int,
        resident: bool = False,
        moses: Path | None = None,
    ) -> None:
        self._ini, self._stack, self._threads, self._moses = ini, stack, threads, moses
        self._index: SystemIndex | None = None
        self.xml_input = Switches.of(ini).xml_input
        if moses is None:
            features = Features(ini)  # refuses an unsupported ini before anything waits for input
            if resident:
                self._index = SystemIndex(features, whole_arrays(features, threads))

    def translate(self, sentences: Sequence[Sentence], count: int = 1) -> list[list[Translation]]:
        """For each sentence, its `count` best distinct translations or as many as are found."""
        if not sentences:
            return []
        with self._decoder(sentences) as decoder:
            return decoder.aligned_translations(count)

    def best_texts(self, sentences: Sequence[Sentence]) -> list[str]:
        """The best translations as tokens joined by blanks, sparing the cost of aligning them."""
        with self._decoder(sentences) as decoder:
            return decoder.translations({}, range(len(sentences)))

    def n_best(self, sentences: Sequence[Sentence], count: int, distinct: bool) -> Iterator[Line]:
        """The lines of Moses's n-best list."""
        with self._decoder(sentences) as decoder:
            yield from decoder.lines({}, range(len(sentences)), count, distinct)

    @contextmanager
    def _decoder(self, sentences: Sequence[Sentence]) -> Iterator[Decoder | Moses]:
        ini, stack, threads = self._ini, self._stack, self._threads
        if self._moses is None:
            yield Decoder(ini, sentences, stack=stack, threads=threads, index=self._index)
            return
        with tempfile.TemporaryDirectory(prefix="ldpt-moses-") as folder:
            yield Moses(self._moses, ini, sentences, Path(folder), stack=stack, threads=threads)
