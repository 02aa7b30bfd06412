"""Preprocessing whole corpora: each side is written again in scratch, line for line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

from ldpt.corpus.line_files import Block, CorpusLines, LineFile
from ldpt.runtime.jobs import Job
from ldpt.runtime.processes import in_processes
from ldpt.runtime.progress import log
from ldpt.text import casing
from ldpt.text.languages import parse_tag
from ldpt.text.menu_keys import without_menu_keys
from ldpt.text.preprocessing import Preprocessing, SideName, Style
from ldpt.text.preprocessor import Preprocessor
from ldpt.text.tokeniser import (
    NUMBER_MASK,
    Token,
    is_number,
    standard_spelling,
    tokenise,
)
from ldpt.text.typography import StyleCounts

_BLOCK_BYTES = 1 << 18  # a fraction of a second of tokenising
_SAMPLE_BLOCKS = 64  # of each corpus; its capitals and its style are known long before
_STYLE_BLOCKS = 8
_SEED_EVIDENCE = 3  # occurrences of a mark, from which the seed's way to set it wins
_BLANKS = re.compile(r"([ \t]+)")


def prepare(
    job: Job,
    corpora: Sequence[CorpusLines],
    preprocessing: Preprocessing,
    folder: Path,
    first_side: SideName = "source",
) -> tuple[list[CorpusLines], Preprocessing]:
    """The preprocessed corpora, and the record completed with what was learnt from them.

    A corpus with a word alignment is tokenised already: splitting it further would shift the
    alignment. `first_side` is the language of the source files, which differs for monolingual text.
    """
    sides: dict[str, SideName] = {"source": first_side, "target": "target"}
    corpora, counts = list(corpora), StyleCounts()
    if preprocessing.tokenise:
        corpora, counts = _tokenise(job, corpora, preprocessing, first_side, folder / "split")
    if preprocessing.case == "true" and preprocessing.capitals is None:
        capitals: dict[str, str] = {
            side: casing.learn_capitals(_sample(corpora, role)) for role, side in sides.items()
        }
        preprocessing = replace(preprocessing, capitals=capitals)
    if preprocessing.masks and preprocessing.style is None:
        forms = _usual_forms(corpora, preprocessing) if preprocessing.case == "lower" else {}
        preprocessing = replace(preprocessing, style=counts.style(Style(forms=forms)))
        for corpus in corpora:
            preprocessing = _in_variety_of(corpus, preprocessing)

    done = _rewritten(corpora, folder / "normalised")
    normalisers = {role: Preprocessor(preprocessing, side) for role, side in sides.items()}
    tasks = (
        (getattr(new, role).path, normalisers[role], block)
        for old, new in zip(corpora, done, strict=True)
        for role in sides
        if getattr(old, role)
        for block in getattr(old, role).blocks(_BLOCK_BYTES)
    )
    for output, text in job.map("Casing", _normalise, tasks):
        _append(output, text)
    return done, preprocessing


def in_style_of(seed: CorpusLines, preprocessing: Preprocessing | None) -> Preprocessing | None:
    """The record with the quotes and blanks of a raw seed, where these differ from the mix's."""
    if not (preprocessing and preprocessing.masks and seed.target and not seed.links):
        return preprocessing
    counts, language = StyleCounts(), Preprocessor(preprocessing, "target").language
    for block in islice(seed.target.blocks(_BLOCK_BYTES), _STYLE_BLOCKS):
        for line in block.text.decode().split("\n"):
            counts.count(line, tokenise(line, language).tokens)
    style = counts.style(preprocessing.style, _SEED_EVIDENCE)
    return _in_variety_of(seed, replace(preprocessing, style=style))


def _in_variety_of(corpus: CorpusLines, preprocessing: Preprocessing) -> Preprocessing:
    """Under `-t zh`, a corpus that states `zh_TW` says which script and region the model has."""
    stated = corpus.languages[1]
    tag, code = parse_tag(stated or ""), parse_tag(preprocessing.target or "")
    says_more = any(tag[1:]) and not any(code[1:])
    return replace(preprocessing, variety=stated) if says_more else preprocessing


def _tokenise(
    job: Job,
    corpora: list[CorpusLines],
    preprocessing: Preprocessing,
    first_side: SideName,
    folder: Path,
) -> tuple[list[CorpusLines], StyleCounts]:
    for corpus in corpora:
        if corpus.links:
            log.info("%s has links, so its tokens are taken as they are.", corpus.name)
    done, counts = _rewritten(corpora, folder), StyleCounts()
    tasks = (
        (number, corpus.links is not None, k < _STYLE_BLOCKS, *lines)
        for number, corpus in enumerate(corpora)
        for k, lines in enumerate(_parallel_blocks(corpus))
    )
    size = sum(file.path.stat().st_size for c in corpora for file in c.present().values())
    with in_processes(job, worthwhile=size > 16 * _BLOCK_BYTES) as workers:
        split = partial(_split, replace(preprocessing, style=None), first_side)
        for number, texts, found in workers.map("Tokenising", split, tasks):
            counts.add(found)
            for file, text in zip((done[number].source, done[number].target), texts, strict=True):
                if file:
                    _append(file.path, text)
    return done, counts


def _parallel_blocks(corpus: CorpusLines) -> Iterator[tuple[list[str], list[str]]]:
    """Source lines and their target lines. A side that ends early is refused later."""

    def lines(file: LineFile | None) -> Iterator[str]:
        for block in file.blocks(_BLOCK_BYTES) if file else ():
            yield from block.text.decode().split("\n")[:-1]

    targets = lines(corpus.target)
    for block in corpus.source.blocks(_BLOCK_BYTES // 2):
        sources = block.text.decode().split("\n")[:-1]
        yield sources, list(islice(targets, len(sources)))
    while rest := list(islice(targets, 1000)):
        yield [], rest


def _split(
    preprocessing: Preprocessing,
    first_side: SideName,
    task: tuple[int, bool, bool, list[str], list[str]],
) -> tuple[int, list[bytes], StyleCounts]:
    number, is_tokenised, learns_style, *texts = task
    sides = Preprocessor(preprocessing, first_side), Preprocessor(preprocessing, "target")
    counts, outputs = StyleCounts(), texts
    if preprocessing.masks:
        pairs = [
            _mask_tokenised(pair)
            if is_tokenised
            else _mask_raw(pair, sides, counts if learns_style else None)
            for pair in zip_longest(*texts, fillvalue="")
        ]
        outputs = [[pair[k] for pair in pairs[: len(texts[k])]] for k in (0, 1)]
    elif not is_tokenised:
        outputs = [list(map(side.split, lines)) for side, lines in zip(sides, texts, strict=True)]
    return number, ["".join(f"{line}\n" for line in lines).encode() for lines in outputs], counts


def _mask_raw(
    pair: tuple[str, ...], sides: Sequence[Preprocessor], counts: StyleCounts | None
) -> list[str]:
    texts = without_menu_keys(*pair)
    tokens = [tokenise(t, s.language, s.syntax).tokens for t, s in zip(texts, sides, strict=True)]
    if counts is not None:
        counts.count(texts[1], tokens[1])

    def word(text: str, token: Token) -> str:
        is_digits = token.word == NUMBER_MASK and not token.is_syntax
        return text[token.start : token.end] if is_digits else token.word

    words = [[word(text, t) for t in side] for text, side in zip(texts, tokens, strict=True)]
    return [" ".join(side) for side in _mask_numbers(words)]


def _mask_tokenised(pair: tuple[str, ...]) -> list[str]:
    words = [[standard_spelling(word) or word for word in _BLANKS.split(line)] for line in pair]
    return ["".join(side) for side in _mask_numbers(words)]


def _mask_numbers(sides: list[list[str]]) -> list[list[str]]:
    """Mask the numbers that both sides have, so that `January` can still become `1 月`.

    Text that has no translation has all its numbers masked.
    """
    numbers = [
        {k: "".join(str(int(c)) for c in w if c.isdecimal()) for k, w in _numbers(side)}
        for side in sides
    ]
    for side, own, other, others in zip(sides, numbers, numbers[::-1], sides[::-1], strict=True):
        spare = Counter(other.values())
        for k, digits in own.items():
            if spare[digits] or not any(others):
                side[k] = NUMBER_MASK
                spare[digits] -= 1
    return sides


def _numbers(words: list[str]) -> Iterable[tuple[int, str]]:
    return ((k, word) for k, word in enumerate(words) if not word.isalpha() and is_number(word))


def _usual_forms(corpora: Sequence[CorpusLines], preprocessing: Preprocessing) -> dict[str, str]:
    """The target's words with capitals, and the source's acronyms."""
    source, target = (
        casing.learn_usual_forms(_sample(corpora, side), Preprocessor(preprocessing, side).language)
        for side in ("source", "target")
    )
    acronyms = (form for form in source if form.isupper() and form.isalpha())
    return {"source": " ".join(acronyms), "target": " ".join(target)}


def _normalise(task: tuple[Path, Preprocessor, Block]) -> tuple[Path, bytes]:
    output, preprocessor, block = task
    return output, preprocessor.normalise(block.text.decode()).encode()


def _rewritten(corpora: Sequence[CorpusLines], folder: Path) -> list[CorpusLines]:
    """The corpora with new, empty files for their source and target text."""
    folder.mkdir()

    def emptied(file: LineFile, name: str) -> LineFile:
        (folder / name).touch()
        return replace(file, path=folder / name)

    return [
        replace(
            corpus,
            source=emptied(corpus.source, f"{k}.source"),
            target=corpus.target and emptied(corpus.target, f"{k}.target"),
        )
        for k, corpus in enumerate(corpora)
    ]


def _append(file: Path, text: bytes) -> None:
    with file.open("ab") as sink:
        sink.write(text)


def _sample(corpora: Sequence[CorpusLines], role: str) -> Iterator[str]:
    for corpus in corpora:
        if file := getattr(corpus, role):
            for block in islice(file.blocks(_BLOCK_BYTES), _SAMPLE_BLOCKS):
                yield block.text.decode()
