import random

import polars as pl
import pytest

from ldpt.tables import buckets
from ldpt.tables.parts import write_part
from ldpt.tables.text import word_tables


@pytest.mark.parametrize("most_files", [1, 256])
def test_lines_sorted_in_pieces_are_in_byte_order(job, tmp_path, monkeypatch, most_files):
    monkeypatch.setattr(buckets, "MOST_FILES", most_files)
    monkeypatch.setattr(word_tables, "_SORTED_AT_ONCE", 6)
    monkeypatch.setattr(word_tables, "_SAMPLE_STEP", 2)
    words = ["a", "a\x01", "a\r", "a!", "ab", '"', "é", "NULL"]
    pairs = random.Random(0).sample([(f, e) for f in words for e in words], 60)
    rows = [(f, e, 0.25 if k % 7 else None, None) for k, (f, e) in enumerate(pairs)]
    scores = dict.fromkeys(("p_e_given_f", "p_f_given_e"), pl.Float32)
    lexicon = pl.DataFrame(rows, {"source": pl.String, "target": pl.String} | scores, orient="row")
    for number, part in enumerate((lexicon[:0], lexicon[:25], lexicon[25:])):
        write_part(part, tmp_path / "lexicon", number)
    word_tables.write_word_tables(job, tmp_path / "lexicon", tmp_path)
    lines = sorted(f"{e} {f} 0.2500000\n".encode() for f, e, p, _ in rows if p)
    assert (tmp_path / "lex.f2e").read_bytes() == b"".join(lines)
    assert not (tmp_path / "lex.e2f").exists()
