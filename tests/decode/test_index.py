"""The translator that stays loaded, and the index on disk that it maps."""

import gzip
import logging
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from toy_systems import write_system

import ldpt
from ldpt.decode import translation_options
from ldpt.decode.decoder import Decoder
from ldpt.decode.feature_vector import Features
from ldpt.decode.index import building, table_parts
from ldpt.decode.index.arrays import SystemIndex
from ldpt.decode.index.cache import whole_arrays
from ldpt.decode.sentence import Offer, Sentence
from ldpt.moses.ini import Ini
from ldpt.runtime.caches import cache_folder
from ldpt.runtime.lines import read_lines
from ldpt.tables.merge import ranges

TABLE = {("casa", "house"): 0.9, ("casa", "home"): 0.1, ("la", "the"): 1}


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    caplog.set_level(logging.INFO, "ldpt")


@pytest.fixture
def ini(tmp_path):
    (tmp_path / "system").mkdir()
    return write_system(tmp_path / "system", TABLE, sections="[distortion-limit]\n0")


def answer(ini):
    return ldpt.Translator(ini).translate(["la casa"])[0]


def indexes():
    return [path for path in cache_folder("indexes").iterdir() if path.is_dir()]


@pytest.mark.parametrize("form", ["parquet", "text"])
def test_threads_get_the_translations_and_lists_of_a_batch(demo, tmp_path, monkeypatch, form):
    sentences = [*read_lines(demo / "test.es")[:40], "", "the palabra <s> nunca vista"]
    exported = ldpt.export(demo / "model", output=tmp_path / "export")
    batch = ldpt.translate(sentences, config=exported)
    lists = ldpt.translate(sentences, config=exported, n_best=5)
    system = exported if form == "text" else demo / "model"
    monkeypatch.setattr(
        table_parts, "_PART_BYTES", (system / "phrase-table.gz").stat().st_size // 3
    )
    monkeypatch.setattr(ranges, "RANGE_ROWS", 8_000)
    monkeypatch.setattr(building, "_CROWDED", 3)
    if form == "parquet":
        monkeypatch.setattr(table_parts, "TableReader", None)
    translator = ldpt.Translator(system, threads=2)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda line: translator.translate([line])[0], sentences)) == batch
    assert translator.translate(iter(sentences)) == batch and translator.translate([]) == []
    monkeypatch.setattr(building, "table_parts", None)  # a batch now uses the index too
    assert ldpt.translate(sentences, config=system, n_best=5) == lists


def test_a_shortlist_serves_the_inis_weights_and_no_others(tmp_path, monkeypatch):
    monkeypatch.setattr(translation_options, "_WORTH_A_SHORTLIST", 25)
    table = {("casa", f"house{k}"): k / 100 for k in range(1, 31)} | {("la", "the"): 1}
    ini = Ini.read(write_system(tmp_path, table, limit=20, sections="[distortion-limit]\n0"))
    index = SystemIndex(features := Features(ini), whole_arrays(features, 1))
    for _ in range(2):
        decoder = Decoder(ini, [["la", "casa", "x"]], stack=10, threads=1, index=index)
        assert decoder.translations({}, range(1)) == ["the house30 x"]
        assert decoder.translations({"TM0": (-1,)}, range(1)) == ["the house1 x"]
    offers = [Offer(0, 1, ("house1",), "0-0", bonus=50, doubt=100)]  # it wins if the table has it
    decoder = Decoder(ini, [Sentence(["casa"], offers=offers)], stack=10, threads=1, index=index)
    assert decoder.translations({}, range(1)) == ["house1"]
    assert [*map(len, index.shortlists.values())] == [20]


def test_a_models_edited_text_table_is_read_in_place_of_its_store(tmp_path):
    model = ldpt.train([("la casa", "the house", "0-0 1-1")], output=tmp_path / "model").path
    table = model / "phrase-table.gz"
    table.write_bytes(gzip.compress(gzip.decompress(table.read_bytes()).replace(b"house", b"home")))
    assert answer(model) == "the home"


def test_the_index_is_built_once_for_all_weights_and_outside_the_model(ini, tmp_path, caplog):
    files = sorted(ini.parent.iterdir())
    assert answer(ini) == "the house"
    Ini.read(ini).with_weights({"TM0": [-1]}).with_absolute_paths().write(tmp_path / "other.ini")
    assert answer(tmp_path / "other.ini") == "the home"
    assert caplog.text.count("Indexing") == 1 and sorted(ini.parent.iterdir()) == files


def test_a_changed_table_is_indexed_again_and_a_loaded_translator_goes_on(ini):
    loaded, table = ldpt.Translator(ini), ini.with_name("table")
    table.write_text(table.read_text().replace("house", "villa"))
    assert ldpt.translate(["la casa"], config=ini) == [answer(ini)] == ["the villa"]
    assert loaded.translate(["la casa"]) == ["the house"] and len(indexes()) == 1


@pytest.mark.parametrize("name", ["index.json", "0.array", "15.array"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(file.read_bytes()[:-3]),
        lambda file: file.write_bytes(file.read_bytes().replace(b"h", b"m").replace(b"[3", b"[2")),
    ],
    ids=["deleted", "cut", "changed"],
)
def test_a_damaged_index_is_built_again(ini, caplog, name, damage):
    answer(ini)
    damage(indexes()[0] / name)
    assert answer(ini) == answer(ini) == "the house" and caplog.text.count("Indexing") == 2


def test_of_translators_that_start_together_one_builds(ini, caplog):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(answer, [ini] * 4)) == {"the house"}
    assert caplog.text.count("Indexing") == 1


def test_without_a_cache_folder_it_works_and_warns(ini, monkeypatch, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(ini))  # a file, which even root cannot write in
    assert answer(ini) == "the house" and "Set XDG_CACHE_HOME" in caplog.text


def test_a_bad_table_is_named_and_leaves_no_index(ini):
    ini.with_name("table").write_text("la ||| the ||| 1\ncasa ||| house ||| much\n")
    with pytest.raises(ldpt.InputError, match="table:2: a score is not"):
        ldpt.Translator(ini)
    assert indexes() == []


def test_the_index_of_a_deleted_or_replaced_system_goes_when_any_system_decodes(ini, tmp_path):
    deleted, replaced = (shutil.copytree(ini.parent, tmp_path / name) for name in "ab")
    assert answer(ini) == answer(deleted) == answer(replaced) and len(indexes()) == 3
    shutil.rmtree(deleted)
    (replaced / "table").write_text("la ||| the ||| 1\n")
    assert ldpt.translate(["la casa"], config=ini) == ["the house"] and len(indexes()) == 1


def test_the_cache_and_scratch_are_private_even_if_the_cache_was_not(ini, tmp_path, job):
    root = tmp_path / "cache/ldpt"
    answer(ini)
    assert not any(path.stat().st_mode & 0o077 for path in (root, *root.rglob("*")))
    for folder in (root, root / "indexes"):
        folder.chmod(0o755)
    ldpt.translate(["la casa"], config=ini)
    for folder in (root, root / "indexes", job.folder.parent):
        assert folder.stat().st_mode & 0o777 == 0o700


def test_each_line_is_answered_before_the_next_is_sent_even_a_bad_one(ini):
    command = [sys.executable, "-m", "ldpt", "translate", "-f", ini, "--interactive"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    talk = [(b"la casa", b"the house"), (b"\xf1u", b""), (b"la " * 200_000, b""), (b"la", b"the")]
    with subprocess.Popen(command, **pipes) as process:
        for line, expected in talk:
            process.stdin.write(line + b"\n")
            process.stdin.flush()
            assert process.stdout.readline() == expected + b"\n"
        said = process.communicate()[1].decode()
    assert process.returncode == 1 and "2 line(s) were refused" in said
    assert "standard input:2: byte 0xF1" in said and "standard input:3: the line is longer" in said
