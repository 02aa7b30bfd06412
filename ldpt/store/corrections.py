"""The corrections of a model or an export: an SQLite file beside its tables.

Each call opens the file anew, and is one transaction. So threads and processes may share it, a
reader sees all that was acknowledged before it asked, and a kill loses nothing of that.
"""

import json
import sqlite3
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ldpt.runtime.errors import InputError
from ldpt.runtime.files import copy_access
from ldpt.runtime.inventory import CORRECTIONS

_VERSION = 1
_PATIENCE = 120  # seconds that a process waits for another
_TABLES = (
    "CREATE TABLE model (kind TEXT NOT NULL)",
    """CREATE TABLE corrections (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT NOT NULL, context TEXT, source TEXT NOT NULL, target TEXT NOT NULL, plural TEXT,
        forms TEXT NOT NULL, source_tokens TEXT, target_tokens TEXT, links TEXT)""",
    "CREATE INDEX by_key ON corrections (key)",
    """CREATE TABLE phrases (
        source TEXT, number INTEGER, target TEXT, links TEXT, guesses INTEGER,
        PRIMARY KEY (source, number, target)) WITHOUT ROWID""",
    "CREATE INDEX by_number ON phrases (number)",
)
_MESSAGES = "SELECT context, source, target, plural, forms, number FROM corrections"

AlignedPair = tuple[str, str, str]  # source tokens, target tokens, and links such as 0-0 1-2
CutPhrase = tuple[str, str, str, int]  # such a pair, and how many of its links are guessed
PhraseUse = tuple[str, str, int, int]  # the same without the source, and the correction's number


class Correction(NamedTuple):
    """A message as a person wrote it. Its context, source and plural identify it."""

    context: str | None
    source: str
    target: str
    plural: str | None = None
    forms: Sequence[str] = ()
    number: int = 0  # the store gives a later one a higher number


class AlignedCorrection(NamedTuple):
    correction: Correction
    key: str  # by which `CorrectionStore.messages` finds it
    whole: AlignedPair | None
    phrases: Sequence[CutPhrase]


class CorrectionStore:
    """`kind` names the languages and tokens of the model. A store of another kind is refused."""

    def __init__(self, folder: Path, kind: str | None = None) -> None:
        self.file, self._kind = folder.absolute() / CORRECTIONS, kind

    def add(self, batch: Sequence[AlignedCorrection]) -> int:
        """Store these in place of earlier ones for their messages. Returns how many were news."""
        news = 0
        with self._opened(write=True) as db:
            assert db
            for (context, source, target, plural, forms, _), key, whole, phrases in batch:
                same = "key = ? AND context IS ? AND source = ? AND plural IS ?"
                message, texts = (key, context, source, plural), (target, json.dumps(forms))
                query = f"SELECT number, target, forms, links FROM corrections WHERE {same}"
                old = db.execute(query, message).fetchone()
                is_known = bool(old) and old[1:3] == texts
                if is_known and old[3] is None:  # the tables have it
                    whole, phrases = None, ()
                news += not is_known
                _delete(db, [old[0]] if old else [])
                number = db.execute(
                    "INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (key, context, source, target, plural, texts[1], *(whole or [None] * 3)),
                ).lastrowid
                rows = ((f, number, *rest) for f, *rest in phrases)
                db.executemany("INSERT OR IGNORE INTO phrases VALUES (?, ?, ?, ?, ?)", rows)
        return news

    def remove(self, numbers: Sequence[int]) -> None:
        with self._opened(write=True) as db:
            assert db
            _delete(db, numbers)

    def all(self) -> list[Correction]:
        """The earliest is first."""
        with self._opened() as db:
            return list(map(_correction, db.execute(f"{_MESSAGES} ORDER BY number"))) if db else []

    def messages(self, keys: Sequence[str]) -> list[list[Correction]]:
        """The corrections that have each key, the latest first."""
        query = f"{_MESSAGES} WHERE key = ? ORDER BY number DESC"
        with self._opened() as db:
            return [list(map(_correction, db.execute(query, (key,)))) if db else [] for key in keys]

    def latest_pairs(self, limit: int) -> list[tuple[str, str]]:
        """The tokens of both sides, the latest first."""
        query = "SELECT source_tokens, target_tokens FROM corrections WHERE links NOT NULL"
        query += " ORDER BY number DESC LIMIT ?"
        with self._opened() as db:
            return db.execute(query, (limit,)).fetchall() if db else []

    def phrases(
        self, sources: Iterable[str] | None, limit: int
    ) -> tuple[dict[str, list[PhraseUse]], dict[int, str]]:
        """The latest uses of these source phrases or of all, and their corrections' sources."""
        given = "SELECT value FROM json_each(?)"
        query = "SELECT target, links, guesses, number FROM phrases WHERE source = ?"
        query += f" ORDER BY number DESC LIMIT {limit}"
        with self._opened() as db:
            if not db:
                return {}, {}
            found = (
                db.execute("SELECT DISTINCT source FROM phrases")
                if sources is None
                else db.execute(
                    f"{given} WHERE EXISTS (SELECT 1 FROM phrases WHERE source = value)",
                    (json.dumps(list(sources)),),
                )
            )
            uses = {row[0]: db.execute(query, row).fetchall() for row in found.fetchall()}
            numbers = json.dumps(list({use[-1] for own in uses.values() for use in own}))
            query = f"SELECT number, source_tokens FROM corrections WHERE number IN ({given})"
            return uses, dict(db.execute(query, (numbers,)))

    def copied(self, folder: Path) -> "CorrectionStore":
        """The store as it is now in another folder, which gets no file if this has none."""
        copy = CorrectionStore(folder, self._kind)
        with self._opened() as db:
            if db:
                with closing(sqlite3.connect(copy.file)) as other:
                    db.backup(other)
                copy.file.chmod(stat.S_IMODE(self.file.stat().st_mode) | stat.S_IWUSR)
        return copy

    def hand_over(self) -> list[AlignedPair]:
        """Give up the aligned pairs and their phrases, for tables to hold. The messages stay."""
        if not self.file.exists():
            return []
        with self._opened(write=True) as db:
            assert db
            columns = "source_tokens, target_tokens, links"
            query = f"SELECT {columns} FROM corrections WHERE links NOT NULL ORDER BY number"
            pairs = db.execute(query).fetchall()
            db.execute(f"UPDATE corrections SET ({columns}) = (NULL, NULL, NULL)")
            db.execute("DELETE FROM phrases")
        with closing(sqlite3.connect(self.file)) as db:
            db.execute("VACUUM")
        return pairs

    def verify(self) -> None:
        """Raise an error if the file is damaged."""
        with self._opened() as db:
            if db and (said := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(said.splitlines()[-1])

    @contextmanager
    def _opened(self, *, write: bool = False) -> Iterator[sqlite3.Connection | None]:
        """A transaction. A reader gets None if nothing was ever learnt."""
        if not (write or self.file.exists()):
            yield None
            return
        try:
            if write:
                self._prepare()
            uri = f"{self.file.as_uri()}?mode=rw"  # SQLite falls back to reading
            with closing(sqlite3.connect(uri, _PATIENCE, isolation_level=None, uri=True)) as db:
                if write:
                    db.executescript("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON")
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                version = db.execute("PRAGMA user_version").fetchone()[0]
                if write and not version:
                    for statement in (*_TABLES, f"PRAGMA user_version = {_VERSION}"):
                        db.execute(statement)
                    db.execute("INSERT INTO model VALUES (?)", (self._kind,))
                elif version:
                    self._check(db, version)
                yield db if write or version else None
                db.execute("COMMIT")
        except (sqlite3.DatabaseError, PermissionError) as error:
            raise self._fault(error) from None

    def _prepare(self) -> None:
        """Refuse a protected model. A new file gets the access of the model's other files."""
        folder = self.file.parent
        if not all(path.stat().st_mode & 0o222 for path in (folder, self.file) if path.exists()):
            raise PermissionError
        with suppress(FileExistsError):
            self.file.touch(0o600, exist_ok=False)
            files = filter(Path.is_file, sorted(folder.iterdir()))
            if others := [f for f in files if not f.name.startswith(CORRECTIONS)]:
                copy_access(min(others, key=lambda f: f.stat().st_mode & 0o077), self.file)
                self.file.chmod(self.file.stat().st_mode & 0o666 | stat.S_IWUSR)

    def _check(self, db: sqlite3.Connection, version: int) -> None:
        if version > _VERSION:
            raise InputError(self.file, None, "a later release wrote it", "Upgrade ldpt.")
        if self._kind not in (None, kind := db.execute("SELECT kind FROM model").fetchone()[0]):
            raise InputError(
                self.file,
                None,
                f"its corrections are for a model of {kind}, but this is one of {self._kind}",
                "Save them with `ldpt learn MODEL --list`, and then remove the file.",
            )

    def _fault(self, error: Exception) -> InputError:
        name = getattr(error, "sqlite_errorname", "")
        if isinstance(error, PermissionError) or "READONLY" in name or "CANTOPEN" in name:
            cause = "the model is write-protected, or this user may not open its corrections"
            fix = f"Use a copy of the model, or allow it: chmod -R u+rw {self.file.parent}"
        elif "BUSY" in name:
            cause, fix = f"another process has locked it for {_PATIENCE} s", "Try again."
        elif "FULL" in name or "IOERR" in name:
            cause, fix = f"the disk failed or is full ({error})", "Make room, and try again."
        else:
            cause = f"the file is damaged ({error})"
            fix = "Restore it from a copy, or remove it and learn the corrections again."
        return InputError(self.file, None, cause, fix)


def _delete(db: sqlite3.Connection, numbers: Sequence[int]) -> None:
    for table in ("corrections", "phrases"):
        db.executemany(f"DELETE FROM {table} WHERE number = ?", ((n,) for n in numbers))


def _correction(row: tuple[str | None, str, str, str | None, str, int]) -> Correction:
    return Correction(*row[:4], tuple(json.loads(row[4])), row[5])
