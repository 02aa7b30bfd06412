"""The sentences that go into the decoder, from a file or from Python."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from ldpt.decode.n_best import tokens
from ldpt.decode.sentence import Sentence
from ldpt.decode.settings import MAX_SENTENCE_WORDS
from ldpt.decode.xml_input import Tokeniser, XmlInput
from ldpt.runtime.errors import InputError, SettingsError
from ldpt.runtime.files import StrPath
from ldpt.runtime.progress import log
from ldpt.text.preprocessing import Preprocessing
from ldpt.text.preprocessor import Preprocessor

MAX_SENTENCE_CHARACTERS = 100 * MAX_SENTENCE_WORDS  # checked first, as tokenising takes time
STDIN = "standard input"
_MOST_LINE_BYTES = 4 * MAX_SENTENCE_CHARACTERS + 8
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPLIT = "Split it into sentences, one on each line."


def chosen_preprocessing(
    known: Preprocessing | None, raw: bool | None, model: StrPath
) -> Preprocessing | None:
    """The preprocessing to apply. With `raw` None, it is the model's own if it has any."""
    if raw and known is None:
        raise SettingsError(
            f"{model} does not say how its corpus was tokenised, so --raw cannot repeat that",
            "Tokenise the text as the corpus was, or build the model with --raw.",
        )
    return None if raw is False else known


def check_length(words: int, name: StrPath, line: int) -> None:
    """Refuse a sentence with more words than the decoder takes."""
    if words > MAX_SENTENCE_WORDS:
        cause = f"the line has {words:,} words, but the limit is {MAX_SENTENCE_WORDS:,}"
        raise InputError(name, line, cause, _SPLIT)


def stream_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    """Yield the lines of UTF-8 text as they come. Of an overlong one, only enough to refuse it."""
    if stream.isatty():
        log.info("Reading %s until its end: type sentences, then Ctrl-D.", name)
    for number, line in enumerate(byte_lines(stream), 1):
        yield decoded_line(line, name, number)


def byte_lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield each line as soon as it has come. An overlong line is cut, and its rest is skipped."""
    is_rest = False
    while line := stream.readline(_MOST_LINE_BYTES):
        if not is_rest:
            yield line
        is_rest = not line.endswith(b"\n")


def decoded_line(line: bytes, name: str, number: int) -> str:
    """The text of a line from `byte_lines`."""
    try:
        decoder = codecs.getincrementaldecoder("utf-8-sig" if number == 1 else "utf-8")()
        return decoder.decode(line, final=len(line) < _MOST_LINE_BYTES)
    except UnicodeDecodeError as error:
        raise InputError(
            name,
            number,
            f"byte 0x{error.object[error.start]:02X} is not valid UTF-8",
            "Give plain UTF-8 text: unpack it, or use iconv -f ITS-ENCODING -t UTF-8",
        ) from None


def checked_lines(lines: Iterable[str], name: StrPath, first: int = 1) -> Iterator[str]:
    """Yield the lines unchanged, but refuse an overlong one. `first` is the first one's number."""
    if isinstance(lines, str | os.PathLike):
        raise SettingsError("the sentences must be a list of strings, not one string or path")
    for number, line in enumerate(lines, first):
        if len(line) > MAX_SENTENCE_CHARACTERS:
            cause = f"the line is longer than the limit of {MAX_SENTENCE_CHARACTERS:,} characters"
            raise InputError(name, number, cause, _SPLIT)
        if not line.isascii() and _SURROGATE.search(line):
            cause = "the text holds half of a surrogate pair, which is no character"
            raise InputError(name, number, cause, "Decode it with its true encoding.")
        yield line


def sentences(
    lines: Iterable[str], name: StrPath, preprocessor: Preprocessor
) -> Iterator[list[str]]:
    """Yield the tokens of each line. `name` is the file, for messages."""
    for number, line in enumerate(checked_lines(lines, name), 1):
        words = tokens(preprocessor.tokenise(line.rstrip("\r\n")))
        check_tokens(words, name, number)
        yield words


def read_sentence(
    line: str,
    name: StrPath,
    number: int,
    xml_input: XmlInput,
    source: Tokeniser = tokens,
    target: Tokeniser = tokens,
) -> Sentence:
    """The tokens of a line and, if the ini has [xml-input], what its tags ask for."""
    try:
        sentence = xml_input.read(line.rstrip("\r\n"), source, target)
    except ValueError as error:
        raise InputError(
            name,
            number,
            f"the XML markup is malformed: {error}",
            'Write it like <x translation="a||b" prob="0.8||0.2">words</x>, and a plain < as &lt;.',
        ) from None
    check_tokens(sentence.words, name, number)
    for span in sentence.forced:
        for words in span.translations:
            check_tokens(words, name, number)
    return sentence


def as_sentences(given: Sequence[list[str] | Sentence], xml_input: XmlInput) -> list[Sentence]:
    """Lists of tokens may hold tags, which are read if the ini has [xml-input]."""
    return [
        item
        if isinstance(item, Sentence)
        else read_sentence(" ".join(item), "the source text", number, xml_input)
        for number, item in enumerate(given, 1)
    ]


def check_tokens(words: Sequence[str], name: StrPath, line: int) -> None:
    """Refuse a sentence that is too long, or that would break the lines of an n-best list."""
    check_length(len(words), name, line)
    if "|||" in words or "\n" in "".join(words):
        raise InputError(
            name,
            line,
            "a sentence cannot hold a line break or the token |||",
            "Give one source sentence on each line, with | escaped as &#124;.",
        )
