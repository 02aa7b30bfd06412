"""Version 1 of raw text: sacremoses's tokeniser and detokeniser, with nothing protected.

No new model is made with it. It must not change, so that stored models translate as they did.
"""

import re
import unicodedata
from functools import cache
from typing import Any

from ldpt.text.casing import OPENING
from ldpt.text.languages import primary_language

_AFTER_FULL_STOP = re.compile(rf"((?:^ *| [.?!] +){OPENING})(\w)")


def tokenised(line: str, code: str) -> str:
    """The tokens of a line in the language with this code, escaped and joined by blanks."""
    composed = unicodedata.normalize("NFC", line)
    tokens = _tokeniser(_language(code)).tokenize(composed, return_str=True)
    # tokenizer.perl splits a line's last full stop off any word, and sacremoses does not.
    attached = tokens.endswith(".") and tokens[-2:-1] not in ("", " ", ".")
    return f"{tokens[:-1]} ." if attached else tokens


def detokenised(tokens: str, code: str, *, capitalise: bool) -> str:
    """Readable text from tokens, in which each sentence may get a first capital."""
    if capitalise:
        tokens = _AFTER_FULL_STOP.sub(lambda match: match[1] + match[2].title(), tokens)
    return _detokeniser(_language(code)).detokenize(tokens.split(" "))


@cache
def _language(code: str) -> str:
    """Version 1 knew the names of languages, but took `eng` or `fra` for unknown ones."""
    first = re.split(r"[-_.@ ]", code.strip().lower())[0]
    return first if len(first) <= 3 else primary_language(code)


@cache
def _tokeniser(language: str) -> Any:
    from sacremoses import MosesTokenizer

    tokeniser = MosesTokenizer(language)
    # sacremoses would build these sets of thousands of letters again for every full stop.
    lower, letters = frozenset(tokeniser.IsLower), frozenset(tokeniser.IsAlpha)
    tokeniser.islower = lower.issuperset
    tokeniser.isanyalpha = lambda text: not letters.isdisjoint(text)
    return tokeniser


@cache
def _detokeniser(language: str) -> Any:
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(language)
