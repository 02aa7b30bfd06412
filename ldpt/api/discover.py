"""`ldpt discover`: split a corpus into domains that nobody has named."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from ldpt.corpus.options import Corpus, CorpusOptions, Reading
from ldpt.corpus.quick_checks import warn_about
from ldpt.corpus.reading import as_corpora, corpus_files, read_corpora
from ldpt.domains.discovery.clustering import find_domains
from ldpt.domains.discovery.overview import overview
from ldpt.domains.em.bigram_index import index_bigrams
from ldpt.domains.selection.subsets import write_subsets
from ldpt.runtime.errors import SettingsError
from ldpt.runtime.files import StrPath
from ldpt.runtime.jobs import start_job
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log
from ldpt.runtime.resources import Resources

MOST_DOMAINS = 48
_SUMMARY, _LABELS = "discovery.json", "labels.txt"


@dataclass(frozen=True, slots=True, kw_only=True)
class Discovery:
    """What `discover` wrote into the folder `path`. Domains count from 1, the largest first."""

    path: Path
    # domain, share, pairs, source_words, target_words, examples
    domains: pl.DataFrame = field(repr=False, compare=False)

    @property
    def corpora(self) -> list[Path]:
        """The stem of each domain's pairs."""
        return [_stem(self.path, domain) for domain in self.domains["domain"]]

    @property
    def labels(self) -> pl.Series:
        """The likeliest domain of each input line; 0 for a skipped one."""
        file, schema = self.path / _LABELS, {"domain": pl.Int64}
        return pl.read_csv(file, has_header=False, schema=schema, glob=False)["domain"]


def discover(
    corpus: Corpus | Sequence[Corpus],
    *,
    output: StrPath,
    domains: int = 8,
    force: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp_dir: StrPath | None = None,
    **reading: Unpack[Reading],
) -> Discovery:
    """Find `domains` domains in `corpus`, describe them, and write the pairs of each."""
    if not 2 <= domains <= MOST_DOMAINS:
        raise SettingsError(f"--domains must be from 2 to {MOST_DOMAINS}, not {domains}")
    options, given = CorpusOptions(**reading), as_corpora(corpus)
    resources, inputs = Resources.of(threads, memory, tmp_dir), corpus_files(given, options)
    with (
        output_folder(output, marker=_SUMMARY, force=force, inputs=inputs) as draft,
        start_job(output, resources) as job,
    ):
        read = read_corpora(job, given, options, links=False)
        warn_about(read, mix=range(len(given)))
        sides = read.bitext.source, read.bitext.target
        words = [index_bigrams(job, side, f"words-{k}") for k, side in enumerate(sides)]
        posteriors = find_domains(job, words, read.kept, domains)
        labels = (posteriors.argmax(axis=1) + 1) * read.kept
        found = overview(read.bitext, posteriors, labels)
        subsets = {_stem(draft, k): np.flatnonzero(labels == k) for k in found["domain"]}
        write_subsets(job, read, range(len(given)), subsets)
        pl.DataFrame([labels]).write_csv(draft / _LABELS, include_header=False)
        found.write_json(draft / _SUMMARY)

    if len(found) < domains:
        log.warning("The corpus fills only %d of the %d domains.", len(found), domains)
    log.info(
        "Wrote the pairs of each domain as %s.*, and each line's domain to %s.",
        Path(output, "domain-N"),
        Path(output, _LABELS),
    )
    return Discovery(path=Path(output).resolve(), domains=found)


def _stem(folder: Path, domain: int) -> Path:
    return folder / f"domain-{domain}"
