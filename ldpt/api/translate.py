"""`ldpt translate`: sentences or a catalog, and a moses.ini, to translations or n-best lists."""

from collections.abc import Iterable, Sequence

from ldpt.corpus.options import Corpus
from ldpt.decode import settings
from ldpt.documents.filling import FilledFile
from ldpt.documents.translator import TextTranslator
from ldpt.runtime.files import Paths, StrPath
from ldpt.teacher.draft_files import Drafts
from ldpt.translation.requests import ScoredTranslation


def translate(
    sentences: Iterable[str],
    *,
    config: StrPath,
    stack: int = settings.STACK,
    n_best: int | None = None,
    distinct: bool = False,
    raw: bool | None = None,
    glossary: Paths = (),
    tm: Corpus | Sequence[Corpus] = (),
    no_tm: bool = False,
    protect: str | Sequence[str] = (),
    teacher: StrPath | None = None,
    no_teacher: bool = False,
    min_confidence: float | None = None,
    drafts: Drafts | None = None,
    moses: StrPath | None = None,
    threads: int | None = None,
) -> list[str]:
    """Translate with the system of a moses.ini or model folder, giving one line per sentence.

    With `n_best`, give instead the lines of Moses's n-best list, with segmentation and word
    alignment; `distinct` keeps only the best derivation of each translation. A model that was built
    from raw text takes raw text and gives readable text, unless `raw` is False. With `moses`, that
    program decodes, so the system may have any features and binary models.

    The terms of each `glossary` are forced. A raw sentence that the model's seed holds comes back
    as stored, unless `no_tm` is set, and so does one that a corpus of `tm` holds. Raw text that
    matches a regular expression of `protect` is not translated.

    A model's teacher is used unless `no_teacher` is set. `teacher` says where it is now, or lets it
    be downloaded. `drafts` are another translator's translations: a file, or one string for each
    sentence. They are used in place of the teacher.

    A translation whose confidence is below `min_confidence` is left empty.
    `Translator.translate_scored` gives the confidences.
    """
    translator = TextTranslator(
        config=config,
        stack=stack,
        n_best=n_best,
        distinct=distinct,
        raw=raw,
        glossary=glossary,
        tm=tm,
        no_tm=no_tm,
        protect=protect,
        teacher=teacher,
        no_teacher=no_teacher or drafts is not None,
        min_confidence=min_confidence,
        moses=moses,
        threads=threads,
    )
    return list(translator.all_of(sentences, "sentences", drafts))


def translate_file(
    file: Paths,
    *,
    config: StrPath,
    output: StrPath | None = None,
    in_place: bool = False,
    redo_fuzzy: bool = False,
    stack: int = settings.STACK,
    glossary: Paths = (),
    tm: Corpus | Sequence[Corpus] = (),
    no_tm: bool = False,
    protect: str | Sequence[str] = (),
    teacher: StrPath | None = None,
    no_teacher: bool = False,
    min_confidence: float | None = None,
    moses: StrPath | None = None,
    force: bool = False,
    threads: int | None = None,
) -> FilledFile:
    """Write a PO or XLIFF file again as `output`, with its untranslated messages filled.

    All but the seed's own translations are marked for review, and nothing else in the file
    changes. `redo_fuzzy` also drafts the messages that `msgmerge --previous` guessed.

    `file` may be a folder, or a list of files and folders; `output` is then a folder. `in_place`
    writes each file back instead. The model must be made from raw text. The other arguments are
    those of `translate`.
    """
    translator = TextTranslator(
        config=config,
        stack=stack,
        raw=None,
        glossary=glossary,
        tm=tm,
        no_tm=no_tm,
        protect=protect,
        teacher=teacher,
        no_teacher=no_teacher,
        min_confidence=min_confidence,
        moses=moses,
        threads=threads,
    )
    return translator.files(file, output, in_place=in_place, redo_fuzzy=redo_fuzzy, force=force)


class Translator:
    """A system that stays loaded, so that a sentence takes milliseconds. Threads may share one.

    The first one for a system builds an index of its tables and language models in the user's cache
    folder. Later ones only map that index into memory. The arguments are those of `translate`, and
    so are the translations.
    """

    def __init__(
        self,
        config: StrPath,
        *,
        stack: int = settings.STACK,
        raw: bool | None = None,
        glossary: Paths = (),
        tm: Corpus | Sequence[Corpus] = (),
        no_tm: bool = False,
        protect: str | Sequence[str] = (),
        teacher: StrPath | None = None,
        no_teacher: bool = False,
        min_confidence: float | None = None,
        threads: int | None = None,
    ) -> None:
        self._translator = TextTranslator(
            config=config,
            stack=stack,
            raw=raw,
            glossary=glossary,
            tm=tm,
            no_tm=no_tm,
            protect=protect,
            teacher=teacher,
            no_teacher=no_teacher,
            min_confidence=min_confidence,
            threads=threads,
            resident=True,
        )

    @property
    def languages(self) -> tuple[str, str]:
        """The codes of the source and the target language, or "" where the model states none."""
        return self._translator.languages

    def translate(self, sentences: Iterable[str], *, drafts: Drafts | None = None) -> list[str]:
        """One translation for each sentence."""
        return list(self._translator.lines(sentences, "sentences", drafts=drafts))

    def translate_scored(
        self, sentences: Iterable[str], *, drafts: Drafts | None = None
    ) -> list[ScoredTranslation]:
        """The same translations, each with its origin and confidence."""
        answers = self._translator.answers(sentences, "sentences", drafts=drafts)
        return list(map(ScoredTranslation.of, answers))

    def learn(self, source: str, target: str, *, context: str | None = None) -> None:
        """Store a correction in the model, as `ldpt.learn` does. It is then safe on disk."""
        self._translator.learn(source, target, context)

    def translate_file(
        self,
        file: Paths,
        *,
        output: StrPath | None = None,
        in_place: bool = False,
        redo_fuzzy: bool = False,
        force: bool = False,
    ) -> FilledFile:
        """Do what `ldpt.translate_file` does."""
        return self._translator.files(
            file, output, in_place=in_place, redo_fuzzy=redo_fuzzy, force=force
        )
