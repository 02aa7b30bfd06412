"""Work on the side, whose tasks take the workers that a job's serial steps leave idle."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from ldpt.runtime.jobs import TASK_MEMORY, Job
from ldpt.runtime.local_workers import LocalWorkers
from ldpt.runtime.progress import bar
from ldpt.runtime.timings import note_side_work

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def meanwhile(job: Job, name: str, work: Callable[[Job], R]) -> Iterator[Future[R]]:
    """Do `work` beside the block. When the block has ended, the future has its result.

    `work` must use the job that it is handed, and no scratch folder that the block uses. With one
    worker, or on a cluster, it follows the block.
    """
    if job.workers == 1 or not isinstance(job.executor, LocalWorkers):
        yield (result := Future[R]())
        result.set_result(work(job))
        return

    side = _IdleWorkers(job.executor, job.workers)
    own = job.on(side)
    own.memory -= (job.workers - 1) * TASK_MEMORY  # for the block's tasks
    with ThreadPoolExecutor(1, thread_name_prefix="ldpt-side") as thread:
        try:
            yield (result := thread.submit(side.timed, work, own))
            own.memory = job.memory
            side.stop_yielding()
            with bar(f"Finishing {name}"):
                wait([result])
            result.result()
        finally:
            side.cancelled = True
            side.stop_yielding()
    note_side_work(name, sum(side.cpu_seconds))


class _IdleWorkers:
    """An executor that holds each task back until a worker has nothing else to do."""

    def __init__(self, workers: LocalWorkers, count: int) -> None:
        self._workers, self._count, self._yielding = workers, count, True
        self._running: list[Future[Any]] = []
        self.cancelled, self.cpu_seconds = False, list[float]()

    def submit(self, task: Callable[[T], R], item: T, /) -> Future[R]:
        with self._workers.changed:
            self._workers.changed.wait_for(self._may_start)
            future = self._workers.submit(partial(self.timed, task), item)
            self._running = [*(other for other in self._running if not other.done()), future]
        return future

    def stop_yielding(self) -> None:
        with self._workers.changed:
            self._yielding = False
            self._workers.changed.notify_all()

    def timed(self, task: Callable[[T], R], item: T) -> R:
        if self.cancelled:
            raise CancelledError
        started = time.thread_time()
        result = task(item)
        self.cpu_seconds.append(time.thread_time() - started)
        return result

    def _may_start(self) -> bool:
        own = sum(not future.done() for future in self._running) + 1  # and the block's own thread
        return not self._yielding or max(own, self._workers.unfinished) < self._count
