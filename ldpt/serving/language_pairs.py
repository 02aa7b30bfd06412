"""The served language pairs, under the codes that LibreTranslate's clients use."""

from collections.abc import Sequence

from babel import Locale
from starlette.exceptions import HTTPException

from ldpt.runtime.errors import SettingsError
from ldpt.serving.batching import Batcher, ServedTranslator
from ldpt.text.languages import bcp_47, primary_language, with_defaults

AUTO = "auto"  # as a source language


class LanguagePairs:
    """A `Batcher` for each pair."""

    def __init__(self, translators: Sequence[ServedTranslator]) -> None:
        self._batchers: dict[tuple[str, str], Batcher] = {}
        for translator in translators:
            source, target = map(_public_code, translator.languages)
            if (source, target) in self._batchers:
                cause = f"two models translate from {source} into {target}"
                raise SettingsError(cause, "Serve each on a port of its own.")
            self._batchers[source, target] = Batcher(translator)

    def __str__(self) -> str:
        return ", ".join(f"{source} to {target}" for source, target in self._batchers)

    def listing(self) -> list[dict[str, object]]:
        """The answer of /languages. Weblate looks for the target among the codes too."""
        names = Locale("en").languages
        return [
            {
                "code": code,
                "name": names.get(code.replace("-", "_")) or names.get(code.split("-")[0], code),
                "targets": sorted(target for source, target in self._batchers if source == code),
            }
            for code in sorted({code for pair in self._batchers for code in pair})
        ]

    def find(self, source: str, target: str) -> tuple[str, Batcher]:
        """The source language and batcher of the closest pair. `fr` also serves `fr-CA`."""
        wanted = with_defaults(source), with_defaults(target)
        distances = {}
        for pair in self._batchers:
            sides = list(zip(wanted, map(with_defaults, pair), strict=True))[source == AUTO :]
            if all(a[:2] == b[:2] for a, b in sides):
                distances[pair] = sum(a != b for a, b in sides)
        if not distances:
            cause = f"{source!r:.40} to {target!r:.40} is not served. The pairs are: {self}."
            raise HTTPException(400, cause)
        if source == AUTO and len({pair[0] for pair in distances}) > 1:
            raise HTTPException(400, f"ldpt detects no language. Give the source of: {self}.")
        best = min(distances, key=distances.__getitem__)
        return best[0], self._batchers[best]


def _public_code(label: str) -> str:
    """`fr` for `fr_FR`, `pt-BR` for `pt_BR`, and `zh-Hant` for `zh_TW`."""
    tag, language = with_defaults(label), primary_language(label)
    if language == "zh" and tag == with_defaults(code := f"zh-{tag.script.title()}"):
        return code
    return language if tag == with_defaults(language) else bcp_47(label)
