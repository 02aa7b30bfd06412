import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ldpt
from ldpt.api import demo as pipeline
from ldpt.runtime.errors import LdptError

EXAMPLE = Path(__file__).parents[2] / "examples" / "analysis.py"


def test_without_torch_the_demo_shows_pistas_moving_to_tracks(run, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "find_spec", lambda _name: None)
    assert "--threads" in run("demo", "-o", tmp_path, "--threads", 0, status=2).stderr
    result = run("demo", "-o", tmp_path, "--threads", 1)
    assert '"pistas" moved from "runways" to "tracks"' in result.stdout
    assert "model-written" in result.stderr
    assert not (tmp_path / "nnjm").exists()


def test_the_move_is_a_clear_one_and_the_hidden_domain_is_found(demo):
    rows = {row["target"]: row for row in ldpt.lookup(demo / "model", "pistas").to_dicts()}
    assert rows["runways"]["base_p_e_given_f"] > rows["tracks"]["base_p_e_given_f"] + 0.1
    assert rows["tracks"]["p_e_given_f"] > rows["runways"]["p_e_given_f"] + 0.5
    music = np.array((demo / "mix.domain").read_text().split()) == "music"
    lines = ldpt.analysis.most_relevant(demo / "model", limit=int(music.sum()))["line"]
    assert music[lines - 1].mean() > 0.95


def test_with_torch_the_demo_fuses_two_joint_models(run, tmp_path):
    pytest.importorskip("torch")
    result = run("demo", "-o", tmp_path)
    figures = result.stderr.partition("Dev perplexity: ")[2].partition(".\n")[0].split(", ")
    perplexities = [float(figure.rpartition(" ")[2]) for figure in figures]
    assert perplexities[-1] < min(perplexities[:2])
    assert any((tmp_path / "nnjm").iterdir())


def test_a_folder_of_the_users_is_never_replaced(tmp_path):
    (tmp_path / "mix.es").write_text("mine\n")
    with pytest.raises(LdptError, match="will not be replaced"):
        ldpt.demo(output=tmp_path, force=True)
    assert (tmp_path / "mix.es").read_text() == "mine\n"


def test_the_analysis_example_runs_on_the_demo(demo):
    command = [sys.executable, EXAMPLE, demo / "model", demo / "test"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert "The words that moved most" in printed
    assert "tracks" in printed
    assert "Coverage" in printed
