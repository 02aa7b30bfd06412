"""Choosing among ways of joining, from their translations."""

from ldpt.decode.sentence import Translation
from ldpt.teacher.joining import Way
from ldpt.teacher.steering import Push
from ldpt.tuning.joining.choice import Judge, Trial

REFERENCES = [[f"w{k}x{place}" for place in range(20)] for k in range(80)]
JUDGE = Judge([20] * 80, REFERENCES)


def trial(way, wrong):
    """Sentence k has its last wrong(k) words wrong."""
    found = [r[: 20 - wrong(k)] + ["no"] * wrong(k) for k, r in enumerate(REFERENCES)]
    phrases = [(0, k, k + 1, k, k + 1) for k in range(20) if way.longest >= 20 or not way.is_used]
    return Trial(way, [Translation(words, [], [], 0, phrases=phrases) for words in found])


TABLES, TEACHER = trial(Way(is_used=False), lambda _: 12), trial(Way(), lambda _: 8)


def test_a_steady_gain_wins_and_a_lucky_one_does_not():
    steady = trial(Way(longest=4), lambda k: 7 if k < 8 else 8)
    lucky = trial(Way(longest=4), lambda k: 0 if k % 8 == 0 else 9)
    assert JUDGE.scores(lucky)["bleu"] > JUDGE.scores(steady)["bleu"]
    assert JUDGE.best([TABLES, TEACHER], [lucky]) is TEACHER
    assert JUDGE.best([TABLES, TEACHER], [lucky, steady]) is steady


def test_our_search_must_gain_much_to_write_long_sentences():
    slight = trial(Way(longest=1000), lambda k: 7 if k < 16 else 8)
    large = trial(Way(longest=1000), lambda _: 6)
    assert JUDGE.best([TABLES, TEACHER], [slight]) is TEACHER
    assert JUDGE.best([TABLES, TEACHER], [slight, large]) is large


def test_steering_must_gain_more_than_a_little():
    def steered(better):
        return trial(Way(push=Push(seed=1)), lambda k: 7 if k < better else 8)

    assert JUDGE.best([TABLES, TEACHER], [steered(8)]) is TEACHER
    assert JUDGE.best([TABLES, TEACHER], [large := steered(24)]) is large


def test_grammar_excuses_no_loss():
    tables = trial(Way(is_used=False), lambda k: 7 if k < 8 else 8)
    assert JUDGE.best([tables, TEACHER], []) is tables
