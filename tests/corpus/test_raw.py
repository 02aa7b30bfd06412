"""Raw text: tokens, case and escapes, links from the aligner, and readable text back."""

import random
import shutil
import sys

import pytest
from corpus_files import PAIRS, lines, pairs_in, read, save, tmx, tsv

import ldpt
from ldpt.corpus import whole_corpora as preparing
from ldpt.corpus.alignment import shards as aligning
from ldpt.corpus.options import CorpusOptions
from ldpt.runtime.caches import cache_folder
from ldpt.runtime.lines import read_lines
from ldpt.text.preprocessing import Preprocessing
from ldpt.text.preprocessor import Preprocessor

RAW = CorpusOptions("es", "en", raw=True).preprocessing


@pytest.fixture(autouse=True)
def no_kept_links(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_tokens_come_back_as_readable_text():
    text = 'Don\'t add "tracks" (yet). Why, then?'
    target = Preprocessor(RAW, "target")
    assert target.restore(target.tokenise(text)) == text
    assert Preprocessor(RAW, "source").restore("¿ dónde ?") == "¿Dónde?"


def test_truecasing_keeps_the_capitals_of_names(job):
    pairs = [("La casa de Ana.", "The house of Ana."), ("Ana ve la TV.", "Ana sees the TV.")]
    assert pairs_in(job, pairs, raw=True, case="true") == [
        ("la casa de Ana .", "the house of Ana ."),
        ("Ana ve la TV .", "Ana sees the TV ."),
    ]
    kept = read(job, pairs, raw=True, case="true").preprocessing
    assert Preprocessor(kept, "source").tokenise("Ana: Ve") == "Ana : ve"


def test_raw_needs_the_languages(job):
    with pytest.raises(ldpt.SettingsError, match="--raw needs the languages"):
        read(job, PAIRS, raw=True, source=None)


@pytest.mark.parametrize("damage", [{"source": 5}, {"case": "odd"}, {"capitals": {"source": []}}])
def test_a_damaged_record_of_the_preprocessing_is_refused(damage):
    with pytest.raises(ldpt.LdptError, match="tokenised is damaged"):
        Preprocessing.from_json(RAW.as_json() | damage)


def test_a_corpus_with_links_is_not_split_further(job):
    pairs = [("Sí, señor", "Yes, sir", "0-0 1-1")]
    assert pairs_in(job, pairs, raw=True, links=True) == [("sí, señor", "yes, sir", "0-0 1-1")]


def planted(count, seed=0):
    """Pairs in which word sN means tN and the first two words change places, with their links."""
    chance = random.Random(seed)
    for _ in range(count):
        words = chance.sample(range(30), chance.randint(3, 6))
        order = [1, 0, *range(2, len(words))]
        links = " ".join(f"{s}-{t}" for t, s in enumerate(order))
        yield " ".join(f"s{w}" for w in words), " ".join(f"t{words[s]}" for s in order), links


def without_links(pairs):
    return [pair[:2] for pair in pairs]


def share_right(found, truth):
    return sum(map(tuple.__eq__, found, truth)) / len(truth)


def test_seed_and_mix_are_aligned_together_and_skipped_pairs_keep_their_rows(job):
    mix, seed = [*planted(300), ("", "", ""), *planted(9, 1)], list(planted(3, 2))
    found = pairs_in(job, without_links(mix), without_links(seed), links=True)
    assert share_right(found, mix) > 0.95
    assert found[300] == ("", "", "") and found[-3:] == seed


def test_a_corpus_with_links_keeps_them_and_teaches_the_aligner(job):
    mix, seed = [(*pair, "0-0") for pair in without_links(planted(300))], list(planted(3, 2))
    assert pairs_in(job, mix, without_links(seed), links=True) == mix + seed


def test_links_are_kept_until_the_text_changes(job, tmp_path, monkeypatch):
    pairs = without_links(planted(100))
    first = pairs_in(job, tsv(tmp_path, pairs), links=True)
    monkeypatch.setitem(sys.modules, "thot", None)
    assert pairs_in(job, tmx(tmp_path, pairs), links=True) == first
    with pytest.raises(ldpt.LdptError, match=r"needs the package thot(.|\n)*\[align\]"):
        read(job, pairs[1:], links=True)


def test_damaged_kept_links_are_made_again(job):
    pairs = without_links(planted(100))
    first = pairs_in(job, pairs, links=True)
    (kept,) = cache_folder("links", create=False).iterdir()
    assert not any(path.stat().st_mode & 0o077 for path in (kept, *kept.parents[:2]))
    for damaged in (kept.read_bytes()[:-9], b""):
        save(kept, damaged)
        assert pairs_in(job, pairs, links=True) == first


def test_a_cache_that_cannot_be_written_is_no_error(job, tmp_path, caplog):
    save(tmp_path / "cache", "a file")
    assert read(job, without_links(planted(50)), links=True).kept.all()
    assert "Set XDG_CACHE_HOME" in caplog.text


def test_shards_give_the_same_links_in_processes_as_in_threads(job, monkeypatch):
    monkeypatch.setattr(aligning, "SHARD_TOKENS", 3000)
    monkeypatch.setattr(aligning, "_ENOUGH_TOKENS", 1000)
    truth = list(planted(600))
    in_threads = pairs_in(job, without_links(truth), links=True, raw=True)
    assert share_right(in_threads, truth) > 0.95
    assert len(list(cache_folder("links").iterdir())) == 2
    shutil.rmtree(cache_folder("links"))
    monkeypatch.setattr(aligning, "_FEW_PAIRS", 1)
    monkeypatch.setattr(preparing, "_BLOCK_BYTES", 1000)
    assert pairs_in(job, without_links(truth), links=True, raw=True) == in_threads


def test_a_model_from_raw_files_takes_raw_text_everywhere(demo_corpora, tmp_path, run):
    def raw(name, count):
        stem = demo_corpora / name
        sides = (
            map(Preprocessor(RAW, side).restore, read_lines(f"{stem}.{code}")[:count])
            for side, code in (("source", "es"), ("target", "en"))
        )
        return list(zip(*sides, strict=True))

    model, seed, test = tmp_path / "model", tmx(tmp_path, raw("seed", 100)), raw("test", 20)
    run(
        "adapt",
        tsv(tmp_path, raw("mix", 1200)),
        "--in-domain",
        seed,
        "--raw",
        "-s",
        "es",
        "-t",
        "en",
        "-o",
        model,
    )
    assert ldpt.lookup(model, "Pistas")["target"][0] == "tracks"
    said = run("translate", "-f", model, stdin=lines(source for source, _ in test)).stdout
    assert sum(map(str.__eq__, said.splitlines(), (target for _, target in test))) >= 10

    joint = tmp_path / "joint"
    run(
        "nnjm",
        "train",
        seed,
        "--in-domain",
        seed,
        "--raw",
        "-s",
        "es",
        "-t",
        "en",
        "-o",
        joint,
        "--embedding",
        4,
        "--hidden",
        8,
        "--epochs",
        1,
    )
    source, target = (Preprocessor(RAW, side).tokenise for side in ("source", "target"))
    from_tokens = ldpt.nnjm.score(joint, [(source(s), target(t)) for s, t in test], raw=False)
    assert ldpt.nnjm.score(joint, test).perplexity == from_tokens.perplexity
