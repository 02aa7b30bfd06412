"""Running pure tasks on threads or on a Dask cluster, in stages that survive a killed run."""

import errno
import hashlib
import json
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ldpt import __version__
from ldpt.errors import LdptError, needs_extra
from ldpt.files import StrPath, atomic_file
from ldpt.progress import bar, log
from ldpt.resources import Resources

T = TypeVar("T")
R = TypeVar("R")

TASK_MEMORY = 400 << 20  # what one task may hold; the size of shards and partitions follows it
_PROCESS_MEMORY = 600 << 20  # the interpreter, its libraries and the compiled kernels


class Job:
    """A scratch folder and the workers that share it.

    A task is a top-level function (or a `functools.partial` of one) of small arguments such as
    paths. It must give the same files if it is run twice, and write them with `atomic_file`.
    """

    def __init__(self, folder: Path, executor: Executor, workers: int) -> None:
        self.folder = folder
        self.workers = workers
        self._executor = executor

    def map(self, label: str, task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield the results in the order of `items`, which is read only a little ahead."""
        pending: deque[Future[R]] = deque()
        with bar(label, len(items) if isinstance(items, list | range | tuple) else None) as advance:
            try:
                for item in items:
                    pending.append(self._executor.submit(task, item))
                    if len(pending) > 2 * self.workers:
                        yield pending.popleft().result()
                        advance(1)
                while pending:
                    yield pending.popleft().result()
                    advance(1)
            finally:
                for future in pending:
                    future.cancel()

    def run(self, label: str, task: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Run all tasks to their end."""
        return list(self.map(label, task, items))

    def stage(self, name: str, work: Callable[[Path], R]) -> R:
        """Call `work` with the empty folder `self.folder / name`, unless a killed run finished it.

        The result is kept as JSON, and comes back as JSON gives it (a tuple as a list).
        """
        done = self.folder / f"{name}.done"
        if done.exists():
            log.info("Resuming: stage %s is already finished.", name)
        else:
            with self.timed(name):
                result = json.dumps(work(self.fresh_folder(name)))
            with atomic_file(done) as draft:
                draft.write_text(result)
        return json.loads(done.read_text())

    def fresh_folder(self, name: str) -> Path:
        """The scratch folder `name`, emptied."""
        self.discard(name)
        (self.folder / name).mkdir(parents=True)
        return self.folder / name

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        """Log the start and the end of a step, for benchmarks and for those who debug."""
        log.debug("Starting %s.", name, extra={"step": name, "seconds": None})
        started = time.perf_counter()
        yield
        seconds = time.perf_counter() - started
        log.debug("Finished %s in %.2f s.", name, seconds, extra={"step": name, "seconds": seconds})

    def discard(self, name: str) -> None:
        """Free the disk of a stage whose every reader has finished."""
        shutil.rmtree(self.folder / name, ignore_errors=True)

    def expect(self, fingerprint: Any) -> None:
        """Forget a killed run's stages unless it had this description of inputs and settings."""
        text = json.dumps([__version__, fingerprint], sort_keys=True, default=str)
        file = self.folder / "fingerprint.json"
        if file.exists() and file.read_text() == text:
            return
        if file.exists():
            log.info("The inputs or settings differ from the interrupted run's: starting afresh.")
        for done in self.folder.glob("*.done"):
            done.unlink()
        with atomic_file(file) as draft:
            draft.write_text(text)


@contextmanager
def start_job(output: StrPath, resources: Resources) -> Iterator[Job]:
    """The job that works towards `output`. Enter it while holding the lock on that output.

    A job that called `expect` keeps its scratch folder if it is interrupted, for the next run.
    """
    from threadpoolctl import threadpool_limits

    final = Path(output).resolve()
    digest = hashlib.sha256(bytes(final)).hexdigest()[:8]
    folder = (resources.tmp_dir or final.parent) / f".{final.name}.{digest}.work"
    resumable = folder / "fingerprint.json"
    if not resumable.exists():
        shutil.rmtree(folder, ignore_errors=True)
    keep = False
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            # A threaded BLAS adds in an order that depends on the machine.
            stack.enter_context(threadpool_limits(1, user_api="blas"))
            yield Job(folder, *_executor(resources, folder, stack))
    except KeyboardInterrupt:
        keep = resumable.exists()
        raise
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        places = " or ".join(sorted({str(folder.parent), str(final.parent)}))
        raise LdptError(
            f"the disk is full in {places}",
            "Free some space, or move the scratch files with --tmp-dir or the output with -o.",
        ) from None
    finally:
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)


def _executor(resources: Resources, folder: Path, stack: ExitStack) -> tuple[Executor, int]:
    if resources.scheduler is None:
        workers = max(
            1, min(resources.threads, (resources.memory - _PROCESS_MEMORY) // TASK_MEMORY)
        )
        pool = ThreadPoolExecutor(workers, thread_name_prefix="ldpt")
        stack.callback(pool.shutdown, cancel_futures=True)
        return pool, workers

    with needs_extra("cluster", "--scheduler"):
        import distributed
    try:
        client = stack.enter_context(distributed.Client(resources.scheduler, set_as_default=False))
    except (OSError, ValueError):
        raise LdptError(
            f"no Dask scheduler answers at {resources.scheduler}",
            "Start one with `dask scheduler`, and give the address that it prints.",
        ) from None
    if not client.nthreads():
        log.info("Waiting for a Dask worker to join %s.", resources.scheduler)
        client.wait_for_workers(1)
    if not all(client.run(folder.is_dir).values()):
        raise LdptError(
            f"some Dask workers cannot see {folder.parent}",
            "Put --tmp-dir and the output in folders that all workers share under the same path.",
        )
    return client.get_executor(pure=False), sum(client.nthreads().values())
