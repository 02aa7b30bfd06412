"""Work on the side, whose tasks take the workers that a job's serial steps leave idle."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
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
def meanwhile(
    job: Job, name: str, work: Callable[[Job], R], *, in_turn: bool = False
) -> Iterator[Future[R]]:
    """Do `work` beside the block. When the block has ended, the future has its result.

    `work` must use the job that it is handed, and no scratch folder that the block uses. With one
    worker, on a cluster or with `in_turn`, it runs before the block.
    """
    workers = job.executor
    if in_turn or job.workers == 1 or not isinstance(workers, LocalWorkers):
        (result := Future[R]()).set_result(work(job))
        yield result
        return

    idle = _IdleWorkers(workers, job.workers)
    side_job = job.on(idle)
    side_job.memory -= (job.workers - 1) * TASK_MEMORY  # for the block's tasks
    thread = ThreadPoolExecutor(1, thread_name_prefix="ldpt-side")
    result = thread.submit(idle.timed, work, side_job)
    result.add_done_callback(idle.pass_on_failure)
    try:
        yield result
        side_job.memory = job.memory
        idle.stop_waiting()
        with bar(f"Finishing {name}"):
            result.result()
    finally:
        idle.cancelled = True
        idle.stop_waiting()
        thread.shutdown()
        workers.failure = None
    note_side_work(name, sum(idle.cpu_seconds))


class _IdleWorkers:
    """An executor that holds each task back until a worker has nothing else to do."""

    def __init__(self, workers: LocalWorkers, count: int) -> None:
        self._workers, self._count, self._waits = workers, count, True
        self._running: list[Future[Any]] = []
        self.cancelled, self.cpu_seconds = False, list[float]()

    def submit(self, task: Callable[[T], R], item: T, /) -> Future[R]:
        with self._workers.changed:
            self._workers.changed.wait_for(lambda: not self._waits or self._has_room())
            if self.cancelled:
                raise CancelledError
            future = self._workers.submit(partial(self.timed, task), item)
            self._running = [*(other for other in self._running if not other.done()), future]
        return future

    def stop_waiting(self) -> None:
        """From now on, pass each task on at once."""
        with self._workers.changed:
            self._waits = False
            self._workers.changed.notify_all()

    def timed(self, task: Callable[[T], R], item: T) -> R:
        """Call the task, and add its CPU time to `cpu_seconds`."""
        started = time.thread_time()
        result = task(item)
        self.cpu_seconds.append(time.thread_time() - started)
        return result

    def pass_on_failure(self, work: Future[Any]) -> None:
        if not self.cancelled and work.exception():
            self._workers.failure = work.exception()

    def _has_room(self) -> bool:
        """Whether a worker is idle, and one more task would leave a core to the block's thread."""
        running = sum(not future.done() for future in self._running)
        return self._workers.unfinished < self._count and running + 1 < self._count
