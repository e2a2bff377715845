"""Observation and reward normalisation by running statistics."""

import torch
from torch import Tensor, nn

from worldloom.agents.cuda_graphs import graph_scalar, increment_on_host
from worldloom.agents.state import Stateful

INPUT_CLIP = 5.0
"""Normalised inputs are clipped to this many standard deviations."""
_VARIANCE_FLOOR = 1e-4
"""Added to each variance, so that an input which hardly varies is not amplified. `may_be_tiny` lowers it."""
_MIN_RELATIVE_STD = 1e-4
"""With `may_be_tiny`, variation below this fraction of an input's mean is taken for rounding error."""
_MIN_STD = 1e-12
"""Keeps the divisor above 0 for such an input whose mean is 0."""
_FROZEN_COUNT = 1e30
"""A sample count so large that no batch moves the statistics."""


class InputNormaliser(nn.Module):
    """Selects the inputs that can vary, and standardises each by its running mean and variance."""

    columns: Tensor
    count: Tensor
    mean: Tensor
    variance: Tensor
    scale: Tensor

    def __init__(self, columns: Tensor, *, may_be_tiny: bool = False, is_raw: bool = False) -> None:
        """With `is_raw`, it keeps its statistics but passes the inputs on as they are."""
        super().__init__()
        self.is_raw = is_raw
        self._may_be_tiny = may_be_tiny
        self.register_buffer("columns", columns)
        self.register_buffer("count", torch.zeros(()))
        self.register_buffer("mean", torch.zeros(len(columns)))
        self.register_buffer("variance", torch.ones(len(columns)))
        self.register_buffer("scale", torch.ones(len(columns)))

    def select(self, observations: Tensor) -> Tensor:
        """Return the columns [B, I] of observations [B, O] that the network reads, not yet normalised."""
        return observations.index_select(1, self.columns)

    def forward(self, selected: Tensor) -> Tensor:
        if self.is_raw:  # An input with no scale reads as its mean here too.
            return torch.where(self.scale > 0, selected, self.mean)
        return (selected - self.mean).mul_(self.scale).clamp_(-INPUT_CLIP, INPUT_CLIP)

    def freeze_statistics(self, mean: Tensor, std: Tensor) -> None:
        """Set the statistics to known values, which later updates will not move."""
        self.count.fill_(_FROZEN_COUNT)
        self.mean.copy_(mean)
        self.variance.copy_(std.square())
        self._update_scale()

    def update(self, selected: Tensor) -> None:
        """Merge a batch into the statistics."""
        self.count += len(selected)
        fraction = len(selected) / self.count
        batch_mean = selected.mean(0)
        delta = batch_mean - self.mean
        self.variance.lerp_((selected - batch_mean).square_().mean(0) + (1 - fraction) * delta.square(), fraction)
        self.mean.lerp_(batch_mean, fraction)
        self._update_scale()

    def _update_scale(self) -> None:
        floor: Tensor | float = _VARIANCE_FLOOR
        if self._may_be_tiny:
            rounding = (_MIN_RELATIVE_STD * self.mean).square_().add_(_MIN_STD**2)
            floor = torch.maximum(self.variance, rounding).clamp_(max=_VARIANCE_FLOOR)
        torch.rsqrt(self.variance + floor, out=self.scale)


class RewardNormaliser(Stateful):
    """The running root mean square of the discounted return. Rewards divided by it give values of about 1."""

    saved = {"_returns": "returns", "_mean_squares": "mean_squares", "_count": "count"}

    def __init__(self, worlds: int, gamma: float, device: torch.device) -> None:
        self.gamma = gamma
        self._returns = torch.zeros(worlds, device=device)
        self._mean_squares = torch.zeros_like(self._returns)
        self._count = 0

    def update(self, rewards: Tensor, ended: Tensor) -> None:
        torch.add(rewards, self._returns, alpha=self.gamma, out=self._returns)
        increment_on_host(self, "_count")
        self._mean_squares.lerp_(self._returns.square(), graph_scalar(lambda: 1 / self._count))
        self._returns.masked_fill_(ended, 0)

    def end_episodes(self) -> None:
        self._returns.zero_()

    def scale(self) -> Tensor:
        """Return what rewards are divided by, as a scalar tensor. It is 1 until there has been a reward."""
        rms = self._mean_squares.mean().sqrt()
        return torch.where(rms > 0, rms, 1.0)
