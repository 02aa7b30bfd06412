"""A system's word translation tables, used to link a sentence with a translation from outside."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ldpt.runtime.bare_kernels import bare_kernel, step
from ldpt.runtime.files import find_file
from ldpt.runtime.kernels import Array
from ldpt.runtime.lines import read_blocks

LACKING = "\ufffd"  # stands for letters that a teacher cannot write
UNLINKED, GUESSED, KNOWN = range(3)  # what two words have: no link, one by place, or by the table
_STEM = 5  # letters
_WEAKEST = 0.002
_FEW = 0.001


class Links(NamedTuple):
    kinds: Array  # [source words, target words]
    strength: float  # the share of both sides' letters whose words the table links


class WordLinker:
    """The tables lex.f2e and lex.e2f of a folder. Without them, only alike words are linked."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def links(
        self, source: Sequence[str], target: Sequence[str], fixed: Mapping[int, int]
    ) -> Links:
        """Link the words of a pair. `fixed` has the sources of some target words."""
        sides = source, target
        scores = np.zeros((len(source), len(target)))
        for (numbers, keys, values), end, share in zip(
            self._tables, (None, _STEM), (1, 0.4), strict=True
        ):
            f, e = (np.array([numbers.get(w[:end], -1) for w in side], np.int64) for side in sides)
            wanted = f[:, None] << 32 | e
            places = np.searchsorted(keys[:-1], wanted)
            found = np.where(keys[places] == wanted, values[places], 0)
            alike = np.equal.outer(*(np.array([w[:end] for w in s], np.str_) for s in sides))
            scores = np.maximum(scores, share * np.maximum(found, 0.7 * alike))
        for e_place, f_place in fixed.items():
            scores[f_place], scores[:, e_place] = 0, 0
            scores[f_place, e_place] = 1e3
        kinds = np.zeros(scores.shape, np.int8)
        _link(scores, kinds, np.zeros(len(source), np.int64), np.zeros(len(target), np.int64))
        known = self._tables[0][0]  # other words say little about a draft
        letters = [np.array([len(w) if w in known else 1 for w in side]) for side in sides]
        is_sure = (kinds == KNOWN) & (scores > 10 * _WEAKEST)
        shares = (
            own @ is_sure.any(axis=1 - k) / max(own.sum(), 1) for k, own in enumerate(letters)
        )
        return Links(kinds, float(sum(shares) / 2))

    def knows(self, target_word: str) -> bool:
        return target_word in self._targets

    def completed(self, word: str, letters: str) -> str:
        """A word with one of `letters` for each LACKING, as in the known word that is most like it.

        Such a letter is a capital if it is the first. Without any, the gap is closed.
        """
        while letters and (place := word.find(LACKING)) >= 0:
            before, after = word[:place].lower(), word[place + 1 :].lower().partition(LACKING)[0]
            contexts = [(f"^{re.escape(before)}", f"{re.escape(after)}$")]
            for size in range(max(len(before), len(after)), -1, -1):
                start = re.escape(before[len(before) - size :]) if before else "^"
                contexts.append((start, re.escape(after[:size])))
            patterns = (f"{start}([{letters}]){end}" for start, end in contexts)
            matches = (self._frequent.str.extract(pattern).drop_nulls() for pattern in patterns)
            letter = next((found[0] for found in matches if len(found)), "")
            is_capital = not before or (word.isupper() and len(word) > 2)
            word = word.replace(LACKING, letter.upper() if is_capital else letter, 1)
        return word.replace(LACKING, "")

    @property
    def is_lower(self) -> bool:
        """Whether the target words are in lower case, but for a few such as masks."""
        return bool(len(self._pairs)) and self._share(r"\p{Lu}") < _FEW

    @property
    def is_escaped(self) -> bool:
        """Whether the target words have Moses's escapes."""
        return self._share("&(apos|quot|amp);") > self._share("""['"]|^&$""")

    def _share(self, pattern: str) -> float:
        return int(self._pairs["target"].str.contains(pattern).sum()) / max(len(self._pairs), 1)

    @cached_property
    def target_letters(self) -> str:
        """The letters of the target language, in lower case."""
        letters = self._frequent.head(20_000).str.extract_all(r"\p{Ll}").explode().drop_nulls()
        return "".join(letters.unique().sort())

    @cached_property
    def _frequent(self) -> pl.Series:
        """The target words in lower case, first those that translate most source words."""
        counts = self._pairs.group_by(pl.col("target").str.to_lowercase()).len()
        return counts.sort("len", "target", descending=[True, False])["target"]

    @cached_property
    def _targets(self) -> frozenset[str]:
        return frozenset(self._pairs["target"].unique())

    @cached_property
    def _pairs(self) -> pl.DataFrame:
        """Each pair of words, with the geometric mean of its two probabilities."""

        def read(name: str, *columns: str) -> pl.DataFrame:
            file = self._folder and find_file(self._folder / name)
            blocks = [block.decode() for _, block in read_blocks(file)] if file else []
            lines = pl.Series(blocks, dtype=pl.String).str.split("\n").explode()
            fields = lines.str.split_exact(" ", 2).struct.rename_fields([*columns, name]).struct
            return fields.unnest().cast({name: pl.Float32}, strict=False).drop_nulls()

        both = read("lex.f2e", "target", "source").join(
            read("lex.e2f", "source", "target"), ["source", "target"]
        )
        both = both.filter(pl.col("source") != "NULL", pl.col("target") != "NULL")
        return both.select("source", "target", p=(pl.col("lex.f2e") * pl.col("lex.e2f")).sqrt())

    @cached_property
    def _tables(self) -> list[tuple[dict[str, int], Array, Array]]:
        """For words and then stems: their numbers, the pairs' sorted keys, and their scores."""
        tables, likely = [], self._pairs.filter(pl.col("p") > _WEAKEST)
        for end in (None, _STEM):
            pairs = likely.with_columns(pl.col("source", "target").str.slice(0, end))
            words = pl.concat([pairs["source"], pairs["target"]]).unique().sort()
            f, e = (
                words.search_sorted(pairs[side]).cast(pl.Int64) for side in ("source", "target")
            )
            best = pairs.group_by(key=f * (1 << 32) + e).agg(pl.col("p").max()).sort("key")
            numbers = dict(zip(words.to_list(), range(len(words)), strict=True))
            tables.append((numbers, np.append(best["key"], 0).astype(int), np.append(best["p"], 0)))
        return tables


@step
def _neighbours(kinds: Array, f: int, e: int) -> int:
    count = 0
    for i in range(max(f - 1, 0), min(f + 2, kinds.shape[0])):
        for j in range(max(e - 1, 0), min(e + 2, kinds.shape[1])):
            count += kinds[i, j] != UNLINKED
    return count + (f == e == 0) + (f + 1 == kinds.shape[0] and e + 1 == kinds.shape[1])


@bare_kernel
def _link(scores: Array, kinds: Array, of_source: Array, of_target: Array) -> None:
    """Link free words, the likeliest first (Melamed 2000), then gaps, then further neighbours."""
    for stage in range(3):
        while True:
            best, best_f, best_e = 0.0, 0, 0
            for f in range(len(of_source)):
                for e in range(len(of_target) if stage == 2 or not of_source[f] else 0):
                    busy = (of_source[f] > 0) + (of_target[e] > 0)
                    if busy != (stage == 2) or (stage != 1 and scores[f, e] == 0):
                        continue
                    near = _neighbours(kinds, f, e)
                    away = abs((f + 0.5) / len(of_source) - (e + 0.5) / len(of_target))
                    merit = (scores[f, e] + (stage == 1)) * math.exp(-3 * away) * (1 + near)
                    if merit > best and (stage == 0 or near):
                        best, best_f, best_e = merit, f, e
            if best < _WEAKEST:
                break
            kinds[best_f, best_e] = GUESSED if stage == 1 else KNOWN
            of_source[best_f] += 1
            of_target[best_e] += 1
