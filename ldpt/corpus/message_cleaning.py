"""Turns the units of translators' files into sentence pairs to train on.

Such files hold messages, not sentences. Menu keys and markup are removed, an ICU plural gives a
pair for each form, and headers, credits and keys are left out. Every change is counted.
"""

from collections.abc import Iterator
from itertools import chain, islice

import regex

from ldpt.corpus.formats.shared.units import (
    HEADER,
    UNPAIRED_FORM,
    CorpusFile,
    Reason,
    Unit,
    left_out,
)
from ldpt.corpus.markup import without_markup
from ldpt.corpus.problems import shortened
from ldpt.text.icu_messages import variants
from ldpt.text.menu_keys import without_menu_keys

_SAMPLE_UNITS = 200
_MOSTLY = 0.8
_WORD_AS_KEY = regex.compile(r"[a-z\d_-]+|[A-Z\d_]+")  # only in a file of keys, such as `intro`
_MAY_NEED_CLEANING = regex.compile(r"[<&_~{|]")
_MAY_MARK_KEY = regex.compile(r"[_~]|&(?![#\w]{1,32};)")
_PROSE = regex.compile(r"[^\W\d_]++(?:,? [^\W\d_A-Z]++){2,}+[.!?]?")
_KEY = regex.compile(
    r"(?=.{,200}$)(?:[\w-]+(?:(?:[./#]|::?)[\w-]+)+|[^\W_]+(?:_+[^\W_]+)+|[a-z]+(?:[A-Z][a-z\d]+)+"
    r"|[a-z\d]+(?:-[a-z\d]+){2,}|[\da-f]*\d[\da-f]*)",
    regex.ASCII,
)
# Messages whose "translation" is the translators' names, or a setting such as the text direction.
SLOTS = {
    *("translator-credits", "translator_credits", "translators-credits", "translator credits"),
    *("your names", "your emails", "the_translators", "credit_for_translators"),
    *("roles_of_translators", "default:ltr", "default:mm", "qt_layout_direction"),
    *("calendar:my", "calendar:week_start:0"),
}
_SLOT = Reason("credits", "this message is a slot for the translators' names, or for a setting")
_CATALOG_HEADER = regex.compile(
    r"Project-Id-Version:|(?:[\w-]++: .*+\n)+Content-Type: text/plain; ch"
)
# A context inside the msgid, as KDE 3 and older GLib wrote it. GLib's is that of a short label.
_INLINE_CONTEXT = regex.compile(
    r"_: [^\n]*\n|[^|\s][^|\n]{,60}(?<!\s)\|(?=[^|\s]++(?: [^|\s]++){,3}+\s*+$)"
)


def cleaned(file: CorpusFile, units: Iterator[Unit]) -> Iterator[Unit]:
    """The units as sentence pairs. Those of a file that holds no messages stay as they are."""
    first = list(islice(units, 1))  # the reader has then said what the file holds
    if not file.holds_messages:
        yield from chain(first, units)
        return
    first += islice(units, _SAMPLE_UNITS)
    keyed = keyed_side([(unit.source, unit.target or "") for unit in first])
    for unit in chain(first, units):
        texts = unit.source, unit.target or ""
        if unit.left_out:
            yield unit
        elif keyed is not None and _may_be_key(texts[keyed]):
            cause = f"{shortened(texts[keyed])} is a key, not a sentence, like most in the file"
            fix = "Give a file that has the text of both languages."
            yield left_out(unit.line, Reason("keys", cause, fix))
        elif _is_plain(*texts):
            yield unit
        else:
            if texts[0] == texts[1] and _PROSE.fullmatch(texts[0]):
                cause = "the target is an identical copy of this sentence, so perhaps untranslated"
                file.notes.warn(
                    "identical", unit.line, cause, "It is read. Remove it if it is wrong."
                )
            yield from _sentence_pairs(file, unit, *texts)


def _is_plain(source: str, target: str) -> bool:
    """Whether a pair needs no closer look. Most do not, and `in` is far quicker than a pattern."""
    text = source + target
    return not (
        ("<" in text or "&" in text or "_" in text or "~" in text or "{" in text or "|" in text)
        or (source == target or "-Type: " in text or "-Version:" in text)
        or (len(source) < 30 and source.lower() in SLOTS)
        or (len(target) < 30 and target.lower() in SLOTS)
    )


def keyed_side(sample: list[tuple[str, str]]) -> int | None:
    """The side, 0 or 1, that holds numbers or keys such as `menu.file.open`, if one does."""
    pairs = [
        (source, target) for source, target in sample if source and target and source != target
    ]
    for side in (0, 1):
        texts = [pair[side] for pair in pairs if not _KEY.fullmatch(pair[1 - side])]
        sure, likely = (sum(map(bool, map(test, texts))) for test in (_KEY.fullmatch, _may_be_key))
        if sure >= max(2, len(pairs) / 2) and likely >= _MOSTLY * len(pairs):
            return side
    return None


def _may_be_key(text: str) -> bool:
    return bool(_KEY.fullmatch(text) or _WORD_AS_KEY.fullmatch(text))


def _sentence_pairs(file: CorpusFile, unit: Unit, source: str, target: str) -> Iterator[Unit]:
    needs_cleaning = _MAY_NEED_CLEANING.search(source) or _MAY_NEED_CLEANING.search(target)
    if needs_cleaning and file.is_catalog:
        source, target = _without_context(source, target), _without_context(target, source)
    if source[:30].lower() in SLOTS or target[:30].lower() in SLOTS:
        yield left_out(unit.line, _SLOT)
    elif _CATALOG_HEADER.match(source, 0, 2000) or _CATALOG_HEADER.match(target, 0, 2000):
        yield left_out(unit.line, HEADER)
    elif not needs_cleaning:
        yield unit
    else:
        if (source, target) != (unit.source, unit.target or ""):
            file.notes.warn("context", unit.line, "a context at the start of the msgid was removed")
        for number, pair in enumerate(_forms(file, unit.line, source, target)):
            if pair is None:
                form = left_out(unit.line, UNPAIRED_FORM)
            else:
                text, translation = _plain(file, unit.line, *pair)
                form = Unit(
                    unit.line, text, None if unit.target is None else translation, unit.links
                )
            yield form._replace(continues=True) if number else form


def _without_context(text: str, other: str) -> str:
    found = _INLINE_CONTEXT.match(text)
    return text[found.end() :] if found and other and "|" not in other else text


def _forms(file: CorpusFile, line: int, source: str, target: str) -> list[tuple[str, str] | None]:
    """The sentences of ICU choices, paired by selector. None stands for one without a match."""
    sources, targets = variants(source), variants(target)
    if () in sources and () in targets:
        return [(source, target)]
    if not target.strip():
        return [(text, "") for text in sources.values()]
    file.notes.warn("icu", line, "an ICU plural or select was split into its sentences")
    sources, targets = _by_category(sources), _by_category(targets)
    return [(text, targets[k]) if k in targets else None for k, text in sources.items()]


def _by_category(forms: dict[tuple[str, ...], str]) -> dict[tuple[str, ...], str]:
    """English has `=1` or `one` as it pleases, so the first stands in for a missing second."""
    aliases = {path: tuple("one" if s == "=1" else s for s in path) for path in forms}
    return {path if aliases[path] in forms else aliases[path]: text for path, text in forms.items()}


def _plain(file: CorpusFile, line: int, source: str, target: str) -> tuple[str, str]:
    options, stored = file.options, (source, target)
    is_raw = options.model.tokenise if options.model else options.raw
    may_have_key = _MAY_MARK_KEY.search(source) or _MAY_MARK_KEY.search(target)
    pair = without_menu_keys(source, target, file.menu_markers) if may_have_key else stored
    if pair != stored:
        file.notes.warn("menu-key", line, "the mark of a menu key (accelerator) was removed")
    if file.menu_markers == "&" or (pair != stored and " && " in source):
        pair = pair[0].replace("&&", "&"), pair[1].replace("&&", "&")  # a real one is written twice
    if is_raw:  # the tokeniser protects tags, and the model learns where they go
        return pair
    escapes = options.model.escape if options.model else options.escape
    plain = without_markup(pair[0], escapes=escapes), without_markup(pair[1], escapes=escapes)
    if plain != pair:
        file.notes.warn(
            "markup", line, "markup that is stored as text (tags or entities) was removed"
        )
    return plain
