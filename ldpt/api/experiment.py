"""`ldpt experiment`: build, tune, test and compare systems on one task."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from ldpt.corpus.options import CorpusOptions, Reading
from ldpt.decode import settings
from ldpt.decode.decoding import Decoding
from ldpt.experiments.joint_models import JointModelBuilder, JointSettings
from ldpt.experiments.models import TableModels
from ldpt.experiments.names import MAX_RUNS, PRESETS, with_best_features
from ldpt.experiments.own_systems import OwnSystems
from ldpt.experiments.results import write_results
from ldpt.experiments.runner import ExperimentRunner
from ldpt.experiments.task import open_task
from ldpt.runtime.errors import check_choice
from ldpt.runtime.files import Paths, StrPath, as_paths
from ldpt.runtime.resources import Resources
from ldpt.tables.settings import ADAPTED_SMOOTHING, SMOOTHINGS


def experiment(
    mix: Paths,
    *,
    in_domain: StrPath,
    dev: StrPath,
    test: StrPath,
    output: StrPath,
    systems: Sequence[str] = (),
    configs: Mapping[str, StrPath] | None = None,
    nnjm: Mapping[str, StrPath] | None = None,
    nnjm_preset: str = "default",
    nnjm_vectors: StrPath | None = None,
    nnjm_embedding: int | None = None,
    nnjm_hidden: int | None = None,
    nnjm_epochs: int | None = None,
    smoothing: str = ADAPTED_SMOOTHING,
    preset: str = "default",
    runs: int = 1,
    rounds: int = settings.ROUNDS,
    stack: int = settings.STACK,
    moses: StrPath | None = None,
    force: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp_dir: StrPath | None = None,
    **reading: Unpack[Reading],
) -> dict[str, Any]:
    """Build, tune and test `systems`, and compare each with the first. Finished work is kept.

    `configs` names inis of your own. A system TABLES+NAME has a joint model as a further feature:
    one that `nnjm` names, or else one of the paper's, which is trained at the given sizes. The
    result is that of `evaluate`, with each system's `dev_bleu` and tuned `ini`. The preset
    "best" gives `ours` and its peers what it adds to `adapt`.

    With several `runs`, each system is tuned that often with other random seeds. A `score` is then
    the mean of the scores in `runs`, with their `sd`, and the `p_value` covers the tuner too.
    """
    check_choice("--smoothing", smoothing, SMOOTHINGS)
    decoding = Decoding.of(rounds, stack, moses, threads)
    settings.check_range("--runs", runs, 1, MAX_RUNS)
    own = OwnSystems.of(configs or {}, nnjm or {})
    names = own.systems_to_run(systems)
    check_choice("--preset", preset, PRESETS)
    if preset == "best":
        names = list(dict.fromkeys(map(with_best_features, names)))
    sizes = JointSettings(nnjm_preset, nnjm_embedding, nnjm_hidden, nnjm_epochs, nnjm_vectors)
    if own.lack_joint_models(names):
        sizes.check()
    for ini in own.inis.values():
        decoding.check(ini)

    task = open_task(
        output,
        [*as_paths(mix), in_domain, dev, test],
        CorpusOptions(**reading),
        Resources.of(threads, memory, tmp_dir),
        force=force,
        others=own.files(),
    )
    machine = {"threads": threads, "memory": memory, "tmp_dir": tmp_dir}
    builders = TableModels(task, machine), JointModelBuilder(task, machine, sizes)
    runner = ExperimentRunner(task, *builders, own, decoding, smoothing, baseline=names[0])
    return write_results(task, {name: runner.runs_of(name, runs) for name in names})
