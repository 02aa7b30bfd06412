"""Putting a message together again from the translations of its segments."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from types import MappingProxyType
from typing import NamedTuple, Protocol

from ldpt.text import icu_messages
from ldpt.text.elements import tag_places
from ldpt.text.escapes import unescaped
from ldpt.text.format_strings import doubled_characters
from ldpt.text.menu_keys import with_menu_key
from ldpt.text.messages import Message, Segment
from ldpt.text.tokeniser import MASKS
from ldpt.text.typesetting import TargetWord, Typesetter
from ldpt.text.typography import is_closing, is_word

_BRACKETS = (("(（", ")）"), ("[［", "]］"))
_PAIRED = frozenset('"()（）[]［］')  # a single quote alone may be an apostrophe
_SYNTAX_CHARACTERS = frozenset("%{}<>\\~$")
_DOUBLED_APOSTROPHE = re.compile(r"[^\W\d]''[^\W\d]|''\{\w+\}''")
_MESSAGE_FORMAT = re.compile(r"\{\d+[,}]")


class Aligned(Protocol):
    """A translation of tokens, as the decoder gives it."""

    @property
    def words(self) -> Sequence[str]: ...

    @property
    def alignment(self) -> Sequence[tuple[int, int]]:
        """Pairs of a source and a target position."""

    @property
    def unknown(self) -> Sequence[int]:
        """The target positions of the words that were copied because the model lacks them."""

    @property
    def spellings(self) -> Mapping[int, str]:
        """How another translator wrote some of the words, each with the blank before it."""


class _Part(NamedTuple):
    words: list[str]
    alignment: list[tuple[int, int]]
    unknown: list[int]
    spellings: Mapping[int, str] = MappingProxyType({})


class TermUse(NamedTuple):
    """A glossary's term at the source tokens `[start:end]`, and its translation."""

    start: int
    end: int
    words: tuple[str, ...]  # as the model's tokens
    text: str  # as the glossary has it


def target_words(
    segment: Segment, translation: Aligned, terms: Sequence[TermUse] = ()
) -> list[TargetWord]:
    """The words of a translation with their sources. A mask without one is not yet removed."""
    words = [TargetWord(unescaped(word)) for word in translation.words]
    for source, target in sorted(translation.alignment):
        words[target].sources.append(source)
    for target, spelling in translation.spellings.items():
        words[target].given = spelling
    for target in translation.unknown:
        word = words[target]
        word.copies = next(iter(_same_tokens(segment, word) or word.sources), None)
        word.is_verbatim = word.copies is not None
    for term in terms:
        words = _with_term(words, term)
    taken = _accounted_for(words)
    for word in words:
        if word.copies is None and not word.text:
            word.copies = next((k for k in _same_tokens(segment, word) if k not in taken), None)
            taken.add(word.copies)
    for word in words:  # masks that the alignment does not pair are paired in their order
        if word.key in MASKS:
            if word.copies is None:
                free = (k for k, t in enumerate(segment.tokens) if t.word == word.key)
                word.copies = next((k for k in free if k not in taken), None)
                taken.add(word.copies)
            word.is_verbatim = True
            word.sources = [] if word.copies is None else [word.copies]
    return words


def keeps_order(segment: Segment, words: Sequence[TargetWord]) -> bool:
    """Whether no placeholder that takes the next argument has changed places with another."""
    fixed = set(segment.fixed_order)
    found = [word.copies for word in words if word.copies is not None and word.copies in fixed]
    return found == sorted(found)


def count_flaws(segment: Segment, words: Sequence[TargetWord]) -> int:
    """The masks that a translation lost or made up, and its unbalanced quotes and brackets."""
    masks = {k for k, token in enumerate(segment.tokens) if token.word in MASKS}
    made_up = sum(word.key in MASKS and word.copies is None for word in words)
    before = _imbalance([token.word for token in segment.tokens])
    after = _imbalance([word.key for word in words])
    unbalanced = sum(now not in (0, then) for then, now in zip(before, after, strict=True))
    return len(masks - _accounted_for(words)) + made_up + unbalanced


def repaired(segment: Segment, words: Sequence[TargetWord]) -> list[TargetWord] | None:
    """The words with each of the source's masks once, and without syntax that it does not have.

    The result is None if the model translated no word, so that the segment is to stay as it is.
    """
    if not any(is_word(word.key) and not word.is_verbatim for word in words):
        return None
    has_syntax = segment.elements or any(token.is_syntax for token in segment.tokens)
    spare = Counter(token.word for token in segment.tokens)
    kept = []
    for word in words:
        if word.key in MASKS and word.copies is None:
            continue
        if has_syntax and word.key in _SYNTAX_CHARACTERS:
            spare[word.key] -= 1
            if spare[word.key] < 0:
                continue
        kept.append(word)
    present = _accounted_for(kept)
    for k, token in enumerate(segment.tokens):
        if token.word in MASKS and k not in present:
            earlier = [t for t, word in enumerate(kept) if word.sources and word.sources[-1] < k]
            kept.insert(max(earlier, default=-1) + 1, TargetWord(token.word, [k], k, True))
    return _with_ending(segment, _balanced(segment, kept))


def restored(
    message: Message, translations: Sequence[list[TargetWord] | None], typesetter: Typesetter
) -> str:
    """The readable translation of a message, from the repaired words of each of its segments."""
    if not any(translations):
        return message.text
    parts = [message.frames[0]]
    for segment, words, frame in zip(
        message.segments, translations, message.frames[1:], strict=True
    ):
        parts += written(message, segment, words, typesetter), frame
    text = "".join(parts)
    return with_menu_key(text, message.menu_key, message.syntax) if message.menu_key else text


def written(
    message: Message, segment: Segment, words: list[TargetWord] | None, typesetter: Typesetter
) -> str:
    """The readable translation of one of a message's segments."""
    if words is None and not any(key[:-1] == '"' for key in segment.keys):
        return segment.text
    if words is None:  # its quotes must match those of the other segments
        tokens = enumerate(segment.tokens)
        words = [TargetWord(t.word, [k], k, is_verbatim=t.word != '"') for k, t in tokens]
    words = [replace(word) for word in words]
    blanks = _wrapped(segment, typesetter.typeset(words, segment))
    doubled = doubled_in(message.text, message.syntax.formats)
    has_choices = icu_messages.syntax_spans(message.text) or _MESSAGE_FORMAT.search(message.text)
    for word, following in zip(words, [*words[1:], None], strict=True):
        if not word.is_verbatim:
            word.text = _quoted(word.text, doubled)
            may_hide = has_choices or (following and following.text[0] == "{")
            if may_hide and "'" not in doubled and is_word(word.key):
                word.text = word.text.replace("'", "’")  # in ICU and Java, ' hides the syntax
    for k, (before, after) in segment.marks.items():
        own = [w for w in words if k in w.sources] or [words[k * len(words) // len(segment.keys)]]
        own[0].text = before + own[0].text
        own[-1].text += after
    tags, parts = tag_places(segment.elements, [word.sources for word in words]), []
    for place, (blank, text) in enumerate(zip(blanks, [*(w.text for w in words), ""], strict=True)):
        closing, opening = tags.get(place, ("", ""))
        parts.append(closing + blank + opening + text)
    return "".join(parts)


@lru_cache(16)
def doubled_in(source: str, formats: tuple[str, ...]) -> str:
    """The characters that a translation of this message must write twice in its prose."""
    return doubled_characters(formats) + "'" * bool(_DOUBLED_APOSTROPHE.search(source))


def _quoted(text: str, doubled: str) -> str:
    return re.sub(f"([{doubled}])\\1?", r"\1\1", text) if doubled else text


def restored_whole(message: Message, translation: Aligned, typesetter: Typesetter) -> str:
    """The readable translation of a message, from one translation of all the message's tokens."""
    starts = list(accumulate((len(segment.tokens) for segment in message.segments), initial=0))
    owners, sources = [0], {target: source for source, target in translation.alignment}
    for t in range(len(translation.words)):  # a word without a source goes with the one before it
        owners.append(bisect_right(starts, sources[t]) - 1 if t in sources else owners[-1])
    translations = []
    for k, segment in enumerate(message.segments):
        own = [t for t, owner in enumerate(owners[1:]) if owner == k]
        places = {t: place for place, t in enumerate(own)}
        part = _Part(
            [translation.words[t] for t in own],
            [
                (s - starts[k], places[t])
                for s, t in translation.alignment
                if t in places and starts[k] <= s < starts[k + 1]
            ],
            [places[t] for t in translation.unknown if t in places],
        )
        translations.append(repaired(segment, target_words(segment, part)))
    return restored(message, translations, typesetter)


def _same_tokens(segment: Segment, word: TargetWord) -> list[int]:
    return [k for k in word.sources if segment.tokens[k].word.lower() == word.key.lower()]


def _accounted_for(words: Sequence[TargetWord]) -> set[int | None]:
    """The source tokens that the words copy, or that a term stands for."""
    return {k for word in words for k in (word.sources if word.is_term else [word.copies])}


def _with_term(words: list[TargetWord], term: TermUse) -> list[TargetWord]:
    """Join the tokens of a term's translation into one word, spelt as in the glossary."""
    keys, wanted = [None if w.text else w.key for w in words], list(map(unescaped, term.words))
    aligned = [t for t, w in enumerate(words) if any(term.start <= s < term.end for s in w.sources)]
    places = [t for t in range(len(words)) if keys[t : t + len(wanted)] == wanted]
    if not places:
        return words
    place = min(places, key=lambda t: sum(not t <= a < t + len(wanted) for a in aligned))
    whole = TargetWord(
        term.text.lower(), list(range(term.start, term.end)), is_term=True, text=term.text
    )
    return [*words[:place], whole, *words[place + len(wanted) :]]


def _imbalance(words: Sequence[str]) -> list[int]:
    counts: Mapping[str, int] = Counter(words)
    brackets = [sum(counts[c] for c in a) - sum(counts[c] for c in b) for a, b in _BRACKETS]
    return [counts['"'] % 2, counts["'"] % 2, *brackets]


def _balanced(segment: Segment, words: list[TargetWord]) -> list[TargetWord]:
    """Drop a quote or bracket that a phrase brought along without its partner."""
    wanted = _imbalance([token.word for token in segment.tokens])

    def flaws(own: list[TargetWord]) -> int:
        found = _imbalance([word.key for word in own])
        return sum(abs(now) for then, now in zip(wanted, found, strict=True) if not then)

    for word in [word for word in words if word.copies is None and word.key in _PAIRED]:
        rest = [other for other in words if other is not word]
        words = rest if flaws(rest) < flaws(words) else words
    return words


def _with_ending(segment: Segment, words: list[TargetWord]) -> list[TargetWord]:
    """A label keeps its final colon or dots, and gains none: they tell the user what it does."""
    last, ending = len(segment.tokens) - 1, segment.keys[-1]
    if len(words) > 1 and words[-1].key in (":", "：", "...") and not is_closing(ending):
        return words[:-1]
    if words and ending in (":", "...") and words[-1].key not in (ending, "：", "...."):
        kept = words[:-1] if words[-1].key in (".", "。", ":") else words
        return [*kept, TargetWord(ending, [last], last)]
    return words


def _wrapped(segment: Segment, blanks: list[str]) -> list[str]:
    """The blank before each word and one at the end, with line breaks where the source has them."""
    blanks, free = [*blanks, ""], set(range(1, len(blanks)))
    for place, wrap in segment.wraps:
        ideal = place * (len(blanks) - 1) / len(segment.tokens)
        best = min(
            free,
            key=lambda k: (abs(k - ideal) + len(blanks) * (blanks[k] != " ") * (" " in blanks), k),
            default=-1,
        )
        blanks[best] = wrap if best in free else blanks[best] + wrap
        free.discard(best)
    return blanks
