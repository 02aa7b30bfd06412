"""The constraints under which a segment is searched, and the repair of what the search finds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ldpt.decode.sentence import ForcedSpan, Sentence, Translation
from ldpt.teacher.wording import Passage
from ldpt.text import restoring
from ldpt.text.messages import Segment, take_apart
from ldpt.text.preprocessor import Preprocessor
from ldpt.text.restoring import TermUse
from ldpt.text.tokeniser import MASKS
from ldpt.text.typesetting import SENTENCE_ENDS, TargetWord
from ldpt.text.typography import is_closing, is_opening, is_word
from ldpt.translation.requests import Request, SearchedPart


class SegmentChoice(NamedTuple):
    """A repaired translation of a segment. Without a `part`, the segment stays as it is."""

    words: list[TargetWord] | None
    part: SearchedPart | None = None


class SearchPlan:
    """The ways to search one segment, the freest first. It has none if it has no word.

    A free search lets the table's phrases span placeholders, and so reads best. Where it could lose
    or swap one, or half of a pair of quotes, a strict search is also made. A retry adds searches
    that copy all punctuation, and that reorder nothing.
    """

    def __init__(
        self, segment: Segment, source: Preprocessor, terms: list[TermUse], *, is_retry: bool
    ) -> None:
        self.segment, self.is_retry, self._terms = segment, is_retry, terms
        self.searches: list[Sentence] = []
        if terms or any(is_word(key) and key not in MASKS for key in segment.keys):
            self.searches += self._searches(source.words(segment.tokens), segment.keys)

    def candidates(self, found: Iterator[list[Translation]]) -> list[SegmentChoice]:
        """Take each search's translations from `found`, and repair them. The least flawed is first.

        A candidate that swaps placeholders is dropped.
        """
        segment, terms = self.segment, self._terms
        tried = [
            (restoring.target_words(segment, translation, terms), SearchedPart(search, translation))
            for search in self.searches
            for translation in next(found)
        ]

        def flaws(own: tuple[list[TargetWord], SearchedPart]) -> tuple[int, int]:
            missing_terms = len(terms) - sum(word.is_term for word in own[0])
            return missing_terms, restoring.count_flaws(segment, own[0])

        repaired = (
            SegmentChoice(restoring.repaired(segment, words), part)
            for words, part in sorted(tried, key=flaws)
        )
        kept = [own for own in repaired if restoring.keeps_order(segment, own.words or ())]
        return kept if tried else [SegmentChoice(None)]

    def _searches(self, words: list[str], keys: list[str]) -> Iterator[Sentence]:
        segment = self.segment
        in_terms = {k for term in self._terms for k in range(term.start, term.end)}
        outside = [k for k in range(len(words)) if k not in in_terms]
        masks = [(k, k + 1, (words[k],)) for k in outside if words[k] in MASKS]
        spans = sorted([*masks, *(term[:3] for term in self._terms)])
        walls = [
            wall
            for k in outside
            if keys[k] in SENTENCE_ENDS or (k == len(words) - 1 and keys[k] in (":", "..."))
            for wall in (k, k + 1)
            if 0 < wall < len(words)
        ]
        paired = [k for k in outside if _comes_in_pairs(keys[k]) or keys[k] == "|"]
        asides, chains = _enclosed(keys), _chains(segment)
        walls += [wall for a, b in asides for wall in (a + 1, b - 1)]
        partnered = {k for a, b in asides for k in (a, b - 1)}
        lone = (k for k in paired if k not in partnered)  # its partner is on another line
        walls += [wall for k in lone for wall in (k, k + 1) if 0 < wall < len(words)]
        walls = sorted({*walls, *(wall for a, b in chains for wall in range(a + 1, b))})
        zones = sorted({*asides, *chains, *((e.first, e.last) for e in segment.elements)})
        zones = [
            (a, b) for a, b in zones if not any(s < e < t for s, t, _ in spans for e in (a, b))
        ]

        def copying(places: list[int]) -> list[ForcedSpan]:
            copies = [(k, k + 1, (words[k],)) for k in places]
            return [ForcedSpan(a, b, (text,)) for a, b, text in sorted(spans + copies)]

        free = [ForcedSpan(a, b, (text,), mode="constraint") for a, b, text in spans]
        yield Sentence(words, free, walls, zones)
        if len(spans) > 1 or paired:
            yield Sentence(words, copying(paired), walls, zones)
        if len(fixed := segment.fixed_order) > 1:  # inside a zone, a wall would not hold
            yield Sentence(words, copying(paired), sorted({*walls, *fixed[1:]}))
        if self.is_retry:
            literal = copying([k for k in outside if not is_word(keys[k])])
            yield Sentence(words, literal, walls, zones)
            yield Sentence(words, literal, range(1, len(words)))


def passages_of(request: Request, plans: Sequence[SearchPlan], language: str) -> list[Passage]:
    """The segments that are searched, each with its part of a draft that has as many."""
    parts = take_apart(request.draft or "", language, request.syntax, request.keys).segments
    drafts = [part.plain for part in parts] if len(parts) == len(plans) else [None] * len(plans)
    return [
        Passage(plan.searches, plan.segment, request.syntax, draft)
        for plan, draft in zip(plans, drafts, strict=True)
        if plan.searches
    ]


def _comes_in_pairs(key: str) -> bool:
    return key not in "¿¡" and (is_opening(key) or (is_closing(key) and key[-1] in ")]}）］"))


def _enclosed(keys: Sequence[str]) -> list[tuple[int, int]]:
    """The spans from an opening quote or bracket to its partner, with both."""
    spans, opened = [], []
    for k, key in enumerate(keys):
        if _comes_in_pairs(key) and is_opening(key):
            opened.append(k)
        elif _comes_in_pairs(key) and opened:
            spans.append((opened.pop(), k + 1))
    return spans


def _chains(segment: Segment) -> list[tuple[int, int]]:
    """The spans of words that symbols join, such as XML/HTML. They stay together and in order."""
    spans: list[tuple[int, int]] = []
    for k, key in enumerate(segment.keys[1:-1], 1):
        is_tight = not (segment.blanks[k] or segment.blanks[k + 1])
        if key in "/+=|&" and is_tight and all(map(is_word, segment.keys[k - 1 : k + 2 : 2])):
            spans.append((spans.pop()[0] if spans and spans[-1][1] == k else k - 1, k + 2))
    return spans
