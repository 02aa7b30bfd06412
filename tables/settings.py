"""The options that decide a table's contents. `--help` imports this, so it loads no library."""

import re
from dataclasses import dataclass
from fractions import Fraction

from ldpt.runtime.errors import SettingsError, check_choice
from ldpt.tables.layout import DEFAULT_REORDERING, ReorderingModel

MAX_PHRASE_WORDS = 20  # the longest source phrase that Moses's decoder looks up
SMOOTHINGS = ("none", "good-turing", "kneser-ney", "discount")
SCORES = ("replace", "add")
EVIDENCE = "evidence"  # a third choice of --scores, and the default
COMBINATIONS = ("linear", "instance-weighting", "fill-up", "back-off")
ADAPTED_SMOOTHING, ADAPTED_SCORES = "discount", "replace"


@dataclass(frozen=True, slots=True, kw_only=True)
class TableSettings:
    """The options of phrase extraction and scoring."""

    max_phrase_length: int = 7
    reordering: str = DEFAULT_REORDERING  # or "none"
    smoothing: str = "none"

    def __post_init__(self) -> None:
        check_choice("--smoothing", self.smoothing, SMOOTHINGS)
        if not 1 <= self.max_phrase_length <= MAX_PHRASE_WORDS:
            raise SettingsError(f"--max-phrase-length must be from 1 to {MAX_PHRASE_WORDS}")
        if self.reordering != "none":
            ReorderingModel.named(self.reordering)

    @property
    def reordering_model(self) -> ReorderingModel | None:
        return None if self.reordering == "none" else ReorderingModel.named(self.reordering)

    @property
    def reordering_type(self) -> str:
        return self.reordering_model.type if self.reordering_model else "wbe"


@dataclass(frozen=True, slots=True, kw_only=True)
class Adaptation:
    """Which scores are computed from weighted counts. The unweighted ones are stored as well."""

    scores: str = ADAPTED_SCORES
    adapt_phrases: bool = True
    adapt_lexical: bool = True
    adapt_reordering: bool = True

    def __post_init__(self) -> None:
        check_choice("--scores", self.scores, (EVIDENCE, *SCORES))


@dataclass(frozen=True, slots=True)
class Keep:
    """The option --keep: a share of the entries, or their number."""

    amount: Fraction
    is_share: bool

    @classmethod
    def of(cls, given: str | int | None) -> "Keep | None":
        if given is None:
            return None
        match = re.fullmatch(r"(\d{0,3}\.?\d{1,9}) ?%|(\d{1,18})", str(given).strip())
        amount = Fraction(match[2] or f"{match[1]}e-2") if match else 0
        if not match or not amount or (match[1] and amount > 1):
            raise SettingsError(
                f"--keep cannot be {given!r}",
                "Give a share up to 100%, such as 10%, or a number of entries, such as 500000.",
            )
        return cls(Fraction(amount), bool(match[1]))

    def of_all(self, entries: int) -> int:
        """How many of so many entries to keep."""
        return round(self.amount * entries) if self.is_share else min(int(self.amount), entries)

    def __str__(self) -> str:
        return f"{float(100 * self.amount):g}%" if self.is_share else str(self.amount)
