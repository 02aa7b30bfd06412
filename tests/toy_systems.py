"""Small systems written out in full, and a decoder for them that tries everything."""

import itertools
import math
from collections import Counter

import ldpt
from ldpt.decode.decoding import Decoding
from ldpt.decode.n_best import read_lists

WEIGHTS = {"WordPenalty0": [-0.4], "PhrasePenalty0": [0.15], "Distortion0": [0.3], "LM0": [0.5]}


def write_system(folder, table, *, bigrams=None, features=(), weights=None, sections="", limit=0):
    """`table` maps (source, target) to one probability, and `bigrams` (v, w) to a log10."""
    lines = (
        f"{f} ||| {e} ||| {p} ||| {'0-0' if e else ''}\n" for (f, e), p in sorted(table.items())
    )
    (folder / "table").write_text("".join(lines), "utf-8")
    words = sorted({"<s>", "</s>", "<unk>"} | {w for _, e in table for w in e.split()})
    bigrams = bigrams or {("<s>", "</s>"): -1}
    arpa = [
        *("\\data\\", f"ngram 1={len(words)}", f"ngram 2={len(bigrams)}", "", "\\1-grams:"),
        *(f"-2\t{word}\t-0.5" for word in words),
        *("", "\\2-grams:", *(f"{p}\t{v} {w}" for (v, w), p in bigrams.items()), "", "\\end\\", ""),
    ]
    (folder / "lm.arpa").write_text("\n".join(arpa), "utf-8")
    weights = WEIGHTS | {"TM0": [0.7]} | (weights or {})
    ini = [
        *(sections, "[feature]", "UnknownWordPenalty", "WordPenalty", "PhrasePenalty"),
        f"PhraseDictionaryMemory name=TM0 num-features=1 path=table table-limit={limit}",
        *("Distortion", "KENLM name=LM0 path=lm.arpa", *features, "[weight]"),
        *(f"{name}= {' '.join(map(str, numbers))}" for name, numbers in weights.items()),
    ]
    (folder / "moses.ini").write_text("\n".join(ini) + "\n")
    return folder / "moses.ini"


def n_best(config, sentences, folder, count=10_000, **options):
    """The decoder's lists, written as folder/n-best and read back."""
    lines = ldpt.translate(sentences, config=config, n_best=count, **{"stack": 2000} | options)
    (folder / "n-best").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return list(read_lists(folder / "n-best"))


def derivations(words, table, limit, covered=frozenset(), end=0):
    """Every list of (start, end, target) that the distortion limit allows."""
    gap = min(set(range(len(words) + 1)) - covered)
    if gap == len(words):
        yield []
    for start in range(len(words)):
        for stop in range(start + 1, len(words) + 1):
            span, phrase = set(range(start, stop)), " ".join(words[start:stop])
            if span & covered or abs(start - end) > limit or (start > gap and stop - gap > limit):
                continue
            targets = [e for f, e in table if f == phrase]
            for target in targets or [phrase] * (len(span) == 1):
                for rest in derivations(words, table, limit, covered | span, stop):
                    yield [(start, stop, target), *rest]


def language_model(target, known, bigrams):
    words = ["<s>", *(word if word in known else "<unk>" for word in target), "</s>"]
    return math.log(10) * sum(bigrams.get(pair, -2.5) for pair in itertools.pairwise(words))


def orientations(spans, hierarchical):
    """The backward and forward orientation of each step, as M, S, DL or DR."""

    def judge(before, span):
        if span[0] >= before[1]:
            return "M" if span[0] == before[1] else "DR"
        return "S" if span[1] == before[0] else "DL"

    blocks, covered = [(0, 0)], Counter()
    for before, span in zip([(0, 0), *spans], spans, strict=False):
        covered.update(range(*span))
        backward = forward = judge(before, span)
        if hierarchical:
            backward = judge(blocks[-1] if len(blocks) > 1 else (0, 0), span)
            if forward == "DR" and not covered[before[1]]:
                forward = "M"
            if forward == "DL" and not covered[before[0] - 1]:
                forward = "S"
            blocks.append(span)
            while len(blocks) > 2 and (set(blocks[-1]) & set(blocks[-2])):
                both = (*blocks.pop(), *blocks.pop())
                blocks.append((min(both), max(both)))
        yield backward, forward


def aligned(ini, sentences, count=1, *, stack, moses=None):
    """The best translations of each sentence, with their word alignment."""
    with Decoding.of(0, stack, moses, 1).opened(ini, sentences) as decoder:
        return decoder.aligned_translations(count)
