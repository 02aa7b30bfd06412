"""`ldpt update`: add new in-domain pairs to an adapted model."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from ldpt.corpus.known_pairs import KNOWN
from ldpt.corpus.options import Corpus, CorpusOptions, Reading
from ldpt.corpus.quick_checks import warn_about
from ldpt.corpus.reading import as_corpora, corpus_files
from ldpt.domains.stored_text import StoredText
from ldpt.domains.updated_model import UpdatedModelWriter
from ldpt.runtime.errors import InputError, SettingsError
from ldpt.runtime.files import StrPath
from ldpt.runtime.jobs import start_job
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log
from ldpt.runtime.resources import Resources
from ldpt.store.manifest import MANIFEST
from ldpt.store.model import Model
from ldpt.system.input_tables import InputSystem
from ldpt.system.system import JOINING, System
from ldpt.text.compatibility import check_languages
from ldpt.text.escapes import unescaped
from ldpt.translation.learning import store_of
from ldpt.translation.memory import extend_memory
from ldpt.tuning.finishing import NewModel, finish


def update(
    model: StrPath,
    corpora: Corpus | Sequence[Corpus] = (),
    *,
    output: StrPath,
    force: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp_dir: StrPath | None = None,
    scheduler: str | None = None,
    **reading: Unpack[Reading],
) -> Model:
    """Write a copy of a model in which its corrections and `corpora` are part of its seed.

    `model` is a folder that `adapt` or `update` wrote, or a tuned ini of one. The new model has
    that ini's weights, and needs nothing of the old folder.
    """
    given = InputSystem.of(model)
    old, ini = given.model, given.system.ini
    if not (old and ini and old.manifest.command in ("adapt", "update")):
        raise InputError(
            given.name,
            None,
            "this is no model of `ldpt adapt`, so it does not hold the text that it was made from",
            "Add in-domain pairs to any other system with `ldpt rewrite`.",
        )
    before, after = old.manifest.summary.get("pruning", {}).get("entries", (0, 0))
    if after != before:
        raise InputError(
            given.name,
            None,
            "--keep has pruned this model, so it lacks counts that an update needs",
            "Run `ldpt adapt` again with the new pairs. Or keep a whole model to update, and prune "
            "it with `ldpt export --keep`.",
        )
    own, options = System(ini), given.reading(CorpusOptions(**reading))
    added = [] if isinstance(corpora, list | tuple) and not corpora else as_corpora(corpora)
    if options.raw and not given.preprocessing:
        raise InputError(
            given.name,
            None,
            "the model was made from tokenised text, so --raw would give it other tokens",
            "Tokenise the new pairs as its corpus was, and leave --raw out.",
        )
    if not given.intact:
        log.warning(
            "The tables of %s were edited. The update starts from its store, without the edits.",
            given.name,
        )
    inputs = [old.path, *given.whole.files, *corpus_files(added, options)]

    with (
        output_folder(output, marker=MANIFEST, force=force, inputs=inputs) as draft,
        start_job(output, Resources.of(threads, memory, tmp_dir, scheduler)) as job,
    ):
        if corrections := _corrections(own, draft):
            added.append(corrections)
        if not added:
            raise SettingsError("there is nothing to add", "Give a corpus, or run `ldpt learn`.")
        with job.timed("stored-text"):
            stored = StoredText.of(old, job.fresh_folder("stored"))
        read, rows = stored.with_corpora(job, added, options)
        for corpus in read.originals:
            check_languages(given.name, given.languages, corpus.name, corpus.languages)
        warn_about(read, mix=[0], seeds=range(1, 1 + len(added)))
        manifest = UpdatedModelWriter(job, old, stored, read, rows, draft).write()
        extend_memory(job, old, read, added, draft)
        if joining := own.joining:
            shutil.copyfile(joining, draft / JOINING)
        system = System(ini.with_preprocessing(None)).copied(draft, Path(output).resolve())
        finish(job, NewModel(manifest, draft, system.ini), output)

    log.info(
        "Wrote %s: %s new sentence pairs gave %s new phrase pairs. It has the weights of %s.",
        output,
        f"{sum(record['pairs'] for record in read.inputs[1 : 1 + len(added)]):,}",
        f"{manifest.tables[0].entries - old.manifest.tables[0].entries:,}",
        ini.path,
    )
    if known := sum(record.get("skipped", {}).get(KNOWN, 0) for record in read.inputs):
        log.info("%s pairs were in the seed already, and are not counted again.", f"{known:,}")
    if "nnjm" in manifest.summary and ini.of_type("BilingualNPLM"):
        log.info("The joint model stays as it is. `ldpt nnjm finetune` trains it further.")
    return Model(output)


def _corrections(system: System, folder: Path) -> list[tuple[str, ...]]:
    """Copy the corrected messages into `folder`, and return the pairs that the tables lack."""
    store = store_of(system)
    pairs = store.copied(folder).hand_over() if store else []
    plain = unescaped if system.preprocessing and system.preprocessing.escape else str
    return [(plain(source), plain(target), links) for source, target, links in pairs]
