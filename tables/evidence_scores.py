"""The six scores that `--scores evidence` puts after Moses's four. See docs/method.md, section 6.

Each is a separate source of knowledge about a phrase pair. The decoder multiplies them, and tuning
fits the share of each. With c the plain count and s the count in the seed:

| Score | Value |
|---|---|
| `seed_p_e_given_f` | (s(f,e) + 2 p(e|f)) / (s(f) + 2): the seed's own, backed off to the adapted |
| `in_seed` | e if the seed has the pair, else 1 |
| `relevance` | The mean weight of the pair's sentences |
| `word_relevance` | exp of its words' summed log ratios, over the root of their number |
| `reliability` | (c - D) / c, the factor of `--smoothing discount` |
| `lex_ratio` | The adapted lex(e|f) over the unadapted one |
"""

import numpy as np

from ldpt.runtime.kernels import Array, kernel
from ldpt.tables.lexical_weights import Ragged
from ldpt.tables.smoothing import FIXED_DISCOUNT
from ldpt.tables.text.numbers import LEAST_SCORE, six_digits

SEED_COUNT = "seed_count_fe"  # a stored column that is not printed
_SEED_BACKOFF = 2.0
_WORD_PRIOR = 3.0  # occurrences' worth of belief that a word is no more in-domain than any other
_STEPS, _WIDEST = 50, 20  # a word relevance is rounded to a 50th of a nat, and is at most e^20
_LEVELS = six_digits(np.exp(np.arange(-_WIDEST * _STEPS, _WIDEST * _STEPS + 1) / _STEPS))


def word_log_ratios(inside: list[Array], outside: list[Array]) -> list[Array]:
    """log(P(w | sample) / P(w)) of each side's words, from their counts in and outside the sample.

    If the sample has only one side, that counts twice and the other not at all.
    """
    scale = 2 / max(sum(counts.any() for counts in inside), 1)

    def ratios(own: Array, others: Array) -> Array:
        share = (own.sum() + 1) / (own.sum() + others.sum() + 1)
        found = np.log((own / share + _WORD_PRIOR) / (own + others + _WORD_PRIOR))
        return (found * scale * own.any()).astype(np.float32)

    return list(map(ratios, inside, outside))


def word_relevance(ratios: list[Array], phrases: tuple[Ragged, Ragged]) -> Array:
    """That score for pairs with these source and target words, given `word_log_ratios`."""
    sums, words = np.zeros((2, len(phrases[0][1]) - 1))
    for of_word, (ids, cuts) in zip(ratios, phrases, strict=True):
        _add_ratios(sums, of_word, ids, cuts)
        words += np.diff(cuts)
    levels = np.rint(_STEPS * sums / np.sqrt(words)).astype(np.int64) + _WIDEST * _STEPS
    return _LEVELS.take(levels, mode="clip")


@kernel
def _add_ratios(sums: Array, of_word: Array, ids: Array, cuts: Array) -> None:
    for phrase in range(len(sums)):
        for k in range(cuts[phrase], cuts[phrase + 1]):
            sums[phrase] += of_word[np.uint64(ids[np.uint64(k)])]


def lex_ratio(adapted: Array, unadapted: Array) -> Array:
    """That score, from the two lexical weights."""
    return six_digits(np.clip(adapted / unadapted.astype(np.float64), _LEVELS[0], _LEVELS[-1]))


def count_scores(
    share: Array, plain: Array, seed: Array, seed_of_source: Array
) -> dict[str, Array]:
    """The columns that follow from counts. `share` is c(f,e) / c(f), weighted and unsmoothed."""
    own = (seed + _SEED_BACKOFF * share) / (seed_of_source + _SEED_BACKOFF)
    return {
        "seed_p_e_given_f": six_digits(np.maximum(own, LEAST_SCORE)),
        "in_seed": np.where(seed > 0, np.float32(2.718), np.float32(1)),
        "reliability": six_digits(FIXED_DISCOUNT.apply(plain) / plain),
        SEED_COUNT: seed.astype(np.float32),
    }
