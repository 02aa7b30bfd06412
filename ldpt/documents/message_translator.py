"""Messages to translations: from the memory where it has them, and else from the decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from ldpt.decode.settings import MAX_SENTENCE_WORDS
from ldpt.decode.texts import MAX_SENTENCE_CHARACTERS
from ldpt.documents.machine_translation import MachineTranslator
from ldpt.documents.memory import MemoryMatch, StoredMessage, TranslationMemory, best_match
from ldpt.text.menu_keys import MARKERS
from ldpt.text.messages import Message, take_apart
from ldpt.text.placeholders import (
    has_stray_percent,
    same_arguments,
    same_directives,
    same_markup,
)


class Origin(Enum):
    """Where a translation came from, or why there is none. The value is for the summary."""

    STORED = "as stored in the seed"
    MATCH = "from the memory, to be reviewed"
    MACHINE = "translated by the model, to be reviewed"
    DAMAGED = "left empty, as the translation could not keep its placeholders"
    TOO_LONG = f"left empty, as a sentence has more than {MAX_SENTENCE_WORDS:,} words"
    UNWRITABLE = "left empty, as the file's encoding lacks a character of the translation"


@dataclass(frozen=True, slots=True)
class Request:
    """A message to translate."""

    text: str
    context: str | None = None
    plural: str | None = None
    singular_forms: tuple[bool, ...] = ()  # with a plural: whether each form translates `text`
    format: str = ""  # the kind of format string that it is marked as: "c" for c-format
    markers: str = MARKERS  # those that may mark a menu key

    @property
    def sources(self) -> list[str]:
        """The text that each form of the translation stands for."""
        if self.plural is None:
            return [self.text]
        return [self.text if is_singular else self.plural for is_singular in self.singular_forms]


class Answer(NamedTuple):
    origin: Origin
    texts: tuple[str, ...] = ()  # one, or the plural forms; none if it is left empty


class MessageTranslator:
    """The steps that lines, PO files and XLIFF files share. Threads may share one."""

    def __init__(self, machine: MachineTranslator, memory: TranslationMemory) -> None:
        self._machine, self._memory = machine, memory

    def translate(self, requests: Sequence[Request]) -> list[Answer]:
        """An answer for each request. The decoder is called once, and sees each text once."""
        candidates = self._memory.candidates(request.text for request in requests)
        stored = list(map(self._stored, requests, candidates))
        messages: dict[tuple[str, str], Message | None] = {}
        for request, answer in zip(requests, stored, strict=True):
            for text in () if answer else request.sources:
                if (text, request.markers) not in messages:
                    messages[text, request.markers] = self._taken_apart(text, request.markers)
        fitting = {key: message for key, message in messages.items() if message}
        made = dict(zip(fitting, self._machine.translate([*fitting.values()]), strict=True))

        def translated(request: Request) -> Answer:
            keys = [(text, request.markers) for text in request.sources]
            if not all(key in made for key in keys):
                return Answer(Origin.TOO_LONG)
            texts = tuple(text for key in keys if (text := made[key]) is not None)
            is_whole = len(texts) == len(keys) and all(
                same_directives(request.format, source, text)
                for source, text in zip(request.sources, texts, strict=True)
            )
            return Answer(Origin.MACHINE, texts) if is_whole else Answer(Origin.DAMAGED)

        return [answer or translated(r) for r, answer in zip(requests, stored, strict=True)]

    def _taken_apart(self, text: str, markers: str) -> Message | None:
        if len(text) > MAX_SENTENCE_CHARACTERS:
            return None
        message = take_apart(text, self._machine.language, markers)
        is_short = all(len(segment.tokens) <= MAX_SENTENCE_WORDS for segment in message.segments)
        return message if is_short else None

    def _stored(self, request: Request, candidates: list[StoredMessage]) -> Answer | None:
        """The seed's own translation always wins. Any other must also obey the glossary."""
        match = best_match(candidates, request.text, request.context, request.plural)
        if not (match and _fits(request, match)):
            return None
        obeys = all(map(self._machine.obeys_glossary, request.sources, match.texts))
        if not (obeys or match.is_exact):
            return None
        return Answer(Origin.STORED if match.in_context and obeys else Origin.MATCH, match.texts)


def _fits(request: Request, match: MemoryMatch) -> bool:
    """Whether a stored translation has the right number of forms, arguments and tags."""
    if len(match.texts) != len(request.sources) or not all(match.texts):
        return False
    if match.is_exact and not request.format:
        return True
    source, is_plural = request.plural or request.text, request.plural is not None
    return all(
        same_arguments(source, text, may_omit=is_plural)
        and not (request.format and has_stray_percent(text) and not has_stray_percent(source))
        and (match.is_exact or same_markup(source, text))
        for text in match.texts
    )
