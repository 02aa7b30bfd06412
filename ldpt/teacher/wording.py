"""Our tokens to the plain text that another translator reads, and its text back to our tokens."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, pairwise
from typing import TYPE_CHECKING, NamedTuple

from ldpt.decode.sentence import Sentence
from ldpt.teacher.drafts import Draft
from ldpt.teacher.word_table import LACKING, WordLinker
from ldpt.text import version_1
from ldpt.text.escapes import escaped, unescaped
from ldpt.text.messages import Segment
from ldpt.text.preprocessing import Preprocessing
from ldpt.text.preprocessor import Preprocessor
from ldpt.text.tokeniser import MASKS, NUMBER_MASK, is_number, standard_spelling, tokenise
from ldpt.text.typesetting import SENTENCE_ENDS
from ldpt.text.typography import QUOTES
from ldpt.text.verbatim import MessageSyntax

if TYPE_CHECKING:
    from ldpt.teacher.pretrained import Teacher

_WITH_GAP = re.compile(rf"\w*{LACKING}[\w{LACKING}]*")
_SHORTEST_SENTENCE = 3  # tokens


class Passage(NamedTuple):
    """Tokens that are translated together: a line, or a segment of a raw message."""

    searches: Sequence[Sentence]  # of the same words, the freest first
    segment: Segment | None = None
    syntax: MessageSyntax = MessageSyntax()
    draft: str | None = None

    @property
    def words(self) -> Sequence[str]:
        return self.searches[0].words


class Prompt(NamedTuple):
    """The tokens [start:end] of a passage, which are one sentence, as the teacher reads them."""

    start: int
    end: int
    text: str
    stand_ins: dict[int, str]  # by position in the passage: for masks, and words it cannot read


@dataclass(frozen=True)
class Wording:
    """`form` says how a model's tokens are written, whether ldpt made them or the user did."""

    form: Preprocessing
    table: WordLinker
    quotes: Mapping[str, str] = field(default_factory=dict)  # the domain's, for each of a source

    def prompts(self, passage: Passage, teacher: "Teacher") -> list[Prompt]:
        """A prompt for each sentence, as a translator of sentences drops any further one."""
        texts, segment = _texts(passage), passage.segment
        stand_ins = dict(self._stand_ins(passage, texts, teacher))
        shown, cuts = [stand_ins.get(k, text) for k, text in enumerate(texts)], [0]
        for k, text in enumerate(texts[: len(texts) - _SHORTEST_SENTENCE], 1):
            is_inside = any(span.start < k < span.end for span in passage.searches[0].forced)
            may_end = k - cuts[-1] >= _SHORTEST_SENTENCE and shown[k][0].isalnum() and not is_inside
            cuts += [k] * (text in SENTENCE_ENDS and may_end)
        if segment:
            blanks = [
                " " if k and (k in stand_ins or k - 1 in stand_ins) and _touch(*shown[k - 1 :][:2])
                else blank
                for k, blank in enumerate(segment.blanks)
            ]  # fmt: skip
            shown = [blank + text for blank, text in zip(blanks, shown, strict=True)]
        return [
            Prompt(
                a,
                b,
                "".join(shown[a:b]).strip()
                if segment
                else self.plain(shown[a:b], "source", teacher),
                {k: text for k, text in stand_ins.items() if a <= k < b},
            )
            for a, b in pairwise([*cuts, len(texts)])
        ]

    def plain(self, words: Sequence[str], side: str, teacher: "Teacher") -> str:
        """Text for tokens. Lower case gets the capitals with which the teacher knows it better."""
        language = getattr(self.form, side) or ""
        if self.form.case == "lower":
            pieces = teacher.piece_counts([*words, *(word.capitalize() for word in words)], side)
            words = [
                word.capitalize()
                if capital < small or (word, language[:2]) == ("i", "en")
                else word
                for word, small, capital in zip(words, pieces, pieces[len(words) :], strict=False)
            ]
        tokens = escaped(" ".join(words))
        return version_1.detokenised(tokens, language, capitalise=self.form.case != "keep")

    def wanted(self, reference: Draft, prompt: Prompt, passage: Passage, teacher: "Teacher") -> str:
        """A reference as the teacher would have to write it, with the prompt's stand-ins."""
        shown = {
            e: prompt.stand_ins[f]
            for f, e in reference.translation.alignment
            if f in prompt.stand_ins and passage.words[f] == reference.words[e]
        }
        if not passage.segment:
            words = [shown.get(e, unescaped(word)) for e, word in enumerate(reference.words)]
            return self.plain(words, "target", teacher)
        return "".join(
            " " * own.startswith(" ") + (shown.get(e) or standard_spelling(own.strip()))
            for e, own in enumerate(reference.spellings)
        ).strip()

    def answer(
        self, passage: Passage, prompts: Sequence[Prompt], text: str, teacher: "Teacher"
    ) -> Draft | None:
        """The teacher's text as a draft, unless it lost, doubled or swapped a stand-in."""
        if LACKING in text:
            letters = "".join(filter(teacher.vocabulary.lacks, self.table.target_letters))
            text = _WITH_GAP.sub(lambda match: self.table.completed(match[0], letters), text)
        texts, segment = _texts(passage), passage.segment
        places = {s: k for p in prompts for k, s in p.stand_ins.items() if s != texts[k]}
        if places:
            pattern = re.compile(rf"(?<![A-Za-z\d])(?:{'|'.join(places)})(?![A-Za-z\d])", re.ASCII)
            found = [places[stand_in] for stand_in in pattern.findall(text)]
            ordered = [k for k in found if segment and segment.tokens[k].is_ordered]
            if sorted(found) != sorted(places.values()) or ordered != sorted(ordered):
                return None
            text = pattern.sub(lambda match: texts[places[match[0]]], text)
        return self.draft(passage, text, is_plain=True)

    def draft(self, passage: Passage, text: str, *, is_plain: bool = False) -> Draft | None:
        """Any translator's text as a draft. Unless it `is_plain`, it may be tokens already."""
        if passage.segment:
            words, spellings, masks = self._raw_tokens(passage.segment, passage.syntax, text)
        else:
            words = self.tokens(text, is_plain=is_plain)
            spellings, masks = [f" {word}" for word in words], {}
        if not words or "|||" in words or len(words) > 4 * len(passage.words) + 10:
            return None
        found, segment = list(masks.values()), passage.segment
        ordered = [k for k in found if segment and segment.tokens[k].is_ordered]
        is_whole = len(found) == sum(word in MASKS for word in passage.words if segment)
        own, theirs = (
            [k for k, word in enumerate(side) if unescaped(word) in QUOTES]
            for side in (passage.words, words)
        )
        quotes = dict(zip(theirs, own, strict=True)) if len(own) == len(theirs) else {}
        for e, f in () if len(quotes) % 2 else quotes.items():
            words[e] = self.quotes.get(passage.words[f], words[e])
            spellings[e] = spellings[e] if passage.segment else f" {words[e]}"
        links = self.table.links(passage.words, words, masks | quotes)
        return Draft(words, spellings, links, is_whole and ordered == sorted(ordered))

    def tokens(self, text: str, *, is_plain: bool) -> list[str]:
        """A line in the tokens of a model that was not made from raw text."""

        def spelt(word: str, is_first: bool) -> str:
            lowers = self.form.case == "true" and is_first and self.table.knows(word.lower())
            word = word.lower() if lowers or self.form.case == "lower" else word
            word = word if self.table.knows(word) else standard_spelling(word)
            return escaped(word) if self.form.escape else unescaped(word)

        forms = [] if is_plain else [text]
        forms.append(unescaped(version_1.tokenised(unescaped(text), self.form.target or "")))
        found = ([spelt(word, k == 0) for k, word in enumerate(form.split())] for form in forms)
        return min(found, key=lambda words: sum(not self.table.knows(word) for word in words))

    def _raw_tokens(
        self, segment: Segment, syntax: MessageSyntax, text: str
    ) -> tuple[list[str], list[str], dict[int, int]]:
        """The words of a text, their spellings, and the source position of each that is a mask."""
        target = self._target
        tokens, masks = tokenise(text, target.language, syntax).tokens, dict[int, int]()
        free = [
            (k, _bare(segment.texts[k])) for k, t in enumerate(segment.tokens) if t.word in MASKS
        ]
        spellings = []
        for e, token in enumerate(tokens):
            own = text[token.start : token.end]
            spellings.append(" " * (not e or tokens[e - 1].end < token.start) + own)
            if same := next((item for item in free if item[1] == _bare(own)), None):
                free.remove(same)
                masks[e], tokens[e] = same[0], token._replace(word=segment.tokens[same[0]].word)
            elif token.is_syntax:
                return [], [], {}
            elif token.word in MASKS:
                tokens[e] = token._replace(word="".join(own.split()))
        return target.words(tokens), spellings, masks

    @cached_property
    def _target(self) -> Preprocessor:
        return Preprocessor(self.form, "target")

    @staticmethod
    def _stand_ins(
        passage: Passage, texts: list[str], teacher: "Teacher"
    ) -> Iterator[tuple[int, str]]:
        """Names and numbers that a teacher copies. The passage itself has none of them."""
        whole = " ".join(texts).upper()
        names = (name for k in count(1) if (name := f"X{k}") not in whole)
        numbers = (number for k in count(17, 6) if (number := str(k)) not in whole)
        for k, (word, text) in enumerate(zip(passage.words, texts, strict=True)):
            if word == NUMBER_MASK and passage.segment:
                yield k, text if is_number(text) else next(numbers)
            elif (word in MASKS and passage.segment) or not teacher.can_read(
                standard_spelling(text)
            ):
                yield k, next(names)


def _texts(passage: Passage) -> list[str]:
    if segment := passage.segment:
        pairs = zip(segment.tokens, segment.texts, strict=True)
        return [t if k.word in MASKS else standard_spelling(t).replace("''", "'") for k, t in pairs]
    return list(map(unescaped, passage.words))


def _touch(left: str, right: str) -> bool:
    return left[-1:].isalnum() and right[:1].isalnum()


def _bare(text: str) -> str:
    """A number without its separators, which a translator may change. Other text as it is."""
    return re.sub(r"[.,\s]", "", text) if is_number(text) else text
