"""Comparing what a run will write with the free space, before the work starts."""

import shutil
from pathlib import Path

from ldpt.runtime.errors import LdptError
from ldpt.runtime.progress import log

_WORTH_SAYING = 1e9
_HOPELESS = 3  # times the free space; repetitive text can need much less than its estimate
_FIX = "Free some space, or move the scratch files with --tmp-dir or the output with -o."


def check_free_disk(*needs: tuple[Path, float]) -> None:
    """Warn if a disk lacks the bytes that its folders need, and stop if it is far short."""
    disks: dict[int, list[tuple[Path, float]]] = {}
    for folder, size in needs:
        disks.setdefault(folder.stat().st_dev, []).append((folder, size))
    for own in disks.values():
        place, need = own[0][0], sum(size for _, size in own)
        free = shutil.disk_usage(place).free
        figures = f"about {need / 1e9:.3g} GB in {place}, where {free / 1e9:.3g} GB are free"
        if need > _HOPELESS * free:
            raise LdptError(f"the run would need {figures}", _FIX)
        if need > free:
            log.warning("The run may need %s. %s", figures, _FIX)
        elif need > _WORTH_SAYING:
            log.info("The run will need %s.", figures)
