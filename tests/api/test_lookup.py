import json
import subprocess
import sys

from paper_model import write_model

import ldpt
from ldpt.text.preprocessing import Preprocessing

RAW = Preprocessing(source="es", target="en", tokenise=True, escape=True, case="lower", version=1)


def test_translations_are_shown_before_and_after(tmp_path, run):
    lines = run("lookup", write_model(tmp_path), "las", "pistas").stdout.splitlines()
    assert [line.split() for line in lines] == [
        ["las", "pistas", "->", "before", "after", "weighted"],
        ["the", "tracks", "0.500", "0.750", "3"],
        ["the", "runways", "0.500", "0.250", "1"],
    ]


def test_the_former_best_translation_survives_the_limit(tmp_path, run):
    rows = json.loads(run("lookup", write_model(tmp_path), "pistas", "-n", 2, "--json").stdout)
    assert [(row["target"], row["p_e_given_f"]) for row in rows] == [
        ("tracks", 0.75),
        ("runways", 0.125),
    ]


def test_a_missing_phrase_is_no_error_but_an_empty_one_is(tmp_path, run):
    result = run("lookup", write_model(tmp_path), "nada", "--json")
    assert result.stdout == "[]\n" and "no entry for 'nada'" in result.stderr
    assert "empty" in run("lookup", tmp_path, " ", status=2).stderr


def test_a_raw_model_takes_and_gives_readable_text(tmp_path):
    pairs = [("&quot; sí &quot; ,", "it &apos;s &quot; yes &quot; ,", 1, 1, 1)]
    model = write_model(tmp_path, pairs * 2 + [("a", "b", 1, 1, 1)], preprocessing=RAW)
    for phrase in ('"Sí",', "&quot; sí &quot; ,"):
        assert ldpt.lookup(model, phrase)["target"][0] == 'it\'s "yes",'


def test_a_lookup_loads_no_slow_library(tmp_path):
    script = "import sys, ldpt; ldpt.lookup(sys.argv[1], 'las'); print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, write_model(tmp_path)], text=True
    )
    assert not {"numpy", "numba", "torch", "sacremoses", "altair", "scipy"} & set(loaded.split())
