"""Back-off language models as automata: a state is the longest history that the model knows.

So a state is one integer, and scoring a word is usually one look-up in a hash table. All models
of a system share that table, each starting from a root state of its own. The keys that a search
passes descend (Amble and Knuth 1974), so a miss ends as early as a hit even in a full table.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ldpt.lm.arpa import FLOOR, Ngrams, read_arpa
from ldpt.runtime.bare_kernels import bare_kernel, mix, step
from ldpt.runtime.errors import InputError
from ldpt.runtime.kernels import Array, prefetch

SPECIAL_WORDS = ("<unk>", "<s>", "</s>")  # a vocabulary starts with these
UNKNOWN, START, END = range(3)

_ARC = np.dtype([("key", "i8"), ("score", "f4"), ("state", "i4")])  # a word, and the state after it
_STATE = np.dtype([("backoff", "f4"), ("shorter", "i4")])  # `shorter` is the state to back off to
_SPARE_SLOTS = 1 << 21  # beyond a quarter more than the n-grams; small tables gain speed from them
_BATCH = 64  # n-grams whose slots are fetched together


class LanguageModels(NamedTuple):
    """Several models over one vocabulary. Scores are natural logarithms.

    The state of model m with no history is number m.
    """

    arcs: Array  # a hash table keyed by state and word; key 0 marks a free slot
    states: Array
    word_ids: Array  # [models, vocabulary]: each word itself, or UNKNOWN if the model lacks it
    starts: Array  # [models]: the state after <s>


def load_language_models(paths: Sequence[Path], vocabulary: pl.Series) -> LanguageModels:
    """Read what these ARPA files say about the words of `vocabulary`."""
    read = [_with_unknown(list(read_arpa(path, vocabulary))) for path in paths]
    total = sum(len(ngrams.words) for parts in read for ngrams in parts)
    models = LanguageModels(
        np.zeros(total * 5 // 4 + min(total, _SPARE_SLOTS) + 1, _ARC),
        np.zeros(len(paths) + total, _STATE),
        np.full((len(paths), len(vocabulary)), UNKNOWN, np.int32),
        np.arange(len(paths), dtype=np.int32),
    )
    used, histories = len(paths), np.empty(_BATCH, np.int64)
    for root, (path, parts) in enumerate(zip(paths, read, strict=True)):
        order = parts[-1].words.shape[1]
        while parts:
            words, numbers, lines = parts.pop(0)
            if words.shape[1] == 1:
                models.word_ids[root, words[:, 0]] = words[:, 0]
            is_history = words.shape[1] < order
            scores = numbers * np.float32(math.log(10))
            fault = _add(models, root, words, scores, used if is_history else 0, histories)
            if fault >= 0:
                raise InputError(
                    path,
                    int(lines[fault]),
                    "this n-gram, or its beginning, is missing from the shorter n-grams",
                    "Estimate the model again; every word and history needs a line of its own.",
                )
            used += is_history * len(words)
        models.starts[root] = _start(models, root)
    return models._replace(states=models.states[:used])


def _with_unknown(parts: list[Ngrams]) -> list[Ngrams]:
    """Put a unigram <unk> first. If the file has one too, that replaces it."""
    words, numbers = np.full((1, 1), UNKNOWN, np.int32), np.array([[FLOOR, 0]], np.float32)
    return [Ngrams(words, numbers, np.zeros(1, np.int64)), *parts]


def score_phrases(models: LanguageModels, words: Array, offsets: Array) -> Array:
    """[phrases, models]: the score of each words[offsets[k] : offsets[k + 1]] with no history.

    A phrase that opens with START begins a sentence, and that word is not scored.
    """
    scores = np.zeros((len(offsets) - 1, len(models.starts)), np.float32)
    _score_phrases(models, words, offsets, scores)
    return scores


def score_sentences(
    paths: Sequence[Path], spellings: Sequence[str], tokens: Array, offsets: Array
) -> tuple[Array, Array]:
    """Score sentences, with their ends, under ARPA files. Tokens are places in `spellings`.

    Returns the [sentences, models] scores, and [models]: how many tokens each did not know.
    """
    used, ids, counts = np.unique(tokens, return_inverse=True, return_counts=True)
    # No word holds a blank, so a text's own "<s>" is then unknown, and not taken for the marker.
    words = (f"{w} " if (w := spellings[word]) in SPECIAL_WORDS else w for word in used.tolist())
    models = load_language_models(paths, pl.Series([*SPECIAL_WORDS, *words]))
    ids, sentences = (ids + len(SPECIAL_WORDS)).astype(np.int32), len(offsets) - 1
    framed = np.insert(ids, np.repeat(offsets, 2)[1:-1], np.tile([START, END], sentences))
    scores = score_phrases(models, framed, offsets + 2 * np.arange(len(offsets)))
    unknown = (models.word_ids[:, len(SPECIAL_WORDS) :] == UNKNOWN) @ counts
    return scores.astype(np.float64), unknown


@step
def _home(arcs: Array, state: int, word: int) -> tuple[int, int]:
    """The slot at which the search for an arc starts, and the arc's key."""
    key = int(np.int64(state) << 32) + word + 1
    return (mix(key, 0) >> 32) * len(arcs) >> 31, key


@step
def _slot(arcs: Array, state: int, word: int) -> tuple[int, int]:
    """The slot that holds an arc, or else the one that it would take, together with its key."""
    slot, key = _home(arcs, state, word)
    while arcs[np.uint64(slot)].key > key:
        slot = slot + 1 if slot + 1 < len(arcs) else 0
    return slot, key


@step
def _insert(arcs: Array, history: int, word: int, score: float, state: int) -> None:
    """Set an arc. One with a lower key that it displaces moves on in the same way."""
    slot, key = _slot(arcs, history, word)
    while key:
        arc = arcs[slot]
        if arc.key <= key:
            moved = 0 if arc.key == key else arc.key, arc.score, arc.state
            arc.key, arc.score, arc.state = key, score, state
            key, score, state = moved
        slot = slot + 1 if slot + 1 < len(arcs) else 0


@step
def advance(models: LanguageModels, model: int, state: int, word: int) -> tuple[float, int]:
    """The score of a word in a state, and the state after it."""
    word, score = models.word_ids[model, word], 0.0
    while True:
        slot, key = _slot(models.arcs, state, word)
        arc = models.arcs[np.uint64(slot)]
        if arc.key == key:
            return score + arc.score, arc.state
        score += models.states[state].backoff
        state = models.states[state].shorter


@bare_kernel
def _start(models: LanguageModels, root: int) -> int:
    return advance(models, root, root, START)[1]


@bare_kernel
def _add(
    models: LanguageModels,
    root: int,
    words: Array,
    scores: Array,
    first_state: int,
    histories: Array,
) -> int:
    """Add n-grams of one order, as new states unless `first_state` is 0.

    Returns the first that builds on something unknown, or -1.
    """
    arcs, last = models.arcs, words.shape[1] - 1
    for first in range(0, len(words), _BATCH):
        size, fault = min(_BATCH, len(words) - first), -1
        for k in range(size):
            histories[k] = root
        for position in range(last + 1):
            for k in range(size):
                prefetch(arcs, _home(arcs, histories[k], words[first + k, position])[0])
            for k in range(size if position < last else 0):
                slot, key = _slot(arcs, histories[k], words[first + k, position])
                if arcs[slot].key != key:
                    size, fault = k, first + k
                    break
                histories[k] = arcs[slot].state
                prefetch(models.states, histories[k])
        for k in range(size):
            shorter = models.states[histories[k]].shorter
            prefetch(arcs, _home(arcs, shorter, words[first + k, last])[0])
        for k in range(first, first + size):
            history, word = histories[k - first], words[k, last]
            if models.word_ids[root, word] != word:
                return k
            state = advance(models, root, models.states[history].shorter, word)[1] if last else root
            if first_state:
                new = models.states[first_state + k]
                new.backoff, new.shorter, state = scores[k, 1], state, first_state + k
            _insert(arcs, history, word, scores[k, 0], state)
        if fault >= 0:
            return fault
    return -1


@bare_kernel
def _score_phrases(models: LanguageModels, words: Array, offsets: Array, scores: Array) -> None:
    for model in range(len(models.starts)):
        for phrase in range(len(scores)):
            state, first, end = model, offsets[phrase], offsets[phrase + 1]
            if first < end and words[first] == START:
                state, first = models.starts[model], first + 1
            for at in range(first, end):
                score, state = advance(models, model, state, words[at])
                scores[phrase, model] += score
