"""MuZero's prediction heads, which give values and rewards as distributions over bins (Schrittwieser et al., 2020).

A number is transformed by h(x) = sign(x) (√(|x| + 1) − 1) + εx, and split between the two nearest integers (two-hot).
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from worldloom.agents.networks.layers import OutputLayer
from worldloom.worlds.protocol import Floats

_EPSILON = 0.001
_HALF_SLOPE = 0.5 + _EPSILON


def signed_hyperbolic(values: Tensor) -> Tensor:
    """The value transform h(x)."""
    return values.sign() * ((values.abs() + 1).sqrt() - 1) + _EPSILON * values


def signed_parabolic(values: Any) -> Any:
    """The inverse of h, for a tensor or an array. This form avoids cancellation, which costs float32 most digits."""
    rise = values / ((_EPSILON * abs(values) + _HALF_SLOPE**2) ** 0.5 + _HALF_SLOPE)
    return rise * (abs(rise) + 2)


def two_hot(values: Tensor, support: int) -> tuple[Tensor, Tensor]:
    """Return the index of the lower of each number's two bins, and the weight of the upper one."""
    positions = signed_hyperbolic(values).nan_to_num().clamp(-support, support) + support
    lower = positions.floor().clamp(max=2 * support - 1)
    return lower.long(), positions - lower


class ScalarHead(OutputLayer):
    """An output layer that predicts one number, as a categorical over bins or, with a support of 0, through a tanh."""

    bins: Tensor

    def __init__(self, in_features: int, support: int) -> None:
        super().__init__(in_features, 2 * support + 1)
        self.support = support
        self.gain /= max(1, support)  # The outer bins magnify noise, which a search would take for knowledge.
        bins = torch.tensor(range(-support, support + 1), dtype=torch.float32)  # On "meta", arange imports for seconds.
        self.register_buffer("bins", bins, persistent=False)

    def forward(self, inputs: Tensor) -> Tensor:
        """Map features [B, I] to the decoded number [B, 1]."""
        return self.decode(self.logits(inputs))[:, None]

    def logits(self, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.weight, self.bias)

    def decode(self, logits: Tensor) -> Tensor:
        """Convert logits [..., bins] to the numbers [...] that they stand for."""
        return signed_parabolic(logits.softmax(-1) @ self.bins) if self.support else logits[..., 0].tanh()

    def decode_on_host(self, *logits: Tensor) -> Floats:
        """Decode several batches of logits [B, bins] into one array, finishing in NumPy, where that costs less."""
        return signed_parabolic((torch.stack(logits).softmax(2) @ self.bins).numpy(force=True))

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """The cross-entropy to the two-hot targets, or for a tanh the squared error: [..., bins] and [...] to [...]."""
        if not self.support:
            return (self.decode(logits) - targets).square()
        lower, upper_weight = two_hot(targets, self.support)
        pair = logits.log_softmax(-1).gather(-1, torch.stack([lower, lower + 1], -1))
        return -torch.lerp(pair[..., 0], pair[..., 1], upper_weight)

    def effective_weights(self) -> Tensor:
        """Return weights [1, I] that say which way each input moves the number, with all bins equally likely."""
        return self.bins[None] @ self.weight / len(self.bins) if self.support else self.weight


class PredictionHead(nn.Module):
    """The policy and value head of a network that searches."""

    def __init__(self, in_features: int, num_actions: int, support: int) -> None:
        super().__init__()
        self.policy, self.value = OutputLayer(in_features, num_actions), ScalarHead(in_features, support)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.cat([self.policy(inputs), self.value(inputs)], dim=1)

    def logits(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the policy logits and the value logits."""
        policy = self.policy
        return functional.linear(inputs, policy.weight, policy.bias), self.value.logits(inputs)
