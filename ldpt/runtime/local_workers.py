"""The threads that run a job's tasks on this machine."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class LocalWorkers:
    """A thread pool that knows how many of its tasks are `unfinished`.

    Hold `changed` to read that number, and wait on it for a task to end. While `failure` is set,
    `submit` raises it, so that an error in one thread's work stops the other threads' too.
    """

    def __init__(self, count: int) -> None:
        self._pool = ThreadPoolExecutor(count, thread_name_prefix="ldpt")
        self.changed, self.unfinished = threading.Condition(), 0
        self.failure: BaseException | None = None

    def submit(self, task: Callable[[T], R], item: T, /) -> Future[R]:
        if self.failure:
            raise self.failure
        with self.changed:
            future = self._pool.submit(task, item)
            self.unfinished += 1
        future.add_done_callback(self._finished)
        return future

    def close(self) -> None:
        """Drop the tasks that have not started, and wait for the others."""
        self._pool.shutdown(cancel_futures=True)

    def _finished(self, _future: Future[Any]) -> None:
        with self.changed:
            self.unfinished -= 1
            self.changed.notify_all()
