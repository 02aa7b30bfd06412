"""Refusing to join models and text that differ in their languages or their tokens."""

from collections.abc import Sequence

from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath
from ldpt.runtime.progress import log
from ldpt.text.languages import fit, is_language
from ldpt.text.preprocessing import Preprocessing, same_tokens

Languages = Sequence[str | None]  # source and target; None if it is not stated


def check_languages(name: StrPath, own: Languages, other: StrPath, theirs: Languages) -> None:
    """Refuse another direction, language or script. A suffix such as `src` names no language."""
    is_reversed = None not in own and list(own) == list(theirs)[::-1]
    if is_reversed or any(map(_differ, own, theirs)):
        theirs = [code or mine for code, mine in zip(theirs, own, strict=True)]
        ours, given = (" into ".join(code or "?" for code in pair) for pair in (own, theirs))
        found = "not the other way" if is_reversed else f"but {other} has {given}"
        fix = "Check -s and -t, and that all models and corpora have the same languages."
        raise InputError(name, None, f"it translates {ours}, {found}", fix)


def _differ(first: str | None, second: str | None) -> bool:
    if not (first and second) or fit(first, second) is not None:
        return False
    # To CLDR, src is Sardinian.
    return all(is_language(code) and code.lower() != "src" for code in (first, second))


def check_tokens(
    name: StrPath, own: Preprocessing | None, other: StrPath, theirs: Preprocessing | None
) -> None:
    """Refuse two models that tokenise raw text differently. Of other text, little is known."""
    if own and theirs and own.tokenise and theirs.tokenise:
        ours, given = (f"--case {p.case} and version {p.version} of --raw" for p in (own, theirs))
        if ours != given:
            cause = f"its tokens were made with {ours}, but those of {other} with {given}"
            raise InputError(name, None, cause, "Build one of them again, as the other was built.")
    elif not same_tokens(own, theirs):
        log.warning("%s and %s differ in their preprocessing.", name, other)
