"""P(D | e, f) for phrase pairs: the mean weight of the sentence pairs in which they occur.

Cuong and Sima'an, "Latent Domain Phrase-based Models for Adaptation" (EMNLP 2014), adapt a table by

    p(e | f, D) ∝ p(e | f) P(D | e, f)

With a weight w_s for each sentence pair s, which has the phrase pair c_s times, we take

    P(D | e, f) = sum(w_s c_s) / sum(c_s)

The product, normalised, is then the relative frequency of the weighted counts. So the tables are
simply counted with the weights, and P(D | e, f) is the weighted count over the plain one.
tables/train/scoring.py stores it as the column `relevance`.
"""

import numpy as np

from ldpt.bitext import Bitext
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.system.input_tables import counted_tables
from ldpt.tables.evidence_scores import word_log_ratios
from ldpt.tables.merge.stored_tables import ModelTables
from ldpt.tables.settings import EVIDENCE, Adaptation, TableSettings
from ldpt.tables.train.building import SampleEvidence
from ldpt.tables.train.index import PhraseIndex


def sample_evidence(
    bitext: Bitext, weights: Array, seed: Array, sample: Array, adaptation: Adaptation
) -> SampleEvidence | None:
    """What `--scores evidence` needs, or None under another choice.

    The arrays run over all rows, and are above 0 for those in the tables, those of the seed, and
    those of the seed or of a sample in one language.
    """
    if adaptation.scores != EVIDENCE:
        return None
    inside, outside = (
        [side.word_counts(rows) for side in (bitext.source, bitext.target)]
        for rows in (sample, (weights > 0) & (seed == 0))
    )
    return SampleEvidence(seed > 0, word_log_ratios(inside, outside))


def relevance_in_mix(
    job: Job, index: PhraseIndex, of_mix: Array, settings: TableSettings
) -> ModelTables:
    """Scratch tables of the mix alone, in which `rewrite` looks up the relevance of its entries."""
    rows = np.flatnonzero(of_mix)
    return counted_tables(job, index, rows, settings, "recount", of_mix[rows])
