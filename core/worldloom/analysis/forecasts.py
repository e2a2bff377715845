"""Set what a learned model expects of an episode's next steps beside what happened."""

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
    """One step. Each pair is what the model predicted, and then what was so."""

    step: int
    action: str
    reward: tuple[float, float]
    value: tuple[float, float]
    """Of the state reached. What was so is the network's value on seeing it, or 0 after an ending."""
    earned: float | None
    """The discounted rewards that really followed, if the episode was played to an ending."""
    favourite: tuple[str, str] | None
    """The action that the network likes best there; None if they are continuous, or after an ending."""
    odds: float | None
    """The chance that a model with afterstates gave to how the dice fell."""


@torch.no_grad()
def forecasts(episode: Episode, index: int) -> list[Forecast]:
    """The model sees the moment at `index`, and then only the actions, for as many as it was trained to follow.

    An agent with no learned model has none.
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
    """[K, 1, A]."""
    actions, box = torch.tensor(np.array([ply.action for ply in plies])), network.gaussian_head
    controls = (actions - box.centre) / box.radius if box else torch.eye(network.blueprint.actions)[actions]
    return controls[:, None]
