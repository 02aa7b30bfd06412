"""The joint models of `adapt --nnjm` side by side: test perplexity, and BLEU after three tunings.

MODEL is the default `adapt` of MIX to TASK, whose corpora are TASK.seed, TASK.dev and TASK.test.
Models and translations stay in WORK, so a run that was stopped goes on where it was.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

import click
from sacrebleu import BLEU

import ldpt
from ldpt import nnjm
from ldpt.corpus.options import CorpusOptions
from ldpt.decode.decoder import Decoder
from ldpt.decode.features.joint_model import with_joint_model
from ldpt.decode.settings import ROUNDS, TUNING_STACK
from ldpt.experiments.significance import compare_runs
from ldpt.joint.workspace import opened_workspace
from ldpt.joint.writing import stored_from
from ldpt.moses.ini import Ini
from ldpt.nnjm.defaults import JointOptions
from ldpt.nnjm.devices import join_process_group
from ldpt.nnjm.encoder import Encoder
from ldpt.nnjm.methods import FinishedModel
from ldpt.nnjm.network import Network
from ldpt.nnjm.recipes import DomainText, Recipe
from ldpt.nnjm.settings import WORD_BONUS
from ldpt.nnjm.storage import StoredModel
from ldpt.runtime.lines import read_lines
from ldpt.system.default_ini import default_ini
from ldpt.system.joint_features import ADAPTED_WEIGHT
from ldpt.tuning.rounds import tune_weights

SYSTEMS = "none", "fine-tuning", "nfm-1", "nfm-2", "concatenation"
RUNS = 3


def train(model: ldpt.Model, corpora: list[str], work: Path, vectors: str, threads: int) -> None:
    """Write each joint model that WORK lacks."""
    options = CorpusOptions(*model.manifest.languages)
    with (
        join_process_group("auto", threads) as group,
        opened_workspace(corpora, options, group, {"threads": threads}, None) as space,
    ):
        text, (mix, *own) = space.text, space.corpora.rows
        weights = text.weights((mix, model.sentences.collect()["weight"].to_numpy()))
        domain = DomainText(*(text.weights((rows, 1)) for rows in own), weights)
        given, encoder = JointOptions.of({"vectors": vectors}), Encoder.named(vectors)
        checkpoint = work / "checkpoint"
        recipe = Recipe(text, domain, given, encoder, group, lambda _: checkpoint)

        def kept(name: str, make: Callable[[], FinishedModel]) -> Network:
            if not (work / name).exists():
                stored = stored_from(make(), space.corpora, "adapt", {})
                (work / name).mkdir(parents=True)
                stored.write(work / name)
                checkpoint.unlink(missing_ok=True)
            return StoredModel.read(work / name).networks[0]

        tuned = kept(
            "fine-tuning", partial(recipe.fine_tuned, kept("concatenation", recipe.general))
        )
        towers = [tuned, kept("out-of-domain", recipe.second_tower)]
        kept("nfm-1", partial(recipe.fused, towers))
        kept("nfm-2", partial(recipe.fused, towers, output_only=True))


@click.command(help=__doc__)
@click.argument("model", type=ldpt.load)
@click.argument("mix")
@click.argument("task")
@click.argument("work", type=click.Path(path_type=Path, resolve_path=True))
@click.option("--vectors", help="A pretrained encoder.")
@click.option("--system", "systems", multiple=True, type=click.Choice(SYSTEMS), default=SYSTEMS)
@click.option("--threads", default=1)
def main(
    model: ldpt.Model,
    mix: str,
    task: str,
    work: Path,
    vectors: str,
    systems: list[str],
    threads: int,
) -> None:
    work.mkdir(parents=True, exist_ok=True)
    train(model, [mix, f"{task}.seed", f"{task}.dev"], work, vectors, threads)
    dev, wanted, test, references = (
        [line.split() for line in read_lines(f"{task}.{part}.{language}")]
        for part in ("dev", "test")
        for language in model.manifest.languages
    )

    def tuned_runs(name: str) -> list[tuple[float, list[str]]]:
        if not (file := work / f"{name}.json").exists():
            ini: Ini = default_ini(model.manifest, model.path.resolve())
            if name != "none":
                ini = with_joint_model(ini, "BLM0", work / name, ADAPTED_WEIGHT)
                ini = ini.with_changed("BLM0", {"word_bonus": WORD_BONUS})
            decoder = Decoder(ini, dev + test, stack=TUNING_STACK, threads=threads)
            runs = [tune_weights(ini, decoder, wanted, ROUNDS, seed) for seed in range(RUNS)]
            rows = range(len(dev), len(dev + test))
            found = [(run.bleu, decoder.translations(run.weights, rows)) for run in runs]
            file.write_text(json.dumps(found))
        return json.loads(file.read_text())

    metric = BLEU(tokenize="none", force=True, references=[list(map(" ".join, references))])
    for name in systems:
        line = f"{name:14} dev BLEU {mean(bleu for bleu, _ in tuned_runs(name)):.2f}"
        for other in ("none", "fine-tuning"):
            both = [[lines for _, lines in tuned_runs(own)] for own in (other, name)]
            theirs, ours = compare_runs(metric, both)
            line += f"; {ours['score'] - theirs['score']:+.2f} on {other} (p {ours['p_value']:.3f})"
        line += f"; test BLEU {ours['score']:.2f} ±{ours['sd']:.2f}"
        if name != "none":
            scores = nnjm.score(work / name, f"{task}.test", threads=threads)
            line += f"; perplexity {scores.perplexity:.2f}, |log Z| {scores.mean_abs_log_z:.2f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
