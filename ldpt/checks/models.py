"""Every file of a stored model, against what its manifest records."""

from collections.abc import Iterator
from pathlib import Path

from ldpt.corpus.problems import Problem
from ldpt.moses.folders import INI_FILE
from ldpt.runtime.errors import InputError
from ldpt.runtime.inventory import CORRECTIONS, INVENTORY, MANIFEST, damage, damaged, read_inventory
from ldpt.runtime.progress import log
from ldpt.store import integrity
from ldpt.store.corrections import CorrectionStore
from ldpt.store.manifest import Manifest
from ldpt.store.upgrade import faults_without_checksums

_KIND = "damaged"


def is_stored_model(folder: Path) -> bool:
    """Whether `folder` is a model or what is left of one, or a joint model with checksums."""
    return integrity.has_store(folder) or _is_joint_model(folder)


def _is_joint_model(folder: Path) -> bool:
    if not (folder / INVENTORY).is_file():
        return False
    names = {*read_inventory(folder), *(file.name for file in folder.iterdir())}
    return not names.isdisjoint(("nnjm.json", "nplm.json"))


def check_model(folder: Path) -> list[Problem]:
    """One problem for each file that is missing, or is not as ldpt wrote it."""
    try:
        found = list(
            _model_problems(folder)
            if integrity.has_store(folder)
            else _joint_model_problems(folder)
        )
    except InputError as error:
        found = [Problem.of(error, _KIND)]
    return list({problem.path: problem for problem in reversed(found)}.values())[::-1]


def _model_problems(folder: Path) -> Iterator[Problem]:
    if not (folder / MANIFEST).is_file():
        raise damaged(folder / MANIFEST, "the file is missing")
    manifest = Manifest.read(folder)
    faults = *integrity.store_faults(folder, manifest.files), *faults_without_checksums(folder)
    yield from (Problem.of(error, _KIND) for error in faults)
    version, files = manifest.format_version, len(manifest.files)
    log.info("%s: a model of format %s, with %s files.", folder, version, files)
    # `ldpt nnjm` may since have replaced a joint model inside it, with an inventory of its own.
    inner = sorted(filter(_is_joint_model, folder.iterdir()))
    for name, record in manifest.files.items():
        file = folder / name
        if name == INI_FILE and file.is_file():
            if integrity.record_of(folder, name) != record:
                said = "the file was edited or damaged after ldpt wrote it"
                fix = f"To accept it as it is, run: ldpt ini {folder}"
                yield Problem("edited", "warning", str(file), said, fix)
        elif name != CORRECTIONS and file.parent not in inner and (cause := damage(file, record)):
            yield Problem.of(damaged(file, cause), _KIND)
    for output in inner:
        yield from _joint_model_problems(output)
    try:
        CorrectionStore(folder).verify()
    except InputError as error:
        yield Problem.of(error, _KIND)


def _joint_model_problems(folder: Path) -> Iterator[Problem]:
    """Verify a joint model, or its export for Moses, against its inventory."""
    if not (files := read_inventory(folder)):
        yield Problem.of(damaged(folder / INVENTORY, "the list of checksums is damaged"), _KIND)
    for name, record in files.items():
        if cause := damage(folder / name, record):
            yield Problem.of(damaged(folder / name, cause), _KIND)
