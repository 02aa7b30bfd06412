"""`ldpt nnjm finetune`: a joint model, trained further on in-domain text."""

from typing import Unpack

from ldpt.corpus.options import Corpus
from ldpt.joint.further_training import train_further
from ldpt.joint.keywords import FurtherTrainingKeywords
from ldpt.joint.opening import open_model
from ldpt.nnjm.storage import JointModel
from ldpt.runtime.files import StrPath


def finetune(
    model: StrPath,
    *,
    in_domain: Corpus,
    dev: Corpus,
    output: StrPath,
    force: bool = False,
    **keywords: Unpack[FurtherTrainingKeywords],
) -> JointModel:
    """Train a model further on in-domain text, for as long as the dev set gains."""
    opened = open_model(model)
    return train_further(
        "finetune",
        [opened],
        keywords,
        in_domain=in_domain,
        dev=dev,
        output=output,
        force=force,
    )
