import shutil

import pytest

import ldpt


@pytest.fixture(scope="session")
def raw_model(demo_corpora, tmp_path_factory):
    """The demo's system for raw text, untuned. Do not write in it."""
    quick = {"no_tune": True, "iterations": 1, "max_phrase_length": 3, "threads": 1}
    seeds = [demo_corpora / "seed", [("¡Hola, mundo!", "Hello, world!")]]
    reading = {"raw": True, "source": "es", "target": "en", "in_domain": seeds}
    output = tmp_path_factory.mktemp("raw") / "model"
    return ldpt.adapt(demo_corpora / "mix", output=output, **quick, **reading).path


@pytest.fixture
def model(raw_model, tmp_path, monkeypatch):
    """A copy in the working folder."""
    monkeypatch.chdir(tmp_path)
    ldpt.ini(copy := shutil.copytree(raw_model, tmp_path / "model"))
    return copy
