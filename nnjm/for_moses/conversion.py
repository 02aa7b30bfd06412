"""Between a network and the single stack of matrices that NPLM knows."""

from dataclasses import replace

import numpy as np
import torch

from ldpt.nnjm import nplm
from ldpt.nnjm.network import Network, Tower
from ldpt.nnjm.vocabulary import UNKNOWN, UNKNOWN_OUT, JointVocabulary, WordList


def from_nplm(files: nplm.Files) -> Network:
    """Read an NPLM model as a network of one tower."""
    weights, source, target = files.read()
    # NPLM's matrices may be longer than the vocabularies; Moses never reaches the extra rows.
    embeddings = weights.embeddings[: len(target) + len(source)]
    (first, first_bias), *rest = weights.layers
    arrays = {
        "embeddings": embeddings,
        "first": first.T.reshape(weights.inputs, embeddings.shape[1], -1),
        "first_bias": first_bias,
        "output": weights.output[: len(target)],
        "output_bias": weights.output_bias[: len(target)],
    }
    if rest:
        arrays |= {"second": rest[0][0].T, "second_bias": rest[0][1]}
    tower = Tower(**{name: torch.from_numpy(array.copy()) for name, array in arrays.items()})
    vocabulary = JointVocabulary(
        source=_words(source),
        target=_words(target),
        order=files.order,
        source_window=files.source_window,
    )
    network = Network.of(vocabulary, weights.activation, (tower,))
    network = replace(
        network, unknown_penalty=files.unknown_penalty, is_pretrained=files.is_pretrained
    )
    tower.output_bias.add_(network.penalties() - files.word_bonus)  # the file has both folded in
    return network


def _words(listed: list[str]) -> WordList:
    """A vocabulary file's words. The first is the unknown word, whatever its spelling."""
    return WordList((UNKNOWN, *listed[1:]))


def to_nplm(network: Network, unseen: str) -> tuple[nplm.Weights, list[str], list[str]]:
    """The weights, source words and target words of one model with the network's values."""
    vocabulary, towers = network.vocabulary, network.towers
    source, target = _listed(vocabulary.source, unseen), _listed(vocabulary.target, unseen)
    targets = vocabulary.target.ids(target)
    inputs = np.concatenate((targets, vocabulary.source_ids(source)))

    # The towers' embeddings are side by side within each input, so W1 is interleaved by position.
    blocks = [torch.block_diag(*(t.first[p] for t in towers)) for p in range(vocabulary.inputs)]
    layers = [(torch.cat(blocks).T, torch.cat([tower.first_bias for tower in towers]))]
    if any(tower.second is not None for tower in towers):
        matrices, biases = zip(*map(_second_layer, towers), strict=True)
        layers.append((torch.block_diag(*matrices).T, torch.cat(biases)))
    output, output_bias = network.output_layer()
    weights = nplm.Weights(
        embeddings=torch.cat([tower.embeddings for tower in towers], 1).numpy()[inputs],
        layers=tuple((matrix.numpy(), bias.numpy()) for matrix, bias in layers),
        output=output.numpy()[targets],
        output_bias=(output_bias - network.penalties()).numpy()[targets],
        activation=network.activation,
    )
    return weights, source, target


def _listed(words: WordList, unseen: str) -> list[str]:
    """Moses has one unknown word, the first. If that is unk_o, the rare words must be listed."""
    if unseen == "unk" or UNKNOWN_OUT not in words.known:
        return list(words.known)
    return [UNKNOWN_OUT, *(word for word in words.known if word != UNKNOWN_OUT), *words.rare]


def _second_layer(tower: Tower) -> tuple[torch.Tensor, torch.Tensor]:
    """A tower's second layer, or an identity if it has none."""
    if tower.second is None or tower.second_bias is None:
        return torch.eye(len(tower.first_bias)), torch.zeros_like(tower.first_bias)
    return tower.second, tower.second_bias
