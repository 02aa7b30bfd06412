"""The tables of an experiment's systems. Each is built when it is first needed, and then kept."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import ldpt
from ldpt.corpus.options import CorpusOptions
from ldpt.corpus.reading import read_corpora
from ldpt.experiments.names import ADAPTED, ADAPTED_TABLES, COMBINED
from ldpt.experiments.task import ExperimentTask
from ldpt.runtime.jobs import start_job
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log
from ldpt.runtime.resources import Resources
from ldpt.store.manifest import MANIFEST
from ldpt.store.sequence_models import FILES, write_sequence_models
from ldpt.tables.layout import BEST_REORDERING

_MIX_WEIGHT = 0.15  # about the mean that `adapt` finds
_CORPORA = {"in-domain": ["seed"], "mix": ["mix"], "concatenation": ["mix", "seed"]}


@dataclass(frozen=True, slots=True)
class TableModels:
    """Builds the model folders of an experiment under models/, all from the same corpora."""

    task: ExperimentTask
    machine: dict[str, Any]  # threads, memory and tmp_dir

    def get(self, name: str, smoothing: str, *, hierarchical: bool = False) -> Path:
        """The model folder of a system."""
        if name == "unsmoothed":
            name, smoothing = "concatenation", "none"
        folder = self.task.folder / "models" / f"{name}.{smoothing}{'.hier' * hierarchical}"
        if not (folder / MANIFEST).is_file():
            log.info("Building %s.", folder.name)
            with _without_advice():
                self._build(name, smoothing, hierarchical, folder)
        return folder

    def sequence_models(self) -> Path:
        """The folder of the peers' models of operations and of word classes.

        They favour the seed as instance weighting does, with one weight for the whole mix.
        """
        task, folder = self.task, self.task.folder / "models/sequences"
        if not all((folder / file).is_file() for file in FILES):
            with (
                output_folder(folder, marker=FILES[0], force=True, inputs=[]) as draft,
                start_job(folder, Resources.of(**self.machine)) as job,
            ):
                corpora = [task.corpus("mix"), task.corpus("seed")]
                read = read_corpora(job, corpora, CorpusOptions(**task.reading))
                weights = np.ones(len(read.bitext))
                weights[: read.rows[1].start] = _MIX_WEIGHT
                write_sequence_models(job, read.bitext, weights, draft)
        return folder

    def _build(self, name: str, smoothing: str, hierarchical: bool, folder: Path) -> None:
        task, (general, in_domain) = self.task, self.task.language_models
        mix, seed, dev = map(task.corpus, ("mix", "seed", "dev"))
        common: dict[str, Any] = task.reading | self.machine | {"output": folder}
        common["smoothing"] = smoothing
        if hierarchical and name not in COMBINED:
            common["reordering"] = BEST_REORDERING
        shared: dict[str, Any] = {"lm": [general, in_domain]}
        if name in ADAPTED:
            ldpt.adapt(mix, in_domain=seed, dev=dev, no_tune=True, **ADAPTED[name], **common)
        elif name in ADAPTED_TABLES:
            settings = ADAPTED_TABLES[name] | shared
            ldpt.adapt(mix, in_domain=seed, dev=dev, no_lm=True, **settings, **common)
        elif name in COMBINED:
            parts = [
                self.get(part, "none", hierarchical=hierarchical) for part in ("in-domain", "mix")
            ]
            held_out = None if name == "fill-up" else dev
            ldpt.combine(
                parts, method=COMBINED[name], dev=held_out, no_tune=True, **shared, **common
            )
        elif name == "moore-lewis":
            ldpt.train([*self._selected(), seed], **shared, **common)
        else:
            own = {"in-domain": [in_domain], "mix": []}.get(name, [general, in_domain])
            ldpt.train([task.corpus(corpus) for corpus in _CORPORA[name]], lm=own, **common)

    def _selected(self) -> list[Path]:
        """The share of the mix that does best on the dev set, if any does."""
        task = self.task
        selection = ldpt.select(
            task.corpus("mix"),
            in_domain=task.corpus("seed"),
            dev=task.corpus("dev"),
            method="moore-lewis",
            output=task.corpus("moore-lewis"),
            force=True,
            **task.reading,
            **self.machine,
        )
        return [selection.corpus] if selection.count else []


@contextmanager
def _without_advice() -> Iterator[None]:
    """Drop the advice to tune a model that has just been built: the experiment does that."""

    def is_no_advice(record: logging.LogRecord) -> bool:
        return not record.getMessage().startswith("Next:")

    log.addFilter(is_no_advice)
    try:
        yield
    finally:
        log.removeFilter(is_no_advice)
