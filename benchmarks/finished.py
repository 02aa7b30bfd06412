"""Test BLEU of what `adapt` without a dev set, and `rewrite` without the corpus, hand over.

Each command tunes once. Here its tuning is repeated with other random seeds, for a mean of three.
`ldpt experiment` gives the figures to compare with.
"""

from pathlib import Path
from statistics import mean
from unittest import mock

import click
import sacrebleu

import ldpt
from ldpt.decode.decoder import Decoder
from ldpt.runtime.lines import read_lines
from ldpt.system.system import System
from ldpt.tuning import finishing
from ldpt.tuning.rounds import tune_weights


@click.command(help=__doc__)
@click.argument("command", type=click.Choice(["adapt", "rewrite"]))
@click.argument("mix")
@click.argument("task")
@click.argument("work", type=click.Path(path_type=Path))
@click.option("-s", "--source", default="es")
@click.option("-t", "--target", default="en")
@click.option("--threads", default=1)
def main(command: str, mix: str, task: str, work: Path, **common: object) -> None:
    runs = []

    def three_runs(*arguments: object) -> object:
        runs.extend(tune_weights(*arguments, random_seed=seed) for seed in range(3))
        return runs[0]

    given = {"in_domain": f"{task}.seed", "output": work / command, "force": True, **common}
    if command == "rewrite" and not (work / "plain").exists():
        ldpt.train(mix, output=work / "plain", **common)
    with mock.patch.object(finishing, "tune_weights", three_runs):
        if command == "adapt":
            model = ldpt.adapt(mix, **given)
        else:
            model = ldpt.rewrite(work / "plain", dev=f"{task}.dev", **given)
    sources, references = (read_lines(f"{task}.test.{common[s]}") for s in ("source", "target"))
    words = [line.split() for line in sources]
    decoder = Decoder(System.open(model).ini, words, stack=50, threads=common["threads"])
    found = (decoder.translations(run.weights, range(len(words))) for run in runs)
    scores = [sacrebleu.corpus_bleu(x, [references], tokenize="none", force=True) for x in found]
    each = " ".join(f"{score.score:.2f}" for score in scores)
    bleu = mean(score.score for score in scores)
    print(f"{command} {task}: BLEU {bleu:.2f} ({each}); on the tuning text {runs[0].bleu:.2f}")


if __name__ == "__main__":
    main()
