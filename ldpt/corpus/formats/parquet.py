"""Parquet: named columns, perhaps inside a struct, or exactly two columns of text in order."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ldpt.corpus.formats.shared.columns import SAMPLE_ROWS, ChosenColumns, unit_maker
from ldpt.corpus.formats.shared.records import choose_fields, dotted
from ldpt.corpus.formats.shared.units import CorpusFile, OtherLanguagesError, Unit
from ldpt.runtime.errors import is_disk_full
from ldpt.runtime.lines import read_chunks
from ldpt.text.languages import is_common_language


def read(file: CorpusFile) -> Iterator[Unit]:
    file.description = "Parquet"
    try:
        with pq.ParquetFile(_uncompressed(file)) as parquet:
            rows, unit_of, used = count(1), None, list[int]()
            texts: Sequence[int | None] = ()  # other columns, such as a context, may be of any type
            for batch in parquet.iter_batches(10_000):
                table = _flattened(pa.table(batch))
                if unit_of is None:
                    chosen, names = _choose(file, table)
                    used, texts = chosen.used, chosen[:3]
                    unit_of = unit_maker(file, chosen.packed(), [names[k] for k in used])
                read = (table[k].cast(pa.large_string()) if k in texts else table[k] for k in used)
                fields = zip(*(column.to_pylist() for column in read), strict=True)
                # `rows` comes last, so that the end of a batch does not use up a number.
                yield from (unit_of(row, values) for values, row in zip(fields, rows, strict=False))
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if is_disk_full(error):
            raise
        raise file.error(
            None,
            f"cannot be read as Parquet with columns of text ({error})",
            "Check that the file is complete, and that the sides and links are strings.",
        ) from None


def _uncompressed(file: CorpusFile) -> Path:
    """Parquet is read from its end, so a file that is compressed as a whole is unpacked first."""
    with file.path.open("rb") as stream:
        if stream.read(4) == b"PAR1":
            return file.path
    copy = file.scratch / "parquet"
    with copy.open("wb") as sink:
        for chunk in read_chunks(file.path, 1 << 20):
            if not sink.tell() and not chunk.startswith(b"PAR1"):
                break
            sink.write(chunk)
    return copy


def _flattened(table: pa.Table) -> pa.Table:
    while any(pa.types.is_struct(column.type) for column in table.columns):
        table = table.flatten()
    return table


def _choose(file: CorpusFile, table: pa.Table) -> tuple[ChosenColumns, list[str]]:
    paths = [tuple(name.split(".")) for name in table.column_names]
    first = (column[:SAMPLE_ROWS].to_pylist() for column in table.columns)
    values = [[str(v) for v in column if isinstance(v, str | int | float)] for column in first]
    try:
        chosen, names = choose_fields(file, dict(zip(paths, values, strict=True)), None)
    except OtherLanguagesError:
        is_text = [not pa.types.is_primitive(column.type) for column in table.columns]
        if is_text != [True, True] or any(is_common_language(path[-1]) for path in paths):
            raise
        chosen, names = ChosenColumns(0, 1), dotted(paths)
    file.description += f"; {chosen.description(dotted(paths))}"
    return chosen, names
