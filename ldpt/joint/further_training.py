"""Training an existing network further on in-domain text: the work of `finetune` and `fuse`."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from ldpt.corpus.options import Corpus
from ldpt.corpus.quick_checks import warn_about
from ldpt.joint.keywords import FurtherTrainingKeywords, check_keywords
from ldpt.joint.opening import OpenedModel
from ldpt.joint.writing import writing_model
from ldpt.nnjm import methods
from ldpt.nnjm.defaults import JointOptions
from ldpt.nnjm.encoder import Encoder
from ldpt.nnjm.examples import seed_vocabulary
from ldpt.nnjm.fusion import side_by_side
from ldpt.nnjm.settings import Shape
from ldpt.nnjm.storage import JointModel
from ldpt.nnjm.training import TrainingTask
from ldpt.nnjm.vocabulary import JointVocabulary
from ldpt.nnjm.word_vectors import with_words
from ldpt.runtime.files import StrPath


def train_further(
    command: str,
    models: Sequence[OpenedModel],
    keywords: FurtherTrainingKeywords,
    *,
    in_domain: Corpus,
    dev: Corpus,
    output: StrPath,
    force: bool,
    output_only: bool = False,
) -> JointModel:
    """Train the models side by side, and write the result to `output`.

    With the keyword `vectors`, each model first gets the words that only the others or the
    in-domain corpus have.
    """
    check_keywords(FurtherTrainingKeywords, keywords)
    options = JointOptions.of(keywords)
    networks, names = [model.network for model in models], [model.name for model in models]
    network, encoder = side_by_side(networks, names), Encoder.named(options.vectors)
    options = replace(options, is_pretrained=network.is_pretrained)
    files = encoder.files if encoder else ()
    with writing_model(
        output, [in_domain, dev], models, keywords, force=force, other_inputs=files, has_dev=True
    ) as out:
        workspace = out.workspace
        warn_about(workspace.corpora, mix=[0], held_out=[1])
        if encoder:
            own = seed_vocabulary(workspace.text.bitext, workspace.corpora.rows[0], Shape())
            wider = JointVocabulary.union([network.vocabulary, own.without_unknown_out()])
            network = side_by_side([with_words(n, wider, encoder) for n in networks], names)
        seed = workspace.examples(network.vocabulary, 0, ends=True)
        held_out = workspace.examples(network.vocabulary, 1)
        settings = options.further_training(workspace.text.workload(seed.weights))
        task = TrainingTask(examples=seed, dev=held_out, settings=settings, output_only=output_only)
        finished = methods.trained(network, task, held_out, workspace.group, out.checkpoint)
        recorded = {"models": names, "output_only": output_only, "vectors": options.vectors}
        model = out.write(finished, command, recorded | asdict(settings))
    out.checkpoint.unlink(missing_ok=True)
    return model
