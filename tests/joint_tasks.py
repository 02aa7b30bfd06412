"""A planted task for the joint model, and a plain reading of NPLM's format to check exports by."""

import numpy as np
import torch

from ldpt.corpus.options import CorpusOptions
from ldpt.corpus.reading import read_corpora
from ldpt.nnjm.examples import DeviceBitext

SOURCE_WORDS = 20
TINY = {"embedding": 8, "hidden": 32, "order": 2, "source_window": 1}
QUICK = {"learning_rate": 0.02, "noise": 20}  # so that a few hundred steps are enough
READING = {"source": "xx", "target": "yy", "threads": 1}
# A source word has two translations. One domain takes the first 9 times in 10, the other 3 in 10.
INSIDE, OUTSIDE = 0.9, 0.3
LEAST_PERPLEXITY = 1 / (0.9**0.9 * 0.1**0.1)  # 1.384


def write_pairs(stem, pairs):
    for suffix, lines in zip(("xx", "yy", "align"), zip(*pairs, strict=True), strict=True):
        stem.with_name(f"{stem.name}.{suffix}").write_text("\n".join(lines) + "\n")
    return stem


def read_pairs(stem):
    files = (stem.with_name(f"{stem.name}.{suffix}") for suffix in ("xx", "yy", "align"))
    return list(zip(*(file.read_text().splitlines() for file in files), strict=True))


def write_planted(stem, pairs, first, seed, rare=0):
    """Word-for-word pairs, and then `rare` pairs that each have two words of their own."""
    random, lines = np.random.default_rng(seed), []
    for _ in range(pairs):
        words = random.integers(SOURCE_WORDS, size=random.integers(3, 9))
        source = " ".join(f"s{word}" for word in words)
        target = " ".join(f"{'a' if random.random() < first else 'b'}{word}" for word in words)
        lines.append((source, target, " ".join(f"{i}-{i}" for i in range(len(words)))))
    lines += [(f"s0 x{seed}n{n}", f"a0 y{seed}n{n}", "0-0 1-1") for n in range(rare)]
    return write_pairs(stem, lines)


def text_of(job, stems, source="xx", target="yy", device="cpu"):
    corpora = read_corpora(job, stems, CorpusOptions(source, target))
    return DeviceBitext(corpora.bitext, job.folder, torch.device(device)), corpora.rows


class PlainNplm:
    """An export, read as Moses reads it and with none of ldpt's code."""

    def __init__(self, folder, order=2, window=1, file="model.nplm"):
        self.order, self.window = order, window
        sections = {}
        for section in (folder / file).read_text().split("\n\n")[:-1]:
            name, *rows = section.split("\n")
            sections[name[1:]] = [row.split() for row in rows]
        self.config = dict(sections.pop("config"))
        self.matrices = {name: np.array(rows, float) for name, rows in sections.items()}
        self.target = (folder / "vocab.target").read_text().split()
        self.source = (folder / "vocab.source").read_text().split()

    def values(self, source, target):
        """[target words, vocabulary] for a word-for-word pair, and the true words' ids."""
        assert self.config["activation_function"] == "rectifier"
        source = ["<s>"] * self.window + source.split() + ["</s>"] * self.window
        source = [self.source.index(w) if w in self.source else 0 for w in source]
        source = [len(self.target) + number for number in source]
        target = ["<s>"] * (self.order - 1) + target.split()
        target = [self.target.index(w) if w in self.target else 0 for w in target]
        contexts = [
            source[i : i + 2 * self.window + 1] + target[i : i + self.order - 1]
            for i in range(len(target) - self.order + 1)
        ]
        m = self.matrices
        x = m["input_embeddings"][contexts].reshape(len(contexts), -1)
        for layer in "12":
            x = np.maximum(x @ m[f"hidden_weights {layer}"].T + m[f"hidden_biases {layer}"].T, 0)
        return x @ m["output_weights"].T + m["output_biases"].T, target[self.order - 1 :]
