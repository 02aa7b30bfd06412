"""A glossary's terms, and finding them in a sentence so that the search can force them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from ldpt.decode.sentence import MAX_FORCED_WORDS
from ldpt.runtime.errors import InputError
from ldpt.runtime.progress import log
from ldpt.text.menu_keys import take_expected_key
from ldpt.text.messages import Segment, take_apart
from ldpt.text.placeholders import TAG
from ldpt.text.preprocessor import Preprocessor
from ldpt.text.restoring import TermUse
from ldpt.text.tokeniser import UNSPACED, standard_spelling, tokenise
from ldpt.translation.requests import Request

Splitter = Callable[[str], Sequence[str]]


class Term(NamedTuple):
    source: str
    target: str
    path: str  # where it was read, for messages
    line: int
    is_forbidden: bool = False  # whether this translation is to be avoided, and not forced


class Glossary:
    """Terms by their source tokens. Case is ignored, unless a term is all capitals, as IT is.

    `source` splits a term as the sentences given to `find` are split. `target` gives the model's
    tokens for its translation. Of two translations of one term, the first is used.
    """

    def __init__(self, terms: Iterable[Term], source: Splitter, target: Splitter) -> None:
        self._terms: dict[tuple[str, ...], list[Term]] = {}
        self._forbidden: dict[tuple[str, ...], list[Term]] = {}
        self._target, self._lengths = target, dict[str, int]()
        repeated = []
        for term in sorted(terms, key=lambda term: not term.is_forbidden):
            words = tuple(source(term.source))
            if not 0 < len(words) <= MAX_FORCED_WORDS or not target(term.target):
                cause = f"a term and its translation must have from 1 to {MAX_FORCED_WORDS} words"
                raise InputError(term.path, term.line, cause, "Correct or remove this row.")
            key = words if all(map(_is_capitals, words)) else _folded(words)
            banned = (other.target.casefold() for other in self._forbidden.get(key, ()))
            if term.is_forbidden:
                self._forbidden.setdefault(key, []).append(term)
            elif term.target.casefold() not in banned:
                repeated += [term] * (self._terms.setdefault(key, [term])[0].target != term.target)
            first = words[0].casefold()
            self._lengths[first] = max(self._lengths.get(first, 0), len(words))
        if repeated:
            log.warning(
                "%s:%d: %r has a translation already, and the first is used. Rows like this: %s.",
                *(repeated[0].path, repeated[0].line, repeated[0].source, f"{len(repeated):,}"),
            )

    def __len__(self) -> int:
        return len(self._terms) + len(self._forbidden)

    def find(self, words: Sequence[str]) -> list[TermUse]:
        """The terms in a sentence, in order. Of two that overlap, the longer is taken."""
        found = [(a - b, a, b, own[0].target) for a, b, own in self._matches(words, self._terms)]
        uses, taken = [], set[int]()
        for _, start, end, text in sorted(found):
            if taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                uses.append(TermUse(start, end, tuple(self._target(text)), text))
        return sorted(uses)

    def _matches(
        self, words: Sequence[str], terms: Mapping[tuple[str, ...], list[Term]]
    ) -> Iterator[tuple[int, int, list[Term]]]:
        folded = _folded(words) if terms else ()
        for start, word in enumerate(folded):
            for end in range(start + 1, min(start + self._lengths.get(word, 0), len(words)) + 1):
                if found := terms.get(tuple(words[start:end])) or terms.get(folded[start:end]):
                    yield start, end, found


class RawGlossary(Glossary):
    """A glossary for raw messages, which can also judge a finished translation."""

    def __init__(self, terms: Iterable[Term], source: Preprocessor, target: Preprocessor) -> None:
        def spellings(text: str) -> list[str]:
            tokens = tokenise(text, source.language, source.syntax).tokens
            return [standard_spelling(text[token.start : token.end]) for token in tokens]

        def words(text: str) -> list[str]:
            return target.words(tokenise(text, target.language, target.syntax).tokens)

        super().__init__(terms, spellings, words)
        self._language = source.language

    def forced(self, segment: Segment) -> list[TermUse]:
        """The terms to force in a segment."""
        return self.find(list(map(standard_spelling, segment.texts))) if self._terms else []

    def forced_text(self, request: Request, source: str) -> str:
        """The translations of the terms of one of a request's sources, a line each."""
        return "\n".join(
            use.text for s in self._segments(request, source) for use in self.forced(s)
        )

    def is_obeyed(self, request: Request, source: str, translation: str) -> bool:
        """Whether a translation has each term of its source, and none that is forbidden."""
        wanted = self.forced_text(request, source).splitlines()
        has_all = all(_plain(text) in _plain(translation) for text in wanted)
        return has_all and not self.is_offended(request, translation)

    def is_offended(self, request: Request, translation: str) -> bool:
        """Whether a translation has a term that is forbidden for some words of its source."""
        return any(
            regex.search(_whole_words(_plain(term.target)), _plain(translation))
            for segment in (self._segments(request, request.text) if self._forbidden else ())
            for *_, terms in self._matches(
                list(map(standard_spelling, segment.texts)), self._forbidden
            )
            for term in terms
        )

    def _segments(self, request: Request, text: str) -> list[Segment]:
        return (
            take_apart(text, self._language, request.syntax, request.keys).segments if self else []
        )


def _plain(text: str) -> str:
    """A text without its menu key, tags, layout and case, in which to look for a term."""
    return standard_spelling(" ".join(TAG.sub("", take_expected_key(text)[0]).split())).casefold()


def _whole_words(text: str) -> str:
    return regex.escape(text) if UNSPACED.search(text) else rf"(?<!\w){regex.escape(text)}(?!\w)"


def _is_capitals(word: str) -> bool:
    return len(word) > 1 and word.isupper()


def _folded(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(str.casefold, words))
