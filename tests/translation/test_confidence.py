"""A translation's confidence: what it is made of, how it is calibrated, and where it shows."""

import gzip
import json
import math
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from toy_systems import write_system

import ldpt
from ldpt.moses.ini import Ini
from ldpt.system.system import System
from ldpt.translation.confidence import ConfidenceModel

SURE, UNSURE = "Guarde las pistas.", "Guarde xyzzy plugh ñandú frobnique."


@pytest.fixture
def toy(tmp_path):
    """Its seed has the bigrams `<s> the` and `the house`."""
    bigrams = {("<s>", "the"): -1, ("the", "house"): -1}
    ini = write_system(tmp_path, {("la", "the"): 1, ("casa", "house"): 1}, bigrams=bigrams)
    (tmp_path / "lm.in-domain.arpa.gz").write_bytes(
        gzip.compress((tmp_path / "lm.arpa").read_bytes())
    )
    ini.write_text(ini.read_text().replace("lm.arpa", "lm.in-domain.arpa.gz"))
    (tmp_path / "lex.f2e").write_text("the la 1\nhouse casa 0.9\n")
    (tmp_path / "lex.e2f").write_text("la the 1\ncasa house 0.1\n")
    return Ini.read(ini), tmp_path


def test_the_features_need_only_the_words_of_both_sides(toy):
    values = ConfidenceModel(*toy)._features([["la", "casa", "azul"]], [["the", "house", "azul"]])
    support = 0.2 * math.log(1.02) + 0.4 * math.log(0.32) + 0.4 * math.log(0.02)
    assert values.tolist() == [pytest.approx([1, support, 0.4, 2 / 4, 1 / 3])]


def test_calibration_moves_the_estimates_to_the_held_out_scores(toy):
    sources, found = [["la", "casa"], ["azul"], []] * 100, ["the house", "azul", ""] * 100
    weights = ConfidenceModel(*toy).calibrated(sources, found, [["xxx"], ["azul"], []] * 100)
    pairs = sources[:2], [["the", "house"], ["azul"]]
    usual, fitted = (ConfidenceModel(*toy, own).estimates(*pairs) for own in (None, weights))
    assert usual[0] > usual[1] and fitted == pytest.approx([0, 1], abs=0.05)


def test_a_tuned_model_is_calibrated_and_so_is_its_export(model, demo, demo_corpora):
    assert System.open(demo / "model").calibration and not System.open(model).calibration
    ldpt.tune(demo_corpora / "dev", config=model, rounds=0, stack=5, threads=1)
    exported = ldpt.export(model, output="exported", threads=1)
    assert System.open(exported).calibration == System.open(model).calibration is not None


def test_json_has_origin_and_confidence_and_the_unsure_are_left_empty(raw_model, run, toy):
    lines = f"¡Hola, mundo!\n{SURE}\n{UNSURE}\n"
    printed = run("translate", "-f", raw_model, "--json", stdin=lines).stdout.splitlines()
    stored, sure, unsure = (ldpt.ScoredTranslation(**json.loads(line)) for line in printed)
    assert stored == ("Hello, world!", "memory", 1) and sure.origin == "model"
    assert 1 > sure.confidence > 0.6 > unsure.confidence > 0
    kept = run("translate", "-f", raw_model, "--min-confidence", 0.6, stdin=lines)
    assert kept.stdout.split("\n")[:3] == [stored.text, sure.text, ""] and "1 left" in kept.stderr
    assert "0 to 1" in run("translate", "-f", raw_model, "--min-confidence", 60, status=2).stderr
    assert "word tables" in run("translate", "-f", toy[1], "--min-confidence", 1, status=2).stderr


XLIFF_1 = '<xliff version="1.2"><file><body>{}</body></file></xliff>'
XLIFF_2 = '<xliff version="2.0" srcLang="es"><file>{}</file></xliff>'
SEGMENT = "<segment><source>{0}</source></segment></unit>"


@pytest.mark.parametrize(
    ("whole", "unit", "tags"),
    [
        (XLIFF_1, '<trans-unit id="1"><source>{0}</source></trans-unit>', "source target note"),
        (XLIFF_2, f'<unit id="1">{SEGMENT}', "notes note segment source target"),
        (
            XLIFF_2,
            f"<unit><notes><note/></notes>{SEGMENT}",
            "notes note note segment source target",
        ),
        ("{}", '#: a.c:1\nmsgid "{0}"\nmsgstr ""\n\n', None),
    ],
)
def test_a_draft_in_a_file_has_one_note_also_if_it_is_drafted_again(
    raw_model, tmp_path, whole, unit, tags
):
    file = Path(tmp_path, "a.xlf" if tags else "a.po")
    text = whole.format(unit.format(SURE) + unit.format(UNSURE))
    translator = ldpt.Translator(raw_model, min_confidence=0.6, threads=1)
    confidence = translator.translate_scored([SURE])[0].confidence
    for _ in range(2):
        file.write_text(re.sub(r'<target.*?</target>|(?<=msgstr ")S[^"]*', "", text), "utf-8")
        filled = translator.translate_file(file, in_place=True)
        assert (filled.translated, len(filled.left_empty)) == (1, 1)
        text = file.read_text("utf-8")
        assert re.findall(r"ldpt confidence: (.*?) \(model\)", text) == [f"{confidence:.2f}"]
    if tags:
        first = next(node for node in ElementTree.fromstring(text).iter() if "unit" in node.tag)
        assert [node.tag for node in first.iter()][1:] == tags.split()
    else:
        assert "(model)\n#: a.c:1\n#, fuzzy\n" in text
