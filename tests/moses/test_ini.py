import contextlib
import random
import time

import pytest

from ldpt.moses.ini import Ini
from ldpt.moses.paths import locate
from ldpt.runtime.errors import InputError, LdptError
from ldpt.text.preprocessing import Preprocessing

MODERN = """\
# tuned on Monday
[mapping]
0 T 0
[feature]
WordPenalty
  PhraseDictionaryMemory\tnum-features=2  path=a=b.gz   # the table
KENLM name=Big path=big.lm
KENLM path=small.lm
[distortion-limit]
6
[feature]
Mystery colour=blue
[weight]
Big= 9
PhraseDictionaryMemory0=   0.20 1e-1 # by MERT
PhraseDictionaryMemory0_sparse= 3
Big= .5
"""
LEGACY = """\
[ttable-file]
0 0 0 2 first.gz # old
12 0 0 1 second
[ttable-limit]
20
[lmodel-file]
8 0 3 lm.gz
[distortion-file]
0-0 wbe-monotonicity-backward-fe-allff 2 reordering.gz
[weight-d]
0.30
0.31
0.32
[weight-t]
0.10
0.20
0.70
[weight-l]
0.5
[weight-w]
-1
"""


def ini_of(text):
    return Ini("moses.ini", text.splitlines())


def test_features_get_the_names_that_moses_gives():
    ini = ini_of(MODERN)
    assert [feature.name for feature in ini.features] == [
        "WordPenalty0",
        "PhraseDictionaryMemory0",
        "Big",
        "KENLM0",
        "Mystery0",
    ]
    assert ini.features[1].options == {"num-features": "2", "path": "a=b.gz"}
    assert (ini.integer("distortion-limit", -1), ini.integer("stack", 200)) == (6, 200)


def test_the_last_weights_win_and_missing_ones_are_one():
    ini = ini_of(MODERN)
    assert ini.weights_of(ini.feature("Big"), 1) == (0.5,)
    assert ini.weights_of(ini.feature("Mystery0"), 2) == (1, 1)
    assert not ini.stray_weights()
    with pytest.raises(InputError, match=r"moses.ini:17: Big has 2 scores but 1 weights"):
        ini.weights_of(ini.feature("Big"), 2)


def test_an_edit_changes_only_its_own_tokens():
    edited = ini_of(MODERN).with_changed(
        "PhraseDictionaryMemory0",
        {"path": "/new", "num-features": 3, "table-limit": 5},
        [1, 2, 0.3],
    )
    assert edited.with_weights({"Big": [0.5]}).text == MODERN.replace(
        "num-features=2  path=a=b.gz ", "num-features=3  path=/new table-limit=5 "
    ).replace("=   0.20 1e-1", "= 1 2 0.3")


def test_a_dropped_feature_takes_all_its_weights_along():
    assert ini_of(MODERN).without("KENLM", "PhraseDictionary").weights == {}


def test_the_legacy_form_reads_as_features():
    ini = ini_of(LEGACY)
    assert ini.weights == {
        "KENLM0": (0.5,),
        "Distortion0": (0.3,),
        "LexicalReordering0": (0.31, 0.32),
        "WordPenalty0": (-1,),
        "PhraseDictionaryMemory0": (0.1, 0.2),
        "PhraseDictionaryCompact0": (0.7,),
    }
    assert ini.feature("PhraseDictionaryCompact0").options == {
        "input-factor": "0",
        "output-factor": "0",
        "num-features": "1",
        "path": "second",
        "table-limit": "20",
    }
    assert [feature.name for feature in ini.of_type("Unknown", "PhrasePenalty")] == [
        "UnknownWordPenalty0"
    ]


def test_the_legacy_form_is_edited_in_place():
    ini = ini_of(LEGACY).with_changed(
        "PhraseDictionaryMemory0", {"path": "/new", "num-features": 3}, [0.1, 0.25, 0.4]
    )
    ini = ini.with_feature("KENLM name=LM1 factor=0 path=more.gz order=4", [0.125])
    assert ini.text == (
        LEGACY.replace("2 first.gz", "3 /new")
        .replace("0.20\n", "0.25\n0.4\n")
        .replace("lm.gz\n", "lm.gz\n8 0 4 more.gz\n")
        .replace("0.5\n", "0.5\n0.125\n")
    )
    with pytest.raises(InputError, match="legacy form cannot hold the feature BilingualNPLM"):
        ini.with_feature("BilingualNPLM path=x", [1])


def test_the_preprocessing_survives_edits():
    settings = Preprocessing(case="true", capitals={"source": "España C#"})
    ini = ini_of(MODERN).with_preprocessing(Preprocessing()).with_preprocessing(settings)
    assert ini.with_weights({"Big": [2]}).preprocessing == settings
    assert ini.with_preprocessing(None).text == MODERN


def test_a_windows_file_reads_like_a_clean_one(tmp_path):
    (tmp_path / "moses.ini").write_text(MODERN.rstrip(), "utf-8-sig", newline="\r\n")
    assert Ini.read(tmp_path).text == MODERN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a ||| b ||| 1\n", ":1: text stands before the first"),
        ("[weight]\n", "neither"),
        ("[feature]\nKENLM path=my file\n", ":2: 'file' is not of the form key=value"),
        ("[feature]\nKENLM path=a path=b\n", ":2: path= is given twice"),
        ("[feature]\nA name=X\nB name=X\n", ":3: the name X is taken"),
        ("[feature]\nA\n[weight]\nA0 = 1\n", ":4: this is not a line of weights"),
        ("[feature]\nA\n[weight]\nA0= 0,5\n", ":4: '0,5' is not a number"),
        ("[feature]\nA\n[ttable-file]\n0 0 0 1 t\n", ":4: the legacy form is mixed"),
        ("[ttable-file]\n0 0 5 t\n", ":2: .* needs 5 fields"),
        ("[ttable-file]\n0 0 0 2 t\n[weight-t]\n1\n", ":2: .* has 1 weights left"),
        ("[ttable-file]\n0 0 0 999999999 t\n", ":2: num-features cannot be"),
    ],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        ini_of(text)


@pytest.mark.parametrize(
    ("written", "found"),
    [
        ("table.gz", "system/model/table.gz"),  # beside the ini
        ("table", "system/model/table.gz"),
        ("here.gz", "here.gz"),  # from the working directory
        ("model/table.gz", "system/model/table.gz"),  # from where it was trained
        ("/no/longer/table.gz", "system/model/table.gz"),  # moved
    ],
)
def test_paths_are_found_where_a_user_would_look(tmp_path, monkeypatch, written, found):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "system/model").mkdir(parents=True)
    (tmp_path / found).touch()
    ini = Ini("system/model/moses.ini", ["[feature]", f"KENLM path={written}", "KENLM path=no"])
    assert locate(ini.features[0]) == tmp_path / found
    anchored = [feature.options["path"] for feature in ini.with_absolute_paths().features]
    assert [path.removesuffix(".gz") for path in anchored] == [str(tmp_path / found)[:-3], "no"]
    with pytest.raises(InputError, match=":3: no does not exist"):
        locate(ini.features[1])


def test_damaged_files_give_only_clear_errors(tmp_path):
    rng, file = random.Random(7), tmp_path / "moses.ini"
    scraps = [b"", b"\n", b" ", b"#", b"=", b"[", b"]", b"\0", b"\xff", b"\r", b"\x0c", b"nan"]
    scraps += [b"-", b"1e999", b"9" * 5000, b"[feature]\n", b"name=", b"# ldpt preprocessing: ["]
    started, accepted = time.process_time(), 0
    for _ in range(1500):
        data = bytearray(rng.choice([MODERN, LEGACY]).encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.choice([0, 1, 3, 12])] = rng.choice(scraps)
        file.write_bytes(data)
        with contextlib.suppress(LdptError):
            ini = Ini.read(file).with_absolute_paths()
            ini.with_preprocessing(ini.preprocessing).integer("distortion-limit", -1)
            for feature in ini.features:
                count = len(ini.weights_of(feature, feature.integer("num-features", 1)))
                edited = ini.with_weights({feature.name: [7.0] * count})
                assert edited.weights.get(feature.name, ()) == (7.0,) * count
            accepted += 1
            for feature in ini.of_type("KENLM"):
                locate(feature)
    assert 100 < accepted < 1400
    assert time.process_time() - started < 60
