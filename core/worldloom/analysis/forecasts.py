"""Compare a learned model's predictions for an episode's next steps with what happened."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from worldloom.agents.networks import Network
from worldloom.agents.planning.dynamics import ChanceDynamics, PrefixDynamics
from worldloom.agents.planning.losses import codes_of
from worldloom.analysis.episodes import Episode
from worldloom.analysis.plies import Ply, plies_of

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
    """The probability that a model with afterstates gave to the chance outcome that occurred."""


@torch.no_grad()
def forecasts(episode: Episode, index: int) -> list[Forecast]:
    """Unroll the learned model from the moment at `index` along the actions taken, for its training unroll length.

    Returns an empty list if the agent has no learned model.
    """
    network = episode.policy.network
    dynamics, lookahead = network.dynamics, network.blueprint.search
    if dynamics is None or lookahead is None:
        return []
    plies = list(plies_of(episode.moments[index:], in_turns=lookahead.takes_turns))
    if not (shown := plies[: lookahead.unroll]):
        return []
    inputs = network.prepare(torch.tensor(np.array([episode.moments[index].observation, *(p.seen for p in shown)])))
    codes = odds = None
    if isinstance(dynamics, ChanceDynamics):
        codes, _ = codes_of(dynamics, inputs[:, None], torch.tensor([[ply.chance] for ply in shown]))
    unrolled = dynamics.unroll(network.represent(inputs[:1]), _controls(network, shown), codes)
    if isinstance(dynamics, ChanceDynamics) and unrolled.afterstates is not None and codes is not None:
        odds = (dynamics.foresee(unrolled.afterstates)[0].softmax(-1) * codes).sum(-1)[:, 0].tolist()
    rewards = dynamics.reward.decode(unrolled.rewards)[:, 0]
    if isinstance(dynamics, PrefixDynamics):
        rewards = rewards.diff(prepend=rewards.new_zeros(1))
    (scores, logits), seen = network.predict(unrolled.latents[:, 0]), network(inputs[1:])[0]
    values, labels = network.appraisal.value.decode(logits).tolist(), episode.universe.action_labels
    return [
        Forecast(
            step=ply.step,
            action=ply.label,
            reward=(rewards[k].item(), ply.reward),
            value=(values[k], 0.0 if ply.is_ending else seen[k, -1].item()),
            earned=sum(later.reward * lookahead.discount**n for n, later in enumerate(plies[k + 1 :]))
            if plies[-1].is_ending
            else None,
            favourite=None
            if network.gaussian_head or ply.is_ending
            else (labels[int(scores[k].argmax())], labels[int(seen[k, :-1].argmax())]),
            odds=odds[k] if odds else None,
        )
        for k, ply in enumerate(shown)
    ]


def _controls(network: Network, plies: list[Ply]) -> Tensor:
    """Return the actions as the dynamics model's input [K, 1, A]: one-hot, or scaled to run from -1 to 1."""
    actions, box = torch.tensor(np.array([ply.action for ply in plies])), network.gaussian_head
    controls = (actions - box.centre) / box.radius if box else torch.eye(network.blueprint.actions)[actions]
    return controls[:, None]
