"""Where each phrase of a translation came from, and what else the tables had for it."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import polars as pl

from ldpt.analysis import queries
from ldpt.analysis.occurrences import sentences_behind
from ldpt.analysis.queries import PROBABILITY
from ldpt.decode.entries import COPIED, FORCED
from ldpt.moses.ini import TABLE_TYPES
from ldpt.store.model import Model
from ldpt.system.system import System
from ldpt.tables.evidence_scores import SEED_COUNT
from ldpt.text.preprocessor import Preprocessor
from ldpt.text.tokeniser import MASKS
from ldpt.text.typography import is_word
from ldpt.translation.learning import store_of
from ldpt.translation.requests import Answer, Origin, SearchedPart

_SCORES = {"probability": pl.Float64, "relevance": pl.Float64}
_EXAMPLE = {"corpus": pl.String, "line": pl.Int64, "source": pl.String, "target": pl.String}
_SCHEMA: dict[str, Any] = {
    "line": pl.Int64,
    "translation": pl.String,
    "confidence": pl.Float64,
    **dict.fromkeys(("source", "target", "origin"), pl.String),
    **_SCORES,
    "rivals": pl.List(pl.Struct({"target": pl.String, **_SCORES})),
    "sentences": pl.List(pl.Struct(_EXAMPLE)),
}
_TABLES_OF_OFFERS = {"Corrections": "correction", "Teacher": "teacher"}  # of an export
_USES = 1_000  # of a source phrase by corrections, among which its pair is looked for

_Row = dict[str, Any]


class Explainer:
    """`limit` is the most rivals of a phrase, and the most sentences."""

    def __init__(self, system: System, limit: int) -> None:
        self._system, self._limit, self._store = system, limit, store_of(system)
        self._model = Model(system.home) if system.home and system.manifest else None
        self._sides = [Preprocessor(system.preprocessing, side) for side in ("source", "target")]
        self._corrections = {c.number: c for c in self._store.all()} if self._store else {}
        self._entries, self._sentences = cache(self._entries_of), cache(self._sentences_of)

    def frame(self, texts: Sequence[str], answers: Sequence[Answer]) -> pl.DataFrame:
        """A row for each phrase, in the order of the translations."""
        rows = [
            {"line": line, "translation": "".join(answer.texts), "confidence": answer.confidence}
            | {"rivals": [], "sentences": []}
            | row
            for line, (text, answer) in enumerate(zip(texts, answers, strict=True), 1)
            for row in self._rows(text, answer)
        ]
        return pl.DataFrame(rows, _SCHEMA)

    def _rows(self, text: str, answer: Answer) -> Iterator[_Row]:
        for part in answer.parts:
            whole = FORCED, 0, len(part.sentence), 0, len(part.found.words)
            yield from (self._phrase(part, *own) for own in part.found.phrases or [whole])
        if not answer.parts:
            origin = "copy" if answer.origin is Origin.MACHINE else answer.maker
            row = {"source": text, "target": "".join(answer.texts), "origin": origin}
            yield row | {"sentences": self._corrected([answer.correction])}

    def _phrase(
        self, part: SearchedPart, path: int, start: int, end: int, first: int, last: int
    ) -> _Row:
        words = part.sentence.words
        source, target = " ".join(words[start:end]), " ".join(part.found.words[first:last])
        entries = self._entries(source)
        own = next((entry for entry in entries if entry["target"] == target), None)
        uses = self._store.phrases([source], _USES)[0].get(source, []) if self._store else []
        corrections = self._corrected([number for text, *_, number in uses if text == target])
        forced = [s for s in part.sentence.forced if start <= s.start and s.end <= end]
        readable = self._readable(source, target)
        is_term = any(is_word(w) and w not in MASKS for s in forced for w in words[s.start : s.end])
        if not is_term and (path == COPIED or (path == FORCED and forced and source == target)):
            return readable | {"origin": "copy"}
        examples = self._sentences(source, target) if own else []
        if is_term:
            origin = "glossary"
        elif path == FORCED and not (own and own is entries[0]):  # the tables would give another
            origin = "correction" if corrections else "teacher"
        else:
            origin = self._origin_in_tables(path, own, examples)
        rivals = [entry for entry in entries if entry is not own][: self._limit]
        return (
            (own or {})
            | readable
            | {
                "origin": origin,
                "rivals": [rival | self._readable(source, rival["target"]) for rival in rivals],
                "sentences": (corrections + examples)[: self._limit],
            }
        )

    def _origin_in_tables(self, path: int, entry: _Row | None, examples: list[_Row]) -> str:
        if entry and self._model and self._model.manifest.command != "import":
            in_seed = entry["in_seed"] or any(own["corpus"] == "seed" for own in examples)
            return "seed" if in_seed else "mix"
        names = [table.name for table in self._system.ini.of_type(*TABLE_TYPES)]
        return _TABLES_OF_OFFERS.get(names[path] if 0 <= path < len(names) else "", "table")

    def _entries_of(self, source: str) -> list[_Row]:
        """The stored table's, the likeliest first."""
        if not (self._model and queries.has_frame(self._model, "phrases")):
            return []
        found = self._model._entries(source)
        scores = {"probability": PROBABILITY, "relevance": "relevance", "in_seed": SEED_COUNT}
        columns = {k: pl.col(v) if v in found else pl.lit(None) for k, v in scores.items()}
        chosen = found.select("target", **columns).cast(dict.fromkeys(scores, pl.Float64))
        return chosen.sort(-pl.col("probability"), maintain_order=True).to_dicts()

    def _sentences_of(self, source: str, target: str) -> list[_Row]:
        if not (self._model and target and "links" in queries.columns(self._model, "sentences")):
            return []
        found = sentences_behind(self._model, source, target, limit=self._limit)
        return [own | self._readable(own["source"], own["target"]) for own in found.to_dicts()]

    def _corrected(self, numbers: Sequence[int]) -> list[_Row]:
        found = filter(None, map(self._corrections.get, numbers))
        return [c._asdict() | {"corpus": "correction", "line": c.number} for c in found]

    def _readable(self, *texts: str) -> _Row:
        found = (s.restore(t, sentence=False) for s, t in zip(self._sides, texts, strict=True))
        return dict(zip(("source", "target"), found, strict=True))
