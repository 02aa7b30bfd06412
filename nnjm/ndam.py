"""NDAM (Joty et al. 2015): trained models say how much each example of a mix should count."""

import torch
from torch import Tensor

from ldpt.nnjm.examples import Cut
from ldpt.nnjm.network import Network

GRADIENT_CLIP = 5.0
_CHUNK = 4096


class Ndam:
    """v1 weighs the true word's loss by 0.5 + 0.5 p_in, and v2 by 0.5 + 0.5 (p_in - p_out)."""

    def __init__(self, inside: Network, outside: Network | None = None) -> None:
        self.version = "v1" if outside is None else "v2"
        self.networks = (inside,) if outside is None else (inside, outside)
        self._layers = [network.output_layer() for network in self.networks]

    def emphasis(self, cut: Cut) -> Tensor:
        """[examples]."""
        inside, *outside = (self._probabilities(k, cut) for k in range(len(self.networks)))
        return 0.5 + 0.5 * (inside - outside[0] if outside else inside)

    def _probabilities(self, k: int, cut: Cut) -> Tensor:
        """The models are self-normalised, so no softmax is needed."""
        weights, bias = self._layers[k]
        values = [
            (self.networks[k].hidden(contexts) * weights[targets]).sum(1) + bias[targets]
            for contexts, targets in zip(
                cut.contexts.split(_CHUNK), cut.targets.split(_CHUNK), strict=True
            )
        ]
        return torch.cat(values).clamp(max=0).exp()
