"""The joint models that `ldpt adapt --nnjm` trains for one domain, from its seed and the mix.

The default recipe trains a tower on all text, weighted by relevance, and fine-tunes it on the seed
and the most relevant pairs of the mix. With a large seed, it fuses that tower with a broad one of
the mix. The preset `paper` is NFM-I as Durrani et al. 2016 train it: a tower of the seed and one of
the unweighted mix, fused on the seed.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldpt.nnjm import methods, scoring
from ldpt.nnjm.defaults import JointOptions
from ldpt.nnjm.devices import ProcessGroup
from ldpt.nnjm.encoder import Encoder
from ldpt.nnjm.examples import (
    DeviceBitext,
    Examples,
    seed_vocabulary,
    training_examples,
    weighted_vocabulary,
)
from ldpt.nnjm.fusion import side_by_side
from ldpt.nnjm.methods import FinishedModel
from ldpt.nnjm.network import Network
from ldpt.nnjm.settings import Shape, Training
from ldpt.nnjm.training import TrainingTask
from ldpt.nnjm.vocabulary import JointVocabulary
from ldpt.runtime.progress import log

_EPOCH_PAIRS = 1_000_000  # Durrani et al. 2016 gained nothing from more (footnote 6)
_REPLAY = 2  # the most words of the mix in fine-tuning and fusion, for each word of the seed
_STOPPING_WORDS = 6_000  # of the dev set; on a CPU, all of it can cost more than an epoch
_FUSION_WORDS = 75_000  # of the seed; with fewer, fusion gained no dev BLEU over fine-tuning
_OUT_EPOCHS, _FUSION_EPOCHS = 2, 3  # the most; beside a fine-tuned tower, more gain little

_Weights = NDArray[np.float64]


class DomainText(NamedTuple):
    """A weight for each row of the bitext, in each of three sets. It is 0 outside the set."""

    seed: _Weights
    dev: _Weights
    mix: _Weights  # each pair's relevance to the domain, up to 1


@dataclass(frozen=True)
class Recipe:
    """The steps of `options.preset`. `checkpoint` gives the file for each model's name."""

    text: DeviceBitext
    domain: DomainText
    options: JointOptions
    encoder: Encoder | None
    group: ProcessGroup
    checkpoint: Callable[[str], Path]

    @property
    def shape(self) -> Shape:
        return self.options.shape(self.text.workload(self._general))

    @property
    def training(self) -> Training:
        """The settings of the general tower."""
        return self.options.training(self.text.workload(self._general))

    def models(self) -> dict[str, FinishedModel]:
        """Run the steps. The last model is the result."""
        general = self.general()
        if self._is_paper:
            found = towers = {"in-domain": self.second_tower(), "mix": general}
        else:
            found = {"mix": general, "fine-tuning": self.fine_tuned(general.networks[0])}
            if self.text.workload(self.domain.seed).words < _FUSION_WORDS:
                return found
            towers = {"fine-tuning": found["fine-tuning"], "out-of-domain": self.second_tower()}
        fusion = self.fused([tower.networks[0] for tower in towers.values()])
        return found | towers | {"fusion": fusion}

    def general(self) -> FinishedModel:
        """A tower of all text; under `paper`, of the mix."""
        return self._train("mix", self._general, self.training)

    def fine_tuned(self, general: Network) -> FinishedModel:
        return self._train("fine-tuning", self._relevant, self._further, general)

    def second_tower(self) -> FinishedModel:
        """What the first is fused with: a broad tower of the mix; under `paper`, the seed's."""
        if self._is_paper:
            seed = self.domain.seed
            return self._train("in-domain", seed, self.options.training(self.text.workload(seed)))
        settings = _at_most(self.training, _OUT_EPOCHS)
        settings = replace(settings, random_seed=settings.random_seed + 1)
        return self._train("out-of-domain", _limited(self.domain.mix**0.25), settings)

    def fused(self, towers: list[Network], *, output_only: bool = False) -> FinishedModel:
        """NFM-I, or with `output_only` NFM-II."""
        settings = self._further if self._is_paper else _at_most(self._further, _FUSION_EPOCHS)
        both = side_by_side(towers, ["one tower", "the other"])
        return self._train("fusion", self._relevant, settings, both, output_only=output_only)

    @property
    def _is_paper(self) -> bool:
        return self.options.preset == "paper"

    @cached_property
    def _general(self) -> _Weights:
        if self._is_paper:
            return _limited((self.domain.mix > 0).astype(float))
        # The root keeps more of the mix than the tables do: the network needs the general text.
        return _limited(np.sqrt(self.domain.mix)) + self.domain.seed

    @cached_property
    def _relevant(self) -> _Weights:
        """The seed and the mix's most relevant pairs, without which a small seed is memorised."""
        seed, replayed = self.domain.seed, np.square(self.domain.mix)
        most = 0 if self._is_paper else _REPLAY * self.text.workload(seed).words
        return seed + replayed * min(1.0, most / max(self.text.workload(replayed).words, 1))

    @property
    def _further(self) -> Training:
        return self.options.second_training(self.text.workload(self._relevant))

    @cached_property
    def _vocabulary(self) -> JointVocabulary:
        bitext, rows = self.text.bitext, np.flatnonzero(self.domain.seed)
        if self._is_paper:
            return seed_vocabulary(bitext, range(rows[0], rows[-1] + 1), self.shape)
        return weighted_vocabulary(bitext, self.domain.mix + self.domain.seed, self.shape)

    def _train(
        self,
        name: str,
        weights: _Weights,
        settings: Training,
        start: Network | None = None,
        *,
        output_only: bool = False,
    ) -> FinishedModel:
        """Train a new tower, or else `start` further."""
        log.info("Training the joint model %s.", name)
        text, vocabulary, dev = self.text, self._vocabulary, self.domain.dev
        words, on_gpu = text.workload(dev)
        share = 1.0 if on_gpu else min(1.0, _STOPPING_WORDS / words)
        sample = Examples(text, vocabulary, dev * share)
        examples = training_examples(text, vocabulary, weights)
        task = TrainingTask(
            examples=examples, dev=sample, settings=settings, output_only=output_only
        )
        network = start or methods.untrained(task, self.shape, self.encoder)
        network, history = methods.best_epoch(network, task, self.group, self.checkpoint(name))
        network = scoring.normalised(network, sample)
        model = methods.finished([network], (1.0,), Examples(text, vocabulary, dev), history)
        log.info("  %s", model)
        return model


def _limited(weights: _Weights) -> _Weights:
    return weights * min(1.0, _EPOCH_PAIRS / max(weights.sum(), 1))


def _at_most(settings: Training, epochs: int) -> Training:
    return replace(settings, epochs=min(settings.epochs, epochs))
