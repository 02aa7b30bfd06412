"""Nothing is fitted on pairs that the system was trained on."""

import pytest

import ldpt
from ldpt.corpus.options import CorpusOptions
from ldpt.system.system import System
from ldpt.tuning.dev_set import HeldOutText


def pair(source):
    links = " ".join(f"{k}-{k}" for k in range(len(source.split())))
    return source, source.upper(), links


LABEL, SENTENCE = pair("a b"), pair("a b c d e f g h")
MIX, SEED = [LABEL, SENTENCE, pair("h g")], [pair("c d"), pair("e f")]
OTHER = [("c d", "D C", "0-1 1-0"), pair("b c")]
DEV = [SEED[0], LABEL, SENTENCE, *OTHER]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return ldpt.adapt(MIX, in_domain=SEED, dev=DEV, output=tmp_path_factory.mktemp("m") / "m")


def test_tuning_keeps_a_label_of_the_mix_but_no_sentence_and_no_pair_of_the_seed(model, caplog):
    references = HeldOutText.read(DEV, CorpusOptions(), System.open(model.path), 1).references
    assert references == [["A", "B"], ["D", "C"], ["B", "C"]]
    assert "in the training text (the first of 2 such lines)" in caplog.text


def test_adapt_rewrite_and_combine_leave_them_out_and_count_them(model, tmp_path):
    rewritten = ldpt.rewrite(model, in_domain=[pair("g h")], dev=DEV, output=tmp_path / "r")
    combined = ldpt.combine([model, model], dev=DEV, output=tmp_path / "c")
    for made in (model, rewritten, combined):
        record = made.manifest.inputs[-1]
        assert (record["pairs"], record["skipped"]) == (3, {"known": 2})
    with pytest.raises(ldpt.InputError, match="in the training text"):
        ldpt.tune([pair("g h")], config=rewritten.path, output=tmp_path / "t.ini")


def test_a_dev_set_of_which_too_little_is_left_is_refused(model, tmp_path):
    with pytest.raises(ldpt.InputError, match=r"2 pairs of the dev set .* leaves 1"):
        ldpt.tune([*SEED, LABEL], config=model.path, output=tmp_path / "t.ini")
    files = {}
    for name, pairs in {"mix": MIX, "seed": SEED}.items():
        files[name] = tmp_path / f"{name}.tsv"
        files[name].write_text("".join("\t".join(each) + "\n" for each in pairs))
    same = dict.fromkeys(("in_domain", "dev", "test"), files["seed"])
    with pytest.raises(ldpt.InputError, match="leaves 0"):
        ldpt.experiment(files["mix"], output=tmp_path / "e", **same)


def test_a_file_that_train_read_is_no_dev_set(tmp_path):
    (file := tmp_path / "a.tsv").write_text("\t".join(LABEL) + "\n")
    model = ldpt.train([file, SEED], output=tmp_path / "m")
    with pytest.raises(ldpt.InputError, match="leaves 0"):
        ldpt.tune(file, config=model.path, output=tmp_path / "t.ini")
