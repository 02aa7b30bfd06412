"""Translating passages in the way that a model has chosen for its tables and another translator."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING

from ldpt.decode.decoder import Decoder
from ldpt.decode.decoding import OpenDecoder
from ldpt.decode.input_entries import obeys
from ldpt.decode.sentence import Translation
from ldpt.teacher.drafts import Draft, trusted
from ldpt.teacher.joining import Way
from ldpt.teacher.steering import SteeringNetwork
from ldpt.teacher.teacher_drafts import Lesson
from ldpt.teacher.wording import Passage, Wording

if TYPE_CHECKING:
    from ldpt.teacher.pretrained import Teacher

_LONG_PHRASE = 3  # source words, on average


@dataclass(frozen=True)
class JoinedSearch:
    """Stands in for the decoder. Without a `teacher`, passages bring their drafts."""

    decoder: OpenDecoder
    wording: Wording
    way: Way
    threads: int
    teacher: "Teacher | None" = None
    network: SteeringNetwork | None = None
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def translations(self, passages: Sequence[Passage]) -> list[list[Translation]]:
        """For each search of each passage, the translations to try in turn."""
        return self.joined(passages, self.drafts(passages))

    def drafts(self, passages: Sequence[Passage]) -> list[list[Draft]]:
        """Each passage's drafts that are of any use, the best first."""
        found: Iterable[Iterable[Draft | None]]
        if self.teacher is None:
            found = ([self.wording.draft(p, p.draft)] if p.draft else [] for p in passages)
            return [list(filter(None, own)) for own in found]
        with self._turn:
            lesson = Lesson(self.teacher, self.wording, passages, self.threads)
            if not (any(self.way.push) and passages):
                return list(map(list, lesson.drafts()))
            with self.decoder(lesson.sentences) as decoder:
                assert isinstance(decoder, Decoder)
                return list(map(list, lesson.drafts((decoder, self.network, self.way.push))))

    def joined(
        self, passages: Sequence[Passage], drafts: Sequence[list[Draft]]
    ) -> list[list[Translation]]:
        way = self.way
        drafts = [
            [d for d in own if way.is_used and d.links.strength >= way.least_strength]
            for own in drafts
        ]
        kept = [
            [d.translation for d in own if _may_stand(d, passage)]
            for passage, own in zip(passages, drafts, strict=True)
        ]
        is_searched = [bool(way.longest or not whole) for whole in kept]
        searches = [
            replace(search, offers=offers)
            for passage, own in compress(zip(passages, drafts, strict=True), is_searched)
            for offers in [trusted(list(own[0].phrases()), way.trust) if own else ()]
            for search in passage.searches
        ]
        found: Iterator[list[Translation]] = iter(())
        if searches:
            with self.decoder(searches) as decoder:
                found = iter(decoder.aligned_translations(1))
        chosen: list[list[Translation]] = []
        for passage, own, whole, has_ours in zip(passages, drafts, kept, is_searched, strict=True):
            ours = [next(found) if has_ours else [] for _ in passage.searches]
            if whole and not (ours[0] and prevails(ours[0][0], len(passage.words), way.longest)):
                chosen += [whole, *[[]] * (len(ours) - 1)]
            else:
                chosen += [[own[0].spelt(t) if own else t for t in best] for best in ours]
        return chosen


def prevails(ours: Translation, words: int, longest: int) -> bool:
    """Whether our translation is preferred to a draft: it is short, or has few seams to break."""
    return bool(ours.phrases) and (words <= longest or words >= _LONG_PHRASE * len(ours.phrases))


def _may_stand(draft: Draft, passage: Passage) -> bool:
    """Whether a draft has the masks and the glossary's terms."""
    forced = tuple(span.translations for span in passage.searches[0].forced)
    return draft.is_whole and obeys(tuple(draft.words), forced)
