"""Learning corrections: each is aligned, and cut into phrase pairs."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ldpt.corpus.options import MAX_WORDS
from ldpt.decode.n_best import in_parts, tokens
from ldpt.runtime.errors import InputError
from ldpt.store.corrections import (
    AlignedCorrection,
    AlignedPair,
    Correction,
    CorrectionStore,
    CutPhrase,
)
from ldpt.system.system import System
from ldpt.teacher.drafts import Draft
from ldpt.teacher.word_table import GUESSED, Links, WordLinker
from ldpt.text.faults import LINE_BREAK, fault_of
from ldpt.text.menu_keys import without_menu_keys
from ldpt.text.preprocessing import Preprocessing
from ldpt.text.preprocessor import Preprocessor
from ldpt.text.tokeniser import MASKS
from ldpt.translation.correction_links import TokenPair, links_of
from ldpt.translation.memory import keys_of_messages

LONGEST_PHRASE = 7  # source words
_MAX_ALIGNED_WORDS = MAX_WORDS  # a longer message is learnt without phrases
_RECALLED, _RELATED = 1_000, 50  # of so many latest corrections, so many help to link new ones
_CELLS = 1_000_000  # pairs of words that are linked at a time


def store_of(system: System) -> CorrectionStore | None:
    """The store of a system's corrections. Only a model or an export has a place for one."""
    record = system.preprocessing or Preprocessing()
    form = f"{'raw' if record.tokenise else 'tokenised'} text"
    languages = f" from {record.source} to {record.target}" if record.tokenise else ""
    kind = f"{form}{languages} (case: {record.case}{', escaped' * record.escape})"
    return CorrectionStore(system.home, kind) if system.home else None


class Learner:
    """Threads may share one. It reads the word tables when it first needs them."""

    def __init__(self, system: System) -> None:
        if (store := store_of(system)) is None:
            cause = "its tables are not in a folder of ldpt, so corrections have no place"
            raise InputError(system.ini.path, None, cause, "Make a model with `ldpt import`.")
        record = system.preprocessing or Preprocessing()
        self.store, self._linker = store, WordLinker(system.home)
        self._masks = record.masks
        self._sides = Preprocessor(record, "source"), Preprocessor(record, "target")

    def refusal(self, correction: Correction) -> str | None:
        """Why a pair cannot be learnt, if it cannot."""
        source, target = correction.source, correction.target
        if not (source.strip() and "".join((target, *correction.forms)).strip()):
            return "the source or its translation is empty"
        if any(c == "\0" or "\ud800" <= c <= "\udfff" for c in source + target):
            return "the text has a null or a lone surrogate"
        if not self._masks and LINE_BREAK.search(source + target):
            return "the text has a line break, but this model translates single lines"
        return None

    def fault(self, correction: Correction) -> str | None:
        """Why the last check will not let a correction come back as it is."""
        if not self._masks or correction.plural:
            return None
        side = self._sides[0]
        fault = fault_of(correction.source, correction.target, side.syntax, language=side.language)
        said = "the translation will not come back as it is, since the last check wants one that"
        return f"{said} {fault.value}" if fault else None

    def learn(self, corrections: Sequence[Correction]) -> int:
        """Store them durably, and return how many were not known."""
        corrections = list(map(self.as_stored, corrections))
        keys = keys_of_messages([correction.source for correction in corrections])
        pairs = list(map(self._tokens, corrections))
        links = self._links(list(filter(None, pairs)))
        aligned = (_cut(pair, next(links)) if pair else (None, []) for pair in pairs)
        return self.store.add(
            [
                AlignedCorrection(correction, key, *own)
                for correction, key, own in zip(corrections, keys, aligned, strict=True)
            ]
        )

    def as_stored(self, correction: Correction) -> Correction:
        """Between tokens, the kind and number of blanks do not count."""
        if self._masks:
            return correction
        source, target = (" ".join(tokens(text)) for text in correction[1:3])
        return correction._replace(source=source, target=target)

    def _tokens(self, correction: Correction) -> TokenPair | None:
        """The pair in the model's tokens, if it can be aligned."""
        pair = correction.source, correction.target
        texts = without_menu_keys(*pair) if self._masks else pair
        source, target = (
            tokens(side.tokenise(text)) for side, text in zip(self._sides, texts, strict=True)
        )
        fits = all(0 < len(s) <= _MAX_ALIGNED_WORDS and "|||" not in s for s in (source, target))
        return (source, target) if fits else None

    def _links(self, pairs: list[TokenPair]) -> Iterator[Links]:
        """Each is linked with the help of the others, and of earlier ones that share a word."""
        earlier = self.store.latest_pairs(_RECALLED)
        for part in in_parts(iter(pairs), _CELLS, lambda pair: len(pair[0]) * len(pair[1])):
            words = {word for source, _ in part for word in source if len(word) > 3}
            alike = (
                (f.split(" "), e.split(" ")) for f, e in earlier if not words.isdisjoint(f.split())
            )
            related = (own for own in alike if own not in part)
            yield from links_of([*part, *islice(related, _RELATED)], self._linker)[: len(part)]


def _cut(pair: TokenPair, links: Links) -> tuple[AlignedPair, list[CutPhrase]]:
    """The whole pair, and those of its phrase pairs that keep their masks."""
    source, target = pair
    draft, phrases = Draft(target, [], links, is_whole=True), []
    guesses = (links.kinds == GUESSED).sum(axis=1).tolist()
    for offer, _ in draft.phrases():
        words = source[offer.start : offer.end]
        if len(words) <= LONGEST_PHRASE and _masks(words) == _masks(offer.words):
            guessed = sum(guesses[offer.start : offer.end])
            phrases.append((" ".join(words), " ".join(offer.words), offer.alignment, guessed))
    points = " ".join(f"{f}-{e}" for f, e in draft.translation.alignment)
    return (" ".join(source), " ".join(target), points), phrases


def _masks(words: Sequence[str]) -> list[str]:
    return sorted(word for word in words if word in MASKS)
