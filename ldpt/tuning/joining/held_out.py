"""The held-out text as another translator must see it: with its case, blanks and placeholders."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ldpt.corpus.formats.shared.units import Unit
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.stored_units import UnitReader
from ldpt.decode.n_best import tokens
from ldpt.teacher.drafts import Draft
from ldpt.teacher.wording import Passage, Wording
from ldpt.text.escapes import unescaped
from ldpt.text.preprocessing import Preprocessing
from ldpt.text.typography import QUOTES
from ldpt.translation.passages import PassageCutter
from ldpt.translation.requests import Request
from ldpt.tuning.dev_set import HeldOutText


def units_of(corpus: Corpus, options: CorpusOptions) -> list[Unit]:
    """Every line or message of a corpus."""
    with TemporaryDirectory(prefix="ldpt-") as scratch:
        return UnitReader(corpus, options, Path(scratch)).all_units()


@dataclass(frozen=True, slots=True)
class HeldOutPassages:
    passages: list[Passage]
    references: list[Draft]

    @classmethod
    def of(
        cls,
        text: HeldOutText,
        units: Sequence[Unit],
        drafts: Sequence[str] | None,
        record: Preprocessing | None,
        wording: Wording,
    ) -> "HeldOutPassages":
        """Those of the units that `text` has, if their translations have the same segments."""
        cutter, found = PassageCutter(record), cls([], [])
        left = set(zip(map(_letters, text.sources), map(_letters, text.references), strict=True))
        for number, unit in enumerate(units):
            if not (left and unit.target):
                continue
            lines = cutter.source.tokenise(unit.source), cutter.target.tokenise(unit.target)
            if (key := (_letters(tokens(lines[0])), _letters(tokens(lines[1])))) not in left:
                continue
            left.remove(key)
            request = Request(unit.source, syntax=cutter.source.syntax, draft=unit.target)
            passages = own = cutter.passages(request)
            if drafts:
                own = cutter.passages(replace(request, draft=drafts[number]))
            for passage, drafted in zip(passages, own, strict=True):
                if passage.draft and (reference := wording.draft(passage, passage.draft)):
                    found.passages.append(passage._replace(draft=drafted.draft if drafts else None))
                    found.references.append(reference)
        return found

    @property
    def quotes(self) -> dict[str, str]:
        """For each quote of the sources, the one that most references have in its place."""
        counts = Counter(
            pair
            for passage, reference in zip(self.passages, self.references, strict=True)
            for f, e in reference.translation.alignment
            for pair in [(passage.words[f], reference.words[e])]
            if set(QUOTES).issuperset(map(unescaped, pair))
        )
        return dict(pair for pair, _ in reversed(counts.most_common()))

    def sample(self, words: int) -> "HeldOutPassages":
        """An even sample of about so many source words, if there are more."""
        share = words / max(sum(len(passage.words) for passage in self.passages), words)
        rows = [k for k in range(len(self.passages)) if int(k * share) != int((k + 1) * share)]
        return HeldOutPassages([self.passages[k] for k in rows], [self.references[k] for k in rows])


def _letters(words: Sequence[str]) -> str:
    """What is left of a sentence however it was cleaned and cut."""
    return "".join(filter(str.isalpha, words)).lower()
