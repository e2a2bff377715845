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
from worldloom.worlds import open_world
from worldloom.worlds.protocol import Floats
from worldloom.worlds.scene import BoardScene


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
    """Yield the plies between moments, or none if two moves cannot be separated, as in a plug-in's two-player game."""
    if alternating and not isinstance(moments[0].scene.stage, BoardScene):
        return
    for before, after in pairwise(moments):
        if (action := after.last_action) is None:
            return
        scene, universe = after.scene, after.universe
        terminated = scene.ending is not None and (universe.players == 2 or scene.ending != universe.endings[0].label)
        chance_outcome = max(0, int(after.state["agents.newest"][0])) if universe.chance_names else 0
        ply = Ply(scene.step, action, scene.action or "", scene.reward, after.observation, terminated, chance_outcome)
        yield from _split_into_plies(before, after, ply) if alternating else [ply]


def _split_into_plies(before: Moment, after: Moment, combined: Ply) -> Iterator[Ply]:
    """Split one step of a board game into the agent's move and the opponent's reply, if there was one."""
    old, new, universe = before.scene.stage, after.scene.stage, after.universe
    assert isinstance(old, BoardScene)
    assert isinstance(new, BoardScene)
    if new.newest is None or old.player_to_move != new.player_to_move or old.cells == new.cells:
        yield combined
        return
    world, reply = open_world(universe.against(None)), new.newest % len(universe.action_names)
    world.set_state(world.get_state() | {"cells": before.state["cells"]})
    world.step(np.array([combined.action]))
    yield replace(combined, reward=0.0, next_observation=world.observations[0].copy(), terminated=False)
    yield replace(combined, action=np.array(reply), label=universe.action_labels[reply], reward=0.0 - combined.reward)
