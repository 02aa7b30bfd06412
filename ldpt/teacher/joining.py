"""What a model remembers of another translator: which it is, and how the two are best joined."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ldpt.runtime.errors import InputError
from ldpt.runtime.files import atomic_file
from ldpt.system.system import JOINING
from ldpt.teacher.drafts import Trust

TABLES, ALONE, STEERED, JOINED = "tables", "alone", "steered", "joined"
_VERSION = 1


_UNFITTED = Trust()


@dataclass(frozen=True, slots=True)
class Way:
    """One way to translate.

    TABLES ignores the other translator, and ALONE takes its draft. STEERED takes the draft that the
    tables steered. JOINED offers our search the phrases of the draft, a steered one if possible.
    """

    name: str = TABLES
    trust: Trust = _UNFITTED
    least_strength: float = 0.0  # a draft with weaker links to its source is ignored


@dataclass(frozen=True, slots=True, kw_only=True)
class Joining:
    """The contents of teacher.json."""

    with_drafts: Way  # for drafts that the user gives
    languages: tuple[str | None, str | None]
    with_teacher: Way = Way()
    teacher: str | None = None  # a folder, or a name on the hub
    revision: str | None = None  # on the hub
    steering: dict[str, Any] = field(default_factory=dict)  # its weights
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
                fields[key] = Way(**fields[key] | {"trust": Trust(*fields[key]["trust"])})
            return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError):
            fix = "Restore it, or run `ldpt tune` with --teacher or --dev-drafts."
            raise InputError(file, None, "the file is damaged", fix) from None
