"""The n-gram models of operations and of word classes.

In both, a sentence pair counts by its weight, which is from 0 to 1. Moses gets each target word's
class from a generation table, so the phrase table needs no factors.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from ldpt.bitext import Bitext, Side
from ldpt.lm.estimation import estimate
from ldpt.lm.word_classes import CLASSES, word_classes
from ldpt.moses.ini import CLASS_FEATURE, Ini
from ldpt.moses.paths import spell
from ldpt.moses.weights import weight_scale
from ldpt.runtime.files import gzip_member
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.runtime.lines import read_lines
from ldpt.runtime.side_work import meanwhile
from ldpt.store.integrity import parts_on_disk
from ldpt.store.operation_text import operation_text

OPERATIONS, CLASS_TABLE, CLASS_MODEL = FILES = ("osm.arpa.gz", "classes.gz", "lm.classes.arpa.gz")
_OPERATION_ORDER, _CLASS_ORDER = 4, 6
_OPERATION_WEIGHTS, _CLASS_WEIGHT = (0.3, -0.02, 0.02, 0.0, 0.03), 0.1
_COPIED_TOKENS = 1 << 22


def write_sequence_models(
    job: Job, bitext: Bitext, weights: Array, folder: Path, files: Sequence[str] = FILES
) -> None:
    """Write these of the `FILES` into `folder`: none, the model of operations, or all."""
    if not files:
        return

    def write_classes(side_job: Job) -> None:
        if CLASS_MODEL in files:
            _write_classes(side_job, bitext.target, weights, folder)

    with meanwhile(job, "word classes", write_classes):
        text = operation_text(job, bitext, weights, "operations")
        texts = [(text, weights[: len(text)])]
        estimate(job, texts, folder / OPERATIONS, order=_OPERATION_ORDER, stage="osm")


def _write_classes(job: Job, side: Side, weights: Array, folder: Path) -> None:
    with job.timed("classes"):
        classes = word_classes(side, weights)
        table = pl.DataFrame({"word": side.words(), "class": classes})
        table = table.filter(side.word_counts(weights) > 0)
        (folder / CLASS_TABLE).write_bytes(gzip_member(_class_lines(table).encode()))
        texts = [(_as_classes(side, classes, job.fresh_folder("classes")), weights)]
    estimate(job, texts, folder / CLASS_MODEL, order=_CLASS_ORDER, stage="lm.classes")
    job.discard("classes")


def extend_class_table(old: Path, folder: Path) -> None:
    """Write the `old` table into a model's `folder`, with the class of rare words for its others.

    Moses drops a translation option if the table lacks one of its words.
    """
    lines = pl.Series(read_lines(old), dtype=pl.String)
    tables = pl.scan_parquet(
        parts_on_disk(folder, "phrases*"),
        glob=False,
        extra_columns="ignore",
        missing_columns="insert",
    )
    targets = tables.select(pl.col("target").str.split(" ")).explode("target").unique()
    words = targets.collect(engine="streaming")["target"].sort()
    new = words.filter(~words.is_in(lines.str.extract("^([^ ]+)").implode())).to_frame("word")
    text = (lines + "\n").str.join("").item()
    text += _class_lines(new.with_columns(pl.lit(CLASSES).alias("class")))
    (folder / CLASS_TABLE).write_bytes(gzip_member(text.encode()))


def _class_lines(table: pl.DataFrame) -> str:
    return table.select(pl.format("{} c{} 1\n", "word", "class").str.join("")).item()


def _as_classes(side: Side, classes: Array, folder: Path) -> Side:
    (folder / "text.words").write_text("".join(f"c{number}\n" for number in range(CLASSES + 1)))
    shutil.copyfile(side.stem.with_suffix(".offsets"), folder / "text.offsets")
    with (folder / "text.tokens").open("wb") as sink:
        for start in np.arange(0, len(side.tokens), _COPIED_TOKENS):
            sink.write(classes[side.tokens[start : start + _COPIED_TOKENS]].data)
    return Side(folder / "text")


def with_sequence_models(ini: Ini, folder: Path, files: Sequence[str] = FILES) -> Ini:
    """Add the features of these `FILES` of an absolute folder, in scale with the ini's weights."""
    operations, table, model = (spell(folder / file, ini.path.parent) for file in FILES)
    scale, classes = weight_scale(ini), f"input-factor=0 output-factor=1 path={table}"
    lines = {
        f"OpSequenceModel name=OSM0 num-features=5 path={operations}": _OPERATION_WEIGHTS,
        f"Generation name={CLASS_FEATURE} num-features=1 tuneable=false {classes}": [0],
        f"KENLM name=ClassLM0 factor=1 path={model} order={_CLASS_ORDER}": [_CLASS_WEIGHT],
    }
    for file, (line, weights) in zip(FILES, lines.items(), strict=True):
        if file in files:
            ini = ini.with_feature(line, [scale * weight for weight in weights])
    steps = ["0 G 0"] if ini.sections.get("mapping") else ["0 T 0", "0 G 0"]
    return ini.with_values("mapping", steps) if CLASS_TABLE in files else ini
