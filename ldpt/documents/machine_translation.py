"""Raw messages through the decoder: take each apart, constrain the search, and put it together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ldpt.decode.sentence import ForcedSpan, Sentence, Translation
from ldpt.documents.glossary import Glossary, Term
from ldpt.text import restoring
from ldpt.text.messages import Message, Segment, take_apart
from ldpt.text.preprocessing import Preprocessing
from ldpt.text.preprocessor import Preprocessor
from ldpt.text.restoring import TermUse
from ldpt.text.tokeniser import MASKS, standard_spelling, tokenise
from ldpt.text.typesetting import SENTENCE_ENDS, TargetWord, Typesetter
from ldpt.text.typography import is_closing, is_opening, is_word

Decode = Callable[[Sequence[Sentence]], list[list[Translation]]]


@dataclass(frozen=True, slots=True)
class _SegmentPlan:
    segment: Segment
    terms: list[TermUse]
    sentences: list[Sentence]  # the ways to decode it, the freest first; none if it has no word


class MachineTranslator:
    """Translates messages with a model that was made from raw text. Threads may share one."""

    def __init__(self, decode: Decode, record: Preprocessing, terms: Sequence[Term] = ()) -> None:
        self._decode = decode
        self._source, self._typesetter = Preprocessor(record, "source"), Typesetter(record)
        target = Preprocessor(record, "target")
        self.language = self._source.language

        def spellings(text: str) -> list[str]:
            return _spellings([text[t.start : t.end] for t in tokenise(text, self.language).tokens])

        def words(text: str) -> list[str]:
            return target.words(tokenise(text, target.language).tokens)

        self._glossary = Glossary(terms, spellings, words)

    def obeys_glossary(self, source: str, translation: str) -> bool:
        """Whether a stored translation holds the glossary's translation of each term."""
        if not self._glossary:
            return True
        plain = standard_spelling(restoring.plain_text(translation)).casefold()
        return all(
            standard_spelling(restoring.plain_text(use.text)).casefold() in plain
            for segment in take_apart(source, self.language).segments
            for use in self._glossary.find(_spellings(segment.texts))
        )

    def translate(self, messages: Sequence[Message]) -> list[str | None]:
        """The translation of each message, or None where it could not keep its placeholders."""
        plans = [[self._plan(segment) for segment in message.segments] for message in messages]
        sentences = [sentence for each in plans for plan in each for sentence in plan.sentences]
        found = (best for best, *_ in self._decode(sentences))
        results: list[str | None] = []
        for message, each in zip(messages, plans, strict=True):
            chosen = [_chosen(plan, found) for plan in each]
            text = restoring.restored(message, chosen, self._typesetter)
            results.append(text if restoring.is_whole(message.text, text) else None)
        return results

    def _plan(self, segment: Segment) -> _SegmentPlan:
        """A free search lets the table's phrases span placeholders, and so reads best.

        Where it could lose or swap one, or half of a pair of quotes, a strict search is also made.
        """
        words, keys = self._source.words(segment.tokens), segment.keys
        terms = self._glossary.find(_spellings(segment.texts))
        if not terms and not any(is_word(key) and key not in MASKS for key in keys):
            return _SegmentPlan(segment, [], [])
        in_terms = {k for term in terms for k in range(term.start, term.end)}
        outside = [k for k in range(len(words)) if k not in in_terms]
        masks = [(k, k + 1, (words[k],)) for k in outside if words[k] in MASKS]
        spans = sorted([*masks, *(term[:3] for term in terms)])
        walls = [
            wall
            for k in outside
            if keys[k] in SENTENCE_ENDS or (k == len(words) - 1 and keys[k] in (":", "..."))
            for wall in (k, k + 1)
            if 0 < wall < len(words)
        ]
        asides, chains = _enclosed(keys), _chains(segment)
        walls += [wall for a, b in asides for wall in (a + 1, b - 1)]
        walls = sorted({*walls, *(wall for a, b in chains for wall in range(a + 1, b))})
        zones = sorted({*asides, *chains, *((e.first, e.last) for e in segment.elements)})
        zones = [
            (a, b) for a, b in zones if not any(s < e < t for s, t, _ in spans for e in (a, b))
        ]
        free = [ForcedSpan(a, b, (text,), mode="constraint") for a, b, text in spans]
        sentences = [Sentence(words, free, walls, zones)]

        paired = [(k, k + 1, (words[k],)) for k in outside if _comes_in_pairs(keys[k])]
        if len(spans) > 1 or paired:
            strict = [ForcedSpan(a, b, (text,)) for a, b, text in sorted(spans + paired)]
            sentences.append(Sentence(words, strict, walls, zones))
        if len(fixed := segment.fixed_order) > 1:  # inside a zone, a wall would not hold
            sentences.append(Sentence(words, strict, sorted({*walls, *fixed[1:]})))
        return _SegmentPlan(segment, terms, sentences)


def _spellings(texts: Sequence[str]) -> list[str]:
    return list(map(standard_spelling, texts))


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


def _chosen(plan: _SegmentPlan, found: Iterator[Translation]) -> list[TargetWord] | None:
    """The first of a segment's translations that has the fewest flaws, repaired."""
    segment = plan.segment
    tried = [restoring.target_words(segment, next(found), plan.terms) for _ in plan.sentences]

    def flaws(words: list[TargetWord]) -> tuple[bool, int, int]:
        missing_terms = len(plan.terms) - sum(word.is_term for word in words)
        is_swapped = not restoring.keeps_order(segment, words)
        return is_swapped, missing_terms, restoring.count_flaws(segment, words)

    return restoring.repaired(segment, min(tried, key=flaws)) if tried else None
