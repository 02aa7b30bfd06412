from types import SimpleNamespace

import faults
import pytest


@pytest.fixture(scope="session")
def corpora(demo_corpora, tmp_path_factory):
    """A tiny mix and seed."""
    folder = tmp_path_factory.mktemp("tiny")
    for name, size in (("mix", 250), ("seed", 50)):
        for ending in ("es", "en", "align"):
            lines = (demo_corpora / f"{name}.{ending}").read_bytes().splitlines(keepends=True)
            (folder / f"{name}.{ending}").write_bytes(b"".join(lines[:size]))
    return folder


@pytest.fixture(scope="session")
def undisturbed(corpora, tmp_path_factory):
    """A run on one thread: its model's path and contents, and the names of its steps."""
    path = tmp_path_factory.mktemp("undisturbed") / "model"
    with faults.at_step() as steps:
        contents = faults.adapt(corpora, path, threads=1)
    assert {"corpus", "extracted", "em", "tables"} < set(steps)
    assert "store/phrases/part-000001.parquet" in contents
    return SimpleNamespace(path=path, contents=contents, steps=list(dict.fromkeys(steps)))
