"""What `ldpt learn` gains and costs, and how well the confidence sorts drafts.

A corpus is a PO file, or the stem of two files of tokens. Each command works on a copy of the
folder MODEL, in $TMPDIR, and with one thread. Times are CPU times, but for that of learning.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path

import click
import numpy as np
import polib
from sacrebleu import BLEU, CHRF

import ldpt
from ldpt.runtime.inventory import CORRECTIONS
from ldpt.runtime.lines import read_lines

Pairs = list[tuple[str, str]]
STACK = 50  # for BLEU and chrF. Times are taken with the default
_LEARNER = """import json, sys, ldpt
translator = ldpt.Translator(sys.argv[1], threads=1)
for k, pair in enumerate(json.load(open(sys.argv[2]))):
    translator.learn(*pair)
    print(k, flush=True)
"""


@click.group(help=__doc__, chain=True)
@click.argument("model", type=click.Path(exists=True, file_okay=False))
@click.pass_context
def main(context: click.Context, model: str) -> None:
    os.environ["XDG_CACHE_HOME"] = scratch = context.with_resource(tempfile.TemporaryDirectory())
    context.obj = shutil.copytree(model, Path(scratch, "model"))
    ldpt.ini(context.obj)


def _fresh(model: Path, **options: int) -> ldpt.Translator:
    (model / CORRECTIONS).unlink(missing_ok=True)
    return ldpt.Translator(model, threads=1, **options)


def _pairs(model: Path, corpus: str) -> Pairs:
    if corpus.endswith(".po"):
        return [(e.msgid, e.msgstr) for e in polib.pofile(corpus).translated_entries() if e.msgstr]
    sides = (read_lines(f"{corpus}.{code}") for code in ldpt.load(model).manifest.languages)
    return list(zip(*sides, strict=True))


def _bleu(corpus: str, pairs: Pairs, found: list[str]) -> float:
    metric = BLEU(tokenize="13a" if corpus.endswith(".po") else "none", force=True)
    return metric.corpus_score(found, [[target for _, target in pairs]]).score


def _seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


@main.command()
@click.argument("new")
@click.argument("test")
@click.pass_obj
def gain(model: Path, new: str, test: str) -> None:
    """BLEU on TEST after learning the corpus NEW, and after `update` with it."""
    translator, pairs = _fresh(model, stack=STACK), _pairs(model, test)
    sources = [source for source, _ in pairs]
    updated = ldpt.update(model, new, output=model.with_name("updated"), threads=1, force=True)
    goal = _bleu(test, pairs, ldpt.translate(sources, config=updated, stack=STACK, threads=1))
    before = _bleu(test, pairs, translator.translate(sources))
    count = ldpt.learn(model, new)
    after = _bleu(test, pairs, translator.translate(sources))
    print(f"BLEU {before:.2f}; after learning {count} pairs {after:.2f}; after update {goal:.2f}")
    print(f"Learning has {(after - before) / (goal - before):.0%} of the gain")


@main.command()
@click.argument("test")
@click.pass_obj
def online(model: Path, test: str) -> None:
    """BLEU on TEST if each reference is learnt once its sentence is translated."""
    translator, pairs, found = _fresh(model, stack=STACK), _pairs(model, test), list[str]()
    before = _bleu(test, pairs, translator.translate(source for source, _ in pairs))
    for source, target in pairs:
        found += translator.translate([source])
        translator.learn(source, target)
    print(
        f"{len(pairs)} sentences: BLEU {before:.2f}; with learning {_bleu(test, pairs, found):.2f}"
    )


@main.command()
@click.argument("test")
@click.option("--corpus", multiple=True, required=True, help="These give 10,000 pairs to learn.")
@click.pass_obj
def speed(model: Path, test: str, corpus: tuple[str, ...]) -> None:
    """The time to translate 300 sentences of TEST with many corrections, and to learn one more."""
    translator, pairs = _fresh(model), _pairs(model, test)[:300]
    sources = [source for source, _ in pairs]
    others = dict(chain.from_iterable(_pairs(model, own) for own in corpus)).items()
    count = ldpt.learn(model, [pair for pair in others if pair[0] not in sources][:10_000])
    store, aside = model / CORRECTIONS, model.with_name("aside")
    for size in (len(sources), 1):
        seconds = np.zeros(2)
        for start in [*range(0, len(sources), size)] * 3:
            for k, (old, new) in enumerate([(store, aside), (aside, store)]):
                old.rename(new)
                batch = sources[start : start + size]
                seconds[k] += _seconds(lambda batch=batch: translator.translate(batch))
        each = seconds / (3 * len(sources)) * 1e3
        print(
            f"{size} at a time: {each[0]:.1f} ms a sentence; with {count:,} corrections "
            f"{each[1]:.1f} ms, {each[1] / each[0] - 1:+.0%}"
        )
    translator.learn(*pairs[0])  # this reads the word tables
    started = time.perf_counter()
    for pair in pairs[1:]:
        translator.learn(*pair)
    print(f"Learning a pair: {(time.perf_counter() - started) / (len(pairs) - 1) * 1e3:.1f} ms")


@main.command()
@click.argument("corpus")
@click.pass_obj
def kill(model: Path, corpus: str) -> None:
    """Kill a process 20 times while it learns pairs of CORPUS."""
    _fresh(model)
    waiting, acknowledged, interrupted = list(dict(_pairs(model, corpus)).items()), set(), 0
    rng, file = random.Random(1), model.with_name("pairs.json")
    for _ in range(20):
        file.write_text(json.dumps(waiting))
        command = [sys.executable, "-c", _LEARNER, model, file]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as learner:
            learner.stdout.readline()
            time.sleep(rng.uniform(0, 0.2))
            learner.kill()
            done = 1 + len(learner.stdout.readlines())
        interrupted += (model / f"{CORRECTIONS}-journal").exists()
        acknowledged, waiting = acknowledged | set(waiting[:done]), waiting[done:]
        lost = acknowledged - set(ldpt.corrections(model).select("source", "target").rows())
        assert not lost and ldpt.Translator(model, threads=1).translate([waiting[0][0]]), lost
    assert ldpt.check(model).is_empty()
    print(f"None of {len(acknowledged)} pairs is lost; {interrupted} kills came inside a write")


@main.command()
@click.argument("dev")
@click.argument("test")
@click.pass_obj
def confidence(model: Path, dev: str, test: str) -> None:
    """The chrF of the surer and the less sure half of TEST's drafts, after calibration on DEV."""
    ldpt.tune(dev, config=model, rounds=0, stack=STACK, threads=1)
    pairs, metric = _pairs(model, test), CHRF()
    scored = _fresh(model, stack=STACK).translate_scored(source for source, _ in pairs)
    drafts = [(own, pair[1]) for own, pair in zip(scored, pairs, strict=True)]
    drafts = [(own, target) for own, target in drafts if own.origin != "memory"]
    drafts.sort(key=lambda draft: draft[0].confidence)
    for half in (drafts[len(drafts) // 2 :], drafts[: len(drafts) // 2]):
        whole = metric.corpus_score([own.text for own, _ in half], [[t for _, t in half]]).score
        mean = np.mean([metric.sentence_score(own.text, [t]).score for own, t in half])
        expected = np.mean([own.confidence for own, _ in half])
        print(f"{len(half)} drafts: chrF {whole:.1f}, mean {mean:.1f}; confidence {expected:.2f}")


if __name__ == "__main__":
    main()
