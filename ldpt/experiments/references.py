"""The texts that `ldpt evaluate` scores. A reference is plain lines, or the targets of a corpus."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from ldpt.corpus.formats import NOT_READ, format_by_name, format_by_start, plain_name
from ldpt.corpus.options import CorpusOptions
from ldpt.corpus.problems import stop_at_error
from ldpt.corpus.to_line_files import unpack
from ldpt.experiments.scoring import ScoredText
from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath
from ldpt.runtime.lines import read_lines
from ldpt.runtime.progress import log

Text = StrPath | Sequence[str]  # a file or corpus, or its lines


def named(given: Text | Mapping[str, Text], name: str) -> list[tuple[str, Text]]:
    """One text or several, each with its name. `name` is that of a lone list of lines."""
    if isinstance(given, Mapping):
        return list(given.items())
    return [(os.fspath(given) if isinstance(given, str | os.PathLike) else name, given)]


def matched_texts(
    references: Sequence[tuple[str, Text]],
    systems: Sequence[tuple[str, Text]],
    options: CorpusOptions,
) -> tuple[list[ScoredText], list[ScoredText]]:
    """Read the references and the translations, so that line N of each is the same sentence."""
    name, first = references[0]
    if path := _corpus_path(first, options):
        corpus = _Units.read(name, path, options)
        if untranslated := sum(map(bool, corpus.sources)) - sum(corpus.is_pair):
            log.info(
                "%s: %s sentences without a translation are not scored.", name, f"{untranslated:,}"
            )
        own = ScoredText(name, list(compress(corpus.targets, corpus.is_pair)))
        others = [corpus.matched(*text, options) for text in references[1:]]
        return [own, *others], [corpus.matched(*text, options, drafts=True) for text in systems]
    for name, text in (*references[1:], *systems):
        if isinstance(text, str | os.PathLike) and _is_translators_file(Path(text)):
            raise InputError(
                name,
                None,
                f"this is a corpus, but {references[0][0]} has no source sentences to match it by",
                "Give a corpus as the first reference, or this one as plain lines.",
            )
    return [_lines(*text) for text in references], [_lines(*text) for text in systems]


@dataclass(frozen=True, slots=True)
class _Units:
    """The two sides of each unit of a corpus. The target of a unit that is left out is empty."""

    name: str
    sources: list[str]
    targets: list[str]

    @classmethod
    def read(
        cls, name: str, path: StrPath, options: CorpusOptions, drafts: bool = False
    ) -> "_Units":
        with tempfile.TemporaryDirectory(prefix="ldpt-") as scratch:
            lines, problems = unpack(path, 0, options, Path(scratch), keeps_drafts=drafts)
            stop_at_error(problems)
            files = filter(None, (lines.source, lines.target))
            sources, targets = ([text.strip() for text in read_lines(f.path)] for f in files)
        if len(sources) != len(targets):
            cause = f"its source has {len(sources):,} lines, but its target {len(targets):,}"
            raise InputError(name, None, cause, "Line N of each must belong to the same pair.")
        return cls(name, sources, targets)

    @property
    def is_pair(self) -> list[bool]:
        return [bool(s and t) for s, t in zip(self.sources, self.targets, strict=True)]

    def matched(
        self, name: str, text: Text, options: CorpusOptions, drafts: bool = False
    ) -> ScoredText:
        """What `text` has for each pair of this corpus.

        Another corpus is matched by its source sentences. Plain lines may be one for each pair,
        for each source sentence, or for each unit. With `drafts` the text is a system's, so its
        unconfirmed translations count, and so do the messages that it left empty.
        """
        if path := _corpus_path(text, options):
            return self._by_source(_Units.read(name, path, options, drafts), drafts)
        given, is_pair = _lines(name, text), self.is_pair
        for scored in (is_pair, list(compress(is_pair, self.sources))):
            if len(given.lines) == len(scored):
                return ScoredText(name, list(compress(given.lines, scored)))
        return given

    def _by_source(self, other: "_Units", drafts: bool) -> ScoredText:
        ours, theirs, lines = self._by_sentence(), other._by_sentence(), dict[int, str]()
        for source, units in ours.items():
            found = [other.targets[k] for k in theirs.get(source, ())]
            wanted = [k for k in units if self.targets[k]]
            if len(found) == len(units):  # as in two copies of a catalog, with several contexts
                lines |= dict(zip(units, found, strict=True))
            elif found := list(filter(None, found)) or found:  # in turn, and then the last
                lines |= {k: found[min(turn, len(found) - 1)] for turn, k in enumerate(wanted)}
        scored = list(compress(range(len(self.sources)), self.is_pair))
        if missing := [k for k in scored if k not in lines or not (drafts or lines[k])]:
            raise InputError(
                other.name,
                None,
                f"it has no translation of {len(missing):,} sentences of {self.name}, "
                f"such as {self.sources[missing[0]][:60]!r}",
                "Give a file with the same messages. In a reference, drafts do not count.",
            )
        if empty := sum(not lines[k] for k in scored):
            log.info("%s: %s sentences are scored as left empty.", other.name, f"{empty:,}")
        return ScoredText(other.name, [lines[k] for k in scored])

    def _by_sentence(self) -> dict[str, list[int]]:
        units: dict[str, list[int]] = {}
        for number, source in enumerate(self.sources):
            units.setdefault(source, []).append(number)
        return units


def _lines(name: str, text: Text) -> ScoredText:
    return ScoredText(name, read_lines(text) if isinstance(text, str | os.PathLike) else list(text))


def _corpus_path(text: Text, options: CorpusOptions) -> Path | None:
    """The path of a corpus (a folder, a stem or a file in such a format); None for plain lines."""
    if not isinstance(text, str | os.PathLike):
        return None
    path = Path(text)
    if not path.is_file():
        is_stem = not path.exists() and options.source and options.target
        return path if is_stem or path.is_dir() else None
    is_corpus = format_by_name(path) or format_by_start(path) or plain_name(path).suffix in NOT_READ
    return path if is_corpus else None


def _is_translators_file(path: Path) -> bool:
    """Whether this is a catalog or a translation memory, which no one means as plain lines."""
    form = path.is_file() and (format_by_start(path) or format_by_name(path))
    return bool(form and form.holds_messages and plain_name(path).suffix != ".xml")
