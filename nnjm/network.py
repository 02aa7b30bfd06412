"""The joint model as tensors: towers over one vocabulary, whose values are added."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from ldpt.nnjm.first_layer import Inputs, inputs_of
from ldpt.nnjm.settings import Shape
from ldpt.nnjm.vocabulary import JointVocabulary

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "rectifier": torch.relu_,
    "tanh": torch.tanh,
    "hardtanh": functional.hardtanh,
    "identity": lambda values: values,
}


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Tower:
    """One whole NNJM. Only those read from NPLM files have a second hidden layer."""

    embeddings: Tensor  # [target words + source words, D]
    first: Tensor  # [inputs, D, H]
    first_bias: Tensor  # [H]
    second: Tensor | None = None  # [H, G]
    second_bias: Tensor | None = None  # [G]
    output: Tensor  # [target words, G], where G = H without a second layer
    output_bias: Tensor  # [target words]

    @classmethod
    def untrained(
        cls, vocabulary: JointVocabulary, shape: Shape, unigram: Tensor, seed: int
    ) -> "Tower":
        """A random tower that predicts the unigram. From constant biases, NCE ends far worse."""
        generator = torch.Generator().manual_seed(seed)
        words, fan_in = len(vocabulary.target), vocabulary.inputs * shape.embedding
        embeddings = torch.randn(
            words + len(vocabulary.source), shape.embedding, generator=generator
        )
        first = torch.randn(vocabulary.inputs, shape.embedding, shape.hidden, generator=generator)
        return cls(
            embeddings=embeddings * 0.05,
            first=first * fan_in**-0.5,
            first_bias=torch.zeros(shape.hidden),
            output=torch.zeros(words, shape.hidden),
            output_bias=unigram.log().float().cpu(),
        )

    def tensors(self) -> dict[str, Tensor]:
        """The weights by field name."""
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {name: tensor for name, tensor in fields.items() if tensor is not None}

    def hidden(self, inputs: Inputs, embedded: Tensor, activation: str) -> Tensor:
        """The last hidden layer [contexts, G], from the embeddings of `inputs.words`."""
        activate = _ACTIVATIONS[activation]
        hidden = activate(inputs.project(embedded, self.first, self.first_bias))
        if self.second is None or self.second_bias is None:
            return hidden
        return activate(torch.addmm(self.second_bias, hidden, self.second))


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Network:
    """value(y) = sum of shares[k] * tower k's value(y), less an estimate of log Z.

    The estimate is linear in the hidden units, so it folds into the output layer. It is the same
    for every y: it changes no probability, but Moses, which applies no softmax, needs log Z near 0.
    """

    vocabulary: JointVocabulary
    activation: str
    towers: tuple[Tower, ...]
    shares: Tensor  # [towers]
    normaliser: Tensor  # [hidden units of all towers + 1]
    # An unknown word has only a part of its class's probability. The decoder takes this from its
    # value; training and perplexity, which predict the class, do not.
    unknown_penalty: float = 0.0
    is_pretrained: bool = False  # its words began as pretrained vectors, so training spares them

    @classmethod
    def of(
        cls,
        vocabulary: JointVocabulary,
        activation: str,
        towers: tuple[Tower, ...],
        shares: Tensor | None = None,
    ) -> "Network":
        """Towers side by side, by default in equal shares: their sum would not be normalised."""
        like = towers[0].output
        return cls(
            vocabulary=vocabulary,
            activation=activation,
            towers=towers,
            shares=like.new_full((len(towers),), 1 / len(towers)) if shares is None else shares,
            normaliser=like.new_zeros(sum(tower.output.shape[1] for tower in towers) + 1),
        )

    @property
    def widths(self) -> list[int]:
        """The units of each tower's last hidden layer."""
        return [tower.output.shape[1] for tower in self.towers]

    def tensors(self) -> dict[str, Tensor]:
        """All weights, by the names under which they are stored."""
        named = {"shares": self.shares, "normaliser": self.normaliser}
        for k, tower in enumerate(self.towers):
            named |= {f"{k}.{name}": tensor for name, tensor in tower.tensors().items()}
        return named

    def copied(self, device: torch.device | None = None) -> "Network":
        """A copy that shares no tensor with this one, on `device` if that is given."""

        def copy(tensor: Tensor) -> Tensor:
            return tensor.to(device or tensor.device, copy=True)

        towers = [{name: copy(t) for name, t in tower.tensors().items()} for tower in self.towers]
        return replace(
            self,
            towers=tuple(Tower(**tensors) for tensors in towers),
            shares=copy(self.shares),
            normaliser=copy(self.normaliser),
        )

    def hidden(self, contexts: Tensor) -> Tensor:
        """The last hidden layers side by side: [contexts, hidden units of all towers]."""
        inputs = inputs_of(contexts)
        parts = [t.hidden(inputs, t.embeddings[inputs.words], self.activation) for t in self.towers]
        return torch.cat(parts, 1)

    def penalties(self) -> Tensor:
        """[target words]: what the decoder subtracts from each word's value."""
        penalties = torch.zeros_like(self.towers[0].output_bias)
        penalties[self.vocabulary.target.unknown_ids] = self.unknown_penalty
        return penalties

    def output_layer(self) -> tuple[Tensor, Tensor]:
        """The weights [target words, hidden units of all towers] and biases over `hidden`."""
        shared = list(zip(self.shares, self.towers, strict=True))
        weights = torch.cat([share * tower.output for share, tower in shared], 1)
        bias = torch.stack([share * tower.output_bias for share, tower in shared]).sum(0)
        return weights.sub_(self.normaliser[:-1]), bias - self.normaliser[-1]
