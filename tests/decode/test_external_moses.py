"""`translate --moses`, with a stand-in for Moses that answers from a dictionary."""

import json
import sys
from functools import partial

import pytest
from toy_systems import aligned

from ldpt.decode.sentence import ForcedSpan, Sentence
from ldpt.decode.xml_input import XmlInput
from ldpt.moses.ini import Ini
from ldpt.text.preprocessing import Preprocessing

# Translates word by word, ignores tags, prints no word alignment, and notes what it was given.
STAND_IN = """\
import json, os, sys
from pathlib import Path

arguments, lines = sys.argv[1:], sys.stdin.buffer.read().decode().splitlines()
Path(__file__).with_name("seen.json").write_text(json.dumps([arguments, lines]))
option = dict(zip(arguments, arguments[1:])).get
with open(option("-n-best-list", os.devnull), "w", encoding="utf-8") as sink:
    for number, line in enumerate(lines):
        words = line.split(option("-xml-brackets", "\\n")[0])[0].split()
        mark = option("-unknown-word-prefix", "")
        text = " ".join({"la": "the", "casa": "house"}.get(word, mark + word) for word in words)
        segments = " ".join(f"{k}={k}" for k in range(len(words)))
        print(number, text, "PT0= -1", -1, segments, "", sep=" ||| ", file=sink)
        print(text)
"""


@pytest.fixture
def ini(tmp_path):
    """A system with a binary table, which our own decoder refuses."""
    (tmp_path / "moses").write_text(f"#!{sys.executable}\n{STAND_IN}")
    (tmp_path / "moses").chmod(0o755)
    (tmp_path / "table").mkdir()
    (tmp_path / "moses.ini").write_text("[feature]\nProbingPT name=PT0 num-features=1 path=table\n")
    return tmp_path / "moses.ini"


def test_a_binary_system_translates_raw_text_as_the_refusal_advises(run, ini):
    settings = Preprocessing(
        source="es", target="en", tokenise=True, escape=True, case="lower", version=1
    )
    Ini.read(ini).with_preprocessing(settings).write(ini)
    assert "--moses" in run("translate", "-f", ini, stdin="La casa.\n", status=1).stderr
    command = ["translate", "-f", ini, "--moses", ini.parent]
    assert run(*command, stdin="La casa.\n\nla casa\n").stdout == "The house.\n\nThe house\n"
    assert run(*command, "--n-best", 1, stdin="casa\n").stdout.startswith(
        "0 ||| house  ||| PT0= -1"
    )
    assert "--interactive" in run(*command, "--interactive", status=2).stderr


def test_moses_is_given_the_forced_spans_and_every_word_comes_back_aligned(ini):
    sentence = Sentence(
        ["la", "<b>", "casa"], [ForcedSpan(2, 3, (("house",),), (1.0,), "constraint")]
    )
    translator = partial(aligned, Ini.read(ini), stack=9, moses=ini.with_name("moses"))
    ((best,),) = translator([sentence])
    assert (best.words, best.unknown) == (["the", "<b>", "house"], [1])
    assert best.alignment == [(0, 0), (1, 1), (2, 2)]
    arguments, (line,) = json.loads(ini.with_name("seen.json").read_text())
    mode, brackets = (
        arguments[arguments.index(key) + 1] for key in ("-xml-input", "-xml-brackets")
    )
    assert XmlInput(mode, tuple(brackets.split())).read(line).forced == sentence.forced
