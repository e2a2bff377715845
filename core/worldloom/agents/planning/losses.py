"""The losses of AlphaZero and the MuZero family. Each is per sample, summed over the steps of the unroll."""

import math
from typing import NamedTuple

import torch
from torch import Generator, Tensor
from torch.nn import functional

from worldloom.agents import losses
from worldloom.agents.distributions import HALF_LOG_TAU
from worldloom.agents.networks import Network
from worldloom.agents.planning.dynamics import ChanceDynamics, PrefixDynamics, one_hot
from worldloom.agents.planning.menus import controls_of, gaussian_of
from worldloom.agents.planning.targets import Lesson


class Marks(NamedTuple):
    losses: dict[str, Tensor]  # each [B]
    entropy: Tensor  # [B]
    values: Tensor  # [B]: predicted for the first state


def cross_entropy(scores: Tensor, shares: Tensor, candidates: Tensor | None = None) -> Tensor:
    """The cross-entropy of logits [..., A] to a target [..., K] over all actions, or over sampled actions [..., K]."""
    surprise = -scores.log_softmax(-1)
    return (shares * (surprise if candidates is None else surprise.gather(-1, candidates))).sum(-1)


def squashed_cross_entropy(means: Tensor, log_spread: Tensor, shares: Tensor, candidates: Tensor) -> Tensor:
    """The cross-entropy of a tanh-squashed Gaussian with means [..., A], at pre-tanh samples [..., K, A]."""
    deviations = (candidates - means[..., None, :]) / log_spread.exp()
    log_slopes = 2 * (math.log(2) - candidates - functional.softplus(-2 * candidates))
    return (shares * (deviations.square() / 2 + log_spread + HALF_LOG_TAU + log_slopes).sum(-1)).sum(-1)


def inconsistency(predicted: Tensor, real: Tensor) -> Tensor:
    """One minus the cosine similarity of vectors [..., P], from 0 to 2. The target is detached."""
    return 1 - functional.cosine_similarity(predicted, real.detach(), dim=-1)


def over_steps(losses: Tensor, counts: Tensor, unroll: int) -> Tensor:
    """Sum masked losses [K or K + 1, B] to [B]. The K unrolled steps together weigh as much as the root, if given."""
    weighed = torch.where(counts, losses, 0)
    observed = len(losses) - unroll
    return weighed[:observed].sum(0) + weighed[observed:].sum(0) / max(1, unroll)


def mark(network: Network, lesson: Lesson, dropout: Generator | None = None, *, consistency: bool = True) -> Marks:
    """Unroll the network from a batch's first observations through its actions, and return all the losses."""
    unroll, estimate = len(lesson.moves), network.appraisal.value
    inputs = network.normaliser(lesson.inputs)
    latents, found = network.represent(inputs[0], dropout)[None], dict[str, Tensor]()
    if network.dynamics:
        imagined, found = _mark_model(network, lesson, inputs, latents[0])
        latents = torch.cat([latents, imagined])
        found["consistency_loss"] = (
            _consistency_loss(network, lesson, inputs, imagined) if consistency else 0 * lesson.values[0]
        )
    scores, logits = network.predict(latents, dropout)
    if network.gaussian_head:
        assert lesson.candidates is not None
        means, log_spread = gaussian_of(network, scores)
        policy = squashed_cross_entropy(means, log_spread, lesson.shares, lesson.candidates)
        entropy = (log_spread + HALF_LOG_TAU + 0.5).sum().expand(scores.shape[1])
    else:
        policy, entropy = (
            cross_entropy(scores, lesson.shares, lesson.candidates),
            losses.entropy(scores[0].log_softmax(1)),
        )
    value = over_steps(estimate.loss(logits, lesson.values), lesson.is_known, unroll) + found.pop("value_loss", 0)
    found |= {"policy_loss": over_steps(policy, lesson.is_real, unroll), "value_loss": value}
    return Marks(found, entropy, estimate.decode(logits[0].detach()))


def _mark_model(network: Network, lesson: Lesson, inputs: Tensor, first: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
    """Return the latent states [K, B, D] that the dynamics predict, and the losses of their heads."""
    dynamics, unroll, found = network.dynamics, len(lesson.moves), {}
    assert dynamics is not None
    was_taken, is_known, codes = lesson.is_real[:-1], lesson.is_known[:-1], None
    if isinstance(dynamics, ChanceDynamics):
        codes, commitment = codes_of(dynamics, inputs, lesson.chance)
    unrolled = dynamics.unroll(first, controls_of(network, lesson.moves), codes)
    rewards = lesson.rewards.cumsum(0) if isinstance(dynamics, PrefixDynamics) else lesson.rewards
    found["reward_loss"] = over_steps(dynamics.reward.loss(unrolled.rewards, rewards), is_known, unroll)
    if isinstance(dynamics, ChanceDynamics):
        assert codes is not None
        assert unrolled.afterstates is not None
        odds, logits = dynamics.foresee(unrolled.afterstates)
        found["chance_loss"] = over_steps(cross_entropy(odds, codes.detach()) + commitment, was_taken, unroll)
        found["value_loss"] = over_steps(dynamics.odds.value.loss(logits, lesson.values[:-1]), is_known, unroll)
    return unrolled.latents, found


def _consistency_loss(network: Network, lesson: Lesson, inputs: Tensor, imagined: Tensor) -> Tensor:
    assert network.dynamics is not None
    projector, unroll = network.dynamics.projector, len(imagined)
    with torch.no_grad():
        real = projector.project(network.represent(inputs[1:].flatten(0, 1)))
    predicted = projector.prediction(projector.project(imagined.flatten(0, 1)))
    return over_steps(inconsistency(predicted, real).view(unroll, -1), lesson.is_real[:-1], unroll)


def codes_of(dynamics: ChanceDynamics, inputs: Tensor, chance: Tensor) -> tuple[Tensor, Tensor | float]:
    """Return one-hot chance codes [K, B, C] between normalised inputs [K + 1, B, I], and the commitment loss [K, B].

    The codes are those that the world reported, with a loss of 0, or else come from the model's own encoder.
    """
    if dynamics.coder is None:
        return one_hot(chance, dynamics.odds.policy.out_features), 0.0
    codes, chances = dynamics.encode(inputs[:-1], inputs[1:])
    return codes, (chances - codes.detach()).square().sum(-1)
