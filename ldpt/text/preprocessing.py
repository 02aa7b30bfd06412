"""How a system's text becomes tokens. It is saved with the system, so that all text is alike."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from ldpt.runtime.errors import LdptError, SettingsError

CASES = ("lower", "true", "keep")
RAW_VERSION = 2  # of the rules by which --raw makes tokens

SideName = Literal["source", "target"]


@dataclass(frozen=True, slots=True)
class Style:
    """How the target text is written. `typography` explains the first two tables."""

    spacing: Mapping[str, str] = field(default_factory=dict)
    marks: Mapping[str, str] = field(default_factory=dict)
    forms: Mapping[str, str] = field(default_factory=dict)  # by side: the words with capitals


@dataclass(frozen=True, slots=True, kw_only=True)
class Preprocessing:
    """What `--raw`, `--escape`, `--case` and `--protect` asked for, and what was learnt for it."""

    source: str | None = None  # language codes
    target: str | None = None
    tokenise: bool = False
    escape: bool = False
    case: str = "keep"
    version: int = RAW_VERSION
    protect: tuple[str, ...] = ()  # regular expressions for the user's own syntax
    capitals: Mapping[str, str] | None = None  # by side: the words that truecasing leaves a capital
    style: Style | None = None
    variety: str | None = None  # the target language as the corpus states it: pt_BR under -t pt

    @property
    def masks(self) -> bool:
        """Whether the tables have masks in place of placeholders, code and numbers."""
        return self.tokenise and self.version > 1

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value not in (None, ())}

    @classmethod
    def from_json(cls, fields: Any) -> "Preprocessing | None":
        """The inverse of `as_json`. None stands for text that is taken as it is."""
        if fields is None:
            return None
        try:
            version = fields.get("version", 1)
            if version > RAW_VERSION:
                raise LdptError(
                    f"the model's raw text has version {version}, but this ldpt reads up to "
                    f"version {RAW_VERSION}",
                    "Upgrade ldpt.",
                )
            style = Style(**fields["style"]) if "style" in fields else None
            protect = tuple(fields.get("protect", ()))
            found = cls(**fields | {"version": version, "style": style, "protect": protect})
            tables = [found.capitals or {}, *fields.get("style", {}).values()]
            texts = [found.source or "", found.target or "", found.variety or "", *protect]
            "".join([*texts, *(text for table in tables for text in table.values())])
            if found.case in CASES and {"tokenise", "escape"} <= fields.keys():
                return found
        except (AttributeError, TypeError):
            pass
        raise LdptError(
            "the model's record of how its text was tokenised is damaged",
            "Restore the model from a copy, or build it again.",
        )


def same_tokens(first: Preprocessing | None, second: Preprocessing | None) -> bool:
    """Whether both give the same tokens for prose. Their styles of output may differ."""
    a, b = (p and replace(p, style=None, variety=None, protect=()) for p in (first, second))
    return a == b


def protecting(known: Preprocessing | None, given: str | Sequence[str]) -> Preprocessing | None:
    """The preprocessing with the further patterns of `--protect`."""
    if not given:
        return known
    import regex

    if not (known and known.tokenise):
        raise SettingsError("--protect needs raw text", "Build the model with --raw.")
    patterns = [given] if isinstance(given, str) else given
    for pattern in patterns:
        try:
            if regex.match(pattern, ""):
                raise SettingsError(f"--protect {pattern!r} matches empty text", "Use + for *.")
        except regex.error as error:
            raise SettingsError(
                f"--protect {pattern!r} is no regular expression: {error}",
                "Put a backslash before a bracket or another character that stands for itself.",
            ) from None
    return replace(known, protect=tuple(dict.fromkeys([*known.protect, *patterns])))
