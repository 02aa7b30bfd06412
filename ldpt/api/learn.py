"""`ldpt learn`: corrections that count from the next translation on."""

import tempfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from ldpt.corpus.options import Corpus, CorpusOptions, as_corpora
from ldpt.corpus.problems import stop_at_error
from ldpt.corpus.stored_units import UnitReader
from ldpt.runtime.errors import SettingsError
from ldpt.runtime.files import StrPath
from ldpt.runtime.progress import bar, log
from ldpt.store.corrections import Correction, CorrectionStore
from ldpt.system.system import System
from ldpt.text.compatibility import check_languages
from ldpt.translation.learning import Learner
from ldpt.translation.memory import MESSAGE_SCHEMA

_BATCH = 1_000  # pairs that are aligned together, and stored in one transaction


def learn(
    model: StrPath,
    corpora: Corpus | Sequence[Corpus],
    *,
    source: str | None = None,
    target: str | None = None,
) -> int:
    """Store the pairs of `corpora` as corrections of a model or export. Returns how many are new.

    A message then comes back as corrected, and its phrases help with other messages. The latest
    correction of a message wins. The languages are the model's, unless they are given.
    """
    system = System.open(model)
    learner, latest = Learner(system), dict[object, Correction]()
    check_languages(str(model), system.languages, "the options", (source, target))
    options = CorpusOptions(source or system.languages[0], target or system.languages[1])
    for number, corpus in enumerate(as_corpora(corpora)):
        with tempfile.TemporaryDirectory(prefix="ldpt-") as scratch:
            reader = UnitReader(corpus, options, Path(scratch), number=number)
            for pair in map(learner.as_stored, _corrections_in(reader, learner)):
                latest.pop(message := (pair.context, pair.source, pair.plural), None)
                latest[message] = pair
    news, waiting = 0, iter(latest.values())
    with bar("Learning", len(latest)) as advance:
        while batch := list(islice(waiting, _BATCH)):
            news += learner.learn(batch)
            advance(len(batch))
    log.info("Learnt %s new pairs; %s were known.", f"{news:,}", f"{len(latest) - news:,}")
    return news


def corrections(model: StrPath) -> pl.DataFrame:
    """A model's corrections, the earliest first."""
    rows = [(c.number, *c[:4], list(c.forms)) for c in _any_store(model).all()]
    return pl.DataFrame(rows, {"number": pl.Int64, **MESSAGE_SCHEMA}, orient="row")


def forget(model: StrPath, numbers: int | Sequence[int]) -> None:
    """Take back the corrections that have these numbers in `corrections`, with their phrases."""
    store, wanted = _any_store(model), [numbers] if isinstance(numbers, int) else list(numbers)
    if unknown := sorted(set(wanted) - {correction.number for correction in store.all()}):
        fix = f"See the numbers with: ldpt learn {model} --list"
        raise SettingsError(f"no correction has the number {unknown[0]}", fix)
    if wanted:
        store.remove(wanted)
    log.info("Took back %s corrections.", f"{len(set(wanted)):,}")


def _any_store(model: StrPath) -> CorrectionStore:
    """The model's store, even if it has outlived a model of other languages or tokens."""
    return CorrectionStore(Learner(System.open(model)).store.file.parent)


def _corrections_in(reader: UnitReader, learner: Learner) -> list[Correction]:
    """The pairs that can be learnt. Each kind of skipped line gets a warning with its count."""
    while True:
        found = []
        for _, units in reader.parts():
            for unit in (unit for unit in units if not unit.left_out):
                pair = Correction(
                    unit.context, unit.source, unit.target or "", unit.plural, unit.forms
                )
                if cause := learner.refusal(pair):
                    reader.skipped.warn(cause, unit.line, f"skipped: {cause}")
                    continue
                if cause := learner.fault(pair):
                    reader.notes.warn("last-check", unit.line, cause)
                found.append(pair)
        if reader.finish():
            break
    stop_at_error(reader.notes.problems)
    for problem in (*reader.skipped.problems, *reader.notes.problems):
        log.warning("%s", problem)
    return found
