"""A model with a teacher beside its parents: BLEU, chrF and words a second.

MODEL was made with --teacher. TEST is a PO file or a stem. Scores have the forms of quotes, dots
and dashes levelled. Plain CTranslate2 is timed if it is installed. The translations go into WORK.
"""

import json
import random
import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import click
import sacrebleu
import torch
import transformers

import ldpt
from ldpt.corpus.options import CorpusOptions
from ldpt.system.system import System
from ldpt.teacher.joining import Joining, Way
from ldpt.teacher.other_translators import open_teacher, wording_of
from ldpt.teacher.word_table import WordLinker
from ldpt.text.escapes import unescaped
from ldpt.text.tokeniser import standard_spelling
from ldpt.translation.passages import PassageCutter
from ldpt.translation.requests import Request
from ldpt.tuning.joining.held_out import units_of

_PATH = click.Path(path_type=Path)
_PREFIX = {"de": "translate English to German: ", "fr": "translate English to French: "}


@click.command(help=__doc__)
@click.argument("model", type=_PATH)
@click.argument("test")
@click.argument("work", type=_PATH)
@click.option("--first", default=1000, help="The test sentences to take.")
@click.option("--dev", help="Also measure drafts alone. This changes MODEL.")
@click.option("--seed", help="Also fine-tune the teacher, a T5, on this corpus.")
@click.option("--epochs", default=3, help="Of fine-tuning.")
def main(
    model: Path, test: str, work: Path, first: int, dev: str | None, seed: str | None, epochs: int
) -> None:
    work.mkdir(exist_ok=True)
    task = _Task(model, work)
    sources, references = task.pairs(test, first)
    words = sum(len(source.split()) for source in sources)

    def measure(name: str, translate: Callable[[], list[str]]) -> list[str]:
        if not (file := work / f"{name}.json").exists():
            started = time.process_time()
            file.write_text(json.dumps([translate(), time.process_time() - started]))
        found, seconds = json.loads(file.read_text())
        print(
            f"{name:20} {task.scores(found, references)}  {words / seconds:5.0f} words/s",
            flush=True,
        )
        return list(found)

    def translate(**settings: object) -> list[str]:
        return ldpt.translate(sources, config=model, threads=1, **settings)  # type: ignore[arg-type]

    measure("tables", lambda: translate(no_teacher=True))
    drafts = measure("teacher", lambda: task.alone(sources))
    measure("joined", translate)
    task.time_ctranslate2(sources, words)
    if dev:
        if not Joining.read(model / "teacher.json").with_drafts:
            ldpt.tune(
                dev, config=model, rounds=0, dev_drafts=task.alone(task.pairs(dev)[0]), threads=1
            )
        measure("drafts", lambda: translate(drafts=drafts))
        measure(
            "shuffled drafts",
            lambda: translate(drafts=random.Random(0).sample(drafts, len(drafts))),
        )
    if seed:
        if not (tuned := work / "fine-tuned").exists():
            started = time.process_time()
            task.fine_tune(seed, epochs, tuned)
            print(f"Fine-tuning took {time.process_time() - started:.0f} CPU seconds.")
        measure("fine-tuned teacher", lambda: task.alone(sources, tuned))


class _Task:
    def __init__(self, model: Path, work: Path) -> None:
        self.model, self.work, self.record = model, work, System.open(model).preprocessing
        self.joining = joining = Joining.read(model / "teacher.json")
        self.name, self.prefix = joining.teacher or "", _PREFIX.get(joining.languages[1] or "", "")
        self.teacher = open_teacher(self.name, joining.languages, download=False)
        self.wording = wording_of(self.record, joining, WordLinker(model))

    def pairs(self, corpus: str, first: int | None = None) -> tuple[list[str], list[str]]:
        source, target = self.joining.languages
        units = units_of(corpus, CorpusOptions(source=source, target=target))[:first]
        return [unit.source for unit in units], [unit.target or "" for unit in units]

    def scores(self, found: list[str], references: list[str]) -> str:
        ours, theirs = (
            [
                re.sub("[–—]|--", "-", standard_spelling(unescaped(" ".join(t.split()))))
                for t in texts
            ]
            for texts in (found, references)
        )
        tokenize = "13a" if self.record else "none"
        bleu = sacrebleu.corpus_bleu(ours, [theirs], tokenize=tokenize, force=True).score
        return f"BLEU {bleu:5.2f}  chrF {sacrebleu.corpus_chrf(ours, [theirs]).score:5.2f}"

    def alone(self, sources: list[str], folder: Path | None = None) -> list[str]:
        """The teacher's own translations, with ldpt's care for placeholders and menu keys."""
        plain = replace(self.joining, with_teacher=Way())
        with patch.object(Joining, "read", return_value=plain):
            return ldpt.translate(sources, config=self.model, teacher=folder, no_tm=True, threads=1)

    def prompts(self, sources: list[str], targets: list[str]) -> list[tuple[str, str]]:
        """The sentences as the teacher reads them, with what it should write if that is known."""
        cutter, found = PassageCutter(self.record), []
        for source, target in zip(sources, targets, strict=True):
            for passage in cutter.passages(Request(source, draft=target)):
                prompts = self.wording.prompts(passage, self.teacher)
                wanted = len(prompts) == 1 and self.wording.draft(passage, passage.draft or "")
                text = wanted and self.wording.wanted(wanted, prompts[0], passage, self.teacher)
                found += [(self.prefix + prompt.text, text or "") for prompt in prompts]
        return found

    def time_ctranslate2(self, sources: list[str], words: int) -> None:
        try:
            import ctranslate2
        except ImportError:
            return
        if (folder := self.work / "ctranslate2").exists():
            return
        ctranslate2.converters.TransformersConverter(self.name).convert(folder, quantization="int8")
        tokeniser = transformers.AutoTokenizer.from_pretrained(self.name)
        texts = [text for text, _ in self.prompts(sources, sources)]
        started = time.process_time()
        pieces = [tokeniser.convert_ids_to_tokens(own) for own in tokeniser(texts).input_ids]
        plain = ctranslate2.Translator(str(folder), intra_threads=1)
        plain.translate_batch(pieces, beam_size=4, max_batch_size=32)
        print(f"{'CTranslate2':43}  {words / (time.process_time() - started):5.0f} words/s")

    def fine_tune(self, seed: str, epochs: int, folder: Path) -> None:
        torch.set_num_threads(1)
        torch.manual_seed(0)
        pairs = sorted(
            (p for p in self.prompts(*self.pairs(seed)) if p[1]), key=lambda p: len(p[1])
        )
        batches = [pairs[start : start + 16] for start in range(0, len(pairs), 16)]
        tokeniser = transformers.AutoTokenizer.from_pretrained(self.name)
        network = transformers.AutoModelForSeq2SeqLM.from_pretrained(self.name).train()
        optimiser = torch.optim.AdamW(network.parameters(), 3e-4, fused=True)
        steps = epochs * len(batches)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
        for epoch in range(epochs):
            for batch in random.Random(epoch).sample(batches, len(batches)):
                texts, wanted = map(list, zip(*batch, strict=True))
                own = tokeniser(texts, text_target=wanted, padding=True, return_tensors="pt")
                own["labels"][own["labels"] == tokeniser.pad_token_id] = -100
                network(**own).loss.backward()
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
        network.save_pretrained(folder)
        tokeniser.save_pretrained(folder)


if __name__ == "__main__":
    main()
