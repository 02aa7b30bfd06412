"""A kernel in one file that calls into another, imported afresh as by a later run."""

import logging
import re
import sys
from importlib import import_module, invalidate_caches
from pathlib import Path

import pytest

from ldpt.runtime import kernel_cache, kernels

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="moves a folder by XDG_CACHE_HOME")

CALLER = """
from ldpt.runtime.kernels import kernel
from toy import callee
from toy.callee import scaled

@kernel
def answer(number):
    return scaled(number) + callee.OFFSET
"""
CALLEE = """
from ldpt.runtime.kernels import inline

FACTOR, OFFSET = 2, 100

@inline
def scaled(number):
    return FACTOR * number
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (tmp_path / "toy").mkdir()
    for name, code in (("__init__", ""), ("caller", CALLER), ("callee", CALLEE)):
        (tmp_path / f"toy/{name}.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.core.config.CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    return tmp_path / "toy"


def later_run(number=3):
    """The kernel's result, and whether it had to be compiled."""
    invalidate_caches()
    answer = import_module("toy.caller").answer
    result = answer(number)
    for name in ("toy", "toy.caller", "toy.callee"):
        del sys.modules[name]
    return result, bool(answer.stats.cache_misses)


def test_a_kernel_compiles_once_for_each_type(toy):
    found = [later_run(number) for number in (3, 0.5, 3, 0.5)]
    assert found == [(106, True), (101, True), (106, False), (101, False)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("FACTOR * number", "FACTOR - number", (99, True)),
        ("2, 100", "5, 100", (115, True)),
        ("2, 100", "2, 200", (206, True)),
        ("@inline", "# A remark.\n@inline", (106, False)),
    ],
)
def test_an_edit_in_another_file_is_noticed_if_it_matters(toy, old, new, expected):
    later_run()
    (toy / "callee.py").write_text(CALLEE.replace(old, new))
    assert later_run() == expected


def test_a_damaged_file_is_replaced(toy):
    later_run()
    (file,) = toy.rglob("*.kernel")
    file.write_bytes(file.read_bytes()[:500])
    assert [later_run(), later_run()] == [(106, True), (106, False)]


@on_linux
def test_an_unwritable_install_is_cached_in_the_user_s_folder(toy):
    (toy / "__pycache__").touch()  # unlike permissions, this also stops root
    assert [later_run(), later_run()] == [(106, True), (106, False)]
    assert len(list(toy.parent.glob("home/**/*.kernel"))) == 1


@on_linux
def test_with_nowhere_to_write_a_kernel_runs_and_warns(toy, caplog):
    (toy / "__pycache__").touch()
    (toy.parent / "home").touch()
    kernel_cache._warn_of_no_cache.cache_clear()
    assert later_run() == (106, True)
    assert "Set NUMBA_CACHE_DIR" in caplog.text


def test_the_wait_is_explained_once(toy, caplog):
    caplog.set_level(logging.INFO, "ldpt")
    counts = []
    for _ in range(2):
        caplog.clear()
        with kernels.event.install_listener("numba:compile", kernels._CompileNotice("toy.")):
            later_run(3)
            later_run(0.5)
        counts.append(caplog.text.count("Compiling kernels"))
    assert counts == [1, 0]


def test_no_kernel_uses_numba_s_own_cache():
    root = Path(__file__).resolve().parents[2]
    sources = [file for part in ("ldpt", "tables", "nnjm") for file in root.glob(f"{part}/**/*.py")]
    assert [file.name for file in sources if re.search(rb"\bcache=True", file.read_bytes())] == []
