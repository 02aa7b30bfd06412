"""What training minimises. Each loss is summed over the examples of a batch."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import softplus

# Examples that share one draw of noise words. One draw for a whole batch doubles the perplexity.
NOISE_GROUP = 50
_SELF_NORMALISING = 0.1  # the weight of (log Z)^2 (Devlin et al. 2014, section 2.3)


class Batch(NamedTuple):
    contexts: Tensor  # [B, inputs]
    words: Tensor  # the B true words, then each group's noise words
    emphasis: Tensor  # [B]: the weight of the true word's term; 1 except in NDAM


class Nce:
    """Noise-contrastive estimation with Z = 1 (Durrani et al. 2016, equation 4)."""

    def __init__(self, distribution: Tensor, samples: int, batch_size: int) -> None:
        self._cumulative = distribution.double().cumsum(0)
        self._log_expected = distribution.log().float() + math.log(samples)
        self._samples, self._groups = samples, max(1, batch_size // NOISE_GROUP)
        self.batch_size = batch_size - batch_size % self._groups

    def words(self, targets: Tensor, generator: torch.Generator) -> Tensor:
        """Add noise words to targets [steps, B]. A draw takes one word from each quantile."""
        shape = (len(targets), self._groups, self._samples)
        points = torch.rand(shape, generator=generator, dtype=torch.float64, device=targets.device)
        points += torch.arange(self._samples, device=targets.device)
        noise = torch.searchsorted(self._cumulative, points.flatten(1) / self._samples)
        return torch.cat((targets, noise.clamp(max=len(self._cumulative) - 1)), 1)

    def rows(self, batch: Batch) -> Tensor:
        """The words whose output rows `values` takes."""
        return batch.words

    def values(self, hidden: Tensor, rows: Tensor, bias: Tensor) -> Tensor:
        """[B, 1 + samples]: the true word's value, then the noise words'."""
        products = _Products.apply(hidden.unflatten(0, (self._groups, -1)), rows.to(hidden.dtype))
        return products.flatten(0, 1) + self._spread(bias)

    def _spread(self, by_word: Tensor) -> Tensor:
        true, noise = by_word.split([self.batch_size, self._groups * self._samples])
        noise = noise.view(self._groups, 1, -1).expand(-1, self.batch_size // self._groups, -1)
        return torch.cat((true[:, None], noise.flatten(0, 1)), 1)

    def __call__(self, values: Tensor, batch: Batch) -> Tensor:
        odds = values - self._spread(self._log_expected[batch.words])
        true, noise = odds.split([1, self._samples], -1)
        return (softplus(-true) * batch.emphasis[:, None]).sum() + softplus(noise).sum()


class _Products(torch.autograd.Function):
    """Each example's hidden units times its true word's row, and times its group's noise rows.

    The gradient is written out because autograd's would copy the rows' part of it twice.
    """

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, rows: Tensor) -> Tensor:
        """[groups, examples, 1 + samples] from hidden [groups, examples, H]."""
        ctx.save_for_backward(hidden, rows)
        true_rows, noise_rows = _true_and_noise(rows, hidden)
        true = (hidden * true_rows).sum(2, keepdim=True, dtype=torch.float32)
        return torch.cat((true, torch.bmm(hidden, noise_rows.mT).float()), 2)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor]:
        hidden, rows = ctx.saved_tensors
        by_true = gradients[0][..., :1].to(hidden.dtype)
        by_noise = gradients[0][..., 1:].to(hidden.dtype).contiguous()
        by_rows = torch.empty_like(rows)
        by_true_rows, by_noise_rows = _true_and_noise(by_rows, hidden)
        torch.mul(hidden, by_true, out=by_true_rows)
        torch.bmm(by_noise.mT, hidden, out=by_noise_rows)
        if not ctx.needs_input_grad[0]:
            return None, by_rows
        true_rows, noise_rows = _true_and_noise(rows, hidden)
        return torch.bmm(by_noise, noise_rows).addcmul_(by_true, true_rows), by_rows


def _true_and_noise(rows: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
    """Views of the rows: [groups, examples, H] and [groups, samples, H]."""
    groups, examples, width = hidden.shape
    true, noise = rows.tensor_split([groups * examples])
    return true.view(groups, -1, width), noise.view(groups, -1, width)


class Softmax:
    """The exact likelihood, with a penalty that keeps log Z near 0."""

    def __init__(self, words: int, batch_size: int, device: torch.device) -> None:
        self._all_words = torch.arange(words, device=device)
        self.batch_size = batch_size

    def words(self, targets: Tensor, generator: torch.Generator) -> Tensor:
        return targets

    def rows(self, batch: Batch) -> Tensor:
        return self._all_words

    def values(self, hidden: Tensor, rows: Tensor, bias: Tensor) -> Tensor:
        """[B, target words]."""
        return (hidden @ rows.T).float() + bias

    def __call__(self, values: Tensor, batch: Batch) -> Tensor:
        log_z = values.logsumexp(1)
        true = values.gather(1, batch.words[:, None])[:, 0]
        return ((log_z - true) * batch.emphasis + _SELF_NORMALISING * log_z.square()).sum()


Loss = Nce | Softmax
