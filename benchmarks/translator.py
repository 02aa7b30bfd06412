"""A translator that stays loaded, beside the batch decoder on the same sentences.

    python benchmarks/translator.py MODEL SENTENCES

Each step runs in a process of its own, all but the first on one thread. The index goes to
a scratch folder in $TMPDIR, unless --cache names a folder in which to keep it.
"""

import multiprocessing
import os
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click
import psutil

import ldpt
from ldpt.runtime.lines import read_lines


def _peak() -> str:
    return f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"


def _since_start() -> str:
    """The time since this process began, imports included."""
    wall = time.time() - psutil.Process().create_time()
    return f"{wall:.1f} s ({time.process_time():.1f} s of CPU)"


def _index(model: str, threads: int) -> None:
    ldpt.Translator(model, threads=threads)
    size = sum(file.stat().st_size for file in Path(os.environ["XDG_CACHE_HOME"]).rglob("*.array"))
    print(f"First start: {_since_start()}, {_peak()}, index of {size / 1e9:.2f} GB")


def _one_by_one(model: str, sentences: list[str]) -> list[str]:
    translator = ldpt.Translator(model, threads=1)
    print(f"Later start: {_since_start()}")
    translations, walls, cpus = [], [], []
    for sentence in sentences:
        wall, cpu = time.perf_counter(), time.process_time()
        translations += translator.translate([sentence])
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
    memory = psutil.Process().memory_info()
    print(
        f"A sentence: median {statistics.median(walls):.1f} ms "
        f"({statistics.median(cpus):.1f} ms of CPU), "
        f"95th percentile {statistics.quantiles(walls, n=20)[-1]:.1f} ms"
    )
    own, mapped = memory.rss - memory.shared, memory.shared
    print(f"Memory: {own / 1e9:.2f} GB of its own, and {mapped / 1e9:.2f} GB of mapped files")
    return translations


def _batch(model: str, sentences: list[str]) -> list[str]:
    translations = ldpt.translate(sentences, config=model, threads=1)
    print(f"{_since_start()}, {_peak()}")
    return translations


def _in_new_process(step: Callable[..., Any], *arguments: Any, cache: str) -> Any:
    os.environ.update(XDG_CACHE_HOME=cache, POLARS_MAX_THREADS="1", OMP_NUM_THREADS="1")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(step, *arguments).result()


@click.command(help=__doc__)
@click.argument("model", type=click.Path(exists=True))
@click.argument("sentences", type=click.Path(exists=True, dir_okay=False))
@click.option("--cache", type=click.Path(file_okay=False), help="Keep the index in this folder.")
@click.option("--threads", default=2, help="Of the first start.")
def main(model: str, sentences: str, cache: str | None, threads: int) -> None:
    lines = read_lines(sentences)
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as empty:
        _in_new_process(_index, model, threads, cache=cache or scratch)
        single = _in_new_process(_one_by_one, model, lines, cache=cache or scratch)
        for title, folder in (("with", cache or scratch), ("without", empty)):
            print(
                f"All {len(lines):,} sentences as a batch, {title} the index: ", end="", flush=True
            )
            batch = _in_new_process(_batch, model, lines, cache=folder)
            same = sum(one == other for one, other in zip(single, batch, strict=True))
            print(f"  {same:,} translations are the same as one by one")


if __name__ == "__main__":
    main()
