"""Adding a joint model to a system of an experiment, in the form that its decoder reads."""

import hashlib
from pathlib import Path

from ldpt import nnjm
from ldpt.decode.features.joint_model import mixture_at, mixture_files, with_joint_model
from ldpt.moses.ini import Ini
from ldpt.moses.weights import new_weight
from ldpt.nnjm.arrays import is_stored_model
from ldpt.nnjm.nplm import MODEL_FILE
from ldpt.nnjm.settings import WORD_BONUS
from ldpt.runtime.files import stamps
from ldpt.system.default_ini import free_name


def model_file(model: Path) -> Path:
    """The file whose change makes it another model."""
    return mixture_files(mixture_at(model))[0]


def with_model(ini: Ini, model: Path, exports: Path | None) -> Ini:
    """Add a joint model as a feature. Give `exports` if Moses decodes: it needs an export there."""
    if exports and is_stored_model(model):
        stamp = repr(stamps([model_file(model)]))
        folder = exports / hashlib.sha256(stamp.encode()).hexdigest()[:8]
        if not (folder / MODEL_FILE).exists():
            nnjm.export(model, output=folder, word_bonus=WORD_BONUS)
        model = folder
    ini = with_joint_model(ini, name := free_name(ini, "BLM"), model, new_weight(ini))
    return ini.with_changed(name, {"word_bonus": WORD_BONUS}) if is_stored_model(model) else ini
