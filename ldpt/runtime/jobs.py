"""Running pure tasks on threads or on a Dask cluster, in stages that survive a killed run."""

import hashlib
import json
import math
import secrets
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

from ldpt import __version__
from ldpt.runtime.address_space import return_freed_memory
from ldpt.runtime.errors import ClusterError, LdptError, SettingsError, is_disk_full
from ldpt.runtime.files import StrPath, atomic_file, private_folder
from ldpt.runtime.interrupts import allow_interrupts, on_abort
from ldpt.runtime.local_workers import LocalWorkers
from ldpt.runtime.progress import bar, log
from ldpt.runtime.resources import Resources
from ldpt.runtime.timings import timed_stage

T = TypeVar("T")
R = TypeVar("R")

TASK_MEMORY = 400 << 20  # what one task may hold; the size of shards and partitions follows it
_PROCESS_MEMORY = 600 << 20  # the interpreter, its libraries and the compiled kernels
_SCRATCH_FORMAT = 3  # raise it when the files of a resumable stage change
_ONCE = "once"  # the subfolder of a job that cannot be resumed
_TRASH = ".discarded-"  # starts the name of a folder that is being deleted


class Executor(Protocol):
    """What a job needs of its workers."""

    def submit(self, task: Callable[[T], R], item: T, /) -> Future[R]: ...


class Job:
    """A scratch folder and the workers that share it.

    A task is a top-level function (or a `functools.partial` of one) of small arguments such as
    paths. It must give the same files if it is run twice, and write them with `atomic_file`.
    """

    def __init__(
        self,
        folder: Path,
        executor: Executor,
        workers: int | Callable[[], int],
        memory: float = math.inf,
    ) -> None:
        self.folder = folder
        self.executor, self._workers, self.memory = executor, workers, memory

    @property
    def workers(self) -> int:
        """How many tasks run at once. On a cluster this changes as workers come and go."""
        return self._workers if isinstance(self._workers, int) else self._workers()

    @property
    def is_cluster(self) -> bool:
        """Whether the workers are Dask's."""
        return not isinstance(self._workers, int)

    def map(self, label: str, task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield the results in the order of `items`, which is read only a little ahead."""
        allow_interrupts()
        pending: deque[Future[R]] = deque()
        ahead = 2 * self.workers
        with bar(label, len(items) if isinstance(items, list | range | tuple) else None) as advance:
            try:
                for item in items:
                    pending.append(self.executor.submit(task, item))
                    if len(pending) > ahead:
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
        if not done.exists():
            with self.timed(name):
                result = json.dumps(work(self.fresh_folder(name)))
            with atomic_file(done) as draft:
                draft.write_text(result)
        return json.loads(done.read_text())

    @property
    def spare_memory(self) -> float:
        """The bytes that `--memory` leaves for the tasks that run at once."""
        return self.memory - _PROCESS_MEMORY

    def require_memory(self, size: int, purpose: str) -> None:
        """Refuse work that must keep `size` bytes in this process, if `--memory` has no room."""
        if (needed := size + _PROCESS_MEMORY) > self.memory:
            raise LdptError(
                f"{purpose} does not fit in {self.memory / 2**30:.3g}G of memory",
                f"Give --memory {math.ceil(needed / 2**30)}G or more.",
            )

    def within(self, name: str) -> "Job":
        """The same workers in the subfolder `name`, for stages that a run needs more than once."""
        (self.folder / name).mkdir(exist_ok=True)
        return Job(self.folder / name, self.executor, self._workers, self.memory)

    def on(self, executor: Executor) -> "Job":
        """The same job, with its tasks going through another executor."""
        return Job(self.folder, executor, self._workers, self.memory)

    def fresh_folder(self, name: str) -> Path:
        """The scratch folder `name`, emptied."""
        self.discard(name)
        (self.folder / name).mkdir(parents=True)
        return self.folder / name

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        """Time a step for `--timings`, and log its start and its end for those who debug."""
        log.debug("Starting %s.", name, extra={"step": name, "seconds": None})
        started = time.perf_counter()
        with timed_stage(name):
            yield
            return_freed_memory()
        seconds = time.perf_counter() - started
        log.debug("Finished %s in %.2f s.", name, seconds, extra={"step": name, "seconds": seconds})

    def discard(self, name: str) -> None:
        """Free the disk of a stage whose every reader has finished, without waiting for that."""
        if (folder := self.folder / name).exists():
            trash = folder.rename(self.folder / f"{_TRASH}{secrets.token_hex(4)}")
            threading.Thread(target=_delete, args=(trash,), name="ldpt-delete").start()

    def forget(self, *stages: str) -> None:
        """Have a resumed run repeat these stages, whose files are about to go."""
        for name in stages:
            (self.folder / f"{name}.done").unlink(missing_ok=True)

    def expect(self, fingerprint: Any) -> None:
        """Make the job resumable by a run with this description of inputs and settings.

        Call it before any work: it moves `folder` to a place that only such runs use.
        """
        text = json.dumps([__version__, _SCRATCH_FORMAT, fingerprint], sort_keys=True, default=str)
        root, name = self.folder.parent, hashlib.sha256(text.encode()).hexdigest()[:16]
        for other in _resumable(root):
            if other.name != name:
                log.info("The inputs or settings differ from the last run's: starting afresh.")
                _delete(other)
        self.folder = root / name
        self.folder.mkdir(exist_ok=True)
        for trash in (*self.folder.glob(f"{_TRASH}*"), *self.folder.glob(f"*/{_TRASH}*")):
            _delete(trash)
        if done := sorted(self.folder.glob("*.done"), key=lambda file: file.stat().st_mtime_ns):
            log.info("Resuming after these stages: %s.", ", ".join(file.stem for file in done))


def _delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _resumable(root: Path) -> list[Path]:
    return [path for path in root.iterdir() if path.is_dir() and path.name != _ONCE]


@contextmanager
def start_job(output: StrPath, resources: Resources) -> Iterator[Job]:
    """The job that works towards `output`. Enter it while holding the lock on that output.

    A job that called `expect` keeps its finished stages if it is stopped from outside.
    """
    from threadpoolctl import threadpool_limits

    final = Path(output).resolve()
    if resources.tmp_dir and resources.tmp_dir.is_relative_to(final):
        raise SettingsError(
            f"--tmp-dir lies inside the output {output}", "Choose a folder outside it."
        )
    digest = hashlib.sha256(bytes(final)).hexdigest()[:8]
    root = (resources.tmp_dir or final.parent) / f".{final.name}.{digest}.work"
    _delete(root / _ONCE)
    stopped = False

    @cache  # both the main thread and the watchdog may call it
    def clear_away(*, stopped: bool) -> None:
        if stopped and any(root.glob("*/*.done")) and _resumable(root):
            log.warning("The same command will resume this run. If not, delete %s.", root)
        else:
            _delete(root)

    try:
        (private_folder(root) / _ONCE).mkdir(exist_ok=True)
        with ExitStack() as stack:
            stack.enter_context(on_abort(partial(clear_away, stopped=True)))
            # A threaded BLAS adds in an order that depends on the machine.
            stack.enter_context(threadpool_limits(1, user_api="blas"))
            job = Job(root / _ONCE, *_executor(resources, root, final, stack), resources.memory)
            yield job
            if job.folder != root / _ONCE:  # half deleted, it must not be resumed
                _delete(root / _ONCE)
                job.folder.rename(root / _ONCE)
            if not job.is_cluster:  # each worker takes the files that the others have not reached
                wait([job.executor.submit(_delete, root / _ONCE) for _ in range(job.workers)])
    except (KeyboardInterrupt, SystemExit, MemoryError, ClusterError):
        stopped = True
        raise
    except Exception as error:
        if not is_disk_full(error):
            raise
        places = " or ".join(sorted({str(root.parent), str(final.parent)}))
        raise LdptError(
            f"the disk is full in {places}",
            "Free some space, or move the scratch files with --tmp-dir or the output with -o.",
        ) from None
    finally:
        clear_away(stopped=stopped)


def _executor(
    resources: Resources, root: Path, final: Path, stack: ExitStack
) -> tuple[Executor, int | Callable[[], int]]:
    if resources.scheduler is not None:
        from ldpt.runtime.cluster import connect

        marks = [root / "shared", final.with_name(f".{final.name}.shared")]
        cluster = stack.enter_context(connect(resources.scheduler, marks))
        return cluster, cluster.threads

    workers = max(1, min(resources.threads, (resources.memory - _PROCESS_MEMORY) // TASK_MEMORY))
    return stack.enter_context(closing(LocalWorkers(workers))), workers
