import shutil
from types import SimpleNamespace

import pytest

import ldpt
from ldpt.runtime.disk_space import check_free_disk


@pytest.fixture(autouse=True)
def _little_room(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_000))


def test_the_needs_of_two_folders_on_one_disk_add_up(tmp_path, caplog):
    check_free_disk((tmp_path, 60_000))
    assert not caplog.text
    check_free_disk((tmp_path, 60_000), (tmp_path.parent, 60_000))
    assert "may need about 0.00012 GB" in caplog.text


def test_a_run_that_cannot_fit_stops_before_it_extracts(demo_corpora, tmp_path):
    with pytest.raises(ldpt.LdptError, match=r"would need about .* GB in .*\n.*--tmp-dir"):
        ldpt.train(demo_corpora / "mix", source="es", target="en", output=tmp_path / "model")
    assert not [*tmp_path.iterdir()]
