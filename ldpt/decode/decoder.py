"""A system loaded for certain sentences, which can then be translated under any weights."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from ldpt.decode.constraints import constraints_of
from ldpt.decode.derivations import Derivations, best_derivations
from ldpt.decode.entries import COPIED, Entries, joined_ranges
from ldpt.decode.feature_vector import Features
from ldpt.decode.features.phrase_table import PhraseTableFeature
from ldpt.decode.graph import NONE, Graph, new_graph
from ldpt.decode.index.arrays import SystemIndex
from ldpt.decode.index.building import arrays_for
from ldpt.decode.index.cache import existing_arrays
from ldpt.decode.input_entries import InputEntries, look_up
from ldpt.decode.n_best import Candidates, Line, Weights, span_text
from ldpt.decode.offers import table_scores, with_offers
from ldpt.decode.search import search
from ldpt.decode.sentence import Sentence, Translation
from ldpt.decode.texts import as_sentences
from ldpt.decode.translation_options import TranslationOptions, add_shortlists
from ldpt.moses.ini import Ini
from ldpt.runtime.kernels import Array
from ldpt.runtime.progress import bar

R = TypeVar("R")
_Points = list[tuple[int, int]]

_BATCH = 8  # sentences in a thread's task


class Alternatives(NamedTuple):
    """A sentence's best translations, and then its options. Scores are for weights of size 1."""

    words: Array  # of all in a row, as numbers for `Decoder.spell`
    cuts: Array
    totals: Array  # [translations]
    spans: Array  # [options]: the start and end in the source. Those of a span stand together
    estimates: Array  # [options]
    table_values: Array  # [options, scores of the first table]: their logarithms
    is_offer: Array  # [options]
    copied: Array  # the unknown words, as numbers


class Decoder:
    """Our own decoder. Its methods take weights that replace the ini's, and a range of sentences.

    Without an `index`, it uses the system's cached index if there is one, and else reads what the
    sentences need from the text files. The translations are the same either way.
    """

    def __init__(
        self,
        ini: Ini,
        sentences: Sequence[list[str] | Sentence],
        *,
        stack: int,
        threads: int,
        index: SystemIndex | None = None,
    ) -> None:
        self._features = features = index.features if index else Features(ini)
        self._sentences = as_sentences(sentences, features.switches.xml_input)
        self._stack, self._threads = stack, threads
        self._starts = np.cumsum([0, *map(len, self._sentences)])
        self._index = index or SystemIndex(
            features, existing_arrays(features) or arrays_for(features, self._sentences, threads)
        )
        self._is_short = index is not None  # an index that outlives this decoder keeps shortlists
        self._plain = look_up(self._index, self._sentences, short=self._is_short)
        if self._is_short:
            add_shortlists(self._index, self._plain)
        self._found = with_offers(self._index, self._plain, self._sentences)
        self.spell = self._found.output_words.spell

    @cached_property
    def _whole(self) -> InputEntries:
        """All entries, as weights other than the ini's need them."""
        return with_offers(self._index, look_up(self._index, self._sentences), self._sentences)

    def offer_scores(self) -> tuple[Array, float]:
        """What each allowed offer gets from the tables and its bonus, and the unit of that."""
        first, features = len(self._plain.entries), self._features
        scores = table_scores(features, self._found.entries.values[first:])
        if self._found.bonuses is not None:
            scores += self._found.bonuses[first:]
        return scores, features.size_of(features.weights)

    def translations(self, weights: Weights, rows: range) -> list[str]:
        """The best translation of each sentence, as tokens joined by blanks."""

        def text(_: int, options: Entries, found: Derivations) -> str:
            return " ".join(self.spell(_target_words(options, found)[0]))

        return list(self._decode(weights, rows, 1, False, text))

    def aligned_translations(self, count: int) -> list[list[Translation]]:
        """The `count` best distinct translations of each sentence, under the ini's weights."""

        def aligned(_: int, options: Entries, found: Derivations) -> list[Translation]:
            return self._aligned(options, found)

        return list(self._decode({}, range(len(self._sentences)), count, count > 1, aligned))

    def lines(self, weights: Weights, rows: range, count: int, distinct: bool) -> Iterator[Line]:
        """The n-best lists, with each line's segmentation and word alignment."""
        for lines in self._decode(weights, rows, count, distinct, self._lines):
            yield from lines

    def candidates(
        self, weights: Weights, rows: range, count: int
    ) -> tuple[dict[str, int], list[Candidates]]:
        """The tuned features with their numbers of scores, and lists of distinct translations."""
        tuned = self._features.tuned
        columns = [k for part in tuned.values() for k in range(part.start, part.stop)]

        def keep(_: int, options: Entries, found: Derivations) -> Candidates:
            return Candidates(
                *_target_words(options, found), found.values[:, columns], found.totals
            )

        counts = {name: part.stop - part.start for name, part in tuned.items()}
        return counts, list(self._decode(weights, rows, count, True, keep))

    def alternatives(
        self, batches: Iterable[list[int]], count: int
    ) -> Iterator[tuple[list[int], list[Alternatives]]]:
        """For each batch of sentences, their `count` best translations and their options."""
        features, options = self._features, self._options({})
        size, first = features.size_of(features.weights), options.model.first_options
        table = features.function(PhraseTableFeature).columns[0]

        def gather(row: int, entries: Entries, found: Derivations) -> Alternatives:
            phrases = options.spans[self._starts[row] : self._starts[row + 1]]
            starts, further = np.nonzero(phrases != NONE)
            phrases = phrases[starts, further]
            own, cuts = joined_ranges(first[phrases], first[phrases + 1])
            places, ends = joined_ranges(entries.offsets[own], entries.offsets[own + 1])
            words, listed = _target_words(entries, found)
            return Alternatives(
                np.append(words, entries.output_words[places]),
                np.append(listed, len(words) + ends[1:]),
                found.totals / size,
                np.column_stack((starts, starts + further + 1)).repeat(np.diff(cuts), axis=0),
                options.model.options["estimate"][own] / size,
                entries.values[own, table],
                options.is_offer[own],
                entries.output_words[entries.offsets[own[entries.paths[own] == COPIED]]],
            )

        for rows in batches:
            yield rows, list(self._searched(options, rows, count, True, gather))

    def numbers(self, words: list[str]) -> Array:
        """The numbers that `candidates` gives these words; -1 for one that cannot come up."""
        return np.array(list(map(self._found.output_words.number, words)), np.int32)

    def _decode(
        self,
        weights: Weights,
        rows: range,
        count: int,
        distinct: bool,
        finish: Callable[[int, Entries, Derivations], R],
    ) -> Iterator[R]:
        return self._searched(self._options(weights), rows, count, distinct, finish)

    def _options(self, weights: Weights) -> TranslationOptions:
        vector = self._features.weights.copy()
        for name, numbers in weights.items():
            vector[self._features.columns[name]] = numbers
        found = self._whole if weights and self._is_short else self._found
        return TranslationOptions(self._index, found, vector)

    def _searched(
        self,
        options: TranslationOptions,
        rows: Sequence[int],
        count: int,
        distinct: bool,
        finish: Callable[[int, Entries, Derivations], R],
    ) -> Iterator[R]:
        """Search each sentence, and yield what `finish` makes of its best derivations."""
        local = threading.local()

        def translate(row: int) -> R:
            if not hasattr(local, "graph"):
                local.graph = self._new_graph(options, rows)
            best, words = self._search(options, local.graph, row), len(self._sentences[row])
            found = best_derivations(
                options.entries, local.graph, best, words, count, distinct=distinct
            )
            return finish(row, options.entries, found)

        if len(rows) <= 1:  # as from a `Translator`: no thread and no bar is worth starting
            yield from map(translate, rows)
            return
        size = min(_BATCH, -(-len(rows) // self._threads))
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        with ThreadPoolExecutor(self._threads) as pool, bar("Translating", len(rows)) as advance:
            for start in range(0, len(batches), wave := 32 * self._threads):  # bounds the memory
                work = batches[start : start + wave]
                for done in pool.map(lambda batch: [translate(row) for row in batch], work):
                    advance(len(done))
                    yield from done

    def _new_graph(self, options: TranslationOptions, rows: Sequence[int]) -> Graph:
        return new_graph(
            words=max(len(self._sentences[row]) for row in rows),
            longest_phrase=options.spans.shape[1],
            distortion_limit=options.model.distortion_limit,
            stack=self._stack,
            states=len(options.model.start_state),
            gains=len(options.model.weights),
        )

    def _search(self, options: TranslationOptions, graph: Graph, row: int) -> int:
        """Fill the graph for one sentence, and return its best hypothesis."""
        sentence, switches = self._sentences[row], self._features.switches
        data = options.kernel_data(sentence.words)
        spans = options.spans[self._starts[row] : self._starts[row + 1]]
        options.set_shifts(graph.shifts, spans, data)
        arguments = (
            data,
            graph,
            spans,
            constraints_of(sentence, monotone_at_punctuation=switches.monotone_at_punctuation),
            self._stack,
        )
        best = search(options.model, *arguments)
        if best == NONE:  # without reordering, no wall or zone is ever in the way
            best = search(options.model._replace(distortion_limit=0), *arguments)
        return best

    def _aligned(self, options: Entries, found: Derivations) -> list[Translation]:
        """Each derivation's words, with their alignment to the source."""
        words, cuts = _target_words(options, found)
        spellings, translations = self.spell(words), []
        points_of = cache(lambda option: _alignment_points(options.alignments[option]))
        for k, total in enumerate(found.totals.tolist()):
            alignment, unknown, phrases = _Points(), list[int](), []
            for option, start, end, first, last in _phrases(options, found, k):
                alignment += [(start + f, first + e) for f, e in points_of(option)]
                phrases.append((path := options.paths.item(option), start, end, first, last))
                if path == COPIED:
                    unknown += range(first, last)
            own = spellings[cuts[k] : cuts[k + 1]]
            translations.append(Translation(own, alignment, unknown, total, phrases=phrases))
        return translations

    def _lines(self, row: int, options: Entries, found: Derivations) -> list[Line]:
        lines, values = [], found.values.tolist()
        for k, translation in enumerate(self._aligned(options, found)):
            segments = " ".join(
                f"{span_text(start, end)}={span_text(first, last)}"
                for _, start, end, first, last in _phrases(options, found, k)
            )
            points = "".join(f"{f}-{e} " for f, e in translation.alignment)
            named = {name: values[k][columns] for name, columns in self._features.tuned.items()}
            lines.append(Line(row, translation.words, named, translation.score, (segments, points)))
        return lines


def _phrases(options: Entries, found: Derivations, k: int) -> Iterator[tuple[int, ...]]:
    """For each phrase of derivation k: its option, its source span, and its target span."""
    written, offset = 0, options.offsets.item
    for option, start, end in found.phrases[k].tolist():
        if option == NONE:
            return
        first, written = written, written + offset(option + 1) - offset(option)
        yield option, start, end, first, written


def _target_words(options: Entries, found: Derivations) -> tuple[Array, Array]:
    """The target words of all derivations in a row, and the offsets that cut them."""
    used = found.phrases[:, :, 0].ravel()
    places, cuts = joined_ranges(options.offsets[np.maximum(used, 0)], options.offsets[used + 1])
    return options.output_words[places], cuts[:: found.phrases.shape[1]].copy()


@lru_cache(maxsize=1 << 12)
def _alignment_points(text: str) -> _Points:
    return sorted((int(f), int(e)) for f, e in (point.split("-") for point in text.split()))
