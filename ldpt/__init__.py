"""Adapt phrase-based translation models to a domain.

The names in `__all__` are the public API, kept in every later release. Modules are private.
Each name is imported on first use, so that `import ldpt` loads neither polars, numba nor torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ldpt import nnjm
from ldpt.errors import InputError, LdptError, SettingsError

if TYPE_CHECKING:
    from ldpt import analysis
    from ldpt.model import Model as Model
    from ldpt.model import load as load
    from ldpt.pipelines.adaptation import adapt as adapt
    from ldpt.pipelines.check import check as check
    from ldpt.pipelines.combining import combine as combine
    from ldpt.pipelines.demo import demo as demo
    from ldpt.pipelines.discovery import Discovery as Discovery
    from ldpt.pipelines.discovery import discover as discover
    from ldpt.pipelines.evaluate import evaluate as evaluate
    from ldpt.pipelines.experiment.running import experiment as experiment
    from ldpt.pipelines.exporting import export as export
    from ldpt.pipelines.importing import import_ as import_
    from ldpt.pipelines.ini import ini as ini
    from ldpt.pipelines.lookup import lookup as lookup
    from ldpt.pipelines.report import report as report
    from ldpt.pipelines.rescore import rescore as rescore
    from ldpt.pipelines.rewriting import rewrite as rewrite
    from ldpt.pipelines.selection import Selection as Selection
    from ldpt.pipelines.selection import select as select
    from ldpt.pipelines.training import train as train
    from ldpt.pipelines.translate import translate as translate
    from ldpt.pipelines.tune import tune as tune

__version__ = "0.1.0"

_HOMES = {
    "Model": "ldpt.model",
    "adapt": "ldpt.pipelines.adaptation",
    "check": "ldpt.pipelines.check",
    "combine": "ldpt.pipelines.combining",
    "export": "ldpt.pipelines.exporting",
    "import_": "ldpt.pipelines.importing",
    "demo": "ldpt.pipelines.demo",
    "discover": "ldpt.pipelines.discovery",
    "Discovery": "ldpt.pipelines.discovery",
    "ini": "ldpt.pipelines.ini",
    "load": "ldpt.model",
    "lookup": "ldpt.pipelines.lookup",
    "report": "ldpt.pipelines.report",
    "rewrite": "ldpt.pipelines.rewriting",
    "select": "ldpt.pipelines.selection",
    "Selection": "ldpt.pipelines.selection",
    "train": "ldpt.pipelines.training",
    "rescore": "ldpt.pipelines.rescore",
    "experiment": "ldpt.pipelines.experiment.running",
    "evaluate": "ldpt.pipelines.evaluate",
    "tune": "ldpt.pipelines.tune",
    "translate": "ldpt.pipelines.translate",
}

__all__ = ["InputError", "LdptError", "SettingsError", "analysis", "nnjm"]
__all__ += list(_HOMES)

# `ldpt.ini` is a function. The subpackage would take that name whenever it is first imported.
import_module("ldpt.ini")
del globals()["ini"]


def __getattr__(name: str) -> Any:
    if name == "analysis":
        return import_module("ldpt.analysis")
    if name not in _HOMES:
        raise AttributeError(f"module 'ldpt' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
