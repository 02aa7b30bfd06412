import gzip
from dataclasses import replace

import numpy as np
import pytest

from ldpt.nnjm import nplm
from ldpt.nnjm.for_moses.cost import moses_bytes
from ldpt.runtime.errors import InputError

SOURCE, TARGET = ["<unk>", "año"], ["<unk>", "a\u00a0b", "nan"]


def some_weights(activation="rectifier", layers=1):
    draw = np.random.default_rng(0).standard_normal
    shapes = [(3, 8), (3, 3)][:layers]
    return nplm.Weights(
        embeddings=draw((5, 2), np.float32),
        layers=tuple((draw(shape, np.float32), draw(3, np.float32)) for shape in shapes),
        output=draw((3, 3), np.float32),
        output_bias=draw(3, np.float32),
        activation=activation,
    )


def written(folder, weights):
    files = nplm.Files(
        path=folder / "model.nplm",
        source_vocab=folder / "vocab.source",
        target_vocab=folder / "vocab.target",
        order=2,
        source_window=1,
    )
    nplm.write(files, weights, SOURCE, TARGET)
    return files


def numbers(weights):
    arrays = [weights.embeddings, *sum(weights.layers, ()), weights.output, weights.output_bias]
    return [array.tolist() for array in arrays]


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("activation", nplm.ACTIVATIONS)
def test_a_written_model_comes_back_exactly(tmp_path, activation, layers):
    weights = some_weights(activation, layers)
    files = written(tmp_path, weights)
    assert nplm.Files.find(tmp_path) == files
    read, source, target = files.read()
    assert (numbers(read), read.activation) == (numbers(weights), activation)
    assert (source, target) == (SOURCE, TARGET)


def test_one_layer_is_written_with_an_identity_after_it(tmp_path):
    text = written(tmp_path, some_weights()).path.read_text()
    assert "num_hidden 3\n" in text
    assert "\\hidden_weights 2\n1\t0\t0\n0\t1\t0\n0\t0\t1\n\n" in text


def test_the_memory_of_moses_counts_the_premultiplied_layer(tmp_path):
    # 3 units x 4 inputs x 5 words, the 3 x 3 second layer, and 3 x 3 output weights.
    assert moses_bytes(written(tmp_path, some_weights())) == 4 * (60 + 9 + 9)


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\t", b"  ").replace(b"\n\n", b" \n\n\n").rstrip(),
        lambda data: data.replace(b"\\input_emb", b"\\input_vocab\n\\end\nb\n\n\\input_emb"),
        gzip.compress,
    ],
)
def test_other_ways_to_save_a_model_change_nothing(tmp_path, saved):
    path = written(tmp_path, some_weights()).path
    path.write_bytes(saved(path.read_bytes()))
    assert numbers(nplm.read_weights(path)) == numbers(some_weights())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\config", "\\data\\", ":1: an NPLM model starts with"),
        ("ngram_size 5", "ngram_size -5", ":3: ngram_size cannot be '-5'"),
        ("rectifier", "sigmoid", ":9: activation_function 'sigmoid' is not supported"),
        ("input_vocab_size 5", "input_vocab_size 999999999", ":11: the section has 5 rows"),
        ("0\t1\t0", "0\tnan\t0", ":30: this row should be 3 finite numbers"),
        ("0\t1\t0", "0\t1", ":30: this row should be 3 finite numbers"),
        ("\\end\n", "", "cut short"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, old, new, message):
    path = written(tmp_path, some_weights()).path
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        nplm.read_weights(path)


def test_windows_and_vocabularies_must_fit_the_model(tmp_path):
    files = written(tmp_path, some_weights())
    with pytest.raises(InputError, match="ngram_size is 5, but order=5 and source_window=1 make 8"):
        replace(files, order=5).read()
    files.source_vocab.write_text("a b c")
    with pytest.raises(InputError, match="3 output and 5 input words"):
        files.read()
