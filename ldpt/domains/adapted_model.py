"""Writing the model of one domain once its sentence weights are known, and summarising it."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from ldpt.corpus.preprocess.whole_corpora import in_style_of
from ldpt.corpus.reading import Corpora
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
from ldpt.store import sequence_models
from ldpt.store.language_models import LanguageModelOptions
from ldpt.store.manifest import Manifest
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

    def write(self, domain: Domain, relevance: SentenceWeights, folder: Path) -> Manifest:
        """Write all but the ini and the manifest into `folder`, and return the manifest.

        A domain's model counts the mix and its own seed, and no other seed or dev set.
        """
        job, settings, read, seeds = self.job, self.settings, self.read, self.seeds
        folder.mkdir(exist_ok=True)
        own = np.concatenate((domain.seed, domain.monolingual))
        counted = self.sets.weights(1, own)
        # A source sample gives the in-domain language model no text, so the best pairs stand in.
        stand_ins = 0 if len(domain.sample_on(read.bitext.target)) else len(domain.sample)
        chosen = in_domain_pairs(relevance.posteriors, relevance.weights, stand_ins)
        language_models = settings.language_models.build(
            job, read, folder, counted, self.sets.weights(chosen, own), domain.name
        )
        del counted
        weights = self.sets.weights(relevance.weights, domain.seed)
        further = sequence_models.FILES if settings.em.preset == "best" else ()
        if further:
            within = job.within(f"best{domain.name}")
            sequence_models.write_sequence_models(within, read.bitext, weights, folder)
        evidence = sample_evidence(
            read.bitext,
            weights,
            self.sets.weights(0, domain.seed),
            self.sets.weights(0, own),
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
        with job.timed("sentences"):
            write_records(
                job, read.bitext, relevance, seeds.seed_rows(read, domain.name), folder / "store"
            )
            for number in seeds.texts_of(domain.name).values():
                write_sentences(
                    job, read.bitext, read.rows[number], None, folder / "store/monolingual"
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
            language_models=language_models,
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
