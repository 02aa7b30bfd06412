"""Each family of models, with small random weights, beside the library's own way to run it."""

import shutil

import numpy as np
import pytest

import ldpt
from ldpt.runtime.errors import LdptError
from ldpt.teacher.joining import Joining
from ldpt.teacher.other_translators import open_teacher

SOURCE, TARGET = "el disco tiene dos pistas", "the album has two tracks"


@pytest.mark.parametrize(
    ("name", "prefix", "languages"),
    [
        ("marian", "", {}),
        ("marian-group", ">>eng<< ", {}),
        ("m2m", "", {"src_lang": "es", "tgt_lang": "en"}),
        ("nllb", "", {"src_lang": "spa_Latn", "tgt_lang": "eng_Latn"}),
    ],
)
def test_each_step_has_the_library_s_scores(tiny_teachers, monkeypatch, name, prefix, languages):
    import transformers as hf

    monkeypatch.setattr("ldpt.teacher.pretrained._quantise", lambda _: None)
    tokeniser = hf.AutoTokenizer.from_pretrained(tiny_teachers / name, **languages)
    given = tokeniser(prefix + SOURCE, text_target=TARGET, return_tensors="pt")
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(tiny_teachers / name).eval()
    logits = model(**given).logits[0, bool(languages) :].detach().numpy()

    teacher = open_teacher(tiny_teachers / name, ("es", "en"))
    state = teacher.begin(teacher.source_pieces([SOURCE]), 1, 1)
    written = [k for k, text in enumerate(teacher.vocabulary.texts) if text]
    for expected, piece in zip(logits, given["labels"][0, bool(languages) :], strict=True):
        differences = state.best(1)[1][0, written] - expected[written]
        assert np.ptp(differences) < 1e-2 < np.ptp(expected[written])
        state.extend(np.array([0]), np.array([piece]))


@pytest.mark.parametrize(
    ("name", "languages"),
    [("marian", ("es", "de")), ("marian", ("en", "es")), ("marian-group", ("es", "de")),
     ("m2m", ("es", "eo")), ("nllb", ("tlh", "en"))],
)  # fmt: skip
def test_a_pair_that_the_teacher_lacks_is_refused(tiny_teachers, name, languages):
    with pytest.raises(LdptError, match=f"cannot translate from {languages[0]} into"):
        open_teacher(tiny_teachers / name, languages)


def test_a_missing_teacher_is_refused_before_any_work(run, demo_corpora, tmp_path):
    corpora = demo_corpora / "mix", "--in-domain", demo_corpora / "seed", "-s", "es", "-t", "en"
    said = run("adapt", *corpora, "-o", tmp_path / "m", "--teacher", tmp_path / "no", status=1)
    assert "does not exist" in said.output and not list(tmp_path.iterdir())


def test_a_folder_without_weights_is_named(tiny_teachers, tmp_path):
    half = shutil.ignore_patterns("*.safetensors")
    shutil.copytree(tiny_teachers / "marian", tmp_path / "half", ignore=half)
    with pytest.raises(LdptError, match="half cannot be loaded"):
        open_teacher(tmp_path / "half", ("es", "en"))


def test_a_teacher_that_talks_nonsense_is_not_used(demo, tiny_teachers, tmp_path, caplog):
    def first(part, language, count):
        return (demo / f"{part}.{language}").read_text("utf-8").splitlines()[:count]

    caplog.set_level("INFO")
    (tmp_path / "text").write_text("\n".join(first("test", "es", 4)))
    model = ldpt.rewrite(
        demo / "model",
        in_domain=demo / "law.seed",
        in_domain_source=tmp_path / "text",
        dev=list(zip(first("dev", "es", 24), first("dev", "en", 24), strict=True)),
        teacher=tiny_teachers / "marian",
        output=tmp_path / "model",
        source="es",
        target="en",
        threads=1,
    )
    assert "They are not used" in caplog.text
    joining = Joining.read(model.path / "teacher.json")
    assert joining.case == "lower" and not joining.with_teacher.is_used
    scores = model.manifest.summary["joining"]["teacher"]["scores"]
    assert scores["chosen"] == scores["tables"]
