"""Pretrained vectors for a network's words: to start a tower from, and for words that it lacks."""

from dataclasses import replace

import torch
from torch import Tensor

from ldpt.nnjm.encoder import Encoder
from ldpt.nnjm.fusion import under
from ldpt.nnjm.network import Network, Tower
from ldpt.nnjm.vocabulary import JointVocabulary, WordList

_INPUT, _OUTPUT = 0.25, 0.08  # the standard deviations at which embeddings and output rows start
_RIDGE = 1.0  # beside vectors of length 1


def started_from(network: Network, encoder: Encoder) -> Network:
    """A new tower whose embeddings and output rows are the vectors' first principal components.

    The languages share the components, so a word starts near its translations.
    """
    (tower,), vocabulary = network.towers, network.vocabulary
    vectors = torch.cat([encoder.vectors(s.known) for s in (vocabulary.target, vocabulary.source)])
    variances, axes = torch.linalg.eigh((vectors.T @ vectors).double() / len(vectors))
    kept = variances > 1e-6 * variances[-1]
    components = vectors @ (axes[:, kept] / variances[kept].sqrt()).flip(1).float()

    def filled(table: Tensor, scale: float) -> Tensor:
        own = components[: len(table), : table.shape[1]] * scale
        own = own.where(own.any(1, keepdim=True), table[:, : own.shape[1]])
        return torch.cat((own, table[:, own.shape[1] :]), 1)

    rows = {"embeddings": filled(tower.embeddings, _INPUT), "output": filled(tower.output, _OUTPUT)}
    return replace(network, towers=(replace(tower, **rows),), is_pretrained=True)


def with_words(network: Network, wider: JointVocabulary, encoder: Encoder) -> Network:
    """The network over a vocabulary that has its own words and more.

    A new word's rows are what a ridge regression on the vectors gives for a rare known word.
    """
    own, widened = network.vocabulary, under(network, wider)

    def guess(side: str, tables: list[Tensor]) -> None:
        words: WordList = getattr(wider, side)
        ids = torch.from_numpy(getattr(own, side).ids(words.known))
        rare, new = ids >= len(getattr(own, side)) // 2, ids == 0
        new[0] = False
        vectors = encoder.vectors(words.known)
        vectors -= vectors[rare].mean(0)
        gram = vectors[rare].T @ vectors[rare] + _RIDGE * torch.eye(vectors.shape[1])
        for table in tables:
            mean = table[rare].mean(0)
            fitted = torch.linalg.solve(gram, vectors[rare].T @ (table[rare] - mean))
            table[new] = vectors[new] @ fitted + mean

    def of_target(tower: Tower) -> list[Tensor]:
        return [tower.embeddings[: len(wider.target)], tower.output, tower.output_bias]

    guess("source", [tower.embeddings[len(wider.target) :] for tower in widened.towers])
    guess("target", [table for tower in widened.towers for table in of_target(tower)])
    for tower, former in zip(widened.towers, network.towers, strict=True):
        tower.output_bias[0] = former.output_bias[0]  # the new words have their own probabilities
    return widened
