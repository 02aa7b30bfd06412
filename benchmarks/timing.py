"""What a command costs: time, memory and disk."""

import math
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

_POLL_SECONDS = 0.25  # more often would take time from the command


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    cpu_seconds: float
    memory: int  # the peak resident bytes of the largest process, mapped files included
    disk: int  # the most bytes by which the disk filled
    serial_seconds: float = math.nan  # the CPU time of the main thread, which no worker can share


def cost(command: Sequence[str | Path], folder: Path = Path()) -> Cost:
    """Run a command that writes to the disk of `folder`. Its output is shown only if it fails."""
    before = most = shutil.disk_usage(folder).used
    with tempfile.TemporaryFile("w+") as said:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=said)
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(os.wait4, process.pid, 0)
            while not wait([waiting], _POLL_SECONDS).done:
                most = max(most, shutil.disk_usage(folder).used)
        ended = waiting.result()
        seconds, usage = time.perf_counter() - started, ended[2]
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        if process.returncode:
            said.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{said.read()[-3000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss << 10, most - before)
