"""Copying chosen records of a one-file corpus, in its own format and with all their fields."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, compress, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ldpt.bitext import mapped
from ldpt.corpus.formats import plain_name
from ldpt.corpus.formats.shared.po_syntax import load_po
from ldpt.corpus.line_files import CorpusLines
from ldpt.runtime.kernels import Array
from ldpt.runtime.lines import BLOCK_BYTES, read_chunks
from ldpt.runtime.progress import log

_JSON_ARRAY = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[\s*[]{[]")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_TAKEN_SUFFIXES = ("", ".source", ".target", ".align")

# A copier gets the input, the first line of each record, whether it is chosen, and the output.
_Copier = Callable[[Path, Array, Array, Path], None]


def copy_records(corpus: CorpusLines, keep: Array, stem: Path) -> Path | None:
    """Write the records of the rows that `keep` marks to STEM and the input's suffix.

    The output is not compressed. A record with several pairs is kept if one of them is. Returns
    None for a corpus that is no single file, or whose format cannot be copied.
    """
    if corpus.format not in _COPIERS or not corpus.source.numbering or not corpus.continues:
        return None
    path, lines = Path(corpus.source.name), mapped(corpus.source.numbering, np.int64)
    output = stem.with_name(stem.name + plain_name(path).suffix)
    if output.suffix in _TAKEN_SUFFIXES or output.exists():  # a side has been written there
        output = stem.with_name(f"{stem.name}.{corpus.format}")
    firsts = np.flatnonzero(~mapped(corpus.continues, np.bool_))
    kept = np.logical_or.reduceat(np.pad(keep, (0, len(lines) - len(keep))), firsts)
    _COPIERS[corpus.format](path, lines[firsts], kept, output)
    return output if output.exists() else None


def _copy_lines(path: Path, lines: Array, keep: Array, output: Path) -> None:
    """A record runs up to the next one, and the lines above the first are a header."""
    wanted, first = np.append(keep, True), 1
    with output.open("wb") as sink:
        for block in _raw_lines(path):
            rows = np.searchsorted(lines, np.arange(first, first + len(block)), "right") - 1
            sink.writelines(compress(block, wanted[rows].tolist()))
            first += len(block)


def _raw_lines(path: Path) -> Iterator[list[bytes]]:
    """The lines of a file in blocks, each with the ending that it has there."""
    rest = b""
    for chunk in read_chunks(path, BLOCK_BYTES):
        *whole, rest = (rest + chunk).split(b"\n")
        yield [line + b"\n" for line in whole]
    yield [rest]


def _copy_json(path: Path, lines: Array, keep: Array, output: Path) -> None:
    if not _JSON_ARRAY.match(next(read_chunks(path, 1 << 12))):
        return _copy_lines(path, lines, keep, output)
    text, decoder = _whole(path).decode("utf-8-sig"), json.JSONDecoder(parse_int=str)
    items, end = [], text.index("[") + 1
    for is_kept in keep.tolist():
        start = _BETWEEN_ITEMS.match(text, end).end()  # type: ignore[union-attr]
        _, end = decoder.raw_decode(text, start)
        items += [text[start:end]] * is_kept
    output.write_bytes(("[\n" + ",\n".join(items) + "\n]\n").encode())


def _copy_parquet(path: Path, _lines: Array, keep: Array, output: Path) -> None:
    with path.open("rb") as stream:
        source = path if stream.read(4) == b"PAR1" else pa.BufferReader(_whole(path))
    with pq.ParquetFile(source) as file, pq.ParquetWriter(output, file.schema_arrow) as sink:
        first = 0
        for batch in file.iter_batches():
            sink.write_batch(batch.filter(keep[first : first + len(batch)]))
            first += len(batch)


def _copy_po(path: Path, lines: Array, keep: Array, output: Path) -> None:
    catalog, chosen = load_po(path), set(lines[keep].tolist())
    text, parts, end = catalog.text, [], None
    for entry in catalog.entries():
        if end is None:  # the header ends at the last line above that is no comment
            above = text[: entry.keyword_at].splitlines(keepends=True)
            while above and above[-1].strip()[:1] in ("", "#"):
                above.pop()
            end = len("".join(above).rstrip())
            parts.append(text[:end])
        start, end = end, entry.msgstr_span[1]
        parts += [text[start:end]] * (entry.line in chosen)
    output.write_bytes(
        "".join([*parts, "\r\n" if "\r\n" in text else "\n"]).encode(catalog.charset)
    )


def _copy_xml(names: str, path: Path, lines: Array, keep: Array, output: Path) -> None:
    """Cut the elements of these names out of the text, but for those with a chosen row."""
    data = _whole(path)
    encoding = _WIDE.get(data[:2], "latin-1")  # which keeps the bytes of any narrow encoding
    text = data.decode(encoding)
    element = rf"<((?:\w+:)?(?:{names}))(?:\s[^>]*?)?(?:/>|>.*?</\1\s*>)[ \t]*(?:\r?\n[ \t]*)?"
    spans = [unit.span() for unit in re.finditer(rf"(?s)<!--.*?-->|{element}", text) if unit[1]]
    starts = [0, *(start for start, _ in spans)]
    own_lines = 1 + np.cumsum([text.count("\n", *gap) for gap in pairwise(starts)], dtype=int)
    if len(spans) == len(keep):
        kept = keep
    elif len(spans) and np.diff(own_lines).all():
        kept = np.isin(np.arange(len(spans)), np.searchsorted(own_lines, lines[keep], "right") - 1)
    else:
        log.warning(
            "%s: its units cannot be copied, as they do not start on lines of their own.", path
        )
        return
    cuts = [0, *chain.from_iterable(compress(spans, ~kept)), len(text)]
    parts = (text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))
    output.write_bytes("".join(parts).encode(encoding))


def _whole(path: Path) -> bytes:
    return b"".join(read_chunks(path, BLOCK_BYTES))


_COPIERS: dict[str, _Copier] = {
    "tsv": _copy_lines,
    "csv": _copy_lines,
    "jsonl": _copy_json,
    "parquet": _copy_parquet,
    "po": _copy_po,
    "tmx": partial(_copy_xml, "tu"),
    "xliff": partial(_copy_xml, "trans-unit|unit"),
}
