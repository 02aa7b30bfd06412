import threading
from itertools import count

import pytest

from ldpt.runtime import timings
from ldpt.runtime.jobs import TASK_MEMORY, start_job
from ldpt.runtime.resources import Resources
from ldpt.runtime.side_work import meanwhile

PATIENCE = 30  # seconds; only a failing test waits so long


def test_side_work_runs_while_the_block_leaves_the_workers_idle(job):
    done = threading.Event()

    def work(own):
        found = own.run("", abs, [-1, -2, -3]), job.spare_memory - own.spare_memory
        done.set()
        return found

    with timings.recorded_timings() as recorded, meanwhile(job, "signs", work) as result:
        assert done.wait(PATIENCE)
    assert result.result() == ([1, 2, 3], TASK_MEMORY)
    assert recorded.table().endswith("went to signs.")


def test_it_is_done_with_only_one_worker(tmp_path):
    with (
        start_job(tmp_path / "m", Resources.of(threads=1)) as job,
        meanwhile(job, "", lambda own: own.run("", abs, [-1])) as result,
    ):
        pass
    assert result.result() == [1]


def test_its_error_is_raised_when_the_block_ends(job):
    with pytest.raises(ZeroDivisionError), meanwhile(job, "", lambda _: 1 / 0):
        pass


def test_its_error_ends_an_endless_block(job):
    with pytest.raises(ZeroDivisionError), meanwhile(job, "", lambda _: 1 / 0):
        sum(job.map("", abs, count()))
    assert job.run("", abs, [-1]) == [1]


def test_an_error_in_the_block_ends_endless_side_work(job):
    with (
        pytest.raises(KeyboardInterrupt),
        meanwhile(job, "", lambda own: sum(own.map("", abs, count()))) as result,
    ):
        raise KeyboardInterrupt
    assert result.done()
