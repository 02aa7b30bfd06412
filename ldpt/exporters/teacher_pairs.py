"""The phrase pairs of a teacher's drafts of a text, for a Moses that cannot ask the teacher."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from ldpt.decode import settings
from ldpt.decode.decoding import Decoding
from ldpt.decode.sentence import Offer
from ldpt.system.system import System
from ldpt.teacher.drafts import trusted
from ldpt.teacher.other_translators import OtherTranslators
from ldpt.translation.passages import PassageCutter
from ldpt.translation.requests import Request

_STANDING = 1.0, 3.0  # the bonus of a draft that stands: for each word, and for the whole


def teacher_pairs(
    system: System, messages: Iterable[Request], threads: int
) -> dict[str, list[Offer]] | None:
    """The offers for each source phrase, starting at word 0. None if it uses no teacher."""
    decoder = partial(Decoding.of(0, settings.STACK, None, threads).opened, system.ini)
    others = OtherTranslators(system, decoder, threads, can_join=True)
    if not (search := others.teacher(None, no_teacher=False)):
        return None
    cutter, best = PassageCutter(system.preprocessing), defaultdict[str, dict[object, Offer]](dict)
    requests = (
        Request(text, None, syntax=r.syntax, keys=r.keys) for r in messages for text in r.sources
    )
    passages = list({tuple(p.words): p for r in requests for p in cutter.passages(r)}.values())
    for passage, drafts in zip(passages, search.drafts(passages), strict=True):
        draft, size = next((own for own in drafts if own.is_whole), None), len(passage.words)
        for offer in trusted(list(draft.phrases()), search.way.trust) if draft else ():
            moved = offer._replace(start=0, end=offer.end - offer.start)
            if moved.end == size > search.way.longest:
                moved = moved._replace(bonus=_STANDING[0] * size + _STANDING[1], doubt=0)
            rivals = best[" ".join(passage.words[offer.start : offer.end])]
            rivals[offer.words] = max(rivals.get(offer.words, moved), moved, key=lambda o: o.bonus)
    return {source: list(own.values()) for source, own in best.items()}
