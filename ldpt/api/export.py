"""`ldpt export`: a model as files for Moses, for neural toolkits, or for a translator."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import tee
from pathlib import Path

from ldpt import __version__
from ldpt.analysis import queries
from ldpt.analysis.queries import ModelLike
from ldpt.corpus.formats import format_by_name, format_by_start
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.stored_units import UnitReader
from ldpt.documents.filling import open_document
from ldpt.exporters import moses_files, neural_toolkits
from ldpt.exporters.glossary import write_glossary
from ldpt.exporters.teacher_pairs import teacher_pairs
from ldpt.moses.folders import EXPORT_RECORD, INI_FILE
from ldpt.runtime.errors import InputError, SettingsError, check_choice
from ldpt.runtime.files import StrPath
from ldpt.runtime.jobs import Job, start_job
from ldpt.runtime.lines import read_blocks
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log
from ldpt.runtime.resources import Resources
from ldpt.store.model import Model
from ldpt.system.system import System
from ldpt.tables.settings import Keep
from ldpt.tables.text.pruning import Pruning
from ldpt.text.preprocessing import Preprocessing
from ldpt.translation.requests import Request, completed
from ldpt.translation.vocabulary import SourceVocabulary
from ldpt.tuning.pruned_model import PruningTest, bytes_of, size_line

# The formats that are one file each. A writer returns the number of entries.
_WRITERS: dict[str, tuple[str, Callable[[Model, Path], int]]] = {
    "weights": ("weights.txt", neural_toolkits.write_weights),
    "marian": ("lexicon.marian", neural_toolkits.write_marian_lexicon),
    "sockeye": ("lexicon.sockeye", neural_toolkits.write_sockeye_lexicon),
    "glossary": ("glossary.csv", write_glossary),
}


def export(
    model: ModelLike,
    *,
    output: StrPath,
    format: str | Sequence[str] = "moses",
    filter: StrPath | None = None,
    keep: str | int | None = None,
    dev: Corpus | None = None,
    top: int | None = None,
    min_probability: float | None = None,
    raw: bool | None = None,
    no_teacher: bool = False,
    force: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp_dir: StrPath | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write a model's files into the folder `output`, and return its path.

    For Moses that is all that the model, or a tuned ini of it, needs. Its paths are relative.

    Args:
        format: One or more of "moses", "weights", "marian", "sockeye" and "glossary".
        filter: Source lines, or a PO or XLIFF file. Only the entries that it can use are written.
        keep: The entries worth most to the domain: a share such as "10%", or a number.
        dev: Held-out pairs, whose BLEU before and after pruning is logged and recorded.
        top: The most translations of a source phrase to keep, by p(e|f).
        min_probability: The least p(e|f) to keep.
        raw: False if `filter` is tokenised although the model was made from raw text.
        no_teacher: Leave out the pairs that a model's teacher would add for `filter`.
    """
    formats = list(dict.fromkeys([format] if isinstance(format, str) else format))
    for name in formats:
        check_choice("--format", name, ("moses", *_WRITERS))
    pruning, opened = Pruning(top, min_probability, keep=Keep.of(keep)), queries.opened(model)
    prunes = pruning != Pruning()
    if (prunes or filter) and "moses" not in formats:
        raise SettingsError(
            "--filter, --keep, --top and --min-probability apply only to --format moses"
        )
    if dev is not None and not prunes:
        raise SettingsError("--dev measures what pruning costs", "Add --keep, or leave --dev out.")
    if prunes:
        moses_files.check_prunable(opened)
    resources = Resources.of(threads, memory, tmp_dir, scheduler)
    inputs = [opened.path / "store", *([] if filter is None else [filter])]
    config = Path(model) if Path(model).is_file() else opened.path / INI_FILE
    system = None
    with suppress(*[InputError] * ("moses" not in formats or not config.exists())):
        system = System.open(config)
        inputs += system.files
    preprocessing = system.preprocessing if system else opened.manifest.preprocessing
    comparison = (
        None
        if dev is None
        else PruningTest.of(dev, system or System.open(config), resources.threads)
    )
    inputs += comparison.files if comparison else []

    with (
        output_folder(output, marker=EXPORT_RECORD, force=force, inputs=inputs) as draft,
        start_job(output, resources) as job,
    ):
        entries, taught = {}, None
        for file, write in (_WRITERS[name] for name in formats if name in _WRITERS):
            entries[file] = write(opened, draft / file)
        if filter is not None:
            of_text = None if raw is False else preprocessing
            known = of_text.protect if of_text else (), SourceVocabulary(opened.path)
            texts = _source_texts(job, Path(filter), of_text)
            messages: Iterator[Request] = (completed(request, *known) for request in texts)
            if system and system.joining and not (no_teacher or (preprocessing and not of_text)):
                messages, again = tee(messages)
                taught = teacher_pairs(system, again, resources.threads)
            sources = moses_files.store_phrases(job, filter, messages, of_text)
            pruning = replace(pruning, sources=sources)
        if "moses" in formats:
            entries |= moses_files.write_tables(job, opened, pruning, draft)
            moses_files.write_other_files(job, opened, system, draft, taught)
        tables = opened.manifest.tables
        sizes = pruning.keep and {
            "keep": str(pruning.keep),
            "entries": [tables[0].entries, entries[tables[0].file]],
            "bytes": [bytes_of(own, (t.file for t in tables)) for own in (opened.path, draft)],
        }
        scores = comparison and comparison.scores(System.open(draft))
        record = {
            "model": str(opened.path),
            "filter": filter and str(filter),
            "top": top,
            "min_probability": min_probability,
            "pruning": sizes,
            "dev": scores,
            "entries": entries,
            "preprocessing": preprocessing and preprocessing.as_json(),
            "confidence": system and system.calibration,
            "ldpt_version": __version__,
        }
        (draft / EXPORT_RECORD).write_text(json.dumps(record, indent=2) + "\n")

    written = [f"{file} ({count:,} entries)" for file, count in entries.items()]
    log.info("Wrote %s: %s.", output, ", ".join(written) or "the word tables")
    if sizes:
        log.info("%s%s", size_line(sizes), "" if scores else " --dev gives the cost in BLEU.")
    if comparison and scores:
        bleu = (scores[name]["bleu"] for name in ("whole", "pruned"))
        log.info("BLEU on %s: %.2f -> %.2f", comparison.text.description, *bleu)
    if system and "moses" in formats:
        log.info("Start Moses in that folder, or run `ldpt ini` on it for absolute paths.")
    return Path(output)


def _source_texts(job: Job, file: Path, record: Preprocessing | None) -> Iterator[Request]:
    """The messages of a PO or XLIFF file, with their plurals, or the lines of any other."""
    form = file.is_file() and (format_by_start(file) or format_by_name(file))
    if not (form and form.name in ("po", "xliff")):
        for _, block in read_blocks(file):
            yield from map(Request, block.decode().split("\n")[:-1])
        return
    options = CorpusOptions().following(record)
    reader = UnitReader(file, options, job.fresh_folder("filter"), source_only=True)
    yield from (Request(unit.source) for unit in reader.all_units())
    if record and record.tokenise:  # what `translate` would fill, with its inline codes
        yield from open_document(
            file, (record.source or "", record.variety or record.target or "")
        ).requests
