"""Readable text for a line of an n-best list, such as the one that rescoring chose."""

import re

from ldpt.decode.n_best import Line
from ldpt.decode.sentence import Translation
from ldpt.documents.message_translator import Origin
from ldpt.runtime.progress import log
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

    def readable(self, line: Line, source: str) -> str:
        """The text of a line, with what its masks stand for in the raw `source`.

        A list does not say which words were unknown, so any copied word is taken for one.
        """
        if self._typesetter is None:
            return self._target.restore(" ".join(line.words))
        field = next(filter(_ALIGNMENT.fullmatch, line.rest), "")
        points = [(int(f), int(e)) for f, e in re.findall(r"(\d+)-(\d+)", field)]
        words = self._source.tokenise(source).split(" ")
        copies = [e for f, e in points if words[f] == line.words[e] and words[f].isalnum()]
        translation = Translation(list(line.words), points, copies, line.total)
        message = take_apart(source, self._source.language)
        text = restored_whole(message, translation, self._typesetter)
        if text is None:
            log.warning("Line %d is %s.", line.sentence + 1, Origin.DAMAGED.value)
        return text or ""
