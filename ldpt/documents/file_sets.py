"""Which files a run fills, given files and folders, and where it writes each."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ldpt.corpus.folders import visible_files
from ldpt.corpus.formats import FORMATS
from ldpt.corpus.formats.shared.units import OtherLanguagesError
from ldpt.documents.document import Document, fits_languages, is_stated
from ldpt.runtime.errors import InputError, SettingsError
from ldpt.runtime.files import COMPRESSED, StrPath, stamps
from ldpt.runtime.outputs import STDOUT, output_file, reserved_file
from ldpt.runtime.progress import log
from ldpt.text.languages import is_common_language

_SUFFIXES = {".po", *next(form for form in FORMATS if form.name == "xliff").suffixes}
_FOREIGN = "they are in other languages"
_UNSTATED = "neither their text nor their path states a language; name them to fill them"


@dataclass(slots=True)
class OpenFile:
    """A file that has been read, and is yet to be written."""

    path: Path
    document: Document
    stamp: object  # from before it was read
    output: StrPath | None  # None for the file itself


@dataclass(slots=True)
class FileSet:
    """The files of a run. Whatever can be refused is refused before the first is written."""

    output: StrPath | None  # a file, a folder, or None to fill in place
    force: bool
    inputs: list[StrPath]  # which no output may replace
    files: list[OpenFile] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)  # with the reason

    def read(self, paths: Sequence[str], opener: Callable[[Path], Document], language: str) -> None:
        """Open the files, and those of the folders that are in the target `language`."""
        for path, name, folder in self._listed(paths):
            stamp = stamps([path]) if path.exists() else None
            try:
                document = opener(path)
            except OtherLanguagesError:
                if not folder:
                    raise
                self.skipped[path] = _FOREIGN
                continue
            if folder and (
                why := _objection(document, Path(folder.resolve().name, name), language)
            ):
                self.skipped[path] = why
            elif not (document.requests or document.kept or folder):
                fix = "Check that it is the right file."
                raise InputError(path, None, "the file has no messages", fix)
            else:
                output = self._output_of(name, is_alone=len(paths) == 1 and not folder)
                self.files.append(OpenFile(path, document, stamp, output))
        for why in dict.fromkeys(self.skipped.values()):
            own = [path for path in self.skipped if self.skipped[path] == why]
            log.info("Skipped %s file(s), such as %s, as %s.", f"{len(own):,}", own[0], why)
        if not self.files:
            fix = "Check the folder, or name its files one by one."
            raise InputError(paths[0], None, f"no PO or XLIFF file here is in {language}", fix)
        self.inputs += [*(file.path for file in self.files), *self.skipped]
        self._check_outputs()

    def write(self, file: OpenFile, contents: bytes) -> None:
        """Write a file whole or not at all. In place, it is touched only if it gains something."""
        if file.output is not None:
            with output_file(file.output, force=self.force) as draft:
                draft.write_bytes(contents)
        elif contents == file.path.read_bytes():
            return
        else:
            with output_file(file.path) as draft:
                draft.write_bytes(contents)
                if stamps([file.path]) != file.stamp:
                    cause = "the file changed while it was being translated, so it stays as it is"
                    raise InputError(file.path, None, cause, "Run the command again.")
        log.info("Wrote %s.", file.output or file.path)

    def _listed(self, paths: Sequence[str]) -> Iterator[tuple[Path, Path, Path | None]]:
        """Each file once, with its name below an output folder, and the folder that gave it."""
        seen, output = set[Path](), self.output and Path(self.output).resolve()
        for given in map(Path, paths):
            folder = given if given.is_dir() else None
            is_inside = isinstance(output, Path) and given.resolve() in output.parents
            found = sorted(visible_files(given)) if folder else [given]
            for path in found:
                real = path.resolve()
                is_output = is_inside and output in real.parents
                is_catalog = path.suffix.lower() in _SUFFIXES and path.is_file() and not is_output
                if real not in seen and (is_catalog or not folder):
                    seen.add(real)
                    yield path, path.relative_to(folder or path.parent), folder

    def _output_of(self, name: Path, *, is_alone: bool) -> StrPath | None:
        if self.output is None or (is_alone and not os.fspath(self.output).endswith(os.sep)):
            return self.output
        if os.fspath(self.output) == STDOUT:
            raise SettingsError("several files cannot go to standard output", "Give -o a folder.")
        name = name.with_suffix("") if name.suffix.lower() in COMPRESSED else name
        return Path(self.output, name.with_suffix(".po") if name.suffix == ".pot" else name)

    def _check_outputs(self) -> None:
        writers: dict[Path, Path] = {}
        for file in self.files:
            output = file.path if file.output is None else file.output
            if Path(output).suffix.lower() in (*COMPRESSED, ".mo"):
                cause = f"{output} would be plain text, whatever its name says"
                fix = "Write a .po or .xlf file, and compile or compress that."
                raise SettingsError(cause, fix)
            if (other := writers.setdefault(Path(output), file.path)) != file.path:
                cause = f"{other} and {file.path} would both be written to {output}"
                raise SettingsError(cause, "Give the folder that holds both.")
            if file.output is None:
                _check_editable(file.path)
            elif os.fspath(output) != STDOUT:
                with reserved_file(output, force=self.force, inputs=self.inputs):
                    pass


def _objection(document: Document, name: Path, language: str) -> str | None:
    """Why a file of a folder is skipped. If it states no language, its path must: `fr/app.po`."""
    if any(map(is_stated, document.goals)) or not document.requests:
        return None
    labels = [label for part in name.with_suffix("").parts for label in part.split(".")]
    for label in reversed(labels):
        if fits_languages([label], [language]) and is_stated(label):
            return None
        if is_common_language(label):
            return _FOREIGN
    return _UNSTATED


def _check_editable(path: Path) -> None:
    if path.suffix.lower() == ".pot":
        raise InputError(path, None, "a template is not filled in place", "Give -o a .po file.")
    if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        fix = "Allow writing with chmod u+w, or give -o in place of --in-place."
        raise InputError(path, None, "the file is write-protected", fix)
