"""What a PO file and an XLIFF file have in common: places to fill, and edits that fill them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import AnyStr, Protocol

import regex

from ldpt.corpus.formats.shared.units import OtherLanguagesError
from ldpt.runtime.errors import InputError
from ldpt.text.format_strings import declared_formats
from ldpt.text.languages import with_defaults
from ldpt.text.verbatim import MessageSyntax
from ldpt.translation.requests import Answer, Request


class Document(Protocol):
    """A file with untranslated messages. A new format is one class with these members."""

    requests: list[Request]  # the untranslated messages
    lines: list[int]  # the line of each
    goals: list[str]  # the target language that the file states for each, if it does
    guessed: list[bool]  # whether each has a tool's guess, which its answer is to replace
    kept: int  # how many messages have a translation already, or are not to get one

    def filled(self, answers: Sequence[Answer]) -> bytes:
        """The file with an answer for each request. All else is as it was, byte for byte."""


def edited(text: AnyStr, edits: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """The text with other text in place of some spans, which do not overlap."""
    parts: list[AnyStr] = []
    done = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        parts += text[done:start], replacement
        done = end
    parts.append(text[done:])
    return text[:0].join(parts)


def declared_syntax(flags: Sequence[str], ordered: frozenset[str] = frozenset()) -> MessageSyntax:
    """The format languages that flags name, and Weblate's `placeholders:"text":r"pattern"`."""
    stated = regex.search(r'(?:^|,)placeholders((?::(?:r?"[^"]+"|[^:,"]+))+)', ",".join(flags))
    parts = regex.findall(r':(?:(r?)"([^"]+)"|([^:,"]+))', stated[1]) if stated else []
    protect = [quoted if raw else regex.escape(quoted or plain) for raw, quoted, plain in parts]
    return MessageSyntax(declared_formats(flags), tuple(filter(_compiles, protect)), ordered)


def _compiles(pattern: str) -> bool:
    try:
        return not regex.match(pattern, "")
    except regex.error:
        return False


def length_limit(flags: Iterable[str]) -> int | None:
    """The characters that Weblate's flag `max-length:N` allows."""
    limits = (flag.removeprefix("max-length:") for flag in flags if flag.startswith("max-length:"))
    return min((int(limit) for limit in limits if limit.strip().isdecimal()), default=None)


def line_end(text: str) -> str:
    """The file's own way to end a line."""
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def is_stated(label: str) -> bool:
    """Whether a file's label for a language is more than a blank to fill in."""
    return label.strip().upper() not in ("", "C", "POSIX", "LANGUAGE", "LL", "LL_CC")


def fits_languages(stated: Sequence[str], model: Sequence[str]) -> bool:
    """Whether a file's languages and their scripts, where it states them, are the model's."""
    pairs = zip(stated, model, strict=True)
    return all(with_defaults(a)[:2] == with_defaults(b)[:2] for a, b in pairs if is_stated(a))


def is_other_variety(label: str, code: str) -> bool:
    """Whether a file states another region or variant of the language than the model has."""
    return is_stated(label) and with_defaults(label) != with_defaults(code)


def language_error(path: Path, stated: Sequence[str], model: Sequence[str]) -> InputError:
    """The refusal of a file in other languages than the model's."""
    origin, goal = (
        f" {w} {s:.40}" if s else "" for w, s in zip(("from", "into"), stated, strict=True)
    )
    return OtherLanguagesError(
        path,
        None,
        f"the file is to be translated{origin}{goal}, but the model translates from {model[0]} "
        f"into {model[1]}",
        "Use a model for its languages, or correct what the file states.",
    )
