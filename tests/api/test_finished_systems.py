"""`rewrite` and `combine` end with a whole system: its features, and tuned weights."""

import math
import random
from pathlib import Path

import pytest
from moses_text import numbers, text

import ldpt
from ldpt.moses.ini import Ini

TABLE = """\
a ||| x ||| 1 1 0.75 0.75 ||| 0-0 ||| 3 4 3
a ||| y ||| 1 1 0.25 0.25 ||| 0-0 ||| 1 4 1
b ||| w ||| 1 1 0.8 0.8 ||| 0-0 ||| 4 5 4
b ||| z ||| 1 1 0.2 0.2 ||| 0-0 ||| 1 5 1
"""
SEED = [("a", "y", "0-0"), ("c", "v", "0-0")]
# Its weights add up to 1.15, a quarter of those of train-model.perl.
INI = """\
[feature]
PhraseDictionaryMemory name=T num-features=4 path=pt
WordPenalty
{more}
[weight]
T= 0.1 0.1 0.1 0.1
WordPenalty0= -0.75
"""
LEGACY = "[ttable-file]\n0 0 0 4 pt\n[weight-t]\n0.2\n0.2\n0.2\n0.2\n"


def ini_of(model):
    return Ini.read(model.path)


@pytest.fixture
def rewrite(tmp_path):
    def rewritten(ini=INI, table=TABLE, more="", **settings):
        (tmp_path / "pt").write_text(table)
        (system := tmp_path / "moses.ini").write_text((ini or "").format(more=more))
        given = system if ini else tmp_path / "pt"
        return ldpt.rewrite(given, output=tmp_path / "new", **{"in_domain": SEED} | settings)

    return rewritten


def pairs(count, sense, seed):
    """Distinct sentences that are translated word by word, with this sense of `pista`."""
    rows = (random.Random(f"{seed}{k}").sample(range(30), 8) for k in range(count))
    links = " ".join(f"{k}-{k}" for k in range(9))
    return [
        (
            " ".join(["pista", *(f"f{k}" for k in r)]),
            " ".join([sense, *(f"e{k}" for k in r)]),
            links,
        )
        for r in rows
    ]


@pytest.fixture(scope="module")
def general(tmp_path_factory):
    output = tmp_path_factory.mktemp("general")
    return ldpt.train(pairs(60, "runway", 0), output=output, max_phrase_length=2)


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    return ldpt.adapt(
        pairs(30, "court", 1),
        in_domain=pairs(10, "track", 2),
        output=tmp_path_factory.mktemp("adapted"),
        max_phrase_length=2,
    )


def test_the_evidence_scores_follow_from_the_table_and_the_seed(rewrite):
    rows = {(r["source"], r["target"]): r for r in rewrite().phrases.collect().to_dicts()}
    seen, unseen = rows["a", "y"], rows["a", "x"]
    share = seen["count_fe"] / seen["count_f"]
    assert seen["seed_p_e_given_f"] == pytest.approx((1 + 2 * share) / 3, 1e-4)
    assert unseen["seed_p_e_given_f"] == pytest.approx(2 * (1 - share) / 3, 1e-4)
    assert (seen["in_seed"], unseen["in_seed"]) == pytest.approx((2.718, 1))
    assert (seen["reliability"], unseen["reliability"]) == pytest.approx((0.8 / 2, 1.6 / 3), 1e-4)
    assert seen["lex_ratio"] == pytest.approx(seen["lex_e_given_f"] / 0.25, 1e-4)
    # The seed has neither b nor w, which the table has 5 and 4 times.
    expected = math.exp((math.log(3 / 8) + math.log(3 / 7)) / math.sqrt(2))
    assert rows["b", "w"]["word_relevance"] == pytest.approx(expected, 0.02)


def test_new_features_start_in_scale_with_the_systems_own(rewrite, caplog):
    weights = ini_of(rewrite(no_tune=True)).weights
    assert weights["T"] == (0.1, 0.1, 0.1, 0.1, 0.15 / 4, 0, 0, 0.15 / 4, 0.25 / 4, 0.1 / 4)
    assert weights["LM0"] == (0.25 / 4, 0)
    assert weights["SeedOSM0"][0] == 0.15 / 4
    assert "need retuning" in caplog.text


def test_the_systems_language_model_makes_room_for_the_new_one(general, tmp_path):
    weights = ini_of(ldpt.rewrite(general, in_domain=SEED, output=tmp_path / "new")).weights
    assert (weights["LM0"], weights["LM1"]) == ((0.7 * 0.5,), (0.25, 0))


def test_tables_only_keeps_the_features_and_weights(rewrite, tmp_path):
    new = rewrite(tables_only=True)
    assert text(new.path / "moses.ini") == INI.format(more="").replace(
        "=pt", f"={new.path}/phrase-table.gz"
    )
    assert not list(new.path.glob("*.arpa.gz"))
    with pytest.raises(ldpt.SettingsError, match="--tables-only"):
        rewrite(tables_only=True, scores="add")


def test_beside_the_systems_own_a_model_of_operations_has_one_score(rewrite):
    ini = ini_of(rewrite(more="OpSequenceModel name=OSM0 num-features=5 path=pt"))
    own, added = ini.of_type("OpSequenceModel")
    assert Path(own.option("path")).name == "pt"
    assert (added.option("support-features"), len(ini.weights[added.name])) == ("no", 1)


@pytest.mark.parametrize(
    ("given", "lacking", "scores"),
    [
        ({"ini": LEGACY}, ["oov-feature", "an operation sequence model"], 10),
        ({"ini": None}, ["your language model"], 10),
        (
            {"ini": None, "table": TABLE.replace(" ||| 0-0", " 2 ||| 0-0")},
            ["your language model"],
            11,
        ),
        (
            {"table": "a ||| x ||| 1 1 1 1\n"},
            ["the evidence scores", "an operation sequence model"],
            4,
        ),
    ],
)
def test_what_a_system_cannot_take_is_named(rewrite, given, lacking, scores):
    new = rewrite(**given)
    assert [part.partition(":")[0] for part in new.manifest.summary["not_added"]] == lacking
    assert {len(row) for row in numbers(new.path / "phrase-table.gz").values()} == {scores}
    assert ldpt.translate(["c"], config=new.path) == ["v"]


def test_a_system_that_only_moses_decodes_is_left_untuned(rewrite, caplog):
    new = rewrite(more="SourceWordDeletionFeature name=D", dev=pairs(20, "track", 3))
    assert "only Moses" in new.manifest.summary["tuning"]["skipped"]
    assert "need retuning" in caplog.text


def test_rewriting_again_replaces_the_models_of_the_same_role(rewrite, tmp_path):
    first = rewrite()
    second = ldpt.rewrite(first, in_domain=[("b", "z", "0-0")], output=tmp_path / "second")
    assert ini_of(second).text == ini_of(first).text.replace(str(first.path), str(second.path))
    assert [model.path for model in second.manifest.language_models] == ["lm.in-domain.arpa.gz"]
    assert numbers(second.path / "phrase-table.gz")["b", "z"][5] == 2.718


@pytest.mark.parametrize("corpus", [None, pairs(60, "runway", 0)], ids=["alone", "with-corpus"])
def test_without_a_dev_set_rewrite_tunes_on_pairs_that_it_counts_later(
    general, tmp_path, caplog, corpus
):
    # The last fifth is held out. Only there does `pista` mean `song`: one wrong word in nine.
    seed = pairs(400, "track", 4) + pairs(100, "song", 5)
    new = ldpt.rewrite(
        general, in_domain=seed, corpus=corpus, output=tmp_path / "new", max_phrase_length=2
    )
    tuning = new.manifest.summary["tuning"]
    assert tuning["text"] == "100 held-out pairs of the seed"
    bleu = 100 * (8 / 9 * 7 / 8 * 6 / 7 * 5 / 6) ** 0.25
    assert tuning["scores"]["tuned"]["bleu"] == pytest.approx(bleu, abs=0.01)
    assert list(tuning["scores"]) == ["before", "untuned", "tuned"]
    assert ldpt.lookup(new, "pista").filter(target="song")["count_fe"].item() == 100
    assert "song" in text(new.path / "lm.in-domain.arpa.gz")
    assert "need retuning" not in caplog.text


def test_a_seed_that_the_system_was_made_from_is_not_tuned_on(tmp_path):
    (seed := tmp_path / "seed.tsv").write_text("a\ty\t0-0\n")
    new = ldpt.rewrite(
        ldpt.train(seed, output=tmp_path / "m"), in_domain=seed, output=tmp_path / "n"
    )
    assert "made from this seed" in new.manifest.summary["tuning"]["skipped"]


def test_before_and_after_are_smoothed_alike(rewrite):
    new = rewrite(table=TABLE + "d ||| u ||| 1 1 1 1 ||| 0-0 ||| 1 1 1\n")
    found = ldpt.lookup(new, "d").select("base_p_e_given_f", "p_e_given_f").row(0)
    assert found == pytest.approx((0.15, 0.15))
    assert ldpt.lookup(new, "a").sort("target")["base_p_e_given_f"].to_list() == pytest.approx(
        [0.75 * 1.6 / 3, 0.25 * 0.8 / 2], 1e-4
    )


@pytest.mark.parametrize("order", [1, -1])
def test_combine_keeps_the_features_of_an_adapted_model(adapted, general, tmp_path, order):
    both = ldpt.combine([adapted, general][::order], output=tmp_path / "both")
    ini, scores = ini_of(both), numbers(both.path / "phrase-table.gz")
    assert ini.weights["TranslationModel0"] == ini_of(adapted).weights["TranslationModel0"]
    assert ini.feature("OSM0").option("path") == str(adapted.path / "osm.arpa.gz")
    with_oov = [f.option("path") for f in ini.features if "oov-feature" in f.options]
    assert with_oov == [str(adapted.path / "lm.in-domain.arpa.gz")]
    assert (
        scores["pista", "track"][4:]
        == numbers(adapted.path / "phrase-table.gz")["pista", "track"][4:]
    )
    assert scores["pista", "runway"][4] == 1  # its own p(e|f) stands for that of a seed
    assert both.manifest.summary["tuning"] == {"skipped": "there is no --dev"}
    assert ldpt.translate(["f1"], config=both.path) == ["e1"]


@pytest.mark.parametrize("settings", [{"method": "fill-up"}, {"weights": [1, 3]}])
def test_combine_tunes_on_a_dev_set_that_fits_nothing_else(adapted, general, tmp_path, settings):
    dev = pairs(20, "track", 6)
    both = ldpt.combine([adapted, general], output=tmp_path / "both", dev=dev, **settings)
    assert both.manifest.summary["tuning"]["scores"]["tuned"]["bleu"] == 100
    if "weights" in settings:
        assert both.manifest.summary["weights"]["p_e_given_f"] == [0.25, 0.75]


def test_a_score_that_a_table_lacks_gets_the_others_median(tmp_path):
    (tmp_path / "one").write_text("a ||| x ||| 1 1 1 1\n")
    (tmp_path / "two").write_text(
        "".join(f"{f} ||| x ||| 1 1 1 1 {v}\n" for f, v in ("b2", "c3", "d9"))
    )
    both = ldpt.combine([tmp_path / "one", tmp_path / "two"], output=tmp_path / "both")
    assert [row[4] for row in numbers(both.path / "phrase-table.gz").values()] == [3, 2, 3, 9]


def test_of_differing_reordering_tables_the_first_is_kept(general, tmp_path):
    other = ldpt.train(SEED, output=tmp_path / "other", reordering="hier-mslr-backward-fe")
    both = ldpt.combine([general, other], output=tmp_path / "both")
    file = general.manifest.tables[1].file
    kept = numbers(both.path / file)
    assert kept.items() >= numbers(general.path / file).items()
    assert kept.keys() == numbers(both.path / "phrase-table.gz").keys()


def test_a_feature_that_needs_links_is_refused_without_them(adapted, tmp_path):
    (tmp_path / "table").write_text("a ||| x ||| 1 1 1 1\n")
    with pytest.raises(ldpt.InputError, match="OSM0 needs word links"):
        ldpt.combine([adapted, tmp_path / "table"], output=tmp_path / "both")


@pytest.mark.parametrize(
    ("given", "is_tuned"),
    [
        ({"ini": LEGACY}, True),
        ({"ini": None}, True),
        ({"table": "a ||| x ||| 1 1 1 1\n"}, True),
        ({"table": TABLE.replace("\n", " ||| pp_a 1 ||| {{Counts 1 2 3}}\n")}, True),
        ({"more": "KENLM name=Gone order=3 path=/gone/lm.gz"}, False),
        ({"more": "ProbingPT name=Binary num-features=4 path=pt"}, False),
        ({"more": "PhraseDictionaryMemory name=F num-features=4 path=pt input-factor=1"}, False),
    ],
    ids=["legacy", "bare", "no-counts", "sparse", "absent-lm", "binarised", "factored"],
)
def test_rewrite_tunes_what_ldpt_can_decode_and_finishes_the_rest(rewrite, given, is_tuned):
    dev = [(f"a b n{k}", f"y w n{k}", "0-0 1-1 2-2") for k in range(20)]
    assert ("scores" in rewrite(dev=dev, **given).manifest.summary["tuning"]) == is_tuned


def test_with_the_corpus_every_word_of_a_rewritten_table_gets_a_class(tmp_path):
    mix = [("a b", "x y", "0-0 1-1"), ("b c", "y z", "0-0 1-1")]
    plain = ldpt.train([*mix, ("d", "unseen", "0-0")], output=tmp_path / "plain")
    new = ldpt.rewrite(plain, in_domain=mix[:1], corpus=mix, output=tmp_path / "new")
    assert ini_of(new).feature("ClassLM0").options["factor"] == "1"
    assert ldpt.translate(["d"], config=new) == ["unseen"]
