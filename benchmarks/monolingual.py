"""What a sample in one language is worth, beside the sentence weights of the translated sample."""

import tempfile
from pathlib import Path
from typing import Any

import click
from corpora import first_pairs
from measures import cross_entropy

import ldpt
from ldpt.runtime.files import find_file

TASKS = ("help", "pydocs", "legal", "medical")


def compare_bleu(mix: Path, task: Path, folder: Path, runs: int) -> None:
    """Tune and test each way to use one side of the seed. All have the mix's language model."""
    usual: dict[str, Any] = {"source": "es", "target": "en", "force": True}
    seed = {"source": find_file(f"{task}.seed.es"), "target": find_file(f"{task}.seed.en")}
    plain = ldpt.train(mix, output=folder / "mix", smoothing="discount", **usual).path
    second = ldpt.train(f"{task}.seed", output=folder / "seed", **usual).path / "lm.arpa.gz"
    inis = {"plain": plain / "moses.ini"}
    inis["second-lm"] = ldpt.ini(plain, add_lm=second, output=folder / "second.ini", force=True)
    for side, text in seed.items():
        sample: dict[str, Any] = {f"in_domain_{side}": text} | usual
        chosen = ldpt.select(mix, method="moore-lewis", output=folder / "chosen", **sample).corpus
        models = [plain / "lm.arpa.gz", *[second] * (side == "target")]
        selected = ldpt.train(
            chosen, output=folder / f"selected-{side}", smoothing="discount", lm=models, **usual
        )
        inis[f"moore-lewis-{side}"] = selected.path / "moses.ini"
        inis[f"ours-{side}"] = (
            ldpt.adapt(mix, output=folder / side, no_osm=True, **sample).path / "moses.ini"
        )
    corpora = {name: f"{task}.{name}" for name in ("dev", "test")}
    ldpt.experiment(
        f"{task}.seed",  # neither this nor the next is used by systems of one's own
        in_domain=f"{task}.seed",
        output=folder / "experiment",
        configs=inis,
        systems=list(inis),
        runs=runs,
        stack=50,
        **corpora | usual,
    )
    print((folder / "experiment/results.md").read_text("utf-8"))


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--pairs", default=100_000, help="How many pairs of the es-en mix to take.")
@click.option("--task", "tasks", type=click.Choice(TASKS), multiple=True, default=TASKS)
@click.option("--bleu", "runs", default=0, help="Compare BLEU instead, with so many tuning runs.")
def main(data: Path, pairs: int, tasks: tuple[str, ...], runs: int) -> None:
    """Print the test cross-entropy of the mix's table for each task of DATA/es-en: unweighted,
    with the weights from the seed and the dev set, and with those from one side of the seed."""
    with tempfile.TemporaryDirectory() as scratch:
        mix = first_pairs(data / "es-en/mix", pairs, Path(scratch))
        if runs:
            for task in tasks:
                compare_bleu(mix, data / "es-en" / task, Path(scratch), runs)
            return
        usual: dict[str, Any] = {"source": "es", "target": "en", "force": True, "no_lm": True}
        usual |= {"smoothing": "none", "reordering": "none"}
        plain = ldpt.train(mix, output=Path(scratch, "plain"), **usual).path
        usual["output"] = Path(scratch, "model")
        for task in tasks:
            seed, dev, test = (data / f"es-en/{task}.{part}" for part in ("seed", "dev", "test"))
            learnt = ldpt.adapt(mix, in_domain=seed, dev=dev, scores="replace", **usual).sentences
            weights = learnt.select("weight").collect().to_series().to_numpy()
            before = cross_entropy(plain, test)
            after = cross_entropy(ldpt.train(mix, weights=weights, **usual).path, test)
            line = f"{task:<8} unweighted {before:.3f}, both sides {after:.3f}"
            for side in ("source", "target"):
                sample: dict[str, Any] = {f"in_domain_{side}": seed, "scores": "replace"}
                bits = cross_entropy(ldpt.adapt(mix, **sample, **usual).path, test)
                line += (
                    f", {side} {bits:.3f} ({(before - bits) / (before - after):.0%} of the gain)"
                )
            print(line, flush=True)


if __name__ == "__main__":
    main()
