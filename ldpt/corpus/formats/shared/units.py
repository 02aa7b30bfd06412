"""What every reader takes, a `CorpusFile`, and what it yields, `Unit`s."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ldpt.corpus.language_choice import LanguageChoice
from ldpt.corpus.options import CorpusOptions
from ldpt.corpus.problems import Tally, shortened
from ldpt.runtime.errors import InputError


class Reason(NamedTuple):
    """Why a unit is left out."""

    kind: str  # a stable name for scripts, listed in docs/inputs.md
    cause: str
    fix: str = ""


COPY = Reason("copy", "the target is an unconfirmed copy of the source")
HEADER = Reason("header", "this is a header, not a sentence pair")
NOT_FOR_TRANSLATION = Reason("not-for-translation", "the unit is marked as not to be translated")
OBSOLETE = Reason("obsolete", "the unit is marked as obsolete or deleted")
UNPAIRED_FORM = Reason("plural", "this plural form has no counterpart on the other side")


def draft(mark: str) -> Reason:
    """The reason for a translation that nobody has confirmed, with the mark that shows it."""
    return Reason(
        "draft",
        f"the translation is a draft, marked {shortened(mark)}",
        "If it is right, confirm it in the translation tool.",
    )


def other_languages(*labels: str | None) -> Reason:
    """The reason for a unit that lacks one of the two languages, with those that it has."""
    found = ", ".join(shortened(label) for label in labels[:8] if label)
    return Reason("other-language", f"the unit's languages are {found or 'not stated'}")


class Unit(NamedTuple):
    """One record of a corpus, with its text as stored, in the direction of -s and -t."""

    line: int  # on which it starts; its number from 1 in a format without lines
    source: str
    target: str | None  # None if the corpus has a source side only
    links: str | None = None  # the word alignment, if the corpus has a column for it
    context: str | None = None  # msgctxt, resname or key
    plural: str | None = None  # on the singular unit of a plural message: msgid_plural,
    forms: tuple[str, ...] = ()  # and all its translated forms
    left_out: Reason | None = None
    continues: bool = False  # whether it is a further pair from the record of the unit before
    remarks: tuple[tuple[str, str], ...] = ()  # of a glossary: its further fields, with their names


def directed(
    line: int,
    original: str,
    translation: str,
    reverse: bool,
    context: str | None = None,
    reason: Reason | None = None,
) -> Unit:
    """The unit for a text and its translation. With a reason, the translation is withheld."""
    if reason:
        translation = ""
    source, target = (translation, original) if reverse else (original, translation)
    return Unit(line, source, target, None, context, None, (), reason)


def left_out(line: int, reason: Reason) -> Unit:
    """A unit none of whose text may be used. It still has a row in per-line files."""
    return Unit(line, "", "", left_out=reason)


class OtherLanguagesError(InputError):
    """A whole file is in other languages. In a folder, such a file is skipped."""


@dataclass(slots=True)
class CorpusFile:
    """A file to read, with all that its reader needs and may report."""

    path: Path
    name: str  # for messages; `path` may be a copy in scratch
    options: CorpusOptions
    languages: LanguageChoice  # shared by the files of a folder, as are the two tallies
    notes: Tally  # errors after which reading can go on, and changes made to the text
    skipped: Tally  # what is left out
    scratch: Path  # a folder that the reader may write in
    source_only: bool = False  # whether the target may be missing
    is_glossary: bool = False
    keeps_drafts: bool = False  # whether drafts in PO and XLIFF count as confirmed
    in_folder: bool = False
    # A reader sets the rest before it yields its first unit.
    description: str = ""  # the format and what was chosen, for `ldpt check`
    holds_messages: bool = False  # whether menu keys and markup are to be removed
    is_catalog: bool = False  # whether it is gettext's, where a msgid may start with a context
    menu_markers: str | None = None  # the characters that mark menu keys, if the file names them

    def error(self, line: int | None, cause: str, fix: str) -> InputError:
        return InputError(self.name, line, cause, fix)

    def skip(self, line: int | None, reason: Reason, count: int = 1) -> None:
        """Count something that is left out. A reader calls this only for what has no unit."""
        self.skipped.warn(reason.kind, line, f"skipped: {reason.cause}", reason.fix, count)

    def language_error(self, line: int | None, found: str, fix: str) -> OtherLanguagesError:
        """The error for a file that lacks the languages asked for. `found` says what it has."""
        codes = (("-s", self.options.source), ("-t", self.options.target))
        given = " ".join(f"{flag} {code}" for flag, code in codes if code)
        wanted = f"the options say {given}" if given else "-s and -t are not given"
        return OtherLanguagesError(self.name, line, f"{found}, but {wanted}", fix)
