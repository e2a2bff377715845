"""Compare a learned model's predictions for an episode's next steps with what happened."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from worldloom.agents.muzero.losses import chance_codes_of
from worldloom.agents.networks.dynamics import StochasticDynamics, ValuePrefixDynamics
from worldloom.agents.networks.network import Network
from worldloom.analysis.episodes import Episode
from worldloom.analysis.search.plies import Ply, plies_of

__all__ = ["Forecast", "forecasts"]


@dataclass(frozen=True)
class Forecast:
    """The model's prediction for one step. Each pair is (predicted, actual), and the fields are keys of `--json`."""

    step: int
    action: str
    reward: tuple[float, float]
    value: tuple[float, float]
    """The value of the next state. The actual one is the network's value on observing it, or 0 if it is terminal."""
    earned: float | None
    """The discounted return that really followed, if the episode was played to a terminal state."""
    favourite: tuple[str, str] | None
    """The greedy action in the next state; None if actions are continuous or the state is terminal."""
    odds: float | None
    """The probability that a model with afterstates gave to the chance outcome that occurred. The name is a key of
    `worldloom tree --json`."""


@torch.no_grad()
def forecasts(episode: Episode, index: int) -> list[Forecast]:
    """Unroll the learned model from the moment at `index` along the actions taken, for its training unroll length.

    Returns an empty list if the agent has no learned model.
    """
    network = episode.policy.network
    dynamics, search_spec = network.dynamics, network.spec.search
    if dynamics is None or search_spec is None:
        return []
    plies = list(plies_of(episode.moments[index:], alternating=search_spec.takes_turns))
    if not (window := plies[: search_spec.unroll]):
        return []
    inputs = network.preprocess(
        torch.tensor(np.array([episode.moments[index].observation, *(p.next_observation for p in window)]))
    )
    codes = odds = None
    if isinstance(dynamics, StochasticDynamics):
        codes, _ = chance_codes_of(dynamics, inputs[:, None], torch.tensor([[ply.chance_outcome] for ply in window]))
    unrolled = dynamics.unroll(network.represent(inputs[:1]), _encode_actions(network, window), codes)
    if isinstance(dynamics, StochasticDynamics) and unrolled.afterstates is not None and codes is not None:
        odds = (dynamics.predict_afterstate(unrolled.afterstates)[0].softmax(-1) * codes).sum(-1)[:, 0].tolist()
    rewards = dynamics.reward.decode(unrolled.reward_logits)[:, 0]
    if isinstance(dynamics, ValuePrefixDynamics):
        rewards = rewards.diff(prepend=rewards.new_zeros(1))
    (policy_logits, value_logits), observed_outputs = network.predict(unrolled.latents[:, 0]), network(inputs[1:])[0]
    values, labels = network.prediction_head.value.decode(value_logits).tolist(), episode.universe.action_labels
    return [
        Forecast(
            step=ply.step,
            action=ply.label,
            reward=(rewards[k].item(), ply.reward),
            value=(values[k], 0.0 if ply.terminated else observed_outputs[k, -1].item()),
            earned=sum(later.reward * search_spec.discount**n for n, later in enumerate(plies[k + 1 :]))
            if plies[-1].terminated
            else None,
            favourite=None
            if network.gaussian_head or ply.terminated
            else (labels[int(policy_logits[k].argmax())], labels[int(observed_outputs[k, :-1].argmax())]),
            odds=odds[k] if odds else None,
        )
        for k, ply in enumerate(window)
    ]


def _encode_actions(network: Network, plies: list[Ply]) -> Tensor:
    """Return the actions as the dynamics model's input [K, 1, A]: one-hot, or scaled to run from -1 to 1."""
    actions, gaussian = torch.tensor(np.array([ply.action for ply in plies])), network.gaussian_head
    encoded = (
        (actions - gaussian.centre) / gaussian.radius if gaussian else torch.eye(network.spec.num_actions)[actions]
    )
    return encoded[:, None]
