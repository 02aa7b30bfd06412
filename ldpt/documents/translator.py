"""A system with its memory and glossary: what `translate`, `Translator` and the command share."""

import io
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from ldpt.corpus.finding_files import corpus_files
from ldpt.corpus.options import Corpus, CorpusOptions, as_corpora
from ldpt.decode import settings, texts
from ldpt.decode.decoding import Decoding, OpenDecoder
from ldpt.decode.feature_vector import Features
from ldpt.decode.index.arrays import SystemIndex
from ldpt.decode.index.cache import whole_arrays
from ldpt.decode.n_best import in_parts
from ldpt.decode.switches import Switches
from ldpt.documents.file_sets import FileSet
from ldpt.documents.filling import FilledFile, fill, open_document
from ldpt.moses.ini import JOINT_TYPES
from ldpt.moses.weights import warn_if_degenerate
from ldpt.runtime.errors import InputError, SettingsError
from ldpt.runtime.files import Paths, StrPath, as_paths
from ldpt.runtime.progress import log
from ldpt.store.corrections import Correction
from ldpt.system.system import System
from ldpt.teacher.draft_files import Drafts, read_drafts
from ldpt.teacher.other_translators import OtherTranslators
from ldpt.text.preprocessing import RAW_VERSION, protecting
from ldpt.text.verbatim import fenced_spans
from ldpt.translation.confidence import ConfidenceModel
from ldpt.translation.corrected_phrases import CorrectedDecoder
from ldpt.translation.glossary_files import read_glossary
from ldpt.translation.learning import Learner, store_of
from ldpt.translation.memory import TranslationMemory, corrected_lines, memory_of, read_memory
from ldpt.translation.pipeline import TOO_LONG, Pipeline
from ldpt.translation.requests import Answer, Origin, Request
from ldpt.translation.token_lines import TokenLines
from ldpt.translation.vocabulary import SourceVocabulary

PART_WORDS = 200_000  # a longer input is translated in parts, and the tables are read for each
_BUILD_RAW = "Build the model with --raw, and do not translate with --no-raw or [xml-input]."


class TextTranslator:
    """Translates lines and files. The arguments are those of `ldpt.translate`."""

    def __init__(
        self,
        *,
        config: StrPath,
        stack: int,
        raw: bool | None,
        threads: int | None,
        glossary: Paths = (),
        tm: Corpus | Sequence[Corpus] = (),
        no_tm: bool = False,
        protect: str | Sequence[str] = (),
        n_best: int | None = None,
        distinct: bool = False,
        moses: StrPath | None = None,
        teacher: StrPath | None = None,
        no_teacher: bool = False,
        min_confidence: float | None = None,
        resident: bool = False,
    ) -> None:
        if n_best is not None:
            settings.check_range("--n-best", n_best, 1, settings.MAX_LIST)
            if min_confidence is not None:
                raise SettingsError("--min-confidence does not go with --n-best")
        elif distinct:
            raise SettingsError("--distinct needs --n-best")
        if resident and moses is not None:
            raise SettingsError(
                "--interactive cannot be used with --moses, which is started anew for each batch",
                "Leave out one of them.",
            )
        self._n_best, self._distinct, system = n_best, distinct, System.open(config)
        ini = system.ini
        warn_if_degenerate(ini)
        self._confidence = ConfidenceModel(ini, system.home, system.calibration)
        self._confidence.check(min_confidence)
        self._least = min_confidence
        record = protecting(
            texts.chosen_preprocessing(system.preprocessing, raw, ini.path), protect
        )
        options = CorpusOptions().following(system.preprocessing)
        self.languages = options.source or "", (record and record.variety) or options.target or ""
        memories = [] if isinstance(tm, list | tuple) and not tm else as_corpora(tm)
        self._inputs: list[StrPath] = [*system.files, *as_paths(glossary)]
        self._inputs += corpus_files(memories, options)
        with tempfile.TemporaryDirectory(prefix="ldpt-") as scratch:
            terms = [
                term
                for file in as_paths(glossary)
                for term in read_glossary(Path(file), options, Path(scratch))
            ]
            others = [memory_of(corpus, options, Path(scratch)) for corpus in memories]
        if moses and ini.of_type(*JOINT_TYPES) and (terms or (record and record.masks)):
            raise SettingsError(
                "with a joint model, Moses aborts at a glossary's term or a placeholder",
                "Leave out --moses, or give tokens with --no-raw and no glossary.",
            )
        decoding, index = Decoding.of(0, stack, moses, threads), None
        decoding.check(ini)  # before anything waits for input
        if resident:
            index = SystemIndex(features := Features(ini), whole_arrays(features, decoding.threads))
        decoder: OpenDecoder = partial(decoding.opened, ini, index=index)
        xml_input, corrections = Switches.of(ini).xml_input, None if n_best else store_of(system)
        if corrections and not moses:
            decoder = CorrectedDecoder(decoder, corrections)

        is_raw = bool(system.preprocessing and system.preprocessing.tokenise)
        self.system, self._takes_tokens = system, is_raw and not record
        self._corrections = None if self._takes_tokens else corrections
        needs_tables = n_best or moses or (is_raw and (xml_input.is_on or not record))
        self._others = OtherTranslators(
            system, decoder, decoding.threads, can_join=not needs_tables
        )
        self._teacher = self._others.teacher(teacher, no_teacher=no_teacher)

        self._messages: Pipeline | None = None
        if record and record.tokenise and not (n_best or xml_input.is_on):
            # A model of version 1 has no masks in its tables, so they pass through as unknown.
            current = replace(record, version=RAW_VERSION)
            stored = None if no_tm else system.memory
            memory = TranslationMemory(read_memory(stored) if stored else None, others, corrections)
            self._messages = Pipeline(
                decoder, current, terms, memory, SourceVocabulary(system.home), self._teacher
            )
        elif others:
            fix = "Leave out --n-best." if n_best else _BUILD_RAW
            raise SettingsError("--tm needs raw text in and readable text out", fix)
        takes_messages = self._messages and (
            (record and record.masks) or terms or others or protect or system.joining
        )
        self._token_lines = (
            None if takes_messages else TokenLines(decoder, xml_input, record, terms)
        )
        if resident:  # the first sentence would wait for the tokeniser and the compiled kernels
            self._answers(["ldpt. ldpt"], "", 1, None)

    def all_of(
        self, lines: Iterable[str], name: str, drafts: Drafts | None = None
    ) -> Iterator[str]:
        """Yield what `lines` does, and then say how long it took."""
        started, sizes = time.perf_counter(), list[int]()
        yield from self.lines(lines, name, sizes=sizes, drafts=drafts)
        done = f"{len(sizes):,} sentence{'s' * (len(sizes) != 1)} ({sum(sizes):,} words)"
        log.info(f"Translated {done} in {time.perf_counter() - started:.1f} s, with loading.")

    def lines(
        self,
        lines: Iterable[str],
        name: str,
        first: int = 1,
        sizes: list[int] | None = None,
        drafts: Drafts | None = None,
    ) -> Iterator[str]:
        """Yield the output in bounded memory. Messages call the first line `name`:`first`."""
        for part, start, own in _parts(lines, name, first, drafts):
            if self._token_lines and self._n_best:
                yield from self._token_lines.lists(part, name, start, self._n_best, self._distinct)
            else:
                answers = self._answers(part, name, start, own)
                answers = self._judged(answers, name) if self._least else answers
                yield from ("".join(answer.texts) for answer in answers)
            if sizes is not None:
                sizes += map(_words, part)

    def answers(
        self, lines: Iterable[str], name: str, first: int = 1, drafts: Drafts | None = None
    ) -> Iterator[Answer]:
        """Do as `lines` does, but yield each translation with its confidence and its making."""
        for part, start, own in _parts(lines, name, first, drafts):
            yield from self._judged(self._answers(part, name, start, own), name)

    def files(
        self,
        paths: Paths,
        output: StrPath | None,
        *,
        in_place: bool,
        redo_fuzzy: bool,
        force: bool,
    ) -> FilledFile:
        """Fill the untranslated messages of PO and XLIFF files, and of folders of them."""
        if self._messages is None:
            fix = "Leave out --n-best." if self._n_best else _BUILD_RAW
            raise SettingsError("a file needs raw text in and readable text out", fix)
        if in_place == (output is not None) or not as_paths(paths):
            fix = "Give catalogs as `fr.po -o new.po` or as `po/ --in-place`."
            raise SettingsError("FILE goes with either -o or --in-place", fix)
        files = FileSet(output, force, list(self._inputs))
        opener = partial(open_document, languages=self.languages, redo_fuzzy=redo_fuzzy)
        files.read(as_paths(paths), opener, self.languages[1])
        requests = [request for file in files.files for request in file.document.requests]
        answers = self._confidence.judged(self._messages.translate(requests), self._least)
        return fill(files, answers, self.languages[1])

    def learn(self, source: str, target: str, context: str | None) -> None:
        """Store a correction durably."""
        if self._takes_tokens:
            raise SettingsError("a model of raw text learns raw text", "Leave out raw=False.")
        correction = Correction(context, source, target)
        if cause := self._learner.refusal(correction):
            raise SettingsError(f"the pair cannot be learnt, as {cause}")
        self._learner.learn([correction])
        if cause := self._learner.fault(correction):
            log.warning("A pair was learnt, but %s.", cause)

    @cached_property
    def _learner(self) -> Learner:
        return Learner(self.system)

    def _judged(self, answers: list[Answer], name: str) -> list[Answer]:
        judged = self._confidence.judged(answers, self._least)
        if count := sum(old.texts != new.texts for old, new in zip(answers, judged, strict=True)):
            log.info("%s: %d left empty, as the confidence is below %s.", name, count, self._least)
        return judged

    def _answers(
        self, part: list[str], name: str, first: int, drafts: list[str] | None
    ) -> list[Answer]:
        joined = self._teacher if drafts is None else self._others.drafts
        own: Sequence[str | None] = drafts or [None] * len(part)
        if self._token_lines:
            known = corrected_lines(self._corrections, part)
            rest = ["" if answer else line for answer, line in zip(known, part, strict=True)]
            found = self._token_lines.translations(rest, name, first, own, joined)
            return [answer or other for answer, other in zip(known, found, strict=True)]
        assert self._messages is not None
        code = _fenced_lines(part) if name == texts.STDIN else set()
        prose = [k for k in range(len(part)) if k not in code]
        requests = [Request(part[k], draft=own[k]) for k in prose]
        done = [Answer(Origin.MACHINE, (line,)) for line in part]
        answers = self._messages.joined_by(joined).translate(requests)
        for k, answer in zip(prose, answers, strict=True):
            if answer.why_empty == TOO_LONG:
                cause = f"the line is past the limit of {settings.MAX_SENTENCE_WORDS:,} words"
                raise InputError(
                    name, first + k, cause, "Split it into sentences, one on each line."
                )
            if not answer.texts:
                log.warning("%s:%d: left empty, as %s.", name, first + k, answer.why_empty)
            done[k] = answer
        return done


def _parts(
    lines: Iterable[str], name: str, first: int, drafts: Drafts | None
) -> Iterator[tuple[list[str], int, list[str] | None]]:
    """The checked lines in parts of bounded size, each with its first number and its drafts."""
    checked = texts.checked_lines(lines, name, first)
    if name == texts.STDIN or isinstance(lines, io.IOBase):  # line ends are no part of these
        checked = (line.rstrip("\r\n") for line in checked)
    given = None
    if drafts is not None:  # nothing is translated before their number is known to be right
        given = iter(read_drafts(drafts, len(whole := list(checked)), name))
        checked = iter(whole)
    for part in in_parts(checked, PART_WORDS, _words):
        yield part, first, list(islice(given, len(part))) if given else None
        first += len(part)


def _fenced_lines(lines: list[str]) -> set[int]:
    """The lines of Markdown's fenced code, with their fences."""
    text = "\n".join(lines)
    spans = ((text.count("\n", 0, a), text.count("\n", a, b)) for a, b in fenced_spans(text))
    return {k for first, breaks in spans if breaks for k in range(first, first + breaks + 1)}


def _words(line: str) -> int:
    return len(line.split())
