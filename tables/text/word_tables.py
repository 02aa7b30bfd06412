"""Writing a stored lexicon as Moses's lex.f2e and lex.e2f, in byte order."""

from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import polars as pl

from ldpt.runtime.files import atomic_file
from ldpt.runtime.jobs import Job
from ldpt.tables.buckets import Shuffle, write_sorted
from ldpt.tables.parts import part_files

WORD_FILES = {  # the predicted word comes first
    "lex.f2e": ("target", "source", "p_e_given_f"),
    "lex.e2f": ("source", "target", "p_f_given_e"),
    # From train-model.perl -write-lexical-counts. Only an imported lexicon has their totals.
    "lex.counts.f2e": ("target", "source", "count", "count_f"),
    "lex.counts.e2f": ("source", "target", "count", "count_e"),
}
_SORTED_AT_ONCE = 200_000
_SAMPLE_STEP = 1_000


def write_word_tables(job: Job, store: Path, folder: Path) -> None:
    """Write each of `WORD_FILES` for which the lexicon in `store` has the figures.

    A pair of words whose figure is null gets no line.
    """
    parts, step = part_files(store), _SORTED_AT_ONCE // _SAMPLE_STEP
    stored = pl.scan_parquet(parts[0], glob=False).collect_schema()
    for name, columns in WORD_FILES.items():
        if columns[-1] not in stored:
            continue
        label = f"Writing {name}"
        sample = pl.concat(job.map(label, partial(_sample, columns), parts)).sort()
        if sample.is_empty():
            continue
        bounds = sample[step::step].to_list()
        printed = Shuffle(job.fresh_folder("word-lines"), len(parts))
        job.run(label, partial(_print, columns, bounds, printed), list(enumerate(parts)))
        printed.merge_pieces(job)
        with atomic_file(folder / name) as draft, draft.open("wb") as sink:
            sink.writelines(job.map(label, partial(_sorted, printed), range(len(bounds) + 1)))
    job.discard("word-lines")


def _entries(columns: tuple[str, ...], part: Path) -> pl.DataFrame:
    """The two words of each line as the column `words`, and then its figures."""
    first, second, *figures = columns
    rows = pl.read_parquet(part, columns=list(columns), glob=False).drop_nulls()
    return rows.select(pl.concat_str(first, second, separator=" ").alias("words"), *figures)


def _sample(columns: tuple[str, ...], part: Path) -> pl.Series:
    # Through a list: a slice of polars strings would keep all of the part in memory.
    return pl.Series(_entries(columns, part)["words"][::_SAMPLE_STEP].to_list(), dtype=pl.String)


def _print(
    columns: tuple[str, ...], bounds: list[str], printed: Shuffle, part: tuple[int, Path]
) -> None:
    """Send the lines of a part to the buckets between `bounds`."""
    number, path = part
    entries = _entries(columns, path).sort(key := pl.col("words") + " ")
    cuts = entries.select(key).to_series().search_sorted(pl.Series(bounds, dtype=pl.String))
    entries.with_columns(pl.col("^count.*$").cast(pl.String).str.strip_suffix(".0")).write_csv(
        sink := BytesIO(),
        include_header=False,
        separator=" ",
        quote_style="never",
        float_precision=7,
        float_scientific=False,
    )
    text = np.frombuffer(sink.getbuffer(), np.uint8)
    line_starts = np.append(0, np.flatnonzero(text == ord("\n")) + 1)
    write_sorted(printed.file(number), text, line_starts[[0, *cuts, -1]])


def _sorted(printed: Shuffle, bucket: int) -> bytes:
    text = pl.Series([printed.read_bucket(bucket, np.uint8).tobytes()]).cast(pl.String)
    lines = text.str.split("\n", inclusive=True)[0]
    return lines.sort().str.join("").cast(pl.Binary).item()
