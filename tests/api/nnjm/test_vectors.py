"""`--vectors`: words that start from a pretrained encoder."""

import json

import numpy as np
import pytest
import torch
from joint_tasks import QUICK, READING, TINY, PlainNplm, write_pairs
from safetensors.torch import save_file
from tokenizers import Tokenizer, models

from ldpt import LdptError, nnjm
from ldpt.joint.opening import open_model
from ldpt.nnjm.encoder import Encoder
from ldpt.nnjm.storage import StoredModel

WORDS = 1500  # source word n is "le" if n is even, and else "la". Only the encoder knows which
MATRIX = "encoder.embeddings.word_embeddings.weight"
SETTINGS = TINY | QUICK | READING | {"translation_noise": 0}


def write_encoder(folder, save=save_file, file="model.safetensors"):
    pieces = ["?", "le", "la", "'", *(f"s{n}" for n in range(WORDS))]
    matrix = torch.randn(len(pieces), 3, generator=torch.Generator().manual_seed(0)) * 0.2
    matrix[4:, 0] = torch.arange(WORDS) % 2 * 2 - 1
    folder.mkdir()
    vocabulary = {piece: n for n, piece in enumerate(pieces)}
    Tokenizer(models.WordLevel(vocabulary, "?")).save(str(folder / "tokenizer.json"))
    save({MATRIX: matrix, "encoder.layer.weight": torch.ones(2, 2)}, folder / file)
    return folder


def pairs_of(words, count, seed):
    rows = np.random.default_rng(seed).choice(words, (count, 4))
    sides = ((" ".join(f"s{n}" for n in r), " ".join(("le", "la")[n % 2] for n in r)) for r in rows)
    return [(source, target, "0-0 1-1 2-2 3-3") for source, target in sides]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`seen` has the first 1,400 words. `seed` lists the others too, and `unseen` only those."""
    folder = tmp_path_factory.mktemp("vectors")
    write_encoder(folder / "encoder")
    write_pairs(folder / "seen", pairs_of(range(1400), 600, 0))
    write_pairs(folder / "seed", pairs_of(range(WORDS), 4000, 1))
    write_pairs(folder / "unseen", pairs_of(range(1400, WORDS), 100, 2))
    return folder


def perplexity(model, folder):
    return nnjm.score(model, folder / "unseen", **READING).perplexity


def test_words_without_examples_are_known_by_their_vectors_also_in_the_export(folder, tmp_path):
    common = SETTINGS | {"in_domain": folder / "seed", "epochs": 4}
    plain = nnjm.train(folder / "seen", output=tmp_path / "plain", **common)
    model = nnjm.train(folder / "seen", output=tmp_path / "m", vectors=folder / "encoder", **common)
    assert perplexity(plain, folder) > 1.9 and perplexity(model, folder) < 1.3
    assert StoredModel.read(model.path).networks[0].is_pretrained
    assert not StoredModel.read(plain.path).networks[0].is_pretrained

    export = PlainNplm(nnjm.export(model, output=tmp_path / "export"))
    assert open_model(tmp_path / "export").network.is_pretrained
    values, true = export.values("s1400 s1401 s1403", "le la la")
    assert values.argmax(1).tolist() == true


@pytest.mark.parametrize("command", ["finetune", "fuse"])
def test_further_training_gives_rows_to_the_words_that_a_model_lacks(
    folder, tmp_path, run, command
):
    seen = folder / "seen"
    model = nnjm.train(seen, in_domain=seen, output=tmp_path / "m", epochs=4, **SETTINGS).path
    flags = [command, *[model] * (1 + (command == "fuse")), "--epochs", 0, "--threads", 1]
    flags += ["--in-domain", folder / "seed", "--dev", folder / "unseen"]
    run("nnjm", *flags, "-o", tmp_path / "plain")
    run("nnjm", *flags, "-o", tmp_path / "wider", "--vectors", folder / "encoder")
    assert perplexity(tmp_path / "plain", folder) > 1.9
    assert perplexity(tmp_path / "wider", folder) < 1.3


def test_weights_may_be_a_pickle_and_words_are_unescaped(folder, tmp_path):
    pickled = Encoder(write_encoder(tmp_path / "old", torch.save, "pytorch_model.bin"))
    found = Encoder(folder / "encoder").vectors(["s1", "'", "s2"])
    assert torch.equal(pickled.vectors(["s1", "&apos;", "s2"]), found)


def test_words_that_the_encoder_cannot_spell_get_no_vector_and_too_many_are_refused(folder):
    encoder = Encoder(folder / "encoder")
    assert encoder.vectors(["s1", "猫", "s2"]).any(1).tolist() == [True, False, True]
    with pytest.raises(LdptError, match=r"cannot spell most words.*猫"):
        encoder.vectors(["s1", "中", "日", "本", "猫"])


class Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return open, (str(self.file), "w")


def test_no_code_of_an_encoder_runs(tmp_path):
    encoder = write_encoder(tmp_path / "encoder", torch.save, "pytorch_model.bin")
    torch.save({MATRIX: Trap(tmp_path / "ran")}, encoder / "pytorch_model.bin")
    with pytest.raises(LdptError, match="gives no word vectors"):
        Encoder(encoder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("file", "cause"),
    [("tokenizer.json", "tokenizer.json"), ("model.safetensors", "no embedding matrix")],
)
def test_a_broken_encoder_stops_adapt_before_any_corpus_is_read(tmp_path, run, file, cause):
    (write_encoder(tmp_path / "encoder") / file).unlink()
    flags = ["--nnjm", "--nnjm-vectors", tmp_path / "encoder", "-o", tmp_path / "model"]
    assert cause in run("adapt", "absent", "--in-domain", "absent", *flags, status=1).stderr


def test_the_encoder_is_never_replaced_and_is_recorded(folder, tmp_path):
    common = SETTINGS | {"in_domain": folder / "seed", "epochs": 0, "vectors": folder / "encoder"}
    with pytest.raises(LdptError, match="input"):
        nnjm.train(folder / "seen", output=folder / "encoder", force=True, **common)
    model = nnjm.train(folder / "seen", output=tmp_path / "m", **common)
    record = json.loads((model.path / "nnjm.json").read_text())["record"]
    assert record["settings"]["vectors"] == str(folder / "encoder")
