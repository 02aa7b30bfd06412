"""`ldpt nnjm fuse`: the neural fusion models NFM-I and NFM-II of Durrani et al. 2016."""

from collections.abc import Sequence
from typing import Unpack

from ldpt.corpus.options import Corpus
from ldpt.joint.further_training import train_further
from ldpt.joint.keywords import FurtherTrainingKeywords
from ldpt.joint.opening import open_several
from ldpt.nnjm.storage import JointModel
from ldpt.runtime.files import StrPath


def fuse(
    models: Sequence[StrPath],
    *,
    in_domain: Corpus,
    dev: Corpus,
    output: StrPath,
    output_only: bool = False,
    force: bool = False,
    **keywords: Unpack[FurtherTrainingKeywords],
) -> JointModel:
    """Put models side by side under one output layer, and train them on in-domain text.

    That is NFM-I. With `output_only` (NFM-II), embeddings and hidden layers stay as they are.
    """
    opened = open_several(models)
    return train_further(
        "fuse",
        opened,
        keywords,
        in_domain=in_domain,
        dev=dev,
        output=output,
        force=force,
        output_only=output_only,
    )
