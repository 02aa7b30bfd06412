"""Finding the text tables of a Moses system, given its ini, its folder or the tables themselves."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ldpt.moses import paths
from ldpt.moses.folders import INI_FILE, refuse_folder_of_models
from ldpt.moses.ini import Ini
from ldpt.moses.ini_syntax import Feature
from ldpt.runtime.errors import InputError, LdptError, SettingsError
from ldpt.runtime.files import COMPRESSED, StrPath, checksum, find_file
from ldpt.runtime.progress import log
from ldpt.tables.layout import DEFAULT_REORDERING, ReorderingModel
from ldpt.tables.text.parsing import find_table, score_names
from ldpt.tables.text.word_tables import WORD_FILES

_INI_NAME = re.compile(r"\.ini(\.|$)", re.IGNORECASE)  # tuning leaves moses.ini.1 and the like
# With factors train-model.perl writes phrase-table.0-0, and the experiment manager phrase-table.1.
_PHRASE_TABLE = re.compile(r"phrase-table((?:\.\d[\d,-]*)*)")
_MODEL_NAME = re.compile(r"(\w+-)?(?<![a-z])(msd|mslr|monotonicity|leftright)(?![a-z])(-\w+)*")


@dataclass(frozen=True, slots=True)
class TextTable:
    """A phrase or reordering table in Moses's text format, with the feature that names it."""

    path: Path
    scores: tuple[str, ...] | None = None  # None: as many as its first line has
    reordering: str | None = None  # the model's name, if this is a reordering table
    feature: Feature | None = None


@dataclass(frozen=True, slots=True)
class MosesSystem:
    """The text tables and word translation tables of a system, and its ini if it has one."""

    tables: list[TextTable]  # phrase tables first
    words: dict[str, Path]  # by the names of `WORD_FILES`
    ini: Ini | None = None
    unread: list[str] = field(default_factory=list)  # the ini's other tables, each with the reason

    @property
    def files(self) -> list[Path]:
        """Every file that the system needs, so that no output overwrites one."""
        files = [*(table.path for table in self.tables), *self.words.values()]
        return files + (self.ini.files if self.ini else [])

    def description(self) -> dict[str, object]:
        """The system's entry among a manifest's inputs: paths, and checksums except of pipes."""
        files = [*(table.path for table in self.tables), *self.words.values()]
        return {
            "name": str(self.ini.path if self.ini else files[0]),
            "files": [
                {"path": str(file.resolve()), "sha256": checksum(file) if file.is_file() else None}
                for file in files
            ],
        }


def find_system(given: StrPath | Sequence[StrPath]) -> MosesSystem:
    """The system that an ini, a folder or some tables make up. A file's name tells its kind."""
    files = [Path(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]
    if not files:
        raise SettingsError("no moses.ini or table was given")
    inis = [f for f in files if _INI_NAME.search(f.name) or (f / INI_FILE).is_file()]
    if inis and len(files) > 1:
        raise SettingsError(f"{inis[0]} is a whole system", "Give one ini, or only tables.")
    if inis:
        return _of_ini(Ini.read(inis[0]))
    return _of_tables([table for file in files for table in _tables_in(file)])


def pointed_at(ini: Ini, files: Mapping[str, str], folder: StrPath) -> Ini:
    """The ini to write in `folder`, where each feature named in `files` has that file."""
    root = Path(folder).resolve()
    ini = ini.with_absolute_paths(root, but=files)
    paths.warn_if_unwritable(root)
    for name, file in files.items():
        ini = ini.with_changed(name, {"path": paths.spell(root / file, root)})
    return ini


def _of_ini(ini: Ini) -> MosesSystem:
    """The text tables that an ini names, and the word tables beside the first of them."""
    tables, faults = [], []
    for feature in (
        *ini.of_type("PhraseDictionary", "ProbingPT"),
        *ini.of_type("LexicalReordering"),
    ):
        try:
            tables.append(_of_feature(feature))
        except _UnreadableError as error:
            faults.append((feature, error))
    if not tables or tables[0].reordering:
        for feature, fault in faults:
            raise feature.error(fault.cause, fault.fix)
        raise InputError(ini.path, None, "it names no phrase table", "Give a whole moses.ini.")
    unread = [f"{feature.name}: {fault.cause}" for feature, fault in faults]
    for reason in unread:
        log.warning("Left as it is: %s.", reason)
    return MosesSystem(tables, _word_tables_beside(tables[0].path), ini, unread)


def _word_tables_beside(table: Path) -> dict[str, Path]:
    """lex.f2e and the others; beside phrase-table.0-0.gz, they are lex.0-0.f2e and so on."""
    named = _PHRASE_TABLE.fullmatch(_stem(table))
    found: dict[str, Path] = {}
    for stem in ("lex", f"lex{named[1] if named else ''}"):
        files = {n: find_file(table.with_name(n.replace("lex", stem, 1))) for n in WORD_FILES}
        found |= {name: file for name, file in files.items() if file}
    return found


class _UnreadableError(LdptError):
    """A table that Moses can use but ldpt cannot."""


def _of_feature(feature: Feature) -> TextTable:
    if feature.type not in ("PhraseDictionaryMemory", "LexicalReordering"):
        raise _UnreadableError(
            f"{feature.type} is a binarised or special table, which cannot be read",
            "Give an ini that names the text table it was made from, as PhraseDictionaryMemory.",
        )
    if feature.type == "PhraseDictionaryMemory":
        scores = score_names(feature.integer("num-features"))
        return TextTable(find_table(paths.locate(feature)), scores, None, feature)
    if "path" not in feature.options:
        raise _UnreadableError("it has no table of its own")
    path, name = paths.locate(feature), feature.option("type")
    try:
        model, path = ReorderingModel.named(name), find_table(path)
    except LdptError as error:
        raise _UnreadableError(error.cause, error.fix) from None
    paths.warn_if_hidden(path)
    return TextTable(path, model.columns, model.name, feature)


def _tables_in(path: Path) -> Iterable[Path]:
    """A table, or those in a folder that have the names that train-model.perl gives."""
    if (path / "model").is_dir():
        return _tables_in(path / "model")
    if not path.is_dir():
        return [find_table(path)]
    names = {_stem(file) for file in path.glob("phrase-table*")}
    names = {"phrase-table"} & names or set(filter(_PHRASE_TABLE.fullmatch, names))
    if len(names) > 1:
        cause = f"this folder has several phrase tables: {', '.join(sorted(names)[:5])}"
        raise InputError(path, None, cause, "Give their moses.ini, or name the tables to read.")
    name = next(iter(names), "phrase-table")
    pattern = f"reordering-table{name.removeprefix('phrase-table')}.*"
    stems = {_stem(file) for file in path.glob(pattern) if _is_text(file)}
    found = filter(None, (find_file(path / stem) for stem in (name, *sorted(stems))))
    if not (tables := [*found, *_word_tables_beside(path / name).values()]):
        refuse_folder_of_models(path)
    return tables or [find_table(path)]


def _is_text(file: Path) -> bool:
    return _MODEL_NAME.fullmatch(_stem(file).rpartition(".")[2]) is not None


def _stem(file: Path) -> str:
    return file.stem if file.suffix in COMPRESSED else file.name


def _of_tables(files: Sequence[Path]) -> MosesSystem:
    """A system without an ini. Its files are sorted into kinds by their names."""
    tables, words = [], {}
    for file in files:
        named = _MODEL_NAME.search(file.name.lower())
        if (suffix := _stem(file).lower().rpartition(".")[2]) in ("f2e", "e2f"):
            words[f"lex.counts.{suffix}" if "counts" in file.name else f"lex.{suffix}"] = file
        elif named or "reordering" in file.name.lower():
            model = ReorderingModel.named(named[0] if named else DEFAULT_REORDERING)
            if not named:
                log.warning(
                    "%s is read as %s. For another model, put its name in the file's name, or "
                    "give the moses.ini.",
                    file,
                    model.name,
                )
            tables.append(TextTable(file, model.columns, model.name))
        else:
            tables.append(TextTable(file))
    return MosesSystem(sorted(tables, key=lambda table: table.reordering is not None), words)
