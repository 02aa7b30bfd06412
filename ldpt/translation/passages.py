"""Messages as the passages that another translator is given, outside the translation pipeline."""

from ldpt.decode.n_best import tokens
from ldpt.decode.sentence import Sentence
from ldpt.decode.settings import MAX_SENTENCE_WORDS
from ldpt.decode.texts import MAX_SENTENCE_CHARACTERS
from ldpt.teacher.wording import Passage
from ldpt.text.messages import take_apart
from ldpt.text.preprocessing import Preprocessing
from ldpt.text.preprocessor import Preprocessor
from ldpt.translation.requests import Request
from ldpt.translation.search_plans import SearchPlan, passages_of


class PassageCutter:
    """A raw message has a passage for each segment with a word. A line of tokens is one passage."""

    def __init__(self, record: Preprocessing | None) -> None:
        self._is_raw = bool(record and record.masks)
        self.source, self.target = Preprocessor(record, "source"), Preprocessor(record, "target")

    def passages(self, request: Request) -> list[Passage]:
        """Each has its freest search, and its part of the request's draft."""
        if len(request.text) > MAX_SENTENCE_CHARACTERS:
            return []
        if self._is_raw:
            message = take_apart(request.text, self.source.language, request.syntax, request.keys)
            plans = [SearchPlan(s, self.source, [], is_retry=False) for s in message.segments]
            found = passages_of(request, plans, self.target.language)
        else:
            words = tokens(self.source.tokenise(request.text))
            found = [Passage([Sentence(words)], draft=request.draft)]
        fitting = (passage for passage in found if 0 < len(passage.words) <= MAX_SENTENCE_WORDS)
        return [passage._replace(searches=passage.searches[:1]) for passage in fitting]
