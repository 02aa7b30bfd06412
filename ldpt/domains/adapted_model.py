"""Writing the model of one domain once its sentence weights are known, and summarising it."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ldpt.bitext import Side
from ldpt.corpus.reading import Corpora
from ldpt.corpus.whole_corpora import in_style_of
from ldpt.domains.em.records import write_records, write_sentences
from ldpt.domains.em.sentence_sets import Domain, SentenceSets
from ldpt.domains.em.settings import EmSettings
from ldpt.domains.em.weighting import SentenceWeights
from ldpt.domains.phrase_relevance import sample_evidence
from ldpt.domains.seeds import HELD_OUT_TEXT, Seeds
from ldpt.runtime.errors import SettingsError
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import log
from ldpt.runtime.side_work import meanwhile
from ldpt.store.language_models import IN_DOMAIN_FILE, LanguageModelOptions
from ldpt.store.manifest import LanguageModel, Manifest
from ldpt.store.sequence_models import write_sequence_models
from ldpt.tables.layout import PHRASE_SCORES, LineLayout, ReorderingModel, StoredTable, base
from ldpt.tables.settings import Adaptation, TableSettings
from ldpt.tables.text.pruning import are_among
from ldpt.tables.train.building import BuiltTables, build_tables
from ldpt.tables.train.index import PhraseIndex


@dataclass(frozen=True, slots=True)
class AdaptSettings:
    """The checked options of `adapt` that decide what it writes."""

    em: EmSettings
    tables: TableSettings
    adaptation: Adaptation
    language_models: LanguageModelOptions
    sequence_models: tuple[str, ...]  # those of `sequence_models.FILES` to write


@dataclass(frozen=True, slots=True)
class AdaptedModelWriter:
    """Writes the models of one run of `adapt`, which share the corpora and the phrase index."""

    job: Job
    settings: AdaptSettings
    seeds: Seeds
    read: Corpora
    sets: SentenceSets
    index: PhraseIndex
    draft: Path  # a domain's model goes into the subfolder of its name

    def write_general_models(
        self, lm_text: Side | None, job: Job
    ) -> list[tuple[LanguageModel, ...]]:
        """Write each domain's language model of all text, which needs no sentence weights."""
        target, options = self.read.bitext.target, self.settings.language_models
        return [
            options.write_general(
                job,
                (target, self.sets.weights(1, domain.own)),
                lm_text,
                self.draft / domain.name,
                domain.name,
            )
            for domain in self.sets.domains
        ]

    def write(
        self,
        domain: Domain,
        relevance: SentenceWeights,
        general: tuple[LanguageModel, ...],
        *,
        is_last: bool,
    ) -> Manifest:
        """Write the rest of a domain's model but its ini and manifest, and return the manifest.

        A domain's model counts the mix and its own seed, and no other seed or dev set. `is_last`
        says that nothing reads the index after this.
        """
        job, settings, read, seeds = self.job, self.settings, self.read, self.seeds
        (folder := self.draft / domain.name).mkdir(exist_ok=True)
        with job.timed("sentences"):
            seed = seeds.seed_rows(read, domain.name)
            write_records(job, read.bitext, relevance, seed, folder / "store")
            for number in seeds.texts_of(domain.name).values():
                rows = read.rows[number]
                write_sentences(job, read.bitext, rows, None, folder / "store/monolingual")
        built, in_domain = self._write_counted(
            job, domain, relevance, folder, text=True, is_last=is_last
        )
        preprocessing = read.preprocessing
        if domain.name in seeds.seeds:
            first = (seeds.given.seeds[domain.name] or seeds.seeds[domain.name])[0]
            preprocessing = in_style_of(read.originals[first], preprocessing)
        return Manifest(
            command="adapt",
            source=read.options.source,
            target=read.options.target,
            tables=built.tables,
            files=built.files,
            language_models=general + in_domain,
            sequence_models=settings.sequence_models,
            settings=asdict(settings.em)
            | asdict(settings.tables)
            | asdict(settings.adaptation)
            | {"lm_text": bool(settings.language_models.text)},
            inputs=[
                read.inputs[k] | {"role": role} for k, role in seeds.roles(domain.name).items()
            ],
            preprocessing=preprocessing,
            summary=relevance.summary
            | {
                "pairs": int(self.sets.mix.sum()),
                "relevant_pairs": int((relevance.posteriors > 0.5).sum()),
                "mean_weight": float(relevance.weights[self.sets.mix].mean(dtype=float)),
                "held_out": seeds.held_out(domain.name),
            },
        )

    def write_without_held_out(
        self,
        domain: Domain,
        relevance: SentenceWeights,
        lm_text: Side | None,
        sources: Path | None,
        folder: Path,
    ) -> Manifest:
        """Write what tuning needs of a model that lacks the held-out part of the seed.

        Its tables have only the source phrases in the folder `sources`, if that is given.
        """
        rest, job = replace(domain, seed=domain.training), self.job.within(f"trial{domain.name}")
        text = self.read.bitext.target, self.sets.weights(1, rest.own)
        general = self.settings.language_models.write_general(job, text, lm_text, folder)
        wanted = sources and partial(are_among, sources)
        built, in_domain = self._write_counted(
            job, rest, relevance, folder, text=False, wanted=wanted
        )
        return Manifest(
            command="adapt",
            source=None,
            target=None,
            tables=built.tables,
            language_models=general + in_domain,
        )

    def _write_counted(
        self, job: Job, domain: Domain, relevance: SentenceWeights, folder: Path, **choices: Any
    ) -> tuple[BuiltTables, tuple[LanguageModel, ...]]:
        """Write all that is counted with the sentence weights: tables and n-gram models."""
        settings, sets, bitext = self.settings, self.sets, self.read.bitext
        weights = sets.weights(relevance.weights, domain.seed)

        # Their scratch files are the largest, so these come before the tables fill the disk.
        scratch = f"n-grams{domain.name}"
        write_sequence_models(
            job.within(scratch), bitext, weights, folder, settings.sequence_models
        )

        def write_in_domain(side_job: Job) -> tuple[LanguageModel, ...]:
            own = side_job.within(scratch)
            # A source sample gives the language model no text, so the best pairs stand in.
            stand_ins = 0 if len(domain.sample_on(bitext.target)) else len(domain.sample)
            chosen = in_domain_pairs(relevance.posteriors, relevance.weights, stand_ins)
            counted = bitext.target, sets.weights(chosen, domain.own)
            return settings.language_models.write_in_domain(own, counted, folder, domain.name)

        with meanwhile(job, "lm.in-domain", write_in_domain) as in_domain:
            samples = sets.weights(0, domain.seed), sets.weights(0, domain.own)
            evidence = sample_evidence(bitext, weights, *samples, settings.adaptation)
            built = build_tables(
                job,
                self.index,
                weights,
                settings.tables,
                settings.adaptation,
                folder,
                evidence=evidence,
                **choices,
            )
        return built, in_domain.result()


def unadapted(manifest: Manifest) -> Manifest:
    """The plain system of the same text, which an adapted model's `base_` columns hold."""

    def plain(table: StoredTable) -> StoredTable:
        model = table.reordering and ReorderingModel.named(table.reordering)
        return replace(table, layout=LineLayout(base(*(model.columns if model else PHRASE_SCORES))))

    return Manifest(
        command="train",
        source=None,
        target=None,
        tables=tuple(map(plain, {table.name: table for table in manifest.tables}.values())),
        language_models=tuple(m for m in manifest.language_models if m.path != IN_DOMAIN_FILE),
    )


def in_domain_pairs(posteriors: Array, weights: Array, stand_ins: int) -> Array:
    """[lines of the mix]: whether a pair's target side goes into the in-domain language model.

    These are the likely in-domain pairs, and the heaviest ones if there are to be `stand_ins`.
    """
    chosen = posteriors > 0.5
    if stand_ins:
        chosen[np.argsort(-weights, kind="stable")[:stand_ins]] = True
    return chosen


def check_samples(seeds: Seeds, settings: AdaptSettings, *, nnjm: bool) -> None:
    """Refuse the options that cannot work with a sample in one language."""
    if seeds.texts and settings.em.preset == "paper":
        raise SettingsError(
            "--preset paper takes no sample in one language", "Use the default preset."
        )
    if nnjm and len(seeds.seeds) < len(seeds.names):
        raise SettingsError(
            "--nnjm needs translated pairs of the domain", "Give --in-domain as well."
        )


def summarise(manifest: Manifest, model: Path) -> None:
    """Tell the user what adaptation found and changed."""
    found = manifest.summary
    log.info(
        "Wrote %s: %s phrase pairs.\n"
        "  %.1f%% of the mix is in-domain, by the mean relevance. %s of %s pairs are above 0.5.\n"
        "  A pair weighs %.3f on average; one of the seed weighs 1.\n"
        "  Mean entropy of p(e|f): %.3f -> %.3f bits",
        model,
        f"{manifest.tables[0].entries:,}",
        100 * found["share"],
        f"{found['relevant_pairs']:,}",
        f"{found['pairs']:,}",
        found["mean_weight"],
        found["entropy_before"],
        found["entropy_after"],
    )
    if found["cross_entropy_after"] is None:
        log.warning(
            "The table has no phrase pair of the held-out text, so the weights could not be "
            "calibrated. Give a larger seed, or --dev."
        )
        return
    log.info(
        "  Cross-entropy of %s: %.3f -> %.3f bits (lower is better)",
        HELD_OUT_TEXT[found["held_out"]],
        found["cross_entropy_before"],
        found["cross_entropy_after"],
    )
    if not manifest.settings["adapt_phrases"]:
        log.info("  With --no-adapt-phrases, the table keeps the first of both pairs of figures.")
