"""`ldpt update` against counting all the text afresh, under the same weights."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ldpt
from ldpt.moses.ini import Ini
from ldpt.tables.layout import COUNTS, ReorderingModel, base
from ldpt.tables.train import index

LANGUAGES = {"source": "es", "target": "en"}
QUICK = LANGUAGES | {"max_phrase_length": 3, "iterations": 1}
FIGURES = ("p_f_given_e", "p_e_given_f", *COUNTS)
ORIENTATIONS = ReorderingModel.named("msd-bidirectional-fe").columns
NEW = [("zumba el ñandú", "the rhea hums", "0-2 1-0 2-1")] * 3 + [("!", "!", "0-0")]


def adapt(corpora, folder, **settings):
    settings = QUICK | {"in_domain": corpora / "seed"} | settings
    return ldpt.adapt(corpora / "mix", output=folder / "old", **settings)


def text(file):
    return gzip.decompress(file.read_bytes())


def values(frame, names):
    return frame.select(names).collect().to_numpy()


@pytest.mark.parametrize("smoothing", ["discount", "none"])
def test_counts_probabilities_and_orientations_are_those_of_a_recount(
    demo_corpora, tmp_path, monkeypatch, smoothing
):
    monkeypatch.setattr(index, "partition_size", lambda _: 20_000)
    old = adapt(demo_corpora, tmp_path, smoothing=smoothing)
    assert len(list(old.path.glob("store/phrases/*"))) > 2
    first = ldpt.update(old, demo_corpora / "test", output=tmp_path / "first")
    new = ldpt.update(first, NEW, output=tmp_path / "new")

    corpora = [*(demo_corpora / name for name in ("mix", "seed", "test")), NEW]
    same = LANGUAGES | {"max_phrase_length": 3, "smoothing": smoothing}
    plain = ldpt.train(corpora, output=tmp_path / "plain", **same)
    weights = np.ones(plain.manifest.summary["pairs"])
    weights[: old.manifest.summary["pairs"]] = values(old.sentences, "weight")[:, 0]
    weighted = ldpt.train(corpora, output=tmp_path / "weighted", weights=weights, **same)
    for frame, names in (("phrases", FIGURES), ("reordering", ORIENTATIONS)):
        ours, before, after = (getattr(model, frame) for model in (new, plain, weighted))
        assert (values(ours, ["source", "target"]) == values(before, ["source", "target"])).all()
        np.testing.assert_allclose(values(ours, base(*names)), values(before, names), rtol=2e-3)
        np.testing.assert_allclose(values(ours, names), values(after, names), rtol=2e-3)
    assert (new.path / "lex.f2e").read_bytes() == (weighted.path / "lex.f2e").read_bytes()
    assert text(new.path / "lm.arpa.gz") == text(plain.path / "lm.arpa.gz")

    seed = ldpt.train(corpora[1:], output=tmp_path / "seed", **same).phrases
    found = new.phrases.filter(pl.col("in_seed") > 1)
    assert (values(found, "seed_count_fe") == values(seed, "count_fe")).all()


def test_the_new_model_has_the_tuned_weights_and_stands_alone(run, demo_corpora, tmp_path):
    old = adapt(demo_corpora, tmp_path, preset="best")
    tuned = ldpt.ini(old, output=tmp_path / "tuned.ini", weights={"Distortion0": [0.125]})
    assert ldpt.translate(["zumba el ñandú"], config=tuned) != ["the rhea hums"]
    (tmp_path / "new.tsv").write_text("".join("\t".join(pair) + "\n" for pair in NEW), "utf-8")
    run("update", tuned, tmp_path / "new.tsv", "-o", tmp_path / "new")
    weights, new = Ini.read(tuned).weights, tmp_path / "new"
    shutil.rmtree(old.path)
    assert Ini.read(new / "moses.ini").weights == weights
    assert ldpt.translate(["zumba el ñandú"], config=new / "moses.ini") == ["the rhea hums"]
    assert b"the rhea hums" in text(new / "lm.in-domain.arpa.gz")
    assert b"_TRANS_rhea_TO_" in text(new / "osm.arpa.gz")
    assert run("check", new).exit_code == 0


def test_text_in_one_language_stays_in_the_language_models(demo_corpora, tmp_path, caplog):
    (tmp_path / "lone").write_text("the lone wombat sings\n")
    (tmp_path / "more").write_text("the the the\n")
    old = adapt(
        demo_corpora, tmp_path, in_domain_target=tmp_path / "lone", lm_text=tmp_path / "more"
    )
    new = ldpt.update(old, NEW, output=tmp_path / "new").path
    assert all(w in text(new / "lm.in-domain.arpa.gz") for w in (b"lone wombat", b"rhea hums"))
    assert text(new / "lm.arpa.gz") == text(old.path / "lm.arpa.gz")
    assert "lm.arpa.gz stays as it is: it has --lm-text" in caplog.text


def test_a_raw_model_remembers_a_corrected_message(tmp_path):
    mix = [("Abrir el archivo", "Open the file"), ("Cerrar el archivo", "Close the file")] * 5
    seed = [("Guardar pista", "Save runway"), ("Abrir pista", "Open track")]
    old = ldpt.adapt(mix, in_domain=seed, output=tmp_path / "old", raw=True, **QUICK)
    new = ldpt.update(old, [("Guardar pista", "Save Track!")], output=tmp_path / "new")
    found = ldpt.translate(["Guardar pista", "Abrir pista"], config=new.path / "moses.ini")
    assert found == ["Save Track!", "Open track"]


def test_a_model_of_format_1_is_updated(tmp_path):
    old = shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", tmp_path / "old")
    new = ldpt.update(old, NEW, output=tmp_path / "new")
    assert ldpt.lookup(new, "ñandú")["base_count_fe"].to_list() == [3]
    assert ldpt.translate(["el ñandú"], config=new.path / "moses.ini") == ["the rhea"]


def test_a_system_without_its_text_and_the_model_s_own_place_are_refused(demo, tmp_path):
    plain = ldpt.train(NEW, output=tmp_path / "plain")
    with pytest.raises(ldpt.InputError, match="ldpt rewrite"):
        ldpt.update(plain, NEW, output=tmp_path / "new")
    with pytest.raises(ldpt.InputError, match="leave --raw out"):
        ldpt.update(demo / "model", NEW, output=tmp_path / "new", raw=True)
    with pytest.raises(ldpt.LdptError, match="input"):
        ldpt.update(demo / "model", NEW, output=demo / "model", force=True)


def test_pairs_that_the_seed_has_are_counted_once_and_reported(tmp_path, caplog):
    caplog.set_level("INFO", "ldpt")
    seed, more = [("la pista", "the track", "0-0 1-1")], [("una pista", "a track", "0-0 1-1")]
    old = ldpt.adapt(NEW, in_domain=seed, output=tmp_path / "old", **QUICK)
    first = ldpt.update(old, seed + more, output=tmp_path / "first")
    assert "1 pairs were in the seed already" in caplog.text
    again = ldpt.update(first, more + seed, output=tmp_path / "again")
    assert again.manifest.inputs[-1]["skipped"] == {"known": 2}
    for model in (first, again):
        assert ldpt.lookup(model, "pista")["count_fe"].to_list() == [2]
        assert model.manifest.summary["added_pairs"] == 1
    for name in ("phrase-table.gz", "lm.arpa.gz", "lm.in-domain.arpa.gz"):
        assert text(again.path / name) == text(first.path / name)


def test_another_language_pair_is_refused_whether_given_or_stated_by_the_file(tmp_path):
    def table(source, target):
        file = tmp_path / f"{source}-{target}.tsv"
        header = "source\ttarget\talignment\tlanguage_pair"
        file.write_text(f"{header}\nla pista\tthe track\t0-0 1-1\t{source}-{target}\n")
        return file

    given = ldpt.adapt(NEW, in_domain=NEW, output=tmp_path / "given", **QUICK)
    with pytest.raises(ldpt.InputError, match="es into en, but the command has es into fr"):
        ldpt.update(given, NEW, output=tmp_path / "new", target="fr")
    stated = ldpt.adapt(table("es", "en"), in_domain=NEW, output=tmp_path / "stated", iterations=1)
    for model in (given, stated):
        with pytest.raises(ldpt.InputError, match="fr"):
            ldpt.update(model, table("es", "fr"), output=tmp_path / "new")
    ldpt.update(given, NEW, output=tmp_path / "new", source="src", target="en-GB")
