"""Ctrl-C and `kill` end a command that is busy, and leave no process and no file behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

# A command that never ends by itself. Hashing stands for a kernel: Python cannot interrupt it.
PROGRAM = """
import hashlib, sys, tempfile
import click
from ldpt.cli import main
from ldpt.runtime.jobs import start_job
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.resources import Resources

KERNEL = "import hashlib, os; os.write(2, b'busy\\\\n'); "
KERNEL += "hashlib.pbkdf2_hmac('sha1', b'', b'', 2**30)"
HOLDS_GIL = "import os; os.write(2, b'busy\\\\n'); sum(range(10**13))"

def work(place):
    with output_folder("out", marker="mark", force=False), start_job("out", Resources.of(1)) as job:
        with tempfile.TemporaryDirectory(dir="."):
            if place == "main":
                exec(KERNEL)
            elif place == "thread":
                job.run("", exec, [KERNEL])
            else:
                from ldpt.runtime.processes import in_processes
                with in_processes(job, worthwhile=True) as workers:
                    workers.run("", exec, [HOLDS_GIL])

command = click.Command("demo", callback=work, params=[click.Argument(["place"])])
main.get_command = lambda *_: command
main()
"""
# A program that calls the API has no watchdog, and polars makes its waits restart after a signal.
CALLER = """
import polars, sys, ldpt
from ldpt.runtime.processes import in_processes
from ldpt.runtime.jobs import start_job
from ldpt.runtime.resources import Resources

with start_job("out", Resources.of(1)) as job, in_processes(job, worthwhile=True) as workers:
    workers.run("", exec, ["import os; os.write(2, b'busy\\\\n'); sum(range(10**13))"])
"""
PATIENCE = 30  # seconds: a busy machine needs far less, and the work would take hours


@pytest.fixture
def busy(tmp_path):
    """Start a program in `tmp_path`. Returns it and its children, once it is at work."""
    started = []

    def start(*arguments):
        process = psutil.Popen(
            [sys.executable, "-c", *arguments],
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        assert process.stderr.readline() == b"busy\n"
        started.extend(process.children(recursive=True))
        return process, started[1:]

    yield start
    for process in started:
        if process.is_running():
            process.kill()


@pytest.mark.parametrize(
    ("place", "number"),
    [("main", signal.SIGINT), ("thread", signal.SIGTERM), ("process", signal.SIGTERM)],
)
def test_a_signal_ends_a_busy_command_and_leaves_nothing(busy, tmp_path, place, number):
    process, _ = busy(PROGRAM, "demo", place)
    process.send_signal(number)
    assert process.communicate(timeout=PATIENCE)[1] == b""  # a live child would hold the pipe
    assert process.returncode == 128 + number
    assert not os.listdir(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker finishes its task first")
def test_kill_9_leaves_no_worker_and_no_semaphore(busy):
    process, children = busy(PROGRAM, "demo", "process")
    assert len(children) == 1
    assert not [part for part in process.memory_maps() if part.path.startswith("/dev/shm")]
    process.kill()
    assert process.communicate(timeout=PATIENCE)[1] == b""


def test_ctrl_c_reaches_a_caller_who_has_imported_polars(busy, tmp_path):
    process, _ = busy(CALLER)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=PATIENCE)[1].endswith(b"KeyboardInterrupt\n")
    assert not os.listdir(tmp_path)
