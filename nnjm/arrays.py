"""Reading a joint model's folder as numpy arrays, so that the decoder needs no torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load_file

from ldpt.nnjm.nplm import Floats, Weights
from ldpt.nnjm.vocabulary import UNKNOWN_OUT
from ldpt.runtime.errors import InputError
from ldpt.runtime.inventory import warn_if_changed
from ldpt.text.preprocessing import Preprocessing

FORMAT_VERSION = 2
DESCRIPTION, VOCABULARY, WEIGHTS = "nnjm.json", "vocabulary.json", "weights.safetensors"


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredNetwork:
    """One network of a folder that `ldpt nnjm` wrote. Only a linear mixture has several."""

    folder: Path
    number: int
    towers: int
    activation: str
    vocabulary: dict[str, Any]  # the fields of vocabulary.json
    preprocessing: Preprocessing | None
    word_bonus: float = 0.0  # to be added to every value

    @property
    def files(self) -> list[Path]:
        return [self.folder / name for name in (DESCRIPTION, VOCABULARY, WEIGHTS)]

    @property
    def source_window(self) -> int:
        return self.vocabulary["source_window"]

    def words(self, side: str) -> list[str]:
        """The `source` or `target` words in the order of their ids. The first is `unk`."""
        with reporting_damage(self.folder):
            return self.vocabulary[side]["known"]

    def read_towers(self) -> list[Weights]:
        """Networks whose values add up to this one's: shares and normaliser are folded in."""
        with reporting_damage(self.folder):
            prefix, tensors = f"{self.number}.", load_file(self.folder / WEIGHTS)
            own = {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
            towers, units = [], 0
            for k in range(self.towers):
                towers.append(self._tower(own, k, units))
                units += towers[-1].output.shape[1]
            target, bias = self.words("target"), towers[0].output_bias
            bias += self.word_bonus - own["normaliser"][-1]
            unknown = [0, *(k for k, word in enumerate(target) if word == UNKNOWN_OUT)]
            bias[unknown] -= own.get("unknown_penalty", 0)
            return towers

    def _tower(self, tensors: dict[str, Floats], k: int, first_unit: int) -> Weights:
        first, output, share = tensors[f"{k}.first"], tensors[f"{k}.output"], tensors["shares"][k]
        inputs = 2 * self.source_window + self.vocabulary["order"]
        expected = (len(self.words("target")), len(self.words("source")), inputs)
        if (len(output), len(tensors[f"{k}.embeddings"]) - len(output), len(first)) != expected:
            raise ValueError(f"{WEIGHTS} does not fit {VOCABULARY}")
        layers = [(first.reshape(-1, first.shape[2]).T, tensors[f"{k}.first_bias"])]
        if f"{k}.second" in tensors:
            layers.append((tensors[f"{k}.second"].T, tensors[f"{k}.second_bias"]))
        return Weights(
            embeddings=tensors[f"{k}.embeddings"],
            layers=tuple(layers),
            output=share * output - tensors["normaliser"][first_unit:][: output.shape[1]],
            output_bias=share * tensors[f"{k}.output_bias"],
            activation=self.activation,
        )


def is_stored_model(path: Path) -> bool:
    """Whether this is a folder that `ldpt nnjm` wrote, as opposed to an export."""
    return (path / DESCRIPTION).is_file()


def stored_networks(folder: Path) -> list[tuple[float, StoredNetwork]]:
    """The networks of a model's folder, each with its share of the linear mixture."""
    with reporting_damage(folder):
        fields, vocabulary = (
            read_description(folder),
            json.loads((folder / VOCABULARY).read_bytes()),
        )
        networks = (
            StoredNetwork(
                folder=folder,
                number=number,
                towers=described["towers"],
                activation=described["activation"],
                vocabulary=vocabulary,
                preprocessing=Preprocessing.from_json(fields["preprocessing"]),
            )
            for number, described in enumerate(fields["networks"])
        )
        return list(zip(map(float, fields["mixture"]), networks, strict=True))


def read_description(folder: Path) -> dict[str, Any]:
    """The fields of nnjm.json, without its format version, which is checked.

    Each file of the folder that no longer has its checksum is warned of.
    """
    for name in (DESCRIPTION, VOCABULARY, WEIGHTS):
        warn_if_changed(folder / name)
    fields = json.loads((folder / DESCRIPTION).read_bytes())
    if (version := fields.pop("format_version")) > FORMAT_VERSION:
        raise InputError(
            folder,
            None,
            f"the model has format version {version}, "
            f"but this ldpt reads up to version {FORMAT_VERSION}",
            "Upgrade ldpt.",
        )
    return fields


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    """Turn what goes wrong while a model's files are read into one message."""
    try:
        yield
    except (ValueError, LookupError, TypeError, FileNotFoundError, SafetensorError) as error:
        raise InputError(
            folder,
            None,
            f"the model is damaged ({error})",
            "Restore it from a copy, or train it again.",
        ) from None
