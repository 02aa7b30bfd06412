"""`ldpt adapt` on the demo's mix, in which 250 pairs on music and 700 on law are hidden."""

import gzip
import json
from collections import Counter

import definitions
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ldpt
from ldpt.tables.layout import PHRASE_SCORES, base

PHRASES, LEXICAL = ["p_f_given_e", "p_e_given_f"], ["lex_f_given_e", "lex_e_given_f"]
ORIENTATIONS = [
    f"{direction}_{name}"
    for direction in ("backward", "forward")
    for name in ("monotone", "swap", "discontinuous")
]
LANGUAGES = {"source": "es", "target": "en"}
QUICK = LANGUAGES | {"no_lm": True, "max_phrase_length": 3}


@pytest.fixture(scope="module")
def adapt(demo_corpora, tmp_path_factory):
    def adapted(**settings):
        corpora = {"in_domain": demo_corpora / "seed", "dev": demo_corpora / "dev"}
        output = tmp_path_factory.mktemp("adapted") / "model"
        settings = QUICK | corpora | {"smoothing": "none", "scores": "replace"} | settings
        return ldpt.adapt(demo_corpora / "mix", output=output, **settings)

    return adapted


@pytest.fixture(scope="module")
def model(adapt):
    return adapt()


@pytest.fixture(scope="module")
def labels(demo_corpora):
    return np.array((demo_corpora / "mix.domain").read_text().split())


@pytest.fixture(scope="module")
def train(demo_corpora, tmp_path_factory):
    def trained(weights=None):
        corpora = [demo_corpora / "mix", demo_corpora / "seed"]
        output = tmp_path_factory.mktemp("trained") / "model"
        return ldpt.train(corpora, output=output, weights=weights, **QUICK)

    return trained


@pytest.fixture(scope="module")
def plain(train):
    return train()


def column(frame, name):
    return frame.select(name).collect()[name].to_numpy()


def columns(frame, names):
    return frame.select(names).collect().to_numpy()


def printed_scores(path):
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    return np.array([line.split(" ||| ")[2].split() for line in lines], np.float32)


def r_precision(model, hidden):
    return hidden[np.argsort(-column(model.sentences, "log_odds"))[: hidden.sum()]].mean()


def likeliest(model, phrase, score="p_e_given_f"):
    return column(model.phrases.filter(source=phrase).sort(score), "target")[-1]


def test_the_planted_domain_is_recovered(model, labels):
    assert r_precision(model, labels == "music") > 0.9
    weights = column(model.sentences, "weight")
    assert weights[labels == "music"].mean() > 10 * weights[labels != "music"].mean()
    assert likeliest(model, "pistas", "base_p_e_given_f") == "runways"
    assert likeliest(model, "pistas") == "tracks"
    summary = model.manifest.summary
    assert summary["cross_entropy_after"] < 0.8 * summary["cross_entropy_before"]


@pytest.mark.parametrize(("score", "given"), [("p_e_given_f", "source"), ("p_f_given_e", "target")])
def test_a_probability_is_the_old_one_times_relevance_normalised(model, score, given):
    joint = pl.col(base(score)[0]).cast(pl.Float64) * pl.col("relevance")
    frame = model.phrases.select(
        score, total=pl.col(score).sum().over(given), expected=joint / joint.sum().over(given)
    )
    np.testing.assert_allclose(column(frame, "total"), 1, rtol=1e-4)
    np.testing.assert_allclose(column(frame, score), column(frame, "expected"), rtol=1e-4)


def test_a_pair_s_relevance_is_the_mean_weight_of_its_occurrences(model, demo_corpora):
    sides = (
        [
            line.split()
            for name in ("mix", "seed")
            for line in (demo_corpora / f"{name}.{ending}").read_text("utf-8").splitlines()
        ]
        for ending in ("es", "en", "align")
    )
    weights, counts, sums = [*column(model.sentences, "weight"), *[1] * 150], Counter(), Counter()
    for f, e, points, weight in zip(*sides, weights, strict=True):
        links = [tuple(map(int, point.split("-"))) for point in points]
        for s, _, u, _ in definitions.blocks((f, e, links), 1) if "pistas" in f else ():
            counts[f[s], e[u]] += 1
            sums[f[s], e[u]] += weight
    found = model.phrases.filter(~pl.col("target").str.contains(" "), source="pistas").collect()
    assert dict(found.select("target", "relevance").iter_rows()) == pytest.approx(
        {e: sums[f, e] / count for (f, e), count in counts.items() if f == "pistas"}, rel=1e-4
    )


def test_the_tables_are_those_of_plain_and_of_weighted_training(model, plain, train):
    weighted = train([*column(model.sentences, "weight"), *[1] * 150])
    for frame, names in (("phrases", PHRASE_SCORES), ("reordering", ORIENTATIONS)):
        ours, before, after = (getattr(m, frame) for m in (model, plain, weighted))
        np.testing.assert_allclose(columns(ours, base(*names)), columns(before, names), rtol=2e-5)
        np.testing.assert_allclose(columns(ours, names), columns(after, names), rtol=2e-5)


@pytest.mark.parametrize("part", ["phrases", "lexical", "reordering"])
def test_a_switch_leaves_its_part_unadapted_and_no_other(adapt, model, plain, part):
    switched = adapt(**{f"adapt_{part}": False})
    parts = {
        "phrases": lambda m: printed_scores(m.path / "phrase-table.gz")[:, ::2],
        "lexical": lambda m: printed_scores(m.path / "phrase-table.gz")[:, 1::2],
        "reordering": lambda m: printed_scores(m.path / m.manifest.table("reordering").file),
    }
    for name, scores in parts.items():
        assert not np.allclose(scores(model), scores(plain), rtol=1e-2)
        np.testing.assert_allclose(scores(switched), scores(plain if name == part else model), 2e-5)
    words = (plain if part == "lexical" else model).path / "lex.f2e"
    assert (switched.path / "lex.f2e").read_bytes() == words.read_bytes()


@pytest.mark.parametrize("whole", [True, False])
def test_added_scores_stand_after_the_old_ones_with_a_weight_each(adapt, model, plain, whole):
    added = adapt(scores="add", adapt_lexical=whole, adapt_reordering=whole)
    old, new, both = (printed_scores(m.path / "phrase-table.gz") for m in (plain, model, added))
    np.testing.assert_allclose(both, np.hstack([old, new if whole else new[:, ::2]]), rtol=2e-5)
    lines = [line.split() for line in (added.path / "moses.ini").read_text().splitlines()]
    features = [
        dict(field.split("=") for field in line[1:])
        for line in lines
        if line[:1] in (["PhraseDictionaryMemory"], ["LexicalReordering"])
    ]
    assert len(features) == (3 if whole else 2)
    for feature in features:
        (weights,) = (line[1:] for line in lines if line[:1] == [f"{feature['name']}="])
        width = printed_scores(added.path / feature["path"]).shape[1]
        assert int(feature["num-features"]) == len(weights) == width


def test_the_discount_goes_by_plain_counts(adapt, model):
    counts = column(model.phrases, "base_count_fe")
    factors = 1 - np.select([counts == 1, counts == 2], [0.85, 1.2], 1.4) / counts
    smoothed = adapt(smoothing="discount").phrases
    expected = columns(model.phrases, PHRASES) * factors[:, None]
    np.testing.assert_allclose(columns(smoothed, PHRASES), expected, rtol=1e-4)
    assert_frame_equal(smoothed.select(LEXICAL), model.phrases.select(LEXICAL))


def test_the_paper_s_weights_are_the_posteriors_of_two_iterations(adapt):
    paper = adapt(preset="paper")
    assert column(paper.history, "iteration").tolist() == [1, 2]
    weights, posteriors = columns(paper.sentences, ["weight", "relevance"]).T
    np.testing.assert_allclose(weights, posteriors, atol=2e-6)
    assert likeliest(paper, "pistas") == "tracks"


def test_without_a_dev_set_the_whole_seed_is_still_counted(adapt, labels, plain):
    model = adapt(dev=None, iterations=3)
    assert column(model.history, "iteration").tolist() == [1, 2, 3]
    assert r_precision(model, labels == "music") > 0.85
    assert likeliest(model, "pistas") == "tracks"
    assert (column(model.phrases, "base_count_fe") == column(plain.phrases, "count_fe")).all()


def test_several_plain_samples_are_one(run, adapt, demo_corpora, model, tmp_path):
    for ending in ("es", "en", "align"):
        lines = (demo_corpora / f"seed.{ending}").read_text("utf-8").splitlines(keepends=True)
        for name, part in (("first", lines[:40]), ("rest", lines[40:])):
            (tmp_path / f"{name}.{ending}").write_text("".join(part), "utf-8")
    samples = [f"--in-domain={tmp_path / name}" for name in ("first", "rest")]
    flags = [
        "-s",
        "es",
        "-t",
        "en",
        "--no-lm",
        "--max-phrase-length",
        "3",
        "--smoothing",
        "none",
        "--scores",
        "replace",
    ]
    output = tmp_path / "model"
    run(
        "adapt", demo_corpora / "mix", *samples, "--dev", demo_corpora / "dev", *flags, "-o", output
    )
    assert_frame_equal(ldpt.load(output).phrases, model.phrases)


def test_copies_and_misaligned_pairs_of_the_domain_get_little_weight(demo_corpora, tmp_path):
    def pairs(name):
        files = (demo_corpora / f"{name}.{ending}" for ending in ("es", "en", "align"))
        return list(zip(*(file.read_text("utf-8").splitlines() for file in files), strict=True))

    def paired(f, e):
        points = range(min(len(f.split()), len(e.split())))
        return f, e, " ".join(f"{k}-{k}" for k in points)

    clean = pairs("test")[:30]
    copies = [paired(f, f) for f, _, _ in clean]
    shifted = [paired(one[0], other[1]) for one, other in zip(clean, clean[::-1], strict=True)]
    corpora = {"in_domain": demo_corpora / "seed", "dev": demo_corpora / "dev"}
    mix = clean + copies + shifted + pairs("mix")
    model = ldpt.adapt(mix, output=tmp_path / "model", **corpora, **QUICK)
    good, *bad = column(model.sentences, "weight")[:90].reshape(3, 30).mean(axis=1)
    assert max(bad) < good / 3


def test_a_table_with_evidence_takes_four_weights_and_combines_with_a_plain_one(
    adapt, plain, tmp_path
):
    model = adapt(scores=None)
    ini = ldpt.ini(model, weights={"TranslationModel0": [1, 2, 3, 4]})
    assert "TranslationModel0= 1 2 3 4 0 0 0 0 0 0\n" in ini.read_text()
    combined = ldpt.combine([model, plain], output=tmp_path / "combined")
    assert printed_scores(combined.path / "phrase-table.gz").shape[1] == 10


def test_each_of_several_domains_gets_its_own_model(run, demo_corpora, labels, plain, tmp_path):
    run(
        "adapt",
        demo_corpora / "mix",
        "--in-domain",
        f"music={demo_corpora}/seed",
        "--in-domain",
        f"law={demo_corpora}/law.seed",
        "--dev",
        f"music={demo_corpora}/dev",
        "-s",
        "es",
        "-t",
        "en",
        "--max-phrase-length",
        3,
        "--no-lm",
        "-o",
        tmp_path / "all",
    )
    models = {name: ldpt.load(tmp_path / "all" / name) for name in ("music", "law")}
    assert list(json.loads((tmp_path / "all/domains.json").read_text())) == list(models)
    for name, model in models.items():
        assert r_precision(model, labels == name) > 0.9
        assert f"path={model.path}/phrase-table.gz" in (model.path / "moses.ini").read_text()
    assert max(sum(column(model.sentences, "relevance") for model in models.values())) < 1.0001
    counted = column(models["music"].phrases, "base_count_fe")  # nothing of the other seed
    assert (counted == column(plain.phrases, "count_fe")).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--iterations", 0], "--iterations must be"),
        (["--reordering", "msd-sideways-fe"], "not a supported reordering model"),
        (["--memory", "8"], "with its unit"),
        (["--threads", 0], "at least 1"),
        (["--scheduler", ""], "--scheduler is empty"),
        (["--in-domain", "law=again"], "each time as NAME=CORPUS"),
        (["--dev", "law=dev"], "no --in-domain does"),
        (["--no-lm", "--lm-text", "text"], "Give one of the two"),
    ],
)
def test_wrong_options_are_refused_before_any_work(run, demo_corpora, tmp_path, arguments, message):
    corpora = [demo_corpora / "mix", "--in-domain", demo_corpora / "seed", "-s", "es", "-t", "en"]
    assert message in run("adapt", *corpora, "-o", tmp_path / "m", *arguments, status=2).stderr
    assert not any(tmp_path.iterdir())
