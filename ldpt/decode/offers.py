"""A sentence's own options, such as a draft's phrases, added to the entries of the tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ldpt.decode.entries import FORCED, Entries
from ldpt.decode.feature_vector import Features
from ldpt.decode.features.phrase_table import PhraseTableFeature
from ldpt.decode.graph import NONE
from ldpt.decode.index.arrays import SystemIndex
from ldpt.decode.input_entries import InputEntries, obeys
from ldpt.decode.sentence import Offer, Sentence
from ldpt.decode.vocabulary import NEW_WORD
from ldpt.runtime.bare_kernels import bare_kernel
from ldpt.runtime.kernels import Array

# The models have not seen a correction, so its pairs get back a share of what that costs them.
_OF_GAP, _OF_COST, _PER_RIVALS = 0.15, 0.47, 0.09


def with_offers(
    index: SystemIndex, found: InputEntries, sentences: Sequence[Sentence]
) -> InputEntries:
    """Make each span that has offers a phrase of its own, which inherits its former options."""
    firsts = np.cumsum([0, *map(len, sentences)]).tolist()
    placed = [
        (first + offer.start, offer)
        for first, sentence in zip(firsts, sentences, strict=False)
        for offer in sentence.offers
        if not sentence.forced or _is_allowed(offer, sentence)
    ]
    if not placed:
        return found
    offers = [offer for _, offer in placed]
    places = np.array([(start, offer.end - offer.start - 1) for start, offer in placed])
    width = max(places[:, 1].max() + 1 - found.spans.shape[1], 0)
    spans = np.pad(found.spans, ((0, 0), (0, width)), constant_values=NONE)
    entries, is_new, rivals = _entries(index, found, offers, spans[*places.T])
    source = found.entries.source
    own_spans = np.column_stack((places[:, 0], places.sum(axis=1) + 1))
    entries = replace(entries, source=source._replace(spans=own_spans))
    for function, loaded in index.loaded.items():
        function.set_source_values(loaded, entries)

    distinct, numbers = np.unique(places, axis=0, return_inverse=True)
    first_heir = max(found.phrases.max(initial=0), spans.max()) + 1
    heirs = np.array([first_heir + np.arange(len(distinct)), spans[*distinct.T]])
    spans[*distinct.T] = heirs[0]
    bonuses, doubts = np.array([(offer.bonus, offer.doubt) for offer in offers]).T
    if any(is_learnt := [offer.correction > 0 for offer in offers]):
        bonuses += is_learnt * _relief(index.features, found.entries, entries, is_new, rivals)
    return InputEntries(
        spans,
        replace(
            found.entries.followed_by(entries),
            source=source._replace(spans=np.concatenate((source.spans, own_spans))),
        ),
        np.append(found.phrases, first_heir + numbers),
        np.append(found.allowed, np.ones(len(offers), np.bool_)),
        found.output_words,
        np.append(np.zeros(len(found.entries)), bonuses - doubts * is_new),
        heirs,
    )


def table_scores(features: Features, values: Array) -> Array:
    """What the tables give these entries under the ini's weights, in the units of `Offer`."""
    weights = np.zeros_like(features.weights)
    for columns in features.function(PhraseTableFeature).columns:
        weights[columns] = features.weights[columns]
    return np.einsum("ij,j->i", values, weights) / features.size_of(features.weights)


def _relief(
    features: Features, known: Entries, own: Entries, is_new: Array, rivals: Array
) -> Array:
    """The further bonus of a correction's pair. `rivals` cuts the tables' entries for its source.

    A pair of the tables makes up a share of its gap to their best. A new one gets back a share of
    its cost in the other models, and loses by the number of its rivals.
    """
    listed = np.append(table_scores(features, known.values)[known.paths >= 0], 0)
    cuts = np.unique(rivals)
    best = np.maximum.reduceat(listed, cuts)[np.searchsorted(cuts, rivals[0])]
    estimates = np.einsum("ij,j->i", own.values, features.weights * features.estimated)
    cost = -estimates / features.size_of(features.weights)
    return np.where(
        is_new,
        _OF_COST * cost - _PER_RIVALS * np.log1p(rivals[1] - rivals[0]),
        _OF_GAP * (best - table_scores(features, own.values)),
    )


def _is_allowed(offer: Offer, sentence: Sentence) -> bool:
    """Whether an offer holds the whole of each forced span that it touches, as that is given."""
    touched = [
        span
        for span in sentence.forced
        if span.mode != "inclusive" and span.start < offer.end and offer.start < span.end
    ]
    covers = all(
        span.mode == "constraint" and offer.start <= span.start and span.end <= offer.end
        for span in touched
    )
    return covers and obeys(offer.words, tuple(span.translations for span in touched))


def _entries(
    index: SystemIndex, found: InputEntries, offers: list[Offer], phrases: Array
) -> tuple[Entries, Array, Array]:
    """The offers for these source phrases as entries, whether each is new, and their rivals."""
    words, known = [word for offer in offers for word in offer.words], found.entries
    entries = Entries(
        np.full(len(offers), FORCED, np.int16),
        np.full((len(offers), known.values.shape[1]), np.nan, np.float32),
        np.cumsum([0, *(len(offer.words) for offer in offers)]),
        np.array([index.word_numbers.get(word, NEW_WORD) for word in words], np.int32),
        np.array(list(map(found.output_words.add, words)), np.int32),
        pl.Series([offer.alignment for offer in offers], dtype=pl.String),
    )
    listed = np.flatnonzero(known.paths >= 0)  # these are in the order of their phrases
    rivals = [np.searchsorted(found.phrases[listed], phrases, side) for side in ("left", "right")]
    rows = np.full(len(offers), NONE)
    own = entries.output_words, entries.offsets
    _find_pairs(own, (known.output_words, known.offsets), listed, np.array(rivals), rows)
    lacking = entries.values[is_new := rows == NONE]
    index.features.function(PhraseTableFeature).set_probabilities(lacking, np.ones(len(lacking)))
    entries.values[is_new], entries.values[~is_new] = lacking, known.values[rows[~is_new]]
    for function, loaded in index.loaded.items():
        function.set_values(loaded, entries)
    return entries, is_new, np.array(rivals)


@bare_kernel
def _find_pairs(
    own: tuple[Array, Array], known: tuple[Array, Array], listed: Array, rivals: Array, rows: Array
) -> None:
    """Set each offer's row to that of the entry among its rivals that has the same words."""
    for k in range(len(rows)):
        start, length = own[1][k], own[1][k + 1] - own[1][k]
        for row in listed[rivals[0, k] : rivals[1, k]]:
            first, same = known[1][row], 0
            if known[1][row + 1] - first == length:
                while same < length and own[0][start + same] == known[0][first + same]:
                    same += 1
                if same == length:
                    rows[k] = row
                    break
