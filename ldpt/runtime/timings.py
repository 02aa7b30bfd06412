"""The wall and CPU time of each stage of a run, which `--timings` prints."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SHORTEST = 0.05  # seconds; a shorter step inside a stage gets no row
_recorders: list["Timings"] = []


class Timings:
    """Seconds by stage. A stage's key is its name, after those of the stages that hold it."""

    def __init__(self) -> None:
        self.stages: dict[tuple[str, ...], list[float]] = {}  # seconds, as `_clocks` has them
        self.running: list[tuple[str, ...]] = []  # the outermost first
        self.side_work: list[tuple[str, float]] = []  # CPU seconds, which the stages include
        self._start = _clocks()

    def table(self) -> str:
        """A row for each stage, the time outside all stages, and the total so far."""
        total = [now - start for now, start in zip(_clocks(), self._start, strict=True)]
        outer = [figures for key, figures in self.stages.items() if len(key) == 1]
        rest = [max(total[k] - sum(figures[k] for figures in outer), 0) for k in range(3)]
        rows = [*self._rows(()), ("start-up and other", rest), ("total", total)]
        width = max(len(name) for name, _ in rows)
        lines = [f"{'Stage':<{width}} {'wall s':>9} {'CPU s':>9} {'cores':>6}"]
        for name, (wall, cpu, _) in rows:
            cores = f"{cpu / wall:.1f}" if wall >= _SHORTEST else "-"
            lines.append(f"{name:<{width}} {wall:9.2f} {cpu:9.2f} {cores:>6}")
        lines += [f"Meanwhile, {cpu:.2f} CPU s went to {name}." for name, cpu in self.side_work]
        return "\n".join(lines)

    def _rows(self, parent: tuple[str, ...]) -> Iterator[tuple[str, list[float]]]:
        for key, figures in self.stages.items():
            if key[:-1] == parent and (not parent or figures[0] >= _SHORTEST):
                yield "  " * len(parent) + key[-1], figures
                yield from self._rows(key)


@contextmanager
def recorded_timings() -> Iterator[Timings]:
    """Record every stage that the main thread runs during this block, unless that is being done."""
    if _recorders:
        yield _recorders[-1]
        return
    _recorders.append(Timings())
    try:
        yield _recorders[-1]
    finally:
        _recorders.pop()


@contextmanager
def timed_stage(name: str) -> Iterator[None]:
    """Add this block's time to the stage `name`, if timings are being recorded."""
    if not _recorders or threading.current_thread() is not threading.main_thread():
        yield
        return
    timings, start = _recorders[-1], _clocks()
    key = (*(timings.running[-1] if timings.running else ()), name)
    figures = timings.stages.setdefault(key, [0.0, 0.0, 0.0])
    timings.running.append(key)
    try:
        yield
    finally:
        timings.running.remove(key)  # not always the last: a generator's stage can end late
        for k, now in enumerate(_clocks()):
            figures[k] += now - start[k]


def stage_seconds() -> dict[str, float]:
    """The wall time so far of each outermost stage, if timings are being recorded."""
    stages = _recorders[-1].stages.items() if _recorders else ()
    return {key[0]: round(figures[0], 1) for key, figures in stages if len(key) == 1}


def note_side_work(name: str, cpu: float) -> None:
    """Record the CPU seconds of work that ran beside the stages, if timings are being recorded."""
    if _recorders:
        _recorders[-1].side_work.append((name, cpu))


def _clocks() -> tuple[float, float, float]:
    """The wall time; the CPU time of all threads and ended children; and that of this thread."""
    times = os.times()
    cpu = time.process_time() + times.children_user + times.children_system
    return time.perf_counter(), cpu, time.thread_time()
