"""Given translations, walls, zones and unknown words, with scores that can be checked on paper."""

import math
import random

import pytest
from toy_systems import aligned, n_best, write_system

import ldpt
from ldpt.decode.sentence import ForcedSpan, Sentence
from ldpt.decode.xml_input import XmlInput, write_xml
from ldpt.moses.ini import Ini

TABLE = {("a", "x"): 0.5, ("b", "y"): 0.5, ("c", "z"): 0.5, ("a b", "x y"): 1, ("a b", "w t"): 1}
LETTERS = {(letter, letter.upper()): 0.5 for letter in "abcde"}


def texts(folder, table, sections, line):
    """All translations that the system can give."""
    (lines,) = n_best(write_system(folder, table, sections=sections), [line], folder)
    return {"".join(line.words) for line in lines}


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("exclusive", {"xt"}),
        ("constraint", {"xt", "wt"}),
        ("inclusive", {"xt", "wt", "xy"}),
        ("ignore", {"wt", "xy"}),
    ],
)
def test_the_mode_decides_which_phrases_of_the_table_remain(tmp_path, mode, expected):
    sections = f"[xml-input]\n{mode}\n[distortion-limit]\n0"
    assert texts(tmp_path, TABLE, sections, 'a <n translation="t">b</n>') == expected


def test_without_the_section_tags_are_words(tmp_path):
    ini = write_system(tmp_path, TABLE, sections="[distortion-limit]\n0")
    assert ldpt.translate(["<wall/> c"], config=ini) == ["<wall/> z"]


def test_the_first_table_s_columns_share_the_logarithm_of_prob(tmp_path):
    ini = write_system(tmp_path, {("a", "x"): "0.5 0.5"}, sections="[xml-input]\nexclusive")
    ini.write_text(ini.read_text().replace("features=1", "features=2").replace("0.7", "0.7 0.7"))
    (lines,) = n_best(ini, ['<n translation="p q||r" prob="0.81||0.04">a a</n>'], tmp_path)
    found = {" ".join(x.words): (*x.values["TM0"], *x.values["WordPenalty0"]) for x in lines}
    assert found == {
        "p q": pytest.approx((math.log(0.9), math.log(0.9), -2), abs=1e-5),
        "r": pytest.approx((math.log(0.2), math.log(0.2), -1), abs=1e-5),
    }


def test_the_language_model_fits_the_words_around_a_given_translation(tmp_path):
    table = {("the", "le"): 0.6, ("the", "la"): 0.4, ("key", "bouton"): 1, ("other", "clé"): 1}
    bigrams = {("le", "bouton"): -0.1, ("la", "clé"): -0.1}
    ini = write_system(tmp_path, table, bigrams=bigrams, sections="[xml-input]\nexclusive")
    lines = ["the key", 'the <t translation="clé">key</t>']
    assert ldpt.translate(lines, config=ini) == ["le bouton", "la clé"]
    assert ldpt.Translator(ini).translate(lines) == ["le bouton", "la clé"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a b <wall/> c", "ABC BAC"),
        ("a <zone> b c </zone>", "ABC ACB BCA CBA"),
        ("a <zone> b <wall/> c </zone>", "ABC BCA"),
        ("<zone> <zone> a b </zone> c </zone>", "ABC BAC CAB CBA"),
        ('a b c <zone span="0-1"/>', "ABC BAC CAB CBA"),
    ],
)
def test_walls_and_zones_limit_the_order(tmp_path, line, expected):
    assert texts(tmp_path, LETTERS, "[xml-input]\nignore", line) == set(expected.split())


def test_punctuation_becomes_a_wall_on_request(tmp_path):
    found = texts(tmp_path, LETTERS, "[monotone-at-punctuation]\n1", "a b , c d")
    assert found == {"AB,CD", "BA,CD", "AB,DC", "BA,DC"}


@pytest.mark.parametrize(
    ("sections", "expected"),
    [
        ("[drop-unknown]\n1", "x r2"),
        ("[drop-unknown]\nfalse", "x new r2"),
        ("[mark-unknown]\n1", "x UNKnew UNKr2"),
        ("[mark-unknown]\nyes\n[unknown-word-prefix]\n(\n[unknown-word-suffix]\n)", "x (new) (r2)"),
    ],
)
def test_unknown_words_are_dropped_unless_they_hold_a_digit_or_are_marked(
    tmp_path, sections, expected
):
    ini = write_system(tmp_path, TABLE, sections=f"{sections}\n[distortion-limit]\n0")
    assert ldpt.translate(["a new r2"], config=ini) == [expected]


def test_a_switch_without_a_value_is_on_with_a_warning_that_moses_needs_one(tmp_path, caplog):
    ini = write_system(tmp_path, TABLE, sections="[drop-unknown]")
    assert ldpt.translate(["a new"], config=ini) == ["x"]
    assert caplog.text.count("Moses ignores [drop-unknown]") == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("<zone> a", "the tag zone is never closed"),
        ("<n> a </m>", "the tag m is closed where it is not open"),
        ('<n translation="x||y" prob="1">a</n>', "one probability for each translation"),
        ('<n translation="x" prob="much">a</n>', 'prob="much" is not a probability'),
        ('a <n translation="x" span="1-2"/>', "outside the sentence"),
        (f'<n translation="x">{"a " * 63}</n>', "at most 62 words"),
    ],
)
def test_malformed_markup_is_refused_by_its_line(run, tmp_path, line, message):
    ini = write_system(tmp_path, TABLE, sections="[xml-input]\nexclusive")
    said = run("translate", "-f", ini, stdin=f"a\n{line}\n", status=1).stderr
    assert "standard input:2: the XML markup is malformed" in said and message in said


@pytest.mark.parametrize(
    "line",
    [
        'a <n translation="p > q">b</n> < c',
        "a<n  prob='1'\ttranslation = 'p > q' >b</n >< c",
        'a b < c <n english="p > q" span="1" />',
    ],
)
def test_tags_are_read_however_they_are_spaced_and_quoted(line):
    sentence = XmlInput("exclusive").read(line)
    assert sentence.words == ["a", "b", "<", "c"]
    assert [(s.start, s.end, s.translations) for s in sentence.forced] == [
        (1, 2, (("p", ">", "q"),))
    ]


def test_a_written_sentence_is_read_back():
    forced = [ForcedSpan(1, 3, (("p", "q"), ("r",)), (0.5, 0.25))]
    sentence = Sentence(list("abcd"), forced, [1, 3], [(0, 2)])
    assert XmlInput("exclusive", ("{{", "}}")).read(write_xml(sentence, ("{{", "}}"))) == sentence


def test_a_translation_has_its_word_alignment_and_its_unknown_words(tmp_path):
    ini = Ini.read(write_system(tmp_path, TABLE, sections="[distortion-limit]\n0"))
    sentence = Sentence(["c", "new", "b", "a"], [ForcedSpan(2, 3, (("p", "q"),))])
    ((best,),) = aligned(ini, [sentence], stack=10)
    assert best.words == ["z", "new", "p", "q", "x"] and best.unknown == [1]
    assert best.alignment == [(0, 0), (1, 1), (2, 2), (2, 3), (3, 4)]


@pytest.mark.parametrize("stack", [1, 50])
def test_every_translation_obeys_random_spans_walls_and_zones(tmp_path, stack):
    dice = random.Random(stack)
    weights = {"Distortion0": [-1]}  # rewards jumps, so that the search runs into dead ends
    ini = write_system(tmp_path, TABLE, weights=weights, sections="[distortion-limit]\n4")
    sentences = []
    for _ in range(150):
        cuts = sorted(dice.sample(range(13), 4))
        forced = [
            ForcedSpan(
                *cuts[k : k + 2], ((f"T{k}",),), mode=dice.choice(["exclusive", "constraint"])
            )
            for k in (0, 2)
        ]
        zones = [tuple(sorted(dice.sample(range(13), 2))) for _ in range(2)]
        sentences.append(Sentence(dice.choices("abcn", k=12), forced, [dice.randrange(12)], zones))
    lists = aligned(Ini.read(ini), sentences, 10, stack=stack)
    for translations in lists:
        assert translations
        assert all(t.words.count("T0") == t.words.count("T2") == 1 for t in translations)
