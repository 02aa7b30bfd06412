"""The options --teacher and --dev-drafts: checked at the start, and fitted at the end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ldpt.corpus.options import Corpus, CorpusOptions
from ldpt.corpus.stored_units import corpus_name
from ldpt.decode.settings import MAX_SENTENCE_WORDS
from ldpt.domains.seeds import Seeds
from ldpt.moses.ini import Ini
from ldpt.runtime.errors import SettingsError
from ldpt.runtime.files import StrPath, find_file
from ldpt.runtime.progress import log
from ldpt.teacher.draft_files import Drafts, read_drafts
from ldpt.teacher.joining import Joining, Way
from ldpt.teacher.other_translators import open_teacher, wording_of
from ldpt.teacher.word_table import WordLinker
from ldpt.text.preprocessing import Preprocessing
from ldpt.tuning.dev_set import HeldOutText
from ldpt.tuning.joining.choice import SAFE_WORDS
from ldpt.tuning.joining.held_out import HeldOutPassages, units_of
from ldpt.tuning.joining.trials import GENTLE, Choice, Trials

if TYPE_CHECKING:
    from ldpt.teacher.pretrained import Teacher

LEAST_PASSAGES = 20
_MOST_WORDS = 8_000  # that the teacher translates in each way
_UNTRIED = Way(longest=SAFE_WORDS, push=GENTLE)


@dataclass(frozen=True, slots=True)
class Joiner:
    options: CorpusOptions
    threads: int
    teacher: "Teacher | None"
    drafts: list[str] | None  # one for each line or message of the dev set
    corpora: Sequence[Corpus] = ()  # that hold the held-out text

    @classmethod
    def of(
        cls,
        teacher: StrPath | None,
        drafts: Drafts | None,
        devs: Sequence[Corpus],
        options: CorpusOptions,
        threads: int,
    ) -> "Joiner | None":
        """Load the teacher, and count the drafts. `devs` are the dev sets that will be used."""
        lines = None
        if drafts is not None:
            if len(devs) != 1:
                fix = "Give it with --dev, for one domain, and without --no-tune or --tables-only."
                raise SettingsError("--dev-drafts must be the drafts of one dev set", fix)
            lines = read_drafts(drafts, len(units_of(devs[0], options)), corpus_name(devs[0], 0))
            _check_enough(len(lines))
        opened = open_teacher(teacher, (options.source, options.target)) if teacher else None
        return cls(options, threads, opened, lines, devs) if opened or lines else None

    def for_domain(self, seeds: Seeds, domain: str) -> "Joiner":
        own = [seeds.devs[domain]] if domain in seeds.devs else seeds.given.seeds.get(domain, ())
        return replace(self, corpora=[seeds.corpora[number] for number in own])

    def blank(self, words: WordLinker, text: HeldOutText | None = None) -> Joining:
        """A joining that has no way yet, but knows how a system's tokens are written."""
        firsts = [own[0][0] for own in text.references if own] if text else []
        is_true = 2 * sum(map(str.islower, firsts)) > sum(map(str.isupper, firsts))
        return Joining(
            languages=(self.options.source, self.options.target),
            case="lower" if words.is_lower else "true" if is_true else "keep",
            escape=words.is_escaped,
        )

    def fitted(
        self,
        ini: Ini,
        folder: Path,
        record: Preprocessing | None,
        text: HeldOutText | None,
        former: Joining | None = None,
    ) -> tuple[Joining, dict[str, Any]]:
        """The best ways for the system with the word tables of `folder`, and their summary."""
        words, threads = WordLinker(folder), self.threads
        if not find_file(folder / "lex.f2e"):
            log.warning(
                "The model lacks the word tables lex.f2e and lex.e2f. So a draft's words are "
                "linked by place and spelling, and letters that a teacher cannot write go missing."
            )
        joining = replace(former, quotes={}) if former else self.blank(words, text)
        wording = wording_of(record, joining, words)
        units = [u for own in self.corpora if text for u in units_of(own, self.options)]
        held = HeldOutPassages.of(text or HeldOutText([], []), units, self.drafts, record, wording)
        joining = replace(joining, quotes=held.quotes)
        wording = replace(wording, quotes=joining.quotes)
        is_enough, choices = len(held.passages) >= LEAST_PASSAGES, {}
        if self.drafts:
            _check_enough(len(held.passages))
            choices["drafts"] = Trials(ini, held, wording, threads).with_drafts()
            joining = replace(joining, with_drafts=choices["drafts"].way)
        if teacher := self.teacher:
            choice = Choice(_UNTRIED, {})
            if is_enough:
                choice = Trials(ini, held.sample(_MOST_WORDS), wording, threads).with_teacher(
                    teacher
                )
            choices["teacher"] = choice
            joining = replace(
                joining,
                languages=(self.options.source, self.options.target),
                teacher=teacher.name,
                revision=teacher.revision,
                with_teacher=choice.way,
                steering=choice.network and choice.network.as_json(),
            )
        return joining, {
            name: {"way": _in_words(own.way, f"the {name}"), "scores": own.scores}
            for name, own in choices.items()
        }


def summary_lines(summary: dict[str, Any]) -> list[str]:
    """The summary of `Joiner.fitted`, for people."""
    lines = []
    for name, own in summary.items():
        if not own["scores"]:
            lines.append(f"No held-out text could choose a way, so it is: {own['way']}.")
            continue
        labels = "the tables alone", f"the {name} alone", f"chosen: {own['way']}"
        lines.append(f"With the {name}, on the held-out sentences:")
        lines += [
            f"  BLEU {scores['bleu']:6.2f}   chrF {scores['chrf']:6.2f}   {label}"
            for label, scores in zip(labels, own["scores"].values(), strict=True)
        ]
    return lines


def _check_enough(pairs: int) -> None:
    if pairs < LEAST_PASSAGES:
        cause = f"--dev-drafts needs a dev set of at least {LEAST_PASSAGES} usable pairs"
        raise SettingsError(cause, "Give a larger one.")


def _in_words(way: Way, other: str) -> str:
    if not way.is_used:
        return "the tables alone"
    writer = f"{other}, steered by the tables" if any(way.push) else other
    if way.longest == MAX_SENTENCE_WORDS:
        return f"our search, with the phrases of {writer}"
    joins = f"; our search joins in for up to {way.longest} words, or with long phrases"
    return writer + joins * bool(way.longest)
