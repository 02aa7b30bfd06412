"""Fitting the steering network: it makes the held-out references as likely as it can.

Every piece of a reference is an example, so a few hundred sentences fit it, with no search.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from ldpt.decode.decoder import Decoder
from ldpt.runtime.kernels import Array
from ldpt.teacher.pieces import ABSENT
from ldpt.teacher.steering import FEATURES, Push, SteeringNetwork
from ldpt.teacher.teacher_drafts import Lesson

_UNITS, _STEPS = 12, 150
_RIDGE = 3.0


def examples(
    lesson: Lesson, decoder: Decoder, references: Mapping[int, str], *, is_lower: bool
) -> list[tuple[Array, Array, Array]]:
    """For the pieces of some sentences' references: candidates' features, scores, and the right."""
    teacher, found = lesson.teacher, []
    split = teacher.target_pieces(list(references.values())) if references else []
    targets = {k: [*own, teacher.vocabulary.end] for k, own in zip(references, split, strict=True)}
    texts = [(text or "").lower() if is_lower else text or "" for text in teacher.vocabulary.texts]
    spelling = np.unique(texts, return_inverse=True)[1]
    for rows, steering in lesson.steered_batches(decoder, None, Push(), targets):
        state = teacher.begin([lesson.sources[k] for k in rows], 1, lesson.threads)
        for place in range(teacher.longest):
            wanted = np.array([targets[k][place] for k in rows])
            pieces, scores, features = steering.choices(state)
            is_right = (spelling[pieces] == spelling[wanted, None]) & (pieces != ABSENT)
            found.append((features, scores, is_right))
            if is_lower:  # the teacher chooses the case
                best = np.where(is_right, scores, -np.inf).argmax(axis=1)
                wanted = np.where(is_right.any(axis=1), pieces[range(len(rows)), best], wanted)
            going_on = np.flatnonzero([place + 1 < len(targets[k]) for k in rows])
            if not (rows := [rows[k] for k in going_on]):
                break
            state.extend(going_on, wanted[going_on])
            steering.extend(going_on, wanted[going_on])
    return found


def fit_steering(found: Sequence[tuple[Array, Array, Array]]) -> SteeringNetwork:
    """The network under which these examples are likeliest."""
    columns = map(np.concatenate, zip(*found, strict=True))
    features, scores, is_right = map(torch.from_numpy, columns)
    rest = (1 - scores.exp().sum(1, keepdim=True)).clamp_min(1e-6).log()
    right = torch.cat((is_right, ~is_right.any(1, keepdim=True)), 1)
    dice = torch.Generator().manual_seed(0)
    direct, hidden, output = weights = [
        (0.1 * torch.randn(shape, generator=dice)).requires_grad_()
        for shape in ((FEATURES,), (_UNITS, FEATURES), (_UNITS,))
    ]
    search = torch.optim.LBFGS(weights, max_iter=_STEPS, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        search.zero_grad()
        steered = scores + features @ direct + (features @ hidden.T).tanh() @ output
        total = -torch.cat((steered, rest), 1).log_softmax(1).where(right, -1e4).logsumexp(1).mean()
        total = total + _RIDGE * sum(own.square().sum() for own in weights) / len(right)
        total.backward()
        return total

    with torch.enable_grad():
        search.step(loss)
    return SteeringNetwork(*(own.detach().numpy() for own in weights))
