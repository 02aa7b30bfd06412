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
from ldpt.teacher.joining import Joining, Way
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
    return Wording(replace(record, version=RAW_VERSION), words, joining.quotes)


@dataclass(frozen=True)
class OtherTranslators:
    system: System
    decoder: OpenDecoder
    threads: int
    can_join: bool  # False if the options ask for what only the tables give

    def teacher(self, named: StrPath | None, *, no_teacher: bool) -> JoinedSearch | None:
        """None if the tables translate alone. Only a teacher that is `named` is downloaded."""
        if named and (no_teacher or not self.can_join):
            raise SettingsError(
                f"--teacher does not go with --no-teacher, --drafts, {_TABLES_ONLY}"
            )
        if no_teacher or not (named or self.system.joining):
            return None
        joining = self._joining
        way = joining and joining.with_teacher
        if named and not way:
            raise self._untaught(f"--teacher {named}")
        if not (joining and joining.teacher and way and way.is_used):
            return None
        if not self.can_join:
            log.warning("The teacher is not used with %s.", _TABLES_ONLY)
            return None
        revision = joining.revision if named in (None, joining.teacher) else None
        teacher = open_teacher(
            named or joining.teacher, joining.languages, revision, download=bool(named)
        )
        network = SteeringNetwork.from_json(joining.steering) if joining.steering else None
        return replace(self._search(joining, way), teacher=teacher, network=network)

    @cached_property
    def drafts(self) -> JoinedSearch:
        if not self.can_join:
            raise SettingsError(f"--drafts does not go with {_TABLES_ONLY}")
        if not ((joining := self._joining) and (way := joining.with_drafts)):
            raise self._untaught("--dev-drafts FILE")
        if not way.is_used:
            log.info("The drafts are not used, as such drafts gained nothing on the dev set.")
        return self._search(joining, way)

    @property
    def _joining(self) -> Joining | None:
        return Joining.read(self.system.joining) if self.system.joining else None

    def _untaught(self, option: str) -> SettingsError:
        return SettingsError(
            f"{self.system.ini.path} has not learnt how far to trust this translator",
            f"Run once: ldpt tune -f MODEL DEV {option}",
        )

    def _search(self, joining: Joining, way: Way) -> JoinedSearch:
        wording = wording_of(self.system.preprocessing, joining, WordLinker(self.system.home))
        return JoinedSearch(self.decoder, wording, way, self.threads)
