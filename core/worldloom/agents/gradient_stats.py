"""Per-layer gradient norms and update-to-weight ratios, sampled now and then during training."""

import re

import torch
from torch import Tensor, nn

from worldloom.agents.state import Stateful

_INTERVAL_GROWTH = 1.01
"""Each sample waits for this many times the updates of the last, so the number of samples grows logarithmically."""
_WEIGHT_SUFFIX = re.compile(r"(\.linear|\.convolution)?\.weight(_ih|_hh)?$")


class GradientStats(Stateful):
    """Samples at most one update between two calls of `take`, and keeps the sample on the device until then.

    Only a layer's weight matrices count. Biases and norms start at 0 or 1, and would distort the ratio. A module
    with no matrix, such as a learned temperature, has one gradient norm and no ratio.
    """

    saved = {"_sample": "sample", "_has_sample": "is_held", "_next_update": "next_update"}

    def __init__(self, module: nn.Module, device: torch.device, prefix: str = "") -> None:
        """`prefix` goes before the name of each layer, and is the name of the whole if it has no matrices."""
        self._layer_slices: dict[str, slice] = {}
        end = 0
        for name, weights in module.named_parameters(prefix):
            if not weights.requires_grad:
                continue
            start, end = end, end + weights.numel()
            if weights.dim() > 1:
                layer = name.removesuffix(".weight") if name.startswith("encoder.") else _WEIGHT_SUFFIX.sub("", name)
                self._layer_slices[layer] = slice(
                    self._layer_slices[layer].start if layer in self._layer_slices else start, end
                )
        self._metric_names = ("gradient_norm", "update_ratio") if self._layer_slices else ("gradient_norm",)
        self._layer_slices = self._layer_slices or {prefix: slice(None)}
        self._sample = torch.zeros(2, len(self._layer_slices), device=device)
        self._has_sample = False
        self._next_update = 0

    def should_sample(self, updates: int) -> bool:
        return not self._has_sample and updates >= self._next_update

    def record(self, gradient: Tensor, before: Tensor, after: Tensor) -> None:
        """Record one update. The arguments are flat vectors over all of the trained parameters."""
        self._sample[0] = self._layer_norms(gradient)
        self._sample[1] = self._layer_norms(after - before) / self._layer_norms(before)

    def mark_sampled(self, updates: int) -> None:
        """Note that a sample was recorded after `updates` updates, and keep it until it is taken."""
        self._has_sample, self._next_update = True, int(updates * _INTERVAL_GROWTH)

    def take(self) -> dict[str, float]:
        """Return the sample as metrics, once; an empty dict if there is none."""
        if not self._has_sample:
            return {}
        self._has_sample = False
        names = [f"{metric}/{layer}" for metric in self._metric_names for layer in self._layer_slices]
        return dict(zip(names, self._sample[: len(self._metric_names)].flatten().tolist(), strict=True))

    def _layer_norms(self, vector: Tensor) -> Tensor:
        return torch.stack([torch.linalg.vector_norm(vector[span]) for span in self._layer_slices.values()])
