"""What the pipeline is asked, and what it answers."""

import re
from collections.abc import Container
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

from ldpt.decode.sentence import Sentence, Translation
from ldpt.text.menu_keys import KeyStyle
from ldpt.text.verbatim import MessageSyntax

STAND_IN = re.compile(r"(</?xliff:(?:break)?\d+/?>)")  # for an inline code, which takes no room
NOTE = "ldpt confidence:"
_NOT_XML = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Origin(Enum):
    """Where a translation came from, the most trusted first. The value is for the summary."""

    CORRECTED = "as corrected"
    STORED = "as stored in the seed"
    MATCH = "from the memory, to be reviewed"
    MACHINE = "translated by the model, to be reviewed"
    NONE = "left empty"


class Room(NamedTuple):
    """What a message's place in its file can hold."""

    characters: int | None = None
    bytes: int | None = None
    encoding: str = "utf-8"
    is_xml: bool = False  # which has references for characters, but none for control characters

    def holds(self, text: str) -> bool:
        """Whether every character of the text can be written."""
        if self.is_xml:
            return not _NOT_XML.search(text)
        return text.encode(self.encoding, "ignore").decode(self.encoding) == text

    def objection(self, text: str) -> str | None:
        """Why a translation does not fit, in words that complete "no translation ..."."""
        if not self.holds(text):
            return "could be written, as the file's encoding lacks a character"
        plain = STAND_IN.sub("", text)
        size = len(plain.encode(self.encoding, "replace"))
        for found, limit in ((len(plain), self.characters), (size, self.bytes)):
            if limit is not None and found > limit:
                return "kept to the length limit"
        return None


@dataclass(frozen=True, slots=True)
class Request:
    """A message to translate, with what its file declares about it."""

    text: str
    context: str | None = None
    plural: str | None = None
    singular_forms: tuple[bool, ...] = ()  # with a plural: whether each form translates `text`
    syntax: MessageSyntax = field(default_factory=MessageSyntax)
    keys: KeyStyle = field(default_factory=KeyStyle)
    room: Room = field(default_factory=Room)
    rare_forms: tuple[
        bool, ...
    ] = ()  # whether each form is for so few numbers that it may name them
    can_be_marked: bool = False  # whether the answer can be marked for review
    draft: str | None = None  # another translator's

    @property
    def sources(self) -> list[str]:
        """The text that each form of the translation stands for."""
        if self.plural is None:
            return [self.text]
        return [self.text if is_singular else self.plural for is_singular in self.singular_forms]


class SearchedPart(NamedTuple):
    """A segment of a message as it was searched, and the translation that was taken."""

    sentence: Sentence
    found: Translation


class Answer(NamedTuple):
    origin: Origin
    texts: tuple[str, ...] = ()  # one, or the plural forms; none if it is left empty
    why_empty: str = ""
    correction: int = 0  # the number of the correction that gave it, also if it is only a MATCH
    parts: tuple[SearchedPart, ...] = ()
    confidence: float | None = None

    @property
    def maker(self) -> str:
        """Its origin, as users are told it."""
        if self.origin is Origin.MACHINE:
            is_drafted = any(p.found.spellings and not p.found.phrases for p in self.parts)
            return "teacher" if is_drafted else "model"
        return "none" if not self.texts else "correction" if self.correction else "memory"

    @property
    def note(self) -> str | None:
        """What a reviewer is told of a translation that is marked for review."""
        if self.confidence is None or self.origin not in (Origin.MATCH, Origin.MACHINE):
            return None
        return f"{NOTE} {self.confidence:.2f} ({self.maker})"


class ScoredTranslation(NamedTuple):
    """A translation, where it is from, and how far to trust it."""

    text: str
    origin: str  # correction, memory, model, teacher, or none if it is left empty
    confidence: float | None  # the expected chrF from 0 to 1; None without word tables

    @classmethod
    def of(cls, answer: Answer) -> "ScoredTranslation":
        return cls("".join(answer.texts), answer.maker, answer.confidence)


def completed(request: Request, protect: tuple[str, ...], words: Container[str]) -> Request:
    """The request with what the model adds: the user's own syntax, and the words that it knows."""
    syntax = request.syntax._replace(protect=protect + request.syntax.protect)
    return replace(request, syntax=syntax, keys=request.keys._replace(vocabulary=words))
