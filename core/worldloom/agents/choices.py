"""Choose among the allowed actions. Scores and masks are [B, A], and every mask row allows at least one action."""

import math

import torch
from torch import Tensor

_FORBIDDEN = -1e30
"""Finite, so that a probability of 0 times its logarithm is 0 and not NaN."""


def never_empty(allowed: Tensor) -> Tensor:
    """A world's mask, with every action allowed in a row that allowed none."""
    return allowed >= allowed.any(1, keepdim=True)


def masked(scores: Tensor, allowed: Tensor) -> Tensor:
    return torch.where(allowed, scores, _FORBIDDEN)


def best(scores: Tensor, allowed: Tensor) -> Tensor:
    """The allowed action with the highest score; of equals, the first."""
    return masked(scores, allowed).argmax(1)


def sample(log_probabilities: Tensor, generator: torch.Generator) -> Tensor:
    """One draw per row, by the Gumbel-max trick."""
    uniform = torch.empty(log_probabilities.shape, device=generator.device).uniform_(1e-20, 1, generator=generator)
    return (log_probabilities - uniform.log_().neg_().log_()).argmax(1)


def whims(shape: torch.Size, epsilon: float | Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """For an epsilon-greedy choice: which rows explore (bool [B, 1]), and the random scores [B, A] that they go by."""
    count, actions = shape
    noise = torch.rand(count, 1 + actions, generator=generator, device=generator.device)
    coins, scores = noise.split_with_sizes([1, actions], 1)
    return coins < epsilon, scores


def epsilon_greedy_uncertainty(epsilon: float, actions: int) -> float:
    """The entropy of an epsilon-greedy choice as a share of the most possible, when every action is allowed."""
    if epsilon == 0 or actions == 1:
        return 0.0
    other = epsilon / actions
    greedy = 1 - epsilon + other
    return min(1.0, -(greedy * math.log(greedy) + (actions - 1) * other * math.log(other)) / math.log(actions))
