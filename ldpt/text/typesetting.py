"""A translation's tokens to readable words: their case, their quotes and the blanks between them.

The source decides where it can, through the word alignment. The model's style decides the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ldpt.text import casing
from ldpt.text.escapes import unescaped
from ldpt.text.languages import primary_language
from ldpt.text.messages import Segment
from ldpt.text.preprocessing import Preprocessing, SideName, Style
from ldpt.text.tokeniser import MASKS, UNSPACED
from ldpt.text.typography import (
    CLOSES,
    NO_BREAK,
    OPENS,
    QUOTES,
    is_closing,
    is_opening,
    is_word,
    quote_keys,
    script_key,
)

SENTENCE_ENDS = frozenset(".!?。！？؟।")
_NO_SOURCE = Segment("", [], [], [], [], [], [], {})


@dataclass(slots=True)
class TargetWord:
    """A token of a translation, or a whole term of a glossary."""

    key: str  # the token without escapes; a quote also gets its role
    sources: list[int] = field(default_factory=list)  # the source tokens that it is aligned to
    copies: int | None = None  # the one of those that is the same token
    is_verbatim: bool = False  # a mask or an unknown word, which is written as in the source
    is_term: bool = False
    text: str = ""  # as it will be written; a term has this from the start
    given: str = ""  # as another translator wrote it, with the blank before it


class Typesetter:
    """Writes one side's tokens in the style that a model's record holds for the target side."""

    def __init__(self, record: Preprocessing, side: SideName = "target") -> None:
        style = record.style or Style()
        self._language = primary_language(getattr(record, side) or "")
        self._source_language = primary_language(record.source or "")
        self._case = record.case
        own = style if side == "target" else Style()
        self._spacing, self._marks, forms = own.spacing, own.marks, style.forms
        self._forms = {casing.lower(f, self._language): f for f in forms.get(side, "").split()}
        self._acronyms = frozenset(forms.get("source", "").split())

    def alone(self, tokens: Sequence[str], *, sentence: bool) -> str:
        """Readable text for tokens whose source is not known."""
        words = [TargetWord(unescaped(token)) for token in tokens]
        blanks = self.typeset(words, _NO_SOURCE, sentence=sentence)
        return "".join(blank + word.text for blank, word in zip(blanks, words, strict=True))

    def typeset(
        self, words: list[TargetWord], source: Segment, *, sentence: bool = True
    ) -> list[str]:
        """Give each word its text, and return the blank before each."""
        hints = [_role(word, source) for word in words]
        first = {key[0]: key for key in reversed(source.keys) if key[:-1] in QUOTES}
        opened = [quote for quote, key in first.items() if key[-1] == CLOSES]  # on an earlier line
        for word, key in zip(words, quote_keys([w.key for w in words], hints, opened), strict=True):
            word.key = key
        copied = {word.copies for word in words}
        names_show = not (
            self._source_language in casing.CAPITALISE_NOUNS or casing.is_title(source.texts[1:])
        )
        for word in words:
            word.text = word.text or self._spelt(word, source, copied, names_show)
        if sentence and self._case != "keep":
            self._capitalise_sentences(words, source)
        blanks = [self._blank(left, right, source) for left, right in pairwise(words)]
        return ["", *blanks] if words else []

    def _spelt(
        self, word: TargetWord, source: Segment, copied: set[int | None], names_show: bool
    ) -> str:
        key, original = word.key, "" if word.copies is None else source.texts[word.copies]
        if word.given and is_word(key) and not (word.is_verbatim and key not in MASKS):
            apostrophe = self._marks.get("apostrophe", "'")
            return (
                word.given.strip().replace("’", "'").replace("'", apostrophe)
                if key not in MASKS
                else word.given.strip()
            )
        if word.is_verbatim or original == "''":
            return original
        if key[0] in QUOTES and key[1:] in (OPENS, CLOSES):
            pair = self._marks.get(key[0])
            return pair.split(" ")[-(key[1] == CLOSES)] if pair else original or key[0]
        if not is_word(key):
            return self._marks.get(key) or original or key
        if word.copies is not None and self._case != "keep":
            is_name = names_show and original[0].isupper() and not _starts(source, word.copies)
            is_plain = original.islower() and self._language not in casing.CAPITALISE_NOUNS
            if is_name or casing.has_inner_capital(original) or (is_plain and "'" not in key):
                return original
        if self._case == "lower":
            key = self._forms.get(key, key)
            if word.sources and all(self._shouts(source, k, copied) for k in word.sources):
                key = casing.upper(key, self._language)
        return key.replace("'", self._marks.get("apostrophe", "'"))

    def _shouts(self, source: Segment, k: int, copied: set[int | None]) -> bool:
        """Whether a source token is an ordinary word in capitals, such as WARNING or FILE."""
        text = source.texts[k]
        is_word_in_capitals = len(text) > 2 and text.isupper() and text.isalpha()
        return is_word_in_capitals and text not in self._acronyms and k not in copied

    def _capitalise_sentences(self, words: list[TargetWord], source: Segment) -> None:
        """A sentence starts with a capital, unless its source starts with a small letter."""
        start: int | None = 0  # of the source sentence, while the target's first word is awaited
        for word in words:
            if start is not None and word.copies == start and _only_decorates(source, start):
                start += 1
            elif start is not None and is_word(word.key):
                first = next((t for t in source.tokens[start:] if is_word(t.word)), None)
                stays = word.key in MASKS or (word.is_verbatim and not word.text.isalpha())
                is_small = first is not None and first.word[0].islower()
                if not (stays or is_small):
                    word.text = casing.capitalised(word.text, self._language)
                start = None
            elif word.key in ('"(', "'(") and word.sources and start is None:
                quoted = source.keys[word.sources[0] + 1 :][:1]  # a label that is quoted
                if (
                    quoted
                    and quoted[0].istitle()
                    and self._source_language not in casing.CAPITALISE_NOUNS
                ):
                    start = word.sources[0] + 1
            elif word.key in SENTENCE_ENDS:
                ends = [k for k in word.sources if source.keys[k] in SENTENCE_ENDS]
                start = ends[-1] + 1 if ends else None if source.tokens else 0

    def _blank(self, left: TargetWord, right: TargetWord, source: Segment) -> str:
        """The blank between two words of the translation."""
        if left.given and right.given[:1].strip() and _may_touch(left, right):
            return ""
        next_to = [source.blanks[k] for k in right.sources if k - 1 in left.sources]
        both_copy = left.copies is not None and right.copies == left.copies + 1
        if both_copy and right.copies is not None:
            original = source.blanks[right.copies]
            if (left.is_verbatim and right.is_verbatim) or _are_symbols(left, right):
                return original
            if is_word(left.key) and is_word(right.key) and original in ("", *NO_BREAK):
                return original if script_key(left.key, right.key) == "A_A" else ""
        if is_word(left.key) and is_word(right.key):
            tight = _tight_blank(left, right, source)
            return self._between_words(left, right, source) if tight is None else tight
        after = self._beside(left, source, next_to, before=False)
        before = self._beside(right, source, next_to, before=True)
        if after is None or (before is not None and is_closing(right.key)):
            return (after if is_opening(left.key) else before) or ""
        if before is None or is_opening(left.key):
            return after
        return after and before

    def _between_words(self, left: TargetWord, right: TargetWord, source: Segment) -> str:
        if left.key[-1] == "'" or right.key[0] in "'(":
            return ""
        if left.key in MASKS and f"_{right.key}" in self._spacing:
            return ""
        scripts = script_key(left.key, right.key)
        if scripts == "字_字" and left.key[-1] < "\u2e80" and left.sources:
            # Thai and its neighbours have a blank where other scripts have a comma or a full stop.
            following = source.keys[max(left.sources) + 1 :][:1]
            if following and is_closing(following[0]):
                return " "
        return self._spacing.get(scripts, " " if scripts == "A_A" else "")

    def _beside(
        self, word: TargetWord, source: Segment, next_to: list[str], *, before: bool
    ) -> str | None:
        """The blank that a mark asks for on one side of it. A word asks for none."""
        if is_word(word.key):
            return None
        original = None
        if word.copies is not None and 0 < (k := word.copies + (not before)) < len(source.blanks):
            original = source.blanks[k]
            if not original and script_key(source.keys[k - 1], source.keys[k]) != "A_A":
                original = None  # a script without blanks says nothing about them
            elif _is_technical(source, word.copies):
                return original
        learnt = self._spacing.get(f"_{word.key}" if before else f"{word.key}_")
        if learnt is not None:
            return learnt
        if original is not None and next_to:
            return original
        clings = is_closing(word.key) if before else is_opening(word.key)
        return "" if clings or _is_wide(word.text) else " "


def _tight_blank(left: TargetWord, right: TargetWord, source: Segment) -> str | None:
    """The empty or no-break blank that the source has between a mask and a word, as in `file%s`."""
    if MASKS.isdisjoint((left.key, right.key)) or script_key(left.key, right.key) != "A_A":
        return None
    for k in (k for k in right.sources if k - 1 in left.sources):
        keys = source.keys[k - 1 : k + 1]
        is_plain = all(is_word(key) and key[0] != "'" for key in keys)
        if is_plain and source.blanks[k] in ("", *NO_BREAK) and script_key(*keys) == "A_A":
            return source.blanks[k]
    return None


def _may_touch(left: TargetWord, right: TargetWord) -> bool:
    """Whether the blank between two words is no matter of a language's typography."""
    return not (is_opening(left.key) or is_closing(left.key) or is_closing(right.key))


def _role(word: TargetWord, source: Segment) -> str | None:
    """Whether the source quote that a word is aligned to opens or closes. A draft's alternate."""
    roles = {source.keys[k][-1] for k in word.sources if source.tokens[k].word in QUOTES}
    return roles.pop() if len(roles) == 1 and not word.given else None


def _only_decorates(source: Segment, k: int) -> bool:
    """Whether a mask stands before a sentence, as in `%sOpen` and `## Open`, and not in it."""
    if (
        source.keys[k] not in MASKS
        or not source.keys[k + 1 :][:1]
        or not source.keys[k + 1].istitle()
    ):
        return False
    return not (source.blanks[k + 1] and is_word(source.texts[k]))


def _starts(source: Segment, k: int) -> bool:
    """Whether a source token is the first word of a sentence."""
    earlier = (key for key in reversed(source.keys[:k]) if not is_opening(key))
    return next(earlier, ".") in SENTENCE_ENDS | {":"}


def _is_wide(key: str) -> bool:
    """Whether a mark is one of CJK's, which bring their own space."""
    return "\u3000" <= key[0] <= "\u30fb" or "\uff00" <= key[0] <= "\uffef"


def _is_technical(source: Segment, k: int) -> bool:
    """Whether a source token is a symbol, or punctuation that is not set as in prose: f(x), a:b."""
    key = source.keys[k]
    if not (is_opening(key) or is_closing(key)):
        return True
    gap, neighbour = (k, k - 1) if is_opening(key) else (k + 1, k + 1)
    if not 0 <= neighbour < len(source.keys) or source.blanks[gap] or _is_wide(key):
        return False
    return is_word(source.keys[neighbour]) and not UNSPACED.match(source.keys[neighbour])


def _are_symbols(left: TargetWord, right: TargetWord) -> bool:
    """Whether two neighbours are one sign, such as `->`, `::` or `?!`."""
    keys = left.key, right.key
    if any(map(is_word, keys)) or any(key[0] in QUOTES for key in keys):
        return False
    return left.key[-1] != ")" or not is_closing(right.key)
