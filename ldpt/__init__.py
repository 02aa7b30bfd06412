"""Adapt phrase-based translation models to a domain.

The names in `__all__` are the public API, kept in every later release. Modules are private.
Each name is imported on first use, so that `import ldpt` loads neither polars, numba nor torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ldpt import nnjm
from ldpt.runtime.errors import InputError, LdptError, SettingsError

if TYPE_CHECKING:
    from ldpt import analysis
    from ldpt.api.adapt import adapt as adapt
    from ldpt.api.check import check as check
    from ldpt.api.combine import combine as combine
    from ldpt.api.demo import demo as demo
    from ldpt.api.discover import Discovery as Discovery
    from ldpt.api.discover import discover as discover
    from ldpt.api.evaluate import evaluate as evaluate
    from ldpt.api.experiment import experiment as experiment
    from ldpt.api.explain import explain as explain
    from ldpt.api.export import export as export
    from ldpt.api.import_ import import_ as import_
    from ldpt.api.ini import ini as ini
    from ldpt.api.learn import corrections as corrections
    from ldpt.api.learn import forget as forget
    from ldpt.api.learn import learn as learn
    from ldpt.api.lookup import lookup as lookup
    from ldpt.api.report import report as report
    from ldpt.api.rescore import rescore as rescore
    from ldpt.api.rewrite import rewrite as rewrite
    from ldpt.api.select import Selection as Selection
    from ldpt.api.select import select as select
    from ldpt.api.serve import serve as serve
    from ldpt.api.train import train as train
    from ldpt.api.translate import Translator as Translator
    from ldpt.api.translate import translate as translate
    from ldpt.api.translate import translate_file as translate_file
    from ldpt.api.tune import tune as tune
    from ldpt.api.update import update as update
    from ldpt.documents.filling import FilledFile as FilledFile
    from ldpt.store.model import Model as Model
    from ldpt.system.system import load as load
    from ldpt.translation.requests import ScoredTranslation as ScoredTranslation

__version__ = "0.3.0"

_HOMES = {
    "Model": "ldpt.store.model",
    "adapt": "ldpt.api.adapt",
    "update": "ldpt.api.update",
    "check": "ldpt.api.check",
    "combine": "ldpt.api.combine",
    "export": "ldpt.api.export",
    "import_": "ldpt.api.import_",
    "demo": "ldpt.api.demo",
    "discover": "ldpt.api.discover",
    "Discovery": "ldpt.api.discover",
    "ini": "ldpt.api.ini",
    "explain": "ldpt.api.explain",
    "ScoredTranslation": "ldpt.translation.requests",
    "learn": "ldpt.api.learn",
    "corrections": "ldpt.api.learn",
    "forget": "ldpt.api.learn",
    "load": "ldpt.system.system",
    "lookup": "ldpt.api.lookup",
    "report": "ldpt.api.report",
    "rewrite": "ldpt.api.rewrite",
    "select": "ldpt.api.select",
    "Selection": "ldpt.api.select",
    "serve": "ldpt.api.serve",
    "train": "ldpt.api.train",
    "rescore": "ldpt.api.rescore",
    "experiment": "ldpt.api.experiment",
    "evaluate": "ldpt.api.evaluate",
    "tune": "ldpt.api.tune",
    "translate": "ldpt.api.translate",
    "translate_file": "ldpt.api.translate",
    "FilledFile": "ldpt.documents.filling",
    "Translator": "ldpt.api.translate",
}

__all__ = ["InputError", "LdptError", "SettingsError", "analysis", "nnjm"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "analysis":
        return import_module("ldpt.analysis")
    if name not in _HOMES:
        raise AttributeError(f"module 'ldpt' has no attribute {name!r}")
    found = getattr(import_module(_HOMES[name]), name)
    import_module("ldpt.runtime.interrupts").allow_interrupts()
    return found


def __dir__() -> list[str]:
    return sorted(__all__)
