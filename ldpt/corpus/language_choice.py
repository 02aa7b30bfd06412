"""Decides which of the languages met in a corpus are its source and its target."""

from collections.abc import Sequence

from ldpt.corpus.problems import listed
from ldpt.runtime.errors import LdptError
from ldpt.text.languages import EQUIVALENT, EXACT, OTHER_REGION, fit, matching, with_defaults

SOURCE, TARGET = 0, 1
MAX_LANGUAGES = 2_000


class LanguageChoiceError(LdptError):
    """The codes do not single out two languages. The caller adds the name of the file."""


class LanguageChoice:
    """Gives each language label a side, or none, from all the labels met so far.

    With `-t pt-BR`, the label `pt-PT` is the target only while the corpus has shown no better one.
    Files are streamed, so a better label may come late: `revised` is then set, and the corpus must
    be read again with the same object. A side without a code takes the first language that is free.
    """

    def __init__(self, source: str | None, target: str | None) -> None:
        self.given = source, target
        self.codes = [source, target]
        self.sides: dict[str, int | None] = {}
        self.revised = False
        self._rivals: list[str] = []  # labels that fit equally well, and met in one unit

    def start_pass(self) -> None:
        """Begin a reading of the corpus. What earlier ones learnt about its labels is kept."""
        self.revised, self._rivals = False, []

    def side_of(self, label: str, usual: int = SOURCE) -> int | None:
        """SOURCE, TARGET or None. `usual` is the side on which the file itself puts the label."""
        if label not in self.sides:
            self._add(label, usual)
        return self.sides[label]

    def is_reversed(self, source: str | None, target: str | None) -> bool | None:
        """Whether text translated from `source` into `target` runs against the codes.

        The answer is None if it is in other languages. A language that is not stated fits any.
        """
        if self.sides.get(source or "") == SOURCE and self.sides.get(target or "") == TARGET:
            return False
        stated = [(label, usual) for usual, label in enumerate((source, target)) if label]
        for label, usual in stated:
            self.side_of(label, usual)
        for reverse in (False, True):
            if all(self.sides[label] == usual ^ reverse for label, usual in stated):
                return reverse
        return None

    def labels_of(self, side: int) -> list[str]:
        """The labels that are read as this side."""
        return [label for label, chosen in self.sides.items() if chosen == side]

    def closest(self, labels: Sequence[str], side: int) -> str:
        """The one to read of several labels of a side that stand in the same unit."""
        best = [labels[k] for k in matching(labels, self.codes[side], None)]
        if len(set(map(with_defaults, best))) > 1:
            self._rivals = best  # an error only if no better label comes later
        return best[0]

    def doubt(self, side: int) -> str | None:
        """What is read for a side, if it is several varieties or another than was asked for.

        Varieties in different scripts are refused, and so are two in one unit.
        """
        if self._rivals:
            raise _ambiguous(self._rivals)
        labels, code = self.labels_of(side), self.codes[side]
        varieties = set(map(with_defaults, labels)) if len(labels) > 1 else set()
        if len({variety.script for variety in varieties}) > 1:
            raise _ambiguous(labels)
        if len(varieties) > 1:
            return f"read from several varieties: {listed(labels)}"
        if labels and fit(labels[0], code) == OTHER_REGION:
            return f"read from {listed(labels)}, as there is no {code}"
        return None

    def _add(self, label: str, usual: int) -> None:
        if len(self.sides) == MAX_LANGUAGES:
            raise LanguageChoiceError(
                f"the corpus names more than {MAX_LANGUAGES:,} languages",
                "Check that its language fields hold language codes.",
            )
        self.sides[label] = None
        free = [side for side in (usual, 1 - usual) if self.codes[side] is None]
        is_taken = any(fit(label, code) is not None for code in self.given)
        if free and not is_taken and all(fit(label, code) != EXACT for code in self.codes):
            self.codes[free[0]] = label
        if any(fit(label, code) is not None for code in self.codes):
            self._choose(label)
        elif None in self.given:
            raise LanguageChoiceError(
                f"the languages are {listed(list(self.sides))}", "Give two of them as -s and -t."
            )

    def _choose(self, new: str) -> None:
        labels = list(self.sides)
        chosen: dict[str, int | None] = dict.fromkeys(labels)
        for side in (TARGET, SOURCE):
            code, other = self.codes[side], self.codes[1 - side]
            best = [labels[k] for k in matching(labels, code, other)]
            if code and best and fit(best[0], code) in (EXACT, EQUIVALENT):
                # Tools differ in whether they write `de` or `de-DE` for the same variety.
                rest = (x for x in labels if x not in best and fit(x, other) is None)
                best += [
                    x for x in rest if fit(x, code) and with_defaults(x) == with_defaults(code)
                ]
            chosen |= dict.fromkeys(best, side)
        self.revised |= any(chosen[x] != side for x, side in self.sides.items() if x != new)
        self.sides = chosen


def _ambiguous(labels: Sequence[str]) -> LanguageChoiceError:
    return LanguageChoiceError(
        f"any of {listed(labels)} could be meant", "Give -s and -t exactly as the file spells them."
    )
