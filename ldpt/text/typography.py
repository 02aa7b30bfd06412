"""How a language sets its punctuation, as learnt from raw text: blanks, quotes and apostrophes.

A model's tokens have straight quotes and no blanks, so that every corpus counts alike. A style is
two tables that give them back. `spacing` has the blank on one side of a token: `_:` is the key for
the side before a colon and `:_` for the side after it. `marks` has the spelling of a token.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ldpt.text.preprocessing import Style
from ldpt.text.tokeniser import MASKS, UNSPACED, Token

QUOTES = ('"', "'")
OPENS, CLOSES = "(", ")"  # a quote's key is the quote and one of these
NO_BREAK = ("\u00a0", "\u202f")
_BLANKS = ("", " ", *NO_BREAK)
_SENTENCE_MARKS = frozenset([*",.:;!?%、。，．：；！？،؛؟।॥։።", "..."])
_LEAST_ENDINGS, _MOST_ENDINGS = 3, 200  # occurrences of each, and different ones


def is_word(key: str) -> bool:
    """Whether a token is a word or a mask, and not punctuation or a symbol."""
    return key in MASKS or any(map(str.isalnum, key))


def is_opening(key: str) -> bool:
    """Whether a token is punctuation that clings to what follows it."""
    return key in ('"(', "'(", "¿", "¡") or (len(key) == 1 and unicodedata.category(key) == "Ps")


def is_closing(key: str) -> bool:
    """Whether a token is punctuation that clings to what precedes it."""
    is_bracket = len(key) == 1 and unicodedata.category(key) == "Pe"
    return is_bracket or key in _SENTENCE_MARKS or key in ('")', "')")


def script_key(left: str, right: str) -> str:
    """The key in `spacing` for the blank between two words, which depends on their scripts."""
    return "_".join("字" if UNSPACED.match(letter) else "A" for letter in (left[-1], right[0]))


def quote_keys(
    words: Sequence[str], hints: Sequence[str | None], open_already: Sequence[str] = ()
) -> list[str]:
    """The words, with OPENS or CLOSES after each quote. Quotes without a hint alternate."""
    keys, opened = list(words), {quote: int(quote in open_already) for quote in QUOTES}
    for k, word in enumerate(words):
        if word in QUOTES:
            role = hints[k] or (CLOSES if opened[word] else OPENS)
            opened[word] = max(opened[word] + (1 if role == OPENS else -1), 0)
            keys[k] += role
    return keys


def keys_of(text: str, tokens: Sequence[Token]) -> list[str]:
    """The words of a text's tokens, with each quote's role as its neighbours show it."""
    words = [token.word for token in tokens]
    if not any(quote in words for quote in QUOTES):
        return words
    hints: list[str | None] = []
    for k, (start, end, word, *_) in enumerate(tokens):
        follows = k > 0 and tokens[k - 1].end == start and not is_opening(words[k - 1])
        precedes = k + 1 < len(tokens) and tokens[k + 1].start == end and is_word(words[k + 1])
        is_clear = word in QUOTES and follows != precedes and not UNSPACED.match(text[start - 1])
        hints.append((OPENS if precedes else CLOSES) if is_clear else None)
    return quote_keys(words, hints)


@dataclass(slots=True)
class StyleCounts:
    """How often each key of a style had each value in some text."""

    spacing: Counter[tuple[str, str]] = field(default_factory=Counter)
    marks: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, other: "StyleCounts") -> None:
        self.spacing.update(other.spacing)
        self.marks.update(other.marks)

    def count(self, text: str, tokens: Sequence[Token]) -> None:
        """Add the evidence of one text."""
        keys, opening = keys_of(text, tokens), {}
        for token, key in zip(tokens, keys, strict=True):
            spelt = text[token.start : token.end]
            if key in ('"(', "'("):
                opening[token.word] = spelt
            elif key in ('")', "')") and token.word in opening:
                self.marks[token.word, f"{opening.pop(token.word)} {spelt}"] += 1
            elif key == "...":
                self.marks[key, spelt] += 1
            elif "'" in key and is_word(key):
                self.marks["apostrophe", "’" if "’" in spelt else "'"] += 1
        for k in range(1, len(tokens)):
            blank = text[tokens[k - 1].end : tokens[k].start]
            if blank in _BLANKS and (side := _spacing_key(keys[k - 1], keys[k])):
                self.spacing[side, blank] += 1

    def style(self, earlier: Style | None = None, least: int = 1) -> Style:
        """The commonest value of each key that occurs `least` times, and else that of `earlier`."""
        earlier = earlier or Style()
        spacing, marks = dict(earlier.spacing), dict(earlier.marks)
        for key, counts in _by_key(self.marks, least).items():
            marks[key] = counts.most_common(1)[0][0]
        endings = 0
        for key, counts in _by_key(self.spacing, least).items():
            blank = _usual_blank(key, counts)
            if key[0] == "_" and is_word(key):
                endings += not blank
                if blank or counts[""] < _LEAST_ENDINGS or endings > _MOST_ENDINGS:
                    continue
            spacing[key] = blank
        return replace(
            earlier, spacing=dict(sorted(spacing.items())), marks=dict(sorted(marks.items()))
        )


def _spacing_key(left: str, right: str) -> str | None:
    if "_" in (left, right):
        return None
    match is_word(left), is_word(right):
        case True, True if left[-1] != "'" and right[0] != "'":
            scripts = script_key(left, right)
            if scripts != "A_A":
                return scripts
            return (
                None if right in MASKS else f"_{right.lower()}"
            )  # an ending, as in Korean's %s을?
        case False, False if left[-1] == CLOSES and right in _SENTENCE_MARKS:
            return f"_{right}"
        case True, False:
            return f"_{right}"
        case False, True:
            return f"{left}_"
    return None


def _by_key(counts: Mapping[tuple[str, str], int], least: int) -> dict[str, Counter[str]]:
    """The counts of each key's values, the commonest key first."""
    grouped: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (key, value), count in sorted(counts.items()):
        grouped[key][value] = count
    ranked = sorted(grouped.items(), key=lambda item: -item[1].total())
    return {key: values for key, values in ranked if values.total() >= least}


def _usual_blank(key: str, counts: Counter[str]) -> str:
    """A blank between punctuation and the word that it clings to must never end a line."""
    if 2 * counts[""] >= counts.total():
        return ""
    clings = is_closing(key[1:]) if key[0] == "_" else is_opening(key[:-1])
    return max(NO_BREAK, key=counts.__getitem__) if clings else " "
