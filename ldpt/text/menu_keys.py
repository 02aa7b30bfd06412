"""Menu keys (accelerators): the marker in `_Open`, `Save &As` or `~Print`, or the `(_O)` after CJK.

Nothing in a message says whether `_` marks a key or joins a name. Its shape decides, and where that
leaves a doubt, its translation does, or the words of its file and of the model. Else it is a name.
"""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from ldpt.text.format_strings import directives
from ldpt.text.placeholders import SYNTAX
from ldpt.text.tokeniser import MASKS, tokenise
from ldpt.text.verbatim import MessageSyntax, marked_spans

MARKERS = "_&~"  # of GTK; of Qt, KDE and Windows; of LibreOffice

_MAX_LENGTH = 300  # a longer text is no label
_MAX_LABEL_WORDS = 10
_LEAST_SHARE = 0.02  # of a file's messages; a marker that fewer have is in names
_APPENDED = re.compile(r" ?[(（]([_&~])([A-Za-z0-9])[)）]")
_WORD_BEFORE = re.compile(r"[^\W_]*$")
_WORD = re.compile(r"[^\W_]+")
_BRACKETED_CODE = re.compile(r"\{[^{}]*\}|\[[^\s\[\]]*\]|`[^`']*`")
_CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_LABEL_END = re.compile(r"(?:\s*(?:\.\.\.|[…:：]))?(?:</\w+>|\s)*$")


class MenuKey(NamedTuple):
    marker: str
    letter: str
    word: str  # the word that held the key; empty for an appended key
    offset: int  # of the letter in that word


class KeyStyle(NamedTuple):
    """How some messages mark their menu keys."""

    markers: str = MARKERS
    words: Container[str] = frozenset()  # theirs, in lower case, to tell hi_dden from file_id
    vocabulary: Container[str] = ()  # the model's, for the same

    @classmethod
    def of(cls, messages: Sequence[str], stated: str = "") -> "KeyStyle":
        """The style of a file: the marker that it states, or else the one that it uses, if any."""
        counts = Counter(key.marker for text in messages if (key := take_menu_key(text)[1]))
        least = max(*counts.values(), _LEAST_SHARE * len(messages), 1)
        used = "".join(marker for marker in MARKERS if counts[marker] >= least)
        plain = re.sub(r"(?<!\w)_", "", "\n".join(messages).lower())
        words = frozenset(re.findall(r"(?<![\w&~])[^\W_]+(?![\w&~])", plain))
        return cls(stated if len(stated) == 1 and stated in MARKERS else used, words)


class _Shape(Enum):
    NAME, UNLIKELY, DOUBTFUL, KEY = range(4)  # an unlikely key is in no label, but in a sentence


def take_menu_key(
    text: str, style: KeyStyle | None = None, syntax: MessageSyntax | None = None
) -> tuple[str, MenuKey | None]:
    """The text without its menu key, and that key if it has one."""
    markers, words, vocabulary = style or KeyStyle()

    def is_key(key: MenuKey, shape: _Shape) -> bool:
        if shape in (_Shape.KEY, _Shape.NAME) or (shape is _Shape.UNLIKELY and markers == MARKERS):
            return shape is _Shape.KEY
        whole = key.word.lower()
        head, tail = whole[: key.offset], whole[key.offset :]
        if whole in words:
            return not (len(head) > 2 and head in words)
        is_compound = len(head) > 1 and head in vocabulary and tail in vocabulary
        return whole in vocabulary and not is_compound

    found = [
        (plain, key) for plain, key, shape in _readings(text, markers, syntax) if is_key(key, shape)
    ]
    return found[0] if len(found) == 1 else (text, None)


def take_expected_key(text: str, markers: str = MARKERS) -> tuple[str, MenuKey | None]:
    """The same for a text that should have a key: its likeliest marker is taken for one."""
    best = max(_readings(text, markers), key=lambda reading: reading[2].value, default=(text, None))
    return best[0], best[1]


def without_menu_keys(source: str, target: str, marker: str | None = None) -> tuple[str, str]:
    """A message and its translation without their keys. Each side is evidence about the other."""
    markers = marker if marker and marker in MARKERS else MARKERS
    texts = source, target
    keys = (
        key
        for t in texts
        for _, key, shape in _readings(t, markers)
        if shape in (_Shape.DOUBTFUL, _Shape.KEY)
    )
    if not (key := min(keys, key=lambda key: key.offset > 0, default=None)):
        return texts
    spelt = key.word[: key.offset] + key.marker + key.word[key.offset :]
    is_kept, is_one_sided = all(spelt in t for t in texts), any(key.marker not in t for t in texts)
    if key.offset and spelt.islower() and (is_kept or is_one_sided):
        return texts  # an identifier
    return take_expected_key(source, key.marker)[0], take_expected_key(target, key.marker)[0]


def with_menu_key(text: str, key: MenuKey, syntax: MessageSyntax | None = None) -> str:
    """Set a key in a translation: on the same letter if it has it, and else on its first letter."""
    letters = [" "] * len(text)
    for start, end, word, *_ in tokenise(text, "", syntax).tokens:
        if word not in MASKS or text[start:end].isdigit():
            letters[start:end] = text[start:end]
    visible = "".join(letters)
    kept = key.word and re.search(rf"(?<![A-Za-z]){re.escape(key.word)}(?![A-Za-z])", visible)
    is_cjk = bool(_CJK.search(text))
    letter = re.escape(key.letter)
    if kept and (not is_cjk or (key.offset and key.word.islower())):
        place = kept.start() + key.offset
    else:
        choices = (rf"(?<![^\W_])(?ai:{letter})", rf"(?i:{letter})", "[A-Za-z]", r"[^\W_]")
        found = next(filter(None, (re.search(choice, visible) for choice in choices)), None)
        if is_cjk or not found:
            place = len(text) - len(_LABEL_END.findall(text)[0])
            return f"{text[:place]}({key.marker}{key.letter.upper()}){text[place:]}"
        place = found.start()
    return text[:place] + key.marker + text[place:]


def _readings(
    text: str, markers: str, syntax: MessageSyntax | None = None
) -> Iterator[tuple[str, MenuKey, _Shape]]:
    """For each marker that is not in code: the text without it, its key, and what it looks like."""
    if len(text) > _MAX_LENGTH or not any(marker in text for marker in markers):
        return
    if (found := _APPENDED.search(text)) and found[1] in markers and found.start():
        key = MenuKey(found[1], found[2], "", 0)
        yield text[: found.start()] + text[found.end() :], key, _Shape.KEY
        return
    formats, protect, _ = syntax or MessageSyntax()
    letters = list(text)
    code = (
        m.span() for p in (SYNTAX, _BRACKETED_CODE, directives(formats)) for m in p.finditer(text)
    )
    for start, end in (*marked_spans(text, protect), *code):
        letters[start:end] = " " * (end - start)
    visible = "".join(letters)
    for found in re.finditer(rf"([{markers}])(?<!\1\1)(?=[^\W_])", visible):
        place = found.start()
        head, tail = _WORD_BEFORE.findall(visible[:place])[0], _WORD.findall(visible, place)[0]
        key = MenuKey(found[0], tail[0], head + tail, len(head))
        yield text[:place] + text[place + 1 :], key, _shape(visible, place, head, tail)


def _shape(text: str, place: int, head: str, tail: str) -> _Shape:
    before, after = text[: place - len(head)], text[place + 1 + len(tail) :]
    if re.search(r"[/\\=$@`_%#]$|\w\.$|(?<!\w)--?$", before) and not re.search(r"[^\W_]/$", before):
        return _Shape.NAME  # inside a path, an address or an option
    if re.match(r"[_=@\\[{]|\(\)|\.\w|::|->", after) or "://" in before.rpartition(" ")[2]:
        return _Shape.NAME
    if text[place] == "_" and not head and re.match(r"[^_\n]*[^\W_]_(?!\w)", after):
        return _Shape.NAME  # Markdown's emphasis
    words = text.split()
    starts_small = words[0].lstrip(MARKERS)[:1].islower()
    is_sentence = text.rstrip().endswith(".") and not text.rstrip().endswith("..")
    if not head:
        is_quantity = text[place] == "~" and (
            tail[0].isdigit() or (len(tail) == 1 and tail.islower())
        )
        is_name = is_sentence and tail.islower() and bool(before) and len(words) > 3
        is_label = len(words) <= 3 or not starts_small
        return (
            _Shape.NAME
            if is_quantity
            else _Shape.KEY
            if is_label and not is_name
            else _Shape.UNLIKELY
        )
    is_identifier = (
        (head + tail).isupper()  # LC_ALL, R&D
        or not (head + tail).isalpha()
        or (head[-1].islower() and tail[0].isupper())
        or (head.islower() and min(len(head), len(tail)) >= 4)  # file_name
        or (before[-1:] in tuple("\"'“‘«") and after[:1] in tuple("\"'”’»"))
    )
    if is_identifier or is_sentence or starts_small or len(words) > _MAX_LABEL_WORDS:
        return _Shape.NAME if is_identifier else _Shape.UNLIKELY
    is_clear = (head.istitle() and len(head) <= 3) or (text[place] != "_" and len(head + tail) > 3)
    return _Shape.KEY if is_clear else _Shape.DOUBTFUL
