"""`ldpt adapt --nnjm`: train a domain's joint model, and add it to its system."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ldpt.corpus.reading import Corpora
from ldpt.domains.em.sentence_sets import Domain
from ldpt.joint.opening import MODEL_FOLDER
from ldpt.joint.writing import stored_from
from ldpt.moses.paths import spell
from ldpt.nnjm.defaults import JointOptions
from ldpt.nnjm.devices import choose_device, join_process_group
from ldpt.nnjm.encoder import Encoder
from ldpt.nnjm.examples import DeviceBitext
from ldpt.nnjm.for_moses.exporting import write_export
from ldpt.nnjm.methods import FinishedModel
from ldpt.nnjm.recipes import DomainText, Recipe
from ldpt.nnjm.settings import ADAPT_OPTIONS, WORD_BONUS, ShapeKeywords, TrainingKeywords
from ldpt.runtime.errors import LdptError, SettingsError
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import log
from ldpt.system.default_ini import default_ini
from ldpt.system.joint_features import (
    ADAPTED_WEIGHT,
    EXPORT_FOLDER,
    with_joint_models,
)
from ldpt.tuning.finishing import NewModel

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
    encoder: Encoder | None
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
            options, device = JointOptions.of(keywords), keywords.get("device", "auto")
            choose_device(device)
        return cls(options, Encoder.named(options.vectors), device, threads)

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
        models, settings = self._train(output, job, corpora, domain, weights)
        *_, (name, model) = models.items()
        for own in (MODEL_FOLDER, EXPORT_FOLDER):
            (folder / own).mkdir()
        stored_from(model, corpora, "adapt", settings | {"method": name}).write(
            folder / MODEL_FOLDER
        )
        (network,) = model.networks
        write_export(network, folder / EXPORT_FOLDER, corpora.preprocessing, "unk", WORD_BONUS)
        ini = with_joint_models(
            default_ini(new.manifest, root),
            [folder / EXPORT_FOLDER],
            lambda file: spell(root / EXPORT_FOLDER / file.name, root),
            corpora.preprocessing,
            ADAPTED_WEIGHT,
        )
        new.manifest.summary["nnjm"] = {
            "method": name,
            "is_used": True,
            "dev_bleu_gain": None,  # until tuning has judged it
            "dev_perplexity": {n: own.summary["dev_perplexity"] for n, own in models.items()},
            "dev_mean_abs_log_z": model.summary["dev_mean_abs_log_z"],
        }
        return new._replace(ini=ini)

    def discard_checkpoints(self) -> None:
        """Call it once the output is in place. Until then, a second run resumes every training."""
        for file in self._checkpoints:
            file.unlink(missing_ok=True)

    def _train(
        self, output: Path, job: Job, corpora: Corpora, domain: Domain, weights: Array
    ) -> tuple[dict[str, FinishedModel], dict[str, Any]]:
        """The recipe's models, of which the last is its result, and their settings."""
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
            own = DomainText(seed, dev, mix)
            recipe = Recipe(text, own, self.options, self.encoder, group, checkpoint)
            named = {"preset": self.options.preset, "vectors": self.options.vectors}
            return recipe.models(), asdict(recipe.shape) | asdict(recipe.training) | named
