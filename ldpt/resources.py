"""How much of the machine a command may use."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ldpt.errors import SettingsError
from ldpt.files import StrPath

MIN_MEMORY = 1 << 30
_SIZE = re.compile(r"(\d+(?:\.\d+)?) *([kmgt])i?b?", re.IGNORECASE)
_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True, slots=True)
class Resources:
    """None of these changes a result: they decide only where and how fast it is computed."""

    threads: int
    memory: int  # bytes
    tmp_dir: Path | None  # None: beside the output
    scheduler: str | None  # a Dask scheduler's address

    @classmethod
    def of(
        cls,
        threads: int | None = None,
        memory: int | str | None = None,
        tmp_dir: StrPath | None = None,
        scheduler: str | None = None,
    ) -> "Resources":
        """Check the user's options, and fill in the missing ones from the machine."""
        if threads is not None and threads < 1:
            raise SettingsError(f"--threads must be at least 1, not {threads}")
        return cls(
            threads or _cores(),
            _usable_memory() if memory is None else _parse_memory(memory),
            None if tmp_dir is None else Path(tmp_dir).resolve(),
            scheduler,
        )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _usable_memory() -> int:
    """Half of the machine's memory, or of the container's."""
    import psutil

    total = int(psutil.virtual_memory().total)
    if _CGROUP_LIMIT.exists() and (limit := _CGROUP_LIMIT.read_text().strip()).isdigit():
        total = min(total, int(limit))
    return max(total // 2, MIN_MEMORY)


def _parse_memory(memory: int | str) -> int:
    if isinstance(memory, str):
        match = _SIZE.fullmatch(memory.strip())
        if not match:
            raise SettingsError(
                f"--memory cannot be {memory!r}", "Give a size with its unit, such as 1500M or 8G."
            )
        memory = int(float(match[1]) * 1024 ** ("kmgt".index(match[2].lower()) + 1))
    if memory < MIN_MEMORY:
        raise SettingsError("--memory must be at least 1G")
    return memory
