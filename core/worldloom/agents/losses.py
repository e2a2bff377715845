"""Targets and losses, as pure functions of tensors. Losses are per sample; the learner averages them."""

import torch
from torch import Tensor
from torch.nn import functional

from worldloom.agents import choices
from worldloom.universe.schema.brain import Loss


def generalised_advantages(
    rewards: Tensor, values: Tensor, next_values: Tensor, *, ended: Tensor, gamma: float, gae_lambda: float
) -> Tensor:
    """Generalised advantage estimates (Schulman et al., 2016). Everything is [T, W], time first.

    next_values: of the state that each step led to. It is 0 after a death, but not at a time limit.
    ended: bool, True on an episode's last step, so that no advantage reaches into the next episode.
    """
    advantages = rewards + gamma * next_values - values
    carried = ~ended * (gamma * gae_lambda)
    for t in reversed(range(len(rewards) - 1)):
        advantages[t].addcmul_(carried[t], advantages[t + 1])
    return advantages


def clipped_policy_loss(ratio: Tensor, advantages: Tensor, clip_range: float) -> Tensor:
    """PPO's pessimistic objective (Schulman et al., 2017), negated. ratio: new probability over old, [B]."""
    return -torch.minimum(ratio * advantages, ratio.clamp(1 - clip_range, 1 + clip_range) * advantages)


def imitation_loss(scores: Tensor, allowed: Tensor, shown: Tensor) -> Tensor:
    """The surprise, in nats, of a softmax over the allowed actions at the one that was shown: [B, A] and [B] to [B].

    It is 0 where the action shown is not allowed, as advice can be in a world that allows none.
    """
    surprise = -choices.masked(scores, allowed).log_softmax(1)
    return surprise.masked_fill(~allowed, 0).gather(1, shown[:, None]).squeeze(1)


def mirror_loss(actions: Tensor, mirrored_actions: Tensor, *, places: Tensor, signs: Tensor) -> Tensor:
    """How far a policy is from doing in a mirror the mirror image of what it does (Yu et al., 2018): [B, A] to [B].

    places, signs: [A], the action that each becomes in the mirror, and the factor on it.
    """
    return (mirrored_actions - actions[:, places] * signs).square().mean(1)


def entropy(log_probabilities: Tensor) -> Tensor:
    """In nats: [B, A] to [B]."""
    # exp is several times slower than softmax on the huge negative numbers that stand for forbidden actions.
    return -(log_probabilities.softmax(1) * log_probabilities).sum(1)


def approximate_kl(log_ratio: Tensor) -> Tensor:
    """An estimate of KL(old, new) from actions that the old policy drew, never negative, [B]."""
    return log_ratio.expm1() - log_ratio


def explained_variance(predicted: Tensor, actual: Tensor) -> Tensor:
    """A scalar: 1 for a perfect prediction, 0 for one no better than a constant."""
    spread = actual.var(correction=0)
    return torch.where(spread > 0, 1 - (actual - predicted).var(correction=0) / spread, 0.0)


def state_values(choosing: Tensor, valuing: Tensor, allowed: Tensor) -> Tensor:
    """The value of the best allowed action: [B, A] to [B].

    `choosing` picks the action and `valuing` values it. They are the online and the target network's action values in
    Double DQN (van Hasselt et al., 2016), and both the target network's otherwise.
    """
    return valuing.gather(1, choices.best(choosing, allowed)[:, None]).squeeze(1)


def n_step_targets(rewards: Tensor, discounts: Tensor, next_values: Tensor, *, last: Tensor, n: int) -> Tensor:
    """For each step, up to `n` discounted rewards and then the value of the state reached. All are [T, B], time first.

    discounts: 0 at a death, but not at a time limit.
    next_values: of the state that each step led to.
    last: bool, True where the next row is not the next step, as in the whole of the last row.
    """
    targets = rewards + discounts * next_values
    for _ in range(min(n, len(rewards)) - 1):
        targets = rewards + discounts * torch.where(last, next_values, targets.roll(-1, 0))
    return targets


def value_loss(predicted: Tensor, target: Tensor, loss: Loss) -> Tensor:
    """The penalty that a pack chose for an error in a value, [B]."""
    match loss.type:
        case "mse":
            return functional.mse_loss(predicted, target, reduction="none")
        case "huber":
            return functional.huber_loss(predicted, target, reduction="none", delta=loss.huber_delta)
        case "smooth_l1":
            return functional.smooth_l1_loss(predicted, target, reduction="none")
