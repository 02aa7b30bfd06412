"""The scores of a lexicalised reordering model (Koehn et al. 2005), smoothed as in Moses.

p(o|f,e) = (c(o,f,e) + 0.5) / (c(f,e) + 0.5 * orientations)
"""

import numpy as np

from ldpt.runtime.bare_kernels import exact_kernel
from ldpt.runtime.kernels import Array
from ldpt.tables.layout import DIRECTIONS, ORIENTATIONS, ReorderingModel
from ldpt.tables.text.numbers import as_printed
from ldpt.tables.train.occurrences import orientation_of, sentence_of

PSEUDO_COUNT = 0.5  # Moses adds it to every orientation, whatever the weights


def orientation_scores(
    records: Array, starts: Array, weights: Array, model: ReorderingModel, *, rescale: bool
) -> Array:
    """Compute the [columns, pairs] Float32 scores. `starts` cuts the records into pairs.

    With `rescale`, a pair's weighted counts are scaled to sum to its number of occurrences. A low
    weight then changes the shares of the orientations, but not how much they are smoothed.
    """
    names, columns = ORIENTATIONS[model.orientations]
    directions = np.array([DIRECTIONS.index(direction) for direction in model.directions])
    scores = np.empty((len(model.columns), len(starts) - 1), np.float32)
    counts = np.zeros(len(scores))
    _scores(
        records, starts, weights, directions, np.array(columns), len(names), rescale, counts, scores
    )
    return scores


@exact_kernel
def _scores(
    records: Array,
    starts: Array,
    weights: Array,
    directions: Array,
    columns: Array,
    width: int,
    rescale: bool,
    counts: Array,
    scores: Array,
) -> None:
    seen = as_printed((1 + PSEUDO_COUNT) / (1 + PSEUDO_COUNT * width))
    unseen = as_printed(PSEUDO_COUNT / (1 + PSEUDO_COUNT * width))
    for pair in range(len(starts) - 1):
        total, occurrences = 0.0, starts[pair + 1] - starts[pair]
        for k in range(starts[pair], starts[pair + 1]):
            weight = 1.0 if rescale and occurrences == 1 else weights[sentence_of(records, k)]
            total += weight
            for d in range(len(directions)):
                counts[d * width + columns[orientation_of(records, k, directions[d])]] += weight
        scale = occurrences / total if rescale else 1.0
        for column in range(len(scores)):
            if occurrences == 1 and total == 1:  # most pairs: no need to round again
                scores[column, pair] = seen if counts[column] else unseen
            else:
                share = (scale * counts[column] + PSEUDO_COUNT) / (
                    scale * total + PSEUDO_COUNT * width
                )
                scores[column, pair] = as_printed(share)
            counts[column] = 0
