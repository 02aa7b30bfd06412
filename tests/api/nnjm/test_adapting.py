"""`ldpt adapt --nnjm`."""

import numpy as np
import pytest
import torch
from joint_tasks import QUICK, READING, TINY, write_pairs

import ldpt
from ldpt import LdptError, SettingsError, nnjm
from ldpt.api.demo import tiny_fusion
from ldpt.moses.ini import Ini
from ldpt.nnjm import recipes, training

TABLES = {"no_lm": True, "max_phrase_length": 1, "iterations": 1} | READING
FLAGS = ["-s", "xx", "-t", "yy", "--threads", 1, "--max-phrase-length", 1, "--lm-order", 2]
FLAGS += ["--no-osm", "--nnjm", "--nnjm-embedding", 8, "--nnjm-hidden", 32, "--nnjm-epochs", 3]
FLAGS += ["--nnjm-learning-rate", 0.02]


def write_task(folder, translation):
    """Corpora in which a source word becomes translation(word, the second word after it)."""
    random = np.random.default_rng(0)
    for name, count in {"mix": 600, "seed": 400, "dev": 60}.items():
        pairs = []
        for words in random.integers(6, size=(count, 7)).tolist():
            target = map(translation, words, [*words[2:], 0, 0])
            links = " ".join(f"{i}-{i}" for i in range(7))
            pairs.append((" ".join(f"s{word}" for word in words), " ".join(target), links))
        write_pairs(folder / name, pairs)
    return [folder / "mix", "--in-domain", folder / "seed", "--dev", folder / "dev"]


@pytest.mark.parametrize("tuning", [[], ["--no-tune"]])
def test_a_model_that_does_not_gain_is_left_out(tmp_path, run, tuning):
    corpora, output = write_task(tmp_path, lambda word, _: f"a{word}"), tmp_path / "model"
    said = run("adapt", *corpora, *FLAGS, *tuning, "-o", output).stderr
    assert "adds +0.00 BLEU" in said and "left out of the system" in said
    assert "BLM0" not in (output / "moses.ini").read_text()
    summary = ldpt.load(output).manifest.summary
    assert summary["nnjm"]["method"] == "fine-tuning"
    assert not summary["nnjm"]["is_used"] and ("tuning" in summary) == (not tuning)
    assert ldpt.translate(["s1 s2"], config=output) == ["a1 a2"]
    assert nnjm.score(output, tmp_path / "dev", **READING).perplexity < 2
    assert Ini.read(ldpt.ini(output, nnjm=output / "nplm")).of_type("BilingualNPLM")


def test_a_fusion_that_gains_is_exported_and_named_in_the_ini(
    tmp_path_factory, tmp_path, run, monkeypatch
):
    monkeypatch.setattr(recipes, "_FUSION_WORDS", 400 * 7)
    task, output = tmp_path_factory.mktemp("far"), tmp_path / "model"
    corpora = write_task(task, lambda word, later: f"{'ab'[later % 2]}{word}")
    result = run("adapt", *corpora, *FLAGS, "-o", output)

    summary = ldpt.load(output).manifest.summary["nnjm"]
    assert summary["is_used"] and summary["dev_bleu_gain"]["fusion"] > 30
    assert "and is in the system" in result.stderr
    assert ldpt.translate(["s1 s2 s3 s4"], config=output) == ["b1 a2 a3 a4"]
    for model in (output, output / "nnjm"):  # by way of the ini, and the trainable model
        scores = nnjm.score(model, task / "dev", **READING)
        found = summary["dev_perplexity"][summary["method"]]
        assert scores.perplexity == pytest.approx(found, rel=1e-4)
    (feature,) = Ini.read(output).of_type("BilingualNPLM")
    assert feature.option("path") == str(output / "nplm/model.nplm")
    assert "more memory" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["model"]

    assert Ini.read(ldpt.ini(output, reset=True)).feature("BLM0").options == feature.options
    assert "nnjm export" in run("ini", output, "--nnjm", output / "nnjm", status=1).stderr
    exported = ldpt.export(output, output=tmp_path / "exported")
    assert str(output) not in (exported / "moses.ini").read_text()
    assert ldpt.check(exported).filter(severity="error").is_empty()


def test_after_divergence_a_second_run_keeps_what_was_learnt(task, tmp_path, monkeypatch):
    trained, original = [], training.Trainer.round

    def diverging_once(self, steps):
        trained.append(self.task.examples.count)
        return float("nan") if len(trained) == 3 else original(self, steps)

    def adapt():  # with no dev set, and a named domain
        return ldpt.adapt(
            task / "mix",
            in_domain={"one": task / "seed"},
            output=tmp_path / "model",
            nnjm=TINY | QUICK | {"epochs": 1},
            **TABLES,
        )["one"]

    monkeypatch.setattr(training.Trainer, "round", diverging_once)
    with pytest.raises(LdptError, match=r"(?s)diverged.*--nnjm-learning-rate below"):
        adapt()
    model = adapt()
    seed_examples, mix_examples = trained[0], trained[2]
    assert seed_examples == trained[1] != mix_examples == trained[3]
    assert nnjm.score(model.path, task / "test", **READING).perplexity < 10
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_the_papers_preset_fuses_a_tower_of_the_seed_and_one_of_the_mix(task, tmp_path, caplog):
    settings = TINY | QUICK | {"epochs": 1, "preset": "paper"}
    corpora = {"in_domain": task / "seed", "dev": task / "dev"}
    with caplog.at_level("INFO", "ldpt"):
        model = ldpt.adapt(task / "mix", output=tmp_path / "m", nnjm=settings, **corpora, **TABLES)
    summary = model.manifest.summary["nnjm"]
    found = summary["dev_perplexity"]
    assert summary["method"] == "fusion" and found["fusion"] < found["mix"]
    assert "could not be measured, as it has no language model" in caplog.text


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--nnjm", "--nnjm-device", "cuda"], 1, "--nnjm-device cuda needs a CUDA GPU"),
        (["--nnjm", "--nnjm-hidden", "0"], 2, "--nnjm-hidden must be from 1 to"),
        (["--nnjm-epochs", "3"], 2, "--nnjm-epochs needs --nnjm"),
    ],
)
def test_bad_options_stop_it_before_any_corpus_is_read(
    tmp_path, run, monkeypatch, flags, status, message
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    arguments = ["adapt", "absent", "--in-domain", "absent", "-o", tmp_path / "model", *flags]
    assert message in run(*arguments, status=status).stderr


def test_an_unknown_setting_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"(?s)no setting 'width'.*hidden"):
        ldpt.adapt("absent", in_domain="absent", output=tmp_path / "model", nnjm={"width": 3})


def test_the_demos_fusion_beats_both_of_its_towers(demo_corpora, tmp_path):
    mix, seed, dev = (demo_corpora / name for name in ("mix", "seed", "dev"))
    found = tiny_fusion(mix, seed, dev, tmp_path)
    assert found["fused"] < min(found["in-domain"], found["mix"])
