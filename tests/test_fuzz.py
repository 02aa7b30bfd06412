import json
import subprocess
import sys
from pathlib import Path


def test_damaged_files_are_read_or_clearly_refused_in_bounded_time_and_memory(tmp_path):
    command = [sys.executable, Path(__file__).with_name("fuzzing.py"), tmp_path, "50"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800)
    assert (done.returncode, done.stderr) == (0, "")
    report = json.loads(done.stdout)
    assert report["failures"] == {}
    assert report["mebibytes"] < 200
    assert all(counts["refused"] for counts in report["outcomes"].values())
    assert sum(counts.get("read", 0) for counts in report["outcomes"].values()) > 100
