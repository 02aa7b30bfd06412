"""Chooses the source and the target among named columns, and makes units of their rows.

Names alone can mislead: `id` is also the code of Indonesian, and `source` often says where a
sentence came from. So the first values of each column are looked at too.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple

from ldpt.corpus.formats.shared.units import (
    CorpusFile,
    Unit,
    directed,
    draft,
    left_out,
    other_languages,
)
from ldpt.corpus.language_choice import SOURCE, TARGET
from ldpt.corpus.problems import listed, shortened
from ldpt.runtime.errors import InputError
from ldpt.text.languages import (
    EXACT,
    fit,
    is_common_language,
    is_language,
    is_standard,
    matching,
    primary_language,
)

SAMPLE_ROWS = 200
MAX_COLUMNS = 2_000
NAME_THE_COLUMNS = "Name the columns source and target, or by the language codes of -s and -t."

# For each side, its names from the surest to the vaguest.
_SIDE_NAMES = (
    (
        ("source", "src", "source term", "sourceterm", "source_term"),
        ("original", "msgid", "term"),
        ("text", "sentence", "input"),
    ),
    (
        ("target", "tgt", "trg", "target term", "targetterm", "target_term"),
        ("translation", "translated", "msgstr"),
        ("reference", "output"),
    ),
)
_SIDES = {
    name: (side, rank)
    for side, ranks in enumerate(_SIDE_NAMES)
    for rank, names in enumerate(ranks)
    for name in names
}
_VAGUE = 2
_LANGUAGE = r"(lang|language|locale)([ _-]?code)?"
_OTHER_NAMES = {
    "links": r"links|align|alignments?",
    "context": r"context|msgctxt|resname|key",
    "fuzzy": r"(is[ _-]?)?fuzzy|needs[ _-]?(editing|work|review)",
    "state": r"(translation[ _-])?(state|status)|flags",
    "source_language": rf"(source|src)[ _-]?{_LANGUAGE}|{_LANGUAGE}[ _-]?(source|src)",
    "target_language": rf"(target|tgt|trg|translation)[ _-]?{_LANGUAGE}"
    rf"|{_LANGUAGE}[ _-]?(target|tgt|trg)",
    "language": _LANGUAGE,
    "language_pair": r"lp|(lang|language)[ _-]?pair",
}
_HEADER_WORDS = {"id", "no", "value", "label", "comment", "note", "notes", "string", "location"}
_ALSO_KEYS = ("id", "no")  # Indonesian and Norwegian
_FILLER = re.compile(
    r"^(text|sentence|segment|lang)[ _-]|(?<=.)[ _-]?(text|sentence|segment|string|content)$"
    r"|(?<=.)[ _-](phrase|sent)$"
)
_SIDE = f"(?P<side>{'|'.join(_SIDES)})"
_SIDE_AND_LANGUAGE = (
    re.compile(rf"{_SIDE}(?: text)?[ _:-]+[(\[]?(?P<label>.+?)[)\]]?"),
    re.compile(rf"(?!(?:id|no)[ _-])(?P<label>.+?)[ _-]+[(\[]?{_SIDE}[)\]]?"),
)
_LANGUAGE_PAIR = re.compile(r"([^\s>→|-]+) ?(?:->?|[>→|]) ?(\S+)")
_NOT_TEXT = re.compile(r"[-+\d.,:eE]*\d[-+\d.,:eE]*|\w+://\S+|[\w/-]+[._][\w./:-]*\w", re.ASCII)
_YES = {"true", "yes", "y", "1", "x", "fuzzy"}
_DRAFT = re.compile(
    r"fuzzy|draft|rejected|obsolete|outdated|untranslated|not[ _-]?translated|needs[ _-]|\bnew$"
    r"|initial$|unverified|unconfirmed|(machine|pre)[ _-]?translat"
)


class ChosenColumns(NamedTuple):
    """The positions of the columns that are read. All but the source may be missing."""

    source: int
    target: int | None = None
    links: int | None = None
    context: int | None = None
    fuzzy: int | None = None  # true in a row that is a draft
    state: int | None = None
    source_language: int | None = None  # a row's own languages
    target_language: int | None = None
    language: int | None = None  # of either side
    language_pair: int | None = None  # such as `en-de`

    @property
    def used(self) -> list[int]:
        """The positions of the columns that are there, in the order of the fields above."""
        return [position for position in self if position is not None]

    def packed(self) -> "ChosenColumns":
        """The same choice for rows that hold only the `used` columns."""
        positions: list[Any] = [None if k is None else self.used.index(k) for k in self]
        return ChosenColumns(*positions)

    def description(self, names: Sequence[str] | None = None) -> str:
        """The choice in words, such as "source: 'en', target: 'de'"."""
        return ", ".join(
            f"{role.replace('_', ' ')}: {shortened(names[k]) if names else f'column {k + 1}'}"
            for role, k in self._asdict().items()
            if k is not None
        )


@dataclass(frozen=True, slots=True)
class _NamedColumn:
    position: int
    name: str
    side: int | None  # if its name states one
    rank: int  # of that name in `_SIDE_NAMES`
    label: str  # what may be its language; `Source (es)` has a side and a label
    values: Sequence[str]  # the first that are not blank
    is_qualified: bool  # as `de_reference` is, which gives way to `de` and to `translation.de`

    @classmethod
    def of(cls, position: int, name: str, values: Sequence[str]) -> "_NamedColumn":
        plain = name.strip().lower()[:100]
        plain = plain if plain in _SIDES else _FILLER.sub("", plain)
        found = filter(None, (pattern.fullmatch(plain) for pattern in _SIDE_AND_LANGUAGE))
        both = next((each for each in found if is_language(each["label"])), None)
        role, label = both.group("side", "label") if both else (plain, plain)
        side, rank = _SIDES.get(role, (None, 0))
        if rank == _VAGUE and role != label:
            side = None
        filled = [value.strip() for value in values if value.strip()]
        is_qualified = role != label and not plain.startswith(f"{role} ")
        return cls(position, name, side, rank, label, filled, is_qualified)

    @property
    def holds_languages(self) -> bool:
        return bool(self.values) and all(map(is_language, self.values))

    @property
    def holds_sentences(self) -> bool:
        return any(" " in value or not value.isascii() for value in self.values)

    @property
    def holds_text(self) -> bool:
        """False for numbers, keys, addresses, language codes and the few values of a category."""
        if not self.values:
            return True
        distinct = len(set(self.values))
        is_category = 2 * distinct <= len(self.values) and (
            distinct == 1 or not self.holds_sentences
        )
        is_keys = all(map(_NOT_TEXT.fullmatch, self.values))
        return not (is_category or is_keys or self.holds_languages)

    @property
    def may_be_language(self) -> bool:
        """False for row numbers under `id`, and for a first row of data with language codes."""
        if self.label in _ALSO_KEYS:
            return not all(map(_NOT_TEXT.fullmatch, self.values or "a"))
        return not (self.values and all(value.lower() == self.label for value in self.values))


def choose_columns(
    file: CorpusFile, names: Sequence[str], values: Sequence[Sequence[str]], line: int | None
) -> ChosenColumns | None:
    """The columns to read, or None if the names are no header. `values` are each column's first.

    A header that does not lead to one source and one target is an error.
    """
    if len(names) > MAX_COLUMNS:
        return None
    columns = [_NamedColumn.of(k, name, values[k]) for k, name in enumerate(names)]
    codes = file.options.source, file.options.target
    sides = [_candidates(columns, side, codes) for side in (SOURCE, TARGET)]
    languages = [c for c in columns if c.may_be_language and is_common_language(c.label)]
    sure = [c for c in languages if c.label not in _ALSO_KEYS or c.holds_sentences]
    free = [c for c in (sure or languages) if not any(found == [c] for found in sides)]
    if not any(codes) and len(sure) == 2 and [len(found) for found in sides] != [1, 1]:
        sides = [sure[:1], sure[1:]]
    elif len(free) == 1 and any(sides) and not file.source_only:
        sides = [found or ([] if code else free) for found, code in zip(sides, codes, strict=True)]
    elif not any(codes) and not any(sides) and len(languages) == 2:
        sides = [languages[:1], languages[1:]]
    sources, targets = sides
    words = {column.label for column in columns if column.label}
    known = {c.label for c in columns if c.side is not None or c in languages} | _HEADER_WORDS
    are_names = len(words) > 1 and all(word in known or _other_role(word) for word in words)
    # "Text, Texto" is the first pair of a glossary, and no header over a source alone.
    may_be_pair = len(names) == 2 and not are_names and all(c.rank > 0 for c in sources)
    if sources and (targets or (file.source_only and not may_be_pair)) and sources != targets:
        sources = _not_provenance(columns, sources, targets)
        target = _only(file, targets, line) if targets else None
        return ChosenColumns(_only(file, sources, line), target, **_others(file, columns, line))
    if len({column.label for column in languages}) > 1:
        fix = f"Give two of them as -s and -t. {NAME_THE_COLUMNS}"
        raise file.language_error(line, f"the columns are {listed(names)}", fix)
    if are_names:
        raise unnamed(file, line, names, "columns")
    return None


def unnamed(file: CorpusFile, line: int | None, names: Sequence[str], noun: str) -> InputError:
    """The error for names among which there is no source and target."""
    return file.language_error(line, f"the {noun} are {listed(names)}", NAME_THE_COLUMNS)


def _candidates(
    columns: list[_NamedColumn], side: int, codes: tuple[str | None, str | None]
) -> list[_NamedColumn]:
    """The best columns for a side: by language before by name, and with text before without."""
    code, other = codes[side], codes[1 - side]

    def by_language(among: list[_NamedColumn]) -> list[_NamedColumn]:
        among = [c for c in among if is_standard(c.label) or fit(c.label, code) == EXACT]
        found = [among[k] for k in matching([column.label for column in among], code, other)]
        return [column for column in found if not column.is_qualified] or found

    def ranked(among: list[_NamedColumn]) -> list[_NamedColumn]:
        labelled = [c for c in among if c.may_be_language]
        sure = [c for c in labelled if c.label not in _ALSO_KEYS or c.holds_sentences]
        # `Target (fr)` is not the target of -t de.
        named = [c for c in among if c.side == side and (c.label in _SIDES or not code)]
        by_name = [[c for c in named if c.rank == rank] for rank in range(_VAGUE + 1)]
        choices = by_language(sure), *by_name[:_VAGUE], by_language(labelled), by_name[_VAGUE]
        return next(filter(None, choices), [])

    return ranked([column for column in columns if column.holds_text]) or ranked(columns)


def _not_provenance(
    columns: list[_NamedColumn], sources: list[_NamedColumn], targets: list[_NamedColumn]
) -> list[_NamedColumn]:
    """Beside sentences in `text` and `translation`, single words in `source` say where from."""

    def has_blanks(column: _NamedColumn) -> bool:
        return 2 * sum(" " in value for value in column.values) > len(column.values)

    is_word = sources[0].label in _SIDES and not any(" " in value for value in sources[0].values)
    if not (is_word and targets and has_blanks(targets[0])):
        return sources
    return [
        c for c in columns if c.side == SOURCE and c.label in _SIDES and has_blanks(c)
    ] or sources


def _only(file: CorpusFile, columns: list[_NamedColumn], line: int | None) -> int:
    if len(columns) > 1:
        raise file.error(
            line,
            f"any of {listed([column.name for column in columns])} could be meant",
            "Give -s and -t exactly as the file spells them, or keep only one of these.",
        )
    return columns[0].position


def _other_role(label: str) -> str | None:
    return next((role for role, name in _OTHER_NAMES.items() if re.fullmatch(name, label)), None)


def _others(file: CorpusFile, columns: list[_NamedColumn], line: int | None) -> dict[str, int]:
    found: dict[str, list[_NamedColumn]] = {}
    for column in columns:
        role = _other_role(column.name.strip().lower())
        if role and "language" in role:
            role = _language_role(file, role, column.values)
        if role:
            found.setdefault(role, []).append(column)
    if "links" in found:
        _only(file, found["links"], line)
    return {role: same[0].position for role, same in found.items()}


def _language_role(file: CorpusFile, role: str, values: Sequence[str]) -> str | None:
    """The role of a column that is named for languages, or None if it mostly holds other things.

    Under `lang`, `fr-ca` is one language, unless -s and -t are the two.
    """
    pairs = [pair for pair in map(_language_pair, values) if all(pair)]
    codes = {primary_language(code or "") for code in (file.options.source, file.options.target)}
    names_both = len(codes) == 2 and any({*map(primary_language, p)} == codes for p in pairs)
    if role == "language_pair" or (role == "language" and names_both):
        return "language_pair" if 2 * len(pairs) > len(values) else None
    return role if 2 * sum(map(is_language, values)) > len(values) else None


@lru_cache(4096)
def _language_pair(text: str) -> tuple[str, str]:
    """The source and target language of `en-de`, `en-pt_BR` or `en>de`. Else both are empty."""
    found = _LANGUAGE_PAIR.fullmatch(text)
    return (found[1], found[2]) if found and all(map(is_language, found.groups())) else ("", "")


def unit_maker(
    file: CorpusFile, chosen: ChosenColumns, names: Sequence[str] = ()
) -> Callable[[int, Sequence[Any]], Unit]:
    """The function that makes the unit of a row. Its fields are text, or None where missing."""
    source, target, links = chosen[:3]

    def plain(line: int, fields: Sequence[Any]) -> Unit:
        return Unit(
            line,
            fields[source] or "",
            None if target is None else fields[target] or "",
            None if links is None else fields[links],
        )

    starts = (name.strip().split(" ")[0] for name in names)  # `fr status` is not about German
    others = (
        k
        for k, x in enumerate(starts)
        if is_common_language(x) and fit(x, file.options.target) is None
    )
    apart = {source, target, *(others if file.is_glossary and file.options.target else ())}

    def remarked(line: int, fields: Sequence[Any]) -> Unit:
        named = enumerate(zip_longest(names, fields, fillvalue=""))
        remarks = tuple((name, str(field)) for k, (name, field) in named if k not in apart)
        return annotated(line, fields)._replace(remarks=remarks)

    if all(position is None for position in chosen[3:]) and not file.is_glossary:
        return plain
    # Columns named by their languages are in the right direction already.
    is_by_role = not names or _NamedColumn.of(source, names[source], ()).label in _SIDES
    file.holds_messages |= chosen.fuzzy is not None

    def annotated(line: int, fields: Sequence[Any]) -> Unit:
        unit = plain(line, fields)
        context, fuzzy, state, *labels, label, pair = (
            "" if k is None or fields[k] is None else str(fields[k]).strip() for k in chosen[3:]
        )
        if pair and not any(labels):
            labels = list(_language_pair(pair))
        reverse = file.languages.is_reversed(*labels) if is_by_role else False
        if reverse is None:
            return left_out(line, other_languages(*labels))
        if label and is_by_role and file.languages.side_of(label, TARGET) is None:
            return left_out(line, other_languages(label))
        if unit.target is None:
            return unit
        mark = "fuzzy" if fuzzy.lower() in _YES else _DRAFT.search(state.lower()) and state
        reason = draft(mark) if mark and unit.target.strip() else None
        points = _swapped(unit.links) if reverse and unit.links else unit.links
        unit = directed(line, unit.source, unit.target, reverse, context or None, reason)
        return unit if points is None else unit._replace(links=points)

    return remarked if file.is_glossary else annotated


def _swapped(links: str) -> str:
    return " ".join("-".join(point.split("-")[::-1]) for point in links.split())
