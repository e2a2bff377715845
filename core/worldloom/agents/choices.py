"""Action selection under an action mask: argmax, sampling and epsilon-greedy.

Logits (or Q-values) and masks are [B, A], and every row of a mask allows at least one action.
"""

import math

import torch
from torch import Tensor

_FORBIDDEN = -1e30
"""The logit of a masked action. It is finite, so that a probability of 0 times its logarithm is 0 and not NaN."""


def never_empty(allowed: Tensor) -> Tensor:
    """Return a world's action mask, with every action allowed in each row that allowed none."""
    return allowed >= allowed.any(1, keepdim=True)


def masked(scores: Tensor, allowed: Tensor) -> Tensor:
    return torch.where(allowed, scores, _FORBIDDEN)


def best(scores: Tensor, allowed: Tensor) -> Tensor:
    """Return the allowed action [B] with the highest logit. The first wins a tie."""
    return masked(scores, allowed).argmax(1)


def sample(log_probabilities: Tensor, generator: torch.Generator) -> Tensor:
    """Sample one action per row, by the Gumbel-max trick."""
    uniform = torch.empty(log_probabilities.shape, device=generator.device).uniform_(1e-20, 1, generator=generator)
    return (log_probabilities - uniform.log_().neg_().log_()).argmax(1)


def whims(shape: torch.Size, epsilon: float | Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Draw the random part of an epsilon-greedy choice: which rows explore (bool [B, 1]), and random logits [B, A]."""
    count, actions = shape
    noise = torch.rand(count, 1 + actions, generator=generator, device=generator.device)
    coins, scores = noise.split_with_sizes([1, actions], 1)
    return coins < epsilon, scores


def epsilon_greedy_uncertainty(epsilon: float, actions: int) -> float:
    """Return the entropy of an epsilon-greedy policy as a fraction of the maximum, when every action is allowed."""
    if epsilon == 0 or actions == 1:
        return 0.0
    other = epsilon / actions
    greedy = 1 - epsilon + other
    return min(1.0, -(greedy * math.log(greedy) + (actions - 1) * other * math.log(other)) / math.log(actions))
