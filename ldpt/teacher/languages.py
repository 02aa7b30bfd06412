"""How each family of pretrained translators is told the languages."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from ldpt.runtime.errors import SettingsError
from ldpt.text.languages import fit, primary_language, with_defaults

_OPUS_NAME = re.compile(r"opus-mt-(?:tc-(?:big|base)-)?(\w+)-(\w+)")
# NLLB and OPUS-MT name the standard variety where others name the whole language.
_VARIETIES = {
    "arb": "ar", "azj": "az", "cmn": "zh", "khk": "mn", "lvs": "lv", "npi": "ne", "ory": "or",
    "pes": "fa", "swh": "sw", "uzn": "uz", "zsm": "ms", "als": "sq", "no": "nb",
}  # fmt: skip


class Direction(NamedTuple):
    prefix: str  # goes before the source text
    first_pieces: tuple[int, ...]  # go before the translation


def direction(name: str, config: Any, tokeniser: Any, source: str, target: str) -> Direction:
    """Set a tokeniser's languages, and give the rest of what its model needs to know."""

    def chosen(label: str, codes: Iterable[str], what: str) -> str:
        codes = sorted(codes)
        if fitting := [(rank, code) for code in codes if (rank := _rank(code, label)) is not None]:
            return max(fitting, key=lambda item: item[0])[1]
        raise lacking(f"translates {what} {', '.join(codes[:12])}{', ...' * (len(codes) > 12)}")

    def lacking(cause: str) -> SettingsError:
        return SettingsError(
            f"the teacher {name} cannot translate from {source} into {target}: it {cause}",
            "Choose a model for this pair, such as one of Helsinki-NLP/opus-mt.",
        )

    if config.model_type in ("t5", "mt5"):  # a sentence that asks for the task
        tasks = getattr(config, "task_specific_params", None) or {}
        pairs = {m[1]: m[0] for task in tasks if (m := re.fullmatch("translation_(.+)", task))}
        wanted = f"{primary_language(source)}_to_{primary_language(target)}"
        if wanted not in pairs:
            raise lacking(f"has the tasks {', '.join(pairs)}" if pairs else "has no such task")
        return Direction(tasks[pairs[wanted]]["prefix"], ())
    if config.model_type == "marian":  # one pair, or else a token such as >>fra<< in the source
        named = _OPUS_NAME.search(name)
        own = tokeniser.source_lang, tokeniser.target_lang
        codes = [code[2:-2] for code in tokeniser.supported_language_codes]
        sides = zip(own if all(own) or not named else named.groups(), ("from", "into"), strict=True)
        for label, (code, what) in zip((source, target), sides, strict=True):
            is_one = code and len(primary_language(code)) == 2  # and not a group, such as `mul`
            if is_one and not (codes and what == "into"):
                chosen(label, code.split("+"), what)
        return Direction(f">>{chosen(target, codes, 'into')}<< " if codes else "", ())
    if config.model_type == "m2m_100":  # NLLB too: a token at the start of each side
        numbers = getattr(tokeniser, "lang_code_to_id", None) or {
            piece: number
            for piece, number in tokeniser.get_vocab().items()
            if re.fullmatch("[a-z]{3}_[A-Z][a-z]{3}", piece)
        }
        tokeniser.src_lang = chosen(source, numbers, "from")
        return Direction("", (numbers[chosen(target, numbers, "into")],))
    raise SettingsError(
        f"the teacher {name} is a {config.model_type} model, and not Marian, NLLB, M2M-100 or T5",
        "Translate with it yourself, and give its output with --dev-drafts and --drafts.",
    )


def _rank(code: str, label: str) -> int | None:
    """How well a model's code, such as `zho_Hant` or `pt_br`, serves a language."""
    language, blank, rest = code.partition("_")
    code = _VARIETIES.get(language, language) + blank + rest
    own = with_defaults(label)
    return fit(code, "-".join(filter(None, (_VARIETIES.get(own[0], own[0]), *own[1:3]))))
