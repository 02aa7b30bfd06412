"""`ldpt nnjm export`: a joint model as the files that Moses reads."""

import shlex
from pathlib import Path

from ldpt.joint.opening import open_model
from ldpt.nnjm import nplm
from ldpt.nnjm.for_moses.cost import describe_cost
from ldpt.nnjm.for_moses.exporting import write_export
from ldpt.nnjm.settings import UNSEEN_CLASSES
from ldpt.runtime.errors import SettingsError, check_choice
from ldpt.runtime.files import StrPath
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log

_MOST_BONUS = 20


def export(
    model: StrPath,
    *,
    output: StrPath,
    unseen: str = "unk",
    word_bonus: float = 0.0,
    force: bool = False,
) -> Path:
    """Write a folder with an NPLM file and its vocabularies, for Moses's BilingualNPLM feature.

    A wide model is also written in parts, which Moses decodes faster and which `ldpt.ini` uses.
    `unseen` is the class that the decoder gives to words that the seed lacks. `word_bonus` is added
    to every value; with about 2, a decoder's search goes wrong less often.
    """
    if not 0 <= word_bonus <= _MOST_BONUS:
        raise SettingsError(f"--word-bonus must be from 0 to {_MOST_BONUS}, not {word_bonus}")
    check_choice("--unseen", unseen, UNSEEN_CLASSES)
    opened = open_model(model)
    network = opened.network
    with output_folder(
        output, marker=nplm.DESCRIPTION_FILE, force=force, inputs=opened.files
    ) as draft:
        files = write_export(network, draft, opened.stored.preprocessing, unseen, word_bonus)
        cost = describe_cost(files.features())
    parts = f", and the same model in {files.parts} parts that decode faster" if files.parts else ""
    log.info("Wrote %s%s.\n%s", Path(output) / nplm.MODEL_FILE, parts, cost)
    log.info("Add it to a system with: ldpt ini MODEL --nnjm %s", shlex.quote(str(output)))
    return Path(output).resolve()
