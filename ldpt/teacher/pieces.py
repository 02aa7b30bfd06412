"""A teacher's subword pieces, and the folded letters in which they are matched with our words.

Folding drops case and the forms of quotes. Each mark, and each letter of a script without blanks,
is a word of its own, so that tokenised and plain text fold alike.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ldpt.runtime.bare_kernels import bare_kernel, mix, step, table_size
from ldpt.runtime.kernels import Array
from ldpt.teacher.word_table import LACKING
from ldpt.text.tokeniser import UNSPACED, standard_spelling

BLANK, START, END = 0, -1, -2  # folded letters. A negative one is a word of its own
ABSENT = -1  # in place of a node


class Trie(NamedTuple):
    """Strings of folded letters. Node 0 is a root."""

    slots: Array  # an open hash table of the nodes, by parent and letter
    links: Array  # [nodes]: parent, letter, first child and next sibling
    size: Array  # [1]: the nodes in use


def new_trie(nodes: int, roots: int) -> Trie:
    links = np.empty((nodes + roots, 4), np.int32)
    links[:roots] = ABSENT, BLANK, ABSENT, ABSENT
    return Trie(np.full(table_size(nodes), ABSENT, np.int32), links, np.array([roots]))


@step
def _slot(trie: Trie, node: int, letter: int) -> int:
    slot = mix(mix(1, node), letter) & (len(trie.slots) - 1)
    while trie.slots[slot] != ABSENT:
        found = trie.slots[slot]
        if trie.links[found, 0] == node and trie.links[found, 1] == letter:
            break
        slot = (slot + 1) & (len(trie.slots) - 1)
    return slot


@step
def child(trie: Trie, node: int, letter: int) -> int:
    return ABSENT if node == ABSENT else trie.slots[_slot(trie, node, letter)]


@step
def added_child(trie: Trie, node: int, letter: int) -> int:
    slot = _slot(trie, node, letter)
    if trie.slots[slot] == ABSENT:
        new = trie.slots[slot] = trie.size[0]
        trie.size[0] += 1
        trie.links[new, 0], trie.links[new, 1] = node, letter
        trie.links[new, 2], trie.links[new, 3] = ABSENT, trie.links[node, 2]
        trie.links[node, 2] = new
    return trie.slots[slot]


class FoldedPieces(NamedTuple):
    letters: Array  # of all pieces in a row
    cuts: Array
    trie: Trie  # of the pieces without their first blank
    first: Array  # [nodes]: a piece that is spelt so, or ABSENT
    following: Array  # [pieces]: the next that is spelt alike


class PieceVocabulary:
    """The pieces by number. A text of None marks one that is never written."""

    def __init__(self, texts: list[str | None], end: int, unknown: int) -> None:
        self.texts, self.end = texts, end
        texts[end], texts[unknown] = "", LACKING
        self._letters = frozenset("".join(filter(None, texts)))
        self._folded: dict[str, int] = {" ": BLANK, "\n": END}
        letters, cuts = self.fold(["\n" if k == end else t or "" for k, t in enumerate(texts)])
        trie = new_trie(len(letters), 1)
        first, following = np.full(len(trie.links), ABSENT), np.full(len(texts), ABSENT)
        self.folded = FoldedPieces(letters, cuts, trie, first, following)
        _list_pieces(self.folded)

    def lacks(self, letter: str) -> bool:
        """Whether no piece has this letter, or its capital."""
        return not self._letters.issuperset(letter + letter.upper()[0])

    def text(self, pieces: Sequence[int]) -> str:
        """A translation, with LACKING for each piece that stands for unknown letters."""
        return " ".join("".join(self.texts[piece] or "" for piece in pieces).split())

    def fold(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """The folded letters of all texts in a row, and the offsets that cut them."""
        plain = [standard_spelling(text).lower() for text in texts]
        codes = np.frombuffer("".join(plain).encode("utf-32-le"), np.uint32)
        distinct, places = np.unique(codes, return_inverse=True)
        letters = np.array([self._fold(chr(code)) for code in distinct.tolist()], np.int32)
        return letters[places], np.cumsum([0, *map(len, plain)])

    def _fold(self, letter: str) -> int:
        if letter not in self._folded:
            code = ord("-" if letter in "–—" else LACKING if self.lacks(letter) else letter) + 3
            is_alone = UNSPACED.match(letter) or not (letter.isalnum() or letter == LACKING)
            self._folded[letter] = -code if is_alone else code
        return self._folded[letter]


@bare_kernel
def _list_pieces(pieces: FoldedPieces) -> None:
    for piece in range(len(pieces.following)):
        node = 0
        for letter in pieces.letters[pieces.cuts[piece] : pieces.cuts[piece + 1]]:
            if letter != BLANK:
                node = added_child(pieces.trie, node, letter)
        if node:
            pieces.following[piece], pieces.first[node] = pieces.first[node], piece
