"""Lines that go to the decoder as they are tokenised, with nothing taken apart or put back.

This serves tokenised models, raw models of version 1, n-best lists and Moses's XML input.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ldpt.decode import texts
from ldpt.decode.decoder import Decoder
from ldpt.decode.decoding import OpenDecoder
from ldpt.decode.n_best import tokens
from ldpt.decode.sentence import ForcedSpan, Sentence, Translation
from ldpt.decode.xml_input import XmlInput
from ldpt.teacher.joined_search import JoinedSearch
from ldpt.teacher.wording import Passage
from ldpt.text.escapes import escaped, unescaped
from ldpt.text.preprocessing import Preprocessing
from ldpt.text.preprocessor import Preprocessor
from ldpt.text.tokeniser import MASKS, tokenise
from ldpt.translation.glossary import Glossary, Term
from ldpt.translation.requests import Answer, Origin, SearchedPart

_BLANK = "\U000f0004"  # a private-use character, for the blanks inside protected text
_NOTHING = Translation([], [], [], 0.0)


class TokenLines:
    """Messages call the first of some lines `name`:`first`. Threads may share one of these."""

    def __init__(
        self,
        decoder: OpenDecoder,
        xml_input: XmlInput,
        record: Preprocessing | None,
        terms: Sequence[Term],
    ) -> None:
        self._decoder, self._masks = decoder, bool(record and record.masks)
        self._xml_input = xml_input
        self._source, self._target = Preprocessor(record, "source"), Preprocessor(record, "target")
        self._glossary = Glossary(
            terms,
            lambda text: tokens(unescaped(self._source.tokenise(text)).lower()),
            lambda text: tokens(self._target.tokenise(text)),
        )

    def translations(
        self,
        lines: Sequence[str],
        name: str,
        first: int,
        drafts: Sequence[str | None],
        joined: JoinedSearch | None,
    ) -> list[Answer]:
        """The best translation of each line."""
        sentences = self._sentences(lines, name, first, masked=False)
        if joined:
            pairs = zip(sentences, drafts, strict=True)
            best = iter(joined.translations([Passage([s], draft=d) for s, d in pairs if s]))
            found = [next(best)[0] if sentence else _NOTHING for sentence in sentences]
        else:
            with self._decoder(sentences) as decoder:
                if isinstance(decoder, Decoder):
                    found = [own[0] for own in decoder.aligned_translations(1)]
                else:  # not every system of Moses can give alignments
                    plain = decoder.translations({}, range(len(lines)))
                    found = [replace(_NOTHING, words=tokens(text)) for text in plain]
        return list(map(self._answer, sentences, found))

    def _answer(self, sentence: Sentence, found: Translation) -> Answer:
        text = self._target.restore(" ".join(found.words))
        parts = (SearchedPart(sentence, found),) if sentence else ()
        return Answer(
            Origin.MACHINE, (text.replace(_BLANK, " ") if self._masks else text,), parts=parts
        )

    def lists(
        self, lines: Sequence[str], name: str, first: int, count: int, distinct: bool
    ) -> Iterator[str]:
        """The lines of Moses's n-best list. They keep the model's masks, for `rescore`."""
        with self._decoder(self._sentences(lines, name, first, masked=True)) as decoder:
            for line in decoder.lines({}, range(len(lines)), count, distinct):
                yield str(replace(line, sentence=first - 1 + line.sentence))

    def _sentences(
        self, lines: Sequence[str], name: str, first: int, *, masked: bool
    ) -> list[Sentence]:
        def words(side: Preprocessor, text: str) -> list[str]:
            if masked or not self._masks:
                return tokens(side.tokenise(text))
            # Protected text takes the place of its mask, and so passes through as unknown.
            found = tokenise(text, side.language, side.syntax).tokens
            return [
                escaped(_BLANK.join(text[token.start : token.end].split()))
                if word in MASKS
                else word
                for token, word in zip(found, side.words(found), strict=True)
            ]

        sides = lambda text: words(self._source, text), lambda text: words(self._target, text)
        return [
            self._with_terms(texts.read_sentence(line, name, n, self._xml_input, *sides))
            for n, line in enumerate(lines, first)
        ]

    def _with_terms(self, sentence: Sentence) -> Sentence:
        """Force the glossary's terms, except where the XML input gives a translation itself."""
        if not self._glossary:
            return sentence
        spans = [
            ForcedSpan(term.start, term.end, (term.words,))
            for term in self._glossary.find(list(map(unescaped, sentence.words)))
            if not any(own.start < term.end and term.start < own.end for own in sentence.forced)
        ]
        return replace(sentence, forced=[*sentence.forced, *spans])
