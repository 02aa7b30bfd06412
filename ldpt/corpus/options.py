"""How a corpus is read. This module is light, so that `--help` can import it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Union

from ldpt.runtime.errors import SettingsError, check_choice
from ldpt.runtime.files import StrPath
from ldpt.text.preprocessing import CASES, RAW_VERSION, Preprocessing, protecting

if TYPE_CHECKING:
    import polars as pl

# A stem, a file or a folder; a frame; or a list of (source, target) or (source, target, links).
Corpus: TypeAlias = Union[StrPath, "pl.DataFrame", "pl.LazyFrame", Sequence[tuple[str, ...]]]

MAX_WORDS = 250


class Reading(TypedDict, total=False):
    """The keywords of every function that reads a corpus. See `CorpusOptions`."""

    source: str | None
    target: str | None
    raw: bool | None
    case: str | None
    escape: bool
    protect: str | Sequence[str]
    max_words: int


@dataclass(frozen=True, slots=True)
class CorpusOptions:
    """The languages of a corpus and how its text is treated, checked on creation."""

    source: str | None = None  # language codes
    target: str | None = None
    raw: bool | None = None  # None: only if the model in use was made from raw text
    case: str | None = None  # None: "lower" for raw text, else "keep"
    escape: bool = False  # escape Moses's special characters in tokenised text
    protect: str | Sequence[str] = ()  # regular expressions for text that is no prose
    max_words: int = MAX_WORDS  # a pair with a longer side is skipped
    model: Preprocessing | None = None  # a model's own; it overrides `raw`, `case` and `escape`

    def __post_init__(self) -> None:
        if self.case is not None:
            check_choice("--case", self.case, CASES)
        if not 1 <= self.max_words <= 0xFFFF:
            raise SettingsError(f"--max-words must be from 1 to 65535, not {self.max_words}")
        if self.source is not None and self.source == self.target:
            raise SettingsError(
                f"-s and -t are both {self.source}", "Give each side a code of its own."
            )

    @property
    def preprocessing(self) -> Preprocessing | None:
        """What is done to the text. None if it is taken as it is."""
        case, found = self.case or ("lower" if self.raw else "keep"), self.model
        if found is None and self.raw and not (self.source and self.target):
            raise SettingsError(
                "--raw needs the languages, as each has its own rules",
                "Add -s and -t: -s es -t en.",
            )
        if found is None and (self.raw or self.escape or case != "keep"):
            found = Preprocessing(
                source=self.source,
                target=self.target,
                tokenise=bool(self.raw),
                escape=bool(self.raw or self.escape),
                case=case,
                version=RAW_VERSION if self.raw else 1,
            )
        return protecting(found, self.protect)

    def following(self, preprocessing: Preprocessing | None) -> "CorpusOptions":
        """The options for text that goes to a model whose own corpus had this preprocessing."""
        if preprocessing is None:
            return self
        return replace(
            self,
            source=self.source or preprocessing.source,
            target=self.target or preprocessing.target,
            model=None if self.raw is False else preprocessing,
        )


def as_corpora(corpora: Corpus | Sequence[Corpus]) -> list[Corpus]:
    """A list of corpora from one or several. A list of tuples of strings is one corpus."""
    given: Any = corpora
    if isinstance(given, str | os.PathLike) or not isinstance(given, Sequence):
        return [given]
    if not given:
        raise SettingsError("no corpus was given, or it has no sentence pairs")
    first = given[0]
    is_pair = isinstance(first, tuple | list) and first and isinstance(first[0], str | None)
    return [given] if is_pair else list(given)
