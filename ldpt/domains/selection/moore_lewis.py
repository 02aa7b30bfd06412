"""Fixed language models of a seed and of the mix, and the modified Moore-Lewis score from them.

As in Moses's `mml-train.perl`, the model of the mix is trained on a sample of the seed's size and
limited to the seed's vocabulary (Moore and Lewis 2010; Axelrod, He and Gao 2011).
"""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ldpt.bitext import SEPARATOR, Side
from ldpt.domains.em.sentence_sets import Domain
from ldpt.lm.estimation import estimate
from ldpt.lm.query import score_sentences
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.array_files import map_array, save_arrays
from ldpt.tables.phrase_keys import word_place
from ldpt.tables.train.views import regroup

_ORDER = 2
_BATCH_SENTENCES = 100_000


def moore_lewis(job: Job, sides: Sequence[Side], mix: Array, domain: Domain) -> Array:
    """[lines of the mix]: the log10 ratio per word, summed over the sides. Higher is closer."""
    scores = np.zeros(len(mix))
    for number, side in enumerate(sides):
        seed = domain.sample_on(side)
        inside, outside = fixed_likelihoods(job, side, mix, seed, f"moore-lewis-{number}").T
        scores += (inside - outside) / np.maximum(np.diff(side.offsets[: len(mix) + 1]), 1)
    return scores / np.log(10)


def fixed_likelihoods(job: Job, side: Side, mix: Array, seed: Array, stage: str) -> Array:
    """[lines of the mix, 2]: the log probability under the model of the seed and of the mix."""
    folder = job.fresh_folder(stage)
    present = np.flatnonzero(mix)
    sample = np.sort(np.random.default_rng(0).permutation(present)[: len(seed)])
    # The separator is in every vocabulary and in no sentence, so it can stand for the other words.
    known = np.full(len(side.spellings[1]) - 1, word_place(side, SEPARATOR)[0], np.int32)
    seed_words = regroup(side.tokens, side.offsets, seed)[0]
    known[seed_words] = seed_words
    save_arrays(folder / "known", known)
    for name, rows in (("seed", seed), ("mix", sample)):
        tokens, offsets = regroup(side.tokens, side.offsets, rows)
        (folder / f"{name}.tokens").write_bytes(known[tokens].data)
        (folder / f"{name}.offsets").write_bytes(offsets.data)
        shutil.copyfile(side.stem.with_suffix(".words"), folder / f"{name}.words")
        texts = [(Side(folder / name), None)]
        estimate(job, texts, folder / f"{name}.arpa.gz", order=_ORDER, stage=f"{stage}/{name}-lm")
    batches = [
        range(len(mix))[k : k + _BATCH_SENTENCES] for k in range(0, len(mix), _BATCH_SENTENCES)
    ]
    return np.concatenate(job.run("Scoring sentences", partial(_score, side, folder), batches))


def _score(side: Side, folder: Path, rows: range) -> Array:
    offsets = side.offsets[rows.start : rows.stop + 1]
    tokens = map_array(folder / "known")[side.tokens[offsets[0] : offsets[-1]]]
    models = [folder / "seed.arpa.gz", folder / "mix.arpa.gz"]
    return score_sentences(models, side.words(), tokens, offsets - offsets[0])[0]
