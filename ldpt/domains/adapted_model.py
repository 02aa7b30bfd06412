"""Writing the model of one domain once its sentence weights are known, and summarising it."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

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
from ldpt.store import sequence_models
from ldpt.store.language_models import LanguageModelOptions
from ldpt.store.manifest import LanguageModel, Manifest
from ldpt.tables.settings import Adaptation, TableSettings
from ldpt.tables.train.building import build_tables
from ldpt.tables.train.index import PhraseIndex


@dataclass(frozen=True, slots=True)
class AdaptSettings:
    """The checked options of `adapt` that decide what it writes."""

    em: EmSettings
    tables: TableSettings
    adaptation: Adaptation
    language_models: LanguageModelOptions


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
        self, domain: Domain, relevance: SentenceWeights, general: tuple[LanguageModel, ...]
    ) -> Manifest:
        """Write the rest of a domain's model but its ini and manifest, and return the manifest.

        A domain's model counts the mix and its own seed, and no other seed or dev set.
        """
        job, settings, read, seeds = self.job, self.settings, self.read, self.seeds
        (folder := self.draft / domain.name).mkdir(exist_ok=True)
        weights = self.sets.weights(relevance.weights, domain.seed)
        further = sequence_models.FILES if settings.em.preset == "best" else ()
        if further:
            within = job.within(f"best{domain.name}")
            sequence_models.write_sequence_models(within, read.bitext, weights, folder)
        beside = partial(self._write_sentences_and_lm, domain, relevance)
        with meanwhile(job, "sentences and lm.in-domain", beside) as in_domain:
            evidence = sample_evidence(
                read.bitext,
                weights,
                self.sets.weights(0, domain.seed),
                self.sets.weights(0, domain.own),
                settings.adaptation,
            )
            built = build_tables(
                job,
                self.index,
                weights,
                settings.tables,
                settings.adaptation,
                folder,
                evidence=evidence,
            )
        preprocessing = read.preprocessing
        if domain.name in seeds.seeds:
            preprocessing = in_style_of(read.originals[seeds.seeds[domain.name][0]], preprocessing)
        return Manifest(
            command="adapt",
            source=read.options.source,
            target=read.options.target,
            tables=built.tables,
            files=built.files,
            language_models=general + in_domain.result(),
            sequence_models=further,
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

    def _write_sentences_and_lm(
        self, domain: Domain, relevance: SentenceWeights, job: Job
    ) -> tuple[LanguageModel, ...]:
        """Store the sentences with their weights, and write the in-domain language model."""
        read, folder = self.read, self.draft / domain.name
        with job.timed("sentences"):
            seed = self.seeds.seed_rows(read, domain.name)
            write_records(job, read.bitext, relevance, seed, folder / "store")
            for number in self.seeds.texts_of(domain.name).values():
                rows = read.rows[number]
                write_sentences(job, read.bitext, rows, None, folder / "store/monolingual")
        # A source sample gives the in-domain language model no text, so the best pairs stand in.
        stand_ins = 0 if len(domain.sample_on(read.bitext.target)) else len(domain.sample)
        chosen = in_domain_pairs(relevance.posteriors, relevance.weights, stand_ins)
        text = read.bitext.target, self.sets.weights(chosen, domain.own)
        return self.settings.language_models.write_in_domain(job, text, folder, domain.name)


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
