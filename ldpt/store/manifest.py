"""What a model folder holds. The manifest is written last: without it there is no model."""

import json
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ldpt import __version__
from ldpt.moses.folders import refuse_folder_of_models
from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath, atomic_file
from ldpt.runtime.inventory import MANIFEST as MANIFEST
from ldpt.runtime.inventory import Inventory, read_inventory
from ldpt.store.integrity import record_files, record_of
from ldpt.store.upgrade import upgraded
from ldpt.tables.layout import LineLayout, StoredTable
from ldpt.text.preprocessing import Preprocessing

MEMORY = "store/memory.parquet"  # the translation memory
SCORED_SYSTEMS = {  # by their keys among the scores of a summary's tuning
    "before": "before adaptation, not tuned on this text",
    "untuned": "after it, with the starting weights",
    "tuned": "after tuning on this text, so expect a little less on new text",
    "pruned": "with those weights, after pruning",
}
FORMAT_VERSION = 2  # upgrade.py knows the earlier ones


@dataclass(frozen=True, slots=True, kw_only=True)
class LanguageModel:
    """A language model that the model's moses.ini names."""

    path: str  # relative to the model folder, or absolute if it is the user's own
    order: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Manifest:
    """The contents of store/manifest.json."""

    command: str  # the command that made the model
    source: str | None  # language codes, if known
    target: str | None
    tables: tuple[StoredTable, ...]  # "phrases" and "reordering"; further ones have other names
    language_models: tuple[LanguageModel, ...] = ()
    sequence_models: tuple[str, ...] = ()  # the files of the models of operations and word classes
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: list[dict[str, Any]] = field(default_factory=list)  # paths, checksums, line counts
    preprocessing: Preprocessing | None = None  # how raw text was tokenised, if ldpt did it
    summary: dict[str, Any] = field(default_factory=dict)  # the figures of the closing summary
    format_version: int = FORMAT_VERSION
    ldpt_version: str = __version__
    files: Inventory = field(default_factory=dict, repr=False)

    @property
    def languages(self) -> list[str | None]:
        """Source and target as the last corpus that states them has them, or else as given."""
        found = [self.source, self.target]
        for stated in (record["languages"] for record in self.inputs if "languages" in record):
            found = [label or code for label, code in zip(stated, found, strict=True)]
        return found

    def table(self, name: str) -> StoredTable | None:
        return next((table for table in self.tables if table.name == name), None)

    def write(self, model: Path, known: Inventory | None = None) -> None:
        """Write the manifest, with a record of every file that the folder `model` has by now.

        `known` has the sizes and checksums that were noted as files were written.
        """
        files = record_files(model, known or {})
        replace(self, files=files, format_version=FORMAT_VERSION)._save(model)

    def _save(self, model: Path) -> None:
        fields = json.loads(json.dumps(asdict(self), allow_nan=False))
        fields["preprocessing"] = self.preprocessing and self.preprocessing.as_json()
        with atomic_file(model / MANIFEST) as draft:
            draft.write_text(json.dumps(fields | {"crc32": _checksum(fields)}, indent=2) + "\n")

    @classmethod
    def read(cls, model: StrPath) -> "Manifest":
        path = Path(model) / MANIFEST
        if not path.is_file():
            _refuse_near_miss(Path(model))
            raise InputError(
                model,
                None,
                f"this is not a finished ldpt model: it has no {MANIFEST}",
                "Give a folder that ldpt wrote. `ldpt import` makes one from Moses tables.",
            )
        try:
            fields = json.loads(path.read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError(
                    path,
                    None,
                    f"the model has format version {fields['format_version']}, "
                    f"but this ldpt reads up to version {FORMAT_VERSION}",
                    "Upgrade ldpt.",
                )
            if old := upgraded(Path(model), fields):
                fields = old
            elif fields.pop("crc32", None) != _checksum(fields):
                raise ValueError("its checksum does not match")
            fields["tables"] = tuple(map(_table, fields["tables"]))
            fields["language_models"] = tuple(LanguageModel(**m) for m in fields["language_models"])
            fields["sequence_models"] = tuple(fields.get("sequence_models", ()))
            fields["preprocessing"] = Preprocessing.from_json(fields["preprocessing"])
            return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                path,
                getattr(error, "lineno", None),
                f"the manifest is damaged ({error})",
                "Restore it from a copy, or build the model again.",
            ) from None


def accept_edit(
    file: Path, former: Path | None = None, *, is_new: bool = False, **summary: Any
) -> None:
    """Record the new checksum of a model's file that ldpt has rewritten. Ignore any other file.

    `former` is a new file beside it with its former contents. `summary` joins the model's own.
    With `is_new`, the model need not have had the file before.
    """
    if (is_new or file.name in read_inventory(file.parent)) and (file.parent / MANIFEST).is_file():
        old = Manifest.read(file.parent)
        files = {own.name: record_of(file.parent, own.name) for own in (file, former) if own}
        if (new := replace(old, files=old.files | files, summary=old.summary | summary)) != old:
            new._save(file.parent)


def _checksum(fields: dict[str, Any]) -> str:
    """The CRC-32 of the manifest's values, whatever their layout in the file."""
    return f"{zlib.crc32(json.dumps(fields, sort_keys=True).encode()):08x}"


def _refuse_near_miss(path: Path) -> None:
    refuse_folder_of_models(path, MANIFEST)
    if not path.exists():
        raise InputError(path, None, "there is no such model", "Check the path.")
    if path.is_file() and (path.parent / MANIFEST).is_file():
        raise InputError(
            path, None, "this is one file of a model", f"Give its folder: {path.parent}"
        )


def _table(fields: dict[str, Any]) -> StoredTable:
    layout = fields.pop("layout")
    scores, counts = tuple(layout["scores"]), tuple(layout["counts"])
    return StoredTable(layout=LineLayout(scores, counts, layout["tail"]), **fields)
