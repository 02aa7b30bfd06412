"""`ldpt learn`: what a correction changes, and where it goes with `update` and `export`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import polib
import pytest

import ldpt
from ldpt.store.corrections import CorrectionStore
from ldpt.teacher.joining import Joining, Way

PAIR = "Guarde el ñandú.", "Save the rhea."
OTHER = "Borre el ñandú."  # only the correction knows its noun


def translated(model, *texts, **options):
    return ldpt.translate(texts, config=model, threads=1, stack=20, **options)


def test_a_correction_counts_for_its_message_and_by_its_phrases_until_it_is_taken_back(model, run):
    translator = ldpt.Translator(model, threads=1)
    before = translator.translate([PAIR[0], OTHER])
    translator.learn(*PAIR)
    same, other = translator.translate([PAIR[0], OTHER])
    assert same == PAIR[1] and "the rhea" in other and "ñandú" in before[1]
    assert translated(model, PAIR[0], OTHER) == [same, other]

    listed = json.loads(run("learn", model, "--list").stdout)
    assert (listed["source"], listed["target"]) == PAIR and ldpt.check(model).is_empty()
    assert "no correction has the number 7" in run("learn", model, "--forget", 7, status=2).stderr
    run("learn", model, "--forget", listed["number"])
    assert translator.translate([PAIR[0], OTHER]) == before


def test_the_latest_wins_and_a_pair_given_twice_counts_once(model):
    later = PAIR[0], "Save the ostrich."
    assert [ldpt.learn(model, pairs) for pairs in ([PAIR] * 2, [PAIR], [PAIR, later])] == [1, 0, 1]
    assert ldpt.corrections(model).select("source", "target").rows() == [later]
    assert "ostrich" in translated(model, OTHER)[0]


def test_a_catalog_teaches_only_what_a_person_confirmed_and_it_comes_back_unmarked(model):
    def catalog(name, *texts):
        file, entries = polib.POFile(), [{"msgctxt": "bird"}, {"msgctxt": "food"}, {}]
        for fields, text in zip(entries, texts, strict=True):
            flags = ["fuzzy"] * (text == "guess")
            file.append(polib.POEntry(msgid="ñandú", msgstr=text, flags=flags, **fields))
        file.metadata = {"Content-Type": "text/plain; charset=UTF-8", "Language": "en"}
        file.save(name)
        return name

    assert ldpt.learn(model, catalog("done.po", "rhea", "steak", "guess")) == 2
    filled = ldpt.translate_file(catalog("new.po", "", "", ""), config=model, in_place=True)
    found = [(entry.msgstr, entry.fuzzy) for entry in polib.pofile("new.po")]
    assert found == [("rhea", False), ("steak", False), ("steak", True)]
    assert (filled.corrected, filled.matched) == (2, 1)


def test_a_correction_wins_over_the_seed_and_the_glossary_but_not_the_last_check(model, caplog):
    stored = "¡Hola, mundo!"
    assert translated(model, stored) == ["Hello, world!"]
    Path("terms.csv").write_text("es,en\nñandú,ostrich\n", "utf-8")
    ldpt.learn(model, [(stored, "Mine!"), PAIR, ("Guarde %s", "Keep it")])
    found = translated(model, stored, PAIR[0], "Guarde %s", glossary="terms.csv")
    assert found[:2] == ["Mine!", PAIR[1]] and "%s" in found[2]
    assert "will not come back as it is" in caplog.text


def test_a_tokenised_model_learns_tokens(demo, tmp_path):
    ldpt.ini(model := shutil.copytree(demo / "model", tmp_path / "model"))
    ldpt.learn(model, [("guarde  el ñandú .", "save the rhea !")])
    same, other = translated(model, "guarde el ñandú .", "borre el ñandú .")
    assert same == "save the rhea !" and "the rhea" in other


def test_update_and_export_keep_the_corrections_and_the_teacher_s_file(model):
    Joining(with_drafts=Way(longest=50), languages=("es", "en")).write(model)
    with pytest.raises(ldpt.SettingsError, match="nothing to add"):
        ldpt.update(model, output="updated")
    ldpt.learn(model, [PAIR])
    assert "rhea" in translated(model, OTHER, drafts=["Delete the ñandú."])[0]
    updated = ldpt.update(model, output="updated", threads=1)
    assert ldpt.lookup(updated, "ñandú").select("target", "count_fe").rows() == [("rhea", 1)]
    exported = ldpt.export(model, output="exported", threads=1)
    for folder in (updated.path, exported):
        assert CorrectionStore(folder).phrases(None, 1) == ({}, {})  # the tables have them
        assert translated(folder, PAIR[0], OTHER) == translated(model, PAIR[0], OTHER)
        assert (folder / "teacher.json").read_text() == (model / "teacher.json").read_text()
        assert ldpt.check(folder).is_empty()
    for program in filter(shutil.which, ("moses", "moses2")):
        command = [program, "-f", f"{program}.ini"]
        printed = subprocess.check_output(
            command, input="borre el ñandú .\n".encode(), cwd=exported
        )
        assert b"the rhea" in printed


_LEARNER = """import itertools, pathlib, sys
from ldpt.store.corrections import AlignedCorrection, Correction, CorrectionStore
store = CorrectionStore(pathlib.Path(sys.argv[1]), "words")
for k in itertools.count():
    text = f"{sys.argv[2]}-{k}"
    phrases = [(text, str(n), "0-0", 0) for n in range(300)]
    store.add([AlignedCorrection(Correction(None, text, text), text, (text,) * 3, phrases)])
    print(text, flush=True)
"""


def test_two_processes_learn_at_once_and_a_kill_loses_nothing_acknowledged(tmp_path):
    commands = ([sys.executable, "-c", _LEARNER, tmp_path, name] for name in "ab")
    learners = [subprocess.Popen(own, stdout=subprocess.PIPE, text=True) for own in commands]
    acknowledged = []
    for learner in learners:
        with learner:
            acknowledged += [learner.stdout.readline().strip() for _ in range(5)]
            learner.kill()
            acknowledged += learner.stdout.read().split()
    (store := CorrectionStore(tmp_path)).verify()
    stored = {correction.source for correction in store.all()}
    assert stored >= set(acknowledged)
    phrases = store.phrases(None, 1000)[0]
    assert {text: len(own) for text, own in phrases.items()} == dict.fromkeys(stored, 300)


def test_what_cannot_be_learnt_is_named_with_its_fix(model, run):
    def refusal(*arguments, status=1):
        return run("learn", model, *arguments, status=status).stderr

    Path("pairs.tsv").write_text("el ñandú\tthe rhea\nel emú\t \n", "utf-8")
    assert "either a CORPUS" in refusal(status=2)
    assert "es into fr" in refusal("pairs.tsv", "-t", "fr")
    model.chmod(0o555)
    assert "write-protected" in refusal("pairs.tsv")
    model.chmod(0o755)
    assert "pairs.tsv:2: skipped" in refusal("pairs.tsv", status=0)
    (model / "corrections.sqlite").write_bytes(b"not a database" * 100)
    assert "the file is damaged" in refusal("--list")
    assert ldpt.check(model)["kind"].to_list() == ["damaged"]


def test_corrections_teach_each_other_which_new_words_belong_together(model):
    """By their places alone, `ñandú` would be `grey`."""
    ldpt.learn(model, [("el ñandú come", "the rhea eats"), ("un ñandú", "a rhea")])
    ldpt.learn(model, [("ñandú gris", "grey rhea")])
    found = CorrectionStore(model).phrases(["ñandú", "gris"], 9)[0]
    assert {word: {use[0] for use in own} for word, own in found.items()} == {
        "ñandú": {"rhea"},
        "gris": {"grey"},
    }
