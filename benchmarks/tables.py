"""The speed and memory of `ldpt import` and `ldpt export`, beside gzip on the same text.

python benchmarks/tables.py DATA

A table of a quarter of the lines shows whether memory grows with the table.
"""

import sys
import tempfile
from itertools import islice
from pathlib import Path

import click
from corpora import first_pairs
from timing import cost
from xopen import xopen

import ldpt

LDPT = (sys.executable, "-m", "ldpt")


def first_lines(table: Path, lines: int, output: Path) -> Path:
    with xopen(table, "rb", threads=0) as source, xopen(output, "wb", threads=0) as sink:
        sink.writelines(islice(source, lines))
    return output


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--pairs", default=100_000, help="Of the mix.")
@click.option("--model", type=Path, help="A `train` model of these pairs, if there is one already.")
def main(data: Path, pairs: int, model: Path | None) -> None:
    with tempfile.TemporaryDirectory(dir=".") as name:
        folder = Path(name)
        if model is None:
            mix, model = first_pairs(data / "es-en/mix", pairs, folder), folder / "mix"
            # Not in this process: its children would report its peak memory as their own.
            cost([*LDPT, "train", mix, "-s", "es", "-t", "en", "--no-lm", "-o", model])
        table, lines = model / "phrase-table.gz", ldpt.load(model).manifest.tables[0].entries
        tiny, quarter = (first_lines(table, n, folder / f"{n}.gz") for n in (10, lines // 4))
        peer = cost(["sh", "-c", 'gzip -dc "$0" | gzip -1', table]).seconds
        click.echo(f"gzip -dc | gzip -1: {peer:.1f} s, {lines / peer:,.0f} lines/s")
        click.echo("command      lines  seconds  CPU seconds    lines/s  x gzip  peak MiB")
        stored, written = folder / "stored", folder / "written"
        for text, size in ((tiny, 10), (quarter, lines // 4), (table, lines)):
            for command, given, output in (("import", text, stored), ("export", stored, written)):
                spent = cost([*LDPT, command, given, "-o", output, "--force", "--threads", "2"])
                speed = size / spent.seconds
                if text != tiny:  # that run compiles the kernels
                    click.echo(
                        f"{command:7} {size:10,} {spent.seconds:8.1f} {spent.cpu_seconds:12.1f} "
                        f"{speed:10,.0f} {speed * peer / lines:7.2f} {spent.memory >> 20:9}"
                    )


if __name__ == "__main__":
    main()
