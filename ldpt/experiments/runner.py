"""Tuning and testing the systems of an experiment. A run that has finished is not repeated.

Run 1 of a system lies in systems/NAME, and run k in systems/NAME@k. The runs differ in the random
seed of the tuner.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ldpt import __version__
from ldpt.decode.decoding import Decoding
from ldpt.experiments.adding_joint_models import with_model
from ldpt.experiments.joint_models import JointModelBuilder
from ldpt.experiments.models import TableModels
from ldpt.experiments.names import BEST, PLAIN
from ldpt.experiments.own_systems import OwnSystems
from ldpt.experiments.task import ExperimentTask, read_record
from ldpt.moses.ini import Ini
from ldpt.moses.weights import carried_over
from ldpt.runtime.files import stamps
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log
from ldpt.store.sequence_models import with_sequence_models
from ldpt.system.system import System
from ldpt.tuning.rounds import tune_weights

_RECORD, _TUNED, _TRANSLATIONS = "result.json", "tuned.ini", "test.txt"


@dataclass(frozen=True, slots=True)
class TuningRun:
    """The folder of one system after one tuning."""

    folder: Path

    @property
    def ini(self) -> Path:
        return self.folder / _TUNED

    @property
    def translations(self) -> Path:
        """Its translations of the test set."""
        return self.folder / _TRANSLATIONS

    @property
    def dev_bleu(self) -> float:
        """Dev BLEU under the weights that were kept. Older records kept the best round's."""
        record = read_record(self.folder / _RECORD)
        return float(record.get("kept_dev_bleu", max(record["dev_bleu"])))

    def is_finished(self, recipe: dict[str, Any]) -> bool:
        record = read_record(self.folder / _RECORD)
        return record.get("recipe") == recipe and self.translations.is_file()


@dataclass(frozen=True, slots=True)
class ExperimentRunner:
    """Builds, tunes and tests systems by their names, which have the form TABLES+JOINT+JOINT..."""

    task: ExperimentTask
    tables: TableModels
    joint_models: JointModelBuilder
    own: OwnSystems
    decoding: Decoding
    smoothing: str
    baseline: str  # the system from whose tuned weights the others start

    def runs_of(self, name: str, count: int) -> list[TuningRun]:
        """The first `count` runs of a system. Those that are missing or outdated are made now."""
        runs, recipe = [self._run(name, number) for number in range(count)], self._recipe(name)
        if missing := [number for number, run in enumerate(runs) if not run.is_finished(recipe)]:
            self._tune_and_test(name, missing, recipe)
        else:
            log.info("Resuming: %s is already finished.", name)
        return runs

    def _run(self, name: str, number: int) -> TuningRun:
        suffix = f"@{number + 1}" if number else ""
        return TuningRun(self.task.folder / "systems" / f"{name}{suffix}")

    def _recipe(self, name: str) -> dict[str, Any]:
        """Everything whose change makes a finished run of this system outdated."""
        tables, *joint = name.split("+")
        is_own = tables in self.own.inis
        files = self.own.files([tables] * is_own + joint)
        trained = set(joint) - {*self.own.joint_models, BEST}
        return ({"nnjm": str(self.joint_models.sizes)} if trained else {}) | {
            "smoothing": None if is_own or tables == "unsmoothed" else self.smoothing,
            "release": __version__,
            "rounds": self.decoding.rounds,
            "stack": self.decoding.stack,
            "moses": self.decoding.moses and str(self.decoding.moses),
            "files": list(map(list, stamps(file for file in files if file.exists()))),
        }

    def _untuned(self, name: str) -> Ini:
        """The system's ini. Its tables and joint models are built if they are not there yet."""
        tables, *joint = name.split("+")
        if tables in self.own.inis:
            ini = self.own.inis[tables].with_absolute_paths()
        else:
            ini = System.open(
                self.tables.get(tables, self.smoothing, hierarchical=BEST in joint)
            ).ini
            ini = ini.with_preprocessing(self.task.preprocessing)
            if tables not in PLAIN:
                ini = self._with_default_features(ini)
        for network in joint:
            if network == BEST and BEST not in self.own.joint_models:
                ini = self._with_default_features(ini)
                continue
            model = self.own.joint_models.get(network) or self.joint_models.get(network)
            ini = with_model(ini, model, self.decoding.moses and self.task.folder / "exports")
        return ini

    def _with_default_features(self, ini: Ini) -> Ini:
        """A peer gets the models of operations and classes, and the count of unknown words."""
        seeds = [model for model in ini.of_type("KENLM") if model.is_of_words][1:]
        if not ini.of_type("OpSequenceModel"):
            ini = with_sequence_models(ini, self.tables.sequence_models())
        for seed in (model for model in seeds[-1:] if "oov-feature" not in model.options):
            ini = ini.with_changed(seed.name, {"oov-feature": 1}, [*ini.weights[seed.name], 0])
        return ini

    def _start(self, name: str, number: int, ini: Ini) -> Ini:
        """The ini with the weights at which a run starts.

        They are those of the same run of the same tables without joint models, or else those of
        the baseline. A system of the user's starts from its own, and so does one with the scores
        of evidence, for which the baseline has no weights.
        """
        tables, *joint = name.split("+")
        earlier = [tables] if joint else []
        if name != self.baseline and tables not in (*self.own.inis, "ours", "ours-best"):
            earlier.append(self.baseline)
        for file in (self._run(other, number).ini for other in earlier):
            if file.is_file():
                return ini.with_weights(carried_over(System.open(file).ini, ini))
        return ini

    def _tune_and_test(self, name: str, numbers: Sequence[int], recipe: dict[str, Any]) -> None:
        """Make these runs of a system, which is loaded once for all of them."""
        task, ini = self.task, self._untuned(name)
        dev, test = (task.sentences(corpus, task.source) for corpus in ("dev", "test"))
        references, test_rows = task.sentences("dev", task.target), range(len(dev), len(dev + test))
        with self.decoding.opened(ini, dev + test) as decoder:
            for number in numbers:
                folder, start = self._run(name, number).folder, self._start(name, number, ini)
                with output_folder(
                    folder, marker=_RECORD, force=True, inputs=self.own.files()
                ) as draft:
                    log.info("Tuning and testing %s.", folder.name)
                    tuned = tune_weights(start, decoder, references, self.decoding.rounds, number)
                    lines = decoder.translations(tuned.weights, test_rows)
                    start.with_weights(tuned.weights).write(draft / _TUNED)
                    (draft / _TRANSLATIONS).write_bytes("".join(f"{x}\n" for x in lines).encode())
                    record = {
                        "recipe": recipe,
                        "dev_bleu": tuned.history,
                        "kept_dev_bleu": tuned.bleu,
                    }
                    (draft / _RECORD).write_text(json.dumps(record, indent=2) + "\n")
