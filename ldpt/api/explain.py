"""`ldpt explain`: why a translation is as it is."""

from collections.abc import Iterable, Sequence

import polars as pl

from ldpt.analysis.queries import check_limit
from ldpt.corpus.options import Corpus
from ldpt.decode import settings
from ldpt.documents.translator import TextTranslator
from ldpt.runtime.files import Paths, StrPath
from ldpt.translation.explanation import Explainer


def explain(
    text: str | Iterable[str],
    *,
    config: StrPath,
    limit: int = 3,
    stack: int = settings.STACK,
    glossary: Paths = (),
    tm: Corpus | Sequence[Corpus] = (),
    no_tm: bool = False,
    protect: str | Sequence[str] = (),
    teacher: StrPath | None = None,
    no_teacher: bool = False,
    threads: int | None = None,
) -> pl.DataFrame:
    """Translate a text, or several, as `translate` does, and give a row for each phrase used.

    The text's columns are `line`, `translation` and `confidence`. The phrase's are `source`,
    `target`, `origin`, `probability` for p(e|f), `relevance` for P(D|e,f), and two lists of up to
    `limit` structs: its likeliest `rivals`, and the training `sentences` that it comes from.
    """
    check_limit(limit)
    texts = [text] if isinstance(text, str) else list(text)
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
        threads=threads,
    )
    answers = list(translator.answers(texts, "text"))
    return Explainer(translator.system, limit).frame(texts, answers)
