"""`ldpt ini`: write a model's moses.ini again, for its present place or with other features."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ldpt.exporters import ini_edits
from ldpt.exporters.moses2 import follow_edit
from ldpt.moses import paths
from ldpt.moses.folders import INI_FILE
from ldpt.moses.word_alignments import require_word_alignments
from ldpt.runtime.errors import LdptError
from ldpt.runtime.files import StrPath, as_paths
from ldpt.runtime.outputs import check_name, output_file
from ldpt.runtime.progress import log
from ldpt.store.manifest import accept_edit
from ldpt.system.joint_features import with_joint_models
from ldpt.system.system import System


def ini(
    model: StrPath,
    *,
    output: StrPath | None = None,
    root: StrPath | None = None,
    lm: StrPath | Sequence[StrPath] = (),
    add_lm: StrPath | Sequence[StrPath] = (),
    nnjm: StrPath | Sequence[StrPath] = (),
    features: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    weights: Mapping[str, Sequence[float]] | None = None,
    weights_from: StrPath | None = None,
    reset: bool = False,
    force: bool = False,
) -> Path:
    """Write the moses.ini of a model or export folder, or a tuned ini of one. Returns its path.

    It starts from the folder's present ini, so that tuned weights and other edits stay.

    Args:
        output: The file to write, if not the folder's own moses.ini. `force` replaces it.
        root: Where Moses will find the folder, if not where it is now.
        lm: ARPA or KenLM files, in place of the present language models.
        add_lm: ARPA or KenLM files, beside the present language models.
        nnjm: Exported neural joint models, in place of the present ones.
        features: Further lines for [feature].
        drop: The names of features to remove.
        weights: Weights by feature name. They win over those of the ini `weights_from`, whose
            further features are taken too.
        reset: Start from the default ini instead. Further features stay, with starting weights.
    """
    if output is not None:
        check_name(output)
    given = Path(model).resolve()
    own, present = given if given.is_file() else given / INI_FILE, None
    with suppress(*[LdptError] * (reset or not own.exists())):  # a reset also cures a broken ini
        present = System(System.open(own, as_written=True).ini.relocated())
    folder = ((present and present.home) or given.parent) if given.is_file() else given
    target = own if output is None else Path(output)
    final = None if root is None else Path(os.path.abspath(root))  # noqa: PTH100 (not our links)
    placement = ini_edits.Placement(folder, final, target)
    start = (
        present.ini
        if present and not reset
        else ini_edits.reset_ini(folder, present.ini if present else None)
    )
    tuned = None if weights_from is None else System.open(weights_from, as_written=True).ini
    document = ini_edits.with_features_of(start, tuned) if tuned else start
    document = document.without_features([document.feature(name) for name in as_paths(drop)])
    document = ini_edits.with_respelt_paths(document, placement.spell)
    if tuned:  # first, so that new features start in scale with these weights
        document = ini_edits.with_weights_of(document, tuned)
    document = ini_edits.with_users_lms(document, as_paths(lm), as_paths(add_lm), placement.spell)
    if nnjm:
        require_word_alignments(start)
        document = with_joint_models(
            document, as_paths(nnjm), placement.spell, System(start).preprocessing
        )
    for line in as_paths(features):
        document = ini_edits.with_feature_line(document, line)
    if tuned:
        document = ini_edits.with_weights_of(document, tuned)
        if missing := [f.name for f in document.features if f.name not in tuned.weights]:
            log.warning("%s has no weights for %s: they stay.", tuned.path, ", ".join(missing))
    document = ini_edits.with_checked_weights(document, weights or {})

    ini_edits.check_for_moses(document, folder)
    paths.warn_if_unwritable(placement.working_folder)
    is_own = target.resolve() == own.resolve()
    inputs: list[StrPath] = [*start.files, *as_paths(lm), *as_paths(add_lm)]
    inputs += as_paths(weights_from or ())
    with output_file(
        output or target, force=force or is_own, inputs=[] if is_own else inputs
    ) as draft:
        draft.write_bytes(document.text.encode())
    accept_edit(target)
    follow_edit(target)
    log.info("Wrote %s: %s.", target, ", ".join(feature.name for feature in document.features))
    return target
