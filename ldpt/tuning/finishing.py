"""The last step of every command that makes a model: tune its weights, and save it."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ldpt.decode.decoder import Decoder
from ldpt.decode.feature_vector import Features
from ldpt.decode.features.language_model import LanguageModelFeature
from ldpt.decode.input_phrases import input_phrases
from ldpt.decode.n_best import Weights
from ldpt.decode.settings import ROUNDS, TUNING_STACK
from ldpt.lm.arpa import is_binary
from ldpt.moses import paths
from ldpt.moses.folders import INI_FILE
from ldpt.moses.ini import LANGUAGE_MODEL_TYPES, Ini
from ldpt.runtime.errors import InputError, LdptError
from ldpt.runtime.files import StrPath
from ldpt.runtime.jobs import Job
from ldpt.runtime.progress import log
from ldpt.runtime.timings import stage_seconds
from ldpt.store.manifest import SCORED_SYSTEMS, Manifest
from ldpt.system.default_ini import default_ini
from ldpt.system.system import System
from ldpt.tables.layout import StoredTable
from ldpt.tables.parts import write_part
from ldpt.tables.settings import Keep
from ldpt.tables.text.pruning import Pruning, write_pruned
from ldpt.tables.text.word_tables import write_word_tables
from ldpt.translation.confidence import ConfidenceModel
from ldpt.tuning.dev_set import HeldOutText
from ldpt.tuning.joining.joiner import LEAST_PASSAGES, Joiner, summary_lines
from ldpt.tuning.joint_verdict import joint_verdict, verdict_line
from ldpt.tuning.pruned_model import prune_in_place, size_line
from ldpt.tuning.rounds import tune_weights

_STEPS = {  # what the summary calls the stages of `--timings`
    "reading and aligning": "^(corpus|dev-|lm-text|monolingual)|lign",
    "extracting phrases": "^(extracted|sources|targets)$",
    "EM": "^em$|-bigrams$|^phrase-evidence$|^stand-in",
    "joint models": "nnjm",
    "tuning": "^(tuning|comparing|held-out model)$",
    "the other translator": "^joining$",
    "tables and language models": "",
}
_JOINT = "BilingualNPLM"
_SHORTEST_STAGE = 0.5  # seconds; the summary names no shorter one


class NewModel(NamedTuple):
    """A model that has all its files but the ini and the manifest."""

    manifest: Manifest
    folder: Path  # where they lie now
    ini: Ini | None = None  # with the paths of the finished model, if not its default ini


@dataclass(frozen=True, slots=True)
class Tuning:
    """What a new model is tuned on, and what it is compared with."""

    held_out: HeldOutText
    threads: int
    # If the model has counted the held-out text: writes into a folder the same model without that
    # text. It needs no text tables, and no file that would be the same.
    without_held_out: Callable[[Path], Manifest] | None = None
    # What the user had before: a system, or a manifest that reads other columns of the new tables.
    before: Callable[[Manifest], System | Manifest] | None = None
    rounds: int = ROUNDS  # 0 if the text is only to show what a joint model adds


class _Trial(NamedTuple):
    """A new model as it is without its held-out text, and filtered to that text."""

    ini: Ini
    word_tables: Path  # their folder
    before: System | None
    pruned: Ini | None

    def without_joint_model(self) -> "_Trial":
        pruned = self.pruned and self.pruned.without(_JOINT)
        return _Trial(self.ini.without(_JOINT), self.word_tables, None, pruned)


def finish(
    job: Job,
    new: NewModel,
    output: StrPath,
    tuning: Tuning | None = None,
    joiner: Joiner | None = None,
    keep: Keep | None = None,
) -> Manifest:
    """Write moses.ini and then the manifest into the folder that will become `output`.

    The manifest's `files` must be empty, or describe files of that folder. With `keep`, the
    tables are pruned after tuning.
    """
    manifest, root = new.manifest, Path(output).resolve()
    if not manifest.tables[0].entries:
        raise LdptError(
            "no phrase pair could be extracted from the corpus",
            "Check that its sentences have alignment points, and weights above 0.",
        )
    for leftover in new.folder.glob("store/*/.*"):  # half a part, from a worker that was killed
        leftover.unlink()
    paths.warn_if_unwritable(root)
    ini, summary = new.ini or default_ini(manifest, root), dict(manifest.summary)
    new, text, trial = new._replace(ini=ini), None, None
    if tuning:
        text, obstacle = tuning.held_out, _obstacle(_read_from(ini, root, [new.folder]))
        can_join = joiner and len(text.sources) >= LEAST_PASSAGES
        if not obstacle and (can_join or not text.too_small):
            trial = _trial(job, new, root, tuning, keep)
        summary["tuning"] = {"skipped": obstacle or text.too_small}
        if trial and not text.too_small:
            weights, summary["tuning"] = _tuned(job, trial, tuning)
            if "nnjm" in summary:
                plain = trial.without_joint_model()
                own, found = _tuned(job, plain, tuning)
                summary["nnjm"] |= joint_verdict(summary["nnjm"], summary["tuning"], found)
                if not summary["nnjm"]["is_used"]:
                    found["scores"] = summary["tuning"]["scores"] | found["scores"]
                    ini, trial, weights = ini.without(_JOINT), plain, own
                    summary["tuning"] = found
            ini = ini.with_weights(weights)
            trial = trial._replace(ini=trial.ini.with_weights(weights))
        elif "nnjm" in summary:
            summary["nnjm"] |= summary["tuning"]
        if not tuning.rounds:
            del summary["tuning"]
    if joiner:
        with job.timed("joining"):
            system = (trial.ini, trial.word_tables) if trial else (ini, new.folder)
            held_out = text if trial else None
            joining, summary["joining"] = joiner.fitted(*system, manifest.preprocessing, held_out)
            joining.write(new.folder)
    manifest = replace(manifest, summary=summary)
    if keep:
        manifest = prune_in_place(job, manifest, new.folder, keep)
    manifest.summary["seconds"] = _seconds_by_step()
    ini.write(new.folder / INI_FILE)
    manifest.write(new.folder, known=manifest.files)
    return manifest


def _seconds_by_step() -> dict[str, float]:
    seconds: dict[str, float] = {}
    for stage, own in stage_seconds().items():
        step = next(step for step, stages in _STEPS.items() if re.search(stages, stage))
        seconds[step] = round(seconds.get(step, 0) + own, 1)
    return seconds


def _obstacle(ini: Ini) -> str | None:
    """Why a system cannot be tuned, whatever the text."""
    if not ini.of_type(*LANGUAGE_MODEL_TYPES):
        return "it has no language model"
    return None if _can_decode(ini) else "only Moses can decode it: use `ldpt tune --moses`"


def _trial(job: Job, new: NewModel, root: Path, tuning: Tuning, keep: Keep | None) -> _Trial:
    assert new.ini is not None
    manifest, folders = new.manifest, [new.folder]
    if tuning.without_held_out:
        with job.timed("held-out model"):
            folders.insert(0, job.fresh_folder("held-out-model"))
            manifest = tuning.without_held_out(folders[0])
            if (lexicon := folders[0] / "store/lexicon").is_dir():
                write_word_tables(job.within("held-out"), lexicon, folders[0])
    before = tuning.before and tuning.before(manifest)
    with job.timed("tuning"):
        manifests = [m for m in (manifest, before) if isinstance(m, Manifest)]
        pruning, pruned = Pruning(sources=stored_phrases(job, tuning.held_out)), None
        own = _filtered(job, "tuning", manifests, folders[0], pruning)
        if keep:
            fewer = _filtered(job, "pruned", [manifest], folders[0], replace(pruning, keep=keep))
            pruned = _read_from(new.ini, root, [fewer / "0", *folders])
    if isinstance(before, Manifest):
        before = System(_read_from(default_ini(before, root), root, [own / "1", *folders]))
    word_tables = folders[0] if (folders[0] / "lex.f2e").exists() else new.folder
    return _Trial(_read_from(new.ini, root, [own / "0", *folders]), word_tables, before, pruned)


def _tuned(job: Job, trial: _Trial, tuning: Tuning) -> tuple[Weights, dict[str, Any]]:
    """The tuned weights, and the scores of the held-out text."""
    text, before = tuning.held_out, trial.before
    rows = range(len(text.sources))

    def decoder(ini: Ini) -> Decoder:
        return Decoder(ini, text.sources, stack=TUNING_STACK, threads=tuning.threads)

    with job.timed("tuning"):
        joint = ", with the joint model" * bool(trial.ini.of_type(_JOINT))
        log.info("%s %s%s.", "Tuning on" if tuning.rounds else "Scoring", text.description, joint)
        system = decoder(trial.ini)
        scores = {"untuned": text.scores(system.translations({}, rows))}
        tuned = tune_weights(trial.ini, system, text.references, tuning.rounds)
        scores["tuned"] = text.scores(found := system.translations(tuned.weights, rows))
        del system
        confidence = ConfidenceModel(trial.ini, trial.word_tables).calibrated(
            text.sources, found, text.references
        )
    with job.timed("comparing"):
        if before and not _obstacle(before.ini):
            scores = {"before": text.scores(decoder(before.ini).translations({}, rows))} | scores
        if trial.pruned:
            scores["pruned"] = text.scores(decoder(trial.pruned).translations(tuned.weights, rows))
    return tuned.weights, {"text": text.description, "scores": scores, "confidence": confidence}


def _can_decode(ini: Ini) -> bool:
    """Whether ldpt's decoder has all its features, and can read its language models."""
    try:
        return not any(map(is_binary, Features(ini).function(LanguageModelFeature).files))
    except InputError:
        return False


def stored_phrases(job: Job, text: HeldOutText) -> Path:
    """A scratch folder with the source phrases of the text, as `Pruning.sources`."""
    return write_part(input_phrases(text.sources).to_frame(), job.fresh_folder("phrases"), 0).parent


def _filtered(
    job: Job, name: str, manifests: list[Manifest], model: Path, pruning: Pruning
) -> Path:
    """A folder that has in 0, 1 and so on the entries of each manifest that `pruning` leaves.

    Parquet gives them far faster than the text tables would.
    """
    folder, tables = job.fresh_folder(name), list[StoredTable]()
    for number, manifest in enumerate(manifests):
        (folder / str(number)).mkdir()
        tables += [replace(table, file=f"{number}/{table.file}") for table in manifest.tables]
    write_pruned(job, model / "store", tables, pruning, folder)
    return folder


def _read_from(ini: Ini, root: Path, folders: Sequence[Path]) -> Ini:
    """The ini of a model at `root`, reading each file from the first of the folders that has it."""

    def moved(written: str) -> str:
        if not (path := root / written).is_relative_to(root):
            return written
        places = (folder / path.relative_to(root) for folder in folders)
        return paths.spell(next(filter(paths.exists, places), path), folders[-1])

    return Ini(folders[-1] / INI_FILE, ini.with_paths(moved).lines)


def needed_elsewhere(model: StrPath) -> list[str]:
    """A line that names the files of other folders that a model's ini needs, if there are any."""
    outside = System.open(model).outside(Path(model)) if Path(model, INI_FILE).is_file() else []
    names = ", ".join(map(str, outside))
    return [f"It needs files outside its folder, which `ldpt export` copies: {names}"] * bool(names)


def say_what_was_made(manifest: Manifest, output: StrPath) -> None:
    """The end of a closing summary: the scores, the times, and what to run next."""
    tuning, lines = manifest.summary.get("tuning", {}), list[str]()
    if scores := tuning.get("scores"):
        lines.append(f"On {tuning['text']}:")
        lines += [
            f"  BLEU {own['bleu']:6.2f}   chrF {own['chrf']:6.2f}   {SCORED_SYSTEMS[name]}"
            for name, own in scores.items()
        ]
    elif tuning:
        defaults = "" if manifest.command == "rewrite" else " are defaults and"
        lines.append(f"The weights{defaults} were not tuned, as {tuning['skipped']}.")
    if manifest.command == "adapt" and (joint := manifest.summary.get("nnjm")):
        lines.append(verdict_line(joint))
    if sizes := manifest.summary.get("pruning"):
        lines.append(size_line(sizes))
    lines += summary_lines(manifest.summary.get("joining", {}))
    lines += needed_elsewhere(output)
    stages = manifest.summary.get("seconds", {}).items()
    if long := [f"{name} {seconds:.0f} s" for name, seconds in stages if seconds > _SHORTEST_STAGE]:
        lines.append(f"Time: {', '.join(long)}.")
    if lines:
        log.info("%s", "\n".join(lines))
    model = shlex.quote(str(output))
    steps = [f"ldpt translate -f {model} < TEXT", f"ldpt lookup {model} PHRASE"]
    if manifest.command in ("adapt", "rewrite"):
        steps.append(f"ldpt report {model} -o report.html")
    if not manifest.language_models:
        steps.append(f"ldpt ini {model} --lm FILE    # it has no language model yet")
    if not scores:
        languages = f"-s {manifest.source or 'SOURCE'} -t {manifest.target or 'TARGET'}"
        steps.append(f"ldpt tune -f {model} DEV {languages}    # its weights are untuned")
    log.info("Next:\n  %s", "\n  ".join(steps))
