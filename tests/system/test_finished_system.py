"""One command gives a finished system, and its weights and files stay with it."""

import json
import shutil
import subprocess

import pytest

import ldpt
from ldpt.moses.ini import Ini
from ldpt.runtime.lines import read_lines
from ldpt.samples.corpus import write_corpora
from ldpt.system.system import System

LANGUAGES = {"source": "es", "target": "en"}
TEXT = ["Graba las <b>pistas</b>: %s", "las pistas xyzzy"]


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    write_corpora(folder := tmp_path_factory.mktemp("corpora"))
    return folder


@pytest.fixture(scope="module")
def finished(corpora):
    """A raw model, tuned on its dev set."""
    samples = {"in_domain": corpora / "seed", "dev": corpora / "dev", "raw": True}
    return ldpt.adapt(corpora / "mix", output=corpora / "model", **samples, **LANGUAGES)


@pytest.fixture
def model(finished, tmp_path):
    ldpt.ini(copy := shutil.copytree(finished.path, tmp_path / "model"))
    return copy


def test_adapt_ends_tuned_and_says_what_that_gave(finished, corpora, tmp_path):
    ini, scores = Ini.read(finished.path), finished.manifest.summary["tuning"]["scores"]
    assert ini.feature("OSM0").type == "OpSequenceModel" and not ini.lines[0].startswith("#")
    assert ini.weights != Ini.read(ldpt.ini(finished, output=tmp_path / "ini", reset=True)).weights
    assert scores["before"]["bleu"] < scores["untuned"]["bleu"] <= scores["tuned"]["bleu"]
    page = ldpt.report(finished, output=tmp_path / "page.html").read_text()
    assert f"chrF {scores['tuned']['chrf']:.2f}" in page and "tuning " in page


def test_without_a_dev_set_a_part_of_the_seed_is_tuned_on_and_then_counted(tmp_path, caplog):
    """Each pair of the seed has a word of its own, which only a model that has seen it knows."""
    seed = [(f"a b c w{k}", f"A B C W{k}", "0-0 1-1 2-2 3-3") for k in range(500)]
    mix = [(f"a b c m{k}", f"A B D M{k}", "0-0 1-1 2-2 3-3") for k in range(50)]
    with caplog.at_level("INFO"):
        model = ldpt.adapt(mix, in_domain=seed, output=tmp_path / "model")
    assert model.manifest.summary["tuning"]["scores"]["tuned"]["chrf"] < 60
    assert "On 100 held-out pairs of the seed" in caplog.text
    assert ldpt.translate(["a w499"], config=model) == ["A W499"]

    with caplog.at_level("INFO"):
        ldpt.adapt(mix, in_domain=seed[:99], output=tmp_path / "small")
        ldpt.adapt([*mix, *seed], in_domain=seed[:400] * 2, output=tmp_path / "repeated")
    assert caplog.text.count("were not tuned, as there is no --dev") == 2
    plain = ldpt.adapt(mix, in_domain=seed, output=tmp_path / "plain", no_tune=True)
    assert Ini.read(plain).weights == Ini.read(tmp_path / "small").weights


def test_tune_saves_the_weights_in_the_model_and_keeps_the_former(model, corpora):
    ldpt.ini(model, weights={"WordPenalty0": [-3]})
    former = (model / "moses.ini").read_text()
    assert ldpt.tune(corpora / "dev", config=model, rounds=1) == model / "moses.ini"
    assert (model / "moses.previous.ini").read_text() == former != (model / "moses.ini").read_text()
    assert ldpt.check(model).is_empty()
    outside = shutil.copy(model / "moses.ini", model.with_name("own.ini"))
    with pytest.raises(ldpt.SettingsError, match="not in a model"):
        ldpt.tune(corpora / "dev", config=outside)


def test_a_tuned_ini_serves_wherever_a_model_does_and_stays_raw(model, tmp_path):
    tuned = ldpt.ini(model, output=tmp_path / "tuned.ini", weights={"Distortion0": [0.25]})
    tuned.write_text("".join(f"{x}\n" for x in read_lines(tuned) if not x.startswith("#")))
    assert ldpt.translate(TEXT, config=tuned)[0].endswith("<b>tracks</b>: %s")
    assert ldpt.lookup(tuned, "Pistas").equals(ldpt.lookup(model, "Pistas"))
    assert ldpt.ini(tuned, weights={"PhrasePenalty0": [0.5]}) == tuned
    weights = Ini.read(ldpt.export(tuned, output=tmp_path / "export")).weights
    assert (weights["Distortion0"], weights["PhrasePenalty0"]) == ((0.25,), (0.5,))


def test_an_export_stands_alone(finished, corpora, tmp_path):
    own = shutil.copy(corpora / "model/lm.arpa.gz", tmp_path / "lm.arpa.gz")
    seed = [("Guardar", "Keep it!"), ("las pistas", "the tracks")]
    options = {"raw": True, "output": tmp_path / "model", **LANGUAGES}
    model = ldpt.adapt(corpora / "mix", in_domain=seed, **options)
    ldpt.ini(model, add_lm=own)
    expected = ldpt.translate([*TEXT, "Guardar"], config=model)
    moved = ldpt.export(model, output=tmp_path / "export").rename(tmp_path / "moved")
    shutil.rmtree(model.path)
    own.unlink()
    assert ldpt.translate([*TEXT, "Guardar"], config=moved) == expected
    assert expected[-1] == "Keep it!"
    written = [f.options["path"] for f in Ini.read(moved).features if "path" in f.options]
    assert len(set(written)) == 8 and all((moved / path).parent == moved for path in written)
    rewritten = ldpt.ini(moved, output=tmp_path / "by-mert.ini")  # it has absolute paths
    assert ldpt.translate([*TEXT, "Guardar"], config=rewritten) == expected


def test_the_form_for_moses2_scores_alike_without_oov_feature(model, tmp_path):
    ldpt.ini(model, weights={"LM1": [0.1, -0.05], "ClassLM0": [0]})
    export = ldpt.export(model, output=tmp_path / "export")
    assert "oov-feature" not in (export / "moses2.ini").read_text()
    totals = [
        float(ldpt.translate(TEXT[1:], config=export / name, n_best=1)[0].split("|||")[3])
        for name in ("moses.ini", "moses2.ini")
    ]
    assert totals[0] == pytest.approx(totals[1], abs=1e-3)


@pytest.mark.parametrize(("program", "ini"), [("moses", "moses.ini"), ("moses2", "moses2.ini")])
def test_a_real_decoder_loads_a_moved_export(model, tmp_path, program, ini):
    if not shutil.which(program):
        pytest.skip(f"needs {program} on the PATH")
    moved = ldpt.export(model, output=tmp_path / "export").rename(tmp_path / "moved")
    shutil.rmtree(model)
    text = "graba las pistas xyzzy"
    done = subprocess.run(
        [program, "-f", ini], cwd=moved, input=f"{text}\n".encode(), capture_output=True
    )
    assert [done.stdout.decode().strip()] == ldpt.translate([text], config=moved / ini, raw=False)


def test_no_feature_is_dropped_unless_the_user_names_it(model, tmp_path):
    full = ldpt.ini(
        model, output=tmp_path / "full.ini", add_lm=shutil.copy(model / "lm.arpa.gz", tmp_path)
    )
    names = [feature.name for feature in Ini.read(full).features]
    ldpt.ini(model, drop="OSM0")
    assert "OSM0" not in (model / "moses.ini").read_text()
    assert Ini.read(ldpt.ini(model, weights_from=full)).weights == Ini.read(full).weights
    reset = Ini.read(ldpt.ini(model, reset=True))
    assert {feature.name for feature in reset.features} == set(names)
    assert reset.feature("LM1").options["oov-feature"] == "1"


def test_update_keeps_the_tuning_without_a_false_warning(model, tmp_path, caplog):
    new = ldpt.update(model, [("xyzzy", "plugh", "0-0")], output=tmp_path / "new")
    assert Ini.read(new).weights == Ini.read(model).weights and "edited" not in caplog.text
    assert not System.open(new).outside(new.path)
    assert (
        json.loads((new.path / "store/manifest.json").read_text())["ldpt_version"]
        == ldpt.__version__
    )


def test_a_model_says_which_files_of_other_folders_it_needs(finished, corpora, tmp_path, caplog):
    with caplog.at_level("INFO"):
        ldpt.train(
            corpora / "seed", lm=finished.path / "lm.arpa.gz", output=tmp_path / "m", **LANGUAGES
        )
    assert f"`ldpt export` copies: {finished.path / 'lm.arpa.gz'}" in caplog.text


def test_moses_with_a_joint_model_and_placeholders_is_refused_at_the_start(model):
    ldpt.ini(model, features="BilingualNPLM order=5 source_window=4 path=nowhere")
    with pytest.raises(ldpt.SettingsError, match="Moses aborts"):
        ldpt.translate(TEXT, config=model, moses="moses")


def test_what_is_made_of_a_private_model_is_private(model, tmp_path):
    model.chmod(0o700)
    assert ldpt.export(model, output=tmp_path / "export").stat().st_mode & 0o777 == 0o700


def test_a_tokenised_model_knows_the_languages_of_a_stem_and_its_export_is_sound(corpora, tmp_path):
    model = ldpt.train(corpora / "seed", output=tmp_path / "model", **LANGUAGES)
    assert ldpt.tune(corpora / "dev", config=model, rounds=0) == model.path / "moses.ini"
    assert ldpt.check(ldpt.export(model, output=tmp_path / "export")).is_empty()


def test_a_reset_keeps_a_further_table_and_both_models_of_operations(model, tmp_path):
    mine = shutil.copy(model / "phrase-table.gz", tmp_path / "mine.gz")
    ldpt.ini(model, features=f"PhraseDictionaryMemory name=Mine num-features=10 path={mine}")
    steps = [value.text for value in Ini.read(ldpt.ini(model, reset=True)).sections["mapping"]]
    assert steps == ["0 T 0", "0 G 0", "1 T 1", "1 G 0"]
    new = ldpt.rewrite(model, in_domain=[("a", "b", "0-0")], output=tmp_path / "new")
    found = Ini.read(ldpt.ini(new, reset=True)).of_type("OpSequenceModel")
    assert [f.options["path"] for f in found] == [f"{m}/osm.arpa.gz" for m in (model, new.path)]


def test_the_form_for_moses2_follows_an_edit_of_the_export(model, tmp_path):
    export = ldpt.export(model, output=tmp_path / "export")
    ldpt.ini(export, weights={"Distortion0": [0.5]})
    assert Ini.read(export / "moses2.ini").weights["Distortion0"] == (0.5,)


def test_an_ini_in_a_subfolder_moves_with_its_model(model, tmp_path):
    (model / "mert-work").mkdir()
    shutil.copy(model / "moses.ini", model / "mert-work")
    copy = shutil.copytree(model, tmp_path / "copy")
    assert ldpt.load(copy / "mert-work/moses.ini").path == copy


def test_an_ini_with_another_phrase_table_is_not_taken_for_the_model(model, tmp_path):
    shutil.copy(model / "phrase-table.gz", tmp_path / "mine.gz")
    ini = Ini.read(model).with_changed("TranslationModel0", {"path": tmp_path / "mine.gz"})
    ini.write(tmp_path / "mine.ini")
    with pytest.raises(ldpt.InputError, match="not that of an ldpt model"):
        ldpt.export(tmp_path / "mine.ini", output=tmp_path / "export", top=1)


def test_an_export_whose_record_lacks_the_preprocessing_finds_it_in_its_ini(model, tmp_path):
    export = ldpt.export(model, output=tmp_path / "export")
    rewritten, raw = (
        shutil.copy(export / "moses.ini", export / "mert.ini"),
        System.open(model).preprocessing,
    )
    (export / "export.json").write_text("{}")
    Ini.read(export).with_preprocessing(raw).write(export / "moses.ini")
    assert System.open(rewritten).preprocessing == raw
