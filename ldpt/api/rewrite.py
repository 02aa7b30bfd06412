"""`ldpt rewrite`: adapt a trained Moses system, with or without its corpus."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from ldpt.corpus.options import Corpus, CorpusOptions, Reading
from ldpt.corpus.reading import as_corpora
from ldpt.decode.feature_vector import Features
from ldpt.domains.em.records import write_sentences
from ldpt.domains.rewrite import output_system
from ldpt.domains.rewrite.old_tables import OldTables, check_system, import_tables
from ldpt.domains.rewrite.system_rewriter import NewTable, SystemRewriter
from ldpt.domains.rewrite.table_rewriter import RewriteSettings
from ldpt.domains.seeds import Seeds
from ldpt.runtime.files import StrPath
from ldpt.runtime.jobs import start_job
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.resources import Resources
from ldpt.runtime.timings import recorded_timings
from ldpt.store.manifest import MANIFEST, LanguageModel, Manifest
from ldpt.store.model import Model
from ldpt.system.input_tables import Given, InputSystem
from ldpt.tables.settings import ADAPTED_SMOOTHING, EVIDENCE, Keep, TableSettings
from ldpt.teacher.draft_files import Drafts, files_of
from ldpt.text.compatibility import check_languages
from ldpt.translation.memory import write_memory
from ldpt.tuning.dev_set import HeldOutText
from ldpt.tuning.finishing import NewModel, Tuning, finish, say_what_was_made
from ldpt.tuning.joining.joiner import Joiner
from ldpt.tuning.joining.synthetic_seed import with_synthetic_seed


def rewrite(
    system: Given,
    *,
    in_domain: Corpus | None = None,
    in_domain_source: StrPath | None = None,
    in_domain_target: StrPath | None = None,
    output: StrPath,
    corpus: Corpus | Sequence[Corpus] | None = None,
    dev: Corpus | None = None,
    smoothing: str = ADAPTED_SMOOTHING,
    scores: str | None = None,
    add_seed: bool = True,
    max_phrase_length: int = 7,
    tables_only: bool = False,
    no_osm: bool = False,
    no_tune: bool = False,
    keep: str | int | None = None,
    teacher: StrPath | None = None,
    dev_drafts: Drafts | None = None,
    force: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp_dir: StrPath | None = None,
    scheduler: str | None = None,
    **reading: Unpack[Reading],
) -> Model:
    """Write a copy of a system that favours the domain of a sample, and tune it.

    It gets new tables, an in-domain language model, an operation model and, with `corpus`, classes.

    Args:
        system: A moses.ini, a model, a folder of Moses tables, or the tables themselves.
        in_domain_source: A file of source text, beside `in_domain` or in its place.
        in_domain_target: Likewise of target text.
        corpus: What the system was trained on. Without it, entries are weighted by their words.
        dev: In-domain pairs to calibrate and tune on. By default, a part of `in_domain`.
        smoothing: It replaces the table's own. With "none", the table's own stays.
        scores: "evidence" (the default) replaces the old scores and adds six more, "replace" adds
            none, and "add" puts the new ones beside the old.
        add_seed: Whether to add those phrase pairs of `in_domain` that the table lacks.
        max_phrase_length: Of the phrases taken from `in_domain`, `corpus` and `dev`.
        tables_only: Change the tables, and keep the ini's features and weights.
        keep: Prune the tables to a share such as "10%", or to a number of entries.
        teacher: A pretrained translator to join, by folder or by name on the Hugging Face hub.
        dev_drafts: Any translator's drafts of `dev`, a file or a list, to learn to use such.
    """
    settings = RewriteSettings(
        tables=TableSettings(smoothing=smoothing, max_phrase_length=max_phrase_length),
        scores=scores or ("replace" if tables_only else EVIDENCE),
        add_seed=add_seed,
        tables_only=tables_only,
        operations=not (no_osm or tables_only),
    )
    kept, given = Keep.of(keep), InputSystem.of(system)
    check_system(given, output)
    options = given.reading(CorpusOptions(**reading))
    mix = [] if corpus is None else as_corpora(corpus)
    seeds = Seeds.of(mix, in_domain, (in_domain_source, in_domain_target), dev, options)
    resources = Resources.of(threads, memory, tmp_dir, scheduler)
    tunes = not (no_tune or tables_only)
    devs = [seeds.corpora[number] for number in seeds.devs.values() if tunes]
    joiner = Joiner.of(teacher, dev_drafts, devs, options, resources.threads)
    if joiner and given.opened:
        Features(given.opened.ini)  # refuses a system that only Moses can decode
    given.warn_of_what_stays(is_joined_anew=bool(joiner))
    files = [*given.whole.files, *seeds.files, *files_of(dev_drafts)]
    build = partial(_build, given, resources=resources, tunes=tunes)

    def trial(own: Seeds, folder: Path) -> Manifest:
        return build(own, replace(settings, operations=False), folder, folder)[0]

    with output_folder(output, marker=MANIFEST, force=force, inputs=files) as draft:
        seeds = with_synthetic_seed(seeds, joiner, trial, draft)
        manifest, tables = build(seeds, settings, draft, Path(output), joiner=joiner, keep=kept)

    output_system.summarise(manifest, tables, output)
    say_what_was_made(manifest, output)
    return Model(output)


def _build(
    given: InputSystem,
    seeds: Seeds,
    settings: RewriteSettings,
    draft: Path,
    output: Path,
    *,
    resources: Resources,
    tunes: bool,
    joiner: Joiner | None = None,
    keep: Keep | None = None,
) -> tuple[Manifest, list[NewTable]]:
    """Write the new system into the folder `draft`, which will become `output`."""
    with start_job(output, resources) as job, recorded_timings():
        job.expect(["rewrite", seeds.fingerprint, settings])
        read = seeds.read(job, *([given.training_text] if seeds.devs else []))
        for lines in read.originals:
            check_languages(given.name, given.languages, lines.name, lines.languages)
        old = import_tables(job, given, needs_counts=not (seeds.mix or seeds.seeds))
        obstacle = (
            output_system.why_no_operations(given, old, seeds) if settings.operations else None
        )
        settings = replace(settings, operations=settings.operations and not obstacle)
        # Classes that are learnt from the seed alone gain nothing.
        settings = replace(
            settings, classes=bool(seeds.mix) and output_system.takes_classes(given, old)
        )
        (domain,) = seeds.sentence_sets(read).domains
        rewriter = SystemRewriter(job, str(given.name), seeds, read, settings, draft, domain)
        tables = rewriter.write_tables(old)
        manifest = Manifest(
            command="rewrite",
            source=seeds.options.source,
            target=seeds.options.target,
            tables=tuple(stored for table in tables for stored in table.stored),
            language_models=_language_models(given, rewriter.write_language_model()),
            sequence_models=rewriter.write_sequence_models(),
            settings={
                "smoothing": settings.tables.smoothing,
                "scores": output_system.kind_of_scores(settings, tables),
                "tables_only": settings.tables_only,
                "add_seed": settings.add_seed,
                "max_phrase_length": settings.tables.max_phrase_length,
                "reordering": given.system.tables[-1].reordering or "none",
            },
            inputs=[
                given.whole.description() | {"role": "system"},
                *(read.inputs[k] | {"role": role} for k, role in seeds.roles("").items()),
            ],
            preprocessing=given.preprocessing or read.preprocessing,
            summary=tables[0].summary | {"held_out": seeds.held_out("")},
        )
        manifest.summary["not_adapted"] = output_system.not_adapted(given, old, tables, manifest)
        manifest.summary["not_added"] = output_system.not_added(
            given, settings, tables, manifest, obstacle
        )
        ini = output_system.system_ini(given, tables, manifest, draft, output)
        if not (draft / "store/seed").exists():  # a dev set is later compared with it
            write_sentences(job, read.bitext, seeds.seed_rows(read, ""), None, draft / "store/seed")
        write_memory(job, seeds.given, read, "", draft)
        tuning = _tuning(given, old, rewriter, resources) if tunes else None
        if isinstance(tuning, str):
            manifest.summary["tuning"], tuning = {"skipped": tuning}, None
        joiner = joiner and joiner.for_domain(seeds, "")
        return finish(job, NewModel(manifest, draft, ini), output, tuning, joiner, keep), tables


def _language_models(
    given: InputSystem, new: tuple[LanguageModel, ...]
) -> tuple[LanguageModel, ...]:
    """The system's own and the new one, which replaces one that ldpt made for the same role."""
    names = [model.path for model in new]
    return (*(m for m in given.language_models if Path(m.path).name not in names), *new)


def _tuning(
    given: InputSystem, old: OldTables, rewriter: SystemRewriter, resources: Resources
) -> Tuning | str:
    """How to tune the new system, or why that cannot be done."""
    read, seeds, before = rewriter.read, rewriter.seeds, given.opened
    text = HeldOutText.of_domain(read, rewriter.domain, range(len(seeds.sentence_sets(read).mix)))
    own = seeds.given.seeds.get("", ())
    if text.is_of_seed and any(given.has_counted(read.inputs[k]) for k in own):
        return "there is no --dev, and the system was made from this seed"
    trial = partial(rewriter.write_without_held_out, old) if text.is_of_seed else None
    return Tuning(text, resources.threads, trial, (lambda _: before) if before else None)
