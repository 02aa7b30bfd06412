import gzip
import os
import subprocess
import sys

import pytest

import ldpt
from ldpt.moses.ini import Ini
from ldpt.store.manifest import LanguageModel, Manifest
from ldpt.system.default_ini import default_ini
from ldpt.tables.layout import DEFAULT_REORDERING, PHRASE_SCORES, LineLayout, StoredTable, base

ARPA = "\\data\\\nngram 1=1\nngram 2=1\n\n\\1-grams:\n"


def make_model(folder, scores=PHRASE_SCORES):
    tables = (
        StoredTable(name="phrases", file="phrase-table.gz", layout=LineLayout(scores), entries=0),
        StoredTable(
            name="reordering",
            file="reordering.gz",
            layout=LineLayout(tuple("abcdef")),
            entries=0,
            reordering=DEFAULT_REORDERING,
        ),
    )
    lm = LanguageModel(path="lm.arpa.gz", order=4)
    manifest = Manifest(
        command="train", source="es", target="en", tables=tables, language_models=(lm,)
    )
    manifest.write(folder)
    for name in ("phrase-table.gz", "reordering.gz", "lm.arpa.gz"):
        (folder / name).touch()
    default_ini(manifest, folder).write(folder / "moses.ini")
    return folder


@pytest.fixture
def model(tmp_path):
    return make_model(tmp_path / "model")


def paths_of(ini):
    return [f.options["path"] for f in Ini.read(ini).features if "path" in f.options]


def test_the_ini_says_what_that_of_train_model_does(model):
    assert [line for line in Ini.read(model).lines if line] == [
        "[input-factors]",
        "0",
        "[mapping]",
        "0 T 0",
        "[distortion-limit]",
        "6",
        "[feature]",
        "UnknownWordPenalty",
        "WordPenalty",
        "PhrasePenalty",
        "PhraseDictionaryMemory name=TranslationModel0 num-features=4 "
        f"path={model}/phrase-table.gz input-factor=0 output-factor=0",
        "LexicalReordering name=LexicalReordering0 num-features=6 "
        "type=wbe-msd-bidirectional-fe-allff input-factor=0 output-factor=0 "
        f"path={model}/reordering.gz",
        "Distortion",
        f"KENLM name=LM0 factor=0 path={model}/lm.arpa.gz order=4",
        "[weight]",
        "UnknownWordPenalty0= 1",
        "WordPenalty0= -1",
        "PhrasePenalty0= 0.2",
        "TranslationModel0= 0.2 0.2 0.2 0.2",
        "LexicalReordering0= 0.3 0.3 0.3 0.3 0.3 0.3",
        "Distortion0= 0.3",
        "LM0= 0.5",
    ]


def test_added_scores_get_their_weights(tmp_path):
    ini = Ini.read(make_model(tmp_path, base(*PHRASE_SCORES) + PHRASE_SCORES))
    assert ini.feature("TranslationModel0").integer("num-features") == 8
    assert ini.weights["TranslationModel0"] == (0.1,) * 8


def test_a_move_changes_the_paths_and_keeps_the_tuning(model, tmp_path, run):
    run("ini", model, "--weight", "LM0=0.07", "--weight", "TranslationModel0= 1 2,3 4")
    tuned = (model / "moses.ini").read_text()
    assert "LM0= 0.07" in tuned and "TranslationModel0= 1 2 3 4" in tuned
    moved = model.rename(tmp_path / "moved")
    for options, root in ((("--root", "/srv/mt"), "/srv/mt"), ((), str(moved))):
        run("ini", moved, *options)
        assert (moved / "moses.ini").read_text() == tuned.replace(str(model), root)
    run("ini", moved, "--reset")
    assert Ini.read(moved).weights["LM0"] == (0.5,)


def test_language_models_are_added_once_or_replaced(model, tmp_path):
    (own := tmp_path / "own.arpa").write_text(ARPA)
    for _ in range(2):
        assert paths_of(ldpt.ini(model, add_lm=own))[2:] == [f"{model}/lm.arpa.gz", str(own)]
    (feature,) = Ini.read(ldpt.ini(model, lm=[own])).of_type("KENLM")
    assert (feature.name, feature.options["order"]) == ("LM0", "2")


def test_another_table_becomes_an_alternative_with_weights(model, run):
    line = "PhraseDictionaryMemory name=Terms num-features=2 path=/terms"
    result = run("ini", model, "--feature", line, "--feature", "Mystery")
    ini = Ini.read(model)
    assert [value.text for value in ini.sections["mapping"]] == ["0 T 0", "1 T 1"]
    assert ini.weights["Terms"] == (0.1, 0.1)
    assert "Mystery0 has no weights" in result.stderr


def test_weights_come_from_another_ini(model, tmp_path):
    tuned = ldpt.ini(model, output=tmp_path / "tuned.ini", weights={"Distortion0": [0.01]})
    assert Ini.read(model).weights["Distortion0"] == (0.3,)
    assert Ini.read(ldpt.ini(model, weights_from=tuned)).weights["Distortion0"] == (0.01,)


def test_a_joint_model_is_added_with_the_memory_that_it_needs(model, golden, run):
    result = run("ini", model, "--nnjm", golden / "nnjm/model.nplm")
    theirs = Ini.read(golden / "nnjm").with_absolute_paths().feature("BLM0")
    assert Ini.read(model).feature("BLM0").options == theirs.options
    assert "0.5 MB" in result.stderr  # 4 bytes x 16 units x 13 inputs x 603 words


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (("--weight", "TranslationModel0=1,2"), 2, "4 scores, but 2 weights"),
        (("--weight", "LM7=1"), 2, "no feature named LM7"),
        (("--weight", "LM0=nan"), 2, "finite"),
        (("--weight", "LM0"), 2, "is not like"),
        (("--feature", "KENLM path=a b"), 2, "key=value"),
        (("--lm", "absent"), 1, "no such file"),
        (("-o", "phrase-table.gz"), 1, "would destroy"),
        (("-o", "phrase-table.gz", "--force"), 1, "would destroy"),
        (("-o", "phrase-table.gz", "--force", "--root", "/srv"), 1, "would destroy"),
    ],
)
def test_a_bad_option_changes_nothing(model, run, monkeypatch, options, status, message):
    monkeypatch.chdir(model)
    before = {file: file.read_bytes() for file in model.glob("*.*")}
    assert message in run("ini", model, *options, status=status).stderr
    assert {file: file.read_bytes() for file in model.glob("*.*")} == before


@pytest.mark.parametrize("name", ["my model", "model#2"])
def test_a_folder_that_moses_would_misread_gets_relative_paths(model, run, name):
    moved = model.rename(model.with_name(name))
    assert "start Moses in that folder" in run("ini", moved).stderr
    assert paths_of(moved) == ["phrase-table.gz", "reordering.gz", "lm.arpa.gz"]
    assert paths_of(ldpt.ini(moved.rename(model)))[0] == f"{model}/phrase-table.gz"


def test_a_stale_binary_reordering_table_is_pointed_out(model, run):
    (model / "reordering.gz.minlexr").touch()
    os.utime(model / "reordering.gz.minlexr", (0, 0))
    assert "reordering.gz.minlexr is stale" in run("ini", model).stderr


@pytest.mark.parametrize("first", ["import ldpt.moses.ini", "from ldpt import ini"])
def test_the_function_keeps_its_name_beside_the_subpackage(first):
    script = f"{first}; import ldpt.system.default_ini; assert callable(ldpt.ini)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_new_feature_starts_in_scale_with_tuned_weights(model, tmp_path):
    usual = Ini.read(model).weights
    del usual["UnknownWordPenalty0"]
    small = {name: [weight / 4 for weight in own] for name, own in usual.items()}
    tuned = ldpt.ini(model, output=tmp_path / "tuned.ini", weights=small)
    (own := tmp_path / "own.arpa").write_text(ARPA)
    new = ldpt.ini(model, weights_from=tuned, lm=own, features="Extra num-features=1")
    assert Ini.read(new).weights["Extra0"] == (0.025,)
    assert Ini.read(new).weights["LM0"] == (0.125,)


def test_a_joint_model_is_refused_beside_a_table_without_word_alignments(model, run):
    (model / "phrase-table.gz").write_bytes(
        gzip.compress(b"a ||| x ||| 1 ||| 0-0\nb ||| y ||| 1\n")
    )
    result = run("ini", model, "--nnjm", "any", "--root", "/srv", status=1)
    assert "phrase-table.gz:2: this entry has no word alignment" in result.stderr


@pytest.mark.parametrize("form", ["today's", "legacy"])
def test_a_reset_keeps_the_language_models_of_an_imported_system(tmp_path, form):
    (tmp_path / "table").write_text("a ||| x ||| 1\n")
    (tmp_path / "own.arpa").write_text(ARPA)
    (tmp_path / "moses.ini").write_text(
        "[ttable-file]\n0 0 0 1 table\n[lmodel-file]\n0 0 2 own.arpa\n"
        "[weight-t]\n1\n[weight-l]\n9\n"
        if form == "legacy"
        else "[feature]\nPhraseDictionaryMemory num-features=1 path=table\n"
        "SRILM name=Mine order=2 path=own.arpa\n[weight]\nMine= 9\n"
    )
    ini = Ini.read(ldpt.ini(ldpt.import_(tmp_path, output=tmp_path / "model"), reset=True))
    (feature,) = ini.of_type("SRILM")
    assert feature.options["path"] == str(tmp_path / "own.arpa")
    assert ini.weights[feature.name] == (0.5,)
