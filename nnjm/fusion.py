"""Putting trained models side by side, over the union of their vocabularies."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from ldpt.nnjm.network import Network, Tower
from ldpt.nnjm.vocabulary import JointVocabulary, WordList
from ldpt.runtime.errors import LdptError

_COMMON_WORDS = 100  # vocabularies list the commonest words first
_LEAST_OVERLAP = 0.25


def side_by_side(networks: Sequence[Network], names: Sequence[str]) -> Network:
    """One network of all towers, in which each of the given networks has an equal share."""
    for network, name in zip(networks, names, strict=True):
        if network.activation != networks[0].activation:
            raise LdptError(
                f"{names[0]} has {networks[0].activation} units and {name} has "
                f"{network.activation} units, but an NPLM file has one activation",
                "Train one of them again with the other's activation.",
            )
    networks = under_one_vocabulary(networks, names)
    towers = tuple(tower for network in networks for tower in network.towers)
    if networks[0].activation == "tanh" and len({t.second is None for t in towers}) > 1:
        raise LdptError(
            f"{' and '.join(names)} have tanh units but not the same number of hidden layers",
            "Train them with the same number: no NPLM file could hold their fusion.",
        )
    shares = torch.cat([network.shares for network in networks]) / len(networks)
    fused = Network.of(networks[0].vocabulary, networks[0].activation, towers, shares)
    return replace(
        fused,
        unknown_penalty=max(network.unknown_penalty for network in networks),
        is_pretrained=any(network.is_pretrained for network in networks),
    )


def under_one_vocabulary(networks: Sequence[Network], names: Sequence[str]) -> list[Network]:
    """The networks over the union of their vocabularies. `names` are for error messages."""
    vocabularies = [network.vocabulary for network in networks]
    for vocabulary, name in zip(vocabularies[1:], names[1:], strict=True):
        _check_fit(vocabularies[0], vocabulary, f"{names[0]} and {name}")
    union = JointVocabulary.union(vocabularies)
    return [
        network if network.vocabulary == union else under(network, union) for network in networks
    ]


def _check_fit(first: JointVocabulary, second: JointVocabulary, names: str) -> None:
    if (first.order, first.source_window) != (second.order, second.source_window):
        raise LdptError(
            f"{names} have different windows: order {first.order} with source window "
            f"{first.source_window}, and order {second.order} with source window "
            f"{second.source_window}",
            "Train them with the same --order and --source-window.",
        )
    for side in ("source", "target"):
        one, other = getattr(first, side), getattr(second, side)
        if max(_overlap(one, other), _overlap(other, one)) < _LEAST_OVERLAP:
            raise LdptError(
                f"the {side} vocabularies of {names} have almost no word in common",
                "Give models of one language pair and direction, with the same tokenisation.",
            )


def _overlap(words: WordList, others: WordList) -> float:
    """The part of the commonest words, numbers and punctuation aside, that the others have too."""
    commonest = [word for word in words.known if word[0].isalpha()][:_COMMON_WORDS]
    shared = set(commonest).intersection(others.known + others.rare)
    return len(shared) / len(commonest) if commonest else 1.0


def under(network: Network, union: JointVocabulary) -> Network:
    """A network over a larger vocabulary. Its new words share its unknown word's probability."""
    own, device = network.vocabulary, network.shares.device
    targets = torch.from_numpy(own.target.ids(union.target.known)).to(device)
    sources = torch.from_numpy(own.source_ids(union.source.known)).to(device)
    sharers = torch.bincount(targets)[targets]

    def reindexed(tower: Tower) -> Tower:
        return replace(
            tower,
            embeddings=tower.embeddings[torch.cat((targets, sources))],
            output=tower.output[targets],
            output_bias=tower.output_bias[targets] - sharers.log(),
        )

    return replace(network, vocabulary=union, towers=tuple(map(reindexed, network.towers)))
