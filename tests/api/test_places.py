"""Models in folders with odd names, and models that have moved."""

import pytest

import ldpt

PAIRS = [("la pista", "the runway", "0-0 1-1"), ("una pista", "a runway", "0-0 1-1")]
SEED = [("la pista", "the track", "0-0 1-1")] * 5


def translation(config):
    return ldpt.translate(["pista"], config=config)[0]


def test_models_build_on_each_other_below_a_folder_with_a_blank(tmp_path, monkeypatch):
    (folder := tmp_path / "My Projects").mkdir()
    monkeypatch.chdir(folder)
    general, own = ldpt.train(PAIRS, output="general"), ldpt.train(SEED, output="own")
    made = {
        ldpt.import_(general, output="imported"): "runway",
        ldpt.export(own, output="exported"): "track",
        ldpt.ini(own, output="own.ini"): "track",
        ldpt.combine([own, general], method="back-off", output="combined"): None,
        ldpt.rewrite(general, in_domain=SEED, output="rewritten"): None,
    }
    monkeypatch.chdir(tmp_path)
    for system, word in made.items():
        assert translation(folder / system) in ([word] if word else ["runway", "track"])
    assert "path=../general/lm.arpa.gz" in (folder / "rewritten/moses.ini").read_text()
    assert "../" not in (folder / "exported/moses.ini").read_text()


def test_rewrite_refuses_a_file_that_no_ini_can_name_before_it_reads_the_seed(tmp_path):
    general = ldpt.train(PAIRS, output=tmp_path / "my model")
    with pytest.raises(ldpt.LdptError, match=r"would misread .*my model/lm\.arpa\.gz"):
        ldpt.rewrite(general, in_domain=tmp_path / "absent", output=tmp_path / "new")


def test_a_renamed_model_reads_its_own_files_even_if_another_takes_its_place(tmp_path, caplog):
    model = ldpt.train(PAIRS, output=tmp_path / "model")
    ldpt.ini(model, output=model.path / "tuned.ini", weights={"Distortion0": [0.1]})
    old = model.path.rename(tmp_path / "old")
    caplog.clear()
    assert translation(old) == "runway"
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
    ldpt.train(SEED, output=tmp_path / "model")
    assert translation(old) == translation(old / "tuned.ini") == "runway"
    tuned = ldpt.tune([("la pista", "the runway")], config=old, output=tmp_path / "t.ini", rounds=1)
    assert f"{tmp_path}/model/" not in tuned.read_text() and translation(tuned) == "runway"
    assert translation(ldpt.export(old, output=tmp_path / "exported")) == "runway"


def test_an_ini_that_names_another_model_s_table_on_purpose_reads_that_one(tmp_path):
    own, other = ldpt.train(PAIRS, output=tmp_path / "a"), ldpt.train(SEED, output=tmp_path / "b")
    ini = own.path / "moses.ini"
    ini.write_text(ini.read_text().replace(f"{own.path}/phrase", f"{other.path}/phrase"))
    (own.path / "b.ini").write_text((other.path / "moses.ini").read_text())
    assert translation(ini) == "track"
    ldpt.ini(own, reset=True)
    assert translation(own.path / "b.ini") == "track"


def test_a_phrase_table_may_have_the_letters_of_a_reordering_model_in_its_name(tmp_path):
    (table := tmp_path / "msdn.phrase-table").write_text("a ||| x ||| 1 1 1 1\n")
    assert ldpt.lookup(ldpt.import_(table, output=tmp_path / "model"), "a")["target"][0] == "x"


def test_a_near_miss_names_the_model_that_is_meant(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    ldpt.train(PAIRS, output="both/music", no_lm=True)
    for command, message in (
        ("lookup both pista", "Give one of them: both/music"),
        ("translate -f both", "Give one of them: both/music"),
        ("import both -o new", "Give one of them: both/music"),
        ("lookup both/music/lex.f2e pista", "Give its folder: both/music"),
        ("lookup absent pista", "there is no such model"),
        ("check both/music/store", "this folder has no moses.ini"),
        ("combine both/music/lex.f2e both/music/lex.f2e -o new", "word tables alone"),
    ):
        assert message in run(*command.split(), status=1).output
