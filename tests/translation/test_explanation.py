"""`ldpt explain`."""

import json
from pathlib import Path

import ldpt
from ldpt.documents.translator import TextTranslator
from ldpt.teacher.joining import Joining, Way
from ldpt.translation.explanation import Explainer


def test_each_phrase_has_its_origin(model):
    ldpt.learn(model, [("el ñandú", "the rhea")])
    Path("terms.csv").write_text("es,en\nemú,big bird\n", "utf-8")
    texts = ["¡Hola, mundo!", "el ñandú", "ñandú xyzzy", "emú", "pistas", "tribunal"]
    found = ldpt.explain(texts, config=model, glossary="terms.csv", threads=1)
    assert found.select("line", "target", "origin").rows() == [
        (1, "Hello, world!", "memory"),
        (2, "the rhea", "correction"),
        (3, "rhea", "correction"),
        (3, "xyzzy", "copy"),
        (4, "big bird", "glossary"),
        (5, "tracks", "seed"),
        (6, "court", "mix"),
    ]
    correction = {"corpus": "correction", "line": 1, "source": "el ñandú", "target": "the rhea"}
    assert found["sentences"][2].to_list() == [correction]


def test_the_figures_and_rivals_are_the_table_s_and_the_sentences_have_the_pair(raw_model, run):
    (row,) = json.loads(run("explain", "-f", raw_model, "pistas", "-n", 2, "--json").stdout)
    table = ldpt.lookup(raw_model, "pistas").head(3)
    assert [own["target"] for own in (row, *row["rivals"])] == table["target"].to_list()
    assert abs(row["relevance"] - table["relevance"][0]) < 1e-6
    assert ["tracks" in own["target"] for own in row["sentences"]] == [True, True]
    assert "pistas -> tracks  [seed] (p(e|f) 0." in run("explain", "-f", raw_model, "pistas").stdout


def test_what_another_translator_wrote_is_named_and_has_a_confidence(model):
    for way, makers in ((Way(longest=0), ["teacher"]), (Way(longest=9), ["model"])):
        Joining(with_drafts=way, languages=("es", "en")).write(model)
        translator = TextTranslator(config=model, stack=20, raw=None, threads=1)
        answers = list(translator.answers(["el ñandú"], "text", drafts=["the rhea"]))
        found = Explainer(translator.system, 1).frame(["el ñandú"], answers)
        assert [answer.maker for answer in answers] == makers
        assert found["origin"][-1] == "teacher" and 0 < found["confidence"][0] < 1
