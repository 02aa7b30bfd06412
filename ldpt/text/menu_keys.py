"""Menu keys (accelerators): the marker in `_Open`, `Save &As` or `~Print`, or the `(_O)` after CJK.

Nothing in a message says whether `_` marks a key or joins an identifier, so its shape decides.
"""

import re
from typing import NamedTuple

from ldpt.text.placeholders import CODE, SYNTAX

MARKERS = "_&~"  # of GTK; of Qt, KDE and Windows; of LibreOffice

_MAX_LENGTH = 300  # a longer text is no label
_MAX_LABEL_WORDS = 10
_APPENDED = re.compile(r" ?[(（]([_&~])([A-Za-z0-9])[)）]")
_WORD_BEFORE = re.compile(r"[^\W_]*$")
_WORD = re.compile(r"[^\W_]+")
_CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_LABEL_END = re.compile(r"(?:\s*(?:\.\.\.|[…:：]))?(?:</\w+>|\s)*$")


class MenuKey(NamedTuple):
    marker: str
    letter: str
    word: str  # the word that held the key; empty for an appended key
    offset: int  # of the letter in that word


def take_menu_key(
    text: str, markers: str = MARKERS, *, expected: bool = False
) -> tuple[str, MenuKey | None]:
    """The text without its menu key, and that key if it has one.

    If a key is `expected`, a single marker is taken for it whatever the text looks like.
    """
    if len(text) > _MAX_LENGTH or not any(marker in text for marker in markers):
        return text, None
    if (found := _APPENDED.search(text)) and found[1] in markers and found.start():
        return text[: found.start()] + text[found.end() :], MenuKey(found[1], found[2], "", 0)
    visible = _hidden(SYNTAX, text)
    for marker in markers:
        places = [m.start() for m in re.finditer(rf"(?<!{marker}){marker}(?=[^\W_])", visible)]
        if len(places) != 1:
            continue
        place = places[0]
        head, tail = _WORD_BEFORE.findall(visible[:place])[0], _WORD.findall(visible, place)[0]
        if expected or _looks_like_a_key(visible, place, head, tail):
            return text[:place] + text[place + 1 :], MenuKey(
                marker, tail[0], head + tail, len(head)
            )
    return text, None


def without_menu_key(text: str, markers: str = MARKERS) -> str:
    """The text without its menu key."""
    return take_menu_key(text, markers)[0]


def without_menu_keys(source: str, target: str, marker: str | None = None) -> tuple[str, str]:
    """A message and its translation without their keys. Each side is evidence about the other."""
    markers = marker if marker and marker in MARKERS else MARKERS
    texts = source, target
    sides = [take_menu_key(text, markers) for text in texts]
    if not (key := sides[0][1] or sides[1][1]):
        return texts
    spelt = key.word[: key.offset] + key.marker + key.word[key.offset :]
    is_kept, is_one_sided = all(spelt in t for t in texts), any(key.marker not in t for t in texts)
    if key.offset and spelt.islower() and (is_kept or is_one_sided):
        return texts  # an identifier
    source, target = (take_menu_key(text, key.marker, expected=True)[0] for text in texts)
    return source, target


def with_menu_key(text: str, key: MenuKey) -> str:
    """Set a key in a translation: on the same letter if it has it, and else on its first letter."""
    visible = _hidden(SYNTAX, text)
    kept = key.word and re.search(rf"(?<![A-Za-z]){re.escape(key.word)}(?![A-Za-z])", visible)
    is_cjk = bool(_CJK.search(text))
    visible = _hidden(CODE, visible)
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


def _hidden(pattern: re.Pattern[str], text: str) -> str:
    """The text with blanks in place of the pattern's matches."""
    return pattern.sub(lambda match: " " * len(match[0]), text)


def _looks_like_a_key(text: str, place: int, head: str, tail: str) -> bool:
    before, after = text[: place - len(head)], text[place + 1 + len(tail) :]
    if re.search(r"[/\\=$@`]$|\w\.$|(?<!\w)--?$", before) and not re.search(r"[^\W_]/$", before):
        return False  # inside a path, an address or an option
    if re.match(r"_|\(\)|=|\.\w|@", after) or "://" in before.rpartition(" ")[2]:
        return False
    if text[place] == "_" and not head and re.match(r"[^_\n]*[^\W_]_(?!\w)", after):
        return False  # Markdown's emphasis
    words = text.split()
    starts_small = words[0].lstrip(MARKERS)[:1].islower()
    if not head:
        is_quantity = text[place] == "~" and tail[0].isdigit()
        return not is_quantity and (len(words) <= 3 or not starts_small)
    is_sentence = text.rstrip().endswith(".") and not text.rstrip().endswith("..")
    is_identifier = (
        (head + tail).isupper()  # LC_ALL, R&D
        or not (head + tail).isalpha()
        or (head[-1].islower() and tail[0].isupper())
        or (head.islower() and min(len(head), len(tail)) >= 4)  # file_name
        or (before[-1:] in tuple("\"'“‘«") and after[:1] in tuple("\"'”’»"))
    )
    return not (is_identifier or is_sentence or starts_small or len(words) > _MAX_LABEL_WORDS)
