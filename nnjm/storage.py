"""A joint model on disk: nnjm.json, vocabulary.json and weights.safetensors in one folder."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from ldpt import __version__
from ldpt.nnjm.arrays import (
    DESCRIPTION,
    FORMAT_VERSION,
    VOCABULARY,
    WEIGHTS,
    read_description,
    reporting_damage,
)
from ldpt.nnjm.checkpoints import write_tensors
from ldpt.nnjm.network import Network, Tower
from ldpt.nnjm.vocabulary import JointVocabulary, WordList
from ldpt.text.preprocessing import Preprocessing


@dataclass(frozen=True, slots=True)
class JointModel:
    """A joint model's folder. Give it, or its path, to any function that takes a model."""

    path: Path
    summary: dict[str, Any]  # docs/nnjm.md lists the keys

    def __fspath__(self) -> str:
        return str(self.path)


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredModel:
    """The contents of a model's folder: one network, or a linear mixture of several."""

    networks: tuple[Network, ...]
    mixture: tuple[float, ...] = (1.0,)
    source: str | None = None  # language codes, if known
    target: str | None = None
    preprocessing: Preprocessing | None = None
    record: dict[str, Any] = field(default_factory=dict)  # command, settings, inputs and summary

    def write(self, folder: Path) -> None:
        """Write the three files into an existing folder."""
        tensors = {
            f"{n}.{name}": tensor
            for n, network in enumerate(self.networks)
            for name, tensor in network.copied().tensors().items()  # one model may be given twice
        }
        scalars = {
            f"{n}.{name}": torch.tensor(float(value))
            for n, network in enumerate(self.networks)
            for name in ("unknown_penalty", "is_pretrained")
            if (value := getattr(network, name))
        }
        write_tensors(tensors | scalars, folder / WEIGHTS, None)
        vocabulary = json.dumps(asdict(self.networks[0].vocabulary), ensure_ascii=False)
        (folder / VOCABULARY).write_bytes(vocabulary.encode() + b"\n")
        described = {
            "format_version": FORMAT_VERSION,
            "ldpt_version": __version__,
            "networks": [
                {"activation": n.activation, "towers": len(n.towers)} for n in self.networks
            ],
            "mixture": self.mixture,
            "source": self.source,
            "target": self.target,
            "preprocessing": self.preprocessing and self.preprocessing.as_json(),
            "record": self.record,
        }
        (folder / DESCRIPTION).write_text(json.dumps(described, indent=2) + "\n")
        (folder / WEIGHTS).chmod((folder / DESCRIPTION).stat().st_mode)  # safetensors sets 0600

    @classmethod
    def read(cls, folder: Path) -> "StoredModel":
        """Read a folder onto the CPU. A damaged or newer one is an `InputError`."""
        with reporting_damage(folder):
            fields = read_description(folder)
            del fields["ldpt_version"]
            vocabulary = _vocabulary(json.loads((folder / VOCABULARY).read_bytes()))
            tensors = load_file(folder / WEIGHTS)
            fields["networks"] = tuple(
                _network(vocabulary, _below(tensors, n), **described)
                for n, described in enumerate(fields["networks"])
            )
            fields["mixture"] = tuple(fields["mixture"])
            fields["preprocessing"] = Preprocessing.from_json(fields["preprocessing"])
            return cls(**fields)


def _vocabulary(fields: dict[str, Any]) -> JointVocabulary:
    for side in ("source", "target"):
        fields[side] = WordList(tuple(fields[side]["known"]), tuple(fields[side]["rare"]))
    return JointVocabulary(**fields)


def _below(tensors: dict[str, Tensor], number: int) -> dict[str, Tensor]:
    """The tensors whose names start with this number, without it."""
    prefix = f"{number}."
    return {name[len(prefix) :]: t for name, t in tensors.items() if name.startswith(prefix)}


def _network(
    vocabulary: JointVocabulary, tensors: dict[str, Tensor], activation: str, towers: int
) -> Network:
    built = tuple(Tower(**_below(tensors, k)) for k in range(towers))
    expected = (len(vocabulary.target), len(vocabulary.source), vocabulary.inputs)
    if any(
        (len(t.output), len(t.embeddings) - len(t.output), len(t.first)) != expected for t in built
    ):
        raise ValueError(f"{WEIGHTS} does not fit {VOCABULARY}")
    network = Network.of(vocabulary, activation, built, tensors["shares"])
    return replace(
        network,
        normaliser=tensors["normaliser"],
        unknown_penalty=float(tensors.get("unknown_penalty", 0)),
        is_pretrained="is_pretrained" in tensors,
    )
