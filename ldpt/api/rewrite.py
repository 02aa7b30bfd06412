"""`ldpt rewrite`: adapt the tables of a trained Moses system, with or without its corpus."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from ldpt.corpus.options import Corpus, CorpusOptions, Reading
from ldpt.corpus.reading import as_corpora
from ldpt.domains.em.records import write_sentences
from ldpt.domains.rewrite import output_system
from ldpt.domains.rewrite.old_tables import check_system, import_tables
from ldpt.domains.rewrite.system_rewriter import SystemRewriter
from ldpt.domains.rewrite.table_rewriter import RewriteSettings
from ldpt.domains.seeds import Seeds
from ldpt.runtime.errors import check_choice
from ldpt.runtime.files import StrPath
from ldpt.runtime.jobs import start_job
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.resources import Resources
from ldpt.store.manifest import MANIFEST, Manifest
from ldpt.store.model import Model
from ldpt.system.input_tables import Given, InputSystem
from ldpt.tables.settings import ADAPTED_SCORES, ADAPTED_SMOOTHING, SCORES, TableSettings
from ldpt.text.compatibility import check_languages
from ldpt.translation.memory import write_memory
from ldpt.tuning.finishing import NewModel, finish, say_what_was_made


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
    scores: str = ADAPTED_SCORES,
    add_seed: bool = True,
    max_phrase_length: int = 7,
    force: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp_dir: StrPath | None = None,
    scheduler: str | None = None,
    **reading: Unpack[Reading],
) -> Model:
    """Write a copy of a system whose phrase and reordering tables favour the domain of a sample.

    Args:
        system: A moses.ini, a model, a folder of Moses tables, or the tables themselves.
        in_domain_source: A file of source text, beside `in_domain` or in its place.
        in_domain_target: Likewise of target text. The system also gets a language model of it.
        corpus: What the system was trained on. Without it, entries are weighted by their words.
        dev: In-domain pairs to calibrate on. By default, a part of `in_domain` is held out.
        smoothing: It replaces the table's own. With "none", the table's own stays.
        scores: "replace" the old scores, or "add" the new ones as further features.
        add_seed: Whether to add those phrase pairs of `in_domain` that the table lacks.
        max_phrase_length: Of the phrases taken from `in_domain`, `corpus` and `dev`.
    """
    check_choice("--scores", scores, SCORES)
    settings = RewriteSettings(
        TableSettings(smoothing=smoothing, max_phrase_length=max_phrase_length),
        add_scores=scores == "add",
        add_seed=add_seed,
    )
    given = InputSystem.of(system)
    check_system(given, output)
    options = given.reading(CorpusOptions(**reading))
    mix = [] if corpus is None else as_corpora(corpus)
    seeds = Seeds.of(mix, in_domain, (in_domain_source, in_domain_target), dev, options)
    resources = Resources.of(threads, memory, tmp_dir, scheduler)
    files = [*given.whole.files, *seeds.files]

    with (
        output_folder(output, marker=MANIFEST, force=force, inputs=files) as draft,
        start_job(output, resources) as job,
    ):
        job.expect(["rewrite", seeds.fingerprint, settings])
        read = seeds.read(job, *([] if dev is None else [given.training_text]))
        for lines in read.originals:
            check_languages(given.name, given.languages, lines.name, lines.languages)
        old = import_tables(job, given, needs_counts=not (mix or seeds.seeds))
        rewriter = SystemRewriter(job, str(given.name), seeds, read, settings, draft)
        tables = rewriter.write_tables(old)
        manifest = Manifest(
            command="rewrite",
            source=options.source,
            target=options.target,
            tables=tuple(stored for table in tables for stored in table.stored),
            language_models=given.language_models + rewriter.write_language_model(),
            settings={
                "smoothing": smoothing,
                "scores": scores,
                "add_seed": add_seed,
                "max_phrase_length": max_phrase_length,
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
        ini = output_system.system_ini(
            given, tables, read.bitext.target, manifest, draft, Path(output)
        )
        if not (draft / "store/seed").exists():  # a dev set is later compared with it
            write_sentences(job, read.bitext, seeds.seed_rows(read, ""), None, draft / "store/seed")
        write_memory(job, seeds, read, "", draft)
        manifest = finish(job, NewModel(manifest, draft, ini), output)

    output_system.summarise(manifest, tables, output)
    say_what_was_made(manifest, output)
    return Model(output)
