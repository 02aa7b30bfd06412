"""Translating the held-out passages in each way, to find the best."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ldpt.decode.decoder import Decoder
from ldpt.decode.feature_vector import Features
from ldpt.decode.index.arrays import SystemIndex
from ldpt.decode.index.building import arrays_for
from ldpt.decode.sentence import Offer, Sentence, Translation
from ldpt.decode.settings import MAX_SENTENCE_WORDS, TUNING_STACK
from ldpt.moses.ini import Ini
from ldpt.runtime.progress import log
from ldpt.teacher.drafts import Draft, Trust
from ldpt.teacher.joined_search import JoinedSearch, prevails
from ldpt.teacher.joining import Way
from ldpt.teacher.steering import Push, SteeringNetwork
from ldpt.teacher.teacher_drafts import Lesson
from ldpt.teacher.wording import Wording
from ldpt.tuning.joining.choice import SAFE_WORDS, Judge, Trial
from ldpt.tuning.joining.held_out import HeldOutPassages

if TYPE_CHECKING:
    from ldpt.teacher.pretrained import Teacher

GENTLE, FITTED = Push(seed=0.25, domain=0.15), Push(fitted=1.0)
_TRUSTS = Trust(), Trust(0.05, 0.15, 0.1)
_LONGEST = SAFE_WORDS, 5, 8, MAX_SENTENCE_WORDS
_STRAY = 0.01  # the share of the words of misplaced drafts that may pass for the right ones
_GUARD_COST = 0.1  # in BLEU or chrF: the most that the guard against them may cost

_Drafts = list[list[Draft]]  # of each passage


class Choice(NamedTuple):
    way: Way
    scores: dict[str, dict[str, float]]  # of "tables", "other" and "chosen"
    network: SteeringNetwork | None = None


class Trials:
    def __init__(self, ini: Ini, text: HeldOutPassages, wording: Wording, threads: int) -> None:
        self._ini, self._text, self._wording, self._threads = ini, text, wording, threads
        self._lengths = [len(passage.words) for passage in text.passages]
        self._judge = Judge(self._lengths, [reference.words for reference in text.references])

    def with_drafts(self) -> Choice:
        """The best way for drafts such as the passages have."""
        passages, search = self._text.passages, self._search([])
        moved = [p._replace(draft=passages[k - 2].draft) for k, p in enumerate(passages)]
        strengths = [own[0].links.strength if own else 0 for own in search.drafts(moved)]
        drafts = search.drafts(passages)

        def guarded(stray: float) -> Choice:
            least = np.quantile(strengths, 1 - stray, weights=self._lengths, method="inverted_cdf")
            return self._best(drafts, {Way(least_strength=round(float(least), 3)): drafts})

        choice = guarded(_STRAY)
        if choice.way.is_used and choice.scores["tables"]["bleu"] > choice.scores["other"]["bleu"]:
            return guarded(0)  # a draft that is wrongly ignored then costs little
        return choice

    def with_teacher(self, teacher: "Teacher") -> Choice:
        """The best way for a teacher. Each half is steered by a network fitted on the other."""
        from ldpt.teacher.steering_fit import examples, fit_steering

        log.info("Trying the teacher alone and steered, on %s words.", f"{sum(self._lengths):,}")
        passages, opened = self._text.passages, self._search([]).decoder
        cut, is_lower = len(passages) // 2, self._wording.form.case == "lower"
        lessons, decoders, found = [], [], []
        for rows in (slice(cut), slice(cut, None)):
            lesson = Lesson(teacher, self._wording, passages[rows], self._threads)
            firsts = accumulate(map(len, lesson.prompts), initial=0)
            parts = zip(firsts, lesson.prompts, passages[rows], self._text.references[rows])  # noqa: B905
            wanted = {
                first: self._wording.wanted(reference, prompts[0], passage, teacher)
                for first, prompts, passage, reference in parts
                if len(prompts) == 1
            }
            with opened(lesson.sentences) as decoder:
                assert isinstance(decoder, Decoder)
                found.append(examples(lesson, decoder, wanted, is_lower=is_lower))
            lessons.append(lesson)
            decoders.append(decoder)
        networks = [fit_steering(own) if all(found) else None for own in reversed(found)]

        def drafts(push: Push) -> _Drafts:
            return [
                list(own)
                for lesson, decoder, network in zip(lessons, decoders, networks, strict=True)
                for own in lesson.drafts((decoder, network, push) if any(push) else None)
            ]

        pushes = [GENTLE, FITTED] if all(found) else [GENTLE]
        choice = self._best(drafts(Push()), {Way(push=push): drafts(push) for push in pushes})
        if choice.way.push.fitted:
            return choice._replace(network=fit_steering([*found[0], *found[1]]))
        return choice

    def _best(self, plain: _Drafts, written: dict[Way, _Drafts]) -> Choice:
        """Among the parents, the ways in which drafts stand, and the best of these searched."""
        search = self._search([plain, *written.values()])

        def trial(way: Way, drafts: _Drafts) -> Trial:
            found = replace(search, way=way).joined(self._text.passages, drafts)
            return Trial(way, [own[0] if own else Translation([], [], [], 0) for own in found])

        tables, alone = trial(Way(is_used=False), plain), trial(Way(), plain)
        others = [trial(way, drafts) for way, drafts in written.items()]
        standing = self._judge.best(others, [])
        for trust in _TRUSTS:
            way = replace(standing.way, trust=trust, longest=MAX_SENTENCE_WORDS)
            joined = trial(way, written[standing.way])
            others += [self._mixed(joined, standing, longest) for longest in _LONGEST]
        chosen = self._judge.best([tables, alone], others)
        if chosen is alone and standing.way.least_strength:
            pairs = zip(*(self._judge.scores(t).values() for t in (alone, standing)), strict=True)
            chosen = standing if all(a - b <= _GUARD_COST for a, b in pairs) else alone
        named = {"tables": tables, "other": alone, "chosen": chosen}
        return Choice(chosen.way, {name: self._judge.scores(own) for name, own in named.items()})

    def _mixed(self, joined: Trial, standing: Trial, longest: int) -> Trial:
        both = zip(joined.translations, standing.translations, self._lengths, strict=True)
        taken = [ours if prevails(ours, n, longest) else draft for ours, draft, n in both]
        return Trial(replace(joined.way, longest=longest), taken)

    def _search(self, drafts: Sequence[_Drafts]) -> JoinedSearch:
        """A search that has loaded what the passages and all these drafts need."""
        sentences = [
            Sentence(p.words, offers=[_whole(own[k][0]) for own in drafts if own[k]])
            for k, p in enumerate(self._text.passages)
        ]
        features, threads = Features(self._ini), self._threads
        index = SystemIndex(features, arrays_for(features, sentences, threads))
        decoder = partial(Decoder, self._ini, stack=TUNING_STACK, threads=threads, index=index)
        return JoinedSearch(lambda own: nullcontext(decoder(own)), self._wording, Way(), threads)


def _whole(draft: Draft) -> Offer:
    return Offer(0, 1, tuple(draft.words), "", 0, 0)
