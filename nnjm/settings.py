"""The sizes of a joint model and how it is trained. Light, so that `--help` can import it.

The values here are the preset `paper`. defaults.py derives the usual ones from the amount of text.
"""

import math
from dataclasses import dataclass
from typing import TypedDict

from ldpt.runtime.errors import SettingsError, check_choice
from ldpt.runtime.files import StrPath

PRESETS = ("default", "paper")
LOSSES = ("nce", "softmax")
NDAM_VERSIONS = ("v1", "v2")
INTERPOLATIONS = ("linear", "log-linear")
UNSEEN_CLASSES = ("unk", "unk_o")
# Moses picks and orders translation options without the joint model. If tuning has raised the word
# penalty to pay for the model's cost per word, it picks the longest. This bonus cancels that cost.
WORD_BONUS = 2.0
# The settings that `ldpt adapt` offers as --nnjm-NAME.
ADAPT_OPTIONS = ("preset", "vectors", "embedding", "hidden", "epochs", "learning_rate", "device")


class ShapeKeywords(TypedDict, total=False):
    """The keywords that size a new model (see `Shape`). None stands for the preset's value."""

    embedding: int | None
    hidden: int | None
    order: int | None
    source_window: int | None
    source_words: int | None
    target_words: int | None
    unknown_penalty: float | None


class TrainingKeywords(TypedDict, total=False):
    """The keywords of every function that trains (see `Training`). None is the preset's value."""

    preset: str
    vectors: StrPath | None  # a pretrained encoder: a folder, or a name on the Hugging Face hub
    epochs: int | None
    patience: int | None
    batch_size: int | None
    learning_rate: float | None
    dropout: float | None
    loss: str | None
    noise: int | None
    translation_noise: int | None
    random_seed: int | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Shape:
    """The sizes of one tower. The defaults are those of Durrani et al. 2016, section 4."""

    embedding: int = 150
    hidden: int = 750
    order: int = 5  # target words, the predicted one included
    source_window: int = 4  # source words on each side of the affiliated one
    source_words: int = 20_000
    target_words: int = 40_000
    unknown_penalty: float = 0.0  # what the decoder subtracts from an unknown target word's value

    def __post_init__(self) -> None:
        _check_range(self, "embedding", 1, 4096)
        _check_range(self, "hidden", 1, 16384)
        _check_range(self, "order", 1, 32)
        _check_range(self, "source_window", 0, 32)
        _check_range(self, "source_words", 1)
        _check_range(self, "target_words", 1)
        _check_range(self, "unknown_penalty", 0, 50)


@dataclass(frozen=True, slots=True, kw_only=True)
class Training:
    """How a network is trained. Epochs, batch size and noise default to the paper's."""

    epochs: int = 15
    patience: int = 2  # stop after so many epochs without a gain on the dev set
    batch_size: int = 1000
    learning_rate: float = 0.004  # Adam's, for batches of up to 1,000
    dropout: float = 0.1
    loss: str = "nce"
    noise: int = 100  # NCE's noise words from the unigram distribution, for each example
    translation_noise: int = 0  # further noise words: translations of the affiliated source word
    random_seed: int = 0

    def __post_init__(self) -> None:
        check_choice("--loss", self.loss, LOSSES)
        _check_range(self, "epochs", 0)
        _check_range(self, "patience", 1)
        _check_range(self, "batch_size", 1, 100_000)
        _check_range(self, "dropout", 0, 0.9)
        _check_range(self, "noise", 1, 10_000)
        _check_range(self, "translation_noise", 0, 1000)
        _check_range(self, "random_seed", 0)
        if not 0 < self.learning_rate < math.inf:
            raise SettingsError(f"--learning-rate must be above 0, not {self.learning_rate}")


def _check_range(settings: object, name: str, least: float, most: float = math.inf) -> None:
    if not least <= (value := getattr(settings, name)) <= most:
        allowed = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise SettingsError(f"--{name.replace('_', '-')} must be {allowed}, not {value}")
