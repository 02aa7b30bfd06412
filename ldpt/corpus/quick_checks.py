"""The quick checks: legal input that is probably a mistake, and would mislead adaptation."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ldpt.bitext import Side
from ldpt.corpus.problems import Problem
from ldpt.corpus.reading import Corpora
from ldpt.corpus.sentence_search import holding, sentence_hashes
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import log
from ldpt.text.escapes import ESCAPES

_SAMPLE_RUNS, _RUN_TOKENS = 400, 50  # runs, so that few pages of a large corpus are touched
_EVIDENCE = 5  # occurrences, below which a difference may be chance
_ESCAPED = re.compile("|".join(ESCAPES.values()))
_UNESCAPED = re.compile(r"""['"<>]|^&$""")
_ATTACHED = re.compile(r"^[^&]*[^\W\d_]{2}(?:[,;?!]|[^\W\d_]{3}\.)$")
_UNSEGMENTED = re.compile(
    r"[\u3041-\u309f\u3400-\u9fff]{7}|\w[、。，！？]|[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff]{20}"
)
_RESERVED = {
    "NULL": "Moses's word tables cannot tell it from the empty word",
    "<s>": "an ARPA language model cannot tell it from the start of a sentence",
    "</s>": "an ARPA language model cannot tell it from the end of a sentence",
    "<unk>": "an ARPA language model cannot tell it from an unknown word",
}


@dataclass(frozen=True, slots=True)
class _WordSample:
    """Word counts of each side, from tokens spread evenly over a corpus."""

    name: str
    sides: tuple[Counter[str], Counter[str]]

    def count(self, pattern: re.Pattern[str]) -> int:
        return sum(n for side in self.sides for word, n in side.items() if pattern.search(word))


def warn_about(
    corpora: Corpora, *, mix: Sequence[int], seeds: Sequence[int] = (), held_out: Sequence[int] = ()
) -> None:
    """Log the quick checks' findings. The arguments are indices of `corpora`."""
    for problem in quick_checks(corpora, mix=mix, seeds=seeds, held_out=held_out):
        log.warning("%s", problem)


def warn_about_system(
    corpora: Corpora, index: int, name: str, words: tuple[Counter[str], Counter[str]]
) -> None:
    """Compare one corpus with the word counts of a trained system."""
    sides = corpora.bitext.source, corpora.bitext.target
    source, target = (_word_counts(side, corpora.rows[index]) for side in sides)
    pair = _WordSample(name, words), _WordSample(corpora.names[index], (source, target))
    for problem in (*(list(_swapped(*pair)) or _cased(*pair)), *_escaped(*pair)):
        log.warning("%s", problem)


def quick_checks(
    corpora: Corpora, *, mix: Sequence[int], seeds: Sequence[int] = (), held_out: Sequence[int] = ()
) -> Iterator[Problem]:
    """Compare each corpus with the first."""
    training = [*mix, *seeds]
    sides = corpora.bitext.source, corpora.bitext.target
    samples = []
    for index in (*training, *held_out):
        source, target = (_word_counts(side, corpora.rows[index]) for side in sides)
        samples.append(_WordSample(corpora.names[index], (source, target)))
    for sample in samples:
        yield from _untokenised(sample)
    for sample in samples[1:]:
        if swapped := list(_swapped(samples[0], sample)):
            yield from swapped
        else:
            yield from _cased(samples[0], sample)
        yield from _escaped(samples[0], sample)
        yield from _decomposed(samples[0], sample)
    yield from _reserved_words(corpora, training)


def _word_counts(side: Side, rows: range) -> Counter[str]:
    tokens = side.tokens[side.offsets[rows.start] : side.offsets[rows.stop]]
    step = max(len(tokens) // _SAMPLE_RUNS, _RUN_TOKENS)
    runs = [tokens[start : start + _RUN_TOKENS] for start in range(0, len(tokens) + 1, step)]
    ids, counts = np.unique(np.concatenate(runs), return_counts=True)
    spellings, starts = side.spellings
    text = spellings.data
    spans = zip(starts[ids].tolist(), starts[ids + 1].tolist(), counts.tolist(), strict=True)
    return Counter({str(text[start : end - 1], "utf-8"): n for start, end, n in spans})


def _untokenised(sample: _WordSample) -> Iterator[Problem]:
    attached, tokens = sample.count(_ATTACHED), sum(side.total() for side in sample.sides)
    if attached >= max(_EVIDENCE, 0.015 * tokens):
        cause = f"the text looks untokenised: {attached / tokens:.0%} of words end in punctuation"
        yield Problem("untokenised", "warning", sample.name, cause, "Add --raw to tokenise it.")
    # A segmenter leaves no run so long, and no CJK punctuation inside a word.
    runs = sample.count(_UNSEGMENTED)
    if runs >= min(_EVIDENCE, max(0.1 * tokens, 1)) and runs >= 0.015 * tokens:
        cause = "the text looks unsegmented: a whole phrase without blanks would be one word"
        fix = "Add --raw, with -s and -t. It segments ja, zh, th, lo, km and my."
        yield Problem("unsegmented", "warning", sample.name, cause, fix)


def _swapped(first: _WordSample, other: _WordSample) -> Iterator[Problem]:
    def likeness(a: Counter[str], b: Counter[str]) -> float:
        a_total, b_total = a.total(), b.total()
        shared = (word for word in a.keys() & b.keys() if word.isalpha())
        return sum(min(a[word] / a_total, b[word] / b_total) for word in shared)

    straight = sum(map(likeness, first.sides, other.sides))
    crossed = sum(map(likeness, first.sides[::-1], other.sides))
    if crossed > 2 * straight + 0.02:
        cause = f"the sides seem swapped: its source looks like the target of {first.name}"
        fix = "Exchange its two files or columns, or name the columns by their language codes."
        if not all(other.sides):
            given, seen = ("source", "target") if other.sides[0] else ("target", "source")
            cause = f"it is read as {given} text, but looks like the {seen} of {first.name}"
            fix = f"Give it as --in-domain-{seen}."
        yield Problem("swapped", "warning", other.name, cause, fix)


def _cased(first: _WordSample, other: _WordSample) -> Iterator[Problem]:
    def capitals(words: Counter[str]) -> float:
        return sum(n for w, n in words.items() if w != w.lower()) / max(words.total(), 1)

    for k in (0, 1):
        plain, cased = sorted((first, other), key=lambda sample: capitals(sample.sides[k]))
        low, high = capitals(plain.sides[k]), capitals(cased.sides[k])
        fewest = min(first.sides[k].total(), other.sides[k].total())
        if high >= max(0.01, 20 * low) and high * fewest >= _EVIDENCE:
            cause = f"{cased.name} has capitals but {plain.name} is lower-cased"
            fix = "Adaptation would take that for the domain. Add --case lower."
            yield Problem("case", "warning", other.name, cause, fix)
            return


def _escaped(first: _WordSample, other: _WordSample) -> Iterator[Problem]:
    for escaped, plain in ((first, other), (other, first)):
        if escaped.count(_ESCAPED) > escaped.count(_UNESCAPED) and (
            plain.count(_UNESCAPED) > plain.count(_ESCAPED)
        ):
            cause = f"{escaped.name} has Moses's escapes, such as &apos;, but {plain.name} has not"
            fix = "Adaptation would take that for the domain. Add --escape."
            yield Problem("escapes", "warning", other.name, cause, fix)


def _decomposed(first: _WordSample, other: _WordSample) -> Iterator[Problem]:
    def share(sample: _WordSample) -> float:
        words = [(w, n) for side in sample.sides for w, n in side.items() if not w.isascii()]
        apart = sum(n for word, n in words if not unicodedata.is_normalized("NFC", word))
        return apart / max(sum(n for _, n in words), _EVIDENCE)

    composed, decomposed = sorted((first, other), key=share)
    if share(decomposed) > share(composed) + 0.5:
        cause = f"{decomposed.name} keeps accents apart from letters, unlike {composed.name}"
        fix = "The same words would differ. Add --raw, or convert it to Unicode NFC."
        yield Problem("accents", "warning", other.name, cause, fix)


def _reserved_words(corpora: Corpora, indices: Sequence[int]) -> Iterator[Problem]:
    for word, clash in _RESERVED.items():
        cause = f"{word} stays a word in the phrase table, but {clash}"
        fix = "Add --case lower." if word == "NULL" else "Add --escape."
        for role in ("source", "target") if word == "NULL" else ("target",):
            found = holding(getattr(corpora.bitext, role), f"^{word}$")
            for index in indices:
                yield from in_rows(corpora, index, role, found, "reserved-word", cause, fix)


def in_rows(
    corpora: Corpora, index: int, role: str, found: Array, kind: str, cause: str, fix: str
) -> Iterator[Problem]:
    """A warning about those rows of one corpus that `found` [all rows] marks, if there are any."""
    span = corpora.rows[index]
    if len(rows := np.flatnonzero(found[span.start : span.stop])):
        yield corpora.originals[index].present()[role].problem(kind, "warning", rows, cause, fix)


def overlap(
    corpora: Corpora, training: Sequence[int], held_out: Sequence[int], cause: str, fix: str
) -> Iterator[Problem]:
    """The source sentences of the held-out corpora that a training corpus has too."""
    hashes, spans = sentence_hashes(corpora.bitext.source), corpora.rows
    seen = np.sort(np.concatenate([hashes[spans[i].start : spans[i].stop] for i in training]))
    found = np.zeros(len(hashes), np.bool_)
    for index in held_out:
        rows = slice(spans[index].start, spans[index].stop)
        nearest = seen[np.searchsorted(seen, hashes[rows]).clip(max=len(seen) - 1)]
        found[rows] = (nearest == hashes[rows]) & corpora.kept[rows]
        yield from in_rows(corpora, index, "source", found, "overlap", cause, fix)
