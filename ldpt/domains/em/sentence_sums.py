"""Adding up figures by sentence, from partitions that each hold a little of every sentence."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from ldpt.domains.em.sentence_sets import row_slices
from ldpt.runtime.allocation import empty_on_disk
from ldpt.runtime.jobs import TASK_MEMORY, Job
from ldpt.runtime.kernels import Array
from ldpt.tables.array_files import map_array, save_arrays

T = TypeVar("T")


def sum_by_sentence(
    job: Job,
    label: str,
    add: Callable[[T, Array], None],
    parts: Sequence[T],
    shape: tuple[int, ...],
) -> Iterator[Array]:
    """Let `add` add each part to an int64 array of this shape, and yield its `row_slices`.

    A sum is as long as the corpus, so each worker keeps one, on disk if it is large. With integers,
    the result does not depend on how the parts are shared out.
    """
    folder, workers = job.fresh_folder("sums"), min(job.workers, len(parts))
    batches = [(folder / str(worker), parts[worker::workers]) for worker in range(workers)]
    job.run(label, partial(_add_batch, add, shape), batches)
    for rows in row_slices(shape[0]):
        yield np.sum([map_array(file)[rows] for file, _ in batches], axis=0)
    job.discard("sums")


def _add_batch(
    add: Callable[[T, Array], None], shape: tuple[int, ...], batch: tuple[Path, Sequence[T]]
) -> None:
    file, parts = batch
    fits = 8 * math.prod(shape) <= TASK_MEMORY // 2
    sums = np.empty(shape, np.int64) if fits else empty_on_disk(file.parent, shape, np.int64)
    sums[:] = 0
    for part in parts:
        add(part, sums)
    save_arrays(file, sums)
