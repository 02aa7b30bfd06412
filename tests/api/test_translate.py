import gzip

import pytest
from toy_systems import write_system

import ldpt
from ldpt.documents import translator
from ldpt.moses.ini import Ini
from ldpt.runtime.lines import read_lines
from ldpt.text.preprocessing import Preprocessing

TABLE = {("casa", "house"): 0.9, ("casa", "home"): 0.1, ("la", "the"): 1, ("ñu", "gnu"): 1}


@pytest.fixture
def ini(tmp_path):
    return write_system(tmp_path, TABLE, sections="[distortion-limit]\n0")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("la casa\n\n \t\nñu añejo\n", "the house\n\n\ngnu añejo\n"),
        ("\ufeffla  casa\r\nla\tcasa", "the house\nthe house\n"),
        ("la a\u2028b\xa0c <s> [x]\n", "the a\u2028b\xa0c <s> [x]\n"),
        ("\n", "\n"),
        ("", ""),
    ],
)
def test_each_line_gives_one_line(run, ini, text, expected):
    assert run("translate", "-f", ini, stdin=text.encode()).stdout == expected


def test_an_n_best_list_takes_the_place_of_the_translations(run, ini):
    assert run("translate", "-f", ini, "--n-best", 2, stdin="casa\n").stdout.splitlines() == [
        f"0 ||| {word}  ||| Distortion0= 0 LM0= -11.5129 WordPenalty0= -1 PhrasePenalty0= 1 "
        f"TM0= {score} ||| {total} ||| 0=0 ||| 0-0 "
        for word, score, total in (("house", -0.105362, -5.28022), ("home", -2.30258, -6.81827))
    ]


def test_a_long_input_is_translated_in_parts_and_numbered_throughout(ini, monkeypatch):
    sentences = ["la casa", "", "ñu", "casa"]
    whole = ldpt.translate(sentences, config=ini, n_best=3)
    monkeypatch.setattr(translator, "PART_WORDS", 3)
    assert ldpt.translate(sentences, config=ini, n_best=3) == whole


def test_lists_do_not_depend_on_threads(demo):
    sentences = read_lines(demo / "test.es")[:40]
    one, three = (
        ldpt.translate(sentences, config=demo / "model", n_best=5, threads=n) for n in (1, 3)
    )
    assert one == three and len(one) > len(sentences)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"la\n" + b"casa " * 1001, "standard input:2: the line has 1,001 words, but the limit is"),
        ("ñ".encode() * 3_000_000, "standard input:1: the line is longer than the limit"),
        (b"la\nla\n\xf1u\n", "standard input:3: byte 0xF1 is not valid UTF-8"),
        (gzip.compress(b"la\n", mtime=0), "unpack it"),
        (b"la ||| the\n", "standard input:1: a sentence cannot hold"),
    ],
    ids=["words", "characters", "latin-1", "gzip", "separator"],
)
def test_bad_input_is_refused_by_its_line(run, ini, text, message):
    result = run("translate", "-f", ini, stdin=text, status=1)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("GlobalLexicalModel path=model", "does not have the feature GlobalLexicalModel"),
        ("PhraseDictionaryCompact path=t num-features=4", "feature PhraseDictionaryCompact"),
        ("KENLM factor=1 path=lm.arpa", "factor=1 needs one Generation"),
        ("[inputtype]\n2", "does not support this [inputtype]"),
        ("[xml-input]\nalways", "is no mode of [xml-input]"),
        ("[minimum-bayes-risk]", "does not support this [minimum-bayes-risk]"),
        ("KENLM path=missing.arpa", "missing.arpa does not exist"),
    ],
)
def test_what_the_decoder_lacks_is_refused_by_name(run, tmp_path, line, message):
    ini = write_system(tmp_path, TABLE, features=[line])
    assert message in run("translate", "-f", ini, stdin="la\n", status=1).stderr


@pytest.mark.parametrize("options", [["--stack", 0], ["--n-best", 0], ["--distinct"], ["--raw"]])
def test_options_that_cannot_work_are_usage_errors(run, ini, options):
    assert options[0] in run("translate", "-f", ini, *options, stdin="la\n", status=2).stderr


def test_one_string_is_not_taken_for_a_list_of_letters(ini):
    with pytest.raises(ldpt.SettingsError, match="list of strings"):
        ldpt.translate("la casa", config=ini)


def test_a_model_of_raw_text_takes_and_gives_raw_text(ini):
    settings = Preprocessing(
        source="es", target="en", tokenise=True, escape=True, case="lower", version=1
    )
    Ini.read(ini).with_preprocessing(settings).write(ini)
    assert ldpt.translate(["La casa & la CASA."], config=ini) == ["The house & the house."]
    assert ldpt.translate(["la casa &amp; ."], config=ini, raw=False) == ["the house &amp; ."]


def test_an_ini_of_the_legacy_form_is_read(ini):
    ini.write_text(
        "[ttable-file]\n0 0 0 1 table\n[lmodel-file]\n8 0 2 lm.arpa\n[weight-t]\n-1\n"
        "[weight-l]\n0.5\n[weight-d]\n0.3\n[weight-w]\n-1\n"
    )
    assert ldpt.translate(["la casa"], config=ini) == ["the home"]
