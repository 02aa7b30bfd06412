"""Models of each released format, made from a few of the demo's model-written sentences.

Every later version must open them. Never make them again: a new format gets a new fixture.
"""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import ldpt
from ldpt.checks.models import check_model
from ldpt.store.manifest import FORMAT_VERSION, MANIFEST

FIXTURES = Path(__file__).parent / "fixtures"
FRAMES = ("phrases", "reordering", "lexicon", "sentences", "history")


@pytest.fixture
def old(tmp_path):
    return ldpt.load(shutil.copytree(FIXTURES / "format-1", tmp_path / "old"))


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_each_format_passes_its_verification(version):
    assert check_model(FIXTURES / f"format-{version}") == []


def test_the_present_format_has_a_fixture():
    assert ldpt.load(FIXTURES / f"format-{FORMAT_VERSION}").sentences.collect().height == 14


def test_format_1_gives_its_figures(old):
    found = ldpt.lookup(old, "pistas")
    assert found["target"].to_list() == ["tracks", "runways", "clues"]
    assert found["p_e_given_f"].to_list() == pytest.approx([0.601408, 0.10718, 0.0903148])
    assert found["base_count_fe"].to_list() == [9, 5, 4]
    assert len(ldpt.analysis.sentences_behind(old, "pistas", "runways")) == 5


def test_format_1_is_left_as_it_is_and_may_link_to_its_store(old, tmp_path):
    stated, store = (old.path / MANIFEST).read_bytes(), old.path / "store"
    store.symlink_to(store.rename(tmp_path / "elsewhere"))
    assert ldpt.load(old.path).phrases.collect().height == 83
    assert (old.path / MANIFEST).read_bytes() == stated


def test_format_1_prints_the_same_tables(old, tmp_path):
    exported = ldpt.export(old, output=tmp_path / "exported")
    for table in old.manifest.tables:
        then, now = (gzip.decompress((f / table.file).read_bytes()) for f in (old.path, exported))
        assert now == then


def test_format_1_translates_after_a_move(old):
    found = ldpt.translate(["hay cinco pistas en estéreo ."], config=ldpt.ini(old))
    assert found == ["there are five tracks in stereo ."]


@pytest.mark.parametrize("frame", FRAMES)
def test_a_new_model_has_every_column_of_format_1(old, demo, frame):
    then, now = (getattr(m, frame).collect_schema() for m in (old, ldpt.load(demo / "model")))
    assert {(name, kind.base_type()) for name, kind in then.items()} <= {
        (name, kind.base_type()) for name, kind in now.items()
    }


def test_a_joint_model_of_format_1_gives_its_scores():
    pytest.importorskip("torch")
    scores = ldpt.nnjm.score(FIXTURES / "nnjm-format-1", [("las pistas", "the tracks", "0-0 1-1")])
    assert scores.log_probabilities == pytest.approx([-5.489877], abs=1e-4)


def test_a_newer_format_is_refused_by_its_number(old):
    file = old.path / MANIFEST
    file.write_text(json.dumps({"format_version": 99}))
    with pytest.raises(
        ldpt.InputError, match=f"format version 99.* up to version {FORMAT_VERSION}"
    ):
        ldpt.load(old.path)


def test_a_model_without_its_whole_manifest_is_refused(old):
    file = old.path / MANIFEST
    file.write_bytes(file.read_bytes()[:300])
    with pytest.raises(ldpt.InputError, match="the manifest is damaged"):
        ldpt.load(old.path)
    file.unlink()
    with pytest.raises(ldpt.InputError, match="not a finished ldpt model"):
        ldpt.load(old.path)
