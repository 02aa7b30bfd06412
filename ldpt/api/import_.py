"""`ldpt import`: a Moses system, or some of its tables, as a model."""

from collections.abc import Sequence
from pathlib import Path

from ldpt.moses.folders import INI_FILE
from ldpt.moses.system import find_system, pointed_at
from ldpt.runtime.files import StrPath
from ldpt.runtime.jobs import start_job
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log
from ldpt.runtime.resources import Resources
from ldpt.store.integrity import warn_of_changed_text
from ldpt.store.manifest import MANIFEST, Manifest
from ldpt.store.model import Model
from ldpt.store.moses_import import store_system
from ldpt.system.default_ini import default_ini
from ldpt.system.system import System
from ldpt.tables.text.word_tables import write_word_tables
from ldpt.tuning.finishing import needed_elsewhere


def import_(
    system: StrPath | Sequence[StrPath],
    *,
    output: StrPath,
    source: str | None = None,
    target: str | None = None,
    force: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp_dir: StrPath | None = None,
    scheduler: str | None = None,
) -> Model:
    """Make the model `output` from a moses.ini, a folder of tables, or the tables themselves."""
    found, resources = find_system(system), Resources.of(threads, memory, tmp_dir, scheduler)
    for folder in {file.parent for file in found.files}:
        warn_of_changed_text(folder)
    preprocessing = System(found.ini).preprocessing if found.ini else None
    with (
        output_folder(output, marker=MANIFEST, force=force, inputs=found.files) as draft,
        start_job(output, resources) as job,
    ):
        tables = store_system(job, found, draft, text=True)
        if found.words:
            write_word_tables(job, draft / "store/lexicon", draft)
        manifest = Manifest(
            command="import",
            source=source or (preprocessing.source if preprocessing else None),
            target=target or (preprocessing.target if preprocessing else None),
            tables=tables,
            inputs=[found.description()],
            preprocessing=preprocessing,
        )
        if found.ini:
            pairs = zip(found.tables, tables, strict=True)
            files = {text.feature.name: table.file for text, table in pairs if text.feature}
            pointed_at(found.ini.with_preprocessing(None), files, output).write(draft / INI_FILE)
        elif manifest.table("phrases"):
            default_ini(manifest, Path(output).resolve()).write(draft / INI_FILE)
        manifest.write(draft)

    held = [f"{table.file} ({table.entries:,} entries)" for table in tables] + list(found.words)
    log.info("Wrote %s: %s.", output, ", ".join(held))
    for line in needed_elsewhere(output):
        log.info("%s", line)
    return Model(output)
