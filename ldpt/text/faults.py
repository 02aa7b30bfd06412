"""The last check of a translation against its source, whoever made it: the search or a person."""

from collections.abc import Iterator
from enum import Enum
from functools import cache
from itertools import count

import regex

from ldpt.text import icu_messages
from ldpt.text.format_strings import directives
from ldpt.text.messages import Message
from ldpt.text.placeholders import BIDI, PLACEHOLDER, SYNTAX, TAG, is_unnumbered
from ldpt.text.tokeniser import CODE_MASK
from ldpt.text.verbatim import MessageSyntax


class Fault(Enum):
    """What is wrong with a translation. The value completes "no translation ..."."""

    PLACEHOLDERS = "had the placeholders of the source"
    TAGS = "had the tags of the source, well nested"
    NUMBER = "was free of numbers that the source lacks"
    LINES = "had as many lines as the source"


LINE_BREAK = regex.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_POSITION = regex.compile(r"(?<=[%*])(\d+)\$")
_DATE_PART = regex.compile(r"%-?[aAbBHImMSyY]")  # of strftime, whose fields may come in any order
_CHOICE = regex.compile(r"\{\s*(\w+)\s*,")
_NO_ARGUMENT = regex.compile(r"%%|~~|~%|\{\{|\}\}|'(?s:.*)")
_TAG_NAME = regex.compile(r"</?([\w:.-]*)")
_VOID = frozenset(("br", "hr", "img", "input", "wbr", "p", "li"))  # HTML need not close these
_NUMBER = regex.compile(r"\d++(?:[.,'’ \u00a0\u202f]\d++)*+")
_FREE_NUMBER = regex.compile(rf"(?<![\p{{Latin}}\d]){_NUMBER.pattern}")  # not that of Pos1 or MP3
_ENGLISH_NUMBERS = (
    "zero; one first single once; two second double twice; three third triple; four fourth; "
    "five fifth; six sixth; seven seventh; eight eighth octal; nine ninth; ten tenth decimal; "
    "eleven; twelve"
)


def fault_of(
    source: str,
    translation: str,
    syntax: MessageSyntax,
    *,
    language: str = "",
    plural: str | None = None,
    may_omit: bool = False,
    allowed: str = "",
) -> Fault | None:
    """The first fault of a translation, or None.

    Arguments may change places where they have numbers. A form of a `plural` message takes the
    arguments of that text, and one for few numbers `may_omit` some.
    A number passes if the source has it, in digits or as a word of its `language`, or if `allowed`
    has it.
    """
    originals = [source] if plural is None else [plural] if syntax.formats else [plural, source]
    if not any(fits_arguments(text, translation, syntax, may_omit=may_omit) for text in originals):
        return Fault.PLACEHOLDERS
    if ("<" in source or "<" in translation) and not _same_tags(source, translation, syntax):
        return Fault.TAGS
    if _lines(source) != _lines(translation):
        return Fault.LINES
    if invents_number(f"{source}\n{allowed}", translation, syntax, language):
        return Fault.NUMBER
    return None


def invents_number(source: str, translation: str, syntax: MessageSyntax, language: str) -> bool:
    """Whether a translation has a number that its source lacks. Separators may differ."""
    if not any(map(str.isdecimal, translation)):
        return False
    known = {n for whole, parts in _numbers(source, syntax) for n in (whole, *parts)}
    named = _named_numbers(language)
    known |= {named.get(word, "") for word in regex.findall(r"\p{L}+", source.lower())}
    found = _numbers(translation, syntax, _FREE_NUMBER)
    return any(whole not in known and not known >= parts for whole, parts in found)


def fits_arguments(source: str, translation: str, syntax: MessageSyntax, *, may_omit: bool) -> bool:
    """Whether a text formats the arguments of its source. Of numbered ones it may omit the last."""
    wanted, found = _arguments(source, syntax), _arguments(translation, syntax)
    if found == wanted or not (may_omit and found < wanted):
        return found == wanted
    omitted = [number for number, _ in wanted - found if number]
    is_end = all(number < min(omitted, default=number + 1) for number, _ in found)
    return is_end and not (omitted and "python" in syntax.formats)  # it unpacks a whole tuple


def lost_pieces(message: Message, translation: str) -> list[str]:
    """The code and the markup of a message, other than arguments, that a translation lacks."""
    pieces = [tag for s in message.segments for element in s.elements for tag in element[:2]]
    pieces += TAG.findall("".join(message.frames))
    for segment in message.segments:
        pairs = zip(segment.tokens, segment.texts, strict=True)
        pieces += [text for token, text in pairs if token.word == CODE_MASK]
    return [piece for piece in pieces if piece not in translation]


def _arguments(text: str, syntax: MessageSyntax) -> set[tuple[int, str]]:
    """Each placeholder that formats an argument, with that argument's number; 0 for a named one."""
    arguments = {(0, m[0]) for pattern in syntax.protect for m in regex.finditer(pattern, text)}
    plain = text
    for start, end in reversed(icu_messages.syntax_spans(text)):  # each language has its own cases
        arguments |= {(0, f"{{{name},") for name in _CHOICE.findall(text, start, end)}
        plain = f"{plain[:start]} {plain[end:]}"
    found = [match[0].strip(BIDI) for match in _placeholder(syntax.formats).finditer(plain)]
    is_date = not syntax.formats and any(map(_DATE_PART.fullmatch, found))
    numbers, kinds = count(1), set[bool]()
    for placeholder in found:
        if placeholder[0] not in "%{}$~" or _NO_ARGUMENT.fullmatch(placeholder):
            continue
        if given := _POSITION.search(placeholder):
            kinds.add(True)
            arguments.add((int(given[1]), _POSITION.sub("", placeholder)))
        else:
            takes_next = is_unnumbered(placeholder) and not is_date
            kinds |= {False} if takes_next and placeholder != "%n" else set()
            arguments.add((next(numbers) if takes_next else 0, placeholder))
    return arguments | ({(0, "numbered and not")} if len(kinds) > 1 else set())


@cache
def _placeholder(formats: tuple[str, ...]) -> regex.Pattern:
    return regex.compile(f"{directives(formats).pattern}|{PLACEHOLDER.pattern}")


def _same_tags(source: str, translation: str, syntax: MessageSyntax) -> bool:
    wanted, found = _tags(source), _tags(translation)
    has_choices = bool(icu_messages.syntax_spans(source))
    if set(wanted) != set(found) or not (has_choices or len(wanted) == len(found)):
        return False
    orders = [
        [t for t in TAG.findall(text) if t in syntax.ordered] for text in (source, translation)
    ]
    return orders[0] == orders[1] and (_is_nested(found) or not _is_nested(wanted))


def _tags(text: str) -> list[str]:
    """The tags, as `b`, `/b` and `br/`. The `<file>` of a usage message is none, but a word."""
    found = [(tag, _TAG_NAME.match(tag)[1].lower()) for tag in TAG.findall(text)]
    closed = {name for tag, name in found if tag[1] == "/"}
    return [
        f"/{name}" if tag[1] == "/" else name if name in closed else f"{name}/"
        for tag, name in found
        if name in closed or name in _VOID or tag[-2] == "/" or "=" in tag or ":" in name
    ]


def _is_nested(tags: list[str]) -> bool:
    opened: list[str] = []
    for tag in tags:
        if tag[:1] == "/" and (not opened or opened.pop() != tag[1:]):
            return False
        opened += [] if "/" in tag else [tag]
    return True


def _lines(text: str) -> tuple[int, bool, bool]:
    return len(LINE_BREAK.findall(text)), text.startswith("\n"), text.endswith("\n")


def _numbers(
    text: str, syntax: MessageSyntax, pattern: regex.Pattern = _NUMBER
) -> Iterator[tuple[str, set[str]]]:
    """Each number's digits, and its groups of digits. Those of placeholders and tags are none."""
    for number in pattern.findall(SYNTAX.sub("\0", directives(syntax.formats).sub("\0", text))):
        groups = ["".join(str(int(c)) for c in group) for group in regex.findall(r"\d+", number)]
        yield "".join(groups).lstrip("0") or "0", {group.lstrip("0") or "0" for group in groups}


@cache
def _named_numbers(language: str) -> dict[str, str]:
    """The words that another language may write in digits: months, and English's small numbers."""
    from babel import Locale, localedata

    named: dict[str, str] = {}
    if language and localedata.exists(language):
        for names in (names for use in Locale(language).months.values() for names in use.values()):
            named |= {name.lower().strip("."): str(n) for n, name in names.items() if len(name) > 2}
    for n, words in enumerate(_ENGLISH_NUMBERS.split(";") if language == "en" else ()):
        named |= dict.fromkeys(words.split(), str(n))
    return named
