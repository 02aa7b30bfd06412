from itertools import count

from ldpt.runtime import timings
from ldpt.runtime.progress import bar


def test_stages_add_up_and_show_their_steps(job, monkeypatch):
    ticks = count()
    monkeypatch.setattr(timings, "_clocks", lambda: (now := next(ticks), 2 * now, now))
    with timings.recorded_timings() as recorded:
        for name in ("read", "em", "read"):
            with job.timed(name), bar("Counting"):
                pass
    assert [line.rsplit(None, 3) for line in recorded.table().splitlines()[1:]] == [
        ["read", "6.00", "12.00", "2.0"],
        ["  Counting", "2.00", "4.00", "2.0"],
        ["em", "3.00", "6.00", "2.0"],
        ["  Counting", "1.00", "2.00", "2.0"],
        ["start-up and other", "4.00", "8.00", "2.0"],
        ["total", "13.00", "26.00", "2.0"],
    ]


def test_a_command_prints_its_stages_on_stderr_even_when_quiet(run, demo_corpora, tmp_path):
    arguments = [demo_corpora / "dev", "-s", "es", "-t", "en", "--no-lm", "-o", tmp_path / "m"]
    result = run("-q", "train", *arguments, "--threads=2", "--timings")
    rows = [line.split()[0] for line in result.stderr.splitlines() if line[0] != " "]
    assert {"Stage", "corpus", "tables", "total"} <= set(rows)
    assert not result.stdout
