"""Targets and losses of PPO and DQN, as pure functions of tensors. Losses are per sample; the learner averages them."""

import torch
from torch import Tensor
from torch.nn import functional

from worldloom.agents.networks import action_selection
from worldloom.universe.schema.brain import Loss


def generalised_advantages(
    rewards: Tensor, values: Tensor, next_values: Tensor, *, ended: Tensor, gamma: float, gae_lambda: float
) -> Tensor:
    """Generalised advantage estimation (GAE; Schulman et al., 2016). All tensors are [T, W], time first.

    next_values: the value of each step's next state. It is 0 after termination, but not after truncation.
    ended: bool, True on an episode's last step, so that no advantage reaches into the next episode.
    """
    advantages = rewards + gamma * next_values - values
    decay = ~ended * (gamma * gae_lambda)
    for t in reversed(range(len(rewards) - 1)):
        advantages[t].addcmul_(decay[t], advantages[t + 1])
    return advantages


def clipped_policy_loss(ratio: Tensor, advantages: Tensor, clip_range: float) -> Tensor:
    """PPO's clipped surrogate objective (Schulman et al., 2017), negated. ratio: new probability over old, [B]."""
    return -torch.minimum(ratio * advantages, ratio.clamp(1 - clip_range, 1 + clip_range) * advantages)


def imitation_loss(logits: Tensor, action_mask: Tensor, expert_actions: Tensor) -> Tensor:
    """The behaviour cloning loss [B]: the negative log-likelihood of the expert's actions [B] under logits [B, A].

    It is 0 where the expert's action is masked, as can happen in a world that allows no action.
    """
    neg_log_probs = -action_selection.mask_logits(logits, action_mask).log_softmax(1)
    return neg_log_probs.masked_fill(~action_mask, 0).gather(1, expert_actions[:, None]).squeeze(1)


def mirror_loss(actions: Tensor, mirrored_actions: Tensor, *, permutation: Tensor, signs: Tensor) -> Tensor:
    """The mirror symmetry loss (Yu et al., 2018), from actions [B, A] in a state and in its mirror image to [B].

    permutation, signs: [A], the action that each becomes in the mirror, and the factor on it.
    """
    return (mirrored_actions - actions[:, permutation] * signs).square().mean(1)


def entropy(log_probs: Tensor) -> Tensor:
    """The entropy [B], in nats, of categorical distributions [B, A]."""
    # exp is several times slower than softmax on the huge negative numbers that stand for forbidden actions.
    return -(log_probs.softmax(1) * log_probs).sum(1)


def approximate_kl(log_ratio: Tensor) -> Tensor:
    """An estimate [B] of KL(old, new) from actions that the old policy sampled. It is never negative."""
    return log_ratio.expm1() - log_ratio


def explained_variance(predicted: Tensor, actual: Tensor) -> Tensor:
    """The fraction of the variance that a prediction explains: 1 if it is perfect, 0 if no better than a constant."""
    variance = actual.var(correction=0)
    return torch.where(variance > 0, 1 - (actual - predicted).var(correction=0) / variance, 0.0)


def greedy_values(selector_q: Tensor, target_q: Tensor, action_mask: Tensor) -> Tensor:
    """The Q-value [B] of the greedy allowed action, from Q-values [B, A].

    `selector_q` picks the action and `target_q` evaluates it. They come from the online and the target network in
    Double DQN (van Hasselt et al., 2016), and both from the target network otherwise.
    """
    return target_q.gather(1, action_selection.masked_argmax(selector_q, action_mask)[:, None]).squeeze(1)


def n_step_targets(rewards: Tensor, discounts: Tensor, next_values: Tensor, *, last: Tensor, n: int) -> Tensor:
    """The n-step return of each step: up to `n` discounted rewards, then a bootstrap value. All are [T, B], time first.

    discounts: 0 at termination, but not at truncation.
    next_values: the value of each step's next state.
    last: bool, True where the next row is not the next step, as in the whole of the last row.
    """
    targets = rewards + discounts * next_values
    for _ in range(min(n, len(rewards)) - 1):
        targets = rewards + discounts * torch.where(last, next_values, targets.roll(-1, 0))
    return targets


def value_loss(predicted: Tensor, target: Tensor, loss: Loss) -> Tensor:
    """The regression loss [B] that the pack chose for values: MSE, Huber or smooth L1."""
    match loss.type:
        case "mse":
            return functional.mse_loss(predicted, target, reduction="none")
        case "huber":
            return functional.huber_loss(predicted, target, reduction="none", delta=loss.huber_delta)
        case "smooth_l1":
            return functional.smooth_l1_loss(predicted, target, reduction="none")
