"""Readable text for a line of an n-best list, such as the one that rescoring chose."""

import re
from collections.abc import Sequence

from ldpt.decode.n_best import Line
from ldpt.decode.sentence import Translation
from ldpt.runtime.progress import log
from ldpt.text.faults import fault_of
from ldpt.text.messages import take_apart
from ldpt.text.preprocessing import Preprocessing
from ldpt.text.preprocessor import Preprocessor
from ldpt.text.restoring import restored_whole
from ldpt.text.typesetting import Typesetter

_ALIGNMENT = re.compile(r"(?:\d+-\d+(?: +|$))+")


class ListedTranslations:
    """Restores the lines of a model that has this record of its preprocessing."""

    def __init__(self, record: Preprocessing | None) -> None:
        self._source, self._target = Preprocessor(record, "source"), Preprocessor(record, "target")
        self._typesetter = Typesetter(record) if record and record.masks else None

    def best(self, lines: Sequence[Line], source: str) -> str:
        """The text of the first line of a list that passes the last check, or else nothing."""
        if self._typesetter is None:
            return self._target.restore(" ".join(lines[0].words))
        message, faults = take_apart(source, self._source.language, self._source.syntax), []
        for line in lines:
            text = restored_whole(message, self._aligned(line, source), self._typesetter)
            if not (
                fault := fault_of(source, text, message.syntax, language=self._source.language)
            ):
                return text
            faults.append(fault.value)
        log.warning(
            "Line %d is left empty, as no translation %s.", lines[0].sentence + 1, faults[0]
        )
        return ""

    def _aligned(self, line: Line, source: str) -> Translation:
        """A list does not say which words were unknown, so any copied word is taken for one."""
        field = next(filter(_ALIGNMENT.fullmatch, line.rest), "")
        points = [(int(f), int(e)) for f, e in re.findall(r"(\d+)-(\d+)", field)]
        words = self._source.tokenise(source).split(" ")
        copies = [e for f, e in points if words[f] == line.words[e] and words[f].isalnum()]
        return Translation(list(line.words), points, copies, line.total)
