"""An aligned sentence pair or phrase pair as a sequence of operations, spelt as in Moses.

The operation sequence model is an n-gram model of them: Durrani, Schmid and Fraser, "A Joint
Sequence Translation Model with Integrated Reordering" (ACL 2011). The operations follow the order
of the target. A cept is a set of source and target words that alignment points connect.

| Operation | What it does |
|---|---|
| `_TRANS_e_TO_f` | Translates a cept at its first source word. `^_^` joins the words of a side |
| `_TRANS_SLF_` | Copies an unknown word |
| `_CONT_CEPT_` | Covers a further source word of the cept |
| `_INS_f` | Covers an unaligned source word |
| `_DEL_e` | Writes an unaligned target word |
| `_INS_GAP_` | Leaves source words for later |
| `_JMP_FWD_` | Returns to the end of the covered source words |
| `_JMP_BCK_n` | Goes back to the nth open gap from that end |

The first five are lexical: they depend on the pair alone. The others are the jumps between them.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from ldpt.runtime.bare_kernels import step
from ldpt.runtime.kernels import Array, Int, copy_bytes, kernel

TRANSLATE, CONTINUE, SOURCE_ONLY, TARGET_ONLY = range(4)
GAP, FORWARD = 0, 1  # a jump is one of these, or FORWARD + n for going back n gaps
MOST_JUMPS = 4  # before one lexical operation
_MARKS = ("_TRANS_", "_TO_", "^_^", "_TRANS_SLF_", "_CONT_CEPT_", "_INS_", "_DEL_")
_TRANS, _TO, _AND, _SELF, _CONT, _INS, _DEL = range(len(_MARKS))
_MARK_BYTES = 16  # the most that marks take for each word
_END = -1


class Spellings(NamedTuple):
    """Word w and a newline are text[starts[w] : starts[w + 1]]."""

    text: Array
    starts: Array

    @classmethod
    def of(cls, lines: bytes) -> "Spellings":
        text = np.frombuffer(lines, np.uint8)
        return cls(text, np.concatenate(([0], np.flatnonzero(text == ord("\n")) + 1)))


class Phrases(NamedTuple):
    """One side of some pairs. That of pair k is tokens[spans[k, 0] : spans[k, 1]]."""

    tokens: Array  # int32
    spans: Array  # int64
    spellings: Spellings


class LexicalOperations(NamedTuple):
    """The lexical operations of some pairs, in a row."""

    cuts: Array  # [pairs + 1]
    kinds: Array  # TRANSLATE and so on
    positions: Array  # of the source word that each covers, within its pair
    names: Array  # UTF-8; operation k is spelt names[name_cuts[k] : name_cuts[k + 1]]
    name_cuts: Array


def within_reach(names: pl.Series, source_words: pl.Series) -> pl.Series:
    """The operations, less those that end in a source word other than these."""

    def last_word(spelt: pl.Series) -> pl.Series:
        return spelt.str.replace(r"(?s)^.*(_TO_|\^_\^)|^_INS_", "")

    endings = pl.concat([last_word(_MARKS[mark] + source_words) for mark in (_TO, _AND, _INS)])
    needs_word = names.str.contains("^_(TRANS|INS)_") & ~names.is_in([_MARKS[_SELF], "_INS_GAP_"])
    return names.filter(~needs_word | last_word(names).is_in(endings.implode()))


def jump_names(gaps: int) -> list[str]:
    """The spelling of each jump, up to that over so many gaps."""
    return ["_INS_GAP_", "_JMP_FWD_", *(f"_JMP_BCK_{n}" for n in range(1, gaps + 1))]


def lexical_operations(
    source: Phrases, target: Phrases, points: Array, point_cuts: Array, copied: Array
) -> LexicalOperations:
    """The operations of pairs with these [points, 2] alignment points.

    `copied` marks the places in `target.tokens` that hold a copy of an unknown source word.
    """
    marks = Spellings.of("".join(f"{mark}\n" for mark in _MARKS).encode())
    words = sum(int(np.diff(side.spans).sum()) for side in (source, target))
    size = _MARK_BYTES * words + _letters(source) + _letters(target)
    found = LexicalOperations(
        np.zeros(len(source.spans) + 1, np.int64),
        np.empty(words, np.int8),
        np.empty(words, np.int32),
        np.empty(size, np.uint8),
        np.zeros(words + 1, np.int64),
    )
    _fill(found, source, target, points.astype(np.int32), point_cuts, copied, marks)
    used = found.cuts[-1]
    return LexicalOperations(
        found.cuts,
        found.kinds[:used],
        found.positions[:used],
        found.names[: found.name_cuts[used]],
        found.name_cuts[: used + 1],
    )


def _letters(side: Phrases) -> int:
    ends = np.concatenate(([0], np.cumsum(np.diff(side.spellings.starts)[side.tokens])))
    return int(np.diff(ends[side.spans]).sum())


@step
def list_jumps(covered: Array, at: Int, end: Int, to: Int, jumps: Array) -> int:
    """List the jumps that lead from the source position `at` to `to`, and return their number.

    `covered` is 1 for each translated word, the last of which stands before `end`. Words before
    its start are translated, and `at` may lie among them.
    """
    count = 0
    if at == to:
        return count
    if at >= 0 and not covered[at] and (at < end or at < to):
        jumps[count], count = GAP, count + 1
    if at < to and at == end:
        return count
    if at < to:
        jumps[count], count = FORWARD, count + 1
    at, passed = end, 0
    while at > to or (at < end and not opens_gap(covered, at)):
        at -= 1
        passed += opens_gap(covered, at)
    if passed:
        jumps[count], count = FORWARD + passed, count + 1
    if at < to:
        jumps[count], count = GAP, count + 1
    return count


@step
def opens_gap(covered: Array, position: Int) -> bool:
    """Whether a run of untranslated words starts here."""
    return not covered[position] and (position == 0 or covered[position - 1] == 1)


@kernel
def _fill(
    found: LexicalOperations,
    source: Phrases,
    target: Phrases,
    points: Array,
    point_cuts: Array,
    copied: Array,
    marks: Spellings,
) -> None:
    longest = 0
    for pair in range(len(source.spans)):
        f, e = source.spans[pair], target.spans[pair]
        longest = max(longest, f[1] - f[0], e[1] - e[0])
    cepts, k = np.empty((5, longest + 1), np.int32), 0
    for pair in range(len(source.spans)):
        f = source.tokens[source.spans[pair, 0] : source.spans[pair, 1]]
        e = target.tokens[target.spans[pair, 0] : target.spans[pair, 1]]
        _find_cepts(points[point_cuts[pair] : point_cuts[pair + 1]], len(f), len(e), cepts)
        of_source, first_source, next_source, next_target = cepts[1], cepts[2], cepts[3], cepts[4]
        k = _unaligned_from(found, k, 0, f, of_source, source.spellings, marks)
        for j in range(len(e)):
            if cepts[0, j] == _END:
                _open(found, k, TARGET_ONLY, 0, marks, _DEL)
                _append(found, k, target.spellings, e[j])
                k += 1
            i = first_source[j]
            while i != _END:
                if i != first_source[j]:
                    _open(found, k, CONTINUE, i, marks, _CONT)
                elif copied[target.spans[pair, 0] + j] and next_target[j] == _END:
                    _open(found, k, TRANSLATE, i, marks, _SELF)
                else:
                    _open(found, k, TRANSLATE, i, marks, _TRANS)
                    _append_side(found, k, e, j, next_target, target.spellings, marks)
                    _append(found, k, marks, _TO)
                    _append_side(found, k, f, i, next_source, source.spellings, marks)
                k = _unaligned_from(found, k + 1, i + 1, f, of_source, source.spellings, marks)
                i = next_source[i]
        found.cuts[pair + 1] = k


@step
def _find_cepts(points: Array, sources: int, targets: int, cepts: Array) -> None:
    """Fill five rows, with _END for none. A cept is known by its first target word.

    They are the cept of each target word and of each source word, the first source word of each
    cept, and for each source word and each target word the next one of its cept.
    """
    for row in range(5):
        for position in range(max(sources, targets) + 1):
            cepts[row, position] = _END
    for k in range(len(points)):
        cepts[0, points[k, 1]] = points[k, 1]
    for k in range(len(points)):
        i, own = points[k, 0], _root(cepts[0], points[k, 1])
        if cepts[1, i] == _END:
            cepts[1, i] = own
        other = _root(cepts[0], cepts[1, i])
        cepts[0, max(own, other)] = cepts[1, i] = min(own, other)
    for j in range(targets - 1, -1, -1):
        if cepts[0, j] != _END and cepts[0, j] != j:
            cept = _root(cepts[0], j)
            cepts[4, j], cepts[4, cept] = cepts[4, cept], j
    for i in range(sources - 1, -1, -1):
        if cepts[1, i] != _END:
            cept = _root(cepts[0], cepts[1, i])
            cepts[3, i], cepts[2, cept] = cepts[2, cept], i


@step
def _root(parents: Array, word: Int) -> Int:
    root = np.int64(word)
    while parents[root] != root:
        root = np.int64(parents[root])
    return root


@step
def _unaligned_from(
    found: LexicalOperations,
    k: int,
    i: Int,
    words: Array,
    cepts: Array,
    spellings: Spellings,
    marks: Spellings,
) -> int:
    """Add an operation for each unaligned source word from position i on. Returns the next k."""
    while i < len(words) and cepts[i] == _END:
        _open(found, k, SOURCE_ONLY, i, marks, _INS)
        _append(found, k, spellings, words[i])
        k, i = k + 1, i + 1
    return k


@step
def _open(
    found: LexicalOperations, k: int, kind: int, position: Int, marks: Spellings, mark: int
) -> None:
    found.kinds[k], found.positions[k], found.name_cuts[k + 1] = kind, position, found.name_cuts[k]
    _append(found, k, marks, mark)


@step
def _append(found: LexicalOperations, k: int, spellings: Spellings, word: Int) -> None:
    start: Int = spellings.starts[word]
    end = spellings.starts[word + 1] - 1
    copy_bytes(found.names, found.name_cuts[k + 1], spellings.text, start, end - start)
    found.name_cuts[k + 1] += end - start


@step
def _append_side(
    found: LexicalOperations,
    k: int,
    words: Array,
    position: Int,
    following: Array,
    spellings: Spellings,
    marks: Spellings,
) -> None:
    _append(found, k, spellings, words[position])
    while following[position] != _END:
        position = following[position]
        _append(found, k, marks, _AND)
        _append(found, k, spellings, words[position])
