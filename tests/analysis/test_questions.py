import random

import polars as pl
import pytest
from paper_model import PAIRS, write_model
from polars.testing import assert_frame_equal

from ldpt import InputError, analysis
from ldpt.analysis import queries


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "model")


def test_moves_rank_by_their_size_and_their_evidence(model):
    moved = analysis.moved_phrases(model, min_count=0)
    assert moved["source"].to_list() == ["pistas", "las pistas", "único"]
    assert moved.row(0) == ("pistas", 0.5, 40, "runways", 0.5, 0.125, "tracks", 0.25, 0.75)
    assert analysis.moved_phrases(model, limit=1).rows() == moved.head(1).rows()
    assert analysis.moved_words(model)["source"].to_list() == ["pistas"]


def test_phrases_with_numbers_or_punctuation_are_no_moves_of_their_own(tmp_path):
    sources = ["pistas", "pistas ,", "2 pistas", "pistas mp3"]
    pairs = [(f, e, *rest) for f in sources for old, e, *rest in PAIRS if old == "pistas"]
    moved = analysis.moved_phrases(write_model(tmp_path, pairs))
    assert sorted(moved["source"]) == ["pistas", "pistas mp3"]


def test_a_discount_on_every_translation_is_no_move(tmp_path):
    discounted = [(f, e, before, before / 2, count) for f, e, before, _, count in PAIRS]
    assert analysis.moved_phrases(write_model(tmp_path, discounted)).is_empty()


def test_entropy_before_and_after_and_by_iteration(model):
    one, two = analysis.entropy(model).rows()
    assert one == pytest.approx((1, 3, (0 + 1.5 + 0.8113) / 3, (0 + 1.0613 + 0.5436) / 3), abs=1e-4)
    assert two == pytest.approx((2, 1, 1, 0.8113), abs=1e-4)
    assert analysis.entropy_by_iteration(model).rows() == [(1, 0.5, 1.5), (2, 0.25, 1.25)]


def test_breaking_a_tie_is_no_new_best_translation(model):
    assert analysis.difference(model)["new_best"].to_list() == [2, 0]
    assert analysis.difference(model, min_count=5).select("sources", "new_best").rows() == [(2, 1)]


def test_two_models_differ_in_pairs_and_probabilities(model, tmp_path):
    pairs = [("a", "to", 0, 1, 1), ("pistas", "courts", 0, 0.5, 1), ("pistas", "tracks", 0, 0.5, 1)]
    other = write_model(tmp_path / "other", pairs, adapted=False)
    assert analysis.difference(model, other).select(pl.exclude("^entropy.*$")).rows() == [
        (1, 1, 5, 2, 1, 0, 0.5),
        (2, 0, 2, 0, 0, 0, None),
    ]
    moved = analysis.moved_phrases(model, baseline=other)
    assert moved.select("source", "lost", "lost_after").rows() == [("pistas", "courts", 0)]
    with pytest.raises(InputError, match="another model as the baseline"):
        analysis.moved_phrases(other)


def test_two_tables_are_matched_however_their_parts_are_cut(tmp_path):
    rng, words = random.Random(3), ["a", "ab", "é", "~", "null"]
    phrases = [*words, *(f"{first} {second}" for first in words for second in words)]
    old, new = (set(rng.sample([(f, e) for f in phrases for e in words], n)) for n in (40, 90))
    baseline, model = (
        write_model(tmp_path / name, [(*pair, 1, 1, 1) for pair in pairs], adapted=False)
        for name, pairs in (("old", old), ("new", new))
    )
    totals = analysis.difference(model, baseline).select("shared", "added", "removed").sum()
    assert totals.row(0) == (len(old & new), len(new - old), len(old - new))


def test_the_size_of_the_pieces_changes_nothing(model, monkeypatch):
    whole = analysis.difference(model)
    monkeypatch.setattr(queries, "PIECE_ROWS", 1)
    assert_frame_equal(analysis.difference(model), whole)


def test_a_phrase_is_followed_across_the_iterations(model):
    history = analysis.phrase_history(model, "Pistas").filter(translation="tracks")
    # The seed's "tracks" and the mix's, against three "runways" in two sentences.
    assert history["probability"].to_list() == pytest.approx([2 / 5, 2 / 3, 1.5 / 2])
    assert history["iteration"].to_list() == [0, 1, 2]
    assert analysis.phrase_history(model, "nada").is_empty()


def test_the_sentences_behind_a_pair_come_heaviest_first(model):
    found = analysis.sentences_behind(model, "pistas").select("corpus", "line")
    assert found.rows() == [("seed", 1), ("mix", 4), ("mix", 3), ("mix", 1)]
    assert analysis.sentences_behind(model, "las pistas", "the runways")["line"].to_list() == [1]
    assert analysis.sentences_behind(model, "pista").is_empty()


def test_sentences_rank_by_log_odds_without_the_skipped_ones(model):
    assert analysis.most_relevant(model)["line"].to_list() == [4, 3, 5, 1]
    assert analysis.least_relevant(model, limit=2)["line"].to_list() == [1, 5]


def test_a_background_domain_is_described_without_the_in_domain_sentences(model):
    assert analysis.background_domains(model, words=1, examples=1).rows() == [
        (0, 0.5, ["pistas"], ["runways"], ["close the runways"]),
        (1, 0.25, ["cebollas"], ["chop"], ["chop onions"]),
    ]


def test_coverage_counts_occurrences_inside_sentences(model, tmp_path):
    (tmp_path / "test.es").write_text("las pistas null\nnull las\npistas nan\n")
    assert analysis.coverage(model, tmp_path / "test").rows() == [
        (1, 7, 4, 4 / 7),
        (2, 4, 1, 1 / 4),
        (3, 1, 0, 0),
    ]
    assert analysis.unknown_words(model, tmp_path / "test").rows() == [("null", 2), ("nan", 1)]
