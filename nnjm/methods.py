"""The ways to a finished network: training from nothing, training further, and interpolating."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch

from ldpt.nnjm import scoring
from ldpt.nnjm.devices import Team
from ldpt.nnjm.examples import Examples
from ldpt.nnjm.network import Network, Tower
from ldpt.nnjm.settings import Shape
from ldpt.nnjm.training import Task, Trainer


class Finished(NamedTuple):
    networks: tuple[Network, ...]
    mixture: tuple[float, ...]  # the weights of a linear mixture of them
    summary: dict[str, Any]


def untrained(task: Task, shape: Shape) -> Network:
    vocabulary, unigram = task.examples.vocabulary, scoring.unigram(task.examples)
    tower = Tower.untrained(vocabulary, shape, unigram, task.settings.random_seed)
    return Network.of(vocabulary, "rectifier", (tower,))


def trained(
    network: Network, task: Task, sample: Examples, team: Team, checkpoint: Path
) -> Finished:
    """Train one tower, or several fused. log Z is brought near 0 on the in-domain `sample`."""
    network = Network.of(network.vocabulary, network.activation, network.towers, network.shares)
    network = _shared_out(network.copied(team.device), task.dev)
    team.average([network.shares])
    trainer = Trainer(network, task, team)
    network = scoring.normalised(_shared_out(trainer.run(checkpoint), task.dev), sample)
    progress = trainer.progress
    summary = {"best_epoch": progress.best_epoch, "epochs": progress.epochs}
    return _finished([network], (1.0,), task.dev, summary)


def _shared_out(network: Network, dev: Examples | None) -> Network:
    """Shares come from the dev set: on the seed, a tower trained there would take them all."""
    if dev is None or len(network.towers) == 1:
        return network
    return scoring.with_fitted_shares(network, dev)


def log_linear(network: Network, dev: Examples) -> Finished:
    """Towers side by side, untouched but for their shares."""
    return _finished(
        [scoring.normalised(scoring.with_fitted_shares(network, dev), dev)], (1.0,), dev
    )


def linear(networks: Sequence[Network], dev: Examples) -> Finished:
    scores = torch.stack([scoring.log_probabilities(network, dev) for network in networks])
    return _finished(networks, tuple(scoring.mixture_weights(scores).tolist()), dev)


def _finished(
    networks: Sequence[Network],
    mixture: tuple[float, ...],
    dev: Examples | None,
    training: dict[str, Any] | None = None,
) -> Finished:
    summary: dict[str, Any] = {}
    if dev is not None:
        scores = scoring.corpus_scores(networks, mixture, dev, range(len(dev.text.bitext)))
        summary = {"dev_perplexity": scores.perplexity, "dev_mean_abs_log_z": scores.mean_abs_log_z}
    summary["shares"] = list(mixture) if len(networks) > 1 else networks[0].shares.tolist()
    return Finished(tuple(networks), mixture, summary | (training or {}))
