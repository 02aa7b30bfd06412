"""`ldpt tune`: the weights of a moses.ini, fitted to BLEU on a dev set."""

from pathlib import Path
from typing import Unpack

from ldpt.corpus.options import Corpus, CorpusOptions, Reading
from ldpt.corpus.reading import corpus_files
from ldpt.decode import settings
from ldpt.moses.ini import Ini
from ldpt.moses.system import system_files
from ldpt.runtime.files import StrPath
from ldpt.runtime.outputs import output_file
from ldpt.runtime.progress import log
from ldpt.store.manifest import accept_edit
from ldpt.store.training_text import manifests_of
from ldpt.text.compatibility import check_languages
from ldpt.tuning.decoding import Decoding
from ldpt.tuning.dev_set import read_pairs
from ldpt.tuning.rounds import tune_weights

_HOPELESS = 1.0  # a dev BLEU that is more likely a mistake than a result


def tune(
    dev: Corpus,
    *,
    config: StrPath,
    output: StrPath,
    rounds: int = settings.ROUNDS,
    stack: int = settings.STACK,
    moses: StrPath | None = None,
    random_seed: int = 0,
    force: bool = False,
    threads: int | None = None,
    **reading: Unpack[Reading],
) -> Path:
    """Write `config` again as `output`, with the weights that translate `dev` best.

    With `moses`, that program decodes, so the system may have any features and binary models.
    Another `random_seed` gives another tuning run.
    """
    decoding, ini = Decoding.of(rounds, stack, moses, threads), Ini.read(config)
    decoding.check(ini)
    options = CorpusOptions(**reading).following(ini.preprocessing)
    for manifest in manifests_of(ini).values():
        given = options.source, options.target
        check_languages(ini.path, manifest.languages, "the command", given)
    settings.check_range("--random-seed", random_seed, 0, 2**32)
    inputs = [*system_files(ini), *corpus_files([dev], options)]
    with output_file(output, force=force, inputs=inputs) as draft:
        result = ini.with_absolute_paths(Path(output).resolve().parent)
        sources, references = read_pairs(dev, options, ini, decoding.threads)
        with decoding.translator(ini, sources) as decoder:
            tuned = tune_weights(ini, decoder, references, rounds, random_seed)
        draft.write_bytes(result.with_weights(tuned.weights).text.encode())
    accept_edit(Path(output))
    log.info("Wrote %s. Dev BLEU: %.2f -> %.2f", output, tuned.history[0], tuned.bleu)
    if tuned.bleu < _HOPELESS:
        log.warning(
            "The translations have almost nothing in common with the references. Check that -s and "
            "-t are not swapped, and that the dev set is tokenised as the model's corpus was."
        )
    return Path(output)
