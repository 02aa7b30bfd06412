"""Reads rows of separated fields for TSV and CSV: finds the separator, the header and the sides."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ldpt.corpus.formats import plain_name
from ldpt.corpus.formats.shared import splitting
from ldpt.corpus.formats.shared.columns import (
    MAX_COLUMNS,
    NAME_THE_COLUMNS,
    SAMPLE_ROWS,
    ChosenColumns,
    choose_columns,
    unit_maker,
)
from ldpt.corpus.formats.shared.splitting import Row, lines_of
from ldpt.corpus.formats.shared.term_status import usage_of
from ldpt.corpus.formats.shared.units import HEADER, CorpusFile, Reason, Unit, left_out
from ldpt.corpus.problems import shortened
from ldpt.text.languages import is_common_language

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 2_000, 1 << 20
_TITLE_ROWS = 5  # at most so many filled rows may stand above a header
_SEPARATORS = {"\t": "tabs", "|||": "|||", ",": "commas", ";": "semicolons", "|": "bars"}
_LINKS = re.compile(r" *(?:\d+-\d+(?: +|$))+")
_GUARDED_FORMULA = re.compile(r"'([-=+@|%].*)'", re.DOTALL)


@dataclass(frozen=True, slots=True)
class _RowLayout:
    """One way to split the rows of a file."""

    separator: str
    chosen: ChosenColumns
    width: int  # fields in a row
    header_line: int  # 0 if there is none
    names: list[str]  # in the header
    fit: float  # the share of sampled rows that have this width
    has_remarks: bool = False  # whether the fields after the second are a glossary's remarks


def read_delimited(file: CorpusFile, likely: tuple[str, ...]) -> Iterator[Unit]:
    """Read with the separator that fits best. Without a header, only a `likely` one will do."""
    head = _first_lines(file)
    layouts = [
        layout
        for separator in (*likely, *(s for s in _SEPARATORS if s not in likely))
        if (layout := _layout(file, head, separator))
        and (layout.header_line or separator in likely)
    ]
    best = max(layouts, key=lambda layout: (layout.header_line > 0, layout.fit), default=None)
    if best is None or (file.source_only and best.fit < 0.5 and not best.header_line):
        file.description = "one sentence a line"
        return _one_column(file)
    if not best.header_line:
        _require_clear(file, best, layouts)
    separator = best.separator
    header = f"a header on line {best.header_line}" if best.header_line else "no header"
    file.description = (
        f"fields separated by {_SEPARATORS[separator]}, with {header}; "
        f"{best.chosen.description(best.names)}"
    )
    if separator == "|||" or (separator == "\t" and not splitting.spreadsheet_quoted(file)):
        rows = splitting.plain_rows(file, separator)
    else:
        rows = splitting.quoted_rows(file, lines_of(file), separator)
    if {"location", "fuzzy"} <= set(best.names):
        rows = map(_without_formula_guards, rows)
    return _units(file, best, rows)


def _first_lines(file: CorpusFile) -> dict[int, str]:
    """The first lines that are not blank, by their numbers."""
    head, size = {}, 0
    for number, line in enumerate(lines_of(file), 1):
        if line and not line.isspace():
            head[number], size = line, size + len(line)
            if len(head) == _SAMPLE_LINES or size > _SAMPLE_CHARACTERS:
                break
    return head


def _sample(file: CorpusFile, head: dict[int, str], separator: str) -> list[Row]:
    """The first filled rows, without their empty last fields."""
    every: Iterator[Row] = ((number, line.split(separator)) for number, line in head.items())
    if separator not in ("\t", "|||"):
        numbers = list(head)
        quoted = splitting.quoted_rows(file, head.values(), separator, strict=False)
        every = ((numbers[k - 1], fields) for k, fields in quoted)
    rows = []
    for line, fields in islice((row for row in every if "".join(row[1]).strip()), SAMPLE_ROWS):
        del fields[MAX_COLUMNS + 1 :]
        while len(fields) > 2 and not fields[-1].strip():
            fields.pop()
        rows.append((line, [field.strip().strip('"') for field in fields]))
    return rows


def _layout(file: CorpusFile, head: dict[int, str], separator: str) -> _RowLayout | None:
    rows = _sample(file, head, separator)
    # DeepL ends each row with its two languages. A header of languages has nothing else.
    is_labelled = all(len(row) == 4 and all(map(is_common_language, row[2:])) for _, row in rows)
    if is_labelled and any(not is_common_language(row[0]) for _, row in rows):
        return _RowLayout(
            separator, ChosenColumns(0, 1, source_language=2, target_language=3), 4, 0, [], 1.0
        )
    for number, (line, names) in enumerate(rows[: _TITLE_ROWS + 1], 1):
        # Rows that start with their own language codes are all alike, and none is a header.
        if len(names) > 1 and not any(above[:2] == names[:2] for _, above in rows[: number - 1]):
            below = [fields for _, fields in rows[number:]]
            values = [[row[k] for row in below if k < len(row)] for k in range(len(names))]
            if chosen := choose_columns(file, names, values, line):
                return _RowLayout(separator, chosen, len(names), line, names, 1.0)
        if len(names) == 2 and all(names):
            break  # a pair of sentences; a title fills one field
    widths = [len(fields) for _, fields in rows if len(fields) > 1]
    if not widths:
        return None
    width = max(sorted(set(widths)), key=widths.count)
    if file.is_glossary and _has_remarks(file, rows, separator):
        is_omegat = rows[0][1][0].startswith("#")
        return _RowLayout(
            separator, ChosenColumns(0, 1), max(widths), rows[0][0] * is_omegat, [], 1.0, True
        )
    thirds = [fields[2] for _, fields in rows if len(fields) == 3]
    linked = 2 * sum(bool(_LINKS.fullmatch(third)) for third in thirds) > len(thirds)
    if linked:
        width, widths = 3, [max(found, 3) for found in widths]
    fit = widths.count(width) / len(rows) * (1 if linked or width == 2 else 0.5)
    return _RowLayout(separator, ChosenColumns(0, 1, 2 if linked else None), width, 0, [], fit)


def _has_remarks(file: CorpusFile, rows: list[Row], separator: str) -> bool:
    """Whether a glossary without a header is OmegaT's, or marks terms in a further field."""
    is_named_so = plain_name(file.path).suffix in (".txt", ".tab", ".utf8")
    is_omegat = separator == "\t" and (is_named_so or rows[0][1][0].startswith("# Glossary"))
    return is_omegat or any(usage_of(("", field) for field in row[2:]) for _, row in rows)


def _require_clear(file: CorpusFile, best: _RowLayout, layouts: list[_RowLayout]) -> None:
    if best.width > len(best.chosen.used) and not best.has_remarks:
        raise file.error(
            None,
            f"the rows have {best.width} fields, and no header says which two to read",
            f"{NAME_THE_COLUMNS} Quote any text that holds the separator.",
        )
    if {",", ";"} <= {layout.separator for layout in layouts if layout.fit == best.fit}:
        raise file.error(
            None,
            "the fields could be separated by commas or by semicolons",
            "Add a header line: source,target or source;target.",
        )


def _one_column(file: CorpusFile) -> Iterator[Unit]:
    for number, line in enumerate(lines_of(file), 1):
        if file.source_only:
            yield Unit(number, line, None)
        elif line.strip():
            raise file.error(
                number,
                f"{shortened(line)} is not a pair: it has no tab, ||| or CSV separator",
                "For one file per language, give their stem: news for news.es and news.en. "
                "Name a file with commas or semicolons *.csv. A sample in one language goes to "
                "--in-domain-source or --in-domain-target.",
            )


def _without_formula_guards(row: Row) -> Row:
    """Weblate wraps a text in apostrophes if a spreadsheet would take it for a formula."""
    guarded = ((field, _GUARDED_FORMULA.fullmatch(field)) for field in row[1])
    return row[0], [found[1].replace("\\|", "|") if found else field for field, found in guarded]


def _units(file: CorpusFile, layout: _RowLayout, rows: Iterator[Row]) -> Iterator[Unit]:
    unit_of, width = unit_maker(file, layout.chosen, layout.names), layout.width
    needed = max(layout.chosen.source, layout.chosen.target or 0) + 1
    blank = "" if layout.chosen.target is not None else None
    for line, fields in rows:
        if line <= layout.header_line or (line == 1 and fields == ["sep=", ""]):
            text = "".join(fields).strip()
            if line < layout.header_line and text and not text.startswith("sep="):
                file.skip(line, Reason("title", f"{shortened(text)} stands above the header"))
        elif len(fields) == width:
            # Files that were joined repeat their header.
            yield left_out(line, HEADER) if fields == layout.names else unit_of(line, fields)
        elif not "".join(fields).strip():
            yield Unit(line, "", blank)
        elif len(fields) < needed or "".join(fields[width:]).strip():
            _ragged(file, layout, line, fields)
            yield Unit(line, "", blank)
        else:
            yield unit_of(line, fields + [""] * (width - len(fields)))


def _ragged(file: CorpusFile, layout: _RowLayout, line: int, fields: list[str]) -> None:
    cause = (
        f"the row has {len(fields)} field{'s' * (len(fields) > 1)} separated by "
        f"{_SEPARATORS[layout.separator]}, not {layout.width}"
    )
    if len(fields) > layout.width:
        fix = "Remove the separator from the text or, in a CSV, put the field in quotes."
    else:
        fix = "Join a sentence that was broken in two, and put a header under a title line."
    file.notes.error("fields", line, cause, fix)
