"""The one rule for every file or folder that a command writes for its user.

Nothing is removed or overwritten unless ldpt wrote it or the user named that very file, and an
input never is. An output appears whole or not at all, and only one run writes it at a time.
Whatever can be refused is refused before the work starts.
"""

import glob
import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath

from ldpt.runtime.errors import LdptError, SettingsError
from ldpt.runtime.files import StrPath, atomic_file, copy_access
from ldpt.runtime.interrupts import removed_on_abort
from ldpt.runtime.inventory import MANIFEST, write_inventory, written_files
from ldpt.runtime.progress import log

STDOUT = "-"  # as the name of an output
_MAX_NAME_BYTES = 240  # of the usual 255, since drafts and scratch folders add to the name
_EDITABLE = ("moses.ini", "moses2.ini")  # the files of a model that a command may write on its own
_MODEL_MARKERS = (MANIFEST, "export.json", "nnjm.json", "nplm.json")


def protect_inputs(output: StrPath, inputs: Iterable[StrPath]) -> None:
    """Refuse an output that is one of the inputs, or a folder that holds one."""
    if not os.path.exists(output):  # noqa: PTH110 (False for a name that cannot exist)
        return
    for path in inputs:
        real = Path(path).resolve()
        if any(place.exists() and place.samefile(output) for place in (real, *real.parents)):
            raise LdptError(
                f"writing {output} would destroy the input {path}", "Choose another output path."
            )


def check_name(path: StrPath, option: str = "the output") -> None:
    """Refuse a path that Parquet's libraries, moses.ini or the file system could not take."""
    given = os.fspath(path)
    real = given if "\0" in given else os.path.realpath(given)
    if not given:
        raise SettingsError(f"the name of {option} is empty")
    if re.search("[\ud800-\udfff]", real):
        fault = "a byte that is not UTF-8"
    elif re.search("[\0\r\n]", real):
        fault = "a carriage return, a line feed or a null"
    elif len(Path(real).name.encode()) > _MAX_NAME_BYTES:
        fault = f"a name of more than {_MAX_NAME_BYTES} bytes"
    else:
        return
    hint = " A script with Windows line ends adds one." if "\r" in real else ""
    raise SettingsError(f"the path of {option} has {fault}: {real!r}", f"Choose another.{hint}")


@contextmanager
def reserved_file(
    path: StrPath, *, force: bool = True, inputs: Iterable[StrPath] = ()
) -> Iterator[None]:
    """Check that this run may write the file `path`, and keep other runs from writing it.

    An existing file is replaced only with `force`, and never if it belongs to a stored model.
    """
    check_name(path)
    given, real = Path(path), Path(path).resolve()
    if given.is_dir():
        raise LdptError(f"{path} is a folder", "Give the path of a file to write.")
    if given.exists() and not given.is_file():
        raise LdptError(f"{path} is not a regular file", "Give the path of a file to write.")
    protect_inputs(path, inputs)
    _protect_models(path, real)
    with _locked(path, real):
        if given.exists() and not force:
            raise LdptError(f"{path} exists", "Add --force to replace it, or choose another file.")
        yield


@contextmanager
def output_file(
    path: StrPath, *, force: bool = True, inputs: Iterable[StrPath] = ()
) -> Iterator[Path]:
    """Reserve `path`, and yield a draft that takes its place if the block finishes.

    For the name `STDOUT`, the finished draft goes to standard output.
    """
    if os.fspath(path) == STDOUT:
        with tempfile.TemporaryDirectory(prefix="ldpt-") as scratch:
            yield (draft := Path(scratch, "output"))
            sys.stdout.flush()
            with draft.open("rb") as stream:
                shutil.copyfileobj(stream, sys.stdout.buffer)
        return
    with (
        reserved_file(path, force=force, inputs=inputs),
        atomic_file(path) as draft,
        removed_on_abort(draft),
    ):
        yield draft


@contextmanager
def output_folder(
    path: StrPath,
    *,
    marker: str,
    force: bool,
    inputs: Iterable[StrPath] = (),
    nests: bool = False,
    later: Sequence[str] = (),
) -> Iterator[Path]:
    """Yield an empty folder to fill. It takes the place of `path` only if the block finishes.

    An earlier folder is replaced only with `force`, and only if ldpt wrote the file `marker` in
    it, which shows that it is an output of the same kind. Files that ldpt did not write there
    move into the new folder. If the command goes on to write into the finished folder, `nests`
    says that it adds whole outputs, and `later` has the patterns of any other files.
    """
    if os.fspath(path) == STDOUT:
        raise SettingsError(
            "the output is a folder, so it cannot go to standard output", "Give -o a folder's name."
        )
    check_name(path)
    final = Path(path).resolve()
    protect_inputs(path, inputs)
    _protect_models(path, final)
    _check_movable(final)
    draft, old = _new_draft(final), final.with_name(f".{final.name}.old")
    own_files = partial(written_files, nests=nests, later=later)
    with _locked(path, final), removed_on_abort(draft):
        try:
            _retire(old, final, own_files)
            _check_replaceable(Path(path), marker, force)
            for leftover in final.parent.glob(f".{glob.escape(final.name)}.new-????????"):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.mkdir(
                0o700 if final.exists() or any(map(_is_of_private_model, inputs)) else 0o777
            )
            yield draft
            write_inventory(draft)
            if final.exists():
                _keep_access(final, draft)
                final.rename(old)
            draft.rename(final)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            _retire(old, final, own_files)


def _is_of_private_model(path: StrPath) -> bool:
    """Whether an input is of a model that others may not read. What is made of it is closed too."""
    folders = (Path(path), Path(path).parent)
    return any(os.path.isfile(f / MANIFEST) and not f.stat().st_mode & 0o077 for f in folders)  # noqa: PTH113


def _keep_access(old: Path, new: Path) -> None:
    """Give all in the folder `new`, and then that folder, the modes of their namesakes in `old`."""
    for path in (*new.rglob("*"), new):
        twin = old / path.relative_to(new)
        if twin.exists() and twin.is_dir() == path.is_dir() and not path.is_symlink():
            copy_access(twin, path)


def _new_draft(final: Path) -> Path:
    """The name is new each time: a killed run's Dask tasks may still write to the last one."""
    return final.with_name(f".{final.name}.new-{secrets.token_hex(4)}")


@contextmanager
def _locked(path: StrPath, final: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    file = final.with_name(f".{final.name}.lock")
    lock = FileLock(file, blocking=False)
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise LdptError(
            f"another run is writing {path}", "Wait for it, or choose another output."
        ) from None
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        raise LdptError(
            f"{path} cannot be written in {final.parent}: {error.strerror}",
            "Choose an output in a folder that you may write to.",
        ) from None
    try:
        with removed_on_abort(file):
            yield
    finally:
        file.unlink(missing_ok=True)
        lock.release()


def _protect_models(path: StrPath, real: Path) -> None:
    """Refuse a path that is a file of a model, a joint model or an export, or lies in a store."""
    for folder in real.parents:
        inside = real.relative_to(folder).as_posix()
        for marker in _MODEL_MARKERS:
            if inside in _EDITABLE or not os.path.isfile(folder / marker):  # noqa: PTH113
                continue
            own = written_files(folder)
            in_store = marker == MANIFEST and f"{inside}/".startswith("store/")
            if marker in own and (inside in own or in_store):
                raise LdptError(
                    f"writing {path} would damage the model {folder}", "Choose another output path."
                )


def _check_movable(folder: Path) -> None:
    if os.path.ismount(folder) or Path.cwd().is_relative_to(folder):
        kind = "a mount point" if os.path.ismount(folder) else "the working folder, or holds it"
        raise LdptError(
            f"the output {folder} is {kind}, so it cannot be replaced as a whole",
            "Name a new folder inside it, or run the command from outside it.",
        )


def _check_replaceable(folder: Path, marker: str, force: bool) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder.is_dir() and marker in written_files(folder)):
        raise LdptError(
            f"{folder} exists and was not written by this command, so it will not be replaced",
            "Choose a new or empty output folder.",
        )
    if not force:
        raise LdptError(f"{folder} exists", "Add --force to replace it, or choose another folder.")
    for inner, _, _ in os.walk(folder):
        if not (os.access(inner, os.W_OK) and Path(inner).stat().st_mode & 0o222):
            raise LdptError(
                f"{inner} is write-protected, so {folder} will not be replaced",
                f"Choose another output folder, or allow it: chmod -R u+w {folder}",
            )


def _retire(old: Path, final: Path, own_files: Callable[[Path], set[str]]) -> None:
    """Finish replacing `old` by `final`, wherever this run or a killed one stopped."""
    if not old.exists():
        return
    if not final.exists():  # the run stopped between its two renames
        old.rename(final)
        return
    written = own_files(old)
    folders = {str(parent) for name in written for parent in PurePosixPath(name).parents}
    foreign = sorted(_foreign(old, "", written, folders), key=lambda name: name.count("/"))
    if kept := [_moved(old / name, _new_place(old, final, name)) for name in foreign]:
        names = ", ".join(str(path.relative_to(final)) for path in kept[:5])
        more = f" and {len(kept) - 5} more" if len(kept) > 5 else ""
        log.warning("%s keeps what the earlier run had not written: %s%s.", final, names, more)
    # Under a draft's name, the next run deletes whatever a kill leaves of it.
    shutil.rmtree(old.rename(_new_draft(final)), ignore_errors=True)


def _foreign(root: Path, prefix: str, written: set[str], folders: set[str]) -> Iterator[str]:
    """The topmost files and folders below root/prefix that hold nothing written by ldpt."""
    for path in sorted((root / prefix).iterdir()):
        name, is_folder = prefix + path.name, path.is_dir() and not path.is_symlink()
        if is_folder and name in folders:
            yield from _foreign(root, f"{name}/", written, folders)
        elif is_folder or name not in written:
            yield name


def _new_place(old: Path, final: Path, name: str) -> Path:
    """The same path in `final`, unless it would block an inner output that is yet to be written."""
    for inner in map(str, reversed(PurePosixPath(name).parents)):
        if not (final / inner).exists() and written_files(old / inner):
            return final / f"{inner}.kept" / PurePosixPath(name).relative_to(inner)
    return final / name


def _moved(path: Path, place: Path) -> Path:
    """Move `path` to `place` or, if the new output has that name, to NAME.kept-1 and so on."""
    names = (place.with_name(f"{place.name}.kept-{n}") if n else place for n in count())
    place.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(next(name for name in names if not os.path.lexists(name)))
