"""Reading the inputs of `select`, whose sample and dev set may be in either language alone."""

import os
from dataclasses import replace
from pathlib import Path

from ldpt.corpus.formats import plain_name
from ldpt.corpus.monolingual import MonolingualText, with_monolingual
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.quick_checks import quick_checks
from ldpt.corpus.reading import Corpora, read_corpora
from ldpt.domains.seeds import Seeds
from ldpt.runtime.files import find_file
from ldpt.runtime.jobs import Job
from ldpt.runtime.progress import log


def own_file(sample: Corpus | None, options: CorpusOptions) -> Corpus | None:
    """The file of a stem that has only its target side, and any other sample as it is."""
    if not isinstance(sample, str | os.PathLike) or find_file(sample):
        return sample
    source, target = (find_file(f"{sample}.{code}") for code in (options.source, options.target))
    return target if target and not source else sample


def read_inputs(job: Job, seeds: Seeds) -> tuple[Corpora, Seeds]:
    """The inputs, without word alignment, and their numbers.

    An untranslated --in-domain or --dev is read as source text. If it proves to be in the target
    language, it is read again as such, and gets a new number.
    """
    samples = [*seeds.seeds.get("", ()), *seeds.devs.values()]
    read = read_corpora(job, seeds.corpora, seeds.options, links=False, source_only=samples)
    moved = [k for k in samples if not read.translated[k] and _is_target_text(read, k)]
    texts = [text for _, text in seeds.texts]
    numbers = {k: new for new, k in enumerate(moved, len(seeds.corpora) + len(texts))}
    for k in moved:
        log.info("%s is in the target language.", read.names[k])
        texts.append(MonolingualText(read.originals[k].source.path, "target", read.names[k]))
    read = with_monolingual(job, read, texts)
    seeds = replace(
        seeds,
        seeds={name: _only(numbers.get(k, k)) for name, (k,) in seeds.seeds.items()},
        devs={name: numbers.get(k, k) for name, k in seeds.devs.items()},
    )
    return seeds.checked(job, read), seeds


def _only(number: int) -> range:
    return range(number, number + 1)


def _is_target_text(read: Corpora, number: int) -> bool:
    """Whether the file's name ends in the target's code, or its words are those of that side."""
    ending = plain_name(Path(read.originals[number].source.name)).suffix[1:]
    if ending == (read.options.target or "?").lower():
        return True
    return any(found.kind == "swapped" for found in quick_checks(read, mix=[0], seeds=[number]))
