"""What a model remembers of another translator: which it is, and how the two are best joined."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ldpt.runtime.errors import InputError
from ldpt.runtime.files import atomic_file
from ldpt.system.system import JOINING
from ldpt.teacher.drafts import Trust
from ldpt.teacher.steering import Push

TABLES, ALONE, JOINED = "tables", "alone", "joined"
_VERSION = 1


@dataclass(frozen=True, slots=True)
class Way:
    """One way to translate with another translator, which the tables may `push`.

    Unless `longest` is 0, our search translates too, with the draft's phrases among its options.
    Its translation is taken if the passage has up to so many words, or if its phrases are long.
    """

    longest: int = 0
    push: Push = field(default_factory=Push)
    trust: Trust = field(default_factory=Trust)
    least_strength: float = 0.0  # a draft with weaker links to its source is ignored
    is_used: bool = True  # False for the tables alone

    @property
    def name(self) -> str:
        return TABLES if not self.is_used else JOINED if self.longest else ALONE


@dataclass(frozen=True, slots=True, kw_only=True)
class Joining:
    """The contents of teacher.json. A way is None until it has been chosen."""

    languages: tuple[str | None, str | None]
    with_drafts: Way | None = None  # for drafts that the user gives
    with_teacher: Way | None = None
    teacher: str | None = None  # a folder, or a name on the hub
    revision: str | None = None  # on the hub
    steering: dict[str, Any] | None = None  # the weights of its network
    quotes: dict[str, str] = field(default_factory=dict)  # the domain's, for each of a source
    case: str = "keep"  # these two describe tokens that ldpt did not make
    escape: bool = False

    def write(self, folder: Path) -> None:
        with atomic_file(folder / JOINING) as draft:
            draft.write_text(json.dumps({"version": _VERSION} | asdict(self)) + "\n")

    @classmethod
    def read(cls, file: Path) -> "Joining":
        try:
            fields = json.loads(file.read_bytes())
            if fields.pop("version") > _VERSION:
                raise InputError(file, None, "a later ldpt wrote it", "Upgrade ldpt.")
            for key in ("with_drafts", "with_teacher"):
                if way := fields[key]:
                    parts = {"push": Push(*way["push"]), "trust": Trust(*way["trust"])}
                    fields[key] = Way(**way | parts)
            return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError):
            fix = "Restore it, or run `ldpt tune` with --teacher or --dev-drafts."
            raise InputError(file, None, "the file is damaged", fix) from None
