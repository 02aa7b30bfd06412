"""How well `adapt` finds in-domain text that is hidden in the mix, beside Moore-Lewis.

Two tasks of DATA/es-en have such text. Six more are cut from the mix by its labels: the dev set and
the seed are the first pairs of a label that come after the part which serves as the mix.
"""

import tempfile
from pathlib import Path

import click
import numpy as np
from corpora import first_pairs, labels, write_rows
from measures import r_precision

import ldpt

GIVEN = ("pydocs", "legal")
SEED_PAIRS = {
    "bible": 200,
    "un": 500,
    "sysadmin": 1000,
    "europarl": 2000,
    "software": 3000,
    "tatoeba": 5000,
}
TASKS = (*GIVEN, *SEED_PAIRS)
DEV_PAIRS = 500


def task_stem(data: Path, task: str, pairs: int, folder: Path) -> Path:
    if task in GIVEN:
        return data / task
    rows = pairs + np.flatnonzero((labels(data / "mix")[pairs:] == task).to_numpy())
    parts = {"dev": rows[:DEV_PAIRS], "seed": rows[DEV_PAIRS:][: SEED_PAIRS[task]]}
    write_rows(data / "mix", {folder / f"{task}.{part}": own for part, own in parts.items()})
    return folder / task


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--pairs", default=100_000, help="How many pairs of the mix to take.")
@click.option("--task", "tasks", type=click.Choice(TASKS), multiple=True, default=TASKS)
def main(data: Path, pairs: int, tasks: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        mix = first_pairs(data / "es-en/mix", pairs, folder)
        truth = labels(mix)
        for task in tasks:
            stem = task_stem(data / "es-en", task, pairs, folder)
            line = f"{task:<9} true share {(truth == task).mean():.2%}"
            usual = {"in_domain": f"{stem}.seed", "source": "es", "target": "en", "force": True}
            quick = {"no_lm": True, "reordering": "none", "scores": "replace"}
            model = ldpt.adapt(mix, dev=f"{stem}.dev", output=folder / "model", **usual, **quick)
            odds = model.sentences.select("log_odds").collect().to_series()
            line += f"; ours {r_precision(odds, truth, task):.3f}"
            line += f", share {model.manifest.summary['share']:.2%}"
            peer = ldpt.select(
                mix, method="moore-lewis", count=1, output=folder / "selection", **usual
            )
            click.echo(f"{line}; Moore-Lewis {r_precision(peer.scores, truth, task):.3f}")


if __name__ == "__main__":
    main()
