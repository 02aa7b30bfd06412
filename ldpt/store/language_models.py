"""Which language models a trained or adapted model gets."""

from dataclasses import dataclass
from pathlib import Path

from ldpt.bitext import Side
from ldpt.corpus.reading import Corpora, read_text
from ldpt.lm.estimation import check_order, estimate
from ldpt.lm.occurrences import Text
from ldpt.runtime.errors import SettingsError
from ldpt.runtime.files import Paths, as_paths
from ldpt.runtime.jobs import Job
from ldpt.store.manifest import LanguageModel
from ldpt.store.user_lm import users_model

GENERAL_FILE, IN_DOMAIN_FILE = "lm.arpa.gz", "lm.in-domain.arpa.gz"


@dataclass(frozen=True, slots=True)
class LanguageModelOptions:
    """The options --lm, --lm-text, --lm-order and --no-lm."""

    own: tuple[LanguageModel, ...]  # the user's; they take the place of the model of all text
    text: tuple[str, ...]  # monolingual text for the model of all text
    order: int
    wanted: bool

    @classmethod
    def of(cls, lm: Paths, lm_text: Paths, lm_order: int, no_lm: bool) -> "LanguageModelOptions":
        """Check the options of these names, before any work is done."""
        check_order(lm_order)
        own, text = as_paths(lm), as_paths(lm_text)
        if text and (own or no_lm):
            raise SettingsError(
                "--lm-text adds to the language model of all text, which "
                f"{'--lm replaces' if own else '--no-lm leaves out'}",
                "Give one of the two options.",
            )
        return cls(tuple(map(users_model, own)), text, lm_order, not no_lm)

    @property
    def files(self) -> list[Path]:
        return [Path(path) for path in (*self.text, *(model.path for model in self.own))]

    def further_text(self, job: Job, corpora: Corpora) -> Side | None:
        """Read the files of --lm-text, prepared as the corpora were."""
        if not self.text:
            return None
        options = corpora.options.following(corpora.preprocessing)
        return read_text(job, self.text, options, "target", "lm-text")

    def write_general(
        self, job: Job, counted: Text, further: Side | None, model: Path, label: str = ""
    ) -> tuple[LanguageModel, ...]:
        """Write the model of all text into the folder `model`, unless the user has their own."""
        if self.own:
            return self.own
        texts = [counted] if further is None else [counted, (further, None)]
        return self._write(job, texts, model / GENERAL_FILE, f"lm{label}")

    def write_in_domain(
        self, job: Job, chosen: Text, model: Path, label: str
    ) -> tuple[LanguageModel, ...]:
        """Write the model of the in-domain sentences into the folder `model`."""
        return self._write(job, [chosen], model / IN_DOMAIN_FILE, f"lm.in-domain{label}")

    def _write(
        self, job: Job, texts: list[Text], file: Path, stage: str
    ) -> tuple[LanguageModel, ...]:
        if not self.wanted:
            return ()
        estimate(job, texts, file, order=self.order, stage=stage)
        return (LanguageModel(path=file.name, order=self.order),)
