"""Every problem of a moses.ini, and of the files that it names."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import polars as pl

from ldpt.checks.tables import check_table
from ldpt.corpus.problems import Problem, Tally
from ldpt.decode.features import score_count
from ldpt.decode.features.joint_model import mixture_of
from ldpt.lm.arpa import is_binary, read_arpa
from ldpt.moses import paths
from ldpt.moses.folders import EXPORT_RECORD
from ldpt.moses.ini import JOINT_TYPES, Ini
from ldpt.moses.ini_syntax import Feature
from ldpt.moses.weights import DEGENERATE_FIX, degenerate_weights
from ldpt.moses.word_alignments import require_word_alignments
from ldpt.runtime.errors import InputError
from ldpt.runtime.jobs import Job
from ldpt.runtime.lines import read_blocks
from ldpt.runtime.progress import log
from ldpt.system.system import System

_TEXT_TABLES = ("PhraseDictionaryMemory", "LexicalReordering")


def caught(kind: str, check: Callable[[], Iterable[Problem]]) -> Iterator[Problem]:
    """What a check finds, and then the error that stopped it, if one did."""
    try:
        yield from check()
    except InputError as error:
        yield Problem.of(error, kind)


def check_ini(job: Job, path: Path) -> Iterator[Problem]:
    """The problems of an ini as Moses would read it, and of each file that it names."""
    ini = System.open(path, as_written=True).ini
    form = " of the legacy form" * ini.legacy
    log.info("%s: an ini%s with %s features.", ini.path, form, len(ini.features))
    strays = Tally(str(ini.path))
    for value in ini.stray_weights():
        fix = "Moses refuses them. Correct the name, or remove the line."
        strays.error("stray-weights", value.line, "these weights belong to no feature", fix)
    yield from strays.problems
    if not ini.of_type("PhraseDictionary", "ProbingPT"):
        yield Problem("no-table", "error", str(ini.path), "it names no phrase table", "Add one.")
    if cause := degenerate_weights(ini):
        yield Problem("degenerate-weights", "warning", str(ini.path), cause, DEGENERATE_FIX)
    if ini.of_type(*JOINT_TYPES):
        yield from caught("no-alignments", partial(_word_alignments, ini))
    for feature in ini.features:
        yield from caught("weights", partial(_weights, ini, feature))
        for key in paths.PATH_OPTIONS:
            if key in feature.options or (key == "path" and feature.type == _TEXT_TABLES[0]):
                yield from caught("missing-file", partial(_file, job, feature, key))
        if feature.type == "BilingualMixture":
            yield from caught("missing-file", partial(_mixture, feature))


def check_language_model(path: Path) -> list[Problem]:
    """Read an ARPA file to its end. Only the numbers of the sentence markers are converted."""
    for _ in read_arpa(path, pl.Series(["<unk>", "<s>", "</s>"])):
        pass
    log.info("%s: a whole ARPA file.", path)
    return []


def _warning(feature: Feature, kind: str, cause: str, fix: str) -> Problem:
    value = feature.value
    return Problem(kind, "warning", str(value.path), cause, fix, lines=(value.line,))


def _word_alignments(ini: Ini) -> list[Problem]:
    require_word_alignments(ini, whole=True)
    return []


def _mixture(feature: Feature) -> list[Problem]:
    mixture_of(feature)
    return []


def _weights(ini: Ini, feature: Feature) -> Iterator[Problem]:
    count = score_count(feature)
    if count is None:
        return
    ini.weights_of(feature, count)
    if feature.name not in ini.weights and feature.type != "UnknownWordPenalty":
        cause = f"{feature.name} has no weights, so Moses will use 1"
        yield _warning(feature, "no-weights", cause, "Add its line to [weight].")


def _file(job: Job, feature: Feature, key: str) -> Iterator[Problem]:
    written = feature.option(key)
    if Path(written).is_absolute() and not paths.exists(Path(written)):
        raise feature.error(
            f"{written[:300]} does not exist",
            f"Correct {key}=. After moving a model of ldpt's, run `ldpt ini` on it.",
        )
    path = paths.locate(feature, key)
    is_exported = feature.value.path.with_name(EXPORT_RECORD).is_file()  # Moses starts there
    if not (paths.exists(Path(written)) or is_exported):
        cause = f"Moses would not find {written[:300]} from this folder"
        fix = "It reads a relative path from its working directory. Make the path absolute."
        yield _warning(feature, "relative-path", cause, fix)
    if key == "path":
        yield from caught("unreadable", partial(_contents, job, feature, path))


def _contents(job: Job, feature: Feature, path: Path) -> Iterator[Problem]:
    reordering = feature.type == "LexicalReordering"
    binary = path.name.endswith(paths.BINARY_REORDERING)
    if feature.type in _TEXT_TABLES and not binary:
        for hiding in paths.hiding_tables(path) if reordering else ():
            if hiding.stat().st_mtime <= path.stat().st_mtime:
                cause = f"{hiding} is stale, and Moses would load it in place of {path.name}"
                yield _warning(feature, "stale", cause, "Delete it, or build it again.")
        yield from check_table(job, path, score_count(feature), reordering=reordering)
    elif binary or feature.type.startswith(("PhraseDictionary", "ProbingPT")):
        cause = f"{feature.name} is a binarised or special table, which ldpt cannot read"
        fix = "To adapt it, name the text table that it was made from."
        yield _warning(feature, "binarised", cause, fix)
    elif feature.type == "Generation":
        for _ in read_blocks(path):  # which refuses a cut or damaged archive
            pass
    elif feature.type in ("KENLM", "OpSequenceModel") and not is_binary(path):
        yield from check_language_model(path)
