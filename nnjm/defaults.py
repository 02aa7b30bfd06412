"""Settings that follow the amount of text and the device, wherever the user gave none."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ldpt.nnjm.settings import PRESETS, Shape, Training
from ldpt.runtime.errors import check_choice

# (the least target words in an epoch, embedding, hidden units). The paper's 150 and 750 overfit
# two million words within two epochs. No tower is wider than stock Moses decodes at a usable speed.
_SIZES = ((0, 64, 256), (6_000_000, 96, 384))
_GPU_SIZES = (*_SIZES, (15_000_000, 150, 384))
_DROPOUT = ((0, 0.3), (500_000, 0.2), (6_000_000, 0.1))  # (the least words, dropout)
# On a CPU: (the examples in all epochs together, the least epochs). More gained no dev BLEU.
_CPU_BUDGET, _FURTHER_CPU_BUDGET = (4_000_000, 3), (1_000_000, 2)
# Pretrained words bear longer vectors, and need less dropout and fewer examples.
_PRETRAINED_EMBEDDING, _PRETRAINED_DROPOUT, _PRETRAINED_CPU_BUDGET = 128, 0.1, (3_000_000, 3)
_GPU_BATCH_SIZES = (1000, 2000, 4000, 8000)
_GPU_EPOCH_STEPS = 500  # a batch may grow only while an epoch keeps this many steps
_NOISE, _TRANSLATION_NOISE = 4, 12
_UNKNOWN_PENALTY = 8.0  # as if `unk` stood for 3,000 words of equal probability
# For a model that is already trained, and now meets a small corpus.
_FURTHER_EPOCHS, _FURTHER_DROPOUT, _FURTHER_RATE_FACTOR = 10, 0.3, 0.25


class Workload(NamedTuple):
    """What the defaults depend on."""

    words: float  # target words in an epoch
    on_gpu: bool


@dataclass(frozen=True, slots=True)
class JointOptions:
    """A preset, and the fields of `Shape` and `Training` that the user set."""

    preset: str
    given_shape: dict[str, Any]
    given_training: dict[str, Any]
    vectors: str | None = None  # the name of a pretrained encoder
    is_pretrained: bool = False  # whether the words have such vectors, now or from before

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "JointOptions":
        """Take them from a function's keywords and check them. Other keywords are passed over."""
        preset = keywords.get("preset") or "default"
        check_choice("--preset", preset, PRESETS)
        shape, training = (
            {k: v for k, v in keywords.items() if k in kind.__annotations__ and v is not None}
            for kind in (Shape, Training)
        )
        Shape(**shape), Training(**training)
        vectors = None if keywords.get("vectors") is None else os.fspath(keywords["vectors"])
        return cls(preset, shape, training, vectors, vectors is not None)

    def shape(self, workload: Workload) -> Shape:
        """The sizes of a new tower."""
        if self.preset == "paper":
            return Shape(**self.given_shape)
        sizes = _GPU_SIZES if workload.on_gpu else _SIZES
        _, embedding, hidden = max(row for row in sizes if row[0] <= workload.words)
        embedding = max(embedding, _PRETRAINED_EMBEDDING) if self.is_pretrained else embedding
        shape = Shape(embedding=embedding, hidden=hidden, unknown_penalty=_UNKNOWN_PENALTY)
        return replace(shape, **self.given_shape)

    def training(self, workload: Workload) -> Training:
        """How to train a new tower."""
        budget = _PRETRAINED_CPU_BUDGET if self.is_pretrained else _CPU_BUDGET
        return replace(self._preset_training(workload, budget), **self.given_training)

    def further_training(self, workload: Workload) -> Training:
        """How to fine-tune or fuse trained towers, if the options were given for that."""
        usual = self._preset_training(workload, _FURTHER_CPU_BUDGET)
        return replace(self._gentler(usual), **self.given_training)

    def second_training(self, workload: Workload) -> Training:
        """How to fine-tune or fuse trained towers, if the options were given for the towers."""
        usual = self._preset_training(workload, _FURTHER_CPU_BUDGET)
        return self._gentler(replace(usual, **self.given_training))

    def _preset_training(self, workload: Workload, cpu_budget: tuple[int, int]) -> Training:
        paper = Training()
        if self.preset == "paper":
            return paper
        words, epochs, batch_size = max(workload.words, 1), paper.epochs, paper.batch_size
        if workload.on_gpu:
            largest = max(batch_size, words / _GPU_EPOCH_STEPS)
            batch_size = max(size for size in _GPU_BATCH_SIZES if size <= largest)
        else:
            examples, least_epochs = cpu_budget
            epochs = min(epochs, max(least_epochs, round(examples / words)))
        dropout = max(row for row in _DROPOUT if row[0] <= words)[1]
        return Training(
            epochs=epochs,
            batch_size=batch_size,
            dropout=_PRETRAINED_DROPOUT if self.is_pretrained else dropout,
            noise=_NOISE,
            translation_noise=_TRANSLATION_NOISE,
        )

    def _gentler(self, first: Training) -> Training:
        return replace(
            first,
            epochs=min(first.epochs, _FURTHER_EPOCHS),
            learning_rate=first.learning_rate * _FURTHER_RATE_FACTOR,
            dropout=first.dropout if self.is_pretrained else max(first.dropout, _FURTHER_DROPOUT),
        )
