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
from ldpt.translation.requests import NOTE, Answer, Origin, Request, Room

_Edit = tuple[int, int, str]

_CODE_BLOCK = re.compile(r"(?im)^#\. type: (?:fenced code block|code fence|verbatim)")  # of po4a
_REPLACED = "#. ldpt replaced:"  # msgmerge drops such comments at the next release
_ESCAPES = str.maketrans(
    {
        character: f"\\{name}"
        for character, name in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)
    }
)


class PoDocument:
    """A PO file or a template. Only empty texts are filled, and with `redo` msgmerge's guesses."""

    def __init__(self, path: Path, languages: Sequence[str], redo: bool = False) -> None:
        self._catalog = catalog = load_po(path)
        stated = catalog.header.get("x-source-language", ""), catalog.header.get("language", "")
        if not fits_languages(stated, languages):
            raise language_error(path, stated, languages)
        entries = list(catalog.entries())
        self._language = stated[1] if is_stated(stated[1]) else posix_locale(languages[1])
        # Many a template has the rule of its source language.
        is_template = not (is_stated(stated[1]) or any(any(entry.msgstr) for entry in entries))
        rule = "" if is_template else catalog.header.get("plural-forms", "")
        self._plural_forms = plural_header(rule, self._language)
        self._rare = rare_forms(self._plural_forms)
        self._entries, self.guessed, others = list[PoEntry](), list[bool](), list[int]()
        for entry in entries:
            comments = _comments(entry, catalog.text)
            if _is_locked(entry, comments):
                continue
            is_fuzzy = redo and "fuzzy" in entry.flags and any(entry.msgstr)
            has_previous = catalog.text.startswith("#|", entry.keyword_at)
            is_guess = is_fuzzy and has_previous and _REPLACED not in comments
            has_gap = "" in entry.msgstr and len(entry.msgstr) == len(self._rare)
            if is_guess or has_gap or not any(entry.msgstr):
                self._entries.append(entry)
                self.guessed.append(is_guess)
            elif is_fuzzy and not has_previous:
                others.append(entry.line)
        marker = catalog.header.get("x-accelerator-marker", "")
        self._keys = KeyStyle.of([entry.msgid for entry in entries], marker)
        self.goals = [stated[1]] * len(self._entries)
        self.requests = list(map(self._request, self._entries))
        self.lines = [entry.line for entry in self._entries]
        self.kept = len(entries) - len(self._entries)
        if others:
            log.warning(
                "%s:%d: %s fuzzy message(s) have no previous source, so they may be a person's, "
                "and stay as they are.\n  Merge with `msgmerge --previous`, or empty all fuzzy "
                "messages with `msgattrib --clear-fuzzy --empty`.",
                *(path, others[0], f"{len(others):,}"),
            )

    def filled(self, answers: Sequence[Answer]) -> bytes:
        text, newline = self._catalog.text, line_end(self._catalog.text)
        edits = list[_Edit]()
        for entry, answer, is_guess in zip(self._entries, answers, self.guessed, strict=True):
            if answer.texts and is_guess:
                edits += _note_of_guess(text, entry, newline)
            elif answer.texts and any(entry.msgstr):  # only the missing plural forms are new
                forms = zip(entry.msgstr, answer.texts, strict=True)
                answer = answer._replace(texts=tuple(old or new for old, new in forms))
            if answer.texts:
                edits += _note_of_confidence(text, entry, answer, newline)
                edits += _edits(text, entry, answer, newline)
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


def _comments(entry: PoEntry, text: str) -> str:
    return text[max(text.rfind("\nmsgstr", 0, entry.keyword_at), 0) : entry.keyword_at]


def _is_locked(entry: PoEntry, comments: str) -> bool:
    is_marked = entry.msgid.lower() in SLOTS or "read-only" in entry.flags
    return is_marked or bool(_CODE_BLOCK.search(comments))


def _place_of_notes(text: str, entry: PoEntry) -> int:
    above = re.search(r"(?m)(?:^#[:,=].*\n)*\Z", _comments(entry, text))  # places and flags
    return entry.keyword_at - len(above[0] if above else "")


def _note_of_guess(text: str, entry: PoEntry, newline: str) -> Iterator[_Edit]:
    """Keep the text that a draft replaces, since it is a person's for the previous source."""
    at = _place_of_notes(text, entry)
    forms = (form.translate(_ESCAPES) for form in dict.fromkeys(entry.msgstr) if form)
    yield at, at, "".join(f'{_REPLACED} "{form}"{newline}' for form in forms)


def _note_of_confidence(text: str, entry: PoEntry, answer: Answer, newline: str) -> Iterator[_Edit]:
    """It takes the place of the note on an earlier draft."""
    first = entry.keyword_at - len(comments := _comments(entry, text))
    for old in re.finditer(rf"(?m)^#\. {NOTE}.*\n", comments):
        yield first + old.start(), first + old.end(), ""
    if answer.note:
        at = _place_of_notes(text, entry)
        yield at, at, f"#. {answer.note}{newline}"


def _edits(text: str, entry: PoEntry, answer: Answer, newline: str) -> Iterator[_Edit]:
    """Of several lines of flags, gettext reads only the last."""
    if answer.origin not in (Origin.CORRECTED, Origin.STORED) or any(entry.msgstr):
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
