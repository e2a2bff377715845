"""Action selection under an action mask: argmax, sampling and epsilon-greedy.

Logits (or Q-values) and masks are [B, A], and every row of a mask allows at least one action.
"""

import math

import torch
from torch import Tensor

_MASKED_LOGIT = -1e30
"""The logit of a masked action. It is finite, so that a probability of 0 times its logarithm is 0 and not NaN."""


def allow_all_if_empty(action_mask: Tensor) -> Tensor:
    """Return a world's action mask, with every action allowed in each row that allowed none."""
    return action_mask >= action_mask.any(1, keepdim=True)


def mask_logits(logits: Tensor, action_mask: Tensor) -> Tensor:
    return torch.where(action_mask, logits, _MASKED_LOGIT)


def masked_argmax(logits: Tensor, action_mask: Tensor) -> Tensor:
    """Return the allowed action [B] with the highest logit. The first wins a tie."""
    return mask_logits(logits, action_mask).argmax(1)


def one_hot(indices: Tensor, num_classes: int) -> Tensor:
    """Encode indices [...] as floats [..., num_classes]. torch's own returns integers, and may sync to check them."""
    return indices.new_zeros(*indices.shape, num_classes, dtype=torch.float32).scatter_(-1, indices[..., None], 1)


def sample(log_probs: Tensor, generator: torch.Generator) -> Tensor:
    """Sample one action per row, by the Gumbel-max trick."""
    uniform = torch.empty(log_probs.shape, device=generator.device).uniform_(1e-20, 1, generator=generator)
    return (log_probs - uniform.log_().neg_().log_()).argmax(1)


def epsilon_greedy_draws(
    shape: torch.Size, epsilon: float | Tensor, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Draw the random part of an epsilon-greedy choice: which rows explore (bool [B, 1]), and random logits [B, A]."""
    batch_size, num_actions = shape
    noise = torch.rand(batch_size, 1 + num_actions, generator=generator, device=generator.device)
    explore_draws, random_logits = noise.split_with_sizes([1, num_actions], 1)
    return explore_draws < epsilon, random_logits


def epsilon_greedy_entropy(epsilon: float, num_actions: int) -> float:
    """Return the entropy of an epsilon-greedy policy as a fraction of the maximum, when every action is allowed."""
    if epsilon == 0 or num_actions == 1:
        return 0.0
    other_prob = epsilon / num_actions
    greedy_prob = 1 - epsilon + other_prob
    return min(
        1.0,
        -(greedy_prob * math.log(greedy_prob) + (num_actions - 1) * other_prob * math.log(other_prob))
        / math.log(num_actions),
    )
