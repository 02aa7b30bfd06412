"""Reading an ARPA file, keeping only the n-grams that a given vocabulary can make."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ldpt.runtime.bare_kernels import bare_kernel, step, table_size
from ldpt.runtime.errors import InputError
from ldpt.runtime.kernels import Array, load_word, lowest_bit, store_word
from ldpt.runtime.lines import read_blocks
from ldpt.tables.text.printing import string_bytes, strings

MAX_ORDER = 16
FLOOR = -100.0  # log10; what KenLM gives an unknown word if the file has no <unk>
_COUNT = re.compile(rb"ngram[ \t]+(\d{1,2})[ \t]*=[ \t]*(\d{1,18})")
_UNIGRAM = re.compile(rb"^[ \t]*[^ \t\n]+[ \t]+([^ \t\n]+)", re.MULTILINE)
_BLANK, _TAB, _NEWLINE, _ZERO = b" \t\n0"
_SLACK = 8  # text is read and written in machine words
_EACH_BYTE = np.uint64(0x0101010101010101)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_REBUILD = "Give a whole ARPA file, as lmplz, SRILM and `ldpt train` write them."


class Ngrams(NamedTuple):
    """Some n-grams of one order."""

    words: Array  # [n-grams, order]: positions in the vocabulary
    numbers: Array  # [n-grams, 2]: log10 of the probability and of the back-off weight
    lines: Array  # [n-grams]


def read_arpa(path: Path, vocabulary: pl.Series) -> Iterator[Ngrams]:
    """Yield the n-grams whose words are all in `vocabulary`, shorter ones first."""
    if is_binary(path):
        raise InputError(
            path,
            None,
            "this is a binary KenLM model, which only Moses can query",
            "Give the ARPA file that it was built from, or decode with --moses.",
        )
    index = _index(vocabulary)
    promised: list[int] = []
    order, found = -1, 0  # -1 before \data\, 0 inside it
    for line, text in _pieces(path):
        if not text.startswith(b"\\"):
            if order == 0:
                promised += _counts(path, line, text, len(promised))
            elif order > 0:
                ngrams, count = _parse(path, line, text, order, index)
                found += count
                yield ngrams
            continue
        if order > 0 and found != promised[order - 1]:
            raise InputError(
                path,
                line,
                f"the header promises {promised[order - 1]:,} {order}-grams, but {found:,} came",
                _REBUILD,
            )
        order, found = order + 1, 0
        last = order > max(len(promised), 1)
        title = "\\end\\" if last else f"\\{order}-grams:" if order else "\\data\\"
        if order == 1 and not promised:
            raise InputError(path, line, "the header counts no n-grams", _REBUILD)
        if text.strip() != title.encode():
            raise InputError(path, line, f"{title} was expected here", _REBUILD)
        if last:
            return
    missing = "\\data\\, so it is no ARPA file" if order < 0 else "\\end\\, so it is cut short"
    raise InputError(path, None, f"the language model has no line {missing}", _REBUILD)


def read_unigrams(path: Path) -> pl.Series:
    """The words of a model. `read_arpa` reports what is wrong with a malformed file."""
    words: list[bytes] = []
    in_unigrams = False
    for _, text in () if is_binary(path) else _pieces(path):
        if text.startswith(b"\\"):
            if in_unigrams:
                break
            in_unigrams = text.strip() == b"\\1-grams:"
        elif in_unigrams:
            words += _UNIGRAM.findall(text)
    return pl.Series(words, dtype=pl.Binary).cast(pl.String)


def is_binary(path: Path) -> bool:
    """Whether KenLM binarised this model."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(8) == b"mmap lm "


def _pieces(path: Path) -> Iterator[tuple[int, bytes]]:
    """Blocks of lines, in which a line that starts with a backslash is a block of its own."""
    for line, block in read_blocks(path):
        start = 0
        while start < len(block):
            ending = b"\n" if block.startswith(b"\\", start) else b"\n\\"
            end = block.find(ending, start) + 1 or len(block)
            yield line, block[start:end]
            line += block.count(b"\n", start, end) if end < len(block) else 0
            start = end


def _counts(path: Path, first_line: int, text: bytes, known: int) -> Iterator[int]:
    for line, written in enumerate(text.split(b"\n"), first_line):
        if written.strip():
            known += 1
            match = _COUNT.fullmatch(written.strip())
            if not match or int(match[1]) != known:
                raise InputError(path, line, f"`ngram {known}=COUNT` was expected here", _REBUILD)
            if known > MAX_ORDER:
                raise InputError(
                    path, line, f"the order is above the limit of {MAX_ORDER}", "Use a lower order."
                )
            yield int(match[2])


def _parse(path: Path, line: int, text: bytes, order: int, index: Array) -> tuple[Ngrams, int]:
    """Parse lines of one order. Returns those within the vocabulary, and how many were read."""
    most = len(text) // (2 * order + 2) + 1
    words, lines = np.empty((most, order), np.int32), np.empty(most, np.int64)
    digits, cuts = np.empty(len(text) + most + _SLACK, np.uint8), np.empty(2 * most + 1, np.int64)
    kept, count, fault = _split(
        _padded(np.frombuffer(text, np.uint8)), index, words, lines, digits, cuts
    )
    if fault >= 0:
        raise InputError(
            path,
            line + fault,
            f"a {order}-gram is a number, {order} words and perhaps another number",
            _REBUILD,
        )
    written = pl.Series(strings(digits, cuts[: 2 * kept + 1]))
    numbers = written.cast(pl.Float32, strict=False).to_numpy()
    if len(bad := np.flatnonzero(~(numbers < -FLOOR))):
        raise InputError(
            path,
            line + int(lines[bad[0] // 2]),
            f"{written[int(bad[0])][:40]!r} is not the logarithm of a probability",
            _REBUILD,
        )
    numbers = np.maximum(numbers, np.float32(FLOOR)).reshape(-1, 2)
    return Ngrams(words[:kept].copy(), numbers, line + lines[:kept]), count


def _padded(text: Array) -> Array:
    return np.append(text, np.zeros(_SLACK, np.uint8))


def _index(vocabulary: pl.Series) -> Array:
    """A hash table of [slots, 2]: the 64-bit hash of a word and its position, or -1 twice."""
    index = np.full((table_size(len(vocabulary)), 2), -1, np.int64)
    text, starts = string_bytes(vocabulary.to_arrow())
    _fill(index, _padded(text), starts)
    return index


@bare_kernel
def _fill(index: Array, text: Array, starts: Array) -> None:
    for word in range(len(starts) - 1):
        slot, code = _slot(index, text, starts[word], starts[word + 1])
        index[slot, 0], index[slot, 1] = code, word


@step
def _slot(index: Array, text: Array, start: int, end: int) -> tuple[np.uint64, np.int64]:
    """Where the word text[start:end] is in the table, or else the free slot; and its hash."""
    code, last = np.uint64(end - start) * _MULTIPLIER, np.uint64(len(index) - 1)
    for at in range(start, end, 8):
        code = (code ^ np.uint64(load_word(text, at) << 8 * max(at + 8 - end, 0))) * _MULTIPLIER
        code = (code ^ code >> np.uint64(32)) * _MULTIPLIER
    slot = code >> np.uint64(32) & last
    while index[slot, 0] != np.int64(code) and index[slot, 1] >= 0:
        slot = slot + np.uint64(1) & last
    return slot, np.int64(code)


@step
def _field_end(text: Array, at: int) -> int:
    """The first blank, tab or newline from `at` on."""
    while True:
        word = np.uint64(load_word(text, at))
        low = (word - _EACH_BYTE * np.uint64(_BLANK + 1)) & ~word & _EACH_BYTE << np.uint64(7)
        if not low:  # no byte is a blank or below
            at += 8
            continue
        at += lowest_bit(int(np.int64(low))) >> 3
        byte = text[np.uint64(at)]
        if (byte == _BLANK) | (byte == _TAB) | (byte == _NEWLINE):
            return at
        at += 1


@bare_kernel
def _split(
    text: Array, index: Array, words: Array, lines: Array, digits: Array, cuts: Array
) -> tuple[int, int, int]:
    """Look up the words of each line, and copy its two numbers to `digits`, cut by `cuts`.

    Returns the n-grams kept, the n-grams read, and the first malformed line (from 0) or -1.
    """
    order = words.shape[1]
    at = line = kept = count = 0
    cuts[0] = 0
    while at < len(text) - _SLACK:
        field, wanted, filled = 0, True, cuts[2 * kept]
        while text[np.uint64(at)] != _NEWLINE:
            start, at = at, _field_end(text, at)
            if at == start:
                at += 1
                continue
            if wanted and 0 < field <= order:
                words[kept, field - 1] = index[_slot(index, text, start, at)[0], 1]
                wanted = words[kept, field - 1] >= 0
            elif wanted:
                cuts[2 * kept + 1] = filled
                for k in range(0, at - start, 8):
                    store_word(digits, filled + k, load_word(text, start + k))
                filled += at - start
            field += 1
            at += text[np.uint64(at)] != _NEWLINE
        if 0 < field <= order or field > order + 2:
            return kept, count, line
        if field and wanted:
            if field == order + 1:
                cuts[2 * kept + 1], digits[filled] = filled, _ZERO
                filled += 1
            cuts[2 * kept + 2], lines[kept] = filled, line
            kept += 1
        count += field > 0
        at, line = at + 1, line + 1
    return kept, count, -1
