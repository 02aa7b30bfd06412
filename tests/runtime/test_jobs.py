import threading
import time

import pytest

from ldpt.runtime.errors import SettingsError
from ldpt.runtime.jobs import start_job
from ldpt.runtime.resources import Resources


def test_results_come_in_order_and_items_are_read_only_a_little_ahead(job):
    items = iter(range(100))
    results = job.map("", lambda item: time.sleep(0.02 * (item == 0)) or -item, items)
    assert [next(results), next(results)] == [0, -1]
    assert next(items) < 10


@pytest.mark.parametrize(("memory", "workers"), [("1G", 1), ("2G", 3), ("64G", 8)])
def test_memory_limits_the_tasks_that_run_at_once(tmp_path, memory, workers):
    with start_job(tmp_path / "model", Resources.of(8, memory)) as job:
        assert job.workers == workers


@pytest.mark.parametrize(
    ("fingerprint", "result"), [("same", "first"), ("other", "second"), (None, "second")]
)
def test_a_finished_stage_serves_only_the_same_work(tmp_path, fingerprint, result):
    with pytest.raises(KeyboardInterrupt), start_job(tmp_path / "m", Resources.of()) as job:
        job.expect("same")
        job.stage("read", lambda _: "first")
        raise KeyboardInterrupt
    with start_job(tmp_path / "m", Resources.of()) as job:
        if fingerprint:
            job.expect(fingerprint)
        assert job.stage("read", lambda _: "second") == result
    assert not any(tmp_path.iterdir())


def test_a_resumed_run_deletes_what_the_last_had_discarded(tmp_path, monkeypatch):
    with (
        monkeypatch.context() as patch,
        pytest.raises(KeyboardInterrupt),
        start_job(tmp_path / "m", Resources.of()) as job,
    ):
        job.expect("same")
        job.stage("read", lambda _: None)
        patch.setattr(threading.Thread, "start", lambda _: None)
        job.discard("read")
        assert len(list(job.folder.iterdir())) == 2
        raise KeyboardInterrupt
    with start_job(tmp_path / "m", Resources.of()) as job:
        job.expect("same")
        assert [path.name for path in job.folder.iterdir()] == ["read.done"]


def test_scratch_files_may_not_lie_in_the_output(tmp_path):
    inside = Resources.of(tmp_dir=tmp_path / "model/tmp")
    with (
        pytest.raises(SettingsError, match="inside the output"),
        start_job(tmp_path / "model", inside),
    ):
        pass
