"""What training does with raw pairs, and what it learns from them."""

import pytest
from corpus_files import pairs_in, read

import ldpt
from ldpt.corpus.whole_corpora import in_style_of
from ldpt.text.preprocessor import Preprocessor


def target_side(job, target, texts):
    found = read(job, [("a", text) for text in texts], raw=True, source="en", target=target)
    return Preprocessor(found.preprocessing, "target")


def test_only_numbers_that_both_sides_have_are_masked(job):
    pairs = [("1,000 de enero, %d", "1000 of month 1, %d")]
    assert pairs_in(job, pairs, raw=True) == [("{#} de enero , {#}", "{#} of month 1 , {#}")]


def test_the_numbers_of_a_tokenised_corpus_are_masked_alike(job):
    pairs = [("las 12 pistas", "the 12 tracks", "0-0 1-1 2-2")]
    assert pairs_in(job, pairs, raw=True) == [("las {#} pistas", "the {#} tracks")]


@pytest.mark.parametrize(
    ("language", "texts", "tokens", "expected"),
    [
        (
            "fr",
            ["Voir « l’eau » : oui…"],
            "dire &quot; d&apos; ici &quot; : non ...",
            "Dire «\u00a0d’ici\u00a0»\u00a0: non…",
        ),
        (
            "de",
            ["Die „neue“ Datei öffnen: als HTML", "Öffnen"],
            "&quot; html &quot; : datei öffnen",
            "„HTML“: Datei öffnen",
        ),
        (
            "ja",
            ["「%s」を開く。", "HTML の表"],
            "html を &quot; 開く &quot; 。",
            "HTML を「開く」。",
        ),
        ("ko", ["%s을 열기"] * 3, "{%} 을 열기", "{%}을 열기"),
    ],
)
def test_case_quotes_and_blanks_are_learnt_from_the_target(job, language, texts, tokens, expected):
    assert target_side(job, language, texts).restore(tokens) == expected


def test_the_style_of_the_seed_wins_over_that_of_the_mix(job):
    mix, seed = [("a", "Die »Datei« …")] * 9, [("a", "Die „Datei“")] * 3
    found = read(job, mix, seed, raw=True, source="en", target="de")
    marks = in_style_of(found.originals[1], found.preprocessing).style.marks
    assert found.preprocessing.style.marks['"'] == "» «"
    assert marks == {'"': "„ “", "...": "…"}


@pytest.mark.parametrize("text", ["ファイルを開けませんでした。", "无法打开文件，请检查"])
def test_unsegmented_text_is_warned_of_unless_it_is_read_as_raw(text):
    pairs, languages = [("cannot open the file", text)], {"source": "en", "target": "zh"}
    assert "unsegmented" in ldpt.check(pairs, **languages)["kind"]
    assert "unsegmented" not in ldpt.check(pairs, raw=True, **languages)["kind"]
