"""A real teacher, google-t5/t5-small, and a model-written English-German corpus."""

import shutil
from dataclasses import replace
from itertools import product

import pytest

import ldpt
from ldpt.runtime.errors import LdptError
from ldpt.teacher.joining import Joining, Way
from ldpt.teacher.other_translators import open_teacher
from ldpt.tuning.joining.trials import GENTLE

NAME = "google-t5/t5-small"
THINGS = {
    "track": "Spur", "file": "Datei", "label": "Textmarke", "sample": "Probe", "bar": "Leiste",
    "opening": "Öffnung", "selection": "Auswahl", "list": "Liste", "scale": "Skala",
}  # fmt: skip
KINDS = {"new": "neue", "old": "alte", "first": "erste", "last": "letzte", "next": "nächste"}
FRAMES = {
    "The {} {} is empty.": "Die {} {} ist leer.",
    "We have saved the {} {}.": "Wir haben die {} {} gespeichert.",
    "Please delete the {} {}.": "Bitte löschen Sie die {} {}.",
    "Where is the {} {}?": "Wo ist die {} {}?",
}
PAIRS = [
    (frame.format(kind, thing), FRAMES[frame].format(KINDS[kind], THINGS[thing]))
    for frame, kind, thing in product(FRAMES, KINDS, THINGS)
]
MIX = [("The house is small.", "Das Haus ist klein."), ("It is late.", "Es ist spät.")] * 20
NOVEL = "I would like to know whether the label has been moved."
READING = {"source": "en", "target": "de", "raw": True, "threads": 1}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    try:
        open_teacher(NAME, ("en", "de"))
    except LdptError as error:
        pytest.skip(f"needs {NAME}: {error}")
    seed, output = [p for k, p in enumerate(PAIRS) if k % 7], tmp_path_factory.mktemp("t5") / "m"
    corpora = {"in_domain": seed, "dev": PAIRS[::7], "no_osm": True}
    return ldpt.adapt(MIX, teacher=NAME, output=output, **corpora, **READING)


def with_way(model, folder, way):
    ldpt.export(model.path, output=folder)
    replace(Joining.read(folder / "teacher.json"), with_teacher=way).write(folder)
    return folder


def test_the_choice_is_no_worse_than_either_parent(model):
    tables, teacher, chosen = model.manifest.summary["joining"]["teacher"]["scores"].values()
    assert 20 < teacher["bleu"] < chosen["bleu"] and tables["bleu"] <= chosen["bleu"] + 0.1


def test_the_tables_bring_their_terms(model, tmp_path):
    sentence = ["I think that the track is too long."]
    alone, steered = with_way(model, tmp_path / "a", Way()), Way(push=GENTLE._replace(seed=3.0))
    assert "Spur" not in ldpt.translate(sentence, config=alone)[0]
    translator = ldpt.Translator(with_way(model, tmp_path / "b", steered), threads=1)
    assert "Spur" in translator.translate(sentence)[0]
    assert "Wagen" not in translator.translate(["Where is my car?"])[0]
    translator.learn("Where is the car?", "Wo ist der Wagen?")
    assert "Wagen" in translator.translate(["Where is my car?"])[0]


def test_the_teacher_is_not_pushed_to_copy_unknown_words(model, tmp_path):
    pushed = with_way(model, tmp_path / "pushed", Way(push=GENTLE._replace(domain=3.0)))
    found = ldpt.translate(["He said hello twice to me."], config=pushed)[0]
    assert "sagte" in found and "twice" not in found


def test_all_that_holds_without_a_teacher_holds_with_one(model, tmp_path):
    steered = with_way(model, tmp_path / "steered", Way(push=GENTLE))
    others = [NOVEL, "The opening is too narrow for %s.", "Delete {name} and 3 <b>files</b>?"]
    together = ldpt.translate(others, config=steered)
    assert together[0].startswith("Ich möchte") and together[0].endswith("wurde.")
    assert "Öffnung" in together[1] and "%s" in together[1]
    assert all(piece in together[2] for piece in ("{name}", "3", "<b>", "</b>"))
    translator = ldpt.Translator(steered, threads=1)
    assert [translator.translate([text])[0] for text in others] == together
    assert " '%s' " in translator.translate(["Could not load tags file '%s'."])[0]
    replace(Joining.read(steered / "teacher.json"), quotes={"&apos;": "&quot;"}).write(steered)
    assert "'" not in ldpt.translate(["Could not load tags file '%s'."], config=steered)[0]
    assert "would" in ldpt.translate([NOVEL], config=steered, no_teacher=True)[0]

    (tmp_path / "terms.csv").write_text("en,de\nlabel,Schild\n")
    assert "Schild" in ldpt.translate([NOVEL], config=steered, glossary=tmp_path / "terms.csv")[0]
    assert ldpt.translate([PAIRS[2][0]], config=steered) == [PAIRS[2][1]]


def test_a_filtered_export_does_without_the_teacher(model, tmp_path):
    whole = with_way(model, tmp_path / "whole", Way())
    expected = ldpt.translate([NOVEL], config=whole)
    shutil.copy(whole / "teacher.json", model.path)
    (tmp_path / "text").write_text(NOVEL + "\n")
    out = ldpt.export(model.path, filter=tmp_path / "text", output=tmp_path / "out")
    assert not (out / "teacher.json").exists()
    assert ldpt.translate([NOVEL], config=out)[0].lower() == expected[0].lower()


def test_a_sample_without_translations_becomes_a_seed_but_no_memory(model, tmp_path):
    (tmp_path / "text").write_text("The garden is beautiful.\nThe garden is large.\n")
    settings = {"in_domain_source": tmp_path / "text", "no_osm": True, **READING}
    new = ldpt.adapt(MIX, teacher=NAME, output=tmp_path / "m", **settings)
    assert "Garten" in ldpt.translate(["The garden is small."], config=new.path, no_teacher=True)[0]
    assert not list(new.path.rglob("memory*"))
