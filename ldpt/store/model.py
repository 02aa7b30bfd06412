"""A stored model, as polars LazyFrames."""

from pathlib import Path

import polars as pl

from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath
from ldpt.runtime.inventory import damage, damaged
from ldpt.store.integrity import is_part, store_faults
from ldpt.store.manifest import Manifest


class Model:
    """A model folder. docs/store.md lists the columns of each frame.

    Opening it checks that no part of the store is missing or cut short. The first use of a frame
    verifies the checksums of its parts.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path).resolve()
        self.manifest = Manifest.read(path)
        self._verified: set[str] = set()
        for fault in store_faults(self.path, self.manifest.files):
            raise fault

    @property
    def phrases(self) -> pl.LazyFrame:
        """One row per phrase pair, with its scores and counts before and after adaptation."""
        return self._frame("phrases")

    @property
    def reordering(self) -> pl.LazyFrame:
        """One row per phrase pair, with its orientation probabilities."""
        return self._frame("reordering")

    @property
    def lexicon(self) -> pl.LazyFrame:
        """One row per pair of aligned words. The empty word is spelt NULL, as in Moses."""
        return self._frame("lexicon")

    @property
    def sentences(self) -> pl.LazyFrame:
        """One row per line of the mix, in order, with its relevance and weight."""
        return self._frame("sentences")

    @property
    def history(self) -> pl.LazyFrame:
        """One row per iteration of EM."""
        return self._frame("history")

    def file(self, name: str) -> Path:
        """The path of one of the model's files, once it is verified against its checksum."""
        path, record = self.path / name, self.manifest.files.get(name)
        if record and name not in self._verified:
            if cause := damage(path, record):
                raise damaged(path, cause)
            self._verified.add(name)
        return path

    def _parts(self, name: str) -> list[Path]:
        """The verified Parquet parts of a frame, in order."""
        return [self.file(part) for part in self._part_names(name)]

    def _frame(self, name: str) -> pl.LazyFrame:
        return pl.scan_parquet(self._parts(name), glob=False)

    def _columns(self, name: str) -> list[str]:
        """The columns of a frame, for which only its first part is verified."""
        first = self.file(self._part_names(name)[0])
        return pl.scan_parquet(first, glob=False).collect_schema().names()

    def _entries(self, source: str) -> pl.DataFrame:
        """The phrase table's rows for one source phrase, from just the parts that may hold it."""
        names = self._part_names("phrases")
        bounds = (self.manifest.files[name].get("sources") for name in names)
        likely = [n for n, b in zip(names, bounds, strict=True) if not b or b[0] <= source <= b[1]]
        parts = [self.file(name) for name in likely or names[:1]]
        return pl.scan_parquet(parts, glob=False).filter(pl.col("source") == source).collect()

    def _part_names(self, name: str) -> list[str]:
        files = self.manifest.files
        if not (names := [f for f in files if f.startswith(f"store/{name}/") and is_part(f)]):
            raise InputError(
                self.path,
                None,
                f"this model from `ldpt {self.manifest.command}` has no {name}",
                "docs/store.md says which command stores which frames.",
            )
        return names

    def __fspath__(self) -> str:
        """A model may be given wherever its folder may."""
        return str(self.path)

    def __repr__(self) -> str:
        return f"Model({str(self.path)!r})"
