"""The steps that all commands share that write a joint model's folder."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ldpt.corpus.options import Corpus, CorpusOptions, Reading
from ldpt.corpus.reading import Corpora, corpus_files
from ldpt.joint.keywords import picked
from ldpt.joint.opening import OpenedModel, options_for
from ldpt.joint.workspace import Workspace, opened_workspace
from ldpt.nnjm.arrays import DESCRIPTION
from ldpt.nnjm.devices import join_process_group
from ldpt.nnjm.methods import FinishedModel
from ldpt.nnjm.storage import JointModel, StoredModel
from ldpt.runtime.files import StrPath
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log


@dataclass(frozen=True, slots=True)
class ModelOutput:
    """A model's folder while it is being made, with the corpora that it is made from."""

    path: Path
    draft: Path | None  # None under torchrun in all processes but the first
    workspace: Workspace

    @property
    def checkpoint(self) -> Path:
        """The file from which an interrupted run goes on."""
        return self.path.with_name(f"{self.path.name}.checkpoint")

    def write(self, finished: FinishedModel, command: str, settings: dict[str, Any]) -> JointModel:
        """Store the model with a record of how it was made, and report its figures."""
        if self.draft is not None:
            stored_from(finished, self.workspace.corpora, command, settings).write(self.draft)
        log.info("%s: %s", self.path, finished)
        return JointModel(self.path, finished.summary)


def stored_from(
    finished: FinishedModel, corpora: Corpora, command: str, settings: dict[str, Any]
) -> StoredModel:
    """A model together with the languages and preprocessing of its corpora."""
    record = {"command": command, "settings": settings, "inputs": corpora.inputs}
    return StoredModel(
        networks=finished.networks,
        mixture=finished.mixture,
        source=corpora.options.source,
        target=corpora.options.target,
        preprocessing=corpora.preprocessing,
        record=record | {"summary": finished.summary},
    )


@contextmanager
def writing_model(
    output: StrPath,
    corpora: Sequence[Corpus],
    models: Sequence[OpenedModel],
    keywords: Any,
    *,
    force: bool,
    other_inputs: Sequence[StrPath] = (),
    has_dev: bool = False,
) -> Iterator[ModelOutput]:
    """Reserve `output` and read the corpora. Under torchrun, only the first process writes."""
    path = Path(output).resolve()
    options = options_for(models, CorpusOptions(**picked(Reading, keywords)))
    inputs = [*corpus_files(corpora, options), *(f for m in models for f in m.files), *other_inputs]
    with join_process_group(keywords.get("device", "auto"), keywords.get("threads")) as group:
        with ExitStack() as stack:
            draft = None
            if group.rank == 0:
                folder = output_folder(output, marker=DESCRIPTION, force=force, inputs=inputs)
                draft = stack.enter_context(folder)
            else:
                stack.callback(log.setLevel, log.level)
                log.setLevel(logging.ERROR)
            reading = opened_workspace(
                corpora, options, group, keywords, draft and path, has_dev=has_dev
            )
            workspace = stack.enter_context(reading)
            log.info("Working on %s.", group)
            yield ModelOutput(path, draft, workspace)
        group.mean(0.0)  # so that the model is there when any process returns
