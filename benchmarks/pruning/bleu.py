"""Test BLEU under `export --keep`, beside pruning by count and by significance to the same size.

    python benchmarks/pruning/bleu.py MODEL TASK.test

MODEL is from `adapt`. Its weights stay. The peers too keep one translation of each source word.
Significance is that of Johnson et al. 2007: Fisher's exact test on the numbers of sentence pairs
that hold the source phrase, the target phrase and both. Ties fall by chance. The peers' thresholds
are quantiles of a sample of the table.
"""

import tempfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
import polars as pl
import sacrebleu
from scipy.sparse import csr_array
from scipy.special import gammaln

import ldpt
from ldpt.decode.decoder import Decoder
from ldpt.decode.input_phrases import input_phrases
from ldpt.runtime.kernels import Array, kernel
from ldpt.runtime.lines import read_lines
from ldpt.system.system import System
from ldpt.tables.text.parsing import TableReader

_SAMPLED = 20  # one source phrase of so many
_PAIR = ["source", "target"]


def _holders(sentences: pl.Series, phrases: pl.Series) -> tuple[Array, Array, Array]:
    """For each phrase, the start and end of its sentences in the third array."""
    word = pl.element().hash()
    words = sentences.str.split(" ").list.eval(word)
    tokens, rows = words.explode().to_numpy(), np.repeat(np.arange(len(words)), words.list.len())
    own = phrases.str.split(" ").list.eval(word)
    codes, found, wanted = np.zeros_like(tokens), [], np.zeros(len(own), np.uint64)
    for k in range(own.list.len().max()):
        last = own.list.get(k, null_on_oob=True)
        wanted = np.where(last.is_null(), wanted, wanted * 1_000_003 + last.fill_null(0).to_numpy())
    for k in range(own.list.len().max()):
        codes = codes[: len(tokens) - k] * 1_000_003 + tokens[k:]
        runs = pl.DataFrame({"code": codes, "row": rows[k:]}).filter(rows[k:] == rows[: len(codes)])
        found.append(runs.filter(pl.col("code").is_in(pl.Series(wanted).implode())))
    runs, (distinct, places) = pl.concat(found), np.unique(wanted, return_inverse=True)
    cells = np.searchsorted(distinct, runs["code"]), runs["row"].to_numpy()
    matrix = csr_array((np.ones(len(runs), np.bool_), cells), (len(distinct), len(words)))
    return matrix.indptr[places], matrix.indptr[places + 1], matrix.indices


@kernel
def _fisher(f: tuple[Array, ...], e: tuple[Array, ...], log_factorials: Array) -> Array:
    """Minus the logarithm of each pair's p-value."""
    found, n, log = np.empty(len(f[0])), len(log_factorials) - 1, log_factorials
    for pair in range(len(found)):
        few, many = f[2][f[0][pair] : f[1][pair]], e[2][e[0][pair] : e[1][pair]]
        few, many = (few, many) if len(few) <= len(many) else (many, few)
        a, b = len(few), len(many)
        k = np.sum(many[np.minimum(np.searchsorted(many, few), b - 1)] == few)
        first = log[a] + log[b] + log[n - a] + log[n - b] - log[n]
        first -= log[k] + log[a - k] + log[b - k] + log[n - a - b + k]
        tail = term = 1.0
        while k < a and 1e-9 * tail < term < 1e100:
            term *= (a - k) * (b - k) / ((k + 1) * (n - a - b + k + 1))
            tail, k = tail + term, k + 1
        found[pair] = max(-first - np.log(tail), 0) if term < 1e100 else 0
    return found


def _peers(model: ldpt.Model, sentences: list[list[str]]) -> pl.DataFrame:
    """Each peer's score of the sampled entries, and of those that the sentences can use."""
    source, count = pl.col("source"), pl.col("base_count_fe")
    sampled, needed = (
        source.hash() % _SAMPLED == 0,
        source.is_in(input_phrases(sentences).implode()),
    )
    rows = model.phrases.select(*_PAIR, count, sampled=sampled).filter(sampled | needed).collect()
    seed = pl.scan_parquet(model.path / "store/seed")
    text = pl.concat([frame.select(_PAIR) for frame in (model.sentences, seed)]).collect()
    sides = (_holders(text[side], rows[side]) for side in _PAIR)
    significance = _fisher(*sides, gammaln(np.arange(len(text) + 1) + 1))
    is_best = ~source.str.contains(" ") & (count.rank("ordinal", descending=True).over(source) == 1)
    extra = 1e9 * is_best.cast(float) + 1e-6 * pl.lit(np.random.default_rng(0).random(len(rows)))
    return rows.with_columns(count=extra + count, significance=extra + pl.lit(significance))


@click.command(help=__doc__)
@click.argument("model", type=click.Path(exists=True))
@click.argument("test")
@click.option("--percent", multiple=True, default=[10, 5])
@click.option("--threads", default=1)
def main(model: str, test: str, percent: tuple[int, ...], threads: int) -> None:
    stored = ldpt.load(model)
    source, target = (f"{test}.{language}" for language in stored.manifest.languages)
    sentences = [line.split() for line in read_lines(source)]
    metric = sacrebleu.BLEU(tokenize="none", force=True, references=[read_lines(target)])
    # The system is loaded once, and each pruned one is this decoder without some entries.
    decoder = Decoder(System.open(model).ini, sentences, stack=50, threads=threads)
    found, words = decoder._found, [word for sentence in sentences for word in sentence]
    entries, spelt = found.entries, decoder.spell(found.entries.words)
    pairs = pl.DataFrame(
        {
            "source": [" ".join(words[a:b]) for a, b in entries.source.spans.tolist()],
            "target": [" ".join(spelt[a:b]) for a, b in pairwise(entries.offsets.tolist())],
            "is_copy": entries.paths < 0,
        }
    ).with_row_index()

    def bleu(kept: pl.DataFrame) -> float:
        own = pairs.join(kept, _PAIR, "semi").vstack(pairs.filter("is_copy"))
        rows = np.unique(own["index"])
        fewer = {"phrases": found.phrases[rows], "allowed": found.allowed[rows]}
        decoder._found = replace(found, entries=entries.take(rows), **fewer)
        return metric.corpus_score(decoder.translations({}, range(len(sentences))), None).score

    whole, peers = bleu(pairs), _peers(stored, sentences)
    print(f"{model}: {stored.manifest.tables[0].entries:,} entries, BLEU {whole:.2f}")
    for share in percent:
        with tempfile.TemporaryDirectory() as scratch:
            options = {"keep": f"{share}%", "filter": source, "threads": threads}
            folder = ldpt.export(model, output=Path(scratch, "export"), **options)
            kept = {"--keep": pl.concat(TableReader(folder / "phrase-table.gz").frames())}
        for peer in ("count", "significance"):
            least = peers.filter("sampled")[peer].quantile(1 - share / 100)
            kept[peer] = peers.filter(pl.col(peer) > least)
        changes = (f"{name} {bleu(own) - whole:+.2f}" for name, own in kept.items())
        print(f"  {share}%:", ", ".join(changes), flush=True)


if __name__ == "__main__":
    main()
