import json

import corpus_files
import pytest
import sacrebleu

import ldpt
from ldpt.experiments.tokenisers import is_installed

REFERENCE = [f"The cat number {k} sat on the mat, and it purred." for k in range(30)]
WEAK = [line.replace("sat on", "stood at").replace("purred", "slept") for line in REFERENCE]
GOOD = [line.replace("purred", "slept") if k % 2 else line for k, line in enumerate(REFERENCE)]


@pytest.fixture
def files(tmp_path, monkeypatch):
    for name, lines in (("reference", REFERENCE), ("weak", WEAK), ("good", GOOD)):
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_scores_and_signatures_are_those_of_sacrebleu():
    found = ldpt.evaluate(WEAK, reference=REFERENCE)
    metrics = {"bleu": sacrebleu.BLEU(), "chrf": sacrebleu.CHRF(), "ter": sacrebleu.TER()}
    for name, metric in metrics.items():
        assert found["systems"][0][name] == {"score": metric.corpus_score(WEAK, [REFERENCE]).score}
        assert found["signatures"][name] == str(metric.get_signature())


def test_a_clear_gain_is_significant_and_no_gain_is_not(run, files):
    found = json.loads(
        run("evaluate", "good", "weak", "-r", "reference", "-b", "weak", "--json").stdout
    )
    baseline, good, same = found["systems"]
    assert [system["name"] for system in found["systems"]] == ["weak", "good", "weak"]
    assert [s["bleu"]["p_value"] for s in (baseline, good, same)] == [None, 1 / 1001, 1]
    assert good["ter"]["score"] < baseline["ter"]["score"] and good["bleu"]["ci"] > 0
    assert "bs:1000" in found["signatures"]["chrf"]


def test_standard_input_is_scored_against_several_references(run, files):
    text = "\ufeff" + "\r\n".join(WEAK).upper()
    options = ["-r", "reference", "-r", "weak", "--lowercase", "--metric", "bleu"]
    table = run("evaluate", *options, stdin=text.encode()).stdout
    assert "| standard input | 100.00 |" in table and "nrefs:2|case:lc" in table


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (WEAK[1:], "bad: it has 29 lines, but reference has 30"),
        (["word " * 300, *WEAK[1:]], "bad:1: the line has 300 words, but the limit for TER is 250"),
    ],
)
def test_translations_that_do_not_fit_are_refused(run, files, lines, message):
    (files / "bad").write_text("\n".join(lines))
    assert message in run("evaluate", "bad", "-r", "reference", status=1).stderr


def test_tokenised_text_brings_a_warning_that_names_the_switch(run, files):
    text = "\n".join(line.replace(".", " .") for line in WEAK)
    assert "--tokenize none" in run("evaluate", "-r", "reference", stdin=text).stderr
    assert not run("evaluate", "-r", "reference", "--tokenize", "none", stdin=text).stderr


SOURCES = [f"La gata {k} duerme." for k in range(30)]


@pytest.mark.parametrize(
    "form", [f for f in corpus_files.FORMS if f.__name__ not in ("frame", "listed", "bars")]
)
def test_the_translations_of_any_corpus_are_references(tmp_path, form):
    corpus = form(tmp_path, list(zip(SOURCES, REFERENCE, strict=True)))
    found = ldpt.evaluate(WEAK, reference=corpus, source="es", target="en", metrics="bleu")
    assert found == ldpt.evaluate(WEAK, reference=REFERENCE, metrics="bleu")


def catalog(path, pairs):
    entries = (f'{flag}msgid "{source}"\nmsgstr "{target}"\n' for flag, source, target in pairs)
    path.parent.mkdir(exist_ok=True)
    path.write_text('msgid ""\nmsgstr "Language: de\\n"\n\n' + "\n".join(entries))
    return path


def test_a_catalog_s_untranslated_messages_are_not_scored_however_the_lines_come(tmp_path):
    pairs = [
        ("", "one", "eins"),
        ("#, fuzzy\n", "two", "drei"),
        ("", "a", ""),
        ("", "four", "vier"),
    ]
    reference = catalog(tmp_path / "po/de.po", pairs)
    shuffled = catalog(tmp_path / "out.po", [("", "four", "vier"), ("", "one", "eins")])
    for translations in (["eins", "vier"], ["eins", "zwei", "ein", "vier"], shuffled):
        for corpus in (reference, reference.parent):
            found = ldpt.evaluate(translations, reference=corpus, metrics="ter")
            assert found["systems"][0]["ter"]["score"] == 0
    with pytest.raises(ldpt.InputError, match=r"no translation of 1 .* 'four'"):
        ldpt.evaluate(catalog(tmp_path / "part.po", pairs[:1]), reference=reference)
    with pytest.raises(ldpt.InputError, match="this is a corpus"):
        ldpt.evaluate(shuffled, reference=["eins", "vier"])


@pytest.mark.parametrize(
    ("reference", "translation", "tokeniser"),
    [
        ("请先保存 PDF 文件，然后关闭这个窗口。", "请先保存 PDF 文档，然后关闭这个窗口。", "zh"),
        (
            "設定を保存してから画面を閉じてください。",
            "設定を保存してから窓を閉じてください。",
            "ja-mecab",
        ),
        (
            "파일을 저장한 다음 이 창을 닫아 주세요.",
            "문서를 저장한 다음 이 창을 닫아 주세요.",
            "ko-mecab",
        ),
    ],
)
def test_asian_text_gets_the_tokeniser_of_its_language(reference, translation, tokeniser, caplog):
    found = ldpt.evaluate([translation], reference=[reference])
    if not is_installed(tokeniser):
        assert f"sacrebleu[{tokeniser[:2]}]" in caplog.text
        tokeniser = "char"
    metrics = {
        "bleu": sacrebleu.BLEU(tokenize=tokeniser),
        "ter": sacrebleu.TER(normalized=True, asian_support=True),
    }
    for name, metric in metrics.items():
        score = found["systems"][0][name]["score"]
        assert 0 < score == metric.corpus_score([translation], [[reference]]).score < 100


def test_a_few_chinese_characters_do_not_change_the_tokeniser():
    lines = ["The city of 北京 is large."]
    assert "tok:13a" in ldpt.evaluate(lines, reference=lines)["signatures"]["bleu"]


def test_the_drafts_of_a_catalog_are_scored_each_against_its_own_message(tmp_path):
    pairs = [("", "one", ""), ('msgctxt "b"\n', "one", "eins"), ("", "two", "zwei")]
    reference = catalog(tmp_path / "de.po", pairs)
    drafts = [("#, fuzzy\n", "one", "ein"), ('#, fuzzy\nmsgctxt "b"\n', "one", "eins")]
    output = catalog(tmp_path / "out.po", [*drafts, ("", "two", "")])
    assert ldpt.evaluate(output, reference=reference)["systems"][0]["ter"]["score"] == 50


@pytest.mark.parametrize(
    "body",
    [
        '<xliff version="1.2"><file source-language="en" target-language="de"><body>'
        '<trans-unit id="1"><source>one</source><target state-qualifier="mt-suggestion" '
        'state="needs-review-translation">eins</target></trans-unit></body></file></xliff>',
        '<xliff version="2.0" srcLang="en" trgLang="de"><file id="f"><unit id="1">'
        '<segment state="initial" subState="ldpt:needs-review"><source>one</source>'
        "<target>eins</target></segment></unit></file></xliff>",
    ],
    ids=["1.2", "2.0"],
)
def test_the_drafts_of_an_xliff_file_are_scored(tmp_path, body):
    (output := tmp_path / "out.xlf").write_text(body, "utf-16")
    reference = catalog(tmp_path / "de.po", [("", "one", "eins")])
    assert ldpt.evaluate(output, reference=reference)["systems"][0]["ter"]["score"] == 0
