"""The neural joint model (Devlin et al. 2014) and its fusion (Durrani et al. 2016).

The names in `__all__` are public. They need torch, which is imported on their first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ldpt.errors import needs_extra

if TYPE_CHECKING:
    from ldpt.nnjm.scoring import Scores as Scores
    from ldpt.nnjm.storage import JointModel as JointModel
    from ldpt.pipelines.nnjm.building import finetune as finetune
    from ldpt.pipelines.nnjm.building import fuse as fuse
    from ldpt.pipelines.nnjm.building import interpolate as interpolate
    from ldpt.pipelines.nnjm.building import train as train
    from ldpt.pipelines.nnjm.using import export as export
    from ldpt.pipelines.nnjm.using import score as score

_HOMES = {
    "JointModel": "ldpt.nnjm.storage",
    "Scores": "ldpt.nnjm.scoring",
    "export": "ldpt.pipelines.nnjm.using",
    "finetune": "ldpt.pipelines.nnjm.building",
    "fuse": "ldpt.pipelines.nnjm.building",
    "interpolate": "ldpt.pipelines.nnjm.building",
    "score": "ldpt.pipelines.nnjm.using",
    "train": "ldpt.pipelines.nnjm.building",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ldpt.nnjm' has no attribute {name!r}")
    with needs_extra("nnjm", "the neural joint model"):
        return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
