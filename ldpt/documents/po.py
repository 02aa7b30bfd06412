"""Filling the empty entries of a gettext catalog (gettext manual, "The Format of PO Files")."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ldpt.corpus.formats.shared.plurals import plural_rule, singular_forms
from ldpt.corpus.formats.shared.po_syntax import PoEntry, load_po
from ldpt.documents.document import Edit, edited, fits_languages, language_error, line_end
from ldpt.documents.message_translator import Answer, Origin, Request
from ldpt.runtime.progress import log
from ldpt.text.menu_keys import MARKERS
from ldpt.text.placeholders import same_arguments

_CREDITS = ("translator-credits", "translator_credits", "Your names", "Your emails")
_ESCAPES = str.maketrans(
    {
        character: f"\\{name}"
        for character, name in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)
    }
)


class PoDocument:
    """A PO file or a template. An entry that has any text, even a fuzzy one, is left alone."""

    def __init__(self, path: Path, languages: Sequence[str]) -> None:
        self._catalog = catalog = load_po(path)
        stated = catalog.header.get("x-source-language", ""), catalog.header.get("language", "")
        if not fits_languages(stated, languages):
            raise language_error(path, stated, languages)
        entries = list(catalog.entries())
        self._entries = [e for e in entries if not any(e.msgstr) and e.msgid not in _CREDITS]
        self._plural_forms, self._language = catalog.header.get("plural-forms", ""), languages[1]
        self.requests = list(map(self._request, self._entries))
        self.lines = [entry.line for entry in self._entries]
        self.kept = len(entries) - len(self._entries)
        if partial := [entry.line for entry in entries if any(entry.msgstr) and "" in entry.msgstr]:
            log.warning(
                "%s:%d: %s messages have only some of their plural forms, and stay as they are.",
                *(path, partial[0], f"{len(partial):,}"),
            )
        has_plurals = any(request.plural for request in self.requests)
        if has_plurals and not re.search(r"nplurals\s*=\s*\d", self._plural_forms):
            log.warning(
                "%s: the header states no Plural-Forms, so the usual ones of %s are written.\n"
                "  msgfmt needs that line. msginit makes a catalog with it from a template.",
                *(path, self._language),
            )

    def can_hold(self, text: str) -> bool:
        try:
            text.encode(self._catalog.charset)
        except UnicodeEncodeError:
            return False
        return True

    def filled(self, answers: Sequence[Answer]) -> bytes:
        text, newline = self._catalog.text, line_end(self._catalog.text)
        pairs = zip(self._entries, answers, strict=True)
        edits = (edit for e, answer in pairs if answer.texts for edit in _edits(e, answer, newline))
        return edited(text, edits).encode(self._catalog.charset)

    def _request(self, entry: PoEntry) -> Request:
        forms = []
        if entry.msgid_plural is not None:
            forms = singular_forms(self._plural_forms, self._language)
            # Russian has one form for 1, 21 and 101, which therefore cannot say "One file".
            is_shared = plural_rule(self._plural_forms, self._language).singular_is_shared
            if is_shared and not same_arguments(entry.msgid_plural, entry.msgid):
                forms = [False] * len(forms)
        formats = (f for f in entry.flags if f.endswith("-format") and not f.startswith("no-"))
        marker = self._catalog.header.get("x-accelerator-marker", "").strip()
        return Request(
            entry.msgid,
            entry.context,
            entry.msgid_plural,
            tuple(forms),
            next(formats, "").removesuffix("-format"),
            marker if len(marker) == 1 and marker in MARKERS else MARKERS,
        )


def _edits(entry: PoEntry, answer: Answer, newline: str) -> Iterator[Edit]:
    if answer.origin is not Origin.STORED and "fuzzy" not in entry.flags:
        if entry.flags_at is None:
            yield entry.keyword_at, entry.keyword_at, f"#, fuzzy{newline}"
        else:
            yield entry.flags_at, entry.flags_at, " fuzzy,"
    fields = (
        f"msgstr{'' if entry.msgid_plural is None else f'[{k}]'} {newline.join(_quoted(text))}"
        for k, text in enumerate(answer.texts)
    )
    yield *entry.msgstr_span, newline.join(fields)


def _quoted(text: str) -> list[str]:
    """The lines of a string, as msgcat --no-wrap writes them."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    return [f'"{line.translate(_ESCAPES)}"' for line in ([""] * (len(lines) != 1) + lines)]
