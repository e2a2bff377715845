"""Split an episode into plies, the transitions that a learned model predicts.

Against an opponent, one step of a board game is two moves. A model that was trained by self-play takes them singly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.analysis.episodes import Moment
from worldloom.worlds.explainer import explainer_of
from worldloom.worlds.protocol import Floats


@dataclass(frozen=True, eq=False)
class Ply:
    """One move by one player, and its result."""

    step: int
    action: NDArray[Any]
    label: str
    reward: float
    """The reward for the player who moved."""
    next_observation: Floats
    """The observation of the player who moves next."""
    terminated: bool
    """Whether the next state is terminal. Reaching a time limit does not count."""
    chance_outcome: int = 0


def plies_of(moments: Sequence[Moment], *, alternating: bool) -> Iterator[Ply]:
    """Yield the plies between moments, or none if the kind cannot tell a step's two moves apart."""
    if alternating and not explainer_of(moments[0].universe).splits_steps:
        return
    for before, after in pairwise(moments):
        if (action := after.last_action) is None:
            return
        scene, universe = after.scene, after.universe
        # The first ending is the time limit, which is not terminal. In a game for two it is the draw, which is.
        terminated = scene.ending is not None and (universe.players == 2 or scene.ending != universe.endings[0].label)
        chance_outcome = explainer_of(universe).chance_outcome(after.state)
        ply = Ply(scene.step, action, scene.action or "", scene.reward, after.observation, terminated, chance_outcome)
        yield from _split_into_plies(before, after, ply) if alternating else [ply]


def _split_into_plies(before: Moment, after: Moment, combined: Ply) -> Iterator[Ply]:
    """Split one step of a board game into the agent's move and the opponent's reply, if there was one."""
    universe = after.universe
    if not (split := explainer_of(universe).split_step(before, after, combined.action)):
        yield combined
        return
    observation, reply = split
    yield replace(combined, reward=0.0, next_observation=observation, terminated=False)
    yield replace(combined, action=np.array(reply), label=universe.action_labels[reply], reward=0.0 - combined.reward)
