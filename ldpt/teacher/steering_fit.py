"""Fitting the steering network: it makes the held-out references as likely as it can.

Every piece of a reference is an example, so a few hundred sentences fit it, with no search.
"""

import os
from collections.abc import Sequence

import numpy as np
import torch

from ldpt.decode.decoder import Decoder
from ldpt.runtime.kernels import Array
from ldpt.teacher.steering import FEATURES, SteeringNetwork
from ldpt.teacher.teacher_drafts import Lesson

_UNITS, _STEPS = 12, 150
_RIDGE = float(os.environ.get("RIDGE", 3))


def examples(lesson: Lesson, decoder: Decoder, references: Sequence[str]) -> list[Array]:
    """For each piece of the references: the candidates' features, scores, and which are right."""
    teacher, found = lesson.teacher, []
    targets = [[*own, teacher.vocabulary.end] for own in teacher.target_pieces(references)]
    for rows, steering in lesson.steered_batches(decoder, None):
        state = teacher.begin([lesson.sources[k] for k in rows], 1, lesson.threads)
        for place in range(teacher.longest):
            wanted = np.array([targets[k][place] for k in rows])
            pieces, scores, features = steering.choices(state)
            found.append((features, scores, pieces == wanted[:, None]))
            going_on = np.flatnonzero([place + 1 < len(targets[k]) for k in rows])
            if not (rows := [rows[k] for k in going_on]):
                break
            state.extend(going_on, wanted[going_on])
            steering.extend(going_on, wanted[going_on])
    return list(map(np.concatenate, zip(*found, strict=True)))


def fit_steering(found: Sequence[Array]) -> SteeringNetwork:
    features, scores, is_right = map(torch.from_numpy, found)
    rest = (1 - scores.exp().sum(1, keepdim=True)).clamp_min(1e-6).log()
    right = torch.cat((is_right, ~is_right.any(1, keepdim=True)), 1).byte().argmax(1)
    dice = torch.Generator().manual_seed(0)
    direct, hidden, output = weights = [
        (0.1 * torch.randn(shape, generator=dice)).requires_grad_()
        for shape in ((FEATURES,), (_UNITS, FEATURES), (_UNITS,))
    ]
    search = torch.optim.LBFGS(weights, max_iter=_STEPS, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        search.zero_grad()
        steered = scores + features @ direct + (features @ hidden.T).tanh() @ output
        total = torch.nn.functional.cross_entropy(torch.cat((steered, rest), 1), right)
        total = total + _RIDGE * sum(own.square().sum() for own in weights) / len(right)
        total.backward()
        return total

    with torch.enable_grad():
        search.step(loss)
    return SteeringNetwork(*(own.detach().numpy() for own in weights))
