"""One side's text to a model's tokens and back, as the model's record says."""

import unicodedata
from collections.abc import Sequence

from ldpt.text import casing, version_1
from ldpt.text.escapes import escaped, unescaped
from ldpt.text.languages import primary_language
from ldpt.text.menu_keys import take_menu_key
from ldpt.text.preprocessing import Preprocessing, SideName
from ldpt.text.tokeniser import Token, tokenise
from ldpt.text.typesetting import Typesetter
from ldpt.text.verbatim import MessageSyntax


class Preprocessor:
    """Treats one side's text as a model's corpus was treated. With None it changes nothing."""

    def __init__(self, preprocessing: Preprocessing | None, side: SideName) -> None:
        record = preprocessing or Preprocessing()
        self._code = getattr(record, side) or ""
        self.language = primary_language(self._code)
        self._tokenises, self._masks, self._escapes = record.tokenise, record.masks, record.escape
        self._case, self.syntax = record.case, MessageSyntax(protect=record.protect)
        self._case_rules = self.language if self._masks else ""
        capitals = (record.capitals or {}).get(side, "").split()
        self._capitals = {casing.lower(word, self._case_rules): word for word in capitals}
        self._typesetter = Typesetter(record, side) if self._masks else None

    def tokenise(self, line: str) -> str:
        """A raw line as the model's tokens, joined by blanks."""
        return self.normalise(self.split(line))

    def split(self, line: str) -> str:
        """The first half of `tokenise`: find the tokens, and mask the protected ones."""
        if self._masks:
            plain = take_menu_key(line, None, self.syntax)[0]
            tokens = tokenise(plain, self.language, self.syntax).tokens
            return " ".join(token.word for token in tokens)
        return version_1.tokenised(line, self._code) if self._tokenises else line

    def normalise(self, text: str) -> str:
        """The second half, for any number of lines: case and escapes. No token is split."""
        if self._tokenises:  # text with a word alignment was not split
            text = unicodedata.normalize("NFC", text)
        if self._case == "lower":
            text = casing.lower(text, self._case_rules)
        elif self._case == "true":
            text = casing.truecased(text, self._capitals, self._case_rules)
        return escaped(text) if self._escapes else text

    def words(self, tokens: Sequence[Token]) -> list[str]:
        """The model's word for each token of one sentence."""
        return self.normalise(" ".join(token.word for token in tokens)).split(" ") if tokens else []

    def restore(self, tokens: str, *, sentence: bool = True) -> str:
        """Readable text from tokens alone, so masks stay. A `sentence` gets a first capital.

        `restoring.restored` does better, where the source of a translation is known.
        """
        if self._typesetter:
            return self._typesetter.alone(tokens.split(), sentence=sentence)
        if self._tokenises:
            capitalise = sentence and self._case != "keep"
            return version_1.detokenised(tokens, self._code, capitalise=capitalise)
        return unescaped(tokens) if self._escapes else tokens
