"""Neural joint models as features of an experiment's systems."""

import hashlib
from pathlib import Path

from ldpt.errors import InputError, needs_extra
from ldpt.files import atomic_folder, stamps
from ldpt.ini.document import Ini
from ldpt.ini.writing import free_name
from ldpt.nnjm.nplm import Files
from ldpt.pipelines.ini import NEW_WEIGHT

_STORED = "nnjm.json"  # marks a folder of `ldpt nnjm`, which needs torch and is not yet exported
_SHARES = "shares.txt"


def model_files(model: Path) -> list[Path]:
    """The files whose change makes it another model."""
    if (model / _STORED).is_file():
        return [model / _STORED]
    if not model.exists():
        raise InputError(
            model, None, "there is no such joint model",
            "Give a folder that `ldpt nnjm` wrote, or an NPLM file.",
        )  # fmt: skip
    return [Files.find(model).path]


def with_joint_model(ini: Ini, model: Path, exports: Path) -> Ini:
    """Add a model, a mixture or an NPLM file. The first two are exported below `exports`."""
    name, parts, shares = free_name(ini, "BLM"), [model], "1"
    if (model / _STORED).is_file():
        folder = _exported(model, exports)
        shares = (folder / _SHARES).read_text()
        parts = [folder / str(number) for number in range(len(shares.split(",")))]
    if len(parts) > 1:
        line = f"BilingualMixture name={name} exports={','.join(map(str, parts))} shares={shares}"
        return ini.with_feature(line, [NEW_WEIGHT])
    files = Files.find(parts[0])
    line = f"BilingualNPLM name={name} order={files.order} source_window={files.source_window}"
    places = {key: getattr(files, key) for key in ("path", "source_vocab", "target_vocab")}
    return ini.with_feature(line, [NEW_WEIGHT]).with_changed(name, places)


def _exported(model: Path, exports: Path) -> Path:
    digest = hashlib.sha256(repr(stamps(model_files(model))).encode()).hexdigest()[:8]
    folder = exports / digest
    if not folder.exists():
        with needs_extra("nnjm", f"The joint model {model}"):
            from ldpt.pipelines.nnjm.models import open_model
            from ldpt.pipelines.nnjm.using import write_export
        stored = open_model(model).stored
        with atomic_folder(folder, marker=_SHARES, force=False) as draft:
            for number, network in enumerate(stored.networks):
                (draft / str(number)).mkdir()
                write_export(network, draft / str(number), stored.preprocessing, "unk")
            (draft / _SHARES).write_text(",".join(map(str, stored.mixture)))
    return folder
