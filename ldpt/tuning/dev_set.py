"""Reading the corpus that weights are tuned on."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ldpt.corpus.bitext_as_text import sentences_of
from ldpt.corpus.known_pairs import held_out_only
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.reading import read_corpora
from ldpt.decode import texts
from ldpt.moses.ini import Ini
from ldpt.runtime.errors import InputError
from ldpt.runtime.jobs import start_job
from ldpt.runtime.resources import Resources
from ldpt.store.training_text import training_text


def read_pairs(
    corpus: Corpus, options: CorpusOptions, ini: Ini, threads: int
) -> tuple[list[list[str]], list[list[str]]]:
    """The source and target tokens of the pairs that are neither skipped nor known to `ini`."""
    with (
        TemporaryDirectory(prefix="ldpt-") as scratch,
        start_job(Path(scratch, "dev"), Resources.of(threads)) as job,
    ):
        read = read_corpora(job, [corpus], options, links=False)
        if not read.kept.any():
            raise InputError(read.names[0], None, "it has no sentence pair", "Give a dev set.")
        read = held_out_only(job, read, 0, training_text(ini))
        sources, targets = (
            sentences_of(side, read.rows[0]) for side in (read.bitext.source, read.bitext.target)
        )
        for line, length in enumerate(sources.list.len(), 1):
            texts.check_length(length, read.names[0], line)
        return sources.filter(read.kept).to_list(), targets.filter(read.kept).to_list()
