"""`ldpt tune`: the weights of a moses.ini, fitted to BLEU on a dev set."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from ldpt.corpus.options import Corpus, CorpusOptions, Reading
from ldpt.corpus.reading import corpus_files
from ldpt.decode import settings
from ldpt.decode.decoding import Decoding
from ldpt.exporters.moses2 import follow_edit
from ldpt.moses.folders import INI_FILE, is_self_contained
from ldpt.runtime.errors import InputError, SettingsError
from ldpt.runtime.files import StrPath, atomic_file
from ldpt.runtime.outputs import output_file
from ldpt.runtime.progress import log
from ldpt.store.manifest import accept_edit
from ldpt.system.system import JOINING, System
from ldpt.teacher.draft_files import Drafts, files_of
from ldpt.teacher.joining import Joining
from ldpt.text.compatibility import check_languages
from ldpt.translation.confidence import ConfidenceModel
from ldpt.tuning.dev_set import HeldOutText
from ldpt.tuning.joining.joiner import Joiner, summary_lines
from ldpt.tuning.rounds import tune_weights

_HOPELESS = 1.0  # a dev BLEU that is more likely a mistake than a result


def tune(
    dev: Corpus,
    *,
    config: StrPath,
    output: StrPath | None = None,
    rounds: int = settings.ROUNDS,
    stack: int = settings.STACK,
    moses: StrPath | None = None,
    random_seed: int = 0,
    teacher: StrPath | None = None,
    dev_drafts: Drafts | None = None,
    force: bool = False,
    threads: int | None = None,
    **reading: Unpack[Reading],
) -> Path:
    """Find the weights that translate `dev` best, and return the ini that has them.

    They are saved in the model, which keeps its former ini as moses.previous.ini. With `output`,
    that file is written instead.

    With `moses`, that program decodes, so the system may have any features and binary models.
    Another `random_seed` gives another tuning run. `teacher` and `dev_drafts` are as for `adapt`.
    """
    decoding, system = Decoding.of(rounds, stack, moses, threads), System.open(config)
    decoding.check(ini := system.ini)
    options = CorpusOptions(**reading).following(system.preprocessing)
    own = system.languages
    check_languages(ini.path, own, "the command", (options.source, options.target))
    options = replace(options, source=options.source or own[0], target=options.target or own[1])
    settings.check_range("--random-seed", random_seed, 0, 2**32)
    if output is None and not is_self_contained(ini.path.parent):
        raise SettingsError(f"{ini.path} is not in a model, so it stays as it is", "Add -o FILE.")
    target, former = (
        (ini.path, ini.path.with_suffix(".previous.ini")) if output is None else (output, None)
    )
    if (teacher or dev_drafts is not None) and (output or moses or not system.home):
        cause = "--teacher and --dev-drafts are saved in a model, for our own decoder"
        raise SettingsError(cause, "Give a folder that ldpt wrote, without -o or --moses.")
    joiner = Joiner.of(teacher, dev_drafts, [dev], options, decoding.threads)
    inputs = [*system.files[output is None :], *corpus_files([dev], options), *files_of(dev_drafts)]
    with output_file(target, force=force or output is None, inputs=inputs) as draft:
        result = ini if former else ini.with_absolute_paths(Path(target).resolve().parent)
        text = HeldOutText.read(dev, options, system, decoding.threads)
        with decoding.opened(ini, text.sources) as decoder:
            tuned = tune_weights(ini, decoder, text.references, rounds, random_seed)
            rows = range(len(text.sources) if former else 0)
            translations = decoder.translations(tuned.weights, rows) if rows else []
        if joiner:
            _join(joiner, system.with_weights(tuned.weights), text)
        draft.write_bytes(result.with_weights(tuned.weights).text.encode())
        if former:
            with atomic_file(former) as copy:
                copy.write_bytes(ini.text.encode())
    if former:
        tuning = {"text": text.description, "scores": {"tuned": text.scores(translations)}}
        confidence = ConfidenceModel(ini, system.home).calibrated(
            text.sources, translations, text.references
        )
        accept_edit(ini.path, former, tuning=tuning | {"confidence": confidence})
        log.info("The former weights are in %s.", former)
    elif system.home and Path(target).resolve() != system.home / INI_FILE:
        log.info("%s keeps its weights. Use %s in its place, or leave out -o.", system.home, target)
    accept_edit(Path(target))
    follow_edit(Path(target))
    log.info("Wrote %s. Dev BLEU: %.2f -> %.2f", target, tuned.history[0], tuned.bleu)
    if tuned.bleu < _HOPELESS:
        log.warning(
            "The translations have almost nothing in common with the references. Check that -s and "
            "-t are not swapped, and that the dev set is tokenised as the model's corpus was."
        )
    return Path(target)


def _join(joiner: Joiner, system: System, text: HeldOutText) -> None:
    """Choose the ways for what the user named. The model keeps any other."""
    assert system.home is not None
    former = None
    with suppress(InputError):  # a damaged file is replaced
        former = Joining.read(system.joining) if system.joining else None
    joining, summary = joiner.fitted(system.ini, system.home, system.preprocessing, text, former)
    joining.write(system.home)
    accept_edit(system.home / JOINING, is_new=True, joining=summary)
    log.info("%s", "\n".join(summary_lines(summary)))
