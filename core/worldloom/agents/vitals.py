"""Per-layer gradient norms and update-to-weight ratios, sampled now and then during training."""

import re

import torch
from torch import Tensor, nn

from worldloom.agents.state import Stateful

_GROWTH = 1.01
"""Each sample waits for this many times the updates of the last, so the number of samples grows logarithmically."""
_MATRIX = re.compile(r"(\.linear|\.convolution)?\.weight(_ih|_hh)?$")


class Vitals(Stateful):
    """Samples at most one update between two calls of `take`, and keeps the sample on the device until then.

    Only a layer's weight matrices count. Biases and norms start at 0 or 1, and would distort the ratio.
    """

    saved = {"_sample": "sample", "_is_held": "is_held", "_next_update": "next_update"}

    def __init__(self, network: nn.Module, device: torch.device) -> None:
        self._spans: dict[str, slice] = {}
        end = 0
        for name, weights in network.named_parameters():
            start, end = end, end + weights.numel()
            if weights.dim() > 1:
                layer = _MATRIX.sub("", name)
                self._spans[layer] = slice(self._spans[layer].start if layer in self._spans else start, end)
        self._sample = torch.zeros(2, len(self._spans), device=device)
        self._is_held = False
        self._next_update = 0

    def wants(self, updates: int) -> bool:
        return not self._is_held and updates >= self._next_update

    def record(self, gradient: Tensor, before: Tensor, after: Tensor) -> None:
        """Record one update. The arguments are flat vectors over all of the network's parameters."""
        self._sample[0] = self._norms(gradient)
        self._sample[1] = self._norms(after - before) / self._norms(before)

    def hold(self, updates: int) -> None:
        """Note that a sample was recorded after `updates` updates, and keep it until it is taken."""
        self._is_held, self._next_update = True, int(updates * _GROWTH)

    def take(self) -> dict[str, float]:
        """Return the sample as metrics, once; an empty dict if there is none."""
        if not self._is_held:
            return {}
        self._is_held = False
        names = [f"{family}/{layer}" for family in ("gradient_norm", "update_ratio") for layer in self._spans]
        return dict(zip(names, self._sample.flatten().tolist(), strict=True))

    def _norms(self, vector: Tensor) -> Tensor:
        return torch.stack([torch.linalg.vector_norm(vector[span]) for span in self._spans.values()])
