"""A translation memory: messages that come back as a translator wrote them.

A raw model of `adapt` or `rewrite` stores its seed as one. Any corpus can serve as another.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.reading import Corpora
from ldpt.corpus.stored_units import UnitReader
from ldpt.domains.seeds import Seeds
from ldpt.moses.ini import TABLE_TYPES, Ini
from ldpt.moses.paths import search
from ldpt.runtime.jobs import Job
from ldpt.store.manifest import MANIFEST
from ldpt.store.model import Model
from ldpt.text.menu_keys import take_menu_key, with_menu_key, without_menu_key

MEMORY = "store/memory.parquet"
_SCHEMA: dict[str, Any] = {
    "key": pl.String,  # the source without its menu key and outer blanks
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
    is_own: bool  # whether it is from the model's seed


class MemoryMatch(NamedTuple):
    texts: tuple[str, ...]  # one, or the plural forms
    is_exact: bool  # the seed has this very message
    in_context: bool  # and in this very context


def memory_of(corpus: Corpus, options: CorpusOptions, scratch: Path) -> pl.DataFrame:
    """The translated messages of a corpus. Those with a word alignment are tokens, and no use."""
    rows = [
        (_key(unit.source), unit.context, unit.source, unit.target, unit.plural, list(unit.forms))
        for unit in UnitReader(corpus, options, scratch).all_units()
        if unit.source.strip() and not unit.links and ((unit.target or "").strip() or unit.forms)
    ]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def write_memory(job: Job, seeds: Seeds, read: Corpora, domain: str, model: Path) -> None:
    """Store the messages of a domain's seed in the folder of its model, if that seed is raw."""
    numbered = {number: seeds.corpora[number] for number in seeds.seeds.get(domain, ())}
    if messages := _raw_messages(job, read, numbered):
        pl.concat(messages).write_parquet(model / MEMORY)


def extend_memory(job: Job, old: Model, read: Corpora, added: list[Corpus], model: Path) -> None:
    """Store the old model's messages with those of `added`, which follow one corpus in `read`.

    A new translation of a message in the same context replaces the old.
    """
    messages = _raw_messages(job, read, dict(enumerate(added, 1)))
    if MEMORY in old.manifest.files:
        kept = pl.read_parquet(old.file(MEMORY), glob=False)
        for new in messages:
            kept = kept.join(
                new,
                ["source", "context", "plural"],
                "anti",
                nulls_equal=True,
                maintain_order="left",
            )
        messages.append(kept)
    if messages:
        pl.concat(messages).write_parquet(model / MEMORY)


def _raw_messages(job: Job, read: Corpora, corpora: dict[int, Corpus]) -> list[pl.DataFrame]:
    """The messages of those corpora, by their number in `read`, that are raw text."""
    return [
        memory_of(corpus, read.options, job.fresh_folder("memory"))
        for number, corpus in corpora.items()
        if read.preprocessing and read.preprocessing.masks and not read.originals[number].links
    ]


def stored_memory(ini: Ini) -> pl.DataFrame | None:
    """The memory of the model whose phrase table an ini names, so that a tuned ini has it too."""
    for feature in ini.of_type(*TABLE_TYPES):
        for table in search(ini.path, feature.options.get("path", ""))[:1]:
            if (table.parent / MANIFEST).is_file():
                model = Model(table.parent)
                if MEMORY in model.manifest.files:
                    return pl.read_parquet(model.file(MEMORY), glob=False)
    return None


class TranslationMemory:
    """Finds stored messages: in the model's own memory first, and then in the others in turn."""

    def __init__(self, own: pl.DataFrame | None, others: Sequence[pl.DataFrame] = ()) -> None:
        frames = [pl.DataFrame(schema=_SCHEMA) if own is None else own, *others]
        marked = (frame.with_columns(is_own=k == 0) for k, frame in enumerate(frames))
        self._messages = pl.concat(marked)

    def candidates(self, texts: Iterable[str]) -> list[list[StoredMessage]]:
        """For each text, the messages that differ from it at most in menu key and outer blanks."""
        if self._messages.is_empty():
            return [[] for _ in texts]
        keys = pl.Series(list(map(_key, texts)), dtype=pl.String)
        found: defaultdict[str, list[StoredMessage]] = defaultdict(list)
        for key, *fields in self._messages.filter(pl.col("key").is_in(keys.implode())).iter_rows():
            found[key].append(StoredMessage(*fields))
        return [found[key] for key in keys]


def best_match(
    candidates: Sequence[StoredMessage], text: str, context: str | None, plural: str | None = None
) -> MemoryMatch | None:
    """The stored translation of a message: the seed's, in its context, and else the commonest."""
    usable = [m for m in candidates if (m.plural == plural if plural else m.target.strip())]
    if plural:
        usable = [m for m in usable if m.source == text]
    if not usable:
        return None
    counts = Counter(m.target for m in usable)
    best = max(
        usable,
        key=lambda m: (
            m.is_own,
            m.context == context and context is not None,
            m.source == text,
            m.context == context,
            m.plural == plural,
            counts[m.target],
        ),
    )
    is_exact = best.is_own and best.source == text
    texts = tuple(best.forms) if plural else (_fitted(best, text),)
    return MemoryMatch(texts, is_exact, is_exact and best.context == context)


def _key(text: str) -> str:
    return without_menu_key(text).strip()


def _fitted(stored: StoredMessage, text: str) -> str:
    """A stored translation with this text's outer blanks, and a menu key only if it has one."""
    if stored.source == text:
        return stored.target
    wanted, had = take_menu_key(text)[1], take_menu_key(stored.source)[1]
    target = stored.target.strip()
    if had and not (wanted and wanted.marker == had.marker):
        target, had = take_menu_key(target, had.marker, expected=True)[0], None
    if wanted and not had:
        target = with_menu_key(target, wanted)
    return text[: len(text) - len(text.lstrip())] + target + text[len(text.rstrip()) :]
