"""What `--timings` gives for an ldpt command, with each stage's memory and disk."""

import json
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import psutil
from timing import Cost, cost

from ldpt.runtime.timings import Timings, recorded_timings

_POLL_SECONDS = 0.05


def staged_cost(arguments: Sequence[str | Path], folder: Path) -> tuple[Cost, dict[str, Cost]]:
    """Run `ldpt ARGUMENTS`, which writes in `folder`: the whole cost, and that of each stage."""
    with tempfile.NamedTemporaryFile("r") as report:
        whole = cost([sys.executable, __file__, report.name, folder, *arguments], folder)
        return whole, {name: Cost(*figures) for name, figures in json.load(report).items()}


def print_costs(title: str, whole: Cost, stages: dict[str, Cost]) -> None:
    print(f"\n{title}\n{'':<40} {'seconds':>8} {'CPU s':>8} {'memory GiB':>11} {'disk GB':>8}")
    for name, c in (*stages.items(), ("all, with start-up", whole)):
        figures = f"{c.seconds:8.1f} {c.cpu_seconds:8.1f} {c.memory / 2**30:11.2f}"
        print(f"  {name:<38} {figures} {c.disk / 1e9:8.2f}", flush=True)


def _sample(timings: Timings, folder: Path, peaks: dict[str, list[int]]) -> None:
    """Keep the most memory and disk that each outermost stage has used."""
    process, disk = psutil.Process(), shutil.disk_usage(folder).used
    while True:
        for stage in timings.running[:1]:
            now = process.memory_info().rss, shutil.disk_usage(folder).used - disk
            peaks[stage[0]] = list(map(max, peaks.get(stage[0], now), now))
        time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    report, folder, name, *arguments = sys.argv[1:]
    peaks: dict[str, list[int]] = {}
    with recorded_timings() as timings:
        threading.Thread(target=_sample, args=(timings, Path(folder), peaks), daemon=True).start()
        import_module(f"ldpt.commands.{name}").command.main(arguments, standalone_mode=False)
    outermost = {key[0]: seconds for key, seconds in timings.stages.items() if len(key) == 1}
    figures = {stage: [*seconds, *peaks.get(stage, (0, 0))] for stage, seconds in outermost.items()}
    Path(report).write_text(json.dumps(figures))
