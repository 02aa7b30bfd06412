"""`ldpt nnjm` and its subcommands."""

import functools
import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click
from click.core import ParameterSource

from ldpt import nnjm
from ldpt.commands.shared import options
from ldpt.commands.shared.corpus_options import corpus_options
from ldpt.nnjm import settings


def _option(flag: str, name: str) -> Callable[[Any], Any]:
    """The option for a field of `Shape` or `Training`, or for `preset`, `vectors` or `device`."""
    if name == "preset":
        return click.option(
            flag, type=click.Choice(settings.PRESETS), default="default", help=_PRESET
        )
    if name == "device":
        return click.option(flag, default="auto", help=_DEVICE)
    if name == "vectors":
        return click.option(flag, metavar="MODEL", help=_VECTORS)
    text, value = (_SHAPE | _TRAINING)[name], _PAPER[name]
    if name in _BY_PRESET:
        return click.option(flag, type=type(value), help=f"{text}  [default: by the preset]")
    return click.option(flag, default=value, help=text)


def _settings(*names: str, prefix: str = "") -> Callable[[Any], Any]:
    return options.together(*(_option(f"--{prefix}{n.replace('_', '-')}", n) for n in names))


_SHAPE = {
    "embedding": "Numbers in a word's vector.",
    "hidden": "Hidden units.",
    "order": "Target words, the predicted one included.",
    "source_window": "Source words on each side of the affiliated one.",
    "source_words": "Largest source vocabulary.",
    "target_words": "Largest target vocabulary.",
    "unknown_penalty": "What a decoder subtracts from the value of an unknown target word.",
}
_TRAINING = {
    "epochs": "Most passes over the text.",
    "patience": "Stop after so many epochs without a gain on --dev.",
    "batch_size": "Examples in a step, for each process.",
    "learning_rate": "The size of a step.",
    "dropout": "Share of the hidden units that each example lacks.",
    "loss": "nce, or softmax with a self-normalising penalty.",
    "noise": "NCE's noise words from the unigram, for each example.",
    "translation_noise": "Further noise words: translations of the affiliated source word.",
    "random_seed": "Another number gives another model.",
}
_PAPER = asdict(settings.Shape()) | asdict(settings.Training())
_BY_PRESET = {"embedding", "hidden", "unknown_penalty"} | _TRAINING.keys() - {
    "patience",
    "loss",
    "random_seed",
}
_PRESET = "`default` follows the amount of text and the device; `paper` is Durrani et al. 2016."
_VECTORS = "Take word vectors from this encoder: a folder, or a name on the Hugging Face hub."
_DEVICE = "cpu, cuda, cuda:N, or auto: a GPU if any."

_models = click.argument("models", nargs=-1, required=True, metavar="MODEL...")
_dev = click.option("--dev", required=True, metavar="CORPUS", help="Held-out in-domain pairs.")
_unseen = click.option(
    "--unseen",
    type=click.Choice(settings.UNSEEN_CLASSES),
    default="unk",
    help="The class of words that the in-domain corpus lacks.",
)
_reading = options.together(corpus_options, _settings("device"), options.machine)
_further = options.together(
    click.option("--in-domain", required=True, metavar="CORPUS", help="The pairs to train on."),
    _dev,
    options.output_folder,
    _settings("preset", "vectors", *_TRAINING),
    _reading,
)


def adapt_options(function: Callable[..., None]) -> Callable[..., None]:
    """`--nnjm` and its settings, which reach the command as the one keyword `nnjm`."""

    @functools.wraps(function)
    def gathered(nnjm: bool, **arguments: Any) -> None:
        values = {name: arguments.pop(f"nnjm_{name}") for name in settings.ADAPT_OPTIONS}
        source = click.get_current_context().get_parameter_source
        given = [name for name in values if source(f"nnjm_{name}") is not ParameterSource.DEFAULT]
        if given and not nnjm:
            raise click.UsageError(f"--nnjm-{given[0].replace('_', '-')} needs --nnjm.")
        function(nnjm=nnjm and values, **arguments)

    return options.together(
        click.option("--nnjm", is_flag=True, help="Also train a neural joint model for the ini."),
        _settings(*settings.ADAPT_OPTIONS, prefix="nnjm-"),
    )(gathered)


@click.group("nnjm")
def command() -> None:
    """Train, fuse and export neural joint models.

    A MODEL is a folder that these commands wrote, an NPLM file, or a moses.ini that names one.
    """


@command.command()
@click.argument("corpora", nargs=-1, required=True, metavar="CORPUS...")
@click.option("--in-domain", required=True, metavar="CORPUS", help="It fixes the vocabularies.")
@click.option("--dev", metavar="CORPUS", help="Held-out in-domain pairs, for early stopping.")
@options.output_folder
@click.option("--weights", metavar="FILE", help="A weight for each line of the corpora.")
@click.option(
    "--ndam",
    type=click.Choice(settings.NDAM_VERSIONS),
    help="Weigh each example by --in-model (v1), or by it and --out-model (v2).",
)
@click.option("--in-model", metavar="MODEL", help="An in-domain model, for --ndam.")
@click.option("--out-model", metavar="MODEL", help="An out-of-domain model, for --ndam v2.")
@_settings("preset", "vectors", *_SHAPE, *_TRAINING)
@_reading
def train(**arguments: Any) -> None:
    """Train a joint model on the concatenated corpora.

    The in-domain corpus is trained on only if it is among them too. An interrupted run goes on
    from OUTPUT.checkpoint when the command is given again.
    """
    nnjm.train(**arguments)


@command.command()
@_models
@click.option("--output-only", is_flag=True, help="Train only the output layer (NFM-II).")
@_further
def fuse(**arguments: Any) -> None:
    """Fuse two or more models, and train them on in-domain text (NFM-I)."""
    nnjm.fuse(**arguments)


@command.command()
@click.argument("model")
@_further
def finetune(**arguments: Any) -> None:
    """Train a model further on in-domain text."""
    nnjm.finetune(**arguments)


@command.command()
@_models
@_dev
@click.option(
    "--method",
    type=click.Choice(settings.INTERPOLATIONS),
    default="linear",
    help="Mix probabilities, or values. Only log-linear can be exported.",
)
@options.output_folder
@_reading
def interpolate(**arguments: Any) -> None:
    """Mix two or more models, by weights fitted on a dev set."""
    nnjm.interpolate(**arguments)


@command.command()
@click.argument("model")
@click.argument("corpus")
@click.option(
    "--per-sentence",
    is_flag=True,
    help="Give each line's words, log probability, and value without the softmax.",
)
@_unseen
@options.as_json
@_reading
def score(per_sentence: bool, as_json: bool, **arguments: Any) -> None:
    """Give a corpus's perplexity, and how well the model is self-normalised."""
    scores = nnjm.score(**arguments)
    totals: dict[str, Any] = {
        "perplexity": scores.perplexity,
        "mean_abs_log_z": scores.mean_abs_log_z,
        "words": int(scores.words.sum()),
    }
    rows = zip(scores.words, scores.log_probabilities, scores.values, strict=True)
    if as_json:
        if per_sentence:
            totals["sentences"] = [
                {"words": int(words), "log_probability": log_probability, "value": value}
                for words, log_probability, value in rows
            ]
        click.echo(json.dumps(totals))
        return
    for row in rows if per_sentence else ():
        click.echo("{}\t{:.5f}\t{:.5f}".format(*row))
    text = "Perplexity {perplexity:.3f} over {words:,} words; mean |log Z| {mean_abs_log_z:.3f}"
    click.echo(text.format(**totals), err=per_sentence)


@command.command()
@click.argument("model")
@options.output_folder
@_unseen
@click.option(
    "--word-bonus",
    default=0.0,
    help="Add this to every value. 2, as in `adapt --nnjm`, helps the decoder's search.",
)
def export(**arguments: Any) -> None:
    """Write a model as an NPLM file and its vocabularies, for Moses."""
    nnjm.export(**arguments)
