"""Filling the empty entries of a gettext catalog (gettext manual, "The Format of PO Files")."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ldpt.corpus.formats.shared.plurals import plural_header, plural_rule, singular_forms
from ldpt.corpus.formats.shared.po_syntax import PoEntry, load_po
from ldpt.documents.document import (
    edited,
    fits_languages,
    is_stated,
    language_error,
    length_limit,
    line_end,
)
from ldpt.runtime.progress import log
from ldpt.text.faults import same_arguments
from ldpt.text.format_strings import declared_formats
from ldpt.text.languages import posix_locale
from ldpt.text.menu_keys import KeyStyle
from ldpt.text.verbatim import MessageSyntax
from ldpt.translation.requests import Answer, Origin, Request, Room

_Edit = tuple[int, int, str]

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
        self._entries = [e for e in entries if _is_open(e)]
        self._language = stated[1] if is_stated(stated[1]) else posix_locale(languages[1])
        self._plural_forms = plural_header(catalog.header.get("plural-forms", ""), self._language)
        marker = catalog.header.get("x-accelerator-marker", "")
        self._keys = KeyStyle.of([entry.msgid for entry in entries], marker)
        self.goals = [stated[1]] * len(self._entries)
        self.requests = list(map(self._request, self._entries))
        self.lines = [entry.line for entry in self._entries]
        self.kept = len(entries) - len(self._entries)
        if partial := [entry.line for entry in entries if any(entry.msgstr) and "" in entry.msgstr]:
            log.warning(
                "%s:%d: %s messages have only some of their plural forms, and stay as they are.",
                *(path, partial[0], f"{len(partial):,}"),
            )

    def filled(self, answers: Sequence[Answer]) -> bytes:
        text, newline = self._catalog.text, line_end(self._catalog.text)
        pairs = zip(self._entries, answers, strict=True)
        edits = [
            edit for e, answer in pairs if answer.texts for edit in _edits(text, e, answer, newline)
        ]
        edits[:0] = self._header_edits(newline) if edits else ()
        return edited(text, edits).encode(self._catalog.charset)

    def _request(self, entry: PoEntry) -> Request:
        syntax, forms = MessageSyntax(declared_formats(entry.flags)), []
        if entry.msgid_plural is not None:
            forms = singular_forms(self._plural_forms)
            # Russian has one form for 1, 21 and 101, which therefore cannot say "One file".
            is_shared = plural_rule(self._plural_forms).singular_is_shared
            if is_shared and not same_arguments(entry.msgid_plural, entry.msgid, syntax):
                forms = [False] * len(forms)
        return Request(
            entry.msgid,
            entry.context,
            entry.msgid_plural,
            tuple(forms),
            syntax,
            self._keys,
            Room(length_limit(entry.flags), encoding=self._catalog.charset),
            can_be_marked=True,
        )

    def _header_edits(self, newline: str) -> list[_Edit]:
        """State what a template leaves open, and what msgfmt needs to read the translations."""
        catalog, fields = self._catalog, {}
        header, entry = catalog.header, catalog.header_entry
        if not re.search(
            r"(?i)charset=\s*(?!CHARSET|ENCODING|NONE)\w", header.get("content-type", "")
        ):
            fields["Content-Type"] = "text/plain; charset=UTF-8"
        if not is_stated(header.get("language", "" if fields else self._language)):
            fields["Language"] = self._language
        has_plurals = "plural-forms" in header or any(r.plural for r in self.requests)
        if has_plurals and header.get("plural-forms") != self._plural_forms:
            fields["Plural-Forms"] = self._plural_forms
        text = entry.msgstr[0].removesuffix("\n") + "\n" if entry and entry.msgstr[0] else ""
        for name, value in fields.items():
            text, found = re.subn(rf"(?im)^{name}:.*", f"{name}: {value}", text)
            text += "" if found else f"{name}: {value}\n"
        msgstr = f"msgstr {newline.join(_quoted(text))}"
        if entry is None:
            start = int(catalog.text.startswith("\ufeff"))
            return [(start, start, f'msgid ""{newline}{msgstr}{newline * 2}')]
        return [(*entry.msgstr_span, msgstr)] if fields else []


def _is_open(entry: PoEntry) -> bool:
    return not (any(entry.msgstr) or entry.msgid in _CREDITS or "read-only" in entry.flags)


def _edits(text: str, entry: PoEntry, answer: Answer, newline: str) -> Iterator[_Edit]:
    """Of several lines of flags, gettext reads only the last."""
    if answer.origin is not Origin.STORED:
        if entry.flags_at is None:
            yield entry.keyword_at, entry.keyword_at, f"#, fuzzy{newline}"
        elif "fuzzy" not in re.split(
            r"[\s,]+", text[entry.flags_at : text.find("\n", entry.flags_at)]
        ):
            yield entry.flags_at, entry.flags_at, " fuzzy,"
    fields = (
        f"msgstr{'' if entry.msgid_plural is None else f'[{k}]'} {newline.join(_quoted(form))}"
        for k, form in enumerate(answer.texts)
    )
    yield *entry.msgstr_span, newline.join(fields)


def _quoted(text: str) -> list[str]:
    """The lines of a string, as msgcat --no-wrap writes them."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    return [f'"{line.translate(_ESCAPES)}"' for line in ([""] * (len(lines) != 1) + lines)]
