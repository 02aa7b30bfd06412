"""What EM keeps of the phrase index: recurring pairs, and the counts behind held-out pairs."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ldpt.domains.em.held_out import HELD_OUT, MIX, SEED, HeldOutGroups
from ldpt.domains.em.leave_one_out import PairOccurrences
from ldpt.domains.em.sentence_sets import SentenceSets
from ldpt.runtime.jobs import Job
from ldpt.runtime.kernels import Array
from ldpt.tables.array_files import load_arrays, map_array, save_arrays
from ldpt.tables.train.index import PhraseIndex
from ldpt.tables.train.occurrences import SOURCE, TARGET


@dataclass(frozen=True, slots=True)
class PhraseStatistics:
    """A scratch folder that `gather_phrase_statistics` has filled."""

    folder: Path
    partitions: int
    sources: list[int]  # the number of source phrases in each domain's table

    def files(self, *sides: int) -> list[Path]:
        """The files of `PairOccurrences` whose contexts are the phrases of these sides."""
        return [self.folder / f"{side}-{k}" for side in sides for k in range(self.partitions)]

    def held_out(self, domain: int) -> HeldOutGroups:
        """The counts on which the cross-entropy of a domain's held-out text depends."""
        files = (part.with_suffix(f".{domain}") for part in self.files(SOURCE, TARGET))
        return HeldOutGroups.joined(
            HeldOutGroups(*load_arrays(file, len(HeldOutGroups._fields))) for file in files
        )

    def mean_entropy(self, job: Job, domain: int, weights: Array) -> float:
        """The entropy of p(.|f) in bits, averaged over the source phrases of a domain's table."""
        file = job.fresh_folder("entropy") / "weights"
        save_arrays(file, weights.astype(np.float32))
        summed = sum(job.map("Measuring entropy", partial(_entropy, file), self.files(SOURCE)))
        return summed / max(self.sources[domain], 1)


def gather_phrase_statistics(
    job: Job, index: PhraseIndex, sets: SentenceSets, stage: str
) -> PhraseStatistics:
    """Read the index once, and keep the small part of it that EM reads again and again."""

    def work(folder: Path) -> list[int]:
        kinds = np.zeros((len(sets.domains), 2, sets.rows), np.uint8)  # in EM, and in the table
        for row, domain in zip(kinds, sets.domains, strict=True):
            row[:, : len(sets.mix)] = sets.mix * MIX
            row[:, domain.seed], row[0, domain.held_out] = SEED, HELD_OUT
        save_arrays(folder / "kinds", kinds)
        parts = [(side, k) for side in (SOURCE, TARGET) for k in range(index.partitions)]
        return np.sum(
            job.run("Gathering evidence", partial(_gather, index, folder), parts), 0
        ).tolist()

    return PhraseStatistics(job.folder / stage, index.partitions, job.stage(stage, work))


def _gather(index: PhraseIndex, folder: Path, part: tuple[int, int]) -> list[int]:
    side, partition = part
    view, file, sources = index.view(side, partition), folder / f"{side}-{partition}", []
    PairOccurrences.of_phrases(view).save(file)
    for domain, (kinds, final) in enumerate(map_array(folder / "kinds")):
        save_arrays(
            file.with_suffix(f".{domain}"),
            *HeldOutGroups.of(view, kinds, with_pairs=side == SOURCE),
        )
        sources.append(view.only(final.take(view.sentences) > 0).contexts if side == SOURCE else 0)
    return sources


def _entropy(weights: Path, file: Path) -> float:
    return PairOccurrences.load(file).entropy(map_array(weights))
