"""Reading glossaries: any file that can be a corpus, with what it says about each term's use."""

import re
from pathlib import Path

from ldpt.corpus.formats.shared.term_status import Usage, usage_of
from ldpt.corpus.options import CorpusOptions
from ldpt.corpus.problems import listed_lines, shortened
from ldpt.corpus.stored_units import UnitReader
from ldpt.runtime.errors import InputError
from ldpt.runtime.progress import log
from ldpt.text.menu_keys import without_menu_keys
from ldpt.text.placeholders import SYNTAX
from ldpt.translation.glossary import Term

_FORMULA_GUARD = re.compile(r"^'(?= *[-=+@])")  # as `ldpt export` writes it for spreadsheets


def read_glossary(path: Path, options: CorpusOptions, scratch: Path) -> list[Term]:
    """The terms of a glossary from the source to the target language of the options.

    A row that lacks a side is skipped with a warning. Any other broken row is an error.
    """
    if not path.is_file():
        raise InputError(path, None, "there is no such file", "Check the path of --glossary.")
    reader = UnitReader(path, options, scratch, is_glossary=True)
    terms, lacking = [], []
    for unit in (unit for unit in reader.all_units() if not unit.left_out):
        sides, usage = (unit.source, unit.target or ""), usage_of(unit.remarks)
        source, target = (_FORMULA_GUARD.sub("", re.sub(r"[ \t]+", " ", s).strip()) for s in sides)
        target = source if usage is Usage.UNTRANSLATED else target
        for text in (source, target):
            if "\n" in text or SYNTAX.search(text):
                cause = f"{shortened(text)} is no term: it has a line break, a placeholder or a tag"
                fix = "Remove it, or give whole messages with --tm."
                raise InputError(path, unit.line, cause, fix)
        if source and target:
            is_forbidden = usage is Usage.FORBIDDEN
            terms.append(
                Term(*without_menu_keys(source, target), str(path), unit.line, is_forbidden)
            )
        elif source or target:
            lacking.append(unit.line)
    for problem in reader.skipped.problems:
        log.warning("%s", problem)
    if lacking:
        cause = f"{len(lacking):,} skipped for want of a term or its translation"
        log.warning("%s: %s (%s).", path, cause, listed_lines(lacking))
    if not terms:
        fix = "Write a term and its translation on each row, under the header source,target."
        raise InputError(path, None, "the glossary has no term with a translation", fix)
    return terms
