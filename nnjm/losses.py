"""What training minimises: NCE or the full softmax. Each is summed over a batch's examples."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import softplus

from ldpt.nnjm.examples import ExampleSlice
from ldpt.nnjm.noise import NoiseSampler
from ldpt.nnjm.output_layer import OutputRows

_SELF_NORMALISING = 0.1  # the weight of (log Z)^2 (Devlin et al. 2014, section 2.3)

# (hidden [B, H], output rows [rows, H], their biases [rows]) -> the values that a loss takes
OutputLayer = Callable[[Tensor, Tensor, Tensor], Tensor]


class Batch(NamedTuple):
    """The examples of one step. Under the full softmax, the last three fields are empty."""

    contexts: Tensor  # [B, inputs]
    targets: Tensor  # [B]
    emphasis: Tensor  # [B]: the weight of the true word's term; 1 except in NDAM
    translations: Tensor  # [B, k1]: each example's own noise words
    unigrams: Tensor  # [groups, k2]: the noise words that a group of examples shares
    log_expected: Tensor  # [B, 1 + k1 + k2]: log(k q) of the true word and the noise words


def _by_step(cut: ExampleSlice, emphasis: Tensor, batch_size: int) -> list[Tensor]:
    return [part.unflatten(0, (-1, batch_size)) for part in (cut.contexts, cut.targets, emphasis)]


class Nce:
    """Noise-contrastive estimation with Z = 1 (Durrani et al. 2016, equation 4).

    With odds(e) = value(e) - log(k q(e)), an example's loss is -log sigmoid(odds) of its true word
    plus -log sigmoid(-odds) of each of its k noise words. Whatever the noise distribution q is,
    that is least when the values are log probabilities.
    """

    def __init__(self, sampler: NoiseSampler) -> None:
        self._sampler, self.batch_size = sampler, sampler.batch_size

    def batches(
        self, cut: ExampleSlice, emphasis: Tensor, generator: torch.Generator
    ) -> list[Batch]:
        """Divide examples into batches, and draw their noise."""
        noise = self._sampler.draw(cut, generator)
        return list(map(Batch, *_by_step(cut, emphasis, self.batch_size), *noise))

    def output_layer(self, batch: Batch) -> tuple[Tensor, OutputLayer]:
        """The words whose rows are needed, and what gives values [B, 1 + k] from those rows."""
        own = torch.cat((batch.targets[:, None], batch.translations), 1)
        needed = OutputRows.of(own, batch.unigrams)
        return needed.words, needed.values

    def __call__(self, values: Tensor, batch: Batch) -> Tensor:
        true, noise = (values - batch.log_expected).split([1, values.shape[1] - 1], 1)
        return (softplus(-true) * batch.emphasis[:, None]).sum() + softplus(noise).sum()


class Softmax:
    """The exact negative log likelihood, with a penalty that keeps log Z near 0."""

    def __init__(self, words: int, batch_size: int, device: torch.device) -> None:
        self._all_words = torch.arange(words, device=device)
        self.batch_size = batch_size

    def batches(
        self, cut: ExampleSlice, emphasis: Tensor, generator: torch.Generator
    ) -> list[Batch]:
        """Divide examples into batches."""
        parts, nothing = _by_step(cut, emphasis, self.batch_size), [emphasis[:0]] * 3
        return [Batch(*step, *nothing) for step in zip(*parts, strict=True)]

    def output_layer(self, batch: Batch) -> tuple[Tensor, OutputLayer]:
        """All words, and what gives values [B, target words] from their rows."""
        return self._all_words, lambda hidden, rows, bias: (hidden @ rows.T).float() + bias

    def __call__(self, values: Tensor, batch: Batch) -> Tensor:
        log_z = values.logsumexp(1)
        true = values.gather(1, batch.targets[:, None])[:, 0]
        return ((log_z - true) * batch.emphasis + _SELF_NORMALISING * log_z.square()).sum()


Loss = Nce | Softmax
