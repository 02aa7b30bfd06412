"""Matching the in-domain samples and dev sets by domain, and reading them with the mix."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ldpt.corpus.known_pairs import TrainingText, held_out_only
from ldpt.corpus.monolingual import SIDES, MonolingualText, with_monolingual
from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.quick_checks import warn_about, warn_about_system
from ldpt.corpus.reading import Corpora, as_corpora, corpus_files, fingerprint, read_corpora
from ldpt.domains.em.sentence_sets import Domain, SentenceSets
from ldpt.runtime.errors import SettingsError
from ldpt.runtime.files import StrPath, stamps
from ldpt.runtime.jobs import Job

_NAME = re.compile(r"\w[\w-]{0,63}")
HELD_OUT_TEXT = {  # by the role of the input, the best first
    "dev": "the dev set",
    "seed": "a held-out part of the seed",
    "mix": "the pairs of the mix that are most like the sample",
}
_T = TypeVar("_T")

ByDomain = Corpus | Mapping[str, Corpus]
SamplesByDomain = Corpus | Sequence[Corpus] | Mapping[str, Corpus | Sequence[Corpus]]
WordsBySide = tuple[Counter[str], Counter[str]]
TextByDomain = StrPath | Mapping[str, StrPath]


@dataclass(frozen=True, slots=True)
class Seeds:
    """The inputs of a run, numbered in the order mix, seeds, dev sets, samples in one language.

    The dicts go by the name of the domain, and a single domain may have the name "".
    """

    corpora: list[Corpus]  # the mix, the parallel seeds and the dev sets
    texts: list[tuple[str, MonolingualText]]  # each with its domain
    options: CorpusOptions
    mix: range
    seeds: dict[str, range]  # a sample may be several corpora
    devs: dict[str, int]
    has_synthetic: bool = False  # whether the first seed is a teacher's translations

    @classmethod
    def of(
        cls,
        mix: list[Corpus],
        in_domain: SamplesByDomain | None,
        monolingual: tuple[TextByDomain | None, TextByDomain | None],
        dev: ByDomain | None,
        options: CorpusOptions,
    ) -> "Seeds":
        """Check the options, before any corpus is read. `monolingual` is source and target text."""
        samples: dict[str, Corpus | Sequence[Corpus]] = _by_name(in_domain)
        seeds = {name: as_corpora(sample) for name, sample in samples.items()}
        texts = []
        for side, given in zip(SIDES, monolingual, strict=True):
            files: dict[str, StrPath] = _by_name(given)
            texts += [(name, MonolingualText.find(f, side, options)) for name, f in files.items()]
        names = list(dict.fromkeys([*seeds, *(name for name, _ in texts)]))
        _check_names(names)
        if dev is None or isinstance(dev, Mapping):
            devs = dict(dev or {})
        elif len(names) == 1:
            devs = dict.fromkeys(names, dev)
        else:
            raise SettingsError("with several domains, give each dev set as --dev NAME=CORPUS")
        if stray := [name for name in devs if name not in names]:
            raise SettingsError(
                f"--dev names the domain {stray[0]}, but no --in-domain does",
                "Use the same NAME= in both options.",
            )
        cuts = list(accumulate(map(len, seeds.values()), initial=len(mix)))
        return cls(
            [*mix, *chain(*seeds.values()), *devs.values()],
            texts,
            options,
            range(len(mix)),
            {name: range(*ends) for name, ends in zip(seeds, pairwise(cuts), strict=True)},
            {name: cuts[-1] + k for k, name in enumerate(devs)},
        )

    def with_synthetic(self, pairs: Corpus) -> "Seeds":
        """These inputs of one domain, with a teacher's translations before its other seeds."""
        first = len(self.mix)
        return replace(
            self,
            corpora=[*self.corpora[:first], pairs, *self.corpora[first:]],
            seeds={"": range(first, first + len(self.seeds.get("", ())) + 1)},
            devs={name: number + 1 for name, number in self.devs.items()},
            has_synthetic=True,
        )

    @property
    def given(self) -> "Seeds":
        """The same inputs, of which only the user's own count as seeds."""
        seeds = {name: own[self.has_synthetic :] for name, own in self.seeds.items()}
        return replace(self, seeds=seeds, has_synthetic=False)

    @property
    def names(self) -> list[str]:
        """The names of the domains."""
        return list(dict.fromkeys([*self.seeds, *(name for name, _ in self.texts)]))

    @property
    def files(self) -> list[Path]:
        """Every file that is read."""
        return [*corpus_files(self.corpora, self.options), *(text.path for _, text in self.texts)]

    @property
    def fingerprint(self) -> list[Any]:
        """A description that changes when an input does, for resuming a run."""
        texts = self.texts, stamps(text.path for _, text in self.texts)
        return [fingerprint(self.corpora, self.options), self.seeds, self.devs, texts]

    def texts_of(self, domain: str) -> dict[str, int]:
        """The numbers of a domain's samples in one language, by their side."""
        numbered = enumerate(self.texts, len(self.corpora))
        return {text.side: number for number, (name, text) in numbered if name == domain}

    def roles(self, domain: str) -> dict[int, str]:
        """The inputs that a domain's model is made from, each with its role in the manifest."""
        roles = dict.fromkeys(self.mix, "mix")
        roles |= dict.fromkeys(self.seeds.get(domain, ()), "seed")
        if domain in self.devs:
            roles[self.devs[domain]] = "dev"
        return roles | {number: f"{side}-text" for side, number in self.texts_of(domain).items()}

    def held_out(self, domain: str) -> str | None:
        """The role of the input whose pairs a domain's weights are calibrated on, if any."""
        roles = self.roles(domain).values()
        return next((role for role in HELD_OUT_TEXT if role in roles), None)

    def read(self, job: Job, *systems: TrainingText) -> Corpora:
        """Read and align all inputs, and warn of what looks like a mistake in them."""
        read = read_corpora(job, self.corpora, self.options)
        read = with_monolingual(job, read, [text for _, text in self.texts])
        return self.checked(job, read, *systems)

    def checked(self, job: Job, read: Corpora, *systems: TrainingText) -> Corpora:
        """Run the quick checks, and rid the dev sets of the training text and that of `systems`."""
        texts = range(len(self.corpora), len(self.corpora) + len(self.texts))
        seeds = [*chain(*self.seeds.values()), *texts]
        warn_about(read, mix=self.mix, seeds=seeds, held_out=[*self.devs.values()])
        for name, dev in self.devs.items():
            own = TrainingText(self.seeds.get(name, ()), self.mix)
            read = held_out_only(job, read, dev, own, *systems)
        return read

    def check_against(self, read: Corpora, system: str, words: WordsBySide) -> None:
        """Warn if a sample differs from a trained system in language, letter case or escapes."""
        for number in chain(*self.seeds.values(), self.texts_of("").values()):
            warn_about_system(read, number, system, words)

    def seed_rows(self, read: Corpora, domain: str) -> range:
        """The rows of a domain's translated sample, if it has one."""
        rows = [read.rows[number] for number in self.seeds.get(domain, ())]
        return range(rows[0].start, rows[-1].stop) if rows else range(0)

    def sentence_sets(self, read: Corpora) -> SentenceSets:
        """The rows that the mix and each domain fill."""
        filled, rows = read.kept | (np.diff(read.bitext.target.offsets) > 0), read.rows
        domains = (
            Domain.of(
                name,
                filled,
                self.seed_rows(read, name),
                rows[self.devs[name]] if name in self.devs else None,
                [rows[number] for number in self.texts_of(name).values()],
                self.given.seed_rows(read, name),
            )
            for name in self.names
        )
        lines = sum(len(rows[number]) for number in self.mix)
        return SentenceSets(len(filled), filled[:lines], tuple(domains))


def _by_name(given: _T | Mapping[str, _T] | None) -> dict[str, _T]:
    if isinstance(given, Mapping):
        for name in given:
            if not _NAME.fullmatch(name):
                raise SettingsError(
                    f"{name!r} cannot name a domain's folder", "Use letters, digits, _ and - only."
                )
        return dict(given)
    return {} if given is None else {"": given}


def _check_names(names: list[str]) -> None:
    if not names:
        raise SettingsError(
            "there is no sample of your domain",
            "Give --in-domain, --in-domain-source or --in-domain-target.",
        )
    if "" in names and len(names) > 1:
        raise SettingsError(
            "some samples have a NAME= and others have none", "Name the domain of each of them."
        )
    if len({name.casefold() for name in names}) < len(names):
        raise SettingsError("two domains have names that differ in letter case only")
