"""Pruning with --keep: what goes first, what never goes, and the three commands that do it."""

import json
import logging

import numpy as np
import polars as pl
import pytest
from moses_text import text

import ldpt
from ldpt.tables import entry_worth
from ldpt.tables.merge import ranges

REORDERING = "reordering-table.wbe-msd-bidirectional-fe.gz"
USUAL = {"source": "a b", "target": "x y", "links": "0-0 0-1 1-1", "count_fe": 2.0, "count_f": 4.0}
USUAL |= {"base_count_fe": 2.0, "word_relevance": 1.0, "seed_count_fe": 0.0}


def pairs(table):
    return [tuple(line.split(" ||| ")[:2]) for line in text(table).splitlines()]


def pairs_in(frame):
    return set(frame.select("source", "target").collect().rows())


@pytest.mark.parametrize(
    ("change", "nats"),
    [
        ({"count_fe": 1.0, "count_f": 2.0}, -0.8 * np.log(2)),  # from less relevant sentences
        ({"count_f": 8.0}, -0.4 * np.log(2)),
        ({"base_count_fe": 1.0}, -1.6),
        ({"word_relevance": np.e}, 0.2),
        ({"links": "0-0 1-1"}, -0.9),  # two shorter pairs give it
        ({"links": "1-0 0-1"}, 0),  # but not in this order
        ({"links": "0-0"}, -0.6),
    ],
)
def test_each_term_of_the_worth(change, nats):
    usual, changed = entry_worth.levels(pl.DataFrame([USUAL, USUAL | change]))[0].astype(int)
    assert (changed - usual) / 256 == pytest.approx(nats, abs=0.01)


def test_a_word_and_then_the_seed_outrank_any_count():
    common, word = {"count_fe": 1e6, "count_f": 1e6}, {"source": "a", "links": "0-0"}
    seed = {"seed_count_fe": 1.0}
    rows = [word, seed, seed | {"links": "0-0 1-1"}, common, word | {"count_fe": 1.0}]
    strict, eased = entry_worth.levels(pl.DataFrame([USUAL | row for row in rows])).astype(int)
    assert np.argsort(-strict).tolist() == [0, 1, 2, 3, 4]
    assert np.argsort(-eased).tolist()[:3] == [0, 1, 3]


def test_an_export_keeps_the_number_the_words_the_seed_and_their_reordering(
    demo, tmp_path, monkeypatch, run
):
    monkeypatch.setattr(ranges, "RANGE_ROWS", 8_000)
    whole = ldpt.load(demo / "model").phrases
    seed = pairs_in(whole.filter(pl.col("seed_count_fe") > 0))
    count = 2 * len(seed) + 1
    assert count < len(pairs_in(whole))
    said = run(
        "export", demo / "model", "--keep", count, "--dev", demo / "dev", "-o", tmp_path / "a"
    )
    kept = pairs(tmp_path / "a/phrase-table.gz")
    assert len(kept) == count and seed <= set(kept) and kept == pairs(tmp_path / "a" / REORDERING)
    assert {f for f, _ in pairs_in(whole) if " " not in f} <= {f for f, _ in kept}
    scores = json.loads(text(tmp_path / "a/export.json"))["dev"]
    assert scores["pruned"]["bleu"] > scores["whole"]["bleu"] - 2
    assert f"left {count:,} of" in said.output and "BLEU on" in said.output
    ldpt.export(demo / "model", keep=count, threads=1, output=tmp_path / "b")
    assert text(tmp_path / "b/phrase-table.gz") == text(tmp_path / "a/phrase-table.gz")


def test_a_table_without_counts_or_links_keeps_each_words_best_however_few_are_asked_for(
    tmp_path, caplog
):
    lines = ["a b ||| x y ||| 1 1 1 1", "a ||| w ||| 1 1 .2 1", "a ||| x ||| 1 1 .8 1"]
    (tmp_path / "table").write_text("\n".join([*lines, "b ||| y ||| 1 1 1 1\n"]))
    model = ldpt.import_(tmp_path / "table", output=tmp_path / "model")
    folder = ldpt.export(model, keep="1%", output=tmp_path / "export")
    assert pairs(folder / "phrase-table.gz") == [("a", "x"), ("b", "y")]
    assert "each of 2 source words keeps a translation" in caplog.text


@pytest.mark.parametrize("keep", ["0", "0%", "101%", "0.1", "-5", "a tenth", 0.1])
def test_a_bad_amount_is_refused_before_any_work(demo, tmp_path, keep):
    with pytest.raises(ldpt.SettingsError, match="--keep cannot be"):
        ldpt.export(demo / "model", keep=keep, output=tmp_path / "export")


@pytest.mark.parametrize("command", ["adapt", "rewrite"])
def test_a_new_model_is_pruned_in_store_and_text_and_scored(demo, tmp_path, caplog, run, command):
    caplog.set_level(logging.INFO, "ldpt")
    options = {"source": "es", "target": "en", "no_osm": True, "max_phrase_length": 3}
    options |= {"in_domain": demo / "seed", "dev": demo / "dev", "keep": "30%"}
    options["output"] = tmp_path / "model"
    if command == "adapt":
        model = ldpt.adapt(demo / "mix", iterations=1, **options)
    else:
        model = ldpt.rewrite(demo / "model", **options)
    summary, kept = model.manifest.summary, pairs(model.path / "phrase-table.gz")
    assert summary["pruning"]["entries"][1] == len(kept) == model.manifest.tables[0].entries
    assert len(kept) == round(0.3 * summary["pruning"]["entries"][0])
    assert set(kept) == pairs_in(model.phrases) == pairs_in(model.reordering)
    assert summary["tuning"]["scores"]["pruned"]["bleu"] > 20 and "after pruning" in caplog.text
    run("check", model.path)
    if command == "adapt":
        with pytest.raises(ldpt.InputError, match="--keep has pruned"):
            ldpt.update(model.path, demo / "test", output=tmp_path / "updated")
