"""Training an existing network further on in-domain text: the work of `finetune` and `fuse`."""

from collections.abc import Sequence
from dataclasses import asdict

from ldpt.corpus.options import Corpus
from ldpt.corpus.quick_checks import warn_about
from ldpt.joint.keywords import FurtherTrainingKeywords, check_keywords
from ldpt.joint.opening import OpenedModel
from ldpt.joint.writing import writing_model
from ldpt.nnjm import methods
from ldpt.nnjm.defaults import JointOptions
from ldpt.nnjm.network import Network
from ldpt.nnjm.storage import JointModel
from ldpt.nnjm.training import TrainingTask
from ldpt.runtime.files import StrPath


def train_further(
    command: str,
    models: Sequence[OpenedModel],
    network: Network,
    keywords: FurtherTrainingKeywords,
    *,
    in_domain: Corpus,
    dev: Corpus,
    output: StrPath,
    force: bool,
    output_only: bool = False,
) -> JointModel:
    """Train `network`, which was made from `models`, and write it to `output`."""
    check_keywords(FurtherTrainingKeywords, keywords)
    options = JointOptions.of(keywords)
    with writing_model(
        output, [in_domain, dev], models, keywords, force=force, has_dev=True
    ) as out:
        workspace = out.workspace
        warn_about(workspace.corpora, mix=[0], held_out=[1])
        seed = workspace.examples(network.vocabulary, 0, ends=True)
        held_out = workspace.examples(network.vocabulary, 1)
        settings = options.further_training(workspace.text.workload(seed.weights))
        task = TrainingTask(examples=seed, dev=held_out, settings=settings, output_only=output_only)
        finished = methods.trained(network, task, held_out, workspace.group, out.checkpoint)
        recorded = {"models": [model.name for model in models], "output_only": output_only}
        model = out.write(finished, command, recorded | asdict(settings))
    out.checkpoint.unlink(missing_ok=True)
    return model
