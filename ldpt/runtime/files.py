"""Paths, and operations on whole files: finding, joining, hashing and writing them atomically."""

import hashlib
import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ldpt.runtime.errors import LdptError

StrPath = str | os.PathLike[str]
Paths = StrPath | Sequence[StrPath]

COMPRESSED = (".gz", ".xz", ".bz2", ".zst")


def as_paths(paths: Paths) -> tuple[str, ...]:
    """Turn one path or a sequence of paths into a tuple of strings."""
    several: Sequence[StrPath] = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(os.fspath(path) for path in several)


def find_file(path: StrPath) -> Path | None:
    """Find the file `path`, or else a compressed form such as `path`.gz, or else return None."""
    candidates = (Path(f"{os.fspath(path)}{suffix}") for suffix in ("", *COMPRESSED))
    return next((file for file in candidates if file.exists() and not file.is_dir()), None)


def gzip_member(data: bytes | memoryview, *, tight: bool = False) -> bytes:
    """Compress to one gzip member without a time stamp. Members joined are a valid .gz file.

    With `tight`, a table comes out a seventh smaller, and takes three times as long.
    """
    if tight:
        from zlib_ng import zlib_ng

        return zlib_ng.compress(data, 3, wbits=31)
    from isal import isal_zlib

    # ISA-L's fast loop must not see the first bytes: its output would then depend on addresses.
    stream, view = isal_zlib.compressobj(1, wbits=31), memoryview(data)
    head = stream.compress(view[:16]) + stream.flush(isal_zlib.Z_SYNC_FLUSH)
    return b"".join((head, stream.compress(view[16:]), stream.flush()))


def join_files(parts: Iterable[Path], output: Path) -> None:
    """Concatenate the files `parts` into `output`."""
    with output.open("wb") as sink:
        for part in parts:
            with part.open("rb") as source:
                shutil.copyfileobj(source, sink, 1 << 20)


def checksum(path: StrPath) -> str:
    """The SHA-256 of a file as it lies on disk."""
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def stamps(paths: Iterable[Path]) -> list[tuple[str, int, int, int]]:
    """A cheap description of files that changes whenever one of them does."""
    stats = {str(path.resolve()): path.stat() for path in paths}
    return [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items()]


def private_folder(folder: Path) -> Path:
    """Make the folder if need be, and close it to other users."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)
    return folder


def copy_access(old: Path, new: Path) -> None:
    """Give `new` the mode, the group and, if this user may, the owner of `old`."""
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError):
            os.chown(new, owner, group)
    if new.stat().st_gid != status.st_gid:  # another group gets no more than everyone has
        mode &= ~0o070 | (mode & 0o007) << 3
    with suppress(PermissionError):  # a file system without modes
        new.chmod(mode)


@contextmanager
def atomic_file(path: StrPath, *, private: bool = False) -> Iterator[Path]:
    """Yield a path to write. It takes the place of `path` only if the block finishes.

    A file that is replaced keeps its mode, and a symbolic link to it stays one. A new file that is
    `private` is closed to other users.
    """
    final = Path(path)
    if final.is_symlink():
        final = Path(os.path.realpath(final))
    if (replaces := final.exists()) and not final.is_file():
        raise LdptError(f"{path} is not a regular file", "Give the path of a file to write.")
    final.parent.mkdir(parents=True, exist_ok=True)
    draft = final.with_name(f".{secrets.token_hex(4)}.{final.name}")  # keeps the suffix
    try:
        if replaces or private:
            draft.touch(0o600)
        yield draft
        if replaces:
            with suppress(FileNotFoundError):
                copy_access(final, draft)
        draft.replace(final)
    finally:
        draft.unlink(missing_ok=True)
