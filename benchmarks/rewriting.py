"""Test cross-entropy of `rewrite` without the corpus, and of the baselines of `combine`."""

import tempfile
import time
from pathlib import Path

import click
from corpora import first_pairs
from measures import cross_entropy

import ldpt

TASKS = ("help", "pydocs", "legal", "medical")
SYSTEMS = ("instance-weighting", "rewrite", "rewrite-table-only")


def build(system: str, mix: Path, task: Path, output: Path) -> ldpt.Model:
    """`rewrite-table-only` has neither word tables nor a dev set."""
    seed, dev = (Path(f"{task}.{part}") for part in ("seed", "dev"))
    if system == "instance-weighting":
        own = ldpt.train(seed, output=output / "seed", source="es", target="en", no_lm=True)
        return ldpt.combine(
            [own, mix], output=output / "model", method=system, dev=dev, no_tune=True
        )
    return ldpt.rewrite(
        mix / "phrase-table.gz" if system == "rewrite-table-only" else mix,
        in_domain=seed,
        dev=dev if system == "rewrite" else None,
        output=output / "model",
        smoothing="none",
        tables_only=True,
        source="es",
        target="en",
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--task", "tasks", type=click.Choice(TASKS), multiple=True, default=TASKS)
@click.option("--system", "systems", type=click.Choice(SYSTEMS), multiple=True, default=SYSTEMS[:2])
@click.option("--pairs", default=100_000, help="Of the mix.")
def main(data: Path, tasks: list[str], systems: list[str], pairs: int) -> None:
    with tempfile.TemporaryDirectory(dir=".") as folder:
        mix, model = first_pairs(data / "es-en/mix", pairs, Path(folder)), Path(folder, "mix")
        ldpt.train(mix, output=model, source="es", target="en", no_lm=True)
        click.echo("task     system               test bits  seconds  CPU seconds")
        for task, system in ((task, system) for system in systems for task in tasks):
            with tempfile.TemporaryDirectory(dir=folder) as output:
                wall, cpu = time.perf_counter(), time.process_time()
                built = build(system, model, data / "es-en" / task, Path(output))
                wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
                bits = cross_entropy(built.path, data / f"es-en/{task}.test")
            click.echo(f"{task:8} {system:20} {bits:9.4f} {wall:8.1f} {cpu:12.1f}")


if __name__ == "__main__":
    main()
