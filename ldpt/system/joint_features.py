"""Adding exported neural joint models to a moses.ini, as BilingualNPLM features."""

from collections.abc import Sequence
from pathlib import Path

from ldpt.moses.ini import Ini
from ldpt.moses.paths import Spelling
from ldpt.moses.weights import new_weight
from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath
from ldpt.runtime.progress import log
from ldpt.system.default_ini import free_name
from ldpt.text.compatibility import check_tokens
from ldpt.text.preprocessing import Preprocessing

EXPORT_FOLDER = "nplm"  # where `adapt --nnjm` puts the joint model for Moses
ADAPTED_WEIGHT = 0.2  # at which it starts there


def with_joint_models(
    ini: Ini,
    exports: Sequence[StrPath],
    place: Spelling,
    preprocessing: Preprocessing | None = None,
    weight: float | None = None,
) -> Ini:
    """Put exported joint models in place of the ini's BilingualNPLM features.

    A wide model becomes one feature for each of its parts, which Moses decodes faster.
    `preprocessing` is that of the ini's tables.
    """
    from ldpt.nnjm.for_moses.cost import describe_cost
    from ldpt.nnjm.nplm import MODEL_FILE, Files

    ini, features = ini.without("BilingualNPLM"), []
    weight = weight or new_weight(ini)
    for export in exports:
        if Path(export).is_dir() and not Path(export, MODEL_FILE).exists():
            raise InputError(
                export,
                None,
                f"this is no exported joint model: it has no {MODEL_FILE}",
                "Give the folder that `ldpt nnjm export MODEL -o DIR` writes.",
            )
        files = Files.find(export)
        for vocabulary in (files.source_vocab, files.target_vocab):
            if not vocabulary.is_file():
                raise InputError(
                    vocabulary,
                    None,
                    "the vocabulary is missing, which Moses would not notice",
                    "Put it beside the model, or export the model again.",
                )
        if files.preprocessing:
            check_tokens(export, files.preprocessing, ini.path, preprocessing)
        features += files.features()
    for files in features:
        ini = ini.with_feature(
            f"BilingualNPLM name={free_name(ini, 'BLM')} order={files.order} "
            f"source_window={files.source_window} path={place(files.path)} "
            f"source_vocab={place(files.source_vocab)} target_vocab={place(files.target_vocab)}",
            [weight],
        )
    log.info("%s", describe_cost(features))
    return ini
