import gzip
import itertools
import math
import random
import tracemalloc
from collections import Counter, defaultdict

import numpy as np
import pytest

from ldpt.bitext import SEPARATOR, Side, word_order
from ldpt.lm import estimation, occurrences, printing
from ldpt.lm.estimation import estimate
from ldpt.runtime.errors import LdptError, SettingsError
from ldpt.runtime.jobs import start_job
from ldpt.runtime.resources import Resources


def write_side(stem, lines):
    sentences = [[word for word in line.split(" ") if word] for line in lines]
    words = sorted({SEPARATOR, *itertools.chain(*sentences)}, key=word_order)
    ids = {word: number for number, word in enumerate(words)}
    stem.with_suffix(".words").write_bytes("".join(f"{word}\n" for word in words).encode())
    np.array([ids[w] for s in sentences for w in s], np.int32).tofile(stem.with_suffix(".tokens"))
    np.cumsum([0, *map(len, sentences)]).tofile(stem.with_suffix(".offsets"))
    return Side(stem)


@pytest.fixture
def arpa(job, tmp_path):
    """Estimate a model from pairs of lines and weights, and give its text."""
    numbers = itertools.count()

    def build(*texts, order=3):
        sides = [(write_side(tmp_path / f"t{next(numbers)}", lines), w) for lines, w in texts]
        estimate(job, sides, tmp_path / "lm.gz", order=order, stage=f"lm{next(numbers)}")
        return gzip.decompress((tmp_path / "lm.gz").read_bytes()).decode()

    return build


@pytest.fixture
def small_partitions(monkeypatch):
    monkeypatch.setattr(occurrences, "_TASK_TOKENS", (1, 1 << 21))


def entries(text):
    """{n-gram: (log probability, log back-off)}, in the order of the file."""
    rows = [line.split("\t") for line in text.split("\n") if "\t" in line]
    return {tuple(r[1].split(" ")): (float(r[0]), float(r[2]) if r[2:] else 0.0) for r in rows}


def probability(model, history, word):
    if (*history, word) in model:
        return 10 ** model[(*history, word)][0]
    return 10 ** model.get(history, (0, 0))[1] * probability(model, history[1:], word)


def random_lines(seed, count, words=40):
    rng = random.Random(seed)
    return [
        " ".join(f"w{int(words ** rng.random())}" for _ in range(rng.randint(1, 7)))
        for _ in range(count)
    ]


def test_a_bigram_model_has_the_numbers_that_the_formulas_give_on_paper(arpa):
    # Bigrams: <s> a 3 times, a b and b </s> twice, a c and c </s> once. So Y = 2 / (2 + 2 * 2),
    # and the discounts of the counts 1, 2 and 3 are 1/3, 3/2 and 3.
    # Unigrams count the words to their left: </s> 2, and a, b and c 1. No count is 3, so the fixed
    # discounts take half of these 5, which is spread over the five words that include <unk>.
    a_backoff = (3 / 2 + 1 / 3) / 3
    expected = {
        "<unk>": (0.1, 1),
        "<s>": (1, 3 / 3),
        "</s>": (1 / 5 + 0.1, 1),
        "a": (0.5 / 5 + 0.1, a_backoff),
        "b": (0.2, 3 / 2 / 2),
        "c": (0.2, 1 / 3),
        "b </s>": (0.5 / 2 + 0.75 * 0.3, 1),
        "c </s>": (2 / 3 + 0.3 / 3, 1),
        "<s> a": (0 + 0.2, 1),
        "a b": (0.5 / 3 + a_backoff * 0.2, 1),
        "a c": (2 / 3 / 3 + a_backoff * 0.2, 1),
    }
    found = entries(arpa((["a b", "a b", "a c"], None), order=2))
    assert [" ".join(ngram) for ngram in found] == list(expected)
    assert 10 ** np.array(list(found.values())) == pytest.approx(np.array(list(expected.values())))


@pytest.mark.parametrize("partitioned", [False, True])
def test_the_model_of_lmplz_is_reproduced(golden, arpa, request, partitioned):
    if partitioned:
        request.getfixturevalue("small_partitions")
    ours = arpa(((golden / "train/corpus.en").read_text().split("\n"), None))
    theirs = gzip.decompress((golden / "lm/lm.arpa.gz").read_bytes()).decode()

    def skeleton(text):
        rows = [line.split("\t") for line in text.split("\n")]
        return [(len(row), row[len(row) > 1]) for row in rows]

    assert skeleton(ours) == skeleton(theirs)
    difference = np.array(list(entries(ours).values())) - list(entries(theirs).values())
    assert np.abs(difference).max() < 1e-6


@pytest.mark.parametrize(("order", "weighted"), [(2, False), (4, False), (6, False), (4, True)])
def test_every_history_sums_to_one(arpa, small_partitions, order, weighted):
    weights = np.random.default_rng(1).random(300) if weighted else None
    model = entries(arpa((random_lines(order, 300), weights), order=order))
    words = [ngram[0] for ngram in model if len(ngram) == 1 and ngram != ("<s>",)]
    histories = [(), *(n for n in model if len(n) < order and n[-1] != "</s>")]
    for history in histories[::7]:
        assert sum(probability(model, history, w) for w in words) == pytest.approx(1, abs=1e-5)


def test_fractional_weights_give_the_mean_counts_of_all_possible_texts(arpa):
    lines = ["a b", "a b c", "b a", "c a b", "a b", "b c", "d"]
    weights = [0.9, 0.5, 0.3, 0.6, 0.2, 0.7, 1.0]
    chance = defaultdict(Counter)  # of each adjusted count, for each n-gram
    for present in itertools.product([False, True], repeat=len(lines)):
        odds = math.prod(w if p else 1 - w for w, p in zip(weights, present, strict=True))
        sentences = [f"<s> {line} </s>".split() for line in itertools.compress(lines, present)]
        counts = Counter(pair for s in sentences for pair in itertools.pairwise(s))
        for ngram, count in (counts + Counter(pair[1:] for pair in counts)).items():
            chance[ngram][count] += odds

    def expected(ngram):
        length, history = len(ngram), ngram[:-1]
        t = [sum(c[k] for n, c in chance.items() if len(n) == length) for k in range(5)]
        discounts = [k - (k + 1) * t[1] / (t[1] + 2 * t[2]) * t[k + 1] / t[k] for k in (1, 2, 3)]
        discounts = discounts if min(discounts) >= 0 else [0.5, 1, 1.5]
        family = {n: c for n, c in chance.items() if n[:-1] == history}
        mean = {n: sum(k * p for k, p in c.items()) for n, c in family.items()}
        cut = {
            n: sum(discounts[min(k, 3) - 1] * p for k, p in c.items()) for n, c in family.items()
        }
        lower = expected(ngram[1:]) if history else 1 / 6  # a b c d </s> <unk>
        return (mean[ngram] - cut[ngram] + sum(cut.values()) * lower) / sum(mean.values())

    model = entries(arpa((lines, np.array(weights)), order=2))
    assert {n: 10 ** model[n][0] for n in chance} == pytest.approx(
        {n: expected(n) for n in chance}, rel=1e-5
    )


def test_texts_are_joined_without_their_empty_and_weightless_sentences(arpa):
    first, second = random_lines(1, 100), random_lines(2, 100, words=90)
    weights = np.arange(100) % 2
    assert arpa((["", *first, ""], None), ([""], None), (second, weights)) == arpa(
        (first + second[1::2], None)
    )


def test_words_that_arpa_cannot_hold_are_left_out_with_a_warning(arpa, caplog):
    odd = arpa((["a <s> NULL", "</s> nan <unk>", 'x\ry " a\u00a0b'], None))
    assert "leaves out 4 tokens" in caplog.text
    assert odd == arpa((["a NULL", "nan", '" a\u00a0b'], None))


def test_words_of_any_length_are_spelt_out(arpa):
    words = ["x" * length for length in (15, 16, 17, 300, 1)]
    assert set(itertools.pairwise(words)) < set(entries(arpa(([" ".join(words)], None))))


def test_a_repeated_text_falls_back_to_fixed_discounts_and_says_so(arpa, caplog):
    model = entries(arpa((["a b", "a b"], None), order=2))
    assert "fixed discounts" in caplog.text
    # p(b) = (1 - 0.5) / 3 + 0.5 / 4, and p(b | a) = (2 - 1) / 2 + p(b) / 2
    assert 10 ** model["a", "b"][0] == pytest.approx(0.5 + (1 / 6 + 1 / 8) / 2)


def test_an_order_above_the_longest_sentence_is_empty(arpa):
    assert "ngram 3=2\nngram 4=0\n" in arpa((["a", "b"], None), order=4)


def test_the_bytes_do_not_depend_on_the_threads(tmp_path, small_partitions):
    text = write_side(tmp_path / "text", random_lines(3, 500)), np.linspace(0, 1, 500)
    for threads in (1, 3):
        with start_job(tmp_path / "output", Resources.of(threads=threads)) as job:
            estimate(job, [text], tmp_path / f"{threads}.gz", order=4, stage="lm")
    assert (tmp_path / "1.gz").read_bytes() == (tmp_path / "3.gz").read_bytes()


def test_partitions_that_do_not_fit_in_memory_together_take_turns():
    needs = [6, 1, 5, 2, 2, 9, 1]
    waves = [list(estimation._next_wave(needs, first, 10, workers=2)) for first in (0, 2, 5)]
    assert waves == [[0, 1], [2, 3, 4], [5, 6]]
    assert estimation._next_wave(needs, 0, 10, workers=1) == range(7)


@pytest.mark.parametrize("order", [2, 4])
def test_little_memory_gives_the_same_bytes(tmp_path, small_partitions, monkeypatch, order):
    lines = random_lines(3, 500)
    text = write_side(tmp_path / "text", lines), np.random.default_rng(0).random(len(lines))

    def build(memory):
        with start_job(tmp_path / "output", Resources.of(threads=2, memory=memory)) as job:
            estimate(job, [text], tmp_path / "lm.gz", order=order, stage="lm")
        return (tmp_path / "lm.gz").read_bytes()

    ample = build("2G")
    commonest = max(len(lines), *Counter(" ".join(lines).split()).values())
    monkeypatch.setattr(estimation, "_TOKEN_BYTES", 2**30 // commonest)
    assert build("2G") == ample  # in turns
    assert build("1G") == ample  # the largest on disk
    monkeypatch.setattr(estimation, "_TOKEN_BYTES", 2**30)
    assert build("1G") == ample  # all on disk


def test_a_nested_stage_keeps_only_a_link_to_the_model(job, tmp_path):
    text = write_side(tmp_path / "text", random_lines(3, 50)), None
    estimate(job, [text], tmp_path / "lm.gz", order=2, stage="sweep/3")
    assert [path.name for path in (job.folder / "sweep/3").iterdir() if path.is_dir()] == []
    assert (job.folder / "sweep/3/model").samefile(tmp_path / "lm.gz")


def test_a_partition_on_disk_takes_little_memory(tmp_path, monkeypatch):
    """Every other word is the same one. tracemalloc sees the arrays of numpy and of kernels."""
    words = np.random.default_rng(0).integers(300, size=(1000, 100))
    text = write_side(tmp_path / "text", [" the ".join(map(str, line)) for line in words]), None
    monkeypatch.setattr(occurrences, "_TASK_TOKENS", (4096, 4096))
    monkeypatch.setattr(printing, "_BATCH_LINES", 1024)
    # pathlib interns each name, and at times Python allocates megabytes for a new table of them.
    monkeypatch.setattr("sys.intern", str)

    def peak():
        with start_job(tmp_path / "output", Resources.of(threads=1, memory="1G")) as job:
            tracemalloc.start()
            try:
                estimate(job, [text], tmp_path / "lm.gz", order=4, stage="lm")
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    in_memory = min(peak(), peak())  # the first run may compile
    monkeypatch.setattr(estimation, "_TOKEN_BYTES", 2**30 // 50_000)
    assert peak() < in_memory / 5


def test_what_cannot_be_estimated_is_refused(arpa):
    with pytest.raises(LdptError, match="no text"):
        arpa((["a b", ""], np.array([0, 1])))
    with pytest.raises(SettingsError, match="from 2 to 6"):
        arpa((["a b"], None), order=1)
