"""Worker processes, for the tokeniser and the aligner: both hold Python's lock while they work.

A worker talks to its parent over two pipes and shares nothing else, so even `kill -9` leaves
nothing behind. The pools of multiprocessing and loky would leave semaphores and helper processes.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from ldpt.runtime.errors import LdptError
from ldpt.runtime.interrupts import die_with_parent, on_abort
from ldpt.runtime.jobs import Job
from ldpt.runtime.resources import Resources

# Ctrl-C reaches the whole process group, and is the parent's to act on.
_START = f"import signal; signal.signal(2, signal.SIG_IGN); import {__name__} as m; m.serve()"


@contextmanager
def in_processes(job: Job, *, worthwhile: bool) -> Iterator[Job]:
    """The same job with local processes as its workers, if the work repays their start.

    A cluster's workers are processes already.
    """
    if job.is_cluster or not worthwhile:
        yield job
        return
    workers = min(job.workers, Resources.of().threads)  # even one: Ctrl-C can end a process at once
    pool = _ProcessPool(workers)
    try:
        with on_abort(pool.kill):
            yield Job(job.folder, pool, workers)
    finally:
        pool.close()


class _ProcessPool:
    """An executor in which each thread hands its tasks to a process of its own."""

    def __init__(self, workers: int) -> None:
        self._threads = ThreadPoolExecutor(workers, thread_name_prefix="ldpt-process")
        self._processes: dict[int, subprocess.Popen[bytes]] = {}  # by thread
        self._lock, self._killed = threading.Lock(), False

    def submit(self, task: Callable[[Any], Any], item: Any, /) -> Future[Any]:
        return self._threads.submit(self._call, task, item)

    def kill(self) -> None:
        with self._lock:
            self._killed = True
            for process in self._processes.values():
                process.kill()

    def close(self) -> None:
        self.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes.values():
            with suppress(BrokenPipeError), process:  # closes its pipes, and waits for it
                pass

    def _call(self, task: Callable[[Any], Any], item: Any) -> Any:
        process = self._own_process()
        assert process.stdin and process.stdout
        try:
            pickle.dump((task, item), process.stdin)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise LdptError(
                f"a worker process ended with status {process.wait()}",
                "It may have run out of memory. Lower --threads.",
            ) from None
        if error:
            raise error
        return result

    def _own_process(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._killed:
                raise RuntimeError("the pool is closed")
            if (thread := threading.get_ident()) not in self._processes:
                self._processes[thread] = subprocess.Popen(
                    [sys.executable, "-P", "-c", _START],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(p or "." for p in sys.path)},
                )
            return self._processes[thread]


def serve() -> None:
    """The worker's loop: read a task from stdin, and write its result or its error to stdout."""
    die_with_parent()
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a library's prints must not mix with results
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # the parent is gone
        while True:
            task, item = pickle.load(sys.stdin.buffer)
            try:
                answer: tuple[Any, Exception | None] = task(item), None
            except Exception as error:
                error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                answer = None, error
            pickle.dump(answer, results)
            results.flush()
    os._exit(0)
