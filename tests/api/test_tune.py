import json
import shutil
import subprocess
import sys

import pytest
from toy_systems import write_system

import ldpt
from ldpt.moses.ini import Ini
from ldpt.runtime.lines import read_lines
from ldpt.text.preprocessing import Preprocessing

TABLE = {(f, e): p for f in "abcdef" for e, p in ((f"{f}1", 0.9), (f"{f}2", 0.1))}
SOURCES = ["a b c d e", "f e d c", "b d f a c e", "c a f b"]
DEV = [(source, source.replace(" ", "1 ") + "1") for source in SOURCES]

# Takes Moses's options, notes what it was given, and knows a feature that ldpt lacks.
STAND_IN = """\
import json, sys
from pathlib import Path

arguments = sys.argv[1:]
config = Path(arguments[arguments.index("-f") + 1]).read_text()
table = Path(config.split("path=")[1].split()[0]).read_text()
Path(__file__).with_name("seen.json").write_text(json.dumps([arguments, table]))
weight = float(config.split("GLM0=")[1].split()[0])
with open(arguments[arguments.index("-n-best-list") + 1], "w") as sink:
    for number, line in enumerate(sys.stdin):
        for end, value in sorted([("1", 1), ("2", -1)], key=lambda pair: -weight * pair[1]):
            text = "".join(f"{word}{end} " for word in line.split())
            values = f"GLM0= {value} GLM0_rare= 1"
            print(number, text, values, weight * value, sep=" ||| ", file=sink)
        print(text)
"""


@pytest.fixture
def ini(tmp_path):
    """It prefers the wrong translations."""
    (tmp_path / "system").mkdir()
    return write_system(tmp_path / "system", TABLE, weights={"TM0": [-0.1]})


def program(path, code):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!{sys.executable}\n{code}")
    path.chmod(0o755)
    return path


def test_tuning_finds_the_weights_that_give_the_references(ini, tmp_path):
    before = ini.read_text()
    assert ldpt.translate(SOURCES, config=ini)[0] == "a2 b2 c2 d2 e2"
    tuned = ldpt.tune(DEV, config=ini, output=tmp_path / "elsewhere/tuned.ini")
    assert ldpt.translate(SOURCES, config=tuned) == [target for _, target in DEV]
    assert sum(abs(w) for ws in Ini.read(tuned).weights.values() for w in ws) == pytest.approx(
        1, 1e-4
    )
    assert f"path={ini.parent}/table " in tuned.read_text() and ini.read_text() == before


def test_a_feature_that_is_not_tuneable_keeps_its_weight(ini, tmp_path):
    Ini.read(ini).with_changed("LM0", {"tuneable": "false"}).write(ini)
    weights = Ini.read(ldpt.tune(DEV, config=ini, output=tmp_path / "tuned.ini")).weights
    assert weights["LM0"] == (0.5,) and weights["TM0"][0] > 0


def test_tuning_is_repeatable_at_any_thread_count_and_reports_the_true_bleu(run, demo, tmp_path):
    start = ldpt.ini(demo / "model", output=tmp_path / "start.ini", weights={"WordPenalty0": [-6]})
    for threads in (1, 3):
        result = run(
            "tune",
            "-f",
            start,
            demo / "dev",
            "-s",
            "es",
            "-t",
            "en",
            "--rounds",
            2,
            "--stack",
            20,
            "--threads",
            threads,
            "-o",
            tmp_path / f"{threads}.ini",
        )
    assert (tmp_path / "1.ini").read_text() == (tmp_path / "3.ini").read_text()
    before, after = map(float, result.stderr.split("Dev BLEU:")[1].split("->"))
    lines = ldpt.translate(read_lines(demo / "dev.es"), config=tmp_path / "1.ini", stack=20)
    found = ldpt.evaluate(lines, reference=demo / "dev.en", metrics=["bleu"], tokenize="none")
    assert found["systems"][0]["bleu"]["score"] == pytest.approx(after, abs=0.006)
    assert after > before + 5


def test_a_raw_dev_set_is_tokenised_as_the_model_was(ini, tmp_path):
    settings = Preprocessing(
        source="es", target="en", tokenise=True, escape=True, case="lower", version=1
    )
    Ini.read(ini).with_preprocessing(settings).write(ini)
    dev = [(f"{source.upper()}!", f"{target.upper()}!") for source, target in DEV]
    tuned = ldpt.tune(dev, config=ini, output=tmp_path / "tuned.ini")
    assert ldpt.translate(["A b!"], config=tuned) == ["A1 b1!"]


def test_no_file_is_overwritten_by_mistake(ini, tmp_path):
    for output in (ini, ini.parent / "table"):
        with pytest.raises(ldpt.LdptError, match="would destroy the input"):
            ldpt.tune(DEV, config=ini, output=output, force=True)
    (tmp_path / "tuned.ini").touch()
    with pytest.raises(ldpt.LdptError, match="--force"):
        ldpt.tune(DEV, config=ini, output=tmp_path / "tuned.ini")


def test_swapped_sides_bring_a_warning(ini, tmp_path, caplog):
    ldpt.tune([pair[::-1] for pair in DEV], config=ini, output=tmp_path / "tuned.ini", rounds=1)
    assert "not swapped" in caplog.text


def test_moses_decodes_a_system_that_ldpt_cannot_with_filtered_tables(tmp_path):
    ini = write_system(
        tmp_path,
        TABLE | {("unused", "x"): 1},
        features=["GlobalLexicalModel name=GLM0"],
        weights={"GLM0": [-0.1], "GLM0_rare": [0.3]},
    )
    with pytest.raises(ldpt.InputError, match="GlobalLexicalModel"):
        ldpt.tune(DEV, config=ini, output=tmp_path / "tuned.ini")
    program(tmp_path / "bin/moses", STAND_IN)
    tuned = ldpt.tune(DEV, config=ini, output=tmp_path / "tuned.ini", moses=tmp_path, stack=7)
    weights = Ini.read(tuned).weights
    assert weights["GLM0"][0] > 0 and weights["GLM0_rare"] == (0.3,)
    assert f"path={tmp_path}/table " in tuned.read_text()
    arguments, table = json.loads((tmp_path / "bin/seen.json").read_text())
    assert "-cube-pruning-pop-limit 7" in " ".join(arguments)
    assert len(table.splitlines()) == len(TABLE)


@pytest.mark.parametrize(
    ("code", "message"),
    [("exit('Feature function X is not registered')", "status 1.*not registered"), ("", "gave 0")],
)
def test_a_failure_of_moses_is_passed_on(ini, tmp_path, code, message):
    moses = program(tmp_path / "moses", code)
    with pytest.raises(ldpt.LdptError, match=f"(?s){message}"):
        ldpt.tune(DEV, config=ini, output=tmp_path / "tuned.ini", moses=moses)
    assert not (tmp_path / "tuned.ini").exists()


@pytest.mark.skipif(not shutil.which("moses"), reason="needs a real Moses on the PATH")
def test_a_real_moses_loads_our_ini_and_agrees_with_the_decoder(demo, tmp_path):
    options = {"source": "es", "target": "en", "rounds": 1, "moses": "moses"}
    tuned = ldpt.tune(demo / "dev", config=demo / "model", output=tmp_path / "tuned.ini", **options)
    with (demo / "test.es").open() as text:
        printed = subprocess.check_output(["moses", "-v", "0", "-f", tuned], stdin=text, text=True)
    ours = ldpt.translate(read_lines(demo / "test.es"), config=tuned)
    assert ours == [line.strip() for line in printed.splitlines()]


def test_a_phrase_probability_that_starts_positive_gets_no_negative_weight(tmp_path):
    ini = write_system(tmp_path, TABLE, weights={"TM0": [0.01]})
    improbable = [(source, target.replace("1", "2")) for source, target in DEV]
    tuned = ldpt.tune(improbable, config=ini, output=tmp_path / "tuned.ini")
    assert Ini.read(tuned).weights["TM0"][0] >= 0
