"""The cost of each stage of an ldpt command, which runs in a process of its own."""

import json
import logging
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

_POLL_SECONDS = 0.05


def staged_cost(arguments: Sequence[str | Path], folder: Path) -> tuple[Cost, dict[str, Cost]]:
    """Run `ldpt ARGUMENTS`, which writes in `folder`: the whole cost, and that of each stage."""
    with tempfile.NamedTemporaryFile("r") as report:
        whole = cost([sys.executable, __file__, report.name, folder, *arguments], folder)
        return whole, {name: Cost(*figures) for name, figures in json.load(report).items()}


def print_costs(title: str, whole: Cost, stages: dict[str, Cost]) -> None:
    print(f"\n{title}\n{'':<28} {'seconds':>8} {'CPU s':>8} {'memory GiB':>11} {'disk GB':>8}")
    for name, c in (*stages.items(), ("all, with start-up", whole)):
        figures = f"{c.seconds:8.1f} {c.cpu_seconds:8.1f} {c.memory / 2**30:11.2f}"
        print(f"  {name:<26} {figures} {c.disk / 1e9:8.2f}", flush=True)


class _Watch(logging.Handler):
    """Follows the outermost steps that `Job.timed` logs."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.stages: dict[str, list[float]] = {}
        self._folder, self._disk = folder, shutil.disk_usage(folder).used
        self._step: str | None = None
        threading.Thread(target=self._sample, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        step, seconds = getattr(record, "step", None), getattr(record, "seconds", None)
        if step and self._step is None:
            self.stages.setdefault(step, [0, 0, 0, 0])[1] -= time.process_time()
            self._step = step
        elif step and step == self._step and seconds is not None:
            self.stages[step][0] += seconds
            self.stages[step][1] += time.process_time()
            self._step = None

    def _sample(self) -> None:
        process = psutil.Process()
        while True:
            if figures := self.stages.get(self._step or ""):
                figures[2] = max(figures[2], process.memory_info().rss)
                figures[3] = max(figures[3], shutil.disk_usage(self._folder).used - self._disk)
            time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    report, folder, name, *arguments = sys.argv[1:]
    watch, log = _Watch(Path(folder)), logging.getLogger("ldpt")
    log.addHandler(watch)
    log.setLevel(logging.DEBUG)
    import_module(f"ldpt.commands.{name}").command.main(arguments, standalone_mode=False)
    Path(report).write_text(json.dumps(watch.stages))
