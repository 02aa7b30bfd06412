"""`System`: a model folder, an export or any moses.ini, opened as one thing."""

import glob
import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ldpt.moses import paths
from ldpt.moses.folders import EXPORT_RECORD, INI_FILE, is_self_contained
from ldpt.moses.ini import TABLE_TYPES, Ini
from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath
from ldpt.runtime.inventory import warn_if_changed
from ldpt.store.integrity import parts_on_disk
from ldpt.store.manifest import MANIFEST, MEMORY, Manifest
from ldpt.text.compatibility import Languages
from ldpt.text.preprocessing import Preprocessing

if TYPE_CHECKING:  # these load polars and numpy, which `ldpt nnjm` and `ldpt lookup` do without
    from ldpt.corpus.known_pairs import TrainingText
    from ldpt.store.model import Model

EXPORTED_MEMORY = "memory.parquet"
JOINING = "teacher.json"
_JOINT_RECORD = "nplm.json"  # the files of a folder that has it belong together


@dataclass(frozen=True)
class System:
    """An ini, and what the folder of its tables records. Edits return a copy.

    Nothing but the ini's paths ties the two together, so any tool may rewrite the ini.
    """

    ini: Ini

    @classmethod
    def open(cls, path: StrPath, *, as_written: bool = False) -> "System":
        """Open a folder's moses.ini, or any other. `Ini.read` explains `as_written`."""
        return cls(Ini.read(path, as_written=as_written))

    @cached_property
    def home(self) -> Path | None:
        """The model or export that holds its first table, also in a subfolder."""
        tables = (*self.ini.of_type(*TABLE_TYPES), *self.ini.of_type("LexicalReordering"))
        for feature in tables:
            if table := self._found(feature.options.get("path", "")):
                for folder in filter(is_self_contained, table.parents[:2]):
                    return folder
        return None

    @cached_property
    def manifest(self) -> Manifest | None:
        """That of its home, if that is a model."""
        return Manifest.read(self.home) if self.home and (self.home / MANIFEST).is_file() else None

    @cached_property
    def preprocessing(self) -> Preprocessing | None:
        """How its text becomes tokens. An ini may state that itself, for tables that do not."""
        if (stated := self.ini.preprocessing) or not self.home:
            return stated
        if self.manifest:
            return self.manifest.preprocessing
        if "preprocessing" not in self._export and (self.home / INI_FILE).is_file():
            return Ini.read(self.home / INI_FILE, as_written=True).preprocessing
        with self._reading_export():
            return Preprocessing.from_json(self._export.get("preprocessing"))

    @property
    def calibration(self) -> list[float] | None:
        """The weights of its confidence, if they were fitted to held-out text."""
        if not self.home:
            return None
        record = self.manifest.summary.get("tuning", {}) if self.manifest else self._export
        with self._reading_export():
            return list(map(float, record.get("confidence") or ())) or None

    @cached_property
    def _export(self) -> dict[str, Any]:
        assert self.home is not None
        with self._reading_export():
            return dict(json.loads((self.home / EXPORT_RECORD).read_bytes()).items())

    @contextmanager
    def _reading_export(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, AttributeError):
            file, fix = Path(self.home or "", EXPORT_RECORD), "Export the model again."
            raise InputError(file, None, "the file is damaged", fix) from None

    @property
    def languages(self) -> Languages:
        record = self.preprocessing or Preprocessing()
        own = self.manifest.languages if self.manifest else (None, None)
        return own[0] or record.source, own[1] or record.target

    @property
    def memory(self) -> Path | None:
        """The file of its translation memory."""
        if self.home and self.manifest:
            return load(self.home).file(MEMORY) if MEMORY in self.manifest.files else None
        is_there = self.home and (self.home / EXPORTED_MEMORY).is_file()
        return self.home / EXPORTED_MEMORY if self.home and is_there else None

    @property
    def joining(self) -> Path | None:
        """The file that says how it is joined with another translator."""
        return self.home / JOINING if self.home and (self.home / JOINING).is_file() else None

    @property
    def files(self) -> list[Path]:
        """The ini and the files that it names."""
        return self.ini.files

    def outside(self, folder: Path) -> list[Path]:
        """The files that it needs, and that are not in this folder."""
        return [file for file in self.files[1:] if not file.is_relative_to(folder.resolve())]

    @property
    def training_text(self) -> "TrainingText":
        """The stored text of the models whose files it names, or the checksums of that text."""
        from ldpt.corpus.known_pairs import TrainingText

        folders = dict.fromkeys(file.parent for file in self.files[1:])
        models = [load(folder) for folder in folders if (folder / MANIFEST).is_file()]
        seeds, mixes = (
            [model._frame(name) for model in models if parts_on_disk(model.path, name)]
            for name in ("seed", "sentences")
        )
        trained = (c for m in models if m.manifest.command == "train" for c in m.manifest.inputs)
        return TrainingText(
            seeds, mixes, {f["sha256"] for c in trained for f in c.get("files", ())}
        )

    def with_weights(self, weights: Mapping[str, Sequence[float]]) -> "System":
        return System(self.ini.with_weights(weights))

    def with_files(self, place: Callable[[Path], str]) -> "System":
        """Name each of its files as `place` says. A path that leads nowhere stays."""

        def moved(written: str) -> str:
            return place(found) if (found := self._found(written)) else written

        return System(self.ini.with_paths(moved))

    def copied(self, draft: Path, root: Path | None, *, whole: bool = False) -> "System":
        """The system in the folder `draft`, which will become `root`. Without one it can be moved.

        The files of its home are copied, unless the draft has new ones. So are all others, if the
        copy is to be `whole`.
        """
        names: dict[Path, Path] = {}

        def place(file: Path) -> str:
            is_own = self.home is not None and file.is_relative_to(self.home)
            if not (is_own or whole):
                return paths.spell(file, root or draft)
            unit = file.parent if (file.parent / _JOINT_RECORD).is_file() else file
            if unit not in names:
                name = unit.relative_to(self.home) if self.home and is_own else Path(unit.name)
                others = (Path(f"{k}.{name}") if k > 1 else name for k in count(1))
                taken = [own.name for own in self.files if own.parent == self.home]
                free = (n for n in others if not (n.name in taken or paths.exists(draft / n)))
                names[unit] = name if is_own else next(free)
                if not paths.exists(draft / names[unit]):
                    copy_files(unit, draft / names[unit])
            name = names[unit] / file.relative_to(unit)
            return paths.spell(root / name, root) if root else str(name)

        return self.with_files(place)

    def _found(self, written: str) -> Path | None:
        """Where a path leads. A model's text table may have been deleted, as its store has it."""
        path = self.ini.path.absolute().parent / written
        is_stored = written and is_self_contained(path.parent)
        return next(iter(paths.search(self.ini.path, written)), path if is_stored else None)


def copy_files(old: Path, new: Path) -> None:
    """Copy a folder, or the files that Moses finds under a path: a binary table has several."""
    new.parent.mkdir(parents=True, exist_ok=True)
    if old.is_dir():
        for file in old.iterdir():
            warn_if_changed(file)
        shutil.copytree(old, new)
        return
    for file in {paths.with_ending(old), *old.parent.glob(f"{glob.escape(old.name)}.bin???.*")}:
        warn_if_changed(file)
        shutil.copyfile(file, new.with_name(new.name + file.name.removeprefix(old.name)))


def load(path: StrPath) -> "Model":
    """Open the model in the folder `path`, or the one whose tables the ini `path` names."""
    from ldpt.store.model import Model

    given = Path(path)
    if not (given.is_file() and (".ini" in given.suffixes or given.name == INI_FILE)):
        return Model(path)
    system = System.open(path)
    tables = [system._found(f.options.get("path", "")) for f in system.ini.of_type(*TABLE_TYPES)]
    stored = system.manifest.tables if system.manifest else ()
    if system.home and any(system.home / table.file in tables for table in stored):
        return Model(system.home)
    fix = "Give a folder that ldpt wrote. `ldpt import` makes one from Moses tables."
    raise InputError(path, None, "its phrase table is not that of an ldpt model", fix)
