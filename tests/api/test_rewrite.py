from pathlib import Path

import numpy as np
import polars as pl
import pytest
from moses_text import fields, numbers, text

import ldpt
from ldpt.moses.ini import Ini
from ldpt.runtime.files import checksum
from ldpt.tables.merge import ranges

LANGUAGES = {"source": "es", "target": "en"}
PAIR = ["source", "target"]
SHARES = ["p_f_given_e", "p_e_given_f"]
REORDERING = "reordering-table.wbe-msd-bidirectional-fe.gz"
INI = """\
# my system
[feature]
PhraseDictionaryMemory name=T  num-features={scores} path=pt   # tuned in May
LexicalReordering name=R num-features=6 type=wbe-msd-bidirectional-fe-allff path=rt
KENLM name=LM factor=0 path=/gone/lm.gz order=5
[weight]
T= {weights}
R= 0.1 0.2 0.3 0.4 0.5 0.60
"""
LEGACY = (
    """\
[ttable-file]
0 0 0 4 pt
[distortion-file]
0-0 wbe-msd-bidirectional-fe-allff 6 rt
[weight-t]
0.20
0.20
0.20
0.20
[weight-d]
"""
    + "0.3\n" * 7
)


@pytest.fixture(scope="module")
def corpora(demo_corpora, tmp_path_factory):
    """The start of each of the demo's corpora."""
    folder = tmp_path_factory.mktemp("corpora")
    for name, lines in (("mix", 1000), ("seed", 100), ("dev", 50), ("test", 100)):
        for file in demo_corpora.glob(f"{name}.*"):
            (folder / file.name).write_text("".join(file.read_text().splitlines(True)[:lines]))
    return folder


@pytest.fixture(scope="module")
def train(corpora, tmp_path_factory):
    def model(name, **settings):
        output = tmp_path_factory.mktemp(name)
        return ldpt.train(corpora / name, output=output, no_lm=True, **LANGUAGES, **settings)

    return model


@pytest.fixture(scope="module")
def old(train):
    return train("mix")


@pytest.fixture(scope="module")
def bits(train):
    """The cross-entropy of the test pairs that the old table has."""
    asked = train("test").phrases.select(*PAIR, n="count_fe")

    def measure(model, old):
        found = asked.join(old.phrases, PAIR, "semi").join(model.phrases, PAIR)
        mean = -pl.mean_horizontal(pl.col(SHARES).log(2)).dot("n") / pl.sum("n")
        return found.select(mean).collect().item()

    return measure


@pytest.fixture
def rewrite(corpora, tmp_path, monkeypatch):
    monkeypatch.setattr(ranges, "RANGE_ROWS", 20_000)

    def rewritten(system, name="new", **settings):
        settings = {"in_domain": corpora / "seed", "smoothing": "none", **LANGUAGES} | settings
        settings.setdefault("tables_only", settings.get("scores") != "add")
        return ldpt.rewrite(system, output=tmp_path / name, no_tune=True, no_osm=True, **settings)

    return rewritten


@pytest.fixture
def system(old, tmp_path):
    """The old model as a user's own system, with each line's fields changed by a function."""

    def write(change=lambda row: row, ini=INI):
        folder = tmp_path / "system"
        folder.mkdir()
        rows = [row for row in map(change, fields(old.path / "phrase-table.gz")) if row]
        (folder / "pt").write_text("".join(" ||| ".join(row).strip() + "\n" for row in rows))
        (folder / "rt").write_text(text(old.path / REORDERING))
        scores = len(rows[0][2].split())
        (folder / "moses.ini").write_text(ini.format(scores=scores, weights="0.20 " * scores))
        return folder / "moses.ini"

    return write


def test_without_the_corpus_it_beats_instance_weighting(
    old, train, rewrite, bits, corpora, tmp_path
):
    new = rewrite(old, dev=corpora / "dev")
    weighted = ldpt.combine(
        [train("seed"), old],
        output=tmp_path / "w",
        method="instance-weighting",
        dev=corpora / "dev",
    )
    assert bits(new, old) < bits(weighted, old) < bits(old, old)
    phrases = new.phrases.collect()
    for share, side in zip(SHARES, PAIR[::-1], strict=True):
        np.testing.assert_allclose(phrases.group_by(side).agg(pl.sum(share))[share], 1, 1e-4)
    assert phrases["relevance"].is_between(1e-4, 1).all()
    kept = phrases.filter(pl.col("base_count_fe") > 0)
    assert kept["base_p_e_given_f"].equals(old.phrases.collect()["p_e_given_f"])
    assert len(phrases) - len(kept) == new.manifest.summary["added"] > 0
    assert new.reordering.select(PAIR).collect().equals(phrases.select(PAIR))
    ldpt.report(new, output=tmp_path / "report.html")
    ldpt.export(new, output=tmp_path / "export", format=["glossary", "marian"])


@pytest.mark.parametrize("smoothing", ["discount", "kneser-ney"])
def test_with_the_corpus_it_gives_what_adapt_gives(old, rewrite, corpora, tmp_path, smoothing):
    given = {"in_domain": corpora / "seed", "dev": corpora / "dev", "smoothing": smoothing}
    new = rewrite(old, corpus=corpora / "mix", tables_only=False, **given)
    adapted = ldpt.adapt(corpora / "mix", output=tmp_path / "a", no_lm=True, **LANGUAGES, **given)
    for frame, columns in (
        ("phrases", pl.col(*SHARES, "count_e", "count_f", "count_fe", "relevance")),
        ("phrases", pl.col("seed_p_e_given_f", "in_seed", "reliability")),
        ("reordering", pl.col("^(backward|forward)_.*$")),
        ("sentences", pl.col("weight")),
    ):
        both = (getattr(m, frame).select(columns).collect().to_numpy() for m in (new, adapted))
        np.testing.assert_allclose(*both, 5e-3)
    ours, theirs = (m.phrases.select("lex_e_given_f").collect() for m in (new, adapted))
    assert np.isclose(ours, theirs, 1e-2, 0).mean() > 0.98  # some pairs get other links
    assert new.manifest.summary["recounted"] == 1


def test_all_that_is_not_rewritten_stays_verbatim(system, corpora, tmp_path, run):
    extras = ["pp_a 1", "{{Counts 1 2 3}}"]
    ini = system(lambda row: [*row[:2], row[2] + " 2.718", *row[3:5], *extras])
    before = {file: checksum(file) for file in ini.parent.iterdir()}
    said = run(
        "rewrite",
        ini,
        "--in-domain",
        corpora / "seed",
        "-s",
        "es",
        "-t",
        "en",
        "--no-add-seed",
        "--tables-only",
        "-o",
        tmp_path / "new",
    ).output
    assert text(tmp_path / "new/moses.ini") == text(ini).replace(
        "path=pt", f"path={tmp_path}/new/phrase-table.gz"
    ).replace("path=rt", f"path={tmp_path}/new/{REORDERING}")
    new, old = fields(tmp_path / "new/phrase-table.gz"), fields(ini.parent / "pt")
    assert [row[:2] + row[3:4] + row[5:] for row in new] == [r[:2] + r[3:4] + extras for r in old]
    assert all(row[2].endswith(" 2.718") for row in new)
    assert numbers(tmp_path / "new" / REORDERING).keys() == numbers(ini.parent / "rt").keys()
    assert "Not adapted: score_5" in said
    assert "need retuning" in said
    assert before == {file: checksum(file) for file in ini.parent.iterdir()}


@pytest.mark.parametrize("form", [INI, LEGACY], ids=["features", "legacy"])
def test_added_scores_stand_beside_the_old_ones(system, rewrite, form):
    ini = system(ini=form)
    new = rewrite(ini, scores="add")
    scores, before = numbers(new.path / "phrase-table.gz"), numbers(ini.parent / "pt")
    assert all(scores[pair][:4] == values for pair, values in before.items())
    assert all(len(values) == 8 and min(values) > 0 for values in scores.values())
    written = ldpt.moses.system.find_system(new.path / "moses.ini")
    assert [len(table.scores) for table in written.tables] == [8, 6, 6]
    assert written.ini.weights[written.tables[0].feature.name] == (0.1,) * 8
    assert numbers(written.tables[1].path).items() >= numbers(ini.parent / "rt").items()


@pytest.mark.parametrize(
    ("change", "corpus", "method"),
    [
        (lambda row: row[:3], None, "interpolation"),
        (lambda row: [*row[:2], row[2] + " 2.718", row[3]], None, "interpolation"),
        (lambda row: row[:4], "mix", "sentences"),
        (lambda row: [*row[:3], "", row[4].rpartition(" ")[0]], None, "words"),
        (lambda row: [*row[:2], " ".join(row[2].split()[::2]), *row[3:]], None, "words"),
    ],
    ids=["three-fields", "five-scores", "counts-from-corpus", "two-counts", "two-scores"],
)
def test_poorer_tables_are_adapted_too(system, old, rewrite, bits, corpora, change, corpus, method):
    ini = system(change)
    new = rewrite(ini, corpus=corpus and corpora / corpus)
    assert new.manifest.summary["method"] == method
    assert bits(new, old) < bits(old, old)
    first, rows = fields(ini.parent / "pt")[0], fields(new.path / "phrase-table.gz")
    assert {len(row[2].split()) for row in rows} == {len(first[2].split())}
    assert {len(row) for row in rows} == {len(first)}
    assert min(float(score) for row in rows for score in row[2].split()) > 0
    if method != "interpolation":
        counts = (
            m.phrases.select(pl.sum(c)).collect().item()
            for m, c in ((new, "base_count_fe"), (old, "count_fe"))
        )
        assert next(counts) == pytest.approx(next(counts), 1e-4)


def test_a_tables_own_smoothing_stays_unless_another_is_asked_for(train, old, rewrite):
    smoothed = train("mix", smoothing="discount")
    kept, asked = rewrite(smoothed, "kept"), rewrite(old, "asked", smoothing="discount")
    replaced = rewrite(smoothed, "replaced", smoothing="discount")
    kept, asked, replaced = (m.phrases.collect() for m in (kept, asked, replaced))
    assert replaced.select(SHARES).equals(asked.select(SHARES))
    np.testing.assert_allclose(kept.select(SHARES), asked.select(SHARES), 0.1)


def test_pruned_entries_keep_their_share(system, rewrite):
    new = rewrite(system(lambda row: row if float(row[2].split()[2]) > 0.1 else None))
    sums = (
        new.phrases.group_by("source")
        .agg(
            pl.sum("p_e_given_f", "base_p_e_given_f"),
            untouched=(pl.col("relevance") < 1).all()
            & (
                (pl.col("count_fe") / pl.col("relevance") - pl.col("base_count_fe")).abs() < 0.5
            ).all(),
        )
        .filter("untouched", pl.col("base_p_e_given_f") < 0.99)
        .collect()
    )
    assert len(sums) > 2
    np.testing.assert_allclose(sums["p_e_given_f"], sums["base_p_e_given_f"], 1e-4)


def test_a_seed_that_does_not_fit_the_table_is_pointed_out(old, rewrite, corpora, caplog):
    pairs = zip(
        *(text(corpora / f"seed.{side}").splitlines() for side in ("en", "es")), strict=True
    )
    rewrite(old, in_domain=[(f, e, "0-0") for f, e in pairs])
    assert "the sides seem swapped" in caplog.text


def test_a_seed_of_one_pair_is_added_uncalibrated(rewrite, tmp_path, caplog):
    (tmp_path / "table").write_text("a ||| x ||| 1 1 1 1 ||| 0-0 ||| 1 1 1\n")
    new = rewrite(tmp_path / "table", in_domain=[("a", "y", "0-0")])
    scores = numbers(new.path / "phrase-table.gz")
    assert scores["a", "y"][2] > 0.5 > scores["a", "x"][2]
    assert "could not be calibrated" in caplog.text


@pytest.mark.parametrize(
    ("old_text", "new_text", "message"),
    [
        ("path=pt", "path=pt input-factor=1", "moses.ini:3: T is a factored table"),
        ("T= ", "T= 1 ", "moses.ini:7: T has 4 scores but 5 weights"),
        ("path=pt", "path=gone", "moses.ini:3: gone does not exist"),
    ],
)
def test_what_cannot_be_rewritten_is_explained(system, rewrite, old_text, new_text, message):
    with pytest.raises(ldpt.InputError, match=message):
        rewrite(system(ini=INI.replace(old_text, new_text)))


def test_weights_are_fitted_for_tables_without_reordering(
    system, old, train, rewrite, bits, corpora, tmp_path
):
    table = system(lambda row: row[:3]).with_name("pt")
    assert bits(rewrite(table), old) < bits(old, old)
    tables = [model.path / "phrase-table.gz" for model in (train("seed"), old)]
    for method in ("linear", "instance-weighting"):
        mixed = ldpt.combine(
            tables, output=tmp_path / method, method=method, dev=corpora / "dev", **LANGUAGES
        )
        found = mixed.manifest.summary
        assert found["cross_entropy_after"] < found["cross_entropy_before"]


SEVERAL = """\
[mapping]
0 T 0
1 T 1
2 T 2
[feature]
PhraseDictionaryMemory name=T num-features=4 path={small}/phrase-table.gz
PhraseDictionaryMemory name=U num-features=4 path={old}/phrase-table.gz
PhraseDictionaryMemory name=Tags num-features=4 path=small input-factor=1
LexicalReordering name=R num-features=6 type={wbe}-allff path={old}/reordering-table.{wbe}.gz
LexicalReordering name=H num-features=8 type={hier}-allff path={other}/reordering-table.{hier}.gz
OpSequenceModel name=OSM num-features=5 path=small
BilingualNPLM name=NN order=5 source_window=4 path=small source_vocab=small target_vocab=small
KENLM name=LM path=small order=5
WordPenalty
[weight]
T= 0.2 0.2 0.2 0.2
U= 0.1 0.1 0.1 0.1
R= 1 1 1 1 1 1
H= 2 2 2 2 2 2 2 2
"""


@pytest.mark.parametrize(("corpus", "scores"), [(None, "add"), ("mix", "replace")])
def test_each_table_of_a_system_is_rewritten_as_it_would_be_alone(
    old, train, rewrite, corpora, tmp_path, corpus, scores
):
    wbe, hier = "wbe-msd-bidirectional-fe", "hier-mslr-bidirectional-fe"
    small, other = train("dev").path, train("mix", reordering=hier).path
    (tmp_path / "small").write_text("a ||| x ||| 1 1 1 1\n")
    ini = tmp_path / "moses.ini"
    ini.write_text(SEVERAL.format(small=small, old=old.path, other=other, wbe=wbe, hier=hier))
    given = {"corpus": corpus and corpora / corpus, "scores": scores, "max_phrase_length": 3}
    new = rewrite(ini, **given)

    tables = [other / "phrase-table.gz", other / f"reordering-table.{hier}.gz"]
    alone = rewrite(tables, "alone", **given).path
    assert text(new.path / "phrase-table-2.gz") == text(alone / "phrase-table.gz")
    assert text(new.path / f"reordering-table-2.{hier}.gz") == text(alone / tables[1].name)
    assert numbers(new.path / REORDERING).keys() == numbers(alone / "phrase-table.gz").keys()
    assert numbers(new.path / "phrase-table.gz") != numbers(small / "phrase-table.gz")

    written = ldpt.moses.system.find_system(new.path / "moses.ini")
    files = {table.path for table in written.tables if table.feature.name != "Tags"}
    assert files == {new.path / table.file for table in new.manifest.tables}
    assert len(files) == {"add": 6, "replace": 4}[scores]
    assert sum(written.ini.weights["U"]) == pytest.approx(0.4)
    left = [part for part in new.manifest.summary["not_adapted"] if not part.startswith("in ")]
    assert [part.partition(":")[0] for part in left] == ["Tags", "OSM", "NN", "LM"]
    assert left[1:3] == ["OSM: an operation sequence model", "NN: a neural joint model"]


def test_every_word_of_an_added_pair_has_a_class(rewrite, corpora, tmp_path):
    best = ldpt.adapt(
        corpora / "dev",
        in_domain=corpora / "test",
        output=tmp_path / "best",
        preset="best",
        **LANGUAGES,
    )
    new = rewrite(best.path, in_domain=corpora / "mix")
    (classes,) = Ini.read(new.path / "moses.ini").of_type("Generation")
    before, after = text(best.path / "classes.gz"), text(Path(classes.option("path")))
    assert after.startswith(before) and after != before
    listed = [line.split()[0] for line in after.splitlines()]
    words = new.phrases.select(pl.col("target").str.split(" ").explode()).collect()["target"]
    assert len(set(listed)) == len(listed) and set(words) <= set(listed)
    advised = [part for part in new.manifest.summary["not_adapted"] if "--add-lm" in part]
    models = Ini.read(new.path / "moses.ini").of_type("KENLM")
    of_words = [lm.name for lm in models if lm.options.get("factor", "0") == "0"]
    assert [part.partition(":")[0] for part in advised] == of_words != [lm.name for lm in models]


def test_a_mixture_of_joint_models_is_named_and_still_found(old, rewrite, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    (ini := tmp_path / "moses.ini").write_text(
        f"[feature]\nPhraseDictionaryMemory num-features=4 path={old.path}/phrase-table.gz\n"
        "BilingualMixture name=M exports=a,b shares=0.5,0.5\n"
    )
    new = rewrite(ini)
    assert "M: a mixture of neural joint models" in new.manifest.summary["not_adapted"]
    exports = Ini.read(new.path / "moses.ini").feature("M").option("exports")
    assert exports == f"{tmp_path}/a,{tmp_path}/b"
