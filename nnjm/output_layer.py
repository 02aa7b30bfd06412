"""The output layer under NCE, where each example needs the values of a few words of its own.

The CPU reads each distinct word's row where it lies. A GPU takes a copy for every use, since its
shapes must not depend on the data (see first_layer.py).
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ldpt.nnjm.first_layer import fixed_shapes
from ldpt.runtime.bare_kernels import bare_kernel
from ldpt.runtime.kernels import Array


class OutputRows(NamedTuple):
    """The rows of the output layer that a batch needs."""

    words: Tensor  # [rows]: their word ids
    own: Tensor  # [B, k]: the rows of each example's own words, as indices into `words`
    shared: Tensor  # [groups, k']: the rows of the words that a group of examples shares

    @classmethod
    def of(cls, own: Tensor, shared: Tensor) -> "OutputRows":
        """From the word ids own [B, k] and shared [groups, k']."""
        words = torch.cat((own.flatten(), shared.flatten()))
        if fixed_shapes(words):
            rows = torch.arange(len(words), device=words.device)
        else:
            words, rows = words.unique(return_inverse=True)
        own_rows, shared_rows = rows.tensor_split([own.numel()])
        return cls(words, own_rows.view_as(own), shared_rows.view_as(shared))

    def values(self, hidden: Tensor, rows: Tensor, bias: Tensor) -> Tensor:
        """[B, k + k'] from hidden [B, H], and the rows [rows, H] and biases [rows] of `words`."""
        groups = len(self.shared)
        if fixed_shapes(hidden):
            own_rows, shared_rows = rows.to(hidden.dtype).split(
                [self.own.numel(), self.shared.numel()]
            )
            own = torch.bmm(own_rows.unflatten(0, self.own.shape), hidden[:, :, None])[:, :, 0]
            shared = torch.bmm(
                hidden.unflatten(0, (groups, -1)), shared_rows.unflatten(0, self.shared.shape).mT
            )
        else:
            own, shared = _Products.apply(hidden, rows, self)
        shared = shared.float() + _gathered(bias, self.shared)[:, None]
        return torch.cat((own.float() + _gathered(bias, self.own), shared.flatten(0, 1)), 1)


def _gathered(table: Tensor, indices: Tensor) -> Tensor:
    """table[indices]. The gradient of index_select needs no sorting, unlike that of indexing."""
    return table.index_select(0, indices.flatten()).unflatten(0, indices.shape)


class _Products(torch.autograd.Function):
    """Hidden units times output rows on the CPU, without a copy of a row for each example."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, rows: Tensor, words: OutputRows) -> tuple[Tensor, ...]:
        ctx.words, shared_rows = words, _gathered(rows, words.shared)
        ctx.save_for_backward(hidden, rows, shared_rows)
        own = hidden.new_empty(words.own.shape)
        _multiply(*_arrays(hidden, rows, words.own, own))
        return own, torch.bmm(hidden.unflatten(0, (len(shared_rows), -1)), shared_rows.mT)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (hidden, rows, shared_rows), words = ctx.saved_tensors, ctx.words
        by_own, by_shared = (gradient.contiguous() for gradient in gradients)
        by_hidden = torch.bmm(by_shared, shared_rows).flatten(0, 1)
        by_shared_rows = torch.bmm(by_shared.mT, hidden.unflatten(0, (len(shared_rows), -1)))
        by_rows = torch.zeros_like(rows)
        by_rows.index_add_(0, words.shared.flatten(), by_shared_rows.flatten(0, 1))
        _add_gradients(*_arrays(hidden, rows, words.own, by_own, by_hidden, by_rows))
        return by_hidden, by_rows, None


def _arrays(*tensors: Tensor) -> list[Array]:
    return [tensor.detach().numpy() for tensor in tensors]


@bare_kernel
def _multiply(hidden: Array, rows: Array, chosen: Array, products: Array) -> None:
    """products[n, k] = hidden[n] . rows[chosen[n, k]]."""
    for n in range(len(hidden)):
        units = hidden[n]
        for k in range(chosen.shape[1]):
            row = rows[chosen[n, k]]
            total = np.float32(0)
            for unit in range(len(units)):
                total += units[unit] * row[unit]
            products[n, k] = total


@bare_kernel
def _add_gradients(
    hidden: Array, rows: Array, chosen: Array, by_products: Array, by_hidden: Array, by_rows: Array
) -> None:
    """Add the gradients of `_multiply` to by_hidden and by_rows."""
    for n in range(len(hidden)):
        units, by_units = hidden[n], by_hidden[n]
        for k in range(chosen.shape[1]):
            row, by_row, slope = rows[chosen[n, k]], by_rows[chosen[n, k]], by_products[n, k]
            for unit in range(len(units)):
                by_units[unit] += slope * row[unit]
            for unit in range(len(units)):
                by_row[unit] += slope * units[unit]
