"""An estimate of the memory and time that an exported joint model takes in Moses."""

from collections.abc import Sequence

from ldpt.nnjm import nplm

# Seconds for one source word, on one core of an AMD EPYC with a pop limit of 200. They are fitted
# to the output of benchmarks/neural/moses_nplm.py.
_WITHOUT_MODEL = 1.1e-3
_PER_FEATURE, _PER_UNIT, _PER_SECOND_LAYER_WEIGHT = 1e-3, 4e-6, 6e-8


def moses_bytes(feature: nplm.Files) -> int:
    """The memory of the weights. Moses multiplies every embedding by the first layer in advance."""
    config = nplm.read_config(feature.path)
    hidden, last = config["num_hidden"], config["output_embedding_dimension"]
    premultiplied = (hidden or last) * (config["ngram_size"] - 1) * config["input_vocab_size"]
    return 4 * (premultiplied + last * (hidden + config["output_vocab_size"]))


def _seconds(feature: nplm.Files) -> float:
    config = nplm.read_config(feature.path)
    hidden, last = config["num_hidden"], config["output_embedding_dimension"]
    return _PER_FEATURE + _PER_UNIT * (hidden or last) + _PER_SECOND_LAYER_WEIGHT * hidden * last


def describe_cost(features: Sequence[nplm.Files]) -> str:
    """A sentence for the user about these BilingualNPLM features together."""
    memory, seconds = sum(map(moses_bytes, features)), _WITHOUT_MODEL + sum(map(_seconds, features))
    size = f"{memory / 1e9:.1f} GB" if memory >= 1e9 else f"{memory / 1e6:.1f} MB"
    return (
        f"Moses must be built --with-nplm, and will need {size} more memory for the joint model. "
        f"Expect it to decode about {seconds / _WITHOUT_MODEL:.0f} times slower than without: "
        f"some {float(f'{1 / seconds:.2g}'):g} words a second on one core at a pop limit of 200."
    )
