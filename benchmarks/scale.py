"""Memory and time per pair of `adapt`: on the whole es-en mix, and on a synthetic larger one."""

import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

import click
from corpora import first_pairs
from stages import print_costs, staged_cost
from synthetic import renamed_copies
from timing import cost

import ldpt
from ldpt.runtime.files import checksum


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--pairs", default=400_000, help="How many pairs of the mix to take.")
@click.option("--copies", default=10, help="Of those, in the synthetic corpus; 0 skips that run.")
@click.option("--threads", default=2)
@click.option("--rounds", default=2, help="How often the runs on the mix are repeated; may be 0.")
@click.option("--whole", is_flag=True, help="Also build the operation and class models, and tune.")
def main(data: Path, pairs: int, copies: int, threads: int, rounds: int, whole: bool) -> None:
    """Adapt DATA/es-en/mix to pydocs. The model and scratch files, up to 40 GB, go to $TMPDIR."""
    task = data / "es-en/pydocs"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        mix, model = first_pairs(data / "es-en/mix", pairs, folder), folder / "model"
        usual = f"--in-domain={task}.seed", f"--dev={task}.dev", "-s", "es", "-t", "en"
        usual += () if whole else ("--no-tune", "--no-osm")
        bounded = f"--threads={threads}", "--memory=1500M"

        def adapt(corpus: Path, size: int, *options: str) -> float:
            _remove(model)
            run, stages = staged_cost(["adapt", corpus, *usual, "-o", model, *options], folder)
            print_costs(f"{size:,} pairs, {' '.join(options)}", run, stages)
            entries = ldpt.load(model).manifest.tables[0].entries
            print(f"  {entries:,} entries, {1e6 * run.seconds / size:.0f} microseconds a pair")
            busy, serial = run.cpu_seconds / run.seconds, run.serial_seconds / run.cpu_seconds
            print(f"  {busy:.2f} cores were busy; {serial:.1%} of the CPU time was serial")
            return run.seconds / size

        def tables() -> dict[str, str]:
            return {f.name: checksum(f) for name in ("*.gz", "lex.*") for f in model.glob(name)}

        def separate_runs() -> float:
            """The peer: as many processes as threads, each adapting the whole mix on one thread."""
            _remove(model)
            command = [sys.executable, "-m", "ldpt", "adapt", mix, *usual, "--threads=1", "-o"]
            with ThreadPoolExecutor(threads) as pool:
                costs = pool.map(cost, ([*command, model / str(k)] for k in range(threads)))
                seconds = mean(run.seconds for run in costs)
            print(f"\n{threads} separate runs on one thread, at once: {seconds:.1f} s", flush=True)
            return seconds / pairs / threads

        separate, alone, small = [], [], []
        for _ in range(rounds):
            separate.append(separate_runs())
            alone.append(adapt(mix, pairs, "--threads=1", "--memory=16G"))
            ample = tables()
            small.append(adapt(mix, pairs, *bounded))
            same = [name for name, digest in tables().items() if ample[name] == digest]
            print(f"  {len(same)} of {len(ample)} tables and language models have the same bytes")
        if copies:
            large = adapt(renamed_copies(mix, copies), pairs * copies, *bounded)
        if not rounds:
            return
        if copies:
            print(f"\nThe time per pair grows by a factor of {large / mean(small):.2f}")
        each = ", ".join(f"{one / more:.2f}" for one, more in zip(alone, small, strict=True))
        print(f"\n{threads} threads are {mean(alone) / mean(small):.2f} times as fast: {each}")
        print(f"  Separate runs do {mean(alone) / mean(separate):.2f} times the work of one")
        for command in (["--help"], ["lookup", model, "archivo"]):
            runs = [cost([sys.executable, "-m", "ldpt", *command]).seconds for _ in range(3)]
            print(f"  ldpt {command[0]}: {min(runs):.2f} s", flush=True)


def _remove(model: Path) -> None:
    shutil.rmtree(model, ignore_errors=True)
    os.sync()  # or the next run would wait for the disk to finish with the last


if __name__ == "__main__":
    main()
