"""A glossary's terms, and finding them in a sentence so that the search can force them."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ldpt.decode.sentence import MAX_FORCED_WORDS
from ldpt.runtime.errors import InputError
from ldpt.runtime.progress import log
from ldpt.text.restoring import TermUse

Splitter = Callable[[str], Sequence[str]]


class Term(NamedTuple):
    source: str
    target: str
    path: str  # where it was read, for messages
    line: int


class Glossary:
    """Terms by their source tokens. Case is ignored, unless a term is all capitals, as IT is.

    `source` splits a term as the sentences given to `find` are split. `target` gives the model's
    tokens for its translation. Of two translations of one term, the first is used.
    """

    def __init__(self, terms: Iterable[Term], source: Splitter, target: Splitter) -> None:
        self._terms: dict[tuple[str, ...], Term] = {}
        self._target, self._lengths = target, dict[str, int]()
        repeated = []
        for term in terms:
            words = tuple(source(term.source))
            if not 0 < len(words) <= MAX_FORCED_WORDS or not target(term.target):
                cause = f"a term and its translation must have from 1 to {MAX_FORCED_WORDS} words"
                raise InputError(term.path, term.line, cause, "Correct or remove this row.")
            key = words if all(map(_is_capitals, words)) else _folded(words)
            if self._terms.setdefault(key, term).target != term.target:
                repeated.append(term)
            first = words[0].casefold()
            self._lengths[first] = max(self._lengths.get(first, 0), len(words))
        if repeated:
            log.warning(
                "%s:%d: %r has a translation already, and the first is used. Rows like this: %s.",
                *(repeated[0].path, repeated[0].line, repeated[0].source, f"{len(repeated):,}"),
            )

    def __len__(self) -> int:
        return len(self._terms)

    def find(self, words: Sequence[str]) -> list[TermUse]:
        """The terms in a sentence, in order. Of two that overlap, the longer is taken."""
        if not self._terms:
            return []
        folded, found = _folded(words), []
        for start, word in enumerate(folded):
            for end in range(start + 1, min(start + self._lengths.get(word, 0), len(words)) + 1):
                exact = self._terms.get(tuple(words[start:end]))
                if term := exact or self._terms.get(folded[start:end]):
                    found.append((start - end, start, end, term.target))
        uses, taken = [], set[int]()
        for _, start, end, text in sorted(found):
            if taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                uses.append(TermUse(start, end, tuple(self._target(text)), text))
        return sorted(uses)


def _is_capitals(word: str) -> bool:
    return len(word) > 1 and word.isupper()


def _folded(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(str.casefold, words))
