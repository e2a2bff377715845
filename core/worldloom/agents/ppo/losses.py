"""PPO's loss and its targets. `ppo_loss` is the whole of it, and the functions after it are its per-sample parts."""

from typing import NamedTuple

import torch
from torch import Tensor

from worldloom.agents.buffers.rollout import RolloutBatch
from worldloom.agents.losses import value_loss
from worldloom.agents.networks import action_selection
from worldloom.agents.networks.distributions import Distribution
from worldloom.agents.ppo.config import PPOSettings
from worldloom.agents.ppo.symmetry import MirrorLoss


class PPOOutputs(NamedTuple):
    """What the network computes for the B steps of a minibatch."""

    features: Tensor  # [B, F]: the last layer that the policy and the value share
    logits: Tensor  # [B, A]: not masked; the means, for continuous actions
    values: Tensor  # [B]
    distribution: Distribution
    std_scale: Tensor | None = None  # [B]: the factor on the standard deviation in each step's world; None if all are 1


def ppo_loss(
    batch: RolloutBatch, outputs: PPOOutputs, settings: PPOSettings, mirror: MirrorLoss | None = None
) -> dict[str, Tensor]:
    """Return PPO's loss under the key "loss", with its parts and its health metrics. All are scalars."""
    log_ratio = outputs.distribution.log_prob(batch.actions) - batch.log_probs
    ratio = log_ratio.exp()
    advantages, kls = batch.advantages, approximate_kl(log_ratio.detach())
    if outputs.std_scale is not None:  # The same change of the mean counts for as much in every world.
        advantages, kls = advantages * outputs.std_scale, kls * outputs.std_scale.square()
    policy = clipped_policy_loss(ratio, advantages, settings.clip_range).mean()
    value = value_loss(outputs.values, batch.returns, settings.loss).mean()
    entropy = outputs.distribution.mean_entropy()

    loss = policy - settings.entropy_weight * entropy + settings.value_weight * value
    if mirror and settings.mirror_weight:
        loss = loss + settings.mirror_weight * mirror.loss(batch.inputs, outputs.logits)
    return {
        "loss": loss,
        "policy_loss": policy,
        "value_loss": value,
        "entropy": entropy,
        "kl": kls.mean(),
        "clip_fraction": ((ratio.detach() - 1).abs() > settings.clip_range).float().mean(),
    }


def clipped_policy_loss(ratio: Tensor, advantages: Tensor, clip_range: float) -> Tensor:
    """PPO's clipped surrogate objective (Schulman et al., 2017), negated. ratio: new probability over old, [B]."""
    return -torch.minimum(ratio * advantages, ratio.clamp(1 - clip_range, 1 + clip_range) * advantages)


def approximate_kl(log_ratio: Tensor) -> Tensor:
    """An estimate [B] of KL(old, new) from actions that the old policy sampled. It is never negative."""
    return log_ratio.expm1() - log_ratio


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


def explained_variance(predicted: Tensor, actual: Tensor) -> Tensor:
    """The fraction of the variance that a prediction explains: 1 if it is perfect, 0 if no better than a constant."""
    variance = actual.var(correction=0)
    return torch.where(variance > 0, 1 - (actual - predicted).var(correction=0) / variance, 0.0)


def imitation_loss(logits: Tensor, action_mask: Tensor, expert_actions: Tensor) -> Tensor:
    """The behaviour cloning loss [B]: the negative log-likelihood of the expert's actions [B] under logits [B, A].

    It is 0 where the expert's action is masked, as can happen in a world that allows no action.
    """
    neg_log_probs = -action_selection.mask_logits(logits, action_mask).log_softmax(1)
    return neg_log_probs.masked_fill(~action_mask, 0).gather(1, expert_actions[:, None]).squeeze(1)
