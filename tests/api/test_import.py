"""Import and export, which are tested together: each undoes the other."""

import gzip
import random
from functools import partial

import pytest
from moses_text import assert_same_table, text

import ldpt
from ldpt.runtime.lines import read_blocks
from ldpt.tables import buckets
from ldpt.tables.merge import ranges
from ldpt.tables.text import importing, parsing

PHRASES = """\
a b ||| x y ||| 0.5 0.25 1 1.5e-05 ||| 0-0 1-1 ||| 2 1 1 ||| |||
a ||| x y ||| 0.5 0.25 0.25 0.1 ||| 0-0 ||| 2 4 1 ||| |||
a ||| x ||| 1 1 0.75 0.666667 ||| 0-0 ||| 3 4 3 ||| |||
a é ||| z ||| 1 1 1 1 ||| 1-0 ||| 1.23457e+06 1 1 ||| |||
"""
REORDERING = "".join(
    " ||| ".join([*line.split(" ||| ")[:2], "0.6 0.2 0.2 0.6 0.2 0.2\n"])
    for line in PHRASES.splitlines()
)
REORDERING_FILE = "reordering-table.wbe-msd-bidirectional-fe.gz"
INI = """\
# mine
[feature]
PhraseDictionaryMemory  num-features=4 path=tables/pt   # comment
LexicalReordering num-features=6 type=wbe-msd-bidirectional-fe-allff path=tables/rt
Strange name=S x=1
[weight]
PhraseDictionaryMemory0= 0.10 0.2 0.3 0.4
"""


@pytest.fixture
def system(tmp_path):
    (tmp_path / "old/tables").mkdir(parents=True)
    (tmp_path / "old/tables/pt").write_text(PHRASES)
    (tmp_path / "old/tables/rt.gz").write_bytes(gzip.compress(REORDERING.encode()))
    (tmp_path / "old/moses.ini").write_text(INI)
    return tmp_path / "old/moses.ini"


def round_trip(tmp_path, given, **options):
    model = ldpt.import_(given, output=tmp_path / "model", force=True)
    return ldpt.export(model, output=tmp_path / "export", force=True, **options)


def test_every_golden_table_comes_back_byte_for_byte(golden, tmp_path):
    files = [*golden.glob("**/*-table*"), *golden.glob("**/lex.*"), *golden.glob("combine/*.xz")]
    for file in files:
        folder = round_trip(tmp_path, file)
        (written,) = [*folder.glob("*.gz"), *folder.glob("lex.*")]
        if file.name in ("interp.xz", "tmcombine-counts.xz"):  # Perl's and Python's number formats
            assert_same_table(written, file, rel=2**-23)
        else:
            assert text(written) == text(file), file
    assert len(files) > 20


@pytest.mark.parametrize(
    "line",
    [
        "a ||| b ||| 0.5 1",
        "a ||| b ||| 0.3 ||| |||",
        "a ||| b ||| 0.5 0 1 1 2.718 ||| ||| 5 5",
        "a ||| b ||| 0.5 1 1 1 ||| ||| 5 5 1 ||| |||",
        "a ||| b ||| 0.5 1 1 1 1 2.718 ||| 0-0 ||| 5 5 1 ||| pp_a~b 1 ||| {{Counts 1 2 3}}",
        'NULL nan ||| null " ||| 0.5 1 1 1 ||| 0-0 ',
    ],
)
def test_every_form_of_table_comes_back(tmp_path, line):
    (tmp_path / "table").write_text(line)
    assert text(round_trip(tmp_path, tmp_path / "table") / "phrase-table.gz") == line + "\n"


def test_two_scores_are_named_by_their_sums(tmp_path):
    for scores, names in [
        (("0.9 0.75", "0.9 0.25"), ["p_f_given_e", "p_e_given_f"]),
        (("0.75 0.1", "0.25 0.1"), ["p_e_given_f", "lex_e_given_f"]),
    ]:
        (tmp_path / "table").write_text("a ||| x ||| {}\na ||| y ||| {}\n".format(*scores))
        model = ldpt.import_(tmp_path / "table", output=tmp_path / "model", force=True)
        assert model.phrases.collect_schema().names()[2:4] == names


@pytest.mark.parametrize("most_files", [1, 256])
def test_an_unsorted_table_is_sorted_in_pieces(tmp_path, monkeypatch, caplog, most_files):
    monkeypatch.setattr(buckets, "MOST_FILES", most_files)
    monkeypatch.setattr(importing, "_BLOCKS_PER_RUN", 2)
    monkeypatch.setattr(parsing, "read_blocks", partial(read_blocks, size=2_000))
    monkeypatch.setattr(importing, "_SORTED_ROWS", 200)
    monkeypatch.setattr(importing, "_SAMPLE_STEP", 20)
    rng = random.Random(1)
    phrase = lambda: " ".join(rng.choices(["a", "ab", "é", "~", "!"], k=rng.randint(1, 3)))  # noqa: E731
    lines = sorted({f"{phrase()} ||| {phrase()} ||| 1 1 1 1\n" for _ in range(1_000)})
    (tmp_path / "table").write_text("".join(rng.sample(lines, len(lines))))
    assert text(round_trip(tmp_path, tmp_path / "table") / "phrase-table.gz") == "".join(lines)
    assert text(tmp_path / "model/phrase-table.gz") == "".join(lines)
    assert len(list((tmp_path / "model/store/phrases").iterdir())) > 3
    assert "not in byte order" in caplog.text


def test_word_tables_are_joined_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "_WORD_ROWS", 2)
    monkeypatch.setattr(importing, "_SAMPLE_STEP", 1)
    files = {
        "lex.f2e": "NULL a 0.2500000\nx a 0.7500000\nx b 1.0000000\ny é 1.0000000\n",
        "lex.e2f": "a x 0.7500000\nb x 0.2500000\n",
        "lex.counts.f2e": "NULL a 1.5 20000001\n",
    }
    for name, lines in files.items():
        (tmp_path / name).write_text(lines)
    folder = round_trip(tmp_path, [tmp_path / name for name in files])
    assert {file.name: text(file) for file in folder.glob("lex.*")} == files
    assert len(ldpt.load(tmp_path / "model").lexicon.collect()) == 4


def test_an_ini_changes_only_in_its_paths(system, tmp_path):
    folder = round_trip(tmp_path, system)
    assert text(tmp_path / "model/phrase-table.gz") == PHRASES
    expected = INI.replace("tables/pt", "phrase-table.gz")
    assert text(folder / "moses.ini") == expected.replace("tables/rt", REORDERING_FILE)
    assert (text(folder / "phrase-table.gz"), text(folder / REORDERING_FILE)) == (
        PHRASES,
        REORDERING,
    )


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"top": 1}, [0, 2, 3]),
        ({"min_probability": 0.75}, [0, 2, 3]),
        ({"min_probability": 0.8}, [0, 3]),
        ({"filter": "b a\né\ta  b\n"}, [0, 1, 2]),
        ({"filter": "a\né", "top": 1}, [2]),
    ],
)
def test_filtering_and_pruning_keep_the_same_pairs_of_both_tables(
    system, tmp_path, monkeypatch, options, kept
):
    monkeypatch.setattr(ranges, "RANGE_ROWS", 2)
    monkeypatch.setattr(ranges, "_STRIDE", 1)
    if "filter" in options:
        (tmp_path / "input").write_text(options["filter"])
        options = options | {"filter": tmp_path / "input"}
    folder = round_trip(tmp_path, system, **options)
    for file, whole in (("phrase-table.gz", PHRASES), (REORDERING_FILE, REORDERING)):
        assert text(folder / file).splitlines() == [whole.splitlines()[k] for k in kept]


def test_a_malformed_line_leaves_no_model(system, tmp_path, run):
    (system.parent / "tables/pt").write_text(PHRASES + "b ||| y ||| 1 1 1\n")
    message = run("import", system, "-o", tmp_path / "model", status=1).output
    assert "pt:5: the line does not have 4 scores" in message
    assert [path.name for path in tmp_path.iterdir()] == ["old"]


def test_an_empty_word_table_is_refused(tmp_path, run):
    (tmp_path / "LEX.F2E").write_text("\n")
    assert "is empty" in run("import", tmp_path / "LEX.F2E", "-o", tmp_path / "m", status=1).output


def test_a_binarised_system_is_refused_by_name(system, tmp_path, run):
    system.write_text(INI.replace("Memory ", "Compact "))
    message = run("import", system, "-o", tmp_path / "model", status=1).output
    assert "moses.ini:3: PhraseDictionaryCompact is a binarised" in message


def test_no_input_is_replaced(system, tmp_path, run):
    model = ldpt.import_(system, output=tmp_path / "model").path
    for arguments in (("import", model, "-o", model), ("export", model, "-o", model)):
        assert "would destroy" in run(*arguments, "--force", status=1).output
    assert "not written by" in run("export", model, "-o", system.parent, "--force", status=1).output
