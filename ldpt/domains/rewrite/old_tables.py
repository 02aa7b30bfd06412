"""Which tables of a system `rewrite` can adapt, and which of them are adapted together."""

from dataclasses import dataclass
from pathlib import Path

from ldpt.moses.system import MosesSystem, TextTable
from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath
from ldpt.runtime.jobs import Job
from ldpt.store.moses_import import store_system
from ldpt.system.input_tables import InputSystem
from ldpt.tables.merge.stored_tables import CONTEXTS, InputTable, ModelTables

_FACTORED = "a factored table, and the seed has only words"


@dataclass(frozen=True, slots=True)
class OldTable:
    """A text table of the system, and its imported copy."""

    text: TextTable
    imported: InputTable


@dataclass(frozen=True, slots=True)
class OldTables:
    """The tables that will be adapted, in the order of the ini."""

    phrases: list[OldTable]
    reordering: list[OldTable]
    lexicon: Path | None  # the word tables that lie beside the first phrase table
    left_alone: list[str]  # each other text table, with the reason

    def reordering_for(self, phrases: OldTable) -> list[OldTable]:
        """The reordering tables that take their counts from this phrase table.

        An ini does not say which belong together, but tables of one training have the same pairs.
        So a reordering table goes with the phrase table that is closest to it in size.
        """

        def partner(table: OldTable) -> OldTable:
            size = table.imported.stored.entries
            return min(self.phrases, key=lambda own: abs(own.imported.stored.entries - size))

        return [table for table in self.reordering if partner(table) is phrases]


def name_of(table: TextTable) -> str:
    """What the user calls a table: its feature's name, or else its path."""
    return table.feature.name if table.feature else str(table.path)


def check_system(given: InputSystem, output: StrPath) -> None:
    """Refuse what cannot be rewritten, before any work."""
    tables, ini = given.whole.tables, given.whole.ini
    if not tables or tables[0].reordering:
        raise InputError(
            given.name,
            None,
            "there is no phrase table here",
            "Give the moses.ini, or the phrase table together with the reordering table.",
        )
    for table in given.system.tables:
        if table.feature and _is_factored(table):
            raise table.feature.error(
                f"{table.feature.name} is {_FACTORED}",
                "Give a system whose tables use factor 0 alone.",
            )
    if ini:
        features = [table.feature for table in tables if table.feature and not _is_factored(table)]
        for feature in features:
            ini.weights_of(feature, feature.integer("num-features"))
        # The new ini must be able to name the files that stay.
        ini.with_absolute_paths(Path(output).resolve(), but=[f.name for f in features])


def import_tables(job: Job, given: InputSystem, *, needs_counts: bool) -> OldTables:
    """Import the text tables. A fault in the first of each kind stops the run.

    A further table with a fault is left alone. With `needs_counts`, so is one without counts.
    """
    first = given.tables(job, "system")
    old = OldTables([], [], first.lexicon, [])
    for number, text in enumerate(given.whole.tables):
        is_first = text in given.system.tables
        try:
            if _is_factored(text):
                raise InputError(text.path, None, f"it is {_FACTORED}", "")
            tables = first if is_first else _imported(job, text, f"system-{number}")
            table = tables.reordering if text.reordering else tables.phrases
            assert table
            if not text.reordering:
                _check_phrase_table(text, table, needs_counts)
        except InputError as error:
            if is_first:
                raise
            place = f"line {error.line:,}: " if error.line else ""
            old.left_alone.append(f"{name_of(text)}: {place}{error.cause}")
        else:
            (old.reordering if text.reordering else old.phrases).append(OldTable(text, table))
    return old


def _imported(job: Job, text: TextTable, scratch: str) -> ModelTables:
    folder = job.fresh_folder(scratch)
    return ModelTables.of(folder / "store", store_system(job, MosesSystem([text], {}), folder))


def _is_factored(table: TextTable) -> bool:
    options = table.feature.options if table.feature else {}
    return any(options.get(f"{side}-factor", "0") != "0" for side in ("input", "output"))


def _check_phrase_table(text: TextTable, table: InputTable, needs_counts: bool) -> None:
    if not {*table.scores} & {*CONTEXTS}:
        raise InputError(
            text.path,
            None,
            "none of its scores sums to 1 like p(e|f)",
            "Give a table of probabilities, with Moses's four scores first.",
        )
    if needs_counts and not table.has_counts:
        raise InputError(
            text.path,
            None,
            "it has no counts, so a sample in one language cannot adapt it",
            "Give the system's --corpus, or translated pairs as --in-domain.",
        )
