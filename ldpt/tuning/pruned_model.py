"""`--keep`: pruning a new model in place, and saying what pruning saved and cost."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.reading import corpus_files
from ldpt.decode.decoder import Decoder
from ldpt.decode.feature_vector import Features
from ldpt.decode.settings import TUNING_STACK
from ldpt.runtime.jobs import Job
from ldpt.store.manifest import Manifest
from ldpt.system.system import System
from ldpt.tables.settings import Keep
from ldpt.tables.text.pruning import Pruning, write_pruned
from ldpt.tuning.dev_set import HeldOutText


def prune_in_place(job: Job, manifest: Manifest, folder: Path, keep: Keep) -> Manifest:
    """Prune the tables of a model's draft. Returns its manifest, with the sizes in the summary."""
    files, store = [table.file for table in manifest.tables], folder / "store"
    size, new_store = bytes_of(folder, files), folder / ".pruned"
    with job.timed("pruning"):
        kept = write_pruned(job, store, manifest.tables, Pruning(keep=keep), folder, new_store)
    for frame in [*new_store.iterdir()]:
        shutil.rmtree(store / frame.name)
        frame.rename(store / frame.name)
    new_store.rmdir()
    entries = [manifest.tables[0].entries, kept[0]]
    sizes = {"keep": str(keep), "entries": entries, "bytes": [size, bytes_of(folder, files)]}
    tables = tuple(replace(t, entries=n) for t, n in zip(manifest.tables, kept, strict=True))
    return replace(manifest, tables=tables, files={}, summary=manifest.summary | {"pruning": sizes})


def bytes_of(folder: Path, files: Iterable[str]) -> int:
    """The size of those of these files that exist."""
    return sum((folder / file).stat().st_size for file in files if (folder / file).exists())


def size_line(sizes: Mapping[str, Any]) -> str:
    """The sizes before and after pruning, for a closing summary."""
    (before, after), (old, new) = sizes["entries"], sizes["bytes"]
    return (
        f"--keep {sizes['keep']} left {after:,} of {before:,} phrase pairs. "
        f"The text tables take {new / 1e6:,.1f} MB{f' in place of {old / 1e6:,.1f}' * bool(old)}."
    )


@dataclass(frozen=True, slots=True)
class PruningTest:
    """A dev set on which a whole system is compared with its pruned export."""

    whole: System
    text: HeldOutText
    files: list[Path]  # those of the dev set
    threads: int

    @classmethod
    def of(cls, dev: Corpus, whole: System, threads: int) -> "PruningTest":
        Features(whole.ini)  # refuses a system that only Moses can decode
        options = CorpusOptions().following(whole.preprocessing)
        options = replace(options, source=whole.languages[0], target=whole.languages[1])
        text = HeldOutText.read(dev, options, whole, threads)
        return cls(whole, text, [*map(Path, corpus_files([dev], options))], threads)

    def scores(self, pruned: System) -> dict[str, dict[str, float]]:
        def of(system: System) -> dict[str, float]:
            sources = self.text.sources
            decoder = Decoder(system.ini, sources, stack=TUNING_STACK, threads=self.threads)
            return self.text.scores(decoder.translations({}, range(len(sources))))

        return {"whole": of(self.whole), "pruned": of(pruned)}
