"""Raw messages to translations: memory, masking, search, restoring, and the last check."""

import re
from collections.abc import Container, Iterator, Sequence
from copy import copy
from dataclasses import replace

from ldpt.decode.decoding import OpenDecoder
from ldpt.decode.sentence import Translation
from ldpt.decode.settings import MAX_SENTENCE_WORDS
from ldpt.decode.texts import MAX_SENTENCE_CHARACTERS
from ldpt.teacher.joined_search import JoinedSearch
from ldpt.teacher.joining import ALONE
from ldpt.text import restoring
from ldpt.text.faults import LINE_BREAK, Fault, fault_of, lost_pieces
from ldpt.text.messages import Message, take_apart
from ldpt.text.preprocessing import Preprocessing
from ldpt.text.preprocessor import Preprocessor
from ldpt.text.tokeniser import standard_spelling
from ldpt.text.typesetting import Typesetter
from ldpt.translation.glossary import RawGlossary, Term
from ldpt.translation.memory import StoredMessage, TranslationMemory, best_match
from ldpt.translation.requests import Answer, Origin, Request, completed
from ldpt.translation.search_plans import SearchPlan, SegmentChoice, passages_of

TOO_LONG = f"a sentence has more than {MAX_SENTENCE_WORDS:,} words"
_FURTHER_CANDIDATES = 50  # of each search, where the best translation fails the last check
_MUST_STAY = re.compile(r"[:@!]\w|--\w[\w-]*$|\]\(|[\[{]/")
_LONE_APOSTROPHE = re.compile(r"(?<=[^\W\d])'(?=[\w{])")


class Pipeline:
    """The steps that lines, PO files and XLIFF files share. Threads may share one."""

    def __init__(
        self,
        decoder: OpenDecoder,
        record: Preprocessing,
        terms: Sequence[Term],
        memory: TranslationMemory,
        words: Container[str] = (),
        joined: JoinedSearch | None = None,
    ) -> None:
        self._decoder, self._memory, self._protect = decoder, memory, record.protect
        self._words, self._joined = words, joined  # the words are those that it translates
        self._target_language = Preprocessor(record, "target").language
        self._source, self._typesetter = Preprocessor(record, "source"), Typesetter(record)
        self._glossary = RawGlossary(terms, self._source, Preprocessor(record, "target"))

    def joined_by(self, joined: JoinedSearch | None) -> "Pipeline":
        """The same steps with another translator beside the tables, or none."""
        other = copy(self)
        other._joined = joined
        return other

    def translate(self, requests: Sequence[Request]) -> list[Answer]:
        """An answer for each request. The decoder sees each text once, unless that fails."""
        requests = [completed(request, self._protect, self._words) for request in requests]
        stored = list(map(self._stored, requests, self._memory.candidates(requests)))
        forms = [[] if found else _forms(r) for r, found in zip(requests, stored, strict=True)]
        drafts = self._drafts(list(dict.fromkeys(form for own in forms for form in own)))
        return [
            found or _joined([drafts[form] for form in own])
            for found, own in zip(stored, forms, strict=True)
        ]

    def _stored(self, request: Request, candidates: list[StoredMessage]) -> Answer | None:
        """The best stored translation that passes the last check, and obeys the glossary.

        A correction may disobey it. So may the seed's own, where that can be marked for review.
        """
        while match := best_match(candidates, request):
            candidates = [other for other in candidates if other is not match.message]
            texts = tuple(_refitted(request, text) for text in match.texts)
            if len(texts) != len(request.sources) or not all(texts):
                continue
            pairs = list(zip(request.sources, texts, strict=True))
            obeys = all(self._glossary.is_obeyed(request, *pair) for pair in pairs)
            if any(self._objection(request, *pair, form) for form, pair in enumerate(pairs)):
                continue
            # A person may translate a name such as my_file, but no variable, option or link.
            messages = (
                take_apart(s, self._source.language, request.syntax, request.keys) for s, _ in pairs
            )
            lost = [p for own in map(lost_pieces, messages, texts) for p in own]
            if request.plural is None and any(map(_MUST_STAY.match, lost)):
                continue
            number = match.message.correction
            if obeys or (match.is_exact and (request.can_be_marked or number)):
                is_sure = obeys and match.in_context and texts == match.texts and not lost
                origin = Origin.CORRECTED if number else Origin.STORED
                return Answer(origin if is_sure else Origin.MATCH, texts, correction=number)
        return None

    def _drafts(self, requests: list[Request]) -> dict[Request, Answer]:
        """The model's translations: the best, and for those that fail, the best of many more."""
        answers = dict.fromkeys(requests, Answer(Origin.NONE, why_empty=TOO_LONG))
        messages = {r: message for r in requests if (message := self._taken_apart(r))}
        for count in (1, _FURTHER_CANDIDATES):
            plans = {
                request: [
                    SearchPlan(s, self._source, self._glossary.forced(s), is_retry=count > 1)
                    for s in message.segments
                ]
                for request, message in messages.items()
            }
            found = iter(self._search(plans, count))
            for request, own in plans.items():
                answers[request] = answer = self._best(request, messages[request], own, found)
                if answer.texts and not self._glossary.is_offended(request, answer.texts[0]):
                    del messages[request]
        return answers

    def _search(
        self, plans: dict[Request, list[SearchPlan]], count: int
    ) -> list[list[Translation]]:
        """The translations of each search. A retry does without the other translator."""
        sentences = [each for own in plans.values() for plan in own for each in plan.searches]
        if not sentences:
            return []
        if self._joined and count == 1:
            passages = (passages_of(r, own, self._target_language) for r, own in plans.items())
            return self._joined.translations([passage for own in passages for passage in own])
        with self._decoder(sentences) as decoder:
            return decoder.aligned_translations(count)

    def _taken_apart(self, request: Request) -> Message | None:
        if len(request.text) > MAX_SENTENCE_CHARACTERS:
            return None
        message = take_apart(request.text, self._source.language, request.syntax, request.keys)
        is_short = all(len(segment.tokens) <= MAX_SENTENCE_WORDS for segment in message.segments)
        return message if is_short else None

    def _best(
        self,
        request: Request,
        message: Message,
        plans: list[SearchPlan],
        found: Iterator[list[Translation]],
    ) -> Answer:
        """The first candidate that passes: of each segment the best, then the second best, ..."""
        ranked = [self._ranked(request, message, plan, plan.candidates(found)) for plan in plans]
        objections = []
        for k in range(max(map(len, ranked), default=1) if all(ranked) else 0):
            choices = [own[min(k, len(own) - 1)] for own in ranked]
            chosen = [choice.words for choice in choices]
            text = _writable(request, restoring.restored(message, chosen, self._typesetter))
            is_drafted = all(word.given for words in chosen for word in words or ())
            if is_drafted and (any(chosen) or _adds_no_word(request)):
                text = self._sound_draft(request, message) or text
            objections.append(self._objection(request, request.text, text))
            if not objections[-1]:
                parts = tuple(choice.part for choice in choices if choice.part)
                return Answer(Origin.MACHINE, (text,), parts=parts)
        why = objections[0] if objections else Fault.PLACEHOLDERS.value
        return Answer(Origin.NONE, why_empty=f"no translation {why}")

    def _sound_draft(self, request: Request, message: Message) -> str | None:
        """The user's draft as it was written, if drafts are taken whole and it lacks nothing."""
        draft = request.draft
        if not (draft and self._joined and self._joined.way.name == ALONE) or message.menu_key:
            return None
        is_faulty = lost_pieces(message, draft) or self._objection(request, request.text, draft)
        return None if is_faulty or not all(f.strip() in draft for f in message.frames) else draft

    def _ranked(
        self,
        request: Request,
        message: Message,
        plan: SearchPlan,
        candidates: list[SegmentChoice],
    ) -> list[SegmentChoice]:
        """A segment's candidates, with those last that have a fault or a forbidden term."""

        def faults(choice: SegmentChoice) -> tuple[bool, bool]:
            text = restoring.written(message, plan.segment, choice.words, self._typesetter)
            part = Request(plan.segment.text, syntax=request.syntax)
            return bool(self._objection(part, part.text, text)), self._glossary.is_offended(
                part, text
            )

        return sorted(candidates, key=faults) if plan.is_retry else candidates

    def _objection(self, request: Request, source: str, text: str, form: int = 0) -> str | None:
        """The last check, of the translation of one form of a request."""
        fault = fault_of(
            source,
            text,
            request.syntax,
            language=self._source.language,
            plural=request.plural,
            may_omit=any(request.rare_forms[form : form + 1]),
            allowed=f"{request.text}\n{self._glossary.forced_text(request, source)}",
        )
        return fault.value if fault else request.room.objection(text)


def _forms(request: Request) -> list[Request]:
    """A plain request for each form of the translation."""
    plain = replace(request, context=None, plural=None, singular_forms=(), rare_forms=())
    return [replace(plain, text=text) for text in request.sources]


def _adds_no_word(request: Request) -> bool:
    """Whether a draft may be that of a message without words, which has no links to judge it by."""
    letters = set(filter(str.isalpha, request.draft or ""))
    return bool(request.text.strip()) and letters <= set(request.text)


def _joined(forms: list[Answer]) -> Answer:
    failed = next((form for form in forms if not form.texts), None)
    parts = tuple(part for form in forms for part in form.parts)
    return failed or Answer(Origin.MACHINE, tuple(form.texts[0] for form in forms), parts=parts)


def _refitted(request: Request, stored: str) -> str:
    """A stored translation on one line if the source is, and quoted as its format needs."""
    if not LINE_BREAK.search(request.text) and len(lines := LINE_BREAK.split(stored)) > 1:
        stored = " ".join(filter(None, map(str.strip, lines)))
    if "'" in restoring.doubled_in(request.text, request.syntax.formats):
        return _LONE_APOSTROPHE.sub("''", stored)
    return stored


def _writable(request: Request, text: str) -> str:
    """Quotes and dots that the file's encoding lacks take their plain forms."""
    if request.room.holds(text):
        return text
    doubled = restoring.doubled_in(request.text, request.syntax.formats)
    plain = {ord(c): standard_spelling(c) for c in set(text) if not request.room.holds(c)}
    return text.translate({k: c * 2 if c and c in doubled else c for k, c in plain.items()})
