"""The last steps of every model that is counted from a corpus."""

import shlex
from pathlib import Path

from ldpt.runtime.errors import LdptError
from ldpt.runtime.files import StrPath
from ldpt.runtime.progress import log
from ldpt.store.manifest import Manifest
from ldpt.store.moses_ini import write_ini


def finish(manifest: Manifest, draft: Path, output: StrPath) -> None:
    """Write moses.ini and then the manifest into `draft`, which will become `output`.

    The manifest's `files` must be empty, or describe files of `draft`.
    """
    if not manifest.tables[0].entries:
        raise LdptError(
            "no phrase pair could be extracted from the corpus",
            "Check that its sentences have alignment points, and weights above 0.",
        )
    for leftover in draft.glob("store/*/.*"):  # half a part, from a worker that was killed
        leftover.unlink()
    write_ini(manifest, draft, Path(output).resolve())
    manifest.write(draft, known=manifest.files)


def suggest_next(manifest: Manifest, output: StrPath) -> None:
    """Say what to run on the finished model."""
    model, ini = (shlex.quote(str(path)) for path in (output, Path(output) / "moses.ini"))
    languages = f"-s {manifest.source or 'SOURCE'} -t {manifest.target or 'TARGET'}"
    steps = [f"ldpt lookup {model} PHRASE"]
    if manifest.command in ("adapt", "rewrite"):
        steps.append(f"ldpt report {model} -o report.html")
    if not manifest.language_models:
        steps.append(f"ldpt ini {model} --lm FILE    # it has no language model yet")
    steps.append(f"ldpt tune -f {ini} DEV {languages} -o tuned.ini    # its weights are untuned")
    log.info("Next:\n  %s", "\n  ".join(steps))
