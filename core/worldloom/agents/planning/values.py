"""Predict values and rewards of any size, as a distribution over bins (Schrittwieser et al., 2020).

A number is squeezed by h(x) = sign(x) (√(|x| + 1) − 1) + εx, and shared between the two whole numbers beside it.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from worldloom.agents.layers import Output
from worldloom.worlds.protocol import Floats

_EPSILON = 0.001
_HALF_SLOPE = 0.5 + _EPSILON


def squeezed(values: Tensor) -> Tensor:
    return values.sign() * ((values.abs() + 1).sqrt() - 1) + _EPSILON * values


def unsqueezed(values: Any) -> Any:
    """Of a tensor or an array. It is written so that nothing cancels, or 32 bits would keep only three digits."""
    rise = values / ((_EPSILON * abs(values) + _HALF_SLOPE**2) ** 0.5 + _HALF_SLOPE)
    return rise * (abs(rise) + 2)


def two_hot(values: Tensor, support: int) -> tuple[Tensor, Tensor]:
    """For each number: the lower of its two bins, counted from 0, and the share that goes to the upper."""
    places = squeezed(values).nan_to_num().clamp(-support, support) + support
    lower = places.floor().clamp(max=2 * support - 1)
    return lower.long(), places - lower


class Estimate(Output):
    """The last layer on the way to one number. With a support of 0 it has no bins, and gives a tanh."""

    bins: Tensor

    def __init__(self, inputs: int, support: int) -> None:
        super().__init__(inputs, 2 * support + 1)
        self.support = support
        self.gain /= max(1, support)  # The outer bins magnify noise, which a search would take for knowledge.
        bins = torch.tensor(range(-support, support + 1), dtype=torch.float32)  # On "meta", arange imports for seconds.
        self.register_buffer("bins", bins, persistent=False)

    def forward(self, inputs: Tensor) -> Tensor:
        """[B, I] to [B, 1]."""
        return self.decode(self.logits(inputs))[:, None]

    def logits(self, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.weight, self.bias)

    def decode(self, logits: Tensor) -> Tensor:
        """[..., bins] to [...]."""
        return unsqueezed(logits.softmax(-1) @ self.bins) if self.support else logits[..., 0].tanh()

    def read(self, *logits: Tensor) -> Floats:
        """Several batches [B, bins], decoded on the host, where the last few operations cost less."""
        return unsqueezed((torch.stack(logits).softmax(2) @ self.bins).numpy(force=True))

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """The cross-entropy to the two-hot targets, or for a tanh the squared error: [..., bins] and [...] to [...]."""
        if not self.support:
            return (self.decode(logits) - targets).square()
        lower, share = two_hot(targets, self.support)
        pair = logits.log_softmax(-1).gather(-1, torch.stack([lower, lower + 1], -1))
        return -torch.lerp(pair[..., 0], pair[..., 1], share)

    def slopes(self) -> Tensor:
        """[1, I]: which way each input pushes the number, with all bins equally likely."""
        return self.bins[None] @ self.weight / len(self.bins) if self.support else self.weight


class Appraisal(nn.Module):
    """The head of a network that searches: a score for each choice, and a value."""

    def __init__(self, inputs: int, choices: int, support: int) -> None:
        super().__init__()
        self.policy, self.value = Output(inputs, choices), Estimate(inputs, support)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.cat([self.policy(inputs), self.value(inputs)], dim=1)

    def logits(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        policy = self.policy
        return functional.linear(inputs, policy.weight, policy.bias), self.value.logits(inputs)
