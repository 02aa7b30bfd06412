"""Lists the corpora in a folder, so that a folder of catalogs or memories is one corpus."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ldpt.corpus.formats import format_by_name, format_by_start, plain_name
from ldpt.corpus.options import CorpusOptions
from ldpt.runtime.errors import InputError
from ldpt.runtime.files import COMPRESSED, find_file

_KNOWN_BY_START = (".xml", ".txt")  # most such files are no corpus
_NO_CORPUS = (".json", ".pot")  # settings and templates
_COMPILED = (".mo", ".gmo")
_MARKS_OF_OUTPUTS = ("moses.ini", "store/manifest.json", "selection.json", "domains.json")


@dataclass(frozen=True, slots=True)
class FolderContents:
    """What is read of a folder and of those below it, in the order of the paths."""

    corpora: list[dict[str, Path]]  # each by role, as `finding_files.locate` gives them
    ignored: list[Path]


def folder_contents(folder: Path, options: CorpusOptions) -> FolderContents:
    """Sort the files of a folder into corpora and others. Hidden ones and ldpt's own are unseen."""
    files = [] if _is_of_a_model(folder) else sorted(visible_files(folder))
    corpora, ignored = [], []
    for path in files:
        if roles := _corpus_at(path, options):
            corpora.append(roles)
        else:
            ignored.append(path)
    used = {path for roles in corpora for path in roles.values()}
    if not corpora:
        raise InputError(
            folder,
            None,
            "this folder holds no corpus",
            "It needs files such as .po, .tmx, .xlf or .tsv, or else a pair of files that end in "
            "the codes of -s and -t.",
        )
    return FolderContents(corpora, [path for path in ignored if path not in used])


def _is_of_a_model(folder: Path) -> bool:
    """Whether this is a model, its store or a frame in it, whose Parquet files are no corpus."""
    near = folder / "store", folder.absolute(), folder.absolute().parent
    return any(path.name == "store" and (path / "manifest.json").exists() for path in near)


def visible_files(folder: Path) -> Iterator[Path]:
    """The files in and below a folder, without hidden ones and those of ldpt's outputs."""

    def refuse(error: OSError) -> None:
        raise InputError(
            error.filename, None, f"cannot be read: {error.strerror}", "Check the path."
        )

    for root, folders, names in os.walk(folder, onerror=refuse):
        if any(Path(root, mark).exists() for mark in _MARKS_OF_OUTPUTS) and Path(root) != folder:
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(root, name) for name in names if not name.startswith("."))


def _corpus_at(path: Path, options: CorpusOptions) -> dict[str, Path] | None:
    plain = path.with_suffix("") if path.suffix in COMPRESSED else path
    if not path.is_file() or find_file(plain) != path:
        return None  # a pipe, or the compressed twin of another file
    if options.source and plain.suffix == f".{options.source}":
        ends = {"source": options.source, "target": options.target, "links": "align"}
        found = {
            role: end and find_file(plain.with_suffix(f".{end}")) for role, end in ends.items()
        }
        return {role: file for role, file in found.items() if file} if found["target"] else None
    suffix = plain_name(path).suffix
    if suffix in _NO_CORPUS or (suffix in _COMPILED and find_file(plain.with_suffix(".po"))):
        return None
    form = format_by_start(path) if suffix in _KNOWN_BY_START else format_by_name(path)
    return {"pairs": path} if form else None
