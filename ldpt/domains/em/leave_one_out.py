"""Leave-one-out log likelihoods of sentences under a domain and D0.

A sentence is scored with counts that exclude it. Otherwise its own rare phrases would vouch for
whatever domain it already has. Words are scored alone. Other events are a pair with a context: a
bigram with its first word, or a phrase pair with one of its phrases. By section 1 of
docs/method.md,

    P(pair | context, D) = (n_D(pair) + backoff * lower) / (n_D(context) + backoff)

where `lower` is P(word | D) for a bigram, and the probability in both domains for a phrase pair.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ldpt.runtime.bare_kernels import bare_kernel
from ldpt.runtime.kernels import Array, kernel
from ldpt.tables.array_files import load_arrays, save_arrays
from ldpt.tables.train.views import OccurrenceView

# Likelihoods add up as integers in this unit, so that the order of the terms cannot matter.
UNIT = 2.0**-24
_MOST_OWN = 0xFFFF
_EXTRA = 0.5  # is added to the count of each word, and shared out among the domains by size
_FLUSH = 24  # so many counts multiply within the range of a float64
_NOTHING = 1e-3  # a count below this means that no other sentence has the pair


class PairOccurrences(NamedTuple):
    """One entry for each pair and each sentence that has it, grouped by context and by pair."""

    sentences: Array  # [entries] int32
    own: Array  # [entries, 3] uint16: how often that sentence has the pair, context and word
    pair_starts: Array  # [pairs + 1] int32, cutting the entries
    context_starts: Array  # [contexts + 1] int32, cutting the pairs
    words: Array  # [pairs] int32: the second word of a bigram; empty for phrases

    @classmethod
    def of_phrases(cls, view: OccurrenceView) -> "PairOccurrences":
        """The phrase pairs of a partition, without the contexts that occur only once."""
        arrays = _entries(
            view.sentences, view.pair_starts, view.context_starts, np.zeros(0, np.uint16)
        )
        return cls(*arrays, np.zeros(0, np.int32))

    @classmethod
    def of_bigrams(cls, view: OccurrenceView, words: Array, own_words: Array) -> "PairOccurrences":
        """The bigrams of a partition.

        For each occurrence, `words` has the second word and `own_words` its count in that sentence.
        """
        arrays = _entries(view.sentences, view.pair_starts, view.context_starts, own_words)
        return cls(*arrays, words[view.pair_starts[:-1]])

    def save(self, path: Path) -> None:
        save_arrays(path, *self)

    @classmethod
    def load(cls, path: Path) -> "PairOccurrences":
        return cls(*load_arrays(path, len(cls._fields)))

    def add_likelihoods(self, sums: Array, shares: Array, backoff: float, unigrams: Array) -> None:
        """Add each sentence's log likelihood under D1 and D0 to `sums`, [sentences, 2] int64.

        shares: [sentences, 2] float32, how much a sentence counts in D1 and D0. Bigrams back off to
        `unigrams`, [words + 1, 2], whose last row is their total; phrases to the pooled counts.
        """
        probabilities = np.ones((len(self.sentences), 2), np.float32)
        _probabilities(*self, probabilities, shares.take(self.sentences, axis=0), backoff, unigrams)
        _add(sums, self.sentences, self.own, np.log(probabilities, out=probabilities))

    def entropy(self, weights: Array) -> float:
        """The sum over contexts of the entropy of their pairs, in bits."""
        return _entropy(self.sentences, self.own, self.pair_starts, self.context_starts, weights)


@kernel
def word_likelihoods(
    tokens: Array, offsets: Array, own: Array, shares: Array, unigrams: Array
) -> Array:
    """[sentences, 2]: the log likelihood of each sentence's words under D1 and D0.

    `own` is `BigramIndex.own`. `shares` and `unigrams` are as for `add_likelihoods`.
    """
    logs = np.zeros((len(shares), 2))
    total1, total0 = unigrams[-1, 0], unigrams[-1, 1]
    extra1 = _EXTRA * total1 / (total1 + total0)
    for sentence in range(len(shares)):
        g1, g0, end = shares[sentence, 0], shares[sentence, 1], offsets[sentence + 1]
        for start in range(offsets[sentence], end, _FLUSH):
            product1 = product0 = 1.0
            for k in range(start, min(start + _FLUSH, end)):
                word, times = np.uint64(tokens[k]), np.float64(own[k])
                product1 *= max(unigrams[word, 0] - times * g1, 0.0) + extra1
                product0 *= max(unigrams[word, 1] - times * g0, 0.0) + _EXTRA - extra1
            logs[sentence, 0] += np.log(product1)
            logs[sentence, 1] += np.log(product0)
        logs[sentence, 0] -= (end - offsets[sentence]) * np.log(total1)
        logs[sentence, 1] -= (end - offsets[sentence]) * np.log(total0)
    return logs


@kernel
def _entries(
    sentences: Array, pair_starts: Array, context_starts: Array, own_words: Array
) -> tuple[Array, Array, Array, Array]:
    """The first four fields of `PairOccurrences`, from those of an `OccurrenceView`."""
    last = 0
    for sentence in sentences:
        last = max(last, sentence)
    tally = np.zeros(last + 1, np.int32)
    kept, own = np.empty(len(sentences), np.int32), np.zeros((len(sentences), 3), np.uint16)
    pairs, contexts = np.zeros(len(pair_starts), np.int32), np.zeros(len(context_starts), np.int32)
    entries = n_pairs = n_contexts = 0
    for context in range(len(context_starts) - 1):
        low, high = pair_starts[context_starts[context]], pair_starts[context_starts[context + 1]]
        if high - low == 1 and not len(own_words):
            continue
        for k in range(low, high):
            tally[sentences[k]] += 1
        for pair in range(context_starts[context], context_starts[context + 1]):
            for k in range(pair_starts[pair], pair_starts[pair + 1]):
                if k == pair_starts[pair] or sentences[k] != sentences[k - 1]:
                    kept[entries], own[entries, 1] = (
                        sentences[k],
                        min(tally[sentences[k]], _MOST_OWN),
                    )
                    own[entries, 2] = own_words[k] if len(own_words) else 0
                    entries += 1
                own[entries - 1, 0] += own[entries - 1, 0] < _MOST_OWN
            n_pairs += 1
            pairs[n_pairs] = entries
        for k in range(low, high):
            tally[sentences[k]] = 0
        n_contexts += 1
        contexts[n_contexts] = n_pairs
    return kept[:entries], own[:entries], pairs[: n_pairs + 1], contexts[: n_contexts + 1]


@bare_kernel
def _probabilities(
    sentences: Array,
    own: Array,
    pair_starts: Array,
    context_starts: Array,
    words: Array,
    found: Array,
    taken: Array,
    backoff: float,
    unigrams: Array,
) -> None:
    """Set each entry's two probabilities in `found`, given its sentence's shares in `taken`.

    A name that ends in 1 is of D1, and in 0 of D0.
    """
    total1, total0 = unigrams[-1, 0], unigrams[-1, 1]
    extra1 = _EXTRA * total1 / (total1 + total0)
    for context in range(len(context_starts) - 1):
        first, last = context_starts[context], context_starts[context + 1]
        context1 = context0 = 0.0
        for k in range(pair_starts[first], pair_starts[last]):
            context1 += np.float64(own[k, 0]) * taken[k, 0]
            context0 += np.float64(own[k, 0]) * taken[k, 1]
        for pair in range(first, last):
            low, high = pair_starts[pair], pair_starts[pair + 1]
            if high - low == 1 and not len(words):
                continue
            pair1 = pair0 = 0.0
            for k in range(low, high):
                pair1 += np.float64(own[k, 0]) * taken[k, 0]
                pair0 += np.float64(own[k, 0]) * taken[k, 1]
            for k in range(low, high):
                g1, g0, times = np.float64(taken[k, 0]), np.float64(taken[k, 1]), own[k, 0]
                n1, n0 = max(pair1 - times * g1, 0.0), max(pair0 - times * g0, 0.0)
                all1, all0 = context1 - own[k, 1] * g1, context0 - own[k, 1] * g0
                if len(words):
                    word1 = max(unigrams[words[pair], 0] - own[k, 2] * g1, 0.0)
                    word0 = max(unigrams[words[pair], 1] - own[k, 2] * g0, 0.0)
                    lower1, lower0 = (word1 + extra1) / total1, (word0 + _EXTRA - extra1) / total0
                elif n1 + n0 < _NOTHING:
                    continue
                else:
                    lower1 = lower0 = (n1 + n0) / (all1 + all0)
                found[k, 0] = (n1 + backoff * lower1) / (all1 + backoff)
                found[k, 1] = (n0 + backoff * lower0) / (all0 + backoff)


@bare_kernel
def _add(sums: Array, sentences: Array, own: Array, logarithms: Array) -> None:
    for k in range(len(sentences)):
        sentence, scale = np.uint32(sentences[k]), own[k, 0] / UNIT
        sums[sentence, 0] += int(scale * logarithms[k, 0])
        sums[sentence, 1] += int(scale * logarithms[k, 1])


@kernel
def _entropy(
    sentences: Array, own: Array, pair_starts: Array, context_starts: Array, weights: Array
) -> float:
    summed = 0.0
    for context in range(len(context_starts) - 1):
        if context_starts[context + 1] - context_starts[context] == 1:
            continue
        total = inner = 0.0
        for pair in range(context_starts[context], context_starts[context + 1]):
            count = 0.0
            for k in range(pair_starts[pair], pair_starts[pair + 1]):
                count += own[k, 0] * weights[sentences[k]]
            if count > 0:
                total, inner = total + count, inner + count * np.log2(count)
        if total > 0:
            summed += max(np.log2(total) - inner / total, 0.0)
    return summed
