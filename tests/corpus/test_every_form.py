"""What users bring behaves alike in every form of corpus."""

import codecs
import gzip
import lzma
import os

import polars as pl
import pytest
from corpus_files import (
    FORMS,
    LINE_FORMS,
    LINKED_FORMS,
    PAIRS,
    TEXT_FORMS,
    XML_FORMS,
    bars,
    files_of,
    json_lines,
    lines,
    mo,
    pairs_in,
    po,
    read,
    save,
    stem,
    tsv,
)

import ldpt
from ldpt import InputError
from ldpt.runtime.lines import MAX_LINE_BYTES

every_form = pytest.mark.parametrize("form", FORMS)
ON_DISK = (*TEXT_FORMS, mo)


def line_of(form, number):
    """Where the pair with this number, from 1, starts in a file of that form."""
    return 3 * number if form is po else number


@every_form
def test_clean_pairs_are_read_as_written(job, tmp_path, form):
    assert pairs_in(job, form(tmp_path, PAIRS)) == PAIRS


@every_form
def test_only_a_line_feed_ends_a_line(job, tmp_path, form):
    odd = "\r\u2028\x85" + ("" if form in XML_FORMS else "\f")  # XML cannot hold a form feed
    pairs = [(f"a{character}b c", f"d e{character}f") for character in odd]
    assert pairs_in(job, form(tmp_path, pairs)) == pairs


@pytest.mark.parametrize("form", TEXT_FORMS)
@pytest.mark.parametrize(
    "change",
    [
        lambda text: codecs.BOM_UTF8 + text.replace(b"\n", b"\r\n"),
        lambda text: text.removesuffix(b"\n"),
        lambda text: text + b"\n \n\n",
    ],
    ids=["windows", "no-last-newline", "blank-end"],
)
def test_the_ends_of_lines_and_files_change_nothing(job, tmp_path, form, change):
    corpus = form(tmp_path, PAIRS)
    for file in files_of(corpus):
        save(file, change(file.read_bytes()))
    assert pairs_in(job, corpus) == PAIRS


@pytest.mark.parametrize("form", LINE_FORMS)
def test_the_line_ends_of_old_macs_change_nothing(job, tmp_path, form):
    corpus = form(tmp_path, PAIRS)
    for file in files_of(corpus):
        save(file, file.read_bytes().replace(b"\n", b"\r"))
    assert pairs_in(job, corpus) == [pair[:2] for pair in PAIRS]


@every_form
def test_runs_of_ascii_blanks_and_tabs_split_words_but_a_no_break_space_does_not(
    job, tmp_path, form
):
    gap = "  " if form is tsv else " \t "
    pairs = [*PAIRS, (f"  10\xa0km{gap}más ", f" 10\u202fkm{gap}more  ")]
    assert pairs_in(job, form(tmp_path, pairs))[3] == ("10\xa0km más", "10\u202fkm more")


@every_form
def test_a_blank_pair_is_skipped_whole_and_counted_and_keeps_its_row(job, tmp_path, form, caplog):
    pairs = [PAIRS[0], ("", "alone"), ("solo", " "), (" ", " "), PAIRS[1]]
    corpus = form(tmp_path, pairs)
    assert pairs_in(job, corpus) == [PAIRS[0], ("", ""), ("", ""), ("", ""), PAIRS[1]]
    (described,) = read(job, corpus).inputs
    assert (described["lines"], described["pairs"], described["skipped"]) == (5, 2, {"blank": 3})
    assert f":{line_of(form, 2)}: skipped: the source is blank" in caplog.text


@pytest.mark.parametrize("form", LINKED_FORMS)
def test_links_are_sorted_and_a_pair_without_any_is_skipped(job, tmp_path, form):
    corpus = form(tmp_path, [("a b", "c d", "0-1 1-0  0-1"), ("e", "f", ""), ("g", "h", "0-0")])
    expected = [("a b", "c d", "1-0 0-1"), ("", "", ""), ("g", "h", "0-0")]
    assert pairs_in(job, corpus, links=True) == expected
    assert read(job, corpus, links=True).inputs[0]["skipped"] == {"no-links": 1}


@pytest.mark.parametrize("form", LINKED_FORMS)
def test_a_link_out_of_range_gives_line_point_and_lengths(job, tmp_path, form):
    corpus = form(tmp_path, [("a", "b", "0-0"), ("a b", "c d e", "0-0 2-7")])
    with pytest.raises(InputError, match=r":2: the link 2-7 .* 2 words and the target 3"):
        read(job, corpus, links=True)


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        ("1-1 2-3", "count from 1"),
        ("0-0 2-1", "TARGET-SOURCE"),
        ("0-0 8-9", "other text or another tokenisation"),
        ("0-0 65536-1", "the link 65536-1 is out of range"),
        ("0-0 1-" + "9" * 5000, "out of range"),
        ("0-0 1:1", "'1:1' is not a link"),
        ("0-0 1-", "'1-' is not a link"),
        ("0-0 -1-1", "'-1-1' is not a link"),
        ("NULL ({ }) a ({ 1 })", r"GIZA\+\+"),
    ],
    ids=lambda value: value[:20],
)
def test_when_most_links_fail_the_likely_cause_is_named(job, tmp_path, links, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(job, stem(tmp_path, [("a b", "c d e", links)] * 4), links=True)
    assert str(caught.value).startswith(f"{tmp_path}/c.align:1: ")
    assert "the first of 4 such lines" in caught.value.cause


@pytest.mark.parametrize("short", ["es", "en", "align"])
def test_unequal_line_counts_give_each_count(job, tmp_path, short):
    corpus = stem(tmp_path, [(*pair, "0-0") for pair in PAIRS])
    file = tmp_path / f"c.{short}"
    save(file, lines(file.read_text().splitlines()[1:]))
    with pytest.raises(InputError, match="different numbers of lines") as caught:
        read(job, corpus, links=True)
    for suffix in ("es", "en", "align"):
        assert f"c.{suffix} has {2 if suffix == short else 3}" in caught.value.cause


def test_blank_lines_at_the_end_of_one_file_do_not_count(job, tmp_path):
    corpus = stem(tmp_path, PAIRS)
    save(tmp_path / "c.en", (tmp_path / "c.en").read_text() + "\n\n")
    assert pairs_in(job, corpus) == PAIRS


@pytest.mark.parametrize("form", ON_DISK)
def test_bytes_that_are_not_utf8_give_file_line_and_cause(job, tmp_path, form):
    corpus = form(tmp_path, PAIRS)
    file = files_of(corpus)[-1]
    save(file, file.read_bytes().replace("í".encode(), b"\xed "))
    with pytest.raises(InputError, match=r"(?i)not valid UTF-8|encoding") as caught:
        read(job, corpus)
    assert str(caught.value.path) == str(file)
    assert caught.value.line == {po: 8, mo: None}.get(form, 2)


@every_form
def test_a_corpus_with_no_pair_left_says_how_many_were_read_and_why(job, tmp_path, form):
    corpus = form(tmp_path, [("solo", " "), ("a b c", "d")])
    why = r"2 lines were read and none is left \(1 skipped: .* more than 2 .*1 skipped: .*blank"
    with pytest.raises(InputError, match=why):
        read(job, corpus, max_words=2)


@every_form
def test_an_empty_corpus_is_an_error(job, tmp_path, form):
    with pytest.raises(InputError, match="the corpus is empty"):
        read(job, form(tmp_path, [("", "")] if form is stem else []))


@every_form
def test_long_sentences_are_skipped_at_an_adjustable_limit(job, tmp_path, form, caplog):
    corpus = form(tmp_path, [("a " * 3000, "b"), PAIRS[0]])
    assert read(job, corpus).inputs[0]["skipped"] == {"too-long": 1}
    assert "more than 250 words" in caplog.text and "--max-words" in caplog.text
    assert read(job, corpus, max_words=3000).kept.all()


def test_positions_do_not_overflow_at_the_greatest_limit(job):
    pairs = [("a " * 65_535, "b " * 300, "65534-299"), ("a " * 70_000, "b", "69999-0")]
    links = [pair[2] for pair in pairs_in(job, pairs, links=True, max_words=65_535)]
    assert links == ["65534-299", ""]
    with pytest.raises(ldpt.SettingsError, match="from 1 to 65535"):
        read(job, pairs, max_words=65_536)


@pytest.mark.parametrize("form", LINE_FORMS[:2])
def test_a_line_past_the_limit_is_refused(job, tmp_path, form):
    with pytest.raises(InputError, match=r":2: the line is longer than the limit of 16 MiB"):
        read(job, form(tmp_path, [PAIRS[0], ("a" * (MAX_LINE_BYTES * 3 // 2), "b")]))


@every_form
@pytest.mark.parametrize(
    ("token", "escaped"), [("|", "&#124;"), ("|||", "&#124;" * 3), ("[x]", "&#91;x&#93;")]
)
def test_tokens_that_would_corrupt_a_table_are_refused_or_escaped(
    job, tmp_path, form, token, escaped
):
    corpus = form(tmp_path, [*PAIRS, (f"a {token} b", "c")])
    if form is bars and token == "|||":
        with pytest.raises(InputError, match=r":4: the row has 3 fields separated by \|\|\|"):
            read(job, corpus)
        return
    with pytest.raises(InputError, match="--escape") as caught:
        read(job, corpus)
    assert caught.value.line == line_of(form, 4) and repr(token) in caught.value.cause
    assert pairs_in(job, corpus, escape=True)[3] == (f"a {escaped} b", "c")


ODD_WORDS = ["<s>", "</s>", "<unk>", "NULL", "nan", "null", "NA", '"', "007", "1e5", "true"]


@every_form
def test_words_that_look_like_markers_or_missing_values_stay_words(job, tmp_path, form):
    pairs = [(word, word) for word in ODD_WORDS]
    assert pairs_in(job, form(tmp_path, pairs)) == pairs


def test_such_words_reach_the_store_with_a_warning_where_moses_cannot_hold_them(tmp_path, caplog):
    pairs = [(word, word, "0-0") for word in ODD_WORDS]
    model = ldpt.train(pairs, output=tmp_path / "model", no_lm=True)
    assert sorted(model.phrases.select("source", "target", "links").collect().rows()) == sorted(
        pairs
    )
    for word in ODD_WORDS[:4]:
        assert f"{word} stays a word in the phrase table, but" in caplog.text


@pytest.mark.parametrize("form", ON_DISK)
@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".xz", lzma)])
def test_a_compressed_file_is_read_but_never_in_part(job, tmp_path, form, suffix, module):
    corpus = form(tmp_path, PAIRS)
    for file in files_of(corpus):
        packed = save(file.with_name(file.name + suffix), module.compress(file.read_bytes()))
        file.unlink()
    assert pairs_in(job, corpus) == PAIRS
    save(packed, packed.read_bytes()[:-6])
    with pytest.raises(InputError, match="cut short"):
        read(job, corpus)


@pytest.mark.parametrize("form", [f for f in FORMS[:-2] if f not in LINE_FORMS[:4]])
def test_a_structured_file_that_is_cut_short_is_an_error(job, tmp_path, form):
    corpus = form(tmp_path, PAIRS)
    save(corpus, corpus.read_bytes()[:-5])
    with pytest.raises(InputError) as caught:
        read(job, corpus)
    assert str(caught.value.path) == str(corpus)


@pytest.mark.parametrize("form", [stem, tsv, json_lines, po])
def test_a_pipe_is_refused_at_the_start(job, tmp_path, form):
    corpus = form(tmp_path, PAIRS)
    file = files_of(corpus)[0]
    file.unlink()
    os.mkfifo(file)
    with pytest.raises(InputError, match="this is a pipe"):
        read(job, corpus)


def test_a_missing_file_or_language_is_named(job, tmp_path):
    with pytest.raises(InputError, match=r"c\.tsv: there is no such file"):
        read(job, tmp_path / "c.tsv")
    with pytest.raises(InputError, match=r"c\.fr: no such file"):
        read(job, stem(tmp_path, PAIRS), target="fr")
    with pytest.raises(ldpt.SettingsError, match="add -s and -t"):
        read(job, tmp_path / "c", source=None, target=None)
    with pytest.raises(InputError, match="give their stem"):
        read(job, tmp_path / "c.es")


def test_corpora_of_any_forms_are_joined_under_one_vocabulary(job, tmp_path):
    corpora = [form(tmp_path, [pair]) for form, pair in zip((stem, po, tsv), PAIRS, strict=True)]
    lazy = pl.LazyFrame({"id": [1], "en": ["the end"], "es": ["el fin"]})
    assert pairs_in(job, *corpora, lazy) == [*PAIRS, ("el fin", "the end")]
    assert read(job, *corpora).rows == [range(0, 1), range(1, 2), range(2, 3)]


def test_blocks_of_a_file_keep_their_rows_and_words(job, tmp_path, monkeypatch):
    from ldpt.corpus.line_files import LineFile

    monkeypatch.setattr(LineFile.blocks, "__defaults__", (16,))
    pairs = [(f"w{k} x{k % 3}", f"y{k}", f"{k % 2}-0") for k in range(30)]
    pairs[10:22] = [("", "", "")] * 12
    assert pairs_in(job, stem(tmp_path, pairs), links=True) == pairs
    pairs[27] = ("a", "b", "3-0")
    with pytest.raises(InputError, match=":28: the link 3-0"):
        read(job, stem(tmp_path, pairs), links=True)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("a", "b ||| c", "0-0")], "c.en:1: the token '|||' holds |"),
        ([("a", "b", "0-1")], "c.align:1: the link 0-1 is out of range"),
        ([("", "", "")], "c: the corpus is empty"),
    ],
)
def test_the_command_line_gives_cause_and_fix_and_leaves_nothing(run, tmp_path, pairs, message):
    corpus = stem(tmp_path, pairs)
    result = run("train", corpus, "-s", "es", "-t", "en", "-o", tmp_path / "model", status=1)
    assert message in result.stderr and "\n  " in result.stderr
    assert sorted(tmp_path.iterdir()) == files_of(corpus)
