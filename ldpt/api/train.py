"""`ldpt train`: plain or weighted tables, as `train-model.perl` makes them."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Unpack

import numpy as np

from ldpt.corpus.options import Corpus, CorpusOptions, Reading
from ldpt.corpus.quick_checks import warn_about
from ldpt.corpus.reading import Corpora, as_corpora, corpus_files, fingerprint, read_corpora
from ldpt.corpus.sentence_weights import read_weights
from ldpt.runtime.errors import SettingsError
from ldpt.runtime.files import Paths, StrPath, stamps
from ldpt.runtime.jobs import start_job
from ldpt.runtime.kernels import Array
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log
from ldpt.runtime.resources import Resources
from ldpt.runtime.side_work import meanwhile
from ldpt.store.language_models import LanguageModelOptions
from ldpt.store.manifest import MANIFEST, Manifest
from ldpt.store.model import Model
from ldpt.store.sizes import check_room
from ldpt.tables.layout import DEFAULT_REORDERING
from ldpt.tables.settings import TableSettings
from ldpt.tables.train.building import build_tables
from ldpt.tables.train.index import build_index
from ldpt.tuning.finishing import NewModel, finish, say_what_was_made

_GREATEST_WEIGHT = 1e20  # keeps Float32 counts finite


def train(
    corpora: Corpus | Sequence[Corpus],
    *,
    output: StrPath,
    weights: StrPath | Sequence[float] | Array | None = None,
    smoothing: str = "none",
    reordering: str = DEFAULT_REORDERING,
    max_phrase_length: int = 7,
    lm: Paths = (),
    lm_text: Paths = (),
    lm_order: int = 4,
    no_lm: bool = False,
    force: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp_dir: StrPath | None = None,
    scheduler: str | None = None,
    **reading: Unpack[Reading],
) -> Model:
    """Build word, phrase and reordering tables, a language model and a moses.ini in `output`.

    `weights` gives one number for each line of the corpora in turn; 0 leaves the pair out.
    """
    settings = TableSettings(
        smoothing=smoothing, reordering=reordering, max_phrase_length=max_phrase_length
    )
    options, given = CorpusOptions(**reading), as_corpora(corpora)
    models = LanguageModelOptions.of(lm, lm_text, lm_order, no_lm)
    resources = Resources.of(threads, memory, tmp_dir, scheduler)
    inputs: list[StrPath] = [*corpus_files(given, options), *models.files]
    if isinstance(weights, str | os.PathLike):
        inputs.append(weights)

    with (
        output_folder(output, marker=MANIFEST, force=force, inputs=inputs) as draft,
        start_job(output, resources) as job,
    ):
        job.expect(["train", fingerprint(given, options), settings, models, stamps(models.files)])
        read = read_corpora(job, given, options)
        warn_about(read, mix=range(len(given)))
        check_room(job, draft, read.bitext, max_phrase_length, language_models=models.wanted)
        counts = np.ones(len(read.bitext)) if weights is None else _weights(weights, read)
        counted = read.bitext.target, read.kept.astype(float)
        lm_side = models.further_text(job, read)
        with meanwhile(
            job, "lm", lambda side_job: models.write_general(side_job, counted, lm_side, draft)
        ) as language_models:
            index = build_index(job, read.bitext, max_phrase_length, settings.reordering_type)
        digest = None if weights is None else hashlib.sha256(counts.data).hexdigest()
        built = build_tables(job, index, counts, settings, None, draft, is_last=True)
        manifest = Manifest(
            command="train",
            source=options.source,
            target=options.target,
            tables=built.tables,
            files=built.files,
            language_models=language_models.result(),
            settings=asdict(settings) | {"weights_sha256": digest},
            inputs=read.inputs,
            preprocessing=read.preprocessing,
            summary={"pairs": int(np.count_nonzero(counts[read.kept]))},
        )
        finish(job, NewModel(manifest, draft), output)

    log.info(
        "Wrote %s: %s phrase pairs from %s sentence pairs.",
        output,
        f"{manifest.tables[0].entries:,}",
        f"{manifest.summary['pairs']:,}",
    )
    say_what_was_made(manifest, output)
    return Model(output)


def _weights(weights: StrPath | Sequence[float] | Array, read: Corpora) -> Array:
    values = read_weights(weights, len(read.bitext), read.inputs)
    if values.max() > _GREATEST_WEIGHT:
        raise SettingsError(
            f"weight number {values.argmax() + 1:,} is above the limit of {_GREATEST_WEIGHT:g}",
            "Divide all weights by the same number.",
        )
    if zeros := np.count_nonzero(values[read.kept] == 0):
        log.warning("%s sentence pairs have weight 0 and are left out of the tables.", f"{zeros:,}")
    return values
