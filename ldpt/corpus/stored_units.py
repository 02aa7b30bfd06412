"""Reads any corpus as `Unit`s: a file of any format, a folder, a stem, a frame or a list."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ldpt.corpus.finding_files import locate, missing_side
from ldpt.corpus.folders import folder_contents
from ldpt.corpus.formats import format_of
from ldpt.corpus.formats.shared.records import listed_unit
from ldpt.corpus.formats.shared.splitting import lines_of
from ldpt.corpus.formats.shared.units import (
    CorpusFile,
    OtherLanguagesError,
    Reason,
    Unit,
    other_languages,
)
from ldpt.corpus.language_choice import SOURCE, TARGET, LanguageChoice, LanguageChoiceError
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.problems import Tally, listed, stop_at_error
from ldpt.runtime.errors import SettingsError
from ldpt.runtime.progress import log

MAX_EMPTY_UNITS = 100_000  # in a row, in a translator's file
MAX_EMPTY_ROWS = 1_100_000  # in any other; a spreadsheet may be saved with all its 1,048,576
_NO_REASON = (None, other_languages())  # the second is that of a <tu/>

Transform = Callable[[CorpusFile, Iterator[Unit]], Iterator[Unit]]


def corpus_name(corpus: Corpus, number: int) -> str:
    """What messages call a corpus. `number` is its place among those given, from 0."""
    is_path = isinstance(corpus, str | os.PathLike)
    return str(corpus) if is_path else f"<{type(corpus).__name__} {number + 1}>"


class UnitReader:
    """One corpus, read file by file. Go through all `parts`, until `finish` says that is enough.

    A second pass is needed only if the best variety of a language came after a worse one.
    `stand_ins` are files to read in place of some of the user's.
    """

    def __init__(
        self,
        corpus: Corpus,
        options: CorpusOptions,
        scratch: Path,
        *,
        number: int = 0,
        source_only: bool = False,
        is_glossary: bool = False,
        keeps_drafts: bool = False,
        stand_ins: Mapping[Path, Path] | None = None,
    ) -> None:
        self.corpus, self.name = corpus, corpus_name(corpus, number)
        self.stand_ins = stand_ins or {}
        self.languages = LanguageChoice(options.source, options.target)
        self.notes, self.skipped = Tally(self.name), Tally(self.name)
        self.format = "memory"  # or "stem", "folder" or the name of a `Format`
        self.description = ""  # for `ldpt check`
        self._file = CorpusFile(
            scratch / "frame",
            self.name,
            options,
            self.languages,
            self.notes,
            self.skipped,
            scratch,
            source_only,
            is_glossary,
            keeps_drafts,
        )
        self._has_unit = False

    def all_units(self) -> list[Unit]:
        """Every unit, with those that are blank or left out. The first error is raised."""
        while True:
            units = [unit for _, part in self.parts() for unit in part]
            if self.finish():
                stop_at_error(self.notes.problems)
                return units

    def parts(self, transform: Transform | None = None) -> Iterator[tuple[str, Iterator[Unit]]]:
        """The name and the units of each file. Those that are left out are counted in `skipped`."""
        self.notes.clear()
        self.skipped.clear()
        self.languages.start_pass()
        self._has_unit = False
        for file, units in self._files():
            self.notes.path = self.skipped.path = file.name
            yield file.name, self._counted(file, transform(file, units) if transform else units)
            if not file.in_folder:
                self.description = file.description

    def finish(self) -> bool:
        """Whether the pass that just ended stands. A corpus without the languages is refused."""
        if self.languages.revised:
            return False
        others = [problem for problem in self.skipped.problems if problem.kind == "other-language"]
        if others and not self._has_unit:
            if not self.languages.sides:
                raise others[0].as_error()
            found = f"the languages are {listed(list(self.languages.sides))}"
            raise self._file.language_error(None, found, "Give two of them as -s and -t.")
        self.notes.path = self.name
        for side, role in ((SOURCE, "source"), (TARGET, "target")):
            try:
                if doubt := self.languages.doubt(side):
                    fix = "To read one variety only, give it exactly as the file spells it."
                    self.notes.warn(f"{role}-variety", None, f"the {role} is {doubt}", fix)
            except LanguageChoiceError as error:
                raise self._file.error(None, error.cause, error.fix) from None
            if labels := self.languages.labels_of(side):
                self.description += f"; {role} language: {listed(labels)}"
        return True

    def _counted(self, file: CorpusFile, units: Iterator[Unit]) -> Iterator[Unit]:
        empty = 0
        try:
            for unit in units:
                is_empty = not (unit.source or unit.target) and unit.left_out in _NO_REASON
                empty = empty + 1 if is_empty else 0
                if unit.left_out:
                    file.skip(unit.line, unit.left_out)
                    self._has_unit |= unit.left_out.kind != "other-language"
                else:
                    self._has_unit = True
                if empty > MAX_EMPTY_UNITS and (file.holds_messages or empty > MAX_EMPTY_ROWS):
                    cause = f"more than the limit of {empty - 1:,} records in a row are empty"
                    raise file.error(unit.line, cause, "Remove the blank lines or empty units.")
                yield unit
        except LanguageChoiceError as error:
            raise file.error(None, error.cause, error.fix) from None
        except OtherLanguagesError as error:
            if not file.in_folder:
                raise
            file.skip(None, Reason("other-language", error.cause, error.fix))

    def _files(self) -> Iterator[tuple[CorpusFile, Iterator[Unit]]]:
        if not isinstance(self.corpus, str | os.PathLike):
            file = replace(self._file)
            yield file, _in_memory(file, self.corpus)
            return
        roles = locate(self.corpus, self._file.options)
        if "pairs" not in roles or not roles["pairs"].is_dir():
            self.format = format_of(roles["pairs"]).name if "pairs" in roles else "stem"
            yield self._opened(roles, in_folder=False)
            return
        contents = folder_contents(roles["pairs"], self._file.options)
        self.format, self.description = "folder", f"a folder of {len(contents.corpora):,} corpora"
        if contents.ignored:
            count, first = len(contents.ignored), contents.ignored[0]
            log.info(
                "%s: files that are no corpus are ignored: %s, first %s.", self.name, count, first
            )
        for roles in contents.corpora:
            yield self._opened(roles, in_folder=True)

    def _opened(
        self, roles: dict[str, Path], *, in_folder: bool
    ) -> tuple[CorpusFile, Iterator[Unit]]:
        files = {
            role: replace(
                self._file, path=self.stand_ins.get(path, path), name=str(path), in_folder=in_folder
            )
            for role, path in roles.items()
        }
        if "pairs" in files:
            return files["pairs"], format_of(roles["pairs"]).read(files["pairs"])
        if "target" not in files:
            raise missing_side(self.name, self._file.options.target)
        return files["source"], _stem_units(files)


def _stem_units(files: dict[str, CorpusFile]) -> Iterator[Unit]:
    """The files of a stem, side by side. A stem that is given alone is read faster, in blocks."""
    for number, texts in enumerate(zip_longest(*map(lines_of, files.values())), 1):
        if None not in texts:
            yield Unit(number, texts[0], texts[1], texts[2] if len(texts) > 2 else None)
        elif any(text and text.strip() for text in texts):
            short = list(files.values())[texts.index(None)]
            cause = f"the files have different numbers of lines: this one ends after {number - 1:,}"
            raise short.error(None, cause, "Line N of each file must belong to the same pair.")


def _in_memory(file: CorpusFile, corpus: Any) -> Iterator[Unit]:
    if isinstance(corpus, list | tuple):
        file.description = "a list"
        return (listed_unit(file, line, pair) for line, pair in enumerate(corpus, 1))
    if not hasattr(corpus, "lazy"):
        raise SettingsError(
            f"a {type(corpus).__name__} is not a corpus",
            "Give a path, a polars frame, or a list of (source, target) pairs.",
        )
    corpus.lazy().sink_parquet(file.path)
    return format_of(file.path).read(file)
