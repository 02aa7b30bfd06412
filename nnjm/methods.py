"""The ways to a finished network: training from nothing, training further, and interpolating."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch

from ldpt.nnjm import scoring
from ldpt.nnjm.devices import ProcessGroup
from ldpt.nnjm.encoder import Encoder
from ldpt.nnjm.examples import Examples
from ldpt.nnjm.network import Network, Tower
from ldpt.nnjm.settings import Shape
from ldpt.nnjm.training import Trainer, TrainingTask
from ldpt.nnjm.word_vectors import started_from


class FinishedModel(NamedTuple):
    """A model that is ready to be stored. As text, it is a line of its figures for the log."""

    networks: tuple[Network, ...]
    mixture: tuple[float, ...]  # the weights of a linear mixture of them
    summary: dict[str, Any]

    def __str__(self) -> str:
        summary, parts = self.summary, []
        if "dev_perplexity" in summary:
            parts += [f"dev perplexity {summary['dev_perplexity']:.2f}"]
            parts += [f"mean |log Z| {summary['dev_mean_abs_log_z']:.2f}"]
        if "epochs" in summary:
            parts += [f"epoch {summary['best_epoch']} of {len(summary['epochs'])}"]
        if len(summary["shares"]) > 1:
            parts += ["shares " + " ".join(f"{share:.2f}" for share in summary["shares"])]
        return ", ".join(parts)


def untrained(task: TrainingTask, shape: Shape, encoder: Encoder | None = None) -> Network:
    """A network of one new tower, which predicts the unigram distribution of the task's text."""
    vocabulary, unigram = task.examples.vocabulary, scoring.unigram(task.examples)
    tower = Tower.untrained(vocabulary, shape, unigram, task.settings.random_seed)
    network = Network.of(vocabulary, "rectifier", (tower,))
    network = replace(network, unknown_penalty=shape.unknown_penalty)
    return started_from(network, encoder) if encoder else network


def trained(
    network: Network, task: TrainingTask, sample: Examples, group: ProcessGroup, checkpoint: Path
) -> FinishedModel:
    """Train one tower, or several fused. log Z is brought near 0 on the in-domain `sample`."""
    network, history = best_epoch(network, task, group, checkpoint)
    return finished([scoring.normalised(network, sample)], (1.0,), task.dev, history)


def best_epoch(
    network: Network, task: TrainingTask, group: ProcessGroup, checkpoint: Path
) -> tuple[Network, dict[str, Any]]:
    """The network after its best epoch, not yet normalised, and the record of all epochs."""
    network = replace(network, normaliser=torch.zeros_like(network.normaliser))
    network = _with_dev_shares(network.copied(group.device), task.dev)
    group.average([network.shares])
    trainer = Trainer(network, task, group)
    network, progress = trainer.run(checkpoint), trainer.progress
    if progress.best_epoch:
        network = _with_dev_shares(network, task.dev)
    return network, {"best_epoch": progress.best_epoch, "epochs": progress.epochs}


def _with_dev_shares(network: Network, dev: Examples | None) -> Network:
    """Fit the towers' shares on the dev set. On the seed, its own tower would take them all."""
    if dev is None or len(network.towers) == 1:
        return network
    return scoring.with_fitted_shares(network, dev)


def log_linear(network: Network, dev: Examples) -> FinishedModel:
    """A log-linear mixture: towers side by side, of which only the shares are fitted."""
    return finished(
        [scoring.normalised(scoring.with_fitted_shares(network, dev), dev)], (1.0,), dev
    )


def linear(networks: Sequence[Network], dev: Examples) -> FinishedModel:
    """A mixture of the networks' probabilities, with weights by EM on the dev set."""
    scores = torch.stack([scoring.log_probabilities(network, dev) for network in networks])
    return finished(networks, tuple(scoring.mixture_weights(scores).tolist()), dev)


def finished(
    networks: Sequence[Network],
    mixture: tuple[float, ...],
    dev: Examples | None,
    training: dict[str, Any] | None = None,
) -> FinishedModel:
    """Add the summary: the scores on the dev set, if any, and the record of `training`."""
    summary: dict[str, Any] = {}
    if dev is not None:
        scores = scoring.corpus_scores(networks, mixture, dev, range(len(dev.text.bitext)))
        summary = {"dev_perplexity": scores.perplexity, "dev_mean_abs_log_z": scores.mean_abs_log_z}
    summary["shares"] = list(mixture) if len(networks) > 1 else networks[0].shares.tolist()
    return FinishedModel(tuple(networks), mixture, summary | (training or {}))
