"""A translation memory: messages that come back as a translator wrote them.

A raw model of `adapt` or `rewrite` stores its seed as one. Any corpus can serve as another.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.reading import Corpora
from ldpt.corpus.stored_units import UnitReader
from ldpt.decode.n_best import tokens
from ldpt.domains.seeds import Seeds
from ldpt.runtime.jobs import Job
from ldpt.store.corrections import CorrectionStore
from ldpt.store.manifest import MEMORY
from ldpt.store.model import Model
from ldpt.text.menu_keys import KeyStyle, take_expected_key, take_menu_key, with_menu_key
from ldpt.translation.requests import Answer, Origin, Request

MESSAGE_SCHEMA: dict[str, Any] = {
    "context": pl.String,
    "source": pl.String,
    "target": pl.String,
    "plural": pl.String,  # of a plural message: msgid_plural, and all its translated forms
    "forms": pl.List(pl.String),
}


class StoredMessage(NamedTuple):
    context: str | None
    source: str
    target: str
    plural: str | None
    forms: Sequence[str]
    is_own: bool  # whether it is from the model's seed, or a correction
    correction: int = 0  # its number among the model's corrections, if it is one


class MemoryMatch(NamedTuple):
    message: StoredMessage
    texts: tuple[str, ...]  # one, or the plural forms
    is_exact: bool  # the seed has this very message
    in_context: bool  # and in this very context


def memory_of(corpus: Corpus, options: CorpusOptions, scratch: Path) -> pl.DataFrame:
    """The translated messages of a corpus. Those with a word alignment are tokens, and no use."""
    rows = [
        (unit.context, unit.source, unit.target, unit.plural, list(unit.forms))
        for unit in UnitReader(corpus, options, scratch).all_units()
        if unit.source.strip() and not unit.links and ((unit.target or "").strip() or unit.forms)
    ]
    return pl.DataFrame(rows, MESSAGE_SCHEMA, orient="row")


def write_memory(job: Job, seeds: Seeds, read: Corpora, domain: str, model: Path) -> None:
    """Store the messages of a domain's seed in the folder of its model, if that seed is raw."""
    numbered = {number: seeds.corpora[number] for number in seeds.seeds.get(domain, ())}
    if messages := _raw_messages(job, read, numbered):
        pl.concat(messages).write_parquet(model / MEMORY)


def extend_memory(job: Job, old: Model, read: Corpora, added: list[Corpus], model: Path) -> None:
    """Store the old model's messages with those of `added`, which follow one corpus in `read`.

    The latest translation of a message wins. It leaves an older one only in another context, where
    both state theirs.
    """
    kept = (
        read_memory(old.file(MEMORY))
        if MEMORY in old.manifest.files
        else pl.DataFrame(schema=MESSAGE_SCHEMA)
    )
    for new in _raw_messages(job, read, dict(enumerate(added, 1))):
        new = new.unique(["context", "source", "plural"], keep="last", maintain_order=True)
        same = kept.with_row_index().join(new, ["source", "plural"], nulls_equal=True)
        outdated = same.filter((pl.col("context") == pl.col("context_right")).fill_null(True))
        kept = pl.concat([new, kept.remove(pl.row_index().is_in(outdated["index"].implode()))])
    if len(kept):
        kept.write_parquet(model / MEMORY)


def _raw_messages(job: Job, read: Corpora, corpora: dict[int, Corpus]) -> list[pl.DataFrame]:
    """The messages of those corpora, by their number in `read`, that are raw text."""
    return [
        memory_of(corpus, read.options, job.fresh_folder("memory"))
        for number, corpus in corpora.items()
        if read.preprocessing and read.preprocessing.masks and not read.originals[number].links
    ]


def read_memory(file: Path) -> pl.DataFrame:
    """The messages that a system stores."""
    return pl.read_parquet(file, columns=list(MESSAGE_SCHEMA), glob=False)


class TranslationMemory:
    """Finds stored messages: among the corrections, in the model's own memory, and in others."""

    def __init__(
        self,
        own: pl.DataFrame | None,
        others: Sequence[pl.DataFrame] = (),
        corrections: CorrectionStore | None = None,
    ) -> None:
        self._corrections = corrections
        frames = [pl.DataFrame(schema=MESSAGE_SCHEMA) if own is None else own, *others]
        marked = (frame.with_columns(is_own=k == 0) for k, frame in enumerate(frames))
        self._messages = pl.concat(marked).with_columns(key=_key(pl.col("source")))

    def candidates(self, requests: Sequence[Request]) -> list[list[StoredMessage]]:
        """For each request, the messages that may differ from it only in menu key and blanks."""
        keys = keys_of_messages([request.text for request in requests])
        found: defaultdict[str, list[StoredMessage]] = defaultdict(list)
        for *fields, key in self._messages.filter(pl.col("key").is_in(keys)).iter_rows():
            found[key].append(StoredMessage(*fields))
        learnt = self._corrections.messages(keys) if self._corrections else [[]] * len(keys)
        return [
            [*(StoredMessage(*c[:5], True, c.number) for c in own), *found[key]]
            for key, own in zip(keys, learnt, strict=True)
        ]


def corrected_lines(store: CorrectionStore | None, lines: Sequence[str]) -> list[Answer | None]:
    """The latest correction of each line, for a model that does not take messages apart."""
    if not (store and store.file.exists()):
        return [None] * len(lines)
    texts = [" ".join(tokens(line)) for line in lines]
    return [
        next(
            (
                Answer(Origin.CORRECTED, (c.target,), correction=c.number)
                for c in own
                if tokens(c.source) == tokens(text)
            ),
            None,
        )
        for text, own in zip(texts, store.messages(keys_of_messages(texts)), strict=True)
    ]


def keys_of_messages(texts: Sequence[str]) -> list[str]:
    """The texts without menu keys and outer blanks."""
    return pl.select(_key(pl.lit(pl.Series(texts, dtype=pl.String)))).to_series().to_list()


def best_match(candidates: Sequence[StoredMessage], request: Request) -> MemoryMatch | None:
    """The stored translation of a message: its latest correction, or the seed's, or the commonest.

    One with the message's context is preferred. A correction without a context holds in any.
    """
    text, context, plural = request.text, request.context, request.plural
    if plural:
        usable = [m for m in candidates if (m.source, m.plural) == (text, plural)]
    else:
        usable = [m for m in candidates if m.target.strip() and _fitted(m, request) is not None]
    if not usable:
        return None
    counts = Counter(m.target for m in usable)
    best = max(
        usable,
        key=lambda m: (
            m.is_own,
            bool(m.correction) and m.context in (context, None),
            m.context == context and context is not None,
            m.source == text,
            m.context == context,
            m.plural == plural,
            m.correction,
            counts[m.target],
        ),
    )
    is_exact = best.is_own and best.source == text
    texts = tuple(best.forms) if plural else (_fitted(best, request) or "",)
    return MemoryMatch(best, texts, is_exact, is_exact and best.context == context)


def _key(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r" ?[(（][_&~][A-Za-z0-9][)）]|[_&~]", "").str.strip_chars()


def _fitted(stored: StoredMessage, request: Request) -> str | None:
    """A stored translation with the request's outer blanks, and a menu key only if that has one.

    The result is None if the two differ in more, as `file_id` and `fileid` do.
    """
    text, target = request.text, stored.target.strip()
    if stored.source == text:
        return stored.target
    plain, wanted = take_menu_key(text, request.keys, request.syntax)
    own, had = take_menu_key(
        stored.source, KeyStyle(words=frozenset(plain.lower().split())), request.syntax
    )
    if own.strip() != plain.strip():
        return None
    if had and not (wanted and wanted.marker == had.marker):
        target, had = take_expected_key(target, had.marker)[0], None
    if wanted and not had:
        target = with_menu_key(target, wanted, request.syntax)
    return text[: len(text) - len(text.lstrip())] + target + text[len(text.rstrip()) :]
