"""Choose among the allowed actions. Scores and masks are [B, A], and every mask row allows at least one action."""

import math

import torch
from torch import Tensor

_FORBIDDEN = -1e30
"""Finite, so that a probability of 0 times its logarithm is 0 and not NaN."""


def never_empty(allowed: Tensor) -> Tensor:
    """A world's mask, with every action allowed in a row that allowed none."""
    return allowed | ~allowed.any(1, keepdim=True)


def masked(scores: Tensor, allowed: Tensor) -> Tensor:
    return torch.where(allowed, scores, _FORBIDDEN)


def best(scores: Tensor, allowed: Tensor) -> Tensor:
    """The allowed action with the highest score; of equals, the first."""
    return masked(scores, allowed).argmax(1)


def sample(log_probabilities: Tensor, generator: torch.Generator) -> Tensor:
    """One draw per row, by the Gumbel-max trick."""
    uniform = torch.empty(log_probabilities.shape, device=generator.device).uniform_(1e-20, 1, generator=generator)
    return (log_probabilities - uniform.log_().neg_().log_()).argmax(1)


def epsilon_greedy(scores: Tensor, allowed: Tensor, epsilon: float, generator: torch.Generator) -> Tensor:
    """With chance `epsilon` any allowed action, and otherwise the best."""
    noise = torch.rand(len(scores), 1 + scores.shape[1], generator=generator, device=generator.device)
    return best(torch.where(noise[:, :1] < epsilon, noise[:, 1:], scores), allowed)


def epsilon_greedy_uncertainty(epsilon: float, actions: int) -> float:
    """The entropy of that choice as a share of the most possible, when every action is allowed."""
    if epsilon == 0 or actions == 1:
        return 0.0
    other = epsilon / actions
    greedy = 1 - epsilon + other
    return min(1.0, -(greedy * math.log(greedy) + (actions - 1) * other * math.log(other)) / math.log(actions))
