"""The weights of an ini: starting values for new features, and the signs of a failed tuning.

Only the ratios of weights matter to the decoder. Those of train-model.perl add up to 4.6 and tuned
ones to 1, so a fixed number would make a new feature several times too strong in a tuned ini.
"""

import math
from itertools import chain

from ldpt.moses.ini import LANGUAGE_MODEL_TYPES, TABLE_TYPES, Ini
from ldpt.runtime.progress import log

DEGENERATE_FIX = "Tuning may have failed. Tune again from the starting weights."
NEW_WEIGHT = 0.1  # of a further feature, beside untuned weights
_NEAR_ZERO = 1e-4
_DOMINANT = 0.99  # of the sum of the absolute weights
UNTUNED_NORM = 4.6  # the sum of the absolute starting weights of train-model.perl


def weight_scale(ini: Ini) -> float:
    """The size of an ini's weights, relative to those of train-model.perl, as a power of two."""
    norm = sum(map(abs, chain(*_model_weights(ini).values())))
    return 2.0 ** round(math.log2(norm / UNTUNED_NORM)) if norm > _NEAR_ZERO else 1.0


def new_weight(ini: Ini) -> float:
    """The weight at which a feature starts when it is added to this ini."""
    return NEW_WEIGHT * weight_scale(ini)


def carried_over(tuned: Ini, new: Ini) -> dict[str, tuple[float, ...]]:
    """Starting weights for the system `new`, from a tuned one with features of the same names.

    A table with twice the scores (old and adapted ones) splits each weight between the two. Other
    further scores start at 0. A further feature keeps its weight, scaled to fit the tuned ones.
    """
    weights, scale = {}, weight_scale(tuned) / weight_scale(new)
    orientations = {feature.name for feature in new.of_type("LexicalReordering")}
    for name, own in new.weights.items():
        old = tuned.weights.get(name)
        if not old:
            weights[name] = tuple(scale * weight for weight in own)
        elif len(own) == len(old) or (len(own) == 2 * len(old) and len(old) > 1):
            copies = len(own) // len(old)
            weights[name] = tuple(weight / copies for weight in old) * copies
        elif name in orientations:  # of another kind
            weights[name] = (sum(old) / len(old),) * len(own)
        else:
            weights[name] = (*old, *[0.0] * len(own))[: len(own)]
    return weights


def degenerate_weights(ini: Ini) -> str | None:
    """What makes an ini's weights useless, as a failed tuning leaves them; None if nothing does."""
    weights = _model_weights(ini)
    sizes = {name: sum(map(abs, own)) for name, own in weights.items()}
    norm = sum(sizes.values())
    if weights and norm <= _NEAR_ZERO:
        return "all weights are 0 or near 0, so all translations tie"
    for name, size in sizes.items():
        if len(sizes) > 2 and size >= _DOMINANT * norm:
            return f"all weights but those of {name} are near 0 beside them"
    for kind, types in (
        ("phrase table", TABLE_TYPES),
        ("language model", LANGUAGE_MODEL_TYPES),
    ):
        own = [weight for feature in ini.of_type(*types) for weight in weights[feature.name]]
        if own and max(own) <= _NEAR_ZERO * norm:
            return f"the {kind} weights are all 0 or negative, so likelier text scores no higher"
    return None


def warn_if_degenerate(ini: Ini) -> None:
    """Warn before such an ini is used or written."""
    if cause := degenerate_weights(ini):
        log.warning("%s: %s. %s", ini.path, cause, DEGENERATE_FIX)


def _model_weights(ini: Ini) -> dict[str, tuple[float, ...]]:
    """The weights by feature, without the unknown-word penalty. A missing one is 1, as in Moses."""
    stated = ini.weights
    features = (feature for feature in ini.features if feature.type != "UnknownWordPenalty")
    return {feature.name: stated.get(feature.name, (1.0,)) for feature in features}
