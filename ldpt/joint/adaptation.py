"""`ldpt adapt --nnjm`: train a domain's joint models, and add the best one to its system."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ldpt.corpus.reading import Corpora
from ldpt.domains.em.sentence_sets import Domain
from ldpt.joint.dev_bleu import bleu_gains
from ldpt.joint.writing import stored_from
from ldpt.moses.ini import Ini
from ldpt.moses.paths import spell
from ldpt.nnjm.defaults import JointOptions
from ldpt.nnjm.devices import choose_device, join_process_group
from ldpt.nnjm.examples import DeviceBitext
from ldpt.nnjm.for_moses.exporting import write_export
from ldpt.nnjm.recipes import DomainText, RecipeResult, train_for_domain
from ldpt.nnjm.settings import ADAPT_OPTIONS, WORD_BONUS, ShapeKeywords, TrainingKeywords
from ldpt.nnjm.storage import StoredModel
from ldpt.runtime.errors import LdptError, SettingsError
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import log
from ldpt.runtime.resources import Resources
from ldpt.system.default_ini import default_ini
from ldpt.system.joint_features import EXPORT_FOLDER, with_joint_models
from ldpt.tuning.dev_set import HeldOutText
from ldpt.tuning.finishing import NewModel

MODEL_FOLDER = "nnjm"
_LEAST_GAIN = 0.1  # in dev BLEU; less is within chance
_OPTION = re.compile(f"--({'|'.join(ADAPT_OPTIONS).replace('_', '-')})")


@contextmanager
def _with_adapt_s_option_names() -> Iterator[None]:
    """Where an error names --hidden, name --nnjm-hidden."""
    try:
        yield
    except LdptError as error:
        error.cause, error.fix = (_OPTION.sub(r"--nnjm-\1", t) for t in (error.cause, error.fix))
        raise


@dataclass(frozen=True, slots=True)
class JointModelStage:
    """The last stage of `adapt`, which runs once for each domain."""

    options: JointOptions
    device: str
    threads: int | None
    _checkpoints: list[Path] = field(default_factory=list)

    @classmethod
    def of(cls, keywords: Mapping[str, Any], threads: int | None) -> "JointModelStage":
        """From `adapt`'s keyword `nnjm`. Bad settings fail here, before any work."""
        known = [*ShapeKeywords.__annotations__, *TrainingKeywords.__annotations__, "device"]
        if unknown := keywords.keys() - known:
            raise SettingsError(
                f"nnjm has no setting {min(unknown)!r}", f"Choose from: {', '.join(known)}."
            )
        with _with_adapt_s_option_names():
            stage = cls(JointOptions.of(keywords), keywords.get("device", "auto"), threads)
            choose_device(stage.device)
        return stage

    def added_to(
        self,
        new: NewModel,
        output: Path,
        job: Job,
        corpora: Corpora,
        domain: Domain,
        weights: Array,
    ) -> NewModel:
        """A domain's new model with a joint model in its folder, its ini and its summary.

        It will lie in or below `output`. `weights` has the relevance of each line of the mix.
        """
        output = output.resolve()
        folder, root = new.folder, output / domain.name
        result = self._train(output, job, corpora, domain, weights)
        settings = asdict(result.shape) | asdict(result.training) | {"preset": self.options.preset}
        stored = {
            name: stored_from(model, corpora, "adapt", settings | {"method": name})
            for name, model in result.candidates.items()
        }
        models = result.towers | result.candidates
        perplexities = {name: model.summary["dev_perplexity"] for name, model in models.items()}
        with job.timed("nnjm-bleu"):
            gains = self._gains(default_ini(new.manifest, folder), job, corpora, domain, stored)
        name = choose(list(stored), gains, perplexities)

        for own in (MODEL_FOLDER, EXPORT_FOLDER):
            (folder / own).mkdir()
        stored[name].write(folder / MODEL_FOLDER)
        (network,) = stored[name].networks
        write_export(network, folder / EXPORT_FOLDER, corpora.preprocessing, "unk", WORD_BONUS)
        ini = with_joint_models(
            default_ini(new.manifest, root),
            [folder / EXPORT_FOLDER],
            lambda file: spell(root / EXPORT_FOLDER / file.name, root),
            corpora.preprocessing,
        )
        new.manifest.summary["nnjm"] = {
            "method": name,
            "dev_bleu_gain": gains,
            "dev_perplexity": perplexities,
            "dev_mean_abs_log_z": models[name].summary["dev_mean_abs_log_z"],
        }
        return new._replace(ini=ini)

    def discard_checkpoints(self) -> None:
        """Call it once the output is in place. Until then, a second run resumes every training."""
        for file in self._checkpoints:
            file.unlink(missing_ok=True)

    def _train(
        self, output: Path, job: Job, corpora: Corpora, domain: Domain, weights: Array
    ) -> RecipeResult:
        if not len(domain.held_out):
            raise LdptError(
                "the in-domain sample is too small to hold a part out for --nnjm", "Give --dev."
            )
        seed, dev, mix = np.zeros((3, len(corpora.bitext)))
        seed[domain.training], dev[domain.held_out], mix[: len(weights)] = 1, 1, weights

        def checkpoint(name: str) -> Path:
            parts = filter(None, (output.name, domain.name, name, "checkpoint"))
            self._checkpoints.append(output.with_name(".".join(parts)))
            return self._checkpoints[-1]

        with (
            _with_adapt_s_option_names(),
            join_process_group(self.device, self.threads, alone=True) as group,
            job.timed("nnjm"),
        ):
            log.info("Training joint models on %s.", group)
            text = DeviceBitext(corpora.bitext, job.fresh_folder("nnjm"), group.device)
            return train_for_domain(
                text, DomainText(seed, dev, mix), self.options, group, checkpoint
            )

    def _gains(
        self, ini: Ini, job: Job, corpora: Corpora, domain: Domain, models: dict[str, StoredModel]
    ) -> dict[str, float] | None:
        """The dev BLEU that each model adds; None, with the reason logged, if that is unknown."""
        unknown = "What the joint model adds in BLEU was not measured: %s."
        if len(domain.training) < len(domain.seed):
            log.info(unknown, "that needs --dev, since the tables have seen the whole seed")
            return None
        text = HeldOutText.of_rows(corpora, domain.held_out)
        if len(text.sources) < 2:
            log.info(unknown, "the dev set is too small")
            return None
        folders = [job.fresh_folder(f"nnjm-{name}") for name in models]
        for model, folder in zip(models.values(), folders, strict=True):
            model.write(folder)
        try:
            gains = bleu_gains(
                ini, text.sources, text.references, folders, Resources.of(self.threads).threads
            )
        except LdptError as error:  # such as a binary language model, which only Moses reads
            log.info(unknown, error.cause)
            return None
        return dict(zip(models, gains, strict=True))


def choose(names: list[str], gains: dict[str, float] | None, perplexities: dict[str, float]) -> str:
    """Pick a model and say why: by its gain in dev BLEU or, if none is known to gain, perplexity.

    The names go from the fastest model to the slowest, which must gain clearly more to be kept.
    """
    if gains is not None:
        listed = ", ".join(f"{name} {gains[name]:+.2f}" for name in names)
        log.info("Dev BLEU gained by reranking: %s.", listed)
        if (most := max(gains.values())) >= _LEAST_GAIN:
            name = next(name for name in names if gains[name] > most - _LEAST_GAIN)
            log.info("Keeping the %s.", name)
            return name
        log.warning(
            "The joint model does not help on the dev set, and it slows decoding. "
            "Compare the tuned system with one that was adapted without --nnjm."
        )
    name = min(names, key=perplexities.__getitem__)
    log.info("Keeping the %s, which has the lowest dev perplexity.", name)
    return name
