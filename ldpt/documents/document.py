"""What a PO file and an XLIFF file have in common: places to fill, and edits that fill them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from ldpt.documents.message_translator import Answer, Request
from ldpt.runtime.errors import InputError
from ldpt.text.languages import primary_language

Edit = tuple[int, int, str]  # the text that replaces a span of the file


class Document(Protocol):
    """A file with untranslated messages. A new format is one class with these members."""

    requests: list[Request]  # the untranslated messages
    lines: list[int]  # the line of each
    kept: int  # how many messages have a translation already, or are not to get one

    def can_hold(self, text: str) -> bool:
        """Whether the file's encoding has every character of the text."""

    def filled(self, answers: Sequence[Answer]) -> bytes:
        """The file with an answer for each request. All else is as it was, byte for byte."""


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The text after edits that do not overlap."""
    parts, done = list[str](), 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        parts += text[done:start], replacement
        done = end
    return "".join([*parts, text[done:]])


def line_end(text: str) -> str:
    """The file's own way to end a line."""
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def fits_languages(stated: Sequence[str], model: Sequence[str]) -> bool:
    """Whether a file's source and target language, where it states them, are the model's."""
    return all(
        label.strip() in ("", "C", "LANGUAGE") or primary_language(label) == primary_language(code)
        for label, code in zip(stated, model, strict=True)
    )


def language_error(path: Path, stated: Sequence[str], model: Sequence[str]) -> InputError:
    """The refusal of a file in other languages than the model's."""
    origin, goal = (
        f" {w} {s:.40}" if s else "" for w, s in zip(("from", "into"), stated, strict=True)
    )
    return InputError(
        path,
        None,
        f"the file is to be translated{origin}{goal}, but the model translates from {model[0]} "
        f"into {model[1]}",
        "Use a model for its languages, or correct what the file states.",
    )
