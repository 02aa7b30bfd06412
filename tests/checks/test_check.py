import gzip
import json
import os
import unicodedata

import pytest
from corpus_files import FORMS, PAIRS, commas, json_lines, lines, save, stem, tsv

import ldpt
from ldpt.runtime.lines import BLOCK_BYTES, read_blocks, read_lines


def found(inputs, **options):
    """Each problem's count and first lines, by its kind."""
    problems = ldpt.check(inputs, source="es", target="en", **options)
    assert problems["cause"].str.len_chars().min() != 0
    return {kind: (n, first) for kind, n, first in problems["kind", "count", "lines"].iter_rows()}


@pytest.mark.parametrize("form", FORMS)
def test_a_clean_corpus_has_no_problem(tmp_path, form):
    assert found(form(tmp_path, PAIRS)) == {}


@pytest.mark.parametrize("form", [stem, tsv, commas, json_lines])
def test_all_problems_of_a_corpus_come_with_counts_and_first_lines(tmp_path, form):
    pairs = [
        ("a", "b", "0-0"),
        ("", "b", ""),
        ("a", "b", "0-1"),
        ("a | b", "b", "0-0"),
        ("[x]", "b", "0-0"),
        ("c", "b", ""),
        ("d", "b", "0=0"),
        ("a " * 251, "b", "0-0"),
        ("a\u2028b", "c", "0-0"),
        ("1\xa0km", "d", "0-0"),
        ("e", "<s>", "0-0"),
        *[(f"BAD{k}", "b", "0-0") for k in range(7)],
        ("f", "b", "4-0"),
    ]
    corpus = form(tmp_path, pairs)
    file = tmp_path / "c.es" if form is stem else corpus
    save(file, file.read_bytes().replace(b"BAD", b"\xf1"))
    assert found(corpus) == {
        "blank": (1, [2]),
        "link-range": (2, [3, 19]),
        "bar": (1, [4]),
        "brackets": (1, [5]),
        "no-links": (1, [6]),
        "malformed-link": (1, [7]),
        "too-long": (1, [8]),
        "line-break": (1, [9]),
        "space": (1, [10]),
        "reserved-word": (1, [11]),
        "encoding": (7, [12, 13, 14, 15, 16]),
    }
    assert not {"bar", "brackets", "reserved-word"} & found(corpus, escape=True).keys()


def test_one_bad_corpus_does_not_hide_the_problems_of_the_next(tmp_path):
    uneven = stem(tmp_path, PAIRS)
    save(tmp_path / "c.en", "one line\n")
    cut = save(tmp_path / "cut.tsv.gz", gzip.compress(b"a\tb\n")[:-3])
    os.mkfifo(tmp_path / "pipe.tsv")
    inputs = [uneven, cut, tmp_path / "pipe.tsv", save(tmp_path / "no.tsv", ""), PAIRS * 2]
    problems = ldpt.check(inputs, source="es", target="en")
    assert problems["kind"].to_list() == ["unreadable"] * 2 + ["line-counts", "empty", "repeats"]


TEXT = [(f"el año {k} de l&apos; agua", f"the year {k} of it &apos;s") for k in range(20)]
OTHER = [(f"{source} más", f"{target} too") for source, target in TEXT]
MISTAKES = {
    "case": [(source.capitalize(), target.capitalize()) for source, target in OTHER],
    "escapes": [tuple(side.replace("&apos;", "'") for side in pair) for pair in OTHER],
    "accents": [(unicodedata.normalize("NFD", source), target) for source, target in OTHER],
    "swapped": [pair[::-1] for pair in OTHER],
    "untokenised": [(f"{source}, hoy?", f"{target}, today?") for source, target in OTHER],
    "overlap": [*OTHER[:2], *TEXT[:3]],
}


@pytest.mark.parametrize("kind", MISTAKES)
def test_a_pair_of_corpora_is_compared(kind):
    expected = (3, [3, 4, 5]) if kind == "overlap" else (1, [])
    assert found([TEXT, MISTAKES[kind]]) == {kind: expected}


def test_the_options_that_the_warnings_name_remove_them():
    assert found([TEXT, MISTAKES["case"]], case="lower") == {}
    assert found([TEXT, MISTAKES["escapes"]], escape=True) == {}
    assert found([MISTAKES["untokenised"]], raw=True) == {}


def test_adapt_warns_before_em_and_works_on_a_tiny_seed_and_a_doubled_mix(
    demo_corpora, tmp_path, run
):
    def pairs(name):
        columns = (read_lines(demo_corpora / f"{name}.{e}") for e in ("es", "en", "align"))
        return list(zip(*columns, strict=True))

    mix = pairs("mix")[:300]
    seed = [(s.capitalize(), t.capitalize(), links) for s, t, links in pairs("seed")[:50]]
    said = run(
        "adapt",
        stem(tmp_path, mix * 2),
        "--in-domain",
        tsv(tmp_path, seed, "seed"),
        "--dev",
        tsv(tmp_path, seed[:7] + pairs("dev")[:20], "dev"),
        "-s",
        "es",
        "-t",
        "en",
        "-o",
        tmp_path / "model",
    ).stderr
    assert said.index("seed.tsv has capitals but") < said.lower().index("iteration")
    assert "this pair is in the training text (the first of 7 such lines)" in said
    assert "fixed discounts" in said
    assert ldpt.load(tmp_path / "model").sentences.collect().height == 600


GOOD = "0.5 0.5 0.5 0.5 ||| 0-0 ||| 2 2 1"
TABLE = [
    f"a ||| x ||| {GOOD} ||| sparse 1 ||| {{{{Key value}}}}",
    f"c ||| x ||| {GOOD}",
    f"b ||| x ||| {GOOD}",
    f"b ||| x ||| {GOOD}",
    "",
    "d ||| x ||| 0 1 1 1 ||| 0-0 ||| 2 2",
    "e ||| x ||| -1 1 1 1 ||| 0-0 ||| 2 2",
    "f ||| x ||| nan 1 1 1",
    "g ||| x ||| 1 1 1",
    "h ||| x ||| 1 1 1 1 ||| 0-1",
    f"i [X] ||| x [X] ||| {GOOD}",
    "j ||| x",
    "k ||| x ||| 1 1 1 1 1",
    f"l ||| x ||| {GOOD}",
]


@pytest.mark.parametrize("block_bytes", [BLOCK_BYTES, 50])
def test_all_problems_of_a_table_come_with_counts_and_first_lines(
    tmp_path, monkeypatch, block_bytes
):
    monkeypatch.setattr(read_blocks, "__defaults__", (block_bytes,))
    table = save(tmp_path / "any-name.gz", gzip.compress("\n".join(TABLE).encode()))
    assert found(table) == {
        "unsorted": (1, [3]),
        "repeats": (1, [4]),
        "blank": (1, [5]),
        "zero": (1, [6]),
        "negative": (1, [7]),
        "score": (1, [8]),
        "score-count": (2, [9, 13]),
        "link-range": (1, [10]),
        "hierarchical": (1, [11]),
        "fields": (1, [12]),
        "no-newline": (1, [14]),
    }


def test_a_table_says_which_steps_need_what_it_lacks(tmp_path):
    table = save(tmp_path / "t", "a ||| b ||| 1 1e-05\n")
    assert found(table).keys() == {"few-scores", "no-links", "no-counts"}
    assert found(save(tmp_path / "corpus", "a ||| b ||| 0-0\n")) == {}


def test_a_binarised_table_is_refused_by_name(tmp_path):
    (cause,) = ldpt.check(save(tmp_path / "t.minphr", b"\0"))["cause"]
    assert "compact phrase table" in cause


def test_an_ini_is_checked_with_the_files_that_it_names(tmp_path):
    save(tmp_path / "phrases", f"a ||| x ||| {GOOD}\n")
    save(tmp_path / "lm", "\\data\\\nngram 1=1\n\\1-grams:\n-1 a\n")
    os.utime(save(tmp_path / "order.minlexr", b""), (0, 0))
    save(tmp_path / "order", "a ||| x ||| 0.5 0.5\n")
    ini = [
        "[feature]",
        "PhraseDictionaryMemory num-features=5 path=phrases",
        f"LexicalReordering num-features=2 path={tmp_path}/order",
        f"KENLM path={tmp_path}/lm",
        "KENLM path=/gone/lm",
        f"PhraseDictionaryCompact path={tmp_path}/phrases",
        "Unheard of=this",
        "[weight]",
        "PhraseDictionaryMemory0= 1 1 1 1",
        "LexicalReordering0= 1 1",
        "KENLM0= 1",
        "Nobody0= 1",
    ]
    assert found(save(tmp_path / "tuned", lines(ini))) == {
        "relative-path": (1, [2]),
        "score-count": (1, [1]),
        "stale": (1, [3]),
        "unreadable": (1, []),
        "missing-file": (1, [5]),
        "no-weights": (1, [5]),
        "binarised": (1, [6]),
        "weights": (1, [9]),
        "stray-weights": (1, [12]),
    }
    (cause,) = ldpt.check(save(tmp_path / "a.ini", "[feature]\nKENLM path=my lm\n"))["cause"]
    assert "'lm' is not of the form key=value" in cause


def test_what_ldpt_writes_passes(demo, run):
    result = run("check", demo / "model", demo / "model/lex.f2e", demo / "model/phrase-table.gz")
    assert not result.stdout and "No problems found" in result.stderr


def test_the_command_fails_for_errors_only(run, tmp_path):
    corpus = tsv(tmp_path, [*PAIRS, *[("", "alone")] * 6, PAIRS[0]])
    result = run("check", corpus)
    assert result.stdout.splitlines() == [
        f"{corpus}:4: warning: skipped: the source is blank [blank]",
        "  6 lines: 4, 5, 6, 7, 8, ...",
    ]
    assert "4 of 10 pairs can be used" in result.stderr
    (problem,) = json.loads(run("check", tsv(tmp_path, [("|", "a")]), "--json", status=1).stdout)
    assert (problem["severity"], problem["kind"], problem["lines"]) == ("error", "bar", [1])


@pytest.mark.parametrize(
    "line", ["JointModel path=gone", "BilingualMixture exports=gone,gone shares=0.5,0.5"]
)
def test_any_joint_model_needs_its_files_and_word_alignments(tmp_path, line):
    (tmp_path / "table").write_text("a ||| x ||| 1\n")
    (ini := tmp_path / "moses.ini").write_text(
        f"[feature]\nPhraseDictionaryMemory num-features=1 path={tmp_path}/table\n{line}\n"
    )
    errors = ldpt.check(ini).filter(severity="error")
    assert set(errors["kind"]) == {"no-alignments", "missing-file"}
