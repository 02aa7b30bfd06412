"""Which words a joint model knows, and how many of them it looks at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

UNKNOWN, UNKNOWN_OUT, START, END = "<unk>", "<unk_o>", "<s>", "</s>"
_RESERVED = (UNKNOWN, UNKNOWN_OUT, START, END)


@dataclass(frozen=True, slots=True)
class WordList:
    """The words of one language that a model knows. A word's id is its index; 0 is `unk`."""

    known: tuple[str, ...]
    rare: tuple[str, ...] = ()  # the seed has them, but they have no id of their own

    @classmethod
    def commonest(cls, words: Sequence[str], counts: NDArray[np.int64], limit: int) -> "WordList":
        """The seed's `limit` commonest words. Its singletons are left out, to train `unk`."""
        ranked = [
            (words[w], counts[w])
            for w in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
            if words[w] not in _RESERVED
        ]
        kept = min(limit, sum(count > 1 for _, count in ranked))
        spellings = tuple(word for word, _ in ranked)
        return cls(_RESERVED + spellings[:kept], spellings[kept:])

    @classmethod
    def most_relevant(
        cls,
        words: Sequence[str],
        weighted: NDArray[np.float64],
        plain: NDArray[np.float64],
        limit: int,
    ) -> "WordList":
        """At most `limit` words, by their counts weighted by relevance. All others are `unk`.

        A word needs a weighted count of 2, or of 1 if its plain count is 3 or more.
        """
        enough = np.flatnonzero(weighted >= np.where(plain >= 3, 1, 2))
        ranked = (words[w] for w in enough[np.argsort(-weighted[enough], kind="stable")])
        return cls((UNKNOWN, START, END, *[w for w in ranked if w not in _RESERVED][:limit]))

    @classmethod
    def union(cls, sides: Sequence["WordList"]) -> "WordList":
        """The words of all lists, under the unknown word of the first."""
        known = dict.fromkeys([sides[0].known[0], *(w for side in sides for w in side.known[1:])])
        rare = dict.fromkeys(word for side in sides for word in side.rare if word not in known)
        return cls(tuple(known), tuple(rare))

    def ids(self, words: Sequence[str], unseen: str = "unk") -> NDArray[np.int64]:
        """The id of each word. `unseen` is the class of those that the seed does not have."""
        index = dict.fromkeys(self.rare, 0) | {word: n for n, word in enumerate(self.known)}
        default = index.get(UNKNOWN_OUT, 0) if unseen == "unk_o" else 0
        return np.array([index.get(word, default) for word in words], np.int64)

    @property
    def unknown_ids(self) -> list[int]:
        """The ids of `unk` and `unk_o`, each of which stands for many words."""
        return [0, *(n for n, word in enumerate(self.known) if word == UNKNOWN_OUT)]

    def __len__(self) -> int:
        return len(self.known)


@dataclass(frozen=True, slots=True, kw_only=True)
class JointVocabulary:
    """A model's words and windows. As in Moses, source ids continue after the last target id."""

    source: WordList
    target: WordList
    order: int  # target words, the predicted one included
    source_window: int  # source words on each side of the affiliated one

    @classmethod
    def union(cls, vocabularies: Sequence["JointVocabulary"]) -> "JointVocabulary":
        """The words of all, with the windows of the first."""
        return replace(
            vocabularies[0],
            source=WordList.union([vocabulary.source for vocabulary in vocabularies]),
            target=WordList.union([vocabulary.target for vocabulary in vocabularies]),
        )

    def without_unknown_out(self) -> "JointVocabulary":
        source, target = (
            replace(side, known=tuple(word for word in side.known if word != UNKNOWN_OUT))
            for side in (self.source, self.target)
        )
        return replace(self, source=source, target=target)

    @property
    def inputs(self) -> int:
        """The words of one context."""
        return 2 * self.source_window + self.order

    def source_ids(self, words: Sequence[str], unseen: str = "unk") -> NDArray[np.int64]:
        """The row of each source word in the table of embeddings."""
        return self.source.ids(words, unseen) + len(self.target)
