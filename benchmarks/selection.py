"""How well `select` and `discover` find the domains that are hidden in the mix."""

import tempfile
import time
from pathlib import Path
from typing import Any

import click
import polars as pl
from corpora import first_pairs, labels
from measures import r_precision

import ldpt


def _select(mix: Path, task: Path, **options: Any) -> None:
    for method in ("latent", "moore-lewis"):
        started = time.process_time()
        selection = ldpt.select(
            mix, in_domain=f"{task}.seed", dev=f"{task}.dev", method=method, **options
        )
        seconds, swept = time.process_time() - started, selection.sweep["perplexity"]
        print(
            f"{task.name:<7} {method:<12} "
            f"R-precision {r_precision(selection.scores, labels(mix), task.name):.3f}, "
            f"keeps {selection.share:.1%}, dev perplexity {swept.sort()[0]:.1f} "
            f"(none {swept[0]:.1f}, all {swept[-1]:.1f}), {seconds:.1f} CPU s"
        )


def _discover(mix: Path, **options: Any) -> None:
    started = time.process_time()
    found = ldpt.discover(mix, domains=8, **options)
    seconds, truth = time.process_time() - started, labels(mix)
    pairs = pl.DataFrame({"domain": found.labels, "label": truth}).group_by(pl.all()).len()
    commonest = pairs.sort("len").group_by("domain").last().sort("domain")
    for (domain, label, count), row in zip(commonest.rows(), found.domains.to_dicts(), strict=True):
        words = " ".join(row["target_words"][:6])
        print(f"domain {domain}: {row['share']:5.1%}, {count / row['pairs']:.0%} {label}: {words}")
    print(
        f"purity {commonest['len'].sum() / len(truth):.3f} "
        f"(one domain: {(truth == truth.mode()[0]).sum() / len(truth):.3f}), {seconds:.1f} CPU s"
    )


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--pairs", default=100_000, help="How many pairs of the es-en mix to take.")
def main(data: Path, pairs: int) -> None:
    """Select for the two hidden domains of DATA/es-en by each method, and discover eight."""
    with tempfile.TemporaryDirectory() as scratch:
        mix = first_pairs(data / "es-en/mix", pairs, Path(scratch))
        usual: dict[str, Any] = {"source": "es", "target": "en", "force": True}
        for task in ("pydocs", "legal"):
            _select(mix, data / "es-en" / task, output=Path(scratch, "selection"), **usual)
        _discover(mix, output=Path(scratch, "discovery"), **usual)


if __name__ == "__main__":
    main()
