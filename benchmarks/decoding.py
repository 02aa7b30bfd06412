"""Source words a second on the pydocs test set, beside a real Moses with the same weights.

    python benchmarks/decoding.py DATA [--moses FOLDER] [--config INI]

The time to load a system is shown, but is no part of the speed.
"""

import tempfile
import time
from pathlib import Path

import click
from corpora import first_pairs

import ldpt
from ldpt.decode.decoding import Decoding
from ldpt.decode.n_best import tokens
from ldpt.decode.settings import STACK
from ldpt.moses.ini import Ini
from ldpt.runtime.files import find_file
from ldpt.runtime.lines import read_lines

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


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


def _timed(
    decoding: Decoding, ini: Ini, sentences: list[list[str]]
) -> tuple[float, float, list[str]]:
    """The seconds to load and to translate, and the translations."""
    started = time.perf_counter()
    with decoding.opened(ini, sentences) as translator:
        ready = time.perf_counter()
        translator.translations({}, range(1))  # we fetch our kernels; Moses loads for each call
        loaded = time.perf_counter()
        lines = translator.translations({}, range(len(sentences)))
        seconds = time.perf_counter() - loaded - (loaded - ready if decoding.moses else 0)
    return loaded - started, seconds, lines


@click.command()
@click.argument("data", type=_FOLDER)
@click.option("--moses", type=_FOLDER, help="A built Moses to compare with.")
@click.option("--config", help="A tuned pydocs system.  [default: build the concatenation]")
@click.option("--stack", default=STACK, help="The stack size and pop limit of both decoders.")
def main(data: Path, moses: Path | None, config: str | None, stack: int) -> None:
    """Translate DATA/es-en/pydocs.test. Scratch files go to $TMPDIR."""
    source, reference = (find_file(data / f"es-en/pydocs.test.{end}") for end in ("es", "en"))
    if source is None or reference is None:
        raise click.UsageError(f"{data} has no es-en/pydocs.test")
    sentences = [tokens(line) for line in read_lines(source)]
    runs = {"ldpt, 1 thread": (None, 1), "ldpt, 2 threads": (None, 2)}
    runs |= {"Moses, 1 thread": (moses, 1)} if moses else {}
    speeds, outputs = [], []
    with tempfile.TemporaryDirectory() as scratch:
        ini = Ini.read(config or _baseline(data, Path(scratch)))
        for title, (program, threads) in runs.items():
            loading, seconds, lines = _timed(
                Decoding.of(0, stack, program, threads), ini, sentences
            )
            found = ldpt.evaluate(lines, reference=reference, metrics=["bleu"], tokenize="none")
            speeds.append(sum(map(len, sentences)) / seconds)
            outputs.append(lines)
            print(
                f"{title:16}{speeds[-1]:8,.0f} words/s   BLEU "
                f"{found['systems'][0]['bleu']['score']:.2f}   loading {loading:.1f} s"
            )
    print(f"Two threads: {speeds[1] / speeds[0]:.2f} times as fast as one")
    if moses:
        same = sum(a == b for a, b in zip(outputs[0], outputs[2], strict=True))
        print(f"One thread: {speeds[0] / speeds[2]:.1f} times as fast as Moses")
        print(f"{same:,} of {len(sentences):,} translations are the same")


if __name__ == "__main__":
    main()
