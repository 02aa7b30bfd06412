"""`ldpt adapt`: from a mixed corpus and an in-domain sample to domain-focused tables."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from ldpt.corpus.options import Corpus, CorpusOptions, Reading
from ldpt.corpus.reading import as_corpora
from ldpt.domains.adapted_model import (
    AdaptedModelWriter,
    AdaptSettings,
    check_samples,
    summarise,
    unadapted,
)
from ldpt.domains.em.settings import EmSettings
from ldpt.domains.em.weighting import learn_weights
from ldpt.domains.seeds import ByDomain, SamplesByDomain, Seeds, TextByDomain
from ldpt.runtime.errors import SettingsError, needs_extra
from ldpt.runtime.files import Paths, StrPath, stamps
from ldpt.runtime.jobs import start_job
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.resources import Resources, limit_spinning
from ldpt.runtime.side_work import meanwhile
from ldpt.runtime.timings import recorded_timings
from ldpt.store import sequence_models
from ldpt.store.language_models import LanguageModelOptions
from ldpt.store.manifest import MANIFEST, Manifest
from ldpt.store.model import Model
from ldpt.store.sizes import check_room
from ldpt.tables.layout import BEST_REORDERING, DEFAULT_REORDERING
from ldpt.tables.settings import ADAPTED_SMOOTHING, EVIDENCE, Adaptation, Keep, TableSettings
from ldpt.tables.train.index import build_index
from ldpt.teacher.draft_files import Drafts, files_of
from ldpt.translation.memory import write_memory
from ldpt.tuning.dev_set import HeldOutText
from ldpt.tuning.finishing import NewModel, Tuning, finish, say_what_was_made, stored_phrases
from ldpt.tuning.joining.joiner import Joiner
from ldpt.tuning.joining.synthetic_seed import with_synthetic_seed

if TYPE_CHECKING:
    from ldpt.joint.adaptation import JointModelStage

DOMAINS = "domains.json"  # marks a folder with a model for each of several domains


def adapt(
    mix: Corpus | Sequence[Corpus],
    *,
    in_domain: SamplesByDomain | None = None,
    in_domain_source: TextByDomain | None = None,
    in_domain_target: TextByDomain | None = None,
    output: StrPath,
    dev: ByDomain | None = None,
    preset: str = "default",
    iterations: int | None = None,
    scores: str | None = None,
    smoothing: str = ADAPTED_SMOOTHING,
    adapt_phrases: bool = True,
    adapt_lexical: bool = True,
    adapt_reordering: bool = True,
    reordering: str | None = None,
    max_phrase_length: int = 7,
    lm: Paths = (),
    lm_text: Paths = (),
    lm_order: int = 4,
    no_lm: bool = False,
    no_osm: bool = False,
    no_tune: bool = False,
    keep: str | int | None = None,
    nnjm: bool | Mapping[str, Any] = False,
    teacher: StrPath | None = None,
    dev_drafts: Drafts | None = None,
    force: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp_dir: StrPath | None = None,
    scheduler: str | None = None,
    **reading: Unpack[Reading],
) -> Any:
    """Learn how relevant each pair of `mix` is, and write tables that count it accordingly.

    The sample of the domain is `in_domain` (a corpus or a list of them), a file of text in one
    language (`in_domain_source`, `in_domain_target`), or several of these. The preset "best" makes
    the orientations hierarchical. `no_osm` leaves out the models of operations and word classes.
    The weights are tuned on `dev` or on a part of the sample, unless `no_tune` or `no_lm` is set.
    `keep` prunes the tables to a share such as "10%", or to a number of entries.

    `teacher` is a pretrained translator to join, by folder or by name on the Hugging Face hub.
    `dev_drafts` are any translator's drafts of `dev`, a file or a list, to learn to use such.

    Returns the `Model` in `output`. If the samples are dicts by name, there is a model in
    `output/NAME` for each, and a dict of them is returned. With `nnjm`, the ini also gets a neural
    joint model; a dict gives its sizes, training settings and device, as for `ldpt.nnjm.train`.
    """
    texts = in_domain_source, in_domain_target
    seeds = Seeds.of(as_corpora(mix), in_domain, texts, dev, CorpusOptions(**reading))
    settings = AdaptSettings(
        EmSettings(preset=preset, iterations=iterations),
        TableSettings(
            smoothing=smoothing,
            reordering=reordering or (BEST_REORDERING if preset == "best" else DEFAULT_REORDERING),
            max_phrase_length=max_phrase_length,
        ),
        Adaptation(
            scores=scores or ("replace" if preset == "paper" else EVIDENCE),
            adapt_phrases=adapt_phrases,
            adapt_lexical=adapt_lexical,
            adapt_reordering=adapt_reordering,
        ),
        LanguageModelOptions.of(lm, lm_text, lm_order, no_lm),
        () if no_osm or no_lm or preset == "paper" else sequence_models.FILES,
    )
    check_samples(seeds, settings, nnjm=nnjm is not False)
    kept = Keep.of(keep)
    joint_stage = _joint_stage(nnjm, threads)
    resources = Resources.of(threads, memory, tmp_dir, scheduler)
    if no_lm and (teacher or dev_drafts is not None):
        raise SettingsError("joining another translator needs a language model", "Drop --no-lm.")
    devs = [seeds.corpora[k] for k in seeds.devs.values() if not no_tune and not seeds.names[1:]]
    joiner = Joiner.of(teacher, dev_drafts, devs, seeds.options, resources.threads)
    inputs = [*seeds.files, *settings.language_models.files, *files_of(dev_drafts)]
    inputs += joint_stage.encoder.files if joint_stage and joint_stage.encoder else []
    named = "" not in seeds.names
    build = partial(_build, resources=resources, tunes=not (no_tune or no_lm))

    def trial(own: Seeds, folder: Path) -> Manifest:
        return build(own, replace(settings, sequence_models=()), folder, folder)[""]

    with output_folder(
        output, marker=DOMAINS if named else MANIFEST, force=force, inputs=inputs
    ) as draft:
        seeds = with_synthetic_seed(seeds, joiner, trial, draft)
        manifests = build(
            seeds, settings, draft, Path(output), joint=joint_stage, joiner=joiner, keep=kept
        )
        if named:
            summaries = {name: manifest.summary for name, manifest in manifests.items()}
            (draft / DOMAINS).write_text(json.dumps(summaries, indent=2) + "\n")

    if joint_stage:
        joint_stage.discard_checkpoints()
    for name, manifest in manifests.items():
        summarise(manifest, Path(output) / name)
        say_what_was_made(manifest, Path(output) / name)
    return {name: Model(Path(output) / name) for name in manifests} if named else Model(output)


def _build(
    seeds: Seeds,
    settings: AdaptSettings,
    draft: Path,
    output: Path,
    *,
    resources: Resources,
    tunes: bool,
    joint: "JointModelStage | None" = None,
    joiner: Joiner | None = None,
    keep: Keep | None = None,
) -> dict[str, Manifest]:
    """Write each domain's model into the folder `draft`, which will become `output`."""
    with start_job(output, resources) as job, recorded_timings():
        job.expect(["adapt", seeds.fingerprint, settings, stamps(settings.language_models.files)])
        read, tables = seeds.read(job), settings.tables
        sets = seeds.sentence_sets(read)
        lm_side = settings.language_models.further_text(job, read)
        check_room(
            job,
            draft,
            read.bitext,
            tables.max_phrase_length,
            domains=len(sets.domains),
            language_models=settings.language_models.wanted,
            sequence_models=bool(settings.sequence_models),
        )
        index = build_index(job, read.bitext, tables.max_phrase_length, tables.reordering_type)
        writer = AdaptedModelWriter(job, settings, seeds, read, sets, index, draft)
        write_general = partial(writer.write_general_models, lm_side)
        # The paper's EM may take all of --memory.
        with meanwhile(job, "lm", write_general, in_turn=settings.em.preset == "paper") as general:
            learnt = learn_weights(job, index, sets, settings.em)
        manifests = {}
        for domain, weights, lms in zip(sets.domains, learnt, general.result(), strict=True):
            folder, root = draft / domain.name, output / domain.name
            text = HeldOutText.of_domain(read, domain, range(len(sets.mix)))
            tries = tunes or bool(joint and settings.language_models.wanted)
            counts_again = tries and text.is_of_seed and bool(joiner or not text.too_small)
            is_last = domain is sets.domains[-1] and not counts_again
            manifest = writer.write(domain, weights, lms, is_last=is_last)
            write_memory(job, seeds.given, read, domain.name, folder)
            new = NewModel(manifest, folder)
            if joint:
                new = joint.added_to(new, output, job, read, domain, weights.weights)
            sources = stored_phrases(job, text) if counts_again and not keep else None
            trial = partial(writer.write_without_held_out, domain, weights, lm_side, sources)
            again = trial if counts_again else None
            tuning = Tuning(text, resources.threads, again, unadapted)
            tuning = tuning if tunes else replace(tuning, before=None, rounds=0)
            own = joiner and joiner.for_domain(seeds, domain.name)
            manifests[domain.name] = finish(job, new, root, tuning if tries else None, own, keep)
    return manifests


def _joint_stage(wanted: bool | Mapping[str, Any], threads: int | None) -> "JointModelStage | None":
    """The stage that the keyword `nnjm` asks for. Only then is torch imported."""
    if not (wanted or isinstance(wanted, Mapping)):
        return None
    limit_spinning()
    with needs_extra("nnjm", "--nnjm"):
        from ldpt.joint.adaptation import JointModelStage
    return JointModelStage.of(wanted if isinstance(wanted, Mapping) else {}, threads)
