"""`ldpt update` with a few new pairs, beside `ldpt adapt` with a seed that has them.

The new pairs are the end of the pydocs seed. The model that is updated lacks them, and is tuned
once for each run. The updated model keeps those weights; the adapted one is tuned itself.
"""

import sys
from pathlib import Path
from statistics import mean

import click
from corpora import first_pairs, write_rows
from sacrebleu import BLEU
from timing import cost

import ldpt
from ldpt.runtime.lines import read_lines

SEED_PAIRS = 5000


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--pairs", default=400_000, help="How many pairs of the es-en mix to take.")
@click.option("--new-pairs", default=500)
@click.option("--runs", default=3, help="Of tuning.")
@click.option("--threads", default=2)
def main(data: Path, work: Path, pairs: int, new_pairs: int, runs: int, threads: int) -> None:
    work.mkdir(parents=True)
    task, mix = data / "es-en/pydocs", first_pairs(data / "es-en/mix", pairs, work)
    rows = range(SEED_PAIRS)
    write_rows(
        Path(f"{task}.seed"), {work / "seed": rows[:-new_pairs], work / "new": rows[-new_pairs:]}
    )
    (work / "test").mkdir()
    test = first_pairs(Path(f"{task}.test"), sys.maxsize, work / "test")
    adapt = [
        "adapt",
        mix,
        "--no-tune",
        "--no-osm",
        "--dev",
        f"{task}.dev",
        "--in-domain",
        work / "seed",
    ]
    commands = {
        "old": adapt,
        "adapted": [*adapt, "--in-domain", work / "new"],
        "updated": ["update", work / "old", work / "new"],
    }
    for name, command in commands.items():
        options = ["-s", "es", "-t", "en", "--threads", str(threads), "-o", work / name]
        spent = cost([sys.executable, "-m", "ldpt", *command, *options], work)
        click.echo(f"{name}: {spent.seconds:.1f} s, {spent.cpu_seconds:.1f} CPU s")

    usual = {"source": "es", "target": "en", "stack": 50, "threads": threads}
    ldpt.experiment(
        work / "new",  # stands in for the mix, which systems of one's own do not need
        in_domain=work / "seed",
        dev=f"{task}.dev",
        test=test,
        output=work / "experiment",
        configs={name: work / name / "moses.ini" for name in ("old", "adapted")},
        systems=["old", "adapted"],
        runs=runs,
        **usual,
    )
    click.echo((work / "experiment/results.md").read_text("utf-8"))
    scores = []
    for tuned in sorted(work.glob("experiment/systems/old*/tuned.ini")):
        ini = ldpt.ini(work / "updated", weights_from=tuned)
        lines = ldpt.translate(read_lines(f"{test}.es"), config=ini, stack=50, threads=threads)
        scores.append(
            BLEU(tokenize="none", force=True).corpus_score(lines, [read_lines(f"{test}.en")]).score
        )
    click.echo(f"updated, with the weights of old: {mean(scores):.2f} BLEU")


if __name__ == "__main__":
    main()
