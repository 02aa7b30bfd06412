import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from joint_tasks import (
    INSIDE,
    LEAST_PERPLEXITY,
    OUTSIDE,
    QUICK,
    READING,
    TINY,
    write_pairs,
    write_planted,
)
from safetensors.torch import load_file

from ldpt import LdptError, SettingsError, nnjm
from ldpt.nnjm import training

FLAGS = ["-s", "xx", "-t", "yy", "--threads", "1"]
FLAGS += [f"--{name.replace('_', '-')}={size}" for name, size in TINY.items()]
GENTLE = QUICK | {"learning_rate": 0.005}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def train(task, output, corpora=("seed",), **keywords):
    usual = {"in_domain": task / "seed", "epochs": 2, "device": "cpu"}
    keywords = TINY | QUICK | READING | usual | keywords
    return nnjm.train([task / name for name in corpora], output=output, **keywords)


def further(task):
    return {"in_domain": task / "more", "dev": task / "dev", "epochs": 2, "threads": 1} | GENTLE


def perplexity(task, model):
    return nnjm.score(model, task / "test", threads=1).perplexity


def weights_of(model):
    return load_file(f"{model.__fspath__()}/weights.safetensors")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_nce_comes_close_to_the_full_softmax_and_to_the_truth(task, tmp_path, device):
    large = write_planted(tmp_path / "large", 2500, INSIDE, 7)
    test = write_planted(tmp_path / "test", 1000, INSIDE, 8)
    scores = {}
    for loss in ("nce", "softmax"):
        model = train(task, tmp_path / loss, [large], loss=loss, epochs=3, device=device)
        scores[loss] = nnjm.score(model, test, threads=1, device=device)
        assert scores[loss].perplexity == pytest.approx(LEAST_PERPLEXITY, rel=0.05)
        assert scores[loss].mean_abs_log_z < 0.2
    assert scores["nce"].perplexity == pytest.approx(scores["softmax"].perplexity, rel=0.02)


def test_training_stops_when_the_dev_set_stops_gaining_and_keeps_the_best(task, tmp_path):
    few = write_planted(tmp_path / "few", 60, INSIDE, 9)
    summary = train(task, tmp_path / "m", [few], dev=task / "dev", epochs=99, dropout=0).summary
    by_epoch = [epoch["dev_perplexity"] for epoch in summary["epochs"]]
    assert len(by_epoch) == summary["best_epoch"] + 2 < 99
    assert summary["dev_perplexity"] == pytest.approx(min(by_epoch), rel=1e-4)


def interrupt_at(monkeypatch, round_number, failure):
    original = training.Trainer.round

    def round_or_fail(self, steps):
        return failure() if self.progress.rounds == round_number else original(self, steps)

    monkeypatch.setattr(training.Trainer, "round", round_or_fail)


def press_control_c():
    raise KeyboardInterrupt


@pytest.mark.parametrize("seconds", [0, 300], ids=["within an epoch", "between epochs"])
def test_a_resumed_run_equals_an_unbroken_one(task, tmp_path, monkeypatch, caplog, seconds):
    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", seconds)
    unbroken = train(task, tmp_path / "unbroken", dev=task / "dev")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 3, press_control_c)  # an epoch has two rounds
        train(task, tmp_path / "broken", dev=task / "dev")
    assert not (tmp_path / "broken").exists()
    interrupt_at(monkeypatch, 1, lambda: pytest.fail("the first epoch was trained again"))
    resumed = train(task, tmp_path / "broken", dev=task / "dev")
    torch.testing.assert_close(weights_of(resumed), weights_of(unbroken), atol=0, rtol=0)
    assert resumed.summary == unbroken.summary
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "unbroken"]


def test_divergence_is_an_error_that_leaves_the_checkpoint_intact(task, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 2, press_control_c)
        train(task, tmp_path / "model")
    checkpoint = (tmp_path / "model.checkpoint").read_bytes()
    for rate in (1e3, 1e30):
        with pytest.raises(LdptError, match=r"(?s)diverged in epoch 2.*--learning-rate below"):
            train(task, tmp_path / "model", learning_rate=rate)
        assert (tmp_path / "model.checkpoint").read_bytes() == checkpoint
    model = train(task, tmp_path / "model")
    assert model.summary["best_epoch"] == 2


def test_a_checkpoint_of_other_data_is_not_resumed(task, tmp_path, monkeypatch, caplog):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 2, press_control_c)
        train(task, tmp_path / "model", ["test"])
    model = train(task, tmp_path / "model")
    assert "starting afresh" in caplog.text
    assert model.summary == train(task, tmp_path / "clean").summary


def test_two_processes_under_torchrun_train_one_model_without_polars(task, tmp_path):
    script = tmp_path / "train.py"
    script.write_text(
        "import json, os, sys\n"
        "sys.modules['polars'] = None\n"
        "import ldpt\n"
        "model = ldpt.nnjm.train(**json.loads(sys.argv[1]))\n"
        "assert (model.path / 'nnjm.json').exists()\n"
        "json.dump(model.summary, open(os.environ['RANK'], 'w'))\n"
    )
    keywords = {"corpora": task / "seed", "in_domain": task / "seed", "dev": task / "dev"}
    keywords |= TINY | QUICK | READING | {"output": "model", "epochs": 6, "device": "cpu"}
    keywords |= {"translation_noise": 0, "dropout": 0.1}  # so that these few steps are enough
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--nnodes=1"]
    launcher += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    arguments = [*launcher, script, json.dumps(keywords, default=str)]
    subprocess.run(arguments, cwd=tmp_path, check=True, timeout=300)
    first, second = (json.loads((tmp_path / rank).read_text()) for rank in "01")
    assert first == second  # though each saw only half of the examples
    assert first["dev_perplexity"] < 1.2 * LEAST_PERPLEXITY
    assert perplexity(task, tmp_path / "model") < 1.2 * LEAST_PERPLEXITY


def test_weights_steer_the_model_to_the_relevant_pairs(task, tmp_path):
    corpora, weights = ["mix", "seed"], np.repeat([0.05, 1.0], [805, 403])
    weighted = train(task, tmp_path / "weighted", corpora, weights=weights, epochs=4)
    assert perplexity(task, weighted) < 0.9 * perplexity(task, train(task, tmp_path / "m", corpora))
    with pytest.raises(SettingsError, match="every sentence pair has weight 0"):
        train(task, tmp_path / "none", corpora, weights=0 * weights)


def test_ndam_moves_the_concatenation_towards_the_in_domain_model(task, tmp_path):
    corpora, inside = ["mix", "seed"], {"in_model": task / "inside"}
    plain = train(task, tmp_path / "plain", corpora)
    first = train(task, tmp_path / "v1", corpora, ndam="v1", **inside)
    second = train(task, tmp_path / "v2", corpora, ndam="v2", out_model=task / "outside", **inside)
    assert perplexity(task, second) < perplexity(task, first) < 0.95 * perplexity(task, plain)
    with pytest.raises(SettingsError, match="--ndam v2 with --in-model and --out-model"):
        train(task, tmp_path / "m", ndam="v2", **inside)


def test_fine_tuning_moves_a_model_to_the_domain(task, tmp_path):
    tuned = nnjm.finetune(task / "outside", output=tmp_path / "tuned", **further(task))
    assert perplexity(task, tuned) < 0.75 * perplexity(task, task / "outside")


def changed(fused, task):
    """The tensors in which a fusion's towers differ from the models that it started from."""
    after = weights_of(fused)
    return {
        name.removeprefix("0.0.")
        for k, model in enumerate(("inside", "outside"))
        for name, before in weights_of(task / model).items()
        if name.startswith("0.0.") and not before.equal(after[name.replace("0.0.", f"0.{k}.")])
    }


def test_nfm_1_trains_every_layer(task, fused):
    assert changed(fused, task) == {"embeddings", "first", "first_bias", "output", "output_bias"}
    assert perplexity(task, fused) < perplexity(task, task / "inside")


def test_nfm_2_leaves_the_towers_unchanged(task, tmp_path):
    models = [task / "inside", task / "outside"]
    fused = nnjm.fuse(models, output=tmp_path / "fused", output_only=True, **further(task))
    assert changed(fused, task) == {"output", "output_bias"}


# 0.6 lies halfway from 0.3 to 0.9, and its log odds lie 0.41 of the way.
@pytest.mark.parametrize(("method", "share"), [("linear", 0.5), ("log-linear", 0.41)])
def test_interpolation_finds_the_domain_between_two_models(task, tmp_path, method, share):
    between = write_planted(tmp_path / "between", 400, (INSIDE + OUTSIDE) / 2, 5)
    models = [task / "inside", task / "outside"]
    mixed = nnjm.interpolate(models, dev=between, output=tmp_path / "m", method=method, threads=1)
    shares = np.array(mixed.summary["shares"])
    assert shares / shares.sum() == pytest.approx([share, 1 - share], abs=0.15)
    scores = [nnjm.score(model, between, threads=1).perplexity for model in (mixed, *models)]
    assert scores[0] == pytest.approx(mixed.summary["dev_perplexity"])
    assert scores[0] < 0.9 * min(scores[1:])


def test_models_that_do_not_fit_together_are_refused(task, tmp_path):
    def fuse_with(other, **keywords):
        nnjm.fuse([task / "inside", other], output=tmp_path / "fused", **further(task), **keywords)

    with pytest.raises(LdptError, match="different windows: order 2 with source window 1, and"):
        fuse_with(train(task, tmp_path / "wide", source_window=2, epochs=0))
    foreign = write_pairs(tmp_path / "foreign", [("s1 s2", "un mot", "0-0 1-1")] * 2)
    with pytest.raises(LdptError, match=r"target vocabularies .* almost no word in common"):
        fuse_with(train(task, tmp_path / "french", [foreign], in_domain=foreign, epochs=0))
    with pytest.raises(SettingsError, match="translates xx to yy, not yy to xx"):
        fuse_with(task / "outside", source="yy", target="xx")
    assert not (tmp_path / "fused").exists()


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--device", "cuda"], 1, "--device cuda needs a CUDA GPU"),
        (["--device", "gpu"], 2, "Choose auto, cpu, cuda or cuda:N"),
        (["--hidden", "0"], 2, "--hidden must be from 1 to"),
        (["--learning-rate", "nan"], 2, "--learning-rate must be above 0"),
    ],
)
def test_bad_options_are_explained(task, tmp_path, run, monkeypatch, flags, status, message):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    seed, output = task / "seed", tmp_path / "model"
    result = run(
        "nnjm", "train", seed, "--in-domain", seed, "-o", output, *FLAGS, *flags, status=status
    )
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_no_model_is_overwritten(task, run):
    inside, flags = task / "inside", ["--in-domain", task / "seed", "--dev", task / "dev"]
    result = run("nnjm", "finetune", inside, *flags, "-o", inside, "--force", status=1)
    assert "would destroy the input" in result.stderr
    result = run("nnjm", "finetune", inside, *flags, "-o", task / "outside", status=1)
    assert "Add --force" in result.stderr


def test_every_command_runs_on_raw_text_and_remembers_how(tmp_path, run, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "raw.es").write_text("Hola, Mundo.\n" * 20)
    (tmp_path / "raw.en").write_text("Hello, World.\n" * 20)
    (tmp_path / "dev.tsv").write_text("Hola.\tHello.\n")
    common = ["--in-domain", "raw", "--dev", "dev.tsv", "--epochs", 1]
    run("nnjm", "train", "raw", "--raw", *common, *FLAGS, "-s", "es", "-t", "en", "-o", "a")
    run("nnjm", "finetune", "a", *common, "-o", "b")
    run("nnjm", "fuse", "a", "b", "--output-only", *common, "-o", "c")
    run("nnjm", "interpolate", "a", "c", "--dev", "raw", "--method", "log-linear", "-o", "d")
    run("nnjm", "export", "d", "-o", "e")
    assert "hello" in (tmp_path / "e/vocab.target").read_text().split()
    assert json.loads(run("nnjm", "score", "e", "raw", "--json").stdout)["words"] == 4 * 20
