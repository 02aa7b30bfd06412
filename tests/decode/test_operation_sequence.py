"""The operation sequence model: its text, its scores on paper, and those of a real Moses."""

import gzip
import random
import shutil
import subprocess

import numpy as np
import pytest
from toy_systems import n_best, write_system

import ldpt
from ldpt.corpus.options import CorpusOptions
from ldpt.corpus.reading import read_corpora
from ldpt.decode.n_best import read_lists
from ldpt.moses.ini import Ini
from ldpt.store.operation_text import operation_text

MOSES = shutil.which("moses")


def test_a_sentence_pair_becomes_its_operations(job):
    pairs = [
        ("er hat ein x gelesen buch", "he has read a book", "0-0 1-1 4-2 2-4 5-4"),
        ("", "skipped", ""),
        ("ja er Kim sieht", "o he sees Kim now", "1-1 2-3 3-2 3-4"),
    ]
    text = operation_text(
        job, read_corpora(job, [pairs], CorpusOptions()).bitext, np.ones(3), "ops"
    )
    lines = np.split(np.array(text.words())[text.tokens], text.offsets[1:-1])
    assert [" ".join(line) for line in lines] == [
        "_TRANS_he_TO_er _TRANS_has_TO_hat _INS_GAP_ _TRANS_read_TO_gelesen _DEL_a _JMP_BCK_1 "
        "_TRANS_book_TO_ein^_^buch _INS_x _JMP_FWD_ _CONT_CEPT_",
        "",
        "_INS_ja _DEL_o _TRANS_he_TO_er _INS_GAP_ _TRANS_sees^_^now_TO_sieht _JMP_BCK_1 "
        "_TRANS_SLF_",
    ]


def test_the_five_scores_of_a_swap_with_a_deleted_and_an_unknown_word(tmp_path):
    words = {"<unk>": -9, "<s>": 0, "</s>": -1, "_INS_GAP_": -1, "_JMP_BCK_1": -2, "_INS_b": -0.5}
    words |= {"_TRANS_x_TO_a": -0.25, "_TRANS_SLF_": -3}
    arpa = ["\\data\\", "ngram 1=8", "ngram 2=1", "\\1-grams:"]
    arpa += [f"{score}\t{word}\t0" for word, score in words.items()]
    arpa += ["\\2-grams:", "-0.125\t_INS_GAP_ _TRANS_SLF_", "\\end\\", ""]
    (tmp_path / "osm").write_text("\n".join(arpa))
    features, weights = ["OpSequenceModel name=OSM path=osm"], {"OSM": [0.1] * 5}
    ini = write_system(tmp_path, {("a b", "x"): 1}, features=features, weights=weights)
    (lines,) = n_best(ini, ["a b n"], tmp_path)
    found = {" ".join(line.words): line.values["OSM"] for line in lines}
    assert found["x n"] == pytest.approx([-0.25 - 0.5 - 3, 0, 0, 0, 1])
    assert found["n x"] == pytest.approx([-1 - 0.125 - 2 - 0.25 - 0.5, 2, 1, 1, 1])


def test_the_best_preset_writes_a_model_that_is_exported_and_indexed(demo_corpora, tmp_path):
    corpora = {"in_domain": demo_corpora / "seed", "source": "es", "target": "en"}
    model = ldpt.adapt(demo_corpora / "mix", output=tmp_path / "best", preset="best", **corpora)
    arpa = gzip.decompress((model.path / "osm.arpa.gz").read_bytes()).decode()
    unigrams = dict(line.split("\t")[1::-1] for line in arpa.split("\n\n")[1].split("\n")[1:])
    assert "_TRANS_tracks_TO_pistas" in unigrams and "_INS_GAP_" in unigrams
    lines = gzip.decompress((model.path / "classes.gz").read_bytes()).decode().splitlines()
    assert model.manifest.settings["reordering"] == "hier-mslr-bidirectional-fe"
    assert len({line.split()[1] for line in lines}) > 100
    ini = ldpt.export(model, output=tmp_path / "exported") / "moses.ini"
    shutil.rmtree(model.path)
    assert len(Ini.read(ini).of_type("OpSequenceModel")) == 1
    lines = (demo_corpora / "test.es").read_text("utf-8").splitlines()[:20]
    lines.append("hay cinco pistas en estéreo .")
    batch = ldpt.translate(lines, config=ini)
    assert "five tracks" in batch[-1]
    assert ldpt.Translator(ini).translate(lines) == batch


@pytest.fixture
def best(tmp_path):
    pairs = [("a b", "x y", "0-0 1-1"), ("b c", "z y", "0-1 1-0")]
    return ldpt.adapt(pairs * 3, in_domain=pairs, output=tmp_path / "best", preset="best").path


def test_editing_an_ini_keeps_the_classes_whole_or_names_the_loss(best, demo, tmp_path, caplog):
    edited = ldpt.ini(best, lm=demo / "model/lm.arpa.gz", weights_from=demo / "model/moses.ini")
    assert [f.name for f in Ini.read(edited).of_type("KENLM")] == ["ClassLM0", "LM0"]
    imported = ldpt.import_(best, output=tmp_path / "imported")
    reset = ldpt.ini(imported, reset=True)
    assert {"OSM0", "Classes0", "ClassLM0"} < Ini.read(reset).weights.keys()
    assert ldpt.translate(["a b"], config=reset) == ["x y"]
    other = ldpt.train([("d", "new", "0-0")], output=tmp_path / "other")
    both = ldpt.combine([best, other], output=tmp_path / "both", method="fill-up").path
    assert {"OSM0", "Classes0", "ClassLM0"} <= Ini.read(both).weights.keys()
    assert gzip.decompress((both / "classes.gz").read_bytes()).endswith(b"\nnew c150 1\n")
    assert ldpt.translate(["d"], config=both) == ["new"]


@pytest.mark.parametrize("name", ["osm.arpa.gz", "classes.gz"])
def test_check_reads_the_further_files_of_an_ini(best, run, name):
    (best / name).write_bytes((best / name).read_bytes()[:-9])
    assert name in run("check", best / "moses.ini", status=1).output


@pytest.mark.skipif(not MOSES, reason="needs a real Moses on the PATH")
def test_moses_obeys_a_glossary_beside_word_classes(best, tmp_path):
    (tmp_path / "terms.tsv").write_text("source\ttarget\nb\tnew y\n")
    found = (
        ldpt.translate(["a b unseen"], config=best, glossary=tmp_path / "terms.tsv", moses=moses)
        for moses in (None, MOSES)
    )
    assert list(found) == [["x new y unseen"]] * 2


@pytest.mark.skipif(not MOSES, reason="needs a real Moses on the PATH")
def test_moses_gives_its_translations_the_same_scores(tmp_path):
    dice = random.Random(0)

    def pair():
        f, e = (dice.choices(letters, k=dice.randint(2, 5)) for letters in ("abcde", "vwxyz"))
        points = {f"{dice.randrange(len(f))}-{dice.randrange(len(e))}" for _ in range(3)}
        return " ".join(f), " ".join(e), " ".join(sorted(points))

    mix, seed = ([pair() for _ in range(count)] for count in (40, 5))
    model = ldpt.adapt(mix, in_domain=seed, output=tmp_path / "model", preset="best")
    weights = {"Distortion0": [-1], "OSM0": [0.1, 0.1, 0.1, 0.2, 0.1]}
    ini = ldpt.ini(model, weights=weights)
    sentences = [" ".join(dice.choices("abcdex", k=dice.randint(2, 7))) for _ in range(100)]
    command = [
        MOSES,
        "-v",
        "0",
        "-f",
        ini,
        "-n-best-list",
        "theirs",
        "1",
        "-include-segmentation-in-n-best",
    ]
    subprocess.run(command, input="\n".join([*sentences, ""]).encode(), cwd=tmp_path, check=True)
    compared = []
    lists = n_best(ini, sentences, tmp_path, count=200), read_lists(tmp_path / "theirs")
    for ours, (theirs,) in zip(*lists, strict=True):
        expected = {name: pytest.approx(own, abs=2e-3) for name, own in theirs.values.items()}
        for line in ours:
            if (line.words, line.rest[0].split()) == (theirs.words, theirs.rest[0].split()):
                assert line.values == expected
                compared.append(theirs.values["OSM0"])
    assert len(compared) > 50 and (np.max(compared, axis=0)[1:] > 0).all()
