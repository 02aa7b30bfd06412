"""The ini of an export in the form that Moses2 loads. That decoder has fewer features."""

import math
import re
from pathlib import Path

from ldpt.moses.folders import EXPORT_RECORD, INI_FILE
from ldpt.moses.ini import JOINT_TYPES, LANGUAGE_MODEL_TYPES, Ini
from ldpt.moses.ini_syntax import Feature
from ldpt.moses.paths import exists, with_ending
from ldpt.runtime.files import atomic_file, gzip_member
from ldpt.runtime.lines import read_blocks
from ldpt.runtime.progress import log
from ldpt.system.system import System

MOSES2_INI = "moses2.ini"
_UNKNOWN = re.compile(rb"(?m)^(\S+)(?=\t<unk>(?:\t\S+)?$)")


def follow_edit(file: Path) -> None:
    """Write the form for Moses2 again, if the file that was edited is the ini of an export."""
    if (
        file.name == INI_FILE
        and file.with_name(MOSES2_INI).is_file()
        and file.with_name(EXPORT_RECORD).is_file()
    ):
        write_moses2_ini(System.open(file, as_written=True).ini, file.parent)


def write_moses2_ini(ini: Ini, folder: Path) -> None:
    """Write the `ini` of the export in `folder` again, for Moses2."""
    if ini.legacy:
        return
    models = ini.of_type(*LANGUAGE_MODEL_TYPES)
    lost = [*ini.of_type("Generation", *JOINT_TYPES), *(m for m in models if not m.is_of_words)]
    if lost:
        names = ", ".join(feature.name for feature in lost)
        log.warning("Moses2 cannot use %s, so %s lacks them.", names, MOSES2_INI)
    lines = ini.without_features(lost).lines
    ini = Ini(ini.path, (re.sub(r"\s+oov-feature=\S+", "", line) for line in lines))
    for model in models:
        if model not in lost and len(weights := ini.weights.get(model.name, ())) == 2:
            path = (
                _with_unknown_cost(model, weights[0], weights[1], folder) if all(weights) else None
            )
            ini = ini.with_changed(model.name, {"path": path} if path else None, weights[:1])
    ini.write(folder / MOSES2_INI)


def _with_unknown_cost(
    model: Feature, weight: float, of_unknown: float, folder: Path
) -> str | None:
    """Moses2 has no `oov-feature`. A copy of the model adds its cost to that of <unk> instead."""
    name, shift = model.option("path"), of_unknown / weight / math.log(10)
    if ".arpa" not in Path(name).suffixes or not exists(original := folder / Path(name).name):
        log.warning("Moses2 has no oov-feature, so %s lacks that of %s.", MOSES2_INI, model.name)
        return None

    def shifted(found: re.Match[bytes]) -> bytes:
        return b"%.7g" % min(float(found[1]) + shift, 0)

    copy = f"moses2.{model.name}.arpa.gz"
    with atomic_file(folder / copy) as draft, draft.open("wb") as sink:
        for _, block in read_blocks(with_ending(original)):
            sink.write(gzip_member(_UNKNOWN.sub(shifted, block) if b"<unk>" in block else block))
    return str(Path(name).with_name(copy))
