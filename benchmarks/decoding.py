"""Source words a second on the pydocs test set, beside a real Moses with the same weights.

    python benchmarks/decoding.py DATA [--moses FOLDER] [--config INI]

The time to load a system is shown, but is no part of the speed.
"""

import os
import tempfile
import time
from pathlib import Path

import click
import numpy as np
from corpora import first_pairs

import ldpt
from ldpt.decode.decoding import Decoding
from ldpt.decode.n_best import Line, tokens
from ldpt.decode.settings import STACK
from ldpt.moses.ini import Ini
from ldpt.runtime.files import find_file
from ldpt.runtime.lines import read_lines

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_TIE = 0.002  # Moses prints six digits of a score


def _baseline(data: Path, folder: Path) -> str:
    """The tuned concatenation of the seed and 100,000 pairs of the mix."""
    task = data / "es-en/pydocs"
    found = ldpt.experiment(
        first_pairs(data / "es-en/mix", 100_000, folder),
        in_domain=f"{task}.seed",
        dev=f"{task}.dev",
        test=f"{task}.test",
        source="es",
        target="en",
        systems=["unsmoothed"],
        stack=100,
        output=folder / "experiment",
    )
    return found["systems"][0]["ini"]


def _seconds(threads: int) -> float:
    """CPU time for one thread, which other programs disturb less; else wall time."""
    return sum(os.times()[:4]) if threads == 1 else time.perf_counter()


def _timed(
    decoding: Decoding, ini: Ini, sentences: list[list[str]]
) -> tuple[float, float, list[Line]]:
    """The seconds to load and to translate, and the translations."""
    started = _seconds(decoding.threads)
    with decoding.opened(ini, sentences) as translator:
        ready = _seconds(decoding.threads)
        translator.translations({}, range(1))  # we fetch our kernels; Moses loads for each call
        loaded = _seconds(decoding.threads)
        lines = list(translator.lines({}, range(len(sentences)), 1, False))
        seconds = _seconds(decoding.threads) - loaded - (loaded - ready if decoding.moses else 0)
    return loaded - started, seconds, lines


@click.command()
@click.argument("data", type=_FOLDER)
@click.option("--moses", type=_FOLDER, help="A built Moses to compare with.")
@click.option("--config", help="A tuned pydocs system.  [default: build the concatenation]")
@click.option("--stack", default=STACK, help="The stack size and pop limit of both decoders.")
@click.option("--threads", default=2, help="Of a further run of ours; 1 skips it.")
def main(data: Path, moses: Path | None, config: str | None, stack: int, threads: int) -> None:
    """Translate DATA/es-en/pydocs.test. Scratch files go to $TMPDIR."""
    source, reference = (find_file(data / f"es-en/pydocs.test.{end}") for end in ("es", "en"))
    if source is None or reference is None:
        raise click.UsageError(f"{data} has no es-en/pydocs.test")
    sentences = [tokens(line) for line in read_lines(source)]
    runs = {"ldpt, 1 thread": (None, 1)} | ({"Moses, 1 thread": (moses, 1)} if moses else {})
    runs |= {f"ldpt, {threads} threads": (None, threads)} if threads > 1 else {}
    speeds, outputs = [], []
    with tempfile.TemporaryDirectory() as scratch:
        ini = Ini.read(config or _baseline(data, Path(scratch)))
        for title, (program, count) in runs.items():
            loading, seconds, lines = _timed(Decoding.of(0, stack, program, count), ini, sentences)
            texts = [" ".join(line.words) for line in lines]
            found = ldpt.evaluate(texts, reference=reference, metrics=["bleu"], tokenize="none")
            speeds.append(sum(map(len, sentences)) / seconds)
            outputs.append((texts, np.array([line.total for line in lines])))
            print(
                f"{title:16}{speeds[-1]:8,.0f} words/s   BLEU "
                f"{found['systems'][0]['bleu']['score']:.2f}   loading {loading:.1f} s"
            )
    if moses:
        (ours, our_scores), (theirs, their_scores) = outputs[:2]
        same, gains = sum(map(str.__eq__, ours, theirs)), our_scores - their_scores
        print(f"One thread: {speeds[0] / speeds[1]:.1f} times as fast as Moses")
        print(f"{same:,} of {len(sentences):,} translations are the same")
        print(f"Our model score is {gains.mean():+.5f} on average: better in", end=" ")
        print(f"{(gains > _TIE).sum()} sentences, worse in {(gains < -_TIE).sum()}")


if __name__ == "__main__":
    main()
