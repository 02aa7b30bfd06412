"""Which way of joining is best: by BLEU and chrF, less what chance and bad grammar may give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ldpt.decode.sentence import Translation
from ldpt.teacher.joined_search import prevails
from ldpt.teacher.joining import Way
from ldpt.text.escapes import unescaped
from ldpt.text.tokeniser import standard_spelling
from ldpt.tuning.dev_set import HeldOutText

SAFE_WORDS = 3  # a search among phrases rarely breaks the grammar of so few
_PARTS = 8  # of the text; the spread of their scores gives the standard error
_DOUBT = 0.5  # standard errors: a lead is taken to be so much less
_NO_LAG = 0.1  # in BLEU or chrF: so little behind a parent counts as level
_LEAST_GAIN = 0.3  # in BLEU plus chrF; for less, a parent stays
_GRAMMAR = 16.0  # in BLEU plus chrF: the cost of searching all words. Neither sees a lost verb
_STEERING = 1.0  # and that of steering, which breaks grammar more often than it mends it


@dataclass(frozen=True, slots=True)
class Trial:
    """A way, and its translations of the held-out passages."""

    way: Way
    translations: list[Translation]  # a draft that stands has no phrases


class Judge:
    """Scores translations on their tokens, with the forms of quotes and dots levelled."""

    def __init__(self, lengths: Sequence[int], references: Sequence[Sequence[str]]) -> None:
        self._lengths = np.array(lengths)
        self._references = [_levelled(words).split(" ") for words in references]

    def scores(self, trial: Trial, rows: slice = slice(None)) -> dict[str, float]:
        text = HeldOutText([], self._references[rows])
        return text.scores([_levelled(own.words) for own in trial.translations[rows]])

    def best(self, parents: Sequence[Trial], others: Sequence[Trial]) -> Trial:
        """The best of those that are behind no parent by either measure, or else least behind."""
        trials, parts = [*parents, *others], [slice(k, None, _PARTS) for k in range(_PARTS)]
        scores = np.array([[list(self.scores(t, rows).values()) for rows in parts] for t in trials])
        leads = scores[:, None] - scores[None, : len(parents)]  # [trials, parents, parts, measures]
        lead, doubt = leads.mean(axis=2), _DOUBT * leads.std(axis=2, ddof=1) / np.sqrt(_PARTS)
        whole = np.array([list(self.scores(t).values()) for t in trials])
        lags = (whole[: len(parents)].max(axis=0) - whole).max(axis=1).clip(min=_NO_LAG)
        merits = (lead - doubt).min(axis=1).sum(axis=1)
        merits -= [_GRAMMAR * self._risk(t) + _STEERING * any(t.way.push) for t in trials]
        merits[len(parents) :] -= _LEAST_GAIN
        return trials[np.lexsort((-merits, lags))[0]]

    def _risk(self, trial: Trial) -> float:
        """The share of the words in long passages that our search pieces from short phrases."""
        pairs = zip(trial.translations, self._lengths.tolist(), strict=True)
        risky = (n for own, n in pairs if own.phrases and not prevails(own, n, SAFE_WORDS))
        return sum(risky) / int(self._lengths.sum())


def _levelled(words: Sequence[str]) -> str:
    return standard_spelling(unescaped(" ".join(words)))
