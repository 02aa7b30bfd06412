"""Writing a network for the BilingualNPLM feature of an unpatched Moses, and what it costs there.

Moses reads one hidden layer of H units reliably only if an H by H identity layer follows it (see
nplm.py), and multiplying by that layer is most of its work. A network's value is a sum over its
hidden units, so a wide network is also written in narrow parts. As features of equal weight they
add up to the whole, and P parts need a P-th of the multiplications.
"""

import math
from dataclasses import replace
from pathlib import Path

import torch

from ldpt.nnjm import nplm
from ldpt.nnjm.for_moses.conversion import to_nplm
from ldpt.nnjm.network import Network
from ldpt.text.preprocessing import Preprocessing

_PART_UNITS = 256


def write_export(
    network: Network,
    folder: Path,
    preprocessing: Preprocessing | None,
    unseen: str,
    word_bonus: float = 0.0,
) -> nplm.Files:
    """Write the whole network, its parts if it is wide, and their common vocabularies.

    `word_bonus` is added to every value.
    """
    network = network.copied(torch.device("cpu"))
    network.normaliser[-1] -= word_bonus
    parts = narrow_parts(network)
    files = nplm.Files(
        path=folder / nplm.MODEL_FILE,
        source_vocab=folder / nplm.SOURCE_FILE,
        target_vocab=folder / nplm.TARGET_FILE,
        order=network.vocabulary.order,
        source_window=network.vocabulary.source_window,
        preprocessing=preprocessing,
        parts=len(parts),
        unknown_penalty=network.unknown_penalty,
        word_bonus=word_bonus,
        is_pretrained=network.is_pretrained,
    )
    nplm.write(files, *to_nplm(network, unseen))
    for part, named in zip(parts, files.features() if parts else (), strict=True):
        nplm.write_weights(named.path, to_nplm(part, unseen)[0])
    return files


def narrow_parts(network: Network) -> list[Network]:
    """Networks whose values add up to this one's; none if it is as well left whole.

    A true second layer joins all units of the first, and tanh units get no identity layer.
    """
    has_second_layer = any(tower.second is not None for tower in network.towers)
    if sum(network.widths) <= _PART_UNITS or has_second_layer or network.activation == "tanh":
        return []
    parts, total = [], sum(network.widths)
    normalisers = network.normaliser[:-1].split(network.widths)
    for tower, share, normaliser in zip(network.towers, network.shares, normalisers, strict=True):
        width = len(normaliser)
        for units in torch.arange(width).tensor_split(math.ceil(width / _PART_UNITS)):
            narrow = replace(
                tower,
                first=tower.first[:, :, units],
                first_bias=tower.first_bias[units],
                output=tower.output[:, units],
                output_bias=tower.output_bias * (len(units) / width),
            )
            fraction = len(units) / total
            parts.append(
                replace(
                    network,
                    towers=(narrow,),
                    shares=share[None],
                    normaliser=torch.cat((normaliser[units], network.normaliser[-1:] * fraction)),
                    unknown_penalty=network.unknown_penalty * fraction,
                )
            )
    return parts
