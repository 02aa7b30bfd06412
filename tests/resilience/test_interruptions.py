"""A run that is stopped never leaves a wrong model, and never harms an earlier one."""

import multiprocessing
import os
import resource
import shutil
import signal
import sys

import faults
import pytest
from moses_text import text

import ldpt


@pytest.fixture
def start():
    """Call a function of `faults` in a new process, forked from one that has imported ldpt."""
    context, children = multiprocessing.get_context("forkserver"), []
    context.set_forkserver_preload(["ldpt.api.adapt", "numba.np.arraymath", "xopen"])

    def started(function, *arguments):
        children.append(context.Process(target=function, args=arguments))
        children[-1].start()
        return children[-1]

    yield started
    for child in children:
        child.kill()
        child.join()


@pytest.fixture
def earlier(undisturbed, tmp_path):
    """The path of a model that differs from the one that will replace it."""
    model = shutil.copytree(undisturbed.path, tmp_path / "model")
    (model / "lex.f2e").write_text("earlier\n")
    return model


def exit_code(child):
    child.join(300)
    return child.exitcode


def interrupt():
    raise KeyboardInterrupt


def interrupted(step, corpora, output, **settings):
    with faults.at_step(step, interrupt), pytest.raises(KeyboardInterrupt):
        faults.adapt(corpora, output, **settings)


@pytest.mark.parametrize("machine", [{"threads": 5}, {"threads": 3, "memory": "1500M"}])
def test_threads_and_memory_change_no_byte(corpora, undisturbed, tmp_path, machine):
    found = faults.adapt(corpora, tmp_path / "model", tmp_dir=tmp_path / "scratch", **machine)
    assert found == undisturbed.contents
    assert sorted(os.listdir(tmp_path)) == ["model", "scratch"]
    assert not os.listdir(tmp_path / "scratch")


def test_a_run_killed_in_each_step_in_turn_resumes(corpora, undisturbed, earlier, start):
    before = faults.contents(earlier)
    for step in undisturbed.steps:
        assert exit_code(start(faults.adapt_and_die_in, step, corpora, earlier)) == -signal.SIGKILL
        assert faults.contents(earlier) == before, step
    with faults.at_step() as steps:
        assert faults.adapt(corpora, earlier, force=True) == undisturbed.contents
    assert not {"corpus", "extracted", "sources", "targets", "em"} & set(steps)
    assert os.listdir(earlier.parent) == ["model"]


def test_a_model_comes_back_after_a_kill_between_the_two_renames(corpora, earlier, start):
    before = faults.contents(earlier)
    assert exit_code(start(faults.adapt_and_die_replacing, corpora, earlier)) == -signal.SIGKILL
    with pytest.raises(ldpt.LdptError, match="Add --force"):
        faults.adapt(corpora, earlier)
    assert faults.contents(earlier) == before


def test_ctrl_c_leaves_no_model_and_resumes_on_other_threads(corpora, undisturbed, tmp_path):
    interrupted("tables", corpora, tmp_path / "model", threads=1)
    assert not (tmp_path / "model").exists()
    assert not [*tmp_path.rglob("manifest.json"), *tmp_path.rglob("moses.ini")]
    with faults.at_step() as steps:
        assert faults.adapt(corpora, tmp_path / "model", threads=2) == undisturbed.contents
    assert "em" not in steps


def test_a_large_index_goes_as_the_tables_come_and_a_resumed_run_builds_it_again(
    corpora, undisturbed, tmp_path, monkeypatch
):
    monkeypatch.setattr("ldpt.tables.train.index._LARGE", 1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("ldpt.api.adapt.write_memory", lambda *_: interrupt())
        faults.adapt(corpora, tmp_path / "model")
    assert not [*tmp_path.glob(".*.work/*/sources/*"), *tmp_path.glob(".*.work/*/targets/*")]
    with faults.at_step() as steps:
        faults.adapt(corpora, tmp_path / "model")
    assert "extracted" in steps and "em" not in steps
    tight, usual = (model / "phrase-table.gz" for model in (tmp_path / "model", undisturbed.path))
    assert text(tight) == text(usual) and tight.stat().st_size < usual.stat().st_size


@pytest.mark.parametrize(
    "settings", [{"max_phrase_length": 2}, {"iterations": 1}, {"max_words": 9}]
)
def test_changed_settings_are_noticed(corpora, undisturbed, tmp_path, settings):
    interrupted("tables", corpora, tmp_path / "model", **settings)
    assert faults.adapt(corpora, tmp_path / "model") == undisturbed.contents


def test_a_changed_input_is_noticed_though_its_size_and_date_are_not(corpora, tmp_path):
    corpora = shutil.copytree(corpora, tmp_path / "corpora")
    interrupted("em", corpora, tmp_path / "model")
    seed = corpora / "seed.en"
    stat = seed.stat()
    seed.write_bytes(seed.read_bytes().replace(b"the ", b"zhe "))
    os.utime(seed, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    faults.adapt(corpora, tmp_path / "model")
    assert "zhe" in ldpt.lookup(tmp_path / "model", "la")["target"]


def test_a_disk_that_fills_in_any_step_gives_a_message(corpora, undisturbed, earlier, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python would keep half a .pyc
    before, usual = faults.contents(earlier), resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill():  # no file may grow beyond this, so writes end halfway
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, usual[1]))

    for step in undisturbed.steps:
        with faults.at_step(step, fill), pytest.raises(ldpt.LdptError, match="the disk is full"):
            try:
                faults.adapt(corpora, earlier, force=True)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert faults.contents(earlier) == before, step
        assert os.listdir(earlier.parent) == ["model"]


def test_a_second_run_on_one_model_is_refused(corpora, undisturbed, tmp_path, start):
    meeting, model = multiprocessing.get_context("forkserver").Barrier(2), tmp_path / "model"
    first = start(faults.adapt_and_wait_in, "em", meeting, corpora, model)
    meeting.wait(300)
    (tmp_path / "alias").symlink_to(tmp_path)
    for output in (model, tmp_path / "alias/model"):
        with pytest.raises(ldpt.LdptError, match="another run is writing"):
            faults.adapt(corpora, output, force=True)
    meeting.wait(300)
    assert exit_code(first) == 0
    assert faults.contents(model) == undisturbed.contents
