"""Text in one language, added to a bitext as rows whose other side is empty."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ldpt.bitext import Bitext, Side, word_order
from ldpt.corpus.finding_files import refuse_pipe
from ldpt.corpus.formats import format_by_name, format_by_start
from ldpt.corpus.line_files import CorpusLines, LineFile
from ldpt.corpus.options import CorpusOptions
from ldpt.corpus.problems import stop_at_error
from ldpt.corpus.reading import Corpora, read_text
from ldpt.corpus.to_line_files import unpack
from ldpt.corpus.word_ids import offsets_of
from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath, checksum, find_file
from ldpt.runtime.jobs import Job
from ldpt.text.preprocessing import SideName

SIDES: tuple[SideName, SideName] = ("source", "target")
_COPIED_TOKENS = 1 << 22


@dataclass(frozen=True, slots=True)
class MonolingualText:
    """A file of one sentence a line, or a bilingual file of which only one side is taken."""

    path: Path
    side: SideName
    name: str  # for messages

    @classmethod
    def find(cls, given: StrPath, side: SideName, options: CorpusOptions) -> "MonolingualText":
        """`given` is the file, or a stem to which the language of that side is added."""
        language = getattr(options, side)
        path = find_file(given) or (language and find_file(f"{given}.{language}"))
        if not path:
            fix = f"Give a file of {side} text, with one sentence a line."
            raise InputError(given, None, "there is no such file", fix)
        refuse_pipe(path)
        return cls(path, side, str(path))


def with_monolingual(
    job: Job, read: Corpora, texts: Sequence[MonolingualText], stage: str = "monolingual"
) -> Corpora:
    """The corpora, followed by one more for each text. It is preprocessed as they were."""
    if not texts:
        return read
    options, added = read.options.following(read.preprocessing), []
    for number, text in enumerate(texts):
        lines = lines_of_text(text, options, job.fresh_folder(f"{stage}-lines-{number}"))
        sentences = read_text(job, [lines], options, text.side, f"{stage}-text-{number}")
        added.append((text.side, sentences))
        name, filled = text.name, np.count_nonzero(np.diff(sentences.offsets))
        record = {
            "name": name,
            "lines": len(sentences),
            "pairs": int(filled),
            "files": [{"path": str(text.path.resolve()), "sha256": checksum(text.path)}],
        }
        original = CorpusLines(name, lines, lines if text.side == "target" else None, None)
        read = replace(read, inputs=[*read.inputs, record], originals=[*read.originals, original])
    job.stage(stage, lambda folder: _append(read.bitext, added, Bitext(folder)))
    return replace(read, bitext=Bitext(job.folder / stage))


def lines_of_text(text: MonolingualText, options: CorpusOptions, scratch: Path) -> LineFile:
    """The sentences, one a line. In plain text, a tab is no more than a blank."""
    if not (format_by_start(text.path) or format_by_name(text.path)):
        return LineFile(text.path, text.name)
    lines, problems = unpack(text.path, 0, options, scratch, source_only=True)
    stop_at_error(problems)
    return (text.side == "target" and lines.target) or lines.source


def _append(bitext: Bitext, added: list[tuple[SideName, Side]], output: Bitext) -> None:
    for name in SIDES:
        parts = [text if side == name else len(text) for side, text in added]
        _concatenate([getattr(bitext, name), *parts], getattr(output, name))
    points, offsets = "links.points", "links.offsets"
    shutil.copyfile(bitext.folder / points, output.folder / points)
    rows = sum(len(text) for _, text in added)
    np.pad(bitext.alignment_offsets, (0, rows), "edge").tofile(output.folder / offsets)


def _concatenate(parts: Sequence[Side | int], output: Side) -> None:
    """Write the sides in a row under one vocabulary. A number stands for so many empty rows."""
    sides = [part for part in parts if isinstance(part, Side)]
    words = sorted({word for side in sides for word in side.words()}, key=word_order)
    ids = {word: number for number, word in enumerate(words)}
    output.stem.with_suffix(".words").write_bytes("".join(f"{word}\n" for word in words).encode())
    with output.stem.with_suffix(".tokens").open("wb") as sink:
        for side in sides:
            new_ids, tokens = np.array([ids[word] for word in side.words()], np.int32), side.tokens
            for start in range(0, len(tokens), _COPIED_TOKENS):
                sink.write(new_ids[tokens[start : start + _COPIED_TOKENS]].data)
    lengths = [np.diff(p.offsets) if isinstance(p, Side) else np.zeros(p, np.int64) for p in parts]
    offsets_of(np.concatenate(lengths)).tofile(output.stem.with_suffix(".offsets"))
