import gzip

import numpy as np
import polars as pl
import pytest

from ldpt.tables.layout import LineLayout
from ldpt.tables.parts import write_part, write_text
from ldpt.tables.text.numbers import six_digits
from ldpt.tables.text.printing import format_lines


def printed(values):
    frame = pl.DataFrame({"x": values}).with_columns(source=pl.lit("f"), target=pl.lit("e"))
    lines = bytes(format_lines(frame, LineLayout(("x",)))).decode().splitlines()
    return [line.removeprefix("f ||| e ||| ") for line in lines]


def test_numbers_are_rounded_and_printed_as_printf_does():
    random = np.random.default_rng(1)
    ties = np.arange(1, 1280, 2) / 640
    edges = [0, 1, 10, 1e5, 1e6, 999_999.5, 0.9999996, 1e-4, 9.999996e-5, 1_234_565, -2.5, 100]
    values = np.concatenate((10 ** random.uniform(-37, 37, 20_000), ties, ties / 16, edges))
    assert printed(six_digits(values)) == [f"{value:g}" for value in values]


def test_a_number_with_more_than_six_digits_keeps_its_value():
    values = np.random.default_rng(2).integers(1, 0x7F80_0000, 20_000, np.uint32).view(np.float32)
    assert np.array_equal(np.array(printed(values), np.float32), values)
    assert printed(np.float32([0.1234567, 16_777_216])) == ["0.1234567", "16777216"]


def test_a_score_that_is_no_number_is_never_printed():
    with pytest.raises(ValueError, match="finite"):
        printed([np.nan])


def test_parts_are_printed_in_order_and_null_counts_are_left_out(job, tmp_path):
    frame = pl.DataFrame(
        {"source": ["a", "é"], "target": ["b", ""], "p": [0.5, 1], "links": ["0-0", ""]}
    ).with_columns(c=pl.Series([2.0, 3]), d=pl.Series([1.0, None]))
    write_part(frame[1:], tmp_path / "table", 10)
    write_part(frame[:1], tmp_path / "table", 9)
    write_text(job, tmp_path / "table", LineLayout(("p",), ("c", "d"), " |||"), tmp_path / "t.gz")
    assert gzip.decompress((tmp_path / "t.gz").read_bytes()).decode() == (
        "a ||| b ||| 0.5 ||| 0-0 ||| 2 1 |||\né |||  ||| 1 ||| ||| 3 |||\n"
    )
