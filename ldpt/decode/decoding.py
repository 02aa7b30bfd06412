"""The one way to open a decoder for some sentences: ours, or a real Moses."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ldpt.decode import settings
from ldpt.decode.decoder import Decoder
from ldpt.decode.external_moses import Moses, find_moses
from ldpt.decode.feature_vector import Features
from ldpt.decode.index.arrays import SystemIndex
from ldpt.decode.sentence import Sentence
from ldpt.moses.ini import Ini
from ldpt.runtime.files import StrPath
from ldpt.runtime.resources import Resources

OpenDecoder = Callable[[Sequence[Sentence]], AbstractContextManager[Decoder | Moses]]


@dataclass(frozen=True, slots=True)
class Decoding:
    """The checked options --rounds, --stack, --moses and --threads."""

    rounds: int
    stack: int
    moses: Path | None
    threads: int

    @classmethod
    def of(cls, rounds: int, stack: int, moses: StrPath | None, threads: int | None) -> "Decoding":
        settings.check_range("--rounds", rounds, 0, settings.MAX_ROUNDS)
        settings.check_range("--stack", stack, 1, settings.MAX_STACK)
        program = None if moses is None else find_moses(moses)
        return cls(rounds, stack, program, Resources.of(threads).threads)

    def check(self, ini: Ini) -> None:
        """Refuse a system that cannot be decoded, before any work is done."""
        if self.moses is None:
            Features(ini)

    @contextmanager
    def opened(
        self, ini: Ini, sentences: Sequence[list[str] | Sentence], index: SystemIndex | None = None
    ) -> Iterator[Decoder | Moses]:
        """Load the system for these sentences, unless the `index` of all of it is at hand."""
        if self.moses is None:
            yield Decoder(ini, sentences, stack=self.stack, threads=self.threads, index=index)
            return
        with tempfile.TemporaryDirectory(prefix="ldpt-moses-") as folder:
            yield Moses(
                self.moses, ini, sentences, Path(folder), stack=self.stack, threads=self.threads
            )
