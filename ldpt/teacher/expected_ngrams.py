"""What the tables expect of a sentence's translation: the n-grams of its n-best list and options.

They are kept letter by letter in a trie, so that a subword of any case can be looked up.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ldpt.decode.decoder import Alternatives
from ldpt.runtime.bare_kernels import bare_kernel, step
from ldpt.runtime.kernels import Array
from ldpt.teacher.pieces import BLANK, END, START, PieceVocabulary, Trie, added_child, new_trie
from ldpt.text.escapes import unescaped

ORDERS = 4
LIST = 30  # translations of each sentence
# An n-gram's figures. The first three are sums over the list, the others the most of an option.
COUNT, IN_BEST, PLACE, OPTION, SEED, DOMAIN, RELIABLE = range(FIGURES := 7)
_EVIDENCE_SCORES = 10  # a table of `--scores evidence` has so many
_SHARPNESS = 5.0  # turns model scores into probabilities
_LEAST_OPTION = 0.01
_NO_WORD = "qxqxq"  # takes the place of an unknown word, which the teacher is not pushed to copy


class Expected(NamedTuple):
    """Sentence k has the root k."""

    trie: Trie
    figures: Array  # [nodes, FIGURES]
    lengths: Array  # [sentences]: the letters of the best translation


def expected_ngrams(
    vocabulary: PieceVocabulary,
    sentences: Sequence[tuple[Alternatives, Mapping[int, tuple[str, str]]]],
    spell: Callable[[Array], list[str]],
) -> Expected:
    """Each sentence comes with its masks by position, and the text that stands in for each."""
    numbers, places = np.unique(
        np.concatenate([a.words for a, _ in sentences]), return_inverse=True
    )
    spelt = list(map(unescaped, spell(numbers)))
    place_of = {word: k for k, word in enumerate(spelt)}
    masks = [
        (root, place, place_of.get(mask, -1), text)
        for root, (_, own) in enumerate(sentences)
        for place, (mask, text) in sorted(own.items())
    ]
    letters, cuts = vocabulary.fold([*spelt, *(mask[3] for mask in masks), _NO_WORD])
    stand_ins = np.array([(*m[:3], len(spelt) + k) for k, m in enumerate(masks)]).reshape(-1, 4)
    ends = np.cumsum([len(own.words) for own, _ in sentences])
    strings = []
    for root, ((own, _), words) in enumerate(zip(sentences, np.split(places, ends), strict=False)):
        figures, starts = _figures(own), np.append(0 * own.totals, own.spans[:, 0]).astype(np.int64)
        own_masks = np.ascontiguousarray(stand_ins[stand_ins[:, 0] == root, 1:], np.int64)
        _put_stand_ins(words, own.cuts, starts, own_masks)
        words[np.isin(own.words, own.copied) & (words < len(spelt))] = len(spelt) + len(masks)
        strings.append((words, own.cuts, figures))
    sizes = [
        np.diff(np.append(0, np.cumsum(2 * np.diff(cuts)[words] + 1))[own])[figures.any(axis=1)] + 4
        for words, own, figures in strings
    ]
    # No string has more nodes, but a list's translations share nearly all of theirs.
    nodes = ORDERS * int(sum(own.sum() for own in sizes))
    found = Expected(
        new_trie(nodes, len(sentences)),
        np.zeros((nodes + len(sentences), FIGURES), np.float32),
        np.ones(len(sentences), np.float32),
    )
    for root, (string, size) in enumerate(zip(strings, sizes, strict=True)):
        _add_strings(found, root, string, (letters, cuts), np.empty(size.max(), np.int32))
    return found


def _figures(own: Alternatives) -> Array:
    """[translations and options, FIGURES]."""
    figures = np.zeros((len(own.cuts) - 1, FIGURES), np.float32)
    listed, options = figures[: len(own.totals)], figures[len(own.totals) :]
    shares = np.exp(_SHARPNESS * (own.totals - own.totals.max()))
    listed[:, COUNT] = listed[:, PLACE] = shares / shares.sum()
    listed[0, IN_BEST] = 1
    is_first = np.append(True, np.diff(own.spans, axis=0).any(axis=1))
    spans = np.cumsum(is_first) - 1
    shares = np.exp(_SHARPNESS * (own.estimates - own.estimates[is_first][spans]))
    options[:, OPTION] = shares = shares / np.bincount(spans, shares)[spans]
    if own.table_values.shape[1] == _EVIDENCE_SCORES:
        of_seed, in_seed, relevance, _, reliability = own.table_values.T[4:9]
        options[:, SEED] = np.exp(of_seed) * (in_seed > 0.5)
        options[:, DOMAIN] = shares * np.exp(relevance)
        options[:, RELIABLE] = shares * np.exp(reliability)
    options[own.is_offer, SEED] = shares[own.is_offer]  # a correction counts as the seed does
    options[options.max(axis=1) < _LEAST_OPTION] = 0
    return figures


@bare_kernel
def _put_stand_ins(words: Array, cuts: Array, starts: Array, masks: Array) -> None:
    """A string's nth mask of a kind becomes the stand-in of the nth one from its start on."""
    for string in range(len(starts)):
        for k in range(len(masks)):
            for at in range(cuts[string], cuts[string + 1] if masks[k, 0] >= starts[string] else 0):
                if words[at] == masks[k, 1]:
                    words[at] = masks[k, 2]
                    break


@step
def _append(text: Array, size: int, letter: int) -> int:
    last = text[size - 1] if size else BLANK
    if last != BLANK and letter != BLANK and (last < 0 or letter < 0):
        text[size] = BLANK
        size += 1
    text[size] = letter
    return size + (letter != BLANK or last != BLANK)


@bare_kernel
def _add_strings(
    found: Expected,
    root: int,
    strings: tuple[Array, Array, Array],
    spellings: tuple[Array, Array],
    text: Array,
) -> None:
    words, cuts, figures = strings
    for string in range(len(figures)):
        own, size = figures[string], 0
        if own[COUNT] == own[OPTION] == 0:
            continue
        if own[COUNT]:
            size = _append(text, size, START)
        for word in words[cuts[string] : cuts[string + 1]]:
            for letter in spellings[0][spellings[1][word] : spellings[1][word + 1]]:
                size = _append(text, size, letter)
            size = _append(text, size, BLANK)
        if own[COUNT]:
            size = _append(text, size, END)
        if own[IN_BEST]:
            found.lengths[root] = size
        for start in range(size):
            node, blanks = root, 0
            for at in range(start, size if start == 0 or text[start - 1] == BLANK else 0):
                node = added_child(found.trie, node, text[at])
                sums = found.figures[node]
                sums[COUNT] += own[COUNT]
                sums[IN_BEST] += own[IN_BEST]
                sums[PLACE] += own[PLACE] * at
                for figure in range(OPTION, FIGURES):
                    sums[figure] = max(sums[figure], own[figure])
                blanks += text[at] == BLANK
                if blanks == ORDERS:
                    break
