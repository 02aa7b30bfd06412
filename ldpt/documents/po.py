"""Filling the empty entries of a gettext catalog (gettext manual, "The Format of PO Files")."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ldpt.corpus.formats.shared.plurals import plural_header, rare_forms, singular_forms
from ldpt.corpus.formats.shared.po_syntax import PoEntry, load_po
from ldpt.corpus.message_cleaning import SLOTS
from ldpt.documents.document import (
    declared_syntax,
    edited,
    fits_languages,
    is_stated,
    language_error,
    length_limit,
    line_end,
)
from ldpt.runtime.progress import log
from ldpt.text.faults import fits_arguments
from ldpt.text.languages import posix_locale
from ldpt.text.menu_keys import KeyStyle
from ldpt.translation.requests import Answer, Origin, Request, Room

_Edit = tuple[int, int, str]

_CODE_BLOCK = re.compile(r"(?im)^#\. type: (?:fenced code block|code fence|verbatim)")  # of po4a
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
        self._entries = [e for e in entries if _is_open(e, catalog.text)]
        self._language = stated[1] if is_stated(stated[1]) else posix_locale(languages[1])
        self._plural_forms = plural_header(catalog.header.get("plural-forms", ""), self._language)
        self._rare = rare_forms(self._plural_forms)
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
        syntax, forms = declared_syntax(entry.flags), []
        if entry.msgid_plural is not None:
            # Russian has one form for 1, 21 and 101, which therefore cannot say "One file".
            forms = [
                is_singular
                and fits_arguments(entry.msgid_plural, entry.msgid, syntax, may_omit=rare)
                for is_singular, rare in zip(
                    singular_forms(self._plural_forms), self._rare, strict=True
                )
            ]
        return Request(
            entry.msgid,
            entry.context,
            entry.msgid_plural,
            tuple(forms),
            syntax,
            self._keys,
            Room(length_limit(entry.flags), encoding=self._catalog.charset),
            tuple(self._rare),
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


def _is_open(entry: PoEntry, text: str) -> bool:
    if any(entry.msgstr) or entry.msgid.lower() in SLOTS or "read-only" in entry.flags:
        return False
    comments = text[max(text.rfind("\nmsgstr", 0, entry.keyword_at), 0) : entry.keyword_at]
    return not _CODE_BLOCK.search(comments)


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
