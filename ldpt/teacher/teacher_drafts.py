"""The teacher's drafts of some passages, alone or steered by the tables."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ldpt.decode.decoder import Decoder
from ldpt.decode.sentence import Sentence
from ldpt.runtime.progress import bar
from ldpt.teacher.beam_search import BEAM, batches, beam_search
from ldpt.teacher.drafts import Draft
from ldpt.teacher.expected_ngrams import LIST, expected_ngrams
from ldpt.teacher.steering import Push, Steering, SteeringNetwork
from ldpt.teacher.wording import Passage, Prompt, Wording
from ldpt.text.escapes import unescaped

if TYPE_CHECKING:
    from ldpt.teacher.pretrained import Teacher


class Lesson:
    """Some passages, cut into the sentences that the teacher reads."""

    def __init__(
        self, teacher: "Teacher", wording: Wording, passages: Sequence[Passage], threads: int
    ) -> None:
        self.teacher, self._wording, self._passages = teacher, wording, passages
        self.threads, self.prompts = threads, [wording.prompts(p, teacher) for p in passages]
        self._parts = [(p, q) for p, own in zip(passages, self.prompts, strict=True) for q in own]
        self.sources = teacher.source_pieces([prompt.text for _, prompt in self._parts])

    @property
    def sentences(self) -> list[Sentence]:
        """What the decoder must be opened for, in order to steer."""
        return [_part(passage.searches[0], q.start, q.end) for passage, q in self._parts]

    def steered_batches(
        self,
        decoder: Decoder,
        network: SteeringNetwork | None,
        push: Push,
        only: Container[int] | None = None,
    ) -> Iterator[tuple[list[int], Steering]]:
        """The numbers of each batch's sentences, and what steers their translations."""
        vocabulary, whole = self.teacher.vocabulary, batches(self.sources, self.teacher.longest)
        groups = filter(None, ([k for k in rows if only is None or k in only] for rows in whole))
        for rows, found in decoder.alternatives(groups, LIST):
            masks = [
                {k - q.start: (unescaped(p.words[k]), text) for k, text in q.stand_ins.items()}
                for p, q in (self._parts[row] for row in rows)
            ]
            both = list(zip(found, masks, strict=True))
            expected = expected_ngrams(vocabulary, both, decoder.spell)
            yield rows, Steering(vocabulary.folded, expected, network, push)

    def drafts(
        self, steering: tuple[Decoder, SteeringNetwork | None, Push] | None = None
    ) -> list[Iterator[Draft]]:
        """Each passage's drafts, the best first."""
        teacher, texts = self.teacher, [list[str]() for _ in self.sources]
        alone = ((rows, None) for rows in batches(self.sources, teacher.longest))
        with bar("Translating with the teacher", len(texts)) as advance:
            for rows, guide in self.steered_batches(*steering) if steering else alone:
                found = beam_search(teacher, [self.sources[k] for k in rows], guide, self.threads)
                for row, own in zip(rows, found, strict=True):
                    texts[row] = [teacher.vocabulary.text(best.pieces) for best in own]
                advance(len(rows))
        of_parts = iter(texts)
        return [
            self._drafts(passage, prompts, [next(of_parts) for _ in prompts])
            for passage, prompts in zip(self._passages, self.prompts, strict=True)
        ]

    def _drafts(
        self, passage: Passage, prompts: list[Prompt], texts: list[list[str]]
    ) -> Iterator[Draft]:
        for rank in range(min(BEAM, max(map(len, texts))) if all(texts) else 0):
            text = " ".join(own[min(rank, len(own) - 1)] for own in texts)
            if draft := self._wording.answer(passage, prompts, text, self.teacher):
                yield draft


def _part(sentence: Sentence, start: int, end: int) -> Sentence:
    """The words [start:end] of a sentence, with the constraints that lie among them."""
    return Sentence(
        sentence.words[start:end],
        [
            replace(span, start=span.start - start, end=span.end - start)
            for span in sentence.forced
            if start <= span.start < end
        ],
        [wall - start for wall in sentence.walls if start < wall < end],
        [(a - start, b - start) for a, b in sentence.zones if start <= a and b <= end],
    )
