"""The source words that a system can translate, read only when a message leaves a doubt."""

from functools import cached_property
from pathlib import Path

import polars as pl

from ldpt.runtime.files import find_file
from ldpt.runtime.lines import read_blocks


class SourceVocabulary:
    """The words, in lower case, of the word table in a model's or an export's folder."""

    def __init__(self, folder: Path | None) -> None:
        self._table = folder and find_file(folder / "lex.e2f")

    def __contains__(self, word: object) -> bool:
        return word in self._words

    @cached_property
    def _words(self) -> frozenset[str]:
        blocks = (
            pl.Series([b.decode()]) for _, b in (read_blocks(self._table) if self._table else ())
        )
        firsts = (block.str.extract_all(r"(?m)^\S+").explode().unique() for block in blocks)
        return frozenset(word for own in firsts for word in own.drop_nulls().str.to_lowercase())
