"""One step of training. It draws no random number and reads nothing back from the device.

The hidden layers follow Adam. Embeddings and output rows, of which a batch touches a few thousand,
follow Adagrad with one accumulator a row, so that a step's cost does not grow with the vocabulary.
"""

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.optim.adam import adam

from ldpt.nnjm.devices import low_precision
from ldpt.nnjm.first_layer import fixed_shapes, inputs_of
from ldpt.nnjm.losses import Batch, Loss
from ldpt.nnjm.network import Network


@dataclass(frozen=True, slots=True)
class _RowRule:
    """How Adagrad moves the rows of one table."""

    rate: float  # as a multiple of the learning rate
    damping: float  # where an accumulator starts: weak gradients move a new row only a little
    spared: float = 1.0  # the factor of the rate for pretrained rows, which a full step would erase


_ROW_RULES = {
    "embeddings": _RowRule(100, 0.003, 0.25),
    "output": _RowRule(18, 0.01, 0.33),
    "output_bias": _RowRule(25, 0.3),
}
_OUTPUT_LAYER = ("output", "output_bias")
_WARM_UP_STEPS = 100  # full steps from the start would switch many rectifiers off for good
_USUAL_BATCH = 1000  # the batch size for which the learning rate is stated
_JOINT = 0.5  # the part of the loss that is the fused value's; the rest is the towers' own


class Update:
    """Trains `network` in place. `state` is all that it remembers between steps."""

    def __init__(
        self, network: Network, loss: Loss, rate: float, *, output_only: bool, clip: float | None
    ) -> None:
        self._network, self._loss, self._rate, self._clip = network, loss, rate, clip
        self._low_precision = low_precision(network.shares.device)
        # Adam's step does not grow with the batch, while Adagrad's sums make up for a larger one.
        self._adam_factor = math.sqrt(max(1.0, loss.batch_size / _USUAL_BATCH))
        self._trained = [
            (k, name, tensor)
            for k, tower in enumerate(network.towers)
            for name, tensor in tower.tensors().items()
            if name in _OUTPUT_LAYER or not output_only
        ]
        self.weights = [tensor for _, _, tensor in self._trained]
        self.state = {"steps": network.shares.new_zeros(())}
        for k, name, tensor in self._trained:
            if name in _ROW_RULES:
                self.state[f"{k}.{name}.square"] = tensor.new_full(
                    tensor.shape[:1], _ROW_RULES[name].damping
                )
            else:
                self.state[f"{k}.{name}.mean"] = torch.zeros_like(tensor)
                self.state[f"{k}.{name}.square"] = torch.zeros_like(tensor)
                self.state[f"{k}.{name}.steps"] = tensor.new_zeros(())

    def __call__(self, batch: Batch, kept: Tensor) -> Tensor:
        """Learn from a batch, and return its summed loss. kept [B, hidden units] is the dropout."""
        network, inputs = self._network, inputs_of(batch.contexts)
        output_words, output_layer = self._loss.output_layer(batch)
        rows = {"embeddings": inputs.words} | dict.fromkeys(_OUTPUT_LAYER, output_words)
        # Gradients are taken with respect to copies of the touched rows, never the whole table.
        local = [
            {
                name: tensor.index_select(0, rows[name]) if name in rows else tensor.detach()
                for name, tensor in tower.tensors().items()
            }
            for tower in network.towers
        ]
        leaves = [local[k][name].requires_grad_() for k, name, _ in self._trained]
        values = []
        with self._precision():
            masks = kept.split(network.widths, 1)
            for whole, tensors, mask in zip(network.towers, local, masks, strict=True):
                tower = replace(whole, **tensors)
                hidden = tower.hidden(inputs, tower.embeddings, network.activation)
                hidden = hidden * mask.to(hidden.dtype)
                values.append(output_layer(hidden, tower.output, tower.output_bias))
        loss = self._objective(values, batch)
        gradients = torch.autograd.grad(loss, leaves)
        with torch.no_grad():
            self._apply(gradients, rows)
        return loss.detach()

    def _precision(self) -> AbstractContextManager[object]:
        if self._low_precision is None:
            return nullcontext()
        device = self._network.shares.device.type
        return torch.autocast(device, self._low_precision, cache_enabled=False)

    def _objective(self, values: list[Tensor], batch: Batch) -> Tensor:
        """The loss of the fused value, and each tower's own (Durrani et al. 2016, equation 5).

        Under the fused loss alone, a tower that has memorised the seed leaves the others no error
        to learn from.
        """
        own = [self._loss(value, batch) for value in values]
        if len(own) == 1:
            return own[0]
        fused = (torch.stack(values) * self._network.shares[:, None, None]).sum(0)
        return _JOINT * self._loss(fused, batch) + (1 - _JOINT) * torch.stack(own).sum()

    def _apply(self, gradients: tuple[Tensor, ...], rows: dict[str, Tensor]) -> None:
        rate = (self.state["steps"].add_(1) / _WARM_UP_STEPS).clamp_(max=1) * self._rate
        dense = []
        for (k, name, tensor), gradient in zip(self._trained, gradients, strict=True):
            if name in rows:
                touched, gradient = _summed(rows[name], gradient, len(tensor))
            if self._clip is not None:
                gradient = gradient.clamp(-self._clip, self._clip)
            if name in rows:
                sums = self.state[f"{k}.{name}.square"]
                rule = _ROW_RULES[name]
                factor = rule.rate * (rule.spared if self._network.is_pretrained else 1)
                _adagrad(tensor, sums, touched, gradient, rate * factor)
            else:
                moments = (self.state[f"{k}.{name}.{part}"] for part in ("mean", "square", "steps"))
                dense.append((tensor, gradient.contiguous(), *moments))
        if dense:
            weights, slopes, means, squares, steps = map(list, zip(*dense, strict=True))
            adam(
                weights,
                slopes,
                means,
                squares,
                [],
                steps,
                fused=True,
                capturable=weights[0].is_cuda,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate * self._adam_factor,
                weight_decay=0.0,
                eps=1e-8,
                maximize=False,
            )


def _adagrad(table: Tensor, squares: Tensor, rows: Tensor, gradient: Tensor, rate: Tensor) -> None:
    """Adagrad on some rows of a table, with one sum of mean squared gradients for each row."""
    length = torch.linalg.vector_norm(gradient, dim=1)
    squares.index_add_(0, rows, length.square_(), alpha=1 / gradient.shape[1])
    gradient *= (-rate * squares[rows].rsqrt_())[:, None]
    table.view(len(table), -1).index_add_(0, rows, gradient)


def _summed(rows: Tensor, gradient: Tensor, table_rows: int) -> tuple[Tensor, Tensor]:
    """Add up the gradients of each repeated row. The result has two dimensions."""
    gradient = gradient.reshape(len(rows), -1)
    if fixed_shapes(rows):  # one of the repeats takes the sum, the others zeros
        places = torch.arange(len(rows), device=rows.device)
        slots = rows.new_zeros(table_rows).scatter_(0, rows, places)[rows]
    elif (rows[1:] > rows[:-1]).all():  # no row is repeated
        return rows, gradient
    else:
        rows, slots = rows.unique(return_inverse=True)
    return rows, gradient.new_zeros(len(rows), gradient.shape[1]).index_add_(0, slots, gradient)
