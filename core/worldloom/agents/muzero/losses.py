"""The losses of AlphaZero and the MuZero family. Each is per sample, summed over the steps of the unroll."""

import math
from typing import NamedTuple

import torch
from torch import Generator, Tensor
from torch.nn import functional

from worldloom.agents import losses
from worldloom.agents.muzero.targets import UnrollBatch
from worldloom.agents.networks.action_selection import one_hot
from worldloom.agents.networks.distributions import LOG_SQRT_2PI
from worldloom.agents.networks.dynamics import StochasticDynamics, ValuePrefixDynamics
from worldloom.agents.networks.network import Network
from worldloom.agents.tree_search.action_sets import encode_actions, gaussian_parameters


class MuZeroOutputs(NamedTuple):
    """What the network computes along an `UnrollBatch`. Without a learned model, K is 0."""

    latents: Tensor  # [K + 1, B, D]
    logits: Tensor  # [K + 1, B, A]
    value_logits: Tensor  # [K + 1, B, bins]

    @property
    def features(self) -> Tensor:
        """The latent states [B, D] of the first observations."""
        return self.latents[0]


class LossOutput(NamedTuple):
    losses: dict[str, Tensor]  # each [B]
    entropy: Tensor  # [B]
    values: Tensor  # [B]: predicted for the first state
    outputs: MuZeroOutputs


def cross_entropy(logits: Tensor, target: Tensor, sampled_actions: Tensor | None = None) -> Tensor:
    """The cross-entropy of logits [..., A] to a target [..., K] over all actions, or over sampled actions [..., K]."""
    neg_log_probs = -logits.log_softmax(-1)
    return (target * (neg_log_probs if sampled_actions is None else neg_log_probs.gather(-1, sampled_actions))).sum(-1)


def squashed_cross_entropy(means: Tensor, log_std: Tensor, target: Tensor, sampled_actions: Tensor) -> Tensor:
    """The cross-entropy of a tanh-squashed Gaussian with means [..., A], at pre-tanh samples [..., K, A]."""
    z_scores = (sampled_actions - means[..., None, :]) / log_std.exp()
    log_jacobian = 2 * (math.log(2) - sampled_actions - functional.softplus(-2 * sampled_actions))
    return (target * (z_scores.square() / 2 + log_std + LOG_SQRT_2PI + log_jacobian).sum(-1)).sum(-1)


def cosine_distance(predicted: Tensor, target: Tensor) -> Tensor:
    """One minus the cosine similarity of vectors [..., P], from 0 to 2. The target is detached."""
    return 1 - functional.cosine_similarity(predicted, target.detach(), dim=-1)


def sum_over_unroll(losses: Tensor, mask: Tensor, unroll: int) -> Tensor:
    """Sum masked losses [K or K + 1, B] to [B]. The K unrolled steps together weigh as much as the root, if given."""
    masked = torch.where(mask, losses, 0)
    observed = len(losses) - unroll
    return masked[:observed].sum(0) + masked[observed:].sum(0) / max(1, unroll)


def muzero_losses(
    network: Network, batch: UnrollBatch, dropout: Generator | None = None, *, consistency: bool = True
) -> LossOutput:
    """Unroll the network from a batch's first observations through its actions, and return all the losses."""
    unroll, value_head = len(batch.actions), network.prediction_head.value
    inputs = network.normaliser(batch.inputs)
    latents, terms = network.represent(inputs[0], dropout)[None], dict[str, Tensor]()
    if network.dynamics:
        predicted_latents, terms = _dynamics_losses(network, batch, inputs, latents[0])
        latents = torch.cat([latents, predicted_latents])
        terms["consistency_loss"] = (
            _consistency_loss(network, batch, inputs, predicted_latents) if consistency else 0 * batch.values[0]
        )
    policy_logits, value_logits = network.predict(latents, dropout)
    if network.gaussian_head:
        assert batch.sampled_actions is not None
        means, log_std = gaussian_parameters(network, policy_logits)
        policy_loss = squashed_cross_entropy(means, log_std, batch.policy_target, batch.sampled_actions)
        entropy = (log_std + LOG_SQRT_2PI + 0.5).sum().expand(policy_logits.shape[1])
    else:
        policy_loss, entropy = (
            cross_entropy(policy_logits, batch.policy_target, batch.sampled_actions),
            losses.entropy(policy_logits[0].log_softmax(1)),
        )
    value_loss = sum_over_unroll(value_head.loss(value_logits, batch.values), batch.value_mask, unroll) + terms.pop(
        "value_loss", 0
    )
    terms |= {"policy_loss": sum_over_unroll(policy_loss, batch.step_mask, unroll), "value_loss": value_loss}
    outputs = MuZeroOutputs(latents, policy_logits, value_logits)
    return LossOutput(terms, entropy, value_head.decode(value_logits[0].detach()), outputs)


def _dynamics_losses(
    network: Network, batch: UnrollBatch, inputs: Tensor, root_latents: Tensor
) -> tuple[Tensor, dict[str, Tensor]]:
    """Return the latent states [K, B, D] that the dynamics predict, and the losses of their heads."""
    dynamics, unroll, terms = network.dynamics, len(batch.actions), {}
    assert dynamics is not None
    step_mask, value_mask, codes = batch.step_mask[:-1], batch.value_mask[:-1], None
    if isinstance(dynamics, StochasticDynamics):
        codes, commitment = chance_codes_of(dynamics, inputs, batch.chance_codes)
    unrolled = dynamics.unroll(root_latents, encode_actions(network, batch.actions), codes)
    rewards = batch.rewards.cumsum(0) if isinstance(dynamics, ValuePrefixDynamics) else batch.rewards
    terms["reward_loss"] = sum_over_unroll(dynamics.reward.loss(unrolled.reward_logits, rewards), value_mask, unroll)
    if isinstance(dynamics, StochasticDynamics):
        assert codes is not None
        assert unrolled.afterstates is not None
        chance_logits, value_logits = dynamics.predict_afterstate(unrolled.afterstates)
        terms["chance_loss"] = sum_over_unroll(
            cross_entropy(chance_logits, codes.detach()) + commitment, step_mask, unroll
        )
        terms["value_loss"] = sum_over_unroll(
            dynamics.afterstate_head.value.loss(value_logits, batch.values[:-1]), value_mask, unroll
        )
    return unrolled.latents, terms


def _consistency_loss(network: Network, batch: UnrollBatch, inputs: Tensor, predicted_latents: Tensor) -> Tensor:
    assert network.dynamics is not None
    projector, unroll = network.dynamics.projector, len(predicted_latents)
    with torch.no_grad():
        target = projector.project(network.represent(inputs[1:].flatten(0, 1)))
    predicted = projector.prediction(projector.project(predicted_latents.flatten(0, 1)))
    return sum_over_unroll(cosine_distance(predicted, target).view(unroll, -1), batch.step_mask[:-1], unroll)


def chance_codes_of(dynamics: StochasticDynamics, inputs: Tensor, chance: Tensor) -> tuple[Tensor, Tensor | float]:
    """Return one-hot chance codes [K, B, C] between normalised inputs [K + 1, B, I], and the commitment loss [K, B].

    The codes are those that the world reported, with a loss of 0, or else come from the model's own encoder.
    """
    if dynamics.chance_encoder is None:
        return one_hot(chance, dynamics.afterstate_head.policy.out_features), 0.0
    codes, probabilities = dynamics.encode_chance(inputs[:-1], inputs[1:])
    return codes, (probabilities - codes.detach()).square().sum(-1)
