"""The folders in which ldpt keeps what it has computed from a user's text."""

import errno
import os
from pathlib import Path

from platformdirs import user_cache_path

from ldpt.runtime.files import private_folder


def cache_folder(name: str, *, create: bool = True) -> Path:
    """The cache of this name, closed to other users. OSError if there can be none."""
    try:  # on macOS, older releases of platformdirs ignore the variable
        given = os.environ.get("XDG_CACHE_HOME")
        root = Path(given, "ldpt").absolute() if given else user_cache_path("ldpt")
    except RuntimeError:
        root = Path()
    if not root.is_absolute():
        raise OSError(errno.ENOENT, "there is no home folder", "~")
    for folder in (root, root / name):
        if create or folder.exists():
            private_folder(folder)
    if create and not os.access(folder, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(folder))
    return folder
