"""Reading corpora onto the device on which joint models are trained or scored."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ldpt.corpus.known_pairs import TrainingText, held_out_only
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.reading import Corpora, read_corpora
from ldpt.nnjm.devices import ProcessGroup
from ldpt.nnjm.examples import DeviceBitext, Examples
from ldpt.nnjm.vocabulary import JointVocabulary
from ldpt.runtime.jobs import Job, start_job
from ldpt.runtime.resources import Resources


@dataclass(frozen=True, slots=True)
class Workspace:
    """Corpora that have been read and put on the device."""

    corpora: Corpora
    text: DeviceBitext
    group: ProcessGroup

    def examples(self, vocabulary: JointVocabulary, index: int, *, ends: bool = False) -> Examples:
        """The examples of the in-domain corpus with this number, each once."""
        weights = self.text.weights((self.corpora.rows[index], 1.0))
        return Examples(self.text, vocabulary, weights, ends=ends)


@contextmanager
def opened_workspace(
    corpora: Sequence[Corpus],
    options: CorpusOptions,
    group: ProcessGroup,
    keywords: Any,
    output: Path | None,
    *,
    has_dev: bool = False,
) -> Iterator[Workspace]:
    """Read the corpora. Scratch files lie beside `output`, or else in a temporary folder.

    With `has_dev`, the last two corpora are the seed and the dev set.
    """
    resources = Resources.of(*map(keywords.get, ("threads", "memory", "tmp_dir")))
    with ExitStack() as stack:
        place = output or Path(stack.enter_context(TemporaryDirectory(prefix="ldpt-"))) / "nnjm"
        job: Job = stack.enter_context(start_job(place, resources))
        read = read_corpora(job, corpora, options)
        if has_dev:
            *mix, seed, dev = range(len(corpora))
            read = held_out_only(job, read, dev, TrainingText([seed], mix))
        yield Workspace(read, DeviceBitext(read.bitext, job.folder, group.device), group)
