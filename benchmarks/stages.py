"""What `--timings` gives for an ldpt command, with each stage's memory and disk."""

import json
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import psutil
from timing import Cost, cost

from ldpt.cli import main
from ldpt.runtime.timings import Timings, recorded_timings

_POLL_SECONDS = 0.1


def staged_cost(arguments: Sequence[str | Path], folder: Path) -> tuple[Cost, dict[str, Cost]]:
    """Run `ldpt ARGUMENTS`, which writes in `folder`: the whole cost, and that of each stage."""
    with tempfile.NamedTemporaryFile("r") as report:
        whole = cost([sys.executable, __file__, report.name, folder, *arguments], folder)
        serial, stages = json.load(report)
    return replace(whole, serial_seconds=serial), {name: Cost(*own) for name, own in stages.items()}


def print_costs(title: str, whole: Cost, stages: dict[str, Cost]) -> None:
    print(f"\n{title}\n{'':<40}  seconds    CPU s serial s  memory GiB  disk GB")
    for name, c in (*stages.items(), ("all, with start-up", whole)):
        seconds = f"{c.seconds:8.1f} {c.cpu_seconds:8.1f} {c.serial_seconds:8.1f}"
        print(f"  {name:<38} {seconds} {c.memory / 2**30:11.2f} {c.disk / 1e9:8.2f}", flush=True)


def _sample(timings: Timings, folder: Path, peaks: dict[str, list[int]]) -> None:
    """Keep the most memory and disk that each outermost stage has used."""
    process, disk = psutil.Process(), shutil.disk_usage(folder).used
    while True:
        for stage in timings.running[:1]:
            now = process.memory_info().rss, shutil.disk_usage(folder).used - disk
            peaks[stage[0]] = list(map(max, peaks.get(stage[0], now), now))
        time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    report, folder = sys.argv.pop(1), sys.argv.pop(1)
    peaks: dict[str, list[int]] = {}
    with recorded_timings() as timings:
        threading.Thread(target=_sample, args=(timings, Path(folder), peaks), daemon=True).start()
        main(standalone_mode=False)
    outermost = {key[0]: seconds for key, seconds in timings.stages.items() if len(key) == 1}
    figures = {
        stage: [wall, cpu, *peaks.get(stage, (0, 0)), serial]
        for stage, (wall, cpu, serial) in outermost.items()
    }
    Path(report).write_text(json.dumps([time.thread_time(), figures]))
