"""Steering: the tables raise the teacher's probability of the pieces that they expect.

    p(piece) is proportional to p_teacher(piece) exp(g(features of the piece))

g is a small network. Its features are the teacher's own certainty and, for each n-gram that the
piece continues, the figures of `expected_ngrams` and how often the translation has it already.
"""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ldpt.runtime.bare_kernels import bare_kernel, step
from ldpt.runtime.kernels import Array
from ldpt.teacher.expected_ngrams import (
    COUNT,
    DOMAIN,
    FIGURES,
    IN_BEST,
    OPTION,
    ORDERS,
    PLACE,
    SEED,
    Expected,
)
from ldpt.teacher.pieces import ABSENT, BLANK, END, START, FoldedPieces, child

if TYPE_CHECKING:
    from ldpt.teacher.pretrained import Continuations

_OF_TEACHER, _OF_TABLES = 20, 10  # the candidates for each next piece
_OWN, _OF_ORDER = 14, 10
FEATURES = _OWN + ORDERS * _OF_ORDER
_ROOT, _LAST, _LETTERS, _MATCHED = range(ORDERS, ORDERS + 4)  # in a state, after its nodes
_IMPOSSIBLE = -60.0


class SteeringNetwork(NamedTuple):
    """g = direct . x + output . tanh(hidden x), where the first feature is always 1."""

    direct: Array
    hidden: Array
    output: Array

    def as_json(self) -> dict[str, Any]:
        return {name: weights.tolist() for name, weights in self._asdict().items()}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "SteeringNetwork":
        return cls(*(np.array(fields[name], np.float32) for name in cls._fields))


class Push(NamedTuple):
    """How hard the tables steer. With nothing, the teacher is alone."""

    fitted: float = 0.0  # the share of the fitted distribution beside the teacher's own
    seed: float = 0.0  # nats for each n-gram that the seed is sure of
    domain: float = 0.0  # and for each of a likely option with P(D|e,f) = 1


class _Choices(NamedTuple):
    pieces: Array  # [rows, candidates]
    scores: Array  # the teacher's log probabilities
    features: Array  # [rows, candidates, FEATURES]


class Steering:
    """Follows a batch of unfinished translations through the expected n-grams, a row for each."""

    def __init__(
        self, pieces: FoldedPieces, expected: Expected, network: SteeringNetwork | None, push: Push
    ) -> None:
        self._push = push
        self._pieces, self._expected, self._network = pieces, expected, network
        self._states = np.zeros((len(expected.lengths), _MATCHED + 1), np.int64)
        self._visited = np.zeros((len(self._states), 0), np.int64)  # the nodes after each piece
        self._uses = np.zeros(expected.trie.size[0] + 1, np.int32)
        self._stack = np.empty((1 << 14, 3), np.int64)
        _begin(expected, self._states)

    def select(self, rows: Array) -> None:
        self._states, self._visited = self._states[rows], self._visited[rows]

    def extend(self, parents: Array, pieces: Array) -> None:
        """Row k becomes row parents[k] with one more piece."""
        self.select(parents)
        _extend(self._pieces, self._expected, self._states, pieces)
        self._visited = np.column_stack((self._visited, self._states[:, :ORDERS]))

    def choices(self, teacher: "Continuations") -> _Choices:
        """The pieces that the teacher or the tables favour."""
        best, scores = teacher.best(_OF_TEACHER)
        pieces = np.pad(best, ((0, 0), (0, _OF_TABLES)), constant_values=ABSENT)
        work = self._stack, np.empty(_OF_TABLES)
        _propose(self._pieces, self._expected, self._states, scores, pieces, work)
        own = np.take_along_axis(scores, pieces, axis=1)
        own = np.where(pieces == ABSENT, _IMPOSSIBLE, np.maximum(own, _IMPOSSIBLE))
        found = _Choices(pieces, own, np.zeros((*pieces.shape, FEATURES), np.float32))
        so_far = self._states, self._visited, self._uses, self._states[0].copy()
        _describe(self._pieces, self._expected, so_far, found)
        return found

    def scored(self, teacher: "Continuations") -> tuple[Array, Array]:
        """Each row's candidates, and their steered log probabilities."""
        pieces, scores, features = self.choices(teacher)
        steered, push = scores.astype(float), self._push
        if push.fitted:
            assert self._network is not None
            rest = np.maximum(1 - np.exp(steered).sum(axis=1), 1e-6)
            _add_bonuses(self._network, features, steered)
            steered -= np.log(np.exp(steered).sum(axis=1) + rest)[:, None]
            steered = push.fitted * steered + (1 - push.fitted) * scores
        for figure, weight in ((SEED, push.seed), (DOMAIN, push.domain)):
            steered += weight * features[:, :, _OWN + 6 + figure - OPTION :: _OF_ORDER].sum(axis=2)
        return np.maximum(pieces, 0), np.where(pieces == ABSENT, -np.inf, steered)


@step
def _read(expected: Expected, state: Array, letter: int) -> None:
    """Go on by one letter. state[k] is the node of the last word so far with k words before it."""
    last = state[_LAST]
    if last != BLANK and (letter == BLANK or last < 0 or letter < 0):
        for order in range(ORDERS - 1, 0, -1):
            state[order] = child(expected.trie, state[order - 1], BLANK)
        state[0] = state[_ROOT]
        state[_LETTERS] += 1
    if letter != BLANK:
        for order in range(ORDERS):
            state[order] = child(expected.trie, state[order], letter)
        state[_LETTERS] += 1
    state[_LAST] = letter


@bare_kernel
def _begin(expected: Expected, states: Array) -> None:
    for root in range(len(states)):
        for order in range(1, ORDERS):
            states[root, order] = ABSENT
        states[root, 0] = states[root, _ROOT] = root
        _read(expected, states[root], START)
        _read(expected, states[root], BLANK)


@bare_kernel
def _extend(pieces: FoldedPieces, expected: Expected, states: Array, chosen: Array) -> None:
    for row in range(len(states)):
        state, before = states[row], states[row, _LETTERS]
        for letter in pieces.letters[pieces.cuts[chosen[row]] : pieces.cuts[chosen[row] + 1]]:
            _read(expected, state, letter)
        if state[0] != ABSENT and expected.figures[state[0], COUNT] > 0.2:
            state[_MATCHED] += state[_LETTERS] - before


@step
def _keep(row: Array, merits: Array, piece: int, merit: float) -> None:
    """Keep a piece among the last places of a row, if it beats the worst that is there."""
    worst = 0
    for k in range(len(merits)):
        worst = k if merits[k] < merits[worst] else worst
    if merit > merits[worst]:
        for k in range(len(row)):
            if row[k] == piece:
                return
        row[len(row) - len(merits) + worst], merits[worst] = piece, merit


@bare_kernel
def _propose(
    pieces: FoldedPieces,
    expected: Expected,
    states: Array,
    scores: Array,
    chosen: Array,
    work: tuple[Array, Array],
) -> None:
    """Find the pieces that continue an expected n-gram, by walking both tries together."""
    (stack, merits), links = work, expected.trie.links
    for row in range(len(states)):
        for k in range(len(merits)):
            merits[k] = _IMPOSSIBLE
        for order in range(ORDERS - 1, -1, -1):
            size = int(states[row, order] >= len(expected.lengths))
            stack[0, 0], stack[0, 1], stack[0, 2] = states[row, order], 0, 0
            while size:
                size -= 1
                node, spelt, length = stack[size, 0], stack[size, 1], stack[size, 2]
                weight = expected.figures[node, COUNT] + 0.3 * expected.figures[node, OPTION]
                piece = pieces.first[spelt]
                while piece != ABSENT:
                    merit = scores[row, piece] + 2 * (order + math.log(weight + 1e-4)) + length
                    _keep(chosen[row], merits, piece, merit)
                    piece = pieces.following[piece]
                node = links[node, 2]
                while node != ABSENT and size < len(stack):
                    is_first_blank = links[node, 1] == BLANK and spelt == 0
                    further = 0 if is_first_blank else child(pieces.trie, spelt, links[node, 1])
                    if further != ABSENT:
                        stack[size, 0], stack[size, 1], stack[size, 2] = node, further, length + 1
                        size += 1
                    node = links[node, 3]


@bare_kernel
def _describe(
    pieces: FoldedPieces,
    expected: Expected,
    so_far: tuple[Array, Array, Array, Array],
    choices: _Choices,
) -> None:
    states, visited, uses, state = so_far
    for row in range(len(states)):
        for node in visited[row]:
            uses[node] += 1
        length = expected.lengths[states[row, _ROOT]]
        for k in range(choices.pieces.shape[1]):
            piece, x = choices.pieces[row, k], choices.features[row, k]
            if piece == ABSENT:
                continue
            for place in range(len(state)):
                state[place] = states[row, place]
            letters = pieces.letters[pieces.cuts[piece] : pieces.cuts[piece + 1]]
            for letter in letters:
                _read(expected, state, letter)
            score, is_end = choices.scores[row, k], state[_LAST] == END
            is_new_word = len(letters) and (letters[0] <= BLANK or states[row, _LAST] <= BLANK)
            x[0], x[1], x[2] = 1, max(score, -25) / 5, math.exp(score)
            x[3], x[4] = math.exp(choices.scores[row, 0]), min(len(letters), 10) / 5
            x[5], x[6], x[7], x[8] = is_new_word, state[_LAST] == BLANK, state[_LAST] < 0, is_end
            x[9] = min(state[_LETTERS] / length, 2.0)
            x[10] = is_end * (min(state[_MATCHED] / length, 1.0) - 1)
            x[11] = _is_word(expected, state[0])
            x[12] = is_new_word * _is_word(expected, states[row, 0])
            x[13] = is_end * (x[9] - 1)
            for order in range(ORDERS):
                if state[order] >= len(expected.lengths):
                    own = x[_OWN + order * _OF_ORDER :]
                    _describe_ngram(expected.figures[state[order]], uses[state[order]], state, own)
        for node in visited[row]:
            uses[node] = 0


@step
def _is_word(expected: Expected, node: int) -> float:
    """How surely the letters of a node are a whole word."""
    whole = child(expected.trie, node, BLANK)
    if whole == ABSENT:
        return 0.0
    return math.sqrt(min(expected.figures[whole, COUNT] + expected.figures[whole, OPTION], 1.0))


@step
def _describe_ngram(figures: Array, uses: int, state: Array, x: Array) -> None:
    count, is_fresh = figures[COUNT], uses == 0
    left = min(max(count - uses, 0.0), 1.0)
    x[0], x[1], x[2] = 1, left, math.sqrt(math.sqrt(left))
    x[3], x[4] = figures[IN_BEST] > uses, not is_fresh and left < 0.1
    if count:
        x[5] = math.sqrt(left) * math.exp(-abs(figures[PLACE] / count - state[_LETTERS]) / 15)
    for figure in range(OPTION, FIGURES):
        x[6 + figure - OPTION] = math.sqrt(figures[figure]) * (is_fresh or left > 0.1)


@bare_kernel
def _add_bonuses(network: SteeringNetwork, features: Array, scores: Array) -> None:
    for row in range(len(scores)):
        for k in range(scores.shape[1]):
            scores[row, k] += _dot(network.direct, features[row, k])
            for unit in range(len(network.output)):
                level = math.tanh(_dot(network.hidden[unit], features[row, k]))
                scores[row, k] += network.output[unit] * level


@step
def _dot(weights: Array, features: Array) -> float:
    total = np.float32(0)
    for k in range(FEATURES):
        total += weights[k] * features[k]
    return float(total)
