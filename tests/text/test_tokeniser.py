"""Raw text to a model's tokens."""

import sys
from dataclasses import replace

import pytest

import ldpt
from ldpt.corpus.options import CorpusOptions
from ldpt.runtime.lines import read_lines
from ldpt.text.casing import learn_usual_forms
from ldpt.text.preprocessing import Preprocessing
from ldpt.text.preprocessor import Preprocessor
from ldpt.text.tokeniser import MASKS, tokenise


def tokens(language, text, **changes):
    record = replace(CorpusOptions(language, "xx", raw=True).preprocessing, **changes)
    return Preprocessor(record, "source").tokenise(text)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("es", "¿Está el Sr. Ruiz?", "¿ está el sr. ruiz ?"),
        ("en", 'Don\'t say "A".', "don &apos;t say &quot; a &quot; ."),
        ("en", "a|b [x] R & D\u2028now", "a &#124; b &#91; x &#93; r &amp; d now"),
        ("en", "Wait... e.g. this, well-known.", "wait ... e.g. this , well-known ."),
        ("fr", "L'eau d'ici", "l&apos; eau d&apos; ici"),
        ("ca", "L'una col·lecció · nova", "l&apos; una col·lecció · nova"),
        ("ga", "D'fhág sé", "d&apos; fhág sé"),
        ("fi", "USA:n 5:llä: ei", "usa:n 5:llä : ei"),
        ("sv", "S:t Erik", "s:t erik"),
    ],
)
def test_plain_text_gets_the_tokens_of_tokenizer_perl(language, text, expected):
    assert tokens(language, text) == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("eng", "It’s “here”…", "it &apos;s &quot; here &quot; ..."),
        ("fr", "«\u00a010\u202f000\u00a0»\u00a0!", "&quot; {#} &quot; !"),
        ("es", "An\u0303o 1.000,5 12/34 10:30", "año {#} {#} {#}"),
        ("de", "wunder\u00adbar", "wunderbar"),
        ("si", "ශ්\u200dරී ලංකාව", "ශ්\u200dරී ලංකාව"),
        ("fa", "می\u200cخواهم", "می\u200cخواهم"),
        ("uk", "П’ять", "п&apos;ять"),
        ("tr", "IŞIK İyi", "ışık iyi"),
        ("en", "Sa_ve <b>All</b> file(s)", "save all file (s)"),
        (
            "en",
            "50% done, $5.50, and/or <no name>",
            "{#} % done , $ {#} , and / or &lt; no name &gt;",
        ),
        ("ja", "%sのファイルを開く(_O)", "{%} の ファイル を 開く"),
        ("zh-TW", "无法打开文件", "无法 打开 文件"),
        ("th", "ไม่สามารถเปิดแฟ้ม", "ไม่ สามารถ เปิด แฟ้ม"),
    ],
)
def test_words_stay_whole_and_spelling_is_standard(language, text, expected):
    assert tokens(language, text) == expected


PROTECTED = r"""
%s %1$s %-10.3f %*d %.*s %llu %'d %<PRIu64> %% %@ %1$@ %(name)s %(n)05d %{name} %<name>s %1 %L2 %n
%1!s! %PRODUCTNAME %PATH% {} {0} {0:>5} {name!r} {a.b[0]} {{name}} {{{raw}}} ${x} $(ARG1) $HOME $1
#{x} {$name} {n,number} &amp; &#160; ~a <x/> <file> https://example.org/a_(b)?c=1&d=%20
me@example.org /usr/share/x.txt ~/.config ../a/b C:\Users\me src/main.c --dry-run -f *.txt .bashrc
sys.stdin max_line_length std::map __init__ open() `code` :func:`len` Ctrl+Shift+A 3.14
2020-01-02 ->
"""


@pytest.mark.parametrize("item", [*PROTECTED.split(), "{{ user.name }}", "{% url x %}", "% d"])
def test_protected_text_is_one_masked_token(item):
    text = f"see {item}, then ({item}) or {item}."
    found = tokenise(text, "en").tokens
    assert [text[t.start : t.end] for t in found if t.word in MASKS] == [item] * 3


@pytest.mark.parametrize("language", ["es", "en"])
def test_real_text_without_protected_parts_gets_the_tokens_that_moses_gave_it(data, language):
    raw, theirs = (read_lines(data / f"{f}/help.dev.{language}.xz") for f in ("raw", "es-en"))
    theirs = [line.replace("«", "&quot;").replace("»", "&quot;") for line in theirs]
    ours = [tokens(language, line) for line in raw]
    plain = [a == b for a, b in zip(ours, theirs, strict=True) if MASKS.isdisjoint(a.split())]
    assert len(plain) > 900 and sum(plain) > 0.99 * len(plain)


def test_version_1_still_takes_a_three_letter_code_for_an_unknown_language():
    assert tokens("eng", "We don't", version=1) == "we don &apos; t"
    assert tokens("English", "We don't", version=1) == "we don &apos;t"


def test_a_later_version_is_refused_by_its_number():
    with pytest.raises(ldpt.LdptError, match="version 3, but this ldpt reads up to version 2"):
        Preprocessing.from_json({"version": 3})


def test_a_missing_segmenter_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    with pytest.raises(ldpt.LdptError, match=r"\[segment\]"):
        tokens("ja", "開く")
    assert tokens("en", "Open 開く") == "open 開く"


def test_a_verb_that_starts_labels_has_no_capital_inside_a_sentence():
    lines = ["Zapisz plik"] * 30 + ['kliknij przycisk " Zapisz "', "wybierz pozycję Zapisz"] * 2
    lines += ["Geany działa", "uruchom program Geany"]
    assert learn_usual_forms(["\n".join(lines)], "pl") == ["Geany"]
