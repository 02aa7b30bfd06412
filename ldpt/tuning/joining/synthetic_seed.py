"""The teacher's translations of an in-domain source text, as a further seed."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from ldpt.corpus.monolingual import lines_of_text
from ldpt.domains.seeds import Seeds
from ldpt.runtime.lines import read_lines
from ldpt.runtime.progress import log
from ldpt.store.manifest import Manifest
from ldpt.teacher.other_translators import wording_of
from ldpt.teacher.teacher_drafts import Lesson
from ldpt.teacher.word_table import WordLinker
from ldpt.translation.passages import PassageCutter
from ldpt.translation.requests import Request
from ldpt.tuning.joining.joiner import Joiner

_MOST_WORDS = 50_000  # of the text; the teacher needs some minutes for them


def with_synthetic_seed(
    seeds: Seeds,
    joiner: Joiner | None,
    build: Callable[[Seeds, Path], Manifest],
    scratch: Path,
) -> Seeds:
    """The seeds with the teacher's pairs, if a trial system that `build` makes gains by them.

    Without held-out text, they are used only if there is no translated sample.
    """
    texts = [text for _, text in seeds.texts if text.side == "source"]
    if not (joiner and joiner.teacher and texts and seeds.names == [""]):
        return seeds
    log.info("Trying the teacher's translations of %s as a seed.", texts[0].name)
    with TemporaryDirectory(prefix=".trial-", dir=scratch) as name:
        for folder in (other := Path(name, "with"), own := Path(name, "without")):
            folder.mkdir()
        plain = build(seeds, own)
        before = _held_out_score(plain)
        if before is None and seeds.seeds:
            log.info("They are not used, as no held-out text can show that they gain.")
            return seeds
        cutter, words = PassageCutter(plain.preprocessing), WordLinker(own)
        lines = read_lines(lines_of_text(texts[0], seeds.options, Path(name)).path)
        lines = lines[:: 1 + sum(line.count(" ") + 1 for line in lines) // _MOST_WORDS]
        requests = (Request(line, syntax=cutter.source.syntax) for line in dict.fromkeys(lines))
        passages = [passage for request in requests for passage in cutter.passages(request)]
        wording = wording_of(plain.preprocessing, joiner.blank(words), words)
        drafts = Lesson(joiner.teacher, wording, passages, joiner.threads).drafts()
        pairs = [
            (p.segment.plain if p.segment else " ".join(p.words), "".join(draft.spellings).strip())
            for p, found in zip(passages, drafts, strict=True)
            if (draft := next(found, None)) and draft.is_whole
        ]
        further = seeds.with_synthetic(pairs) if pairs else seeds
        if before is None:
            return further
        after = _held_out_score(build(further, other)) or 0
    verdict = "used" if after > before else "not used"
    log.info(
        "They are %s: the mean of BLEU and chrF goes from %.2f to %.2f.", verdict, before, after
    )
    return further if after > before else seeds


def _held_out_score(manifest: Manifest) -> float | None:
    scores = manifest.summary.get("tuning", {}).get("scores")
    return sum(scores["tuned"].values()) / 2 if scores else None
