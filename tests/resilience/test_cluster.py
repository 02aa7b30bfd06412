"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import faults
import pytest

import ldpt

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(undisturbed, tmp_path_factory):
    """The undisturbed run comes first, so that the workers find the kernels compiled."""
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack, (folder / "log").open("w") as log:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(
                [*command, "--scheduler-file", "scheduler.json"], cwd=folder, stderr=log
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        options = "--no-nanny", "--nthreads", "1", "--memory-limit", "0", "--local-directory", "."
        workers = [start("worker", *options) for _ in range(2)]
        while not (address := _address(folder / "scheduler.json")):
            assert scheduler.poll() is None, (folder / "log").read_text()
            time.sleep(0.05)
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, scheduler=scheduler, workers=workers)


def _address(file):
    try:
        return json.loads(file.read_text())["address"]
    except (FileNotFoundError, ValueError):
        return None


def kill_once_busy(process):
    """Freeze it first, so that it surely dies with tasks in hand."""
    process.send_signal(signal.SIGSTOP)
    threading.Timer(0.5, process.kill).start()


def test_the_same_bytes_come_also_if_a_worker_dies(
    cluster, corpora, undisturbed, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # the workers stand elsewhere, and the paths are relative
    corpora = Path(os.path.relpath(corpora))
    expected = faults.adapt(corpora, "local")
    assert faults.adapt(corpora, "whole", scheduler=cluster.address) == expected
    with distributed.Client(cluster.address, set_as_default=False) as client:
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2 and min(done.values()) > 10

    with faults.at_step("sources", lambda: kill_once_busy(cluster.workers[0])):
        assert faults.adapt(corpora, "maimed", scheduler=cluster.address) == expected
    assert cluster.workers[0].poll() == -signal.SIGKILL
    assert sorted(os.listdir()) == ["local", "maimed", "whole"]


def test_a_fault_of_the_cluster_gives_a_message_and_the_run_resumes(
    cluster, corpora, undisturbed, tmp_path
):
    model = tmp_path / "model"
    with (
        faults.at_step("corpus", (tmp_path / ".model.shared").unlink),
        pytest.raises(ldpt.LdptError, match="a Dask worker cannot see"),
    ):
        faults.adapt(corpora, model, scheduler=cluster.address)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "3s"}),
        faults.at_step("extracted", lambda: kill_once_busy(cluster.scheduler)),
        pytest.raises(ldpt.LdptError, match=r"the Dask scheduler at .* stopped"),
    ):
        faults.adapt(corpora, model, scheduler=cluster.address)
    with faults.at_step() as steps:
        assert faults.adapt(corpora, model) == undisturbed.contents
    assert "corpus" not in steps


def test_an_address_without_a_scheduler(corpora, tmp_path):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ldpt.LdptError, match="no Dask scheduler answers"):
            faults.adapt(corpora, tmp_path / "m", scheduler=f"127.0.0.1:{deaf.getsockname()[1]}")
    assert not os.listdir(tmp_path)


def test_a_local_run_opens_no_socket_and_keeps_to_its_threads(corpora, undisturbed, tmp_path):
    script = """if True:
        import sys
        from ldpt.cli import main
        sockets = []
        sys.addaudithook(lambda event, _: event.startswith("socket.") and sockets.append(event))
        main(sys.argv[1:], standalone_mode=False)
        import polars, psutil, pyarrow
        print(sockets + psutil.Process().net_connections(), "distributed" in sys.modules)
        print(polars.thread_pool_size(), pyarrow.cpu_count())
    """
    arguments = ["train", corpora / "mix", "-s", "es", "-t", "en", "-o", tmp_path / "model"]
    command = [sys.executable, "-c", script, *arguments, "--no-lm", "--threads", "1"]
    assert subprocess.check_output(command, text=True) == "[] False\n1 1\n"
