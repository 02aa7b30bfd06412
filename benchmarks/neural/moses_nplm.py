"""How fast a real Moses with NPLM decodes with each joint MODEL, and whether its scores are ours.

CONFIG is a moses.ini without a joint model, and TEXT has tokenised source sentences. Each MODEL, a
folder of `ldpt nnjm`, is exported and added as `ldpt ini --nnjm` would add it. Times are Moses's
CPU time on one thread, without loading.
"""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import psutil

from ldpt import nnjm
from ldpt.decode.external_moses import Moses, find_moses
from ldpt.decode.features.joint_model import mixture_at
from ldpt.decode.n_best import read_lists
from ldpt.moses.ini import Ini
from ldpt.runtime.lines import read_lines
from ldpt.system.joint_features import with_joint_models
from ldpt.tuning.joint_scores import joint_scores

POP_LIMIT = 200
DETAILS = ["-include-segmentation-in-n-best", "-print-alignment-info-in-n-best"]


def words_per_second(command: list[str], ini: Ini, sentences: list[str], n_best: Path) -> float:
    """The clock starts once the first sentence is translated, when all is loaded."""
    ini.write(config := n_best.with_name("timed.ini"))
    command = [*command, "-f", str(config), "-n-best-list", str(n_best), "5", *DETAILS]
    pipe, times = subprocess.PIPE, []
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8") as moses:
        for sentence in sentences:
            print(sentence, file=moses.stdin, flush=True)
            moses.stdout.readline()
            times.append(sum(psutil.Process(moses.pid).cpu_times()[:2]))
    return sum(len(sentence.split()) for sentence in sentences[1:]) / (times[-1] - times[0])


@click.command(help=__doc__)
@click.argument("config", type=click.Path(exists=True, path_type=Path))
@click.argument("text", type=click.Path(exists=True, path_type=Path))
@click.argument("models", nargs=-1, metavar="MODEL...", type=click.Path(path_type=Path))
@click.option("--moses", required=True, help="A Moses that was built --with-nplm.")
@click.option("--sentences", default=30)
def main(config: Path, text: Path, models: tuple[Path, ...], moses: str, sentences: int) -> None:
    lines = read_lines(text)[:sentences]
    sources = [line.split() for line in lines]
    with TemporaryDirectory() as name:
        folder, n_best = Path(name), Path(name, "n-best")
        system = Moses(
            find_moses(moses), Ini.read(config), sources, folder, stack=POP_LIMIT, threads=1
        )
        plain = words_per_second(system.command, system.ini, lines, n_best)
        click.echo(f"No joint model: {plain:,.0f} words a second")
        for model in models:
            export = nnjm.export(model, output=folder / "export", force=True)
            ini = with_joint_models(system.ini, [export], str)
            speed = words_per_second(system.command, ini, lines, n_best)
            names = [feature.name for feature in ini.of_type("BilingualNPLM")]
            lists = list(read_lists(n_best))
            theirs = [sum(line.values[n][0] for n in names) for own in lists for line in own]
            ours = np.concatenate(joint_scores(n_best, lists, sources, [mixture_at(model)]))[:, 0]
            click.echo(
                f"{model}, as {len(names)} features: {speed:,.0f} words a second; "
                f"{len(ours)} scores differ from ours by {np.abs(ours - theirs).max():.1g} at most"
            )


if __name__ == "__main__":
    main()
