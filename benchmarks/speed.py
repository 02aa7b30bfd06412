"""The time, memory and disk of each stage of `train` and `adapt`, beside Moses's training."""

import os
import shutil
import tempfile
from pathlib import Path

import click
from corpora import first_pairs
from stages import print_costs, staged_cost
from timing import Cost, cost
from xopen import xopen

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path, resolve_path=True)
_TABLES = ("phrase-table.gz", "reordering-table.wbe-msd-bidirectional-fe.gz")
_WARM_UP_PAIRS = 2_000


def _moses_cost(moses: Path, mix: Path, folder: Path) -> Cost:
    (folder / "model").mkdir(parents=True)
    return cost(
        [
            "perl",
            moses / "scripts/training/train-model.perl",
            "-do-steps",
            "4-7",
            "-f",
            "es",
            "-e",
            "en",
            "-root-dir",
            folder,
            "-corpus",
            mix,
            "-alignment-file",
            mix,
            "-alignment",
            "align",
            "-reordering",
            "msd-bidirectional-fe",
            "-cores",
            str(os.cpu_count()),
            "-parallel",
        ],
        mix.parent,
    )


def _differing_lines(ours: Path, theirs: Path) -> int:
    with xopen(ours, "rb") as one, xopen(theirs, "rb") as other:
        return sum(a != b for a, b in zip(one, other, strict=True))


@click.command()
@click.argument("data", type=_FOLDER)
@click.option("--pairs", default=100_000, help="How many pairs of the es-en mix to take.")
@click.option("--moses", type=_FOLDER, help="A built Moses to compare with.")
def main(data: Path, pairs: int, moses: Path | None) -> None:
    """Time the stages on DATA/es-en. Scratch files go to $TMPDIR."""
    task = data / "es-en/pydocs"
    adapt = ["adapt", "--in-domain", f"{task}.seed", "--dev", f"{task}.dev"]
    runs = {"train --no-lm": ["train", "--no-lm"], "adapt --no-lm": [*adapt, "--no-lm"]}
    runs |= {"adapt --no-tune": [*adapt, "--no-tune"], "adapt": adapt}
    with tempfile.TemporaryDirectory() as scratch:
        folder, seconds = Path(scratch), {}
        few, mix = (first_pairs(data / "es-en/mix", n, folder) for n in (_WARM_UP_PAIRS, pairs))
        staged_cost([*adapt, few, "-s", "es", "-t", "en", "-o", folder / "compiled"], folder)
        for title, command in runs.items():
            output = folder / title
            whole, stages = staged_cost(
                [*command, mix, "-s", "es", "-t", "en", "-o", output], folder
            )
            print_costs(title, whole, stages)
            seconds[title] = whole.seconds
            if command[0] == "adapt":
                shutil.rmtree(output)

        if moses:
            whole = _moses_cost(moses, mix, folder / "moses")
            print_costs("train-model.perl, steps 4-7", whole, {})
            for name in _TABLES:
                tables = folder / "train --no-lm" / name, folder / "moses/model" / name
                print(f"  {_differing_lines(*tables):,} lines of {name} differ from ours")
            for title, ours in seconds.items():
                print(f"  {title}: {whole.seconds / ours:.1f} times as fast as Moses")


if __name__ == "__main__":
    main()
