from contextlib import nullcontext

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from moses_text import assert_same_table, numbers, text

import ldpt
from ldpt.tables.merge import ranges
from ldpt.tables.merge.union import PairUnion

REORDERING = "reordering-table.wbe-msd-bidirectional-fe.gz"
LANGUAGES = {"source": "es", "target": "en"}


@pytest.fixture(scope="module")
def halves(golden, tmp_path_factory):
    folder = tmp_path_factory.mktemp("halves")
    return [ldpt.import_(golden / "combine" / n, output=folder / n) for n in ("help", "mix")]


@pytest.fixture(scope="module")
def trained(demo_corpora, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    return [
        ldpt.train(demo_corpora / name, output=folder / name, no_lm=True, **LANGUAGES)
        for name in ("seed", "mix")
    ]


@pytest.fixture(autouse=True)
def several_ranges(monkeypatch):
    monkeypatch.setattr(ranges, "RANGE_ROWS", 20_000)


def tables(folder, *texts):
    for number, lines in enumerate(texts):
        (folder / f"table{number}").write_text(lines)
    return [folder / f"table{number}" for number in range(len(texts))]


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("interp", {"weights": [0.7, 0.3], "missing": 1e-6}),
        ("tmcombine-linear", {"weights": [0.7, 0.3]}),
        ("tmcombine-linear-normalized", {"weights": [7, 3], "normalise": True}),
        ("tmcombine-counts", {"method": "instance-weighting", "weights": [1, 0.25]}),
    ],
)
def test_weighted_combinations_match_the_tools_of_moses(golden, halves, tmp_path, file, settings):
    model = ldpt.combine(halves, output=tmp_path / "model", **settings)
    assert_same_table(model.path / "phrase-table.gz", golden / f"combine/{file}.xz")


@pytest.mark.parametrize("method", ["fill-up", "back-off"])
def test_fill_up_and_back_off_match_moses_byte_for_byte(golden, tmp_path, run, method):
    folder = golden / "combine"
    run("combine", folder / "help", folder / "mix", "--method", method, "-o", tmp_path / "m")
    assert text(tmp_path / "m/phrase-table.gz") == text(folder / f"{method.replace('-', '')}.xz")
    assert text(tmp_path / "m" / REORDERING) == text(folder / "reordering-backoff.xz")


@pytest.mark.parametrize("smoothing", ["none", "discount", "good-turing", "kneser-ney"])
def test_equal_instance_weights_give_the_concatenation(demo_corpora, trained, tmp_path, smoothing):
    corpora = [demo_corpora / "seed", demo_corpora / "mix"]
    whole = ldpt.train(corpora, output=tmp_path / "w", no_lm=True, smoothing=smoothing, **LANGUAGES)
    model = ldpt.combine(
        trained, output=tmp_path / "m", method="instance-weighting", smoothing=smoothing
    )
    shares = pl.col("p_f_given_e", "p_e_given_f", "count_e", "count_f", "count_fe")
    for frames in (
        [m.phrases.select(shares) for m in (model, whole)],
        [m.reordering.drop("source", "target") for m in (model, whole)],
    ):
        np.testing.assert_allclose(*(frame.collect().to_numpy() for frame in frames), 1e-3)
    ours, theirs = (m.lexicon.collect() for m in (model, whole))
    assert (
        ours.select("source", "target", "count")
        .sort(pl.all())
        .equals(theirs.select("source", "target", "count").sort(pl.all()))
    )


@pytest.mark.parametrize("method", ["linear", "instance-weighting"])
def test_weights_fitted_per_score_lower_the_cross_entropy(demo_corpora, trained, tmp_path, method):
    model = ldpt.combine(trained, output=tmp_path / "m", method=method, dev=demo_corpora / "dev")
    summary = model.manifest.summary
    assert summary["weights"]["p_e_given_f"] != summary["weights"]["p_f_given_e"]
    assert summary["cross_entropy_after"] < summary["cross_entropy_before"]
    dev = ldpt.train(demo_corpora / "dev", output=tmp_path / "dev", no_lm=True, **LANGUAGES)
    asked = dev.phrases.select("source", "target", n="count_fe")
    bits = -(pl.col("p_e_given_f").log(2) + pl.col("p_f_given_e").log(2)) / 2
    measured = asked.join(model.phrases, ["source", "target"]).select(bits.dot("n") / pl.sum("n"))
    assert measured.collect().item() == pytest.approx(summary["cross_entropy_after"], abs=1e-4)


def test_three_tables_keep_their_extra_scores_and_fields(tmp_path):
    three = tables(
        tmp_path,
        "a ||| x ||| 1 1 1 1 2.718 ||| 0-0 ||| 1 1 1 ||| s 1 |||\n",
        "a ||| y ||| 1 1 0.5 1 2.718 ||| 0-0 ||| 1 2 1 ||| |||\n",
        "a ||| y ||| 1 1 1 1 2.718 ||| 0-0 ||| 1 1 1\n"
        "b ||| y ||| 1 1 1 1 2.718 ||| 0-0 ||| 1 1 1\n",
    )
    filled = ldpt.combine(three, output=tmp_path / "filled", method="fill-up")
    assert text(filled.path / "phrase-table.gz").splitlines() == [
        "a ||| x ||| 1 1 1 1 2.718 1 1 ||| 0-0 ||| 1 1 1 ||| s 1 |||",
        "a ||| y ||| 1 1 0.5 1 2.718 2.718 1 ||| 0-0 ||| 1 2 1 ||| |||",
        "b ||| y ||| 1 1 1 1 2.718 1 2.718 ||| 0-0 ||| 1 1 1",
    ]
    assert "num-features=7" in text(filled.path / "moses.ini")
    weights = [[1, 1, 2], [1, 2, 2], [2, 2, 1], [8, 1, 1]]
    mixed = ldpt.combine(three, output=tmp_path / "mixed", weights=weights)
    assert numbers(mixed.path / "phrase-table.gz")["a", "y"] == [0.75, 0.8, 0.4, 0.2, 2.718]


def test_reordering_tables_alone_are_interpolated(tmp_path):
    files = [tmp_path / f"{name}.msd-backward-fe" for name in "ab"]
    files[0].write_text("a ||| x ||| 0.6 0.2 0.2\nb ||| x ||| 0.2 0.2 0.6\n")
    files[1].write_text("a ||| x ||| 0.2 0.6 0.2\n")
    model = ldpt.combine(files, output=tmp_path / "model", weights=[3, 1])
    assert text(model.path / "reordering-table.wbe-msd-backward-fe.gz") == (
        "a ||| x ||| 0.5 0.3 0.2\nb ||| x ||| 0.2 0.2 0.6\n"
    )


@pytest.mark.parametrize(
    ("second", "options", "status", "message"),
    [
        ("1 1 1 1", ["--weights", "1"], 2, "needs 2 numbers"),
        ("1 1 1 1", ["--weights", "1,0"], 2, "must be from"),
        ("1 1 1 1", ["--weights", "1,nan"], 2, "must be from"),
        ("1 1 1 1", ["--weights", "1,1", "--method", "fill-up"], 2, "has no weights"),
        ("1 1 1 1", ["--method", "instance-weighting"], 1, "need a phrase table with counts"),
        ("1 1", [], 1, "table1: it has the scores"),
        ("1 x 1 1", [], 1, "table1:1: a score is not a finite number"),
    ],
)
def test_what_cannot_be_combined_is_explained(tmp_path, run, second, options, status, message):
    both = tables(tmp_path, "a ||| x ||| 1 1 1 1\n", f"a ||| x ||| {second}\n")
    assert message in run("combine", *both, *options, "-o", tmp_path / "m", status=status).output
    assert not (tmp_path / "m").exists()


_PHRASE = st.sampled_from(["a", "a b", "a é", "é", "!"])


@given(st.lists(st.lists(st.tuples(_PHRASE, _PHRASE), max_size=12), min_size=1, max_size=4))
def test_a_union_has_each_pair_once_from_the_first_frame_that_has_it(lists):
    def order(pair):
        return f"{pair[0]} ||| {pair[1]} ||| ".encode()

    schema = {"source": pl.String, "target": pl.String}
    frames = [
        pl.DataFrame(sorted(pairs, key=order), schema, orient="row").with_columns(origin=k)
        for k, pairs in enumerate(lists)
    ]
    union, wanted = PairUnion(frames), sorted({pair for own in lists for pair in own}, key=order)
    assert union.pairs.rows() == wanted
    assert union.has.tolist() == [[pair in own for pair in wanted] for own in lists]
    assert union.first("origin")["origin"].to_list() == union.has.argmax(axis=0).tolist()
    assert union.by_source(np.add, np.ones(len(union))).tolist() == [
        sum(other == source for other, _ in wanted) for source, _ in wanted
    ]


@pytest.mark.parametrize(
    ("first", "second", "refusal"),
    [
        ({}, {"target": "fr"}, "es into fr, but .* has es into en"),
        ({"target": "zh-CN"}, {"target": "zh-TW"}, "zh-TW, but .* zh-CN"),
        ({"raw": True}, {"raw": True, "case": "keep"}, "--case keep .* --case lower"),
        ({}, {"source": "src", "target": "tgt"}, None),
        ({"raw": True}, {"raw": True, "target": "en-GB"}, None),
    ],
)
def test_models_of_other_languages_or_tokens_are_refused(tmp_path, first, second, refusal):
    pairs, languages = [("la pista", "the track", "0-0 1-1")], {"source": "es", "target": "en"}
    models = [
        ldpt.train(pairs, output=tmp_path / str(k), **languages | settings)
        for k, settings in enumerate((first, second))
    ]
    with pytest.raises(ldpt.InputError, match=refusal) if refusal else nullcontext():
        ldpt.combine(models, output=tmp_path / "both")
