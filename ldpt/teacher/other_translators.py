"""Opening what a system translates with beside its tables: its teacher, or a user's drafts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ldpt.decode.decoding import OpenDecoder
from ldpt.runtime.errors import SettingsError, needs_extra
from ldpt.runtime.files import StrPath
from ldpt.runtime.progress import log
from ldpt.runtime.resources import limit_spinning
from ldpt.system.system import System
from ldpt.teacher.joined_search import JoinedSearch
from ldpt.teacher.joining import TABLES, Joining
from ldpt.teacher.steering import SteeringNetwork
from ldpt.teacher.word_table import WordLinker
from ldpt.teacher.wording import Wording
from ldpt.text.compatibility import Languages
from ldpt.text.preprocessing import RAW_VERSION, Preprocessing

if TYPE_CHECKING:
    from ldpt.teacher.pretrained import Teacher

_TABLES_ONLY = "--n-best, --moses, and tokens or XML for a raw model"


def open_teacher(
    name: StrPath, languages: Languages, revision: str | None = None, *, download: bool = True
) -> "Teacher":
    """Load a pretrained translator. Only then is torch imported."""
    if not (languages[0] and languages[1]):
        raise SettingsError("a teacher must be told the languages", "Give -s and -t.")
    limit_spinning()
    with needs_extra("teacher", f"The teacher {name}"):
        import sentencepiece  # noqa: F401  (transformers would ask for it only while loading)

        from ldpt.teacher.pretrained import Teacher
    return Teacher(str(name), revision, (languages[0], languages[1]), download=download)


def wording_of(record: Preprocessing | None, joining: Joining, words: WordLinker) -> Wording:
    if not (record and record.tokenise):
        source, target = joining.languages
        record = Preprocessing(
            source=source, target=target, case=joining.case, escape=joining.escape
        )
    return Wording(replace(record, version=RAW_VERSION), words)


@dataclass(frozen=True)
class OtherTranslators:
    system: System
    decoder: OpenDecoder
    threads: int
    can_join: bool  # False if the options ask for what only the tables give

    def teacher(self, named: StrPath | None, *, no_teacher: bool) -> JoinedSearch | None:
        """None if the tables translate alone. Only a teacher that is `named` is downloaded."""
        if named and (no_teacher or not self.can_join):
            raise SettingsError(f"--teacher does not go with --no-teacher, {_TABLES_ONLY}")
        if no_teacher or not (named or self.system.joining):
            return None
        joining = self._joining(f"--teacher {named}", needs_teacher=bool(named))
        if not joining.teacher or joining.with_teacher.name == TABLES:
            return None
        if not self.can_join:
            log.warning("The teacher is not used with %s.", _TABLES_ONLY)
            return None
        revision = joining.revision if named in (None, joining.teacher) else None
        teacher = open_teacher(
            named or joining.teacher, joining.languages, revision, download=bool(named)
        )
        network = SteeringNetwork.from_json(joining.steering)
        wording, way = self._wording(joining), joining.with_teacher
        return JoinedSearch(self.decoder, wording, way, self.threads, teacher, network)

    @cached_property
    def drafts(self) -> JoinedSearch:
        if not self.can_join:
            raise SettingsError(f"--drafts does not go with {_TABLES_ONLY}")
        joining = self._joining("--dev-drafts FILE", needs_teacher=False)
        if joining.with_drafts.name == TABLES:
            log.info("The drafts are not used, as such drafts gained nothing on the dev set.")
        return JoinedSearch(self.decoder, self._wording(joining), joining.with_drafts, self.threads)

    def _joining(self, option: str, *, needs_teacher: bool) -> Joining:
        joining = Joining.read(self.system.joining) if self.system.joining else None
        if not joining or (needs_teacher and not joining.teacher):
            raise SettingsError(
                f"{self.system.ini.path} has not learnt how far to trust another translator",
                f"Run once: ldpt tune -f MODEL DEV {option}",
            )
        return joining

    def _wording(self, joining: Joining) -> Wording:
        return wording_of(self.system.preprocessing, joining, WordLinker(self.system.home))
