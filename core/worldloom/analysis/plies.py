"""An episode's steps as a learned model counts them.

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
from worldloom.worlds.scene import BoardStage


@dataclass(frozen=True, eq=False)
class Ply:
    step: int
    action: NDArray[Any]
    label: str
    reward: float
    """For whoever moved."""
    seen: Floats
    """By whoever moves next."""
    is_ending: bool
    """Whether nothing more can be earned. A time limit is no such ending."""
    chance: int = 0


def plies_of(moments: Sequence[Moment], *, in_turns: bool) -> Iterator[Ply]:
    """None where two moves cannot be told apart, as in a plug-in's game against its opponent."""
    if in_turns and not isinstance(moments[0].scene.stage, BoardStage):
        return
    for before, after in pairwise(moments):
        if (action := after.last_action) is None:
            return
        scene, universe = after.scene, after.universe
        is_ending = scene.ending is not None and (universe.players == 2 or scene.ending != universe.endings[0].label)
        chance = max(0, int(after.state["agents.newest"][0])) if universe.chance_names else 0
        ply = Ply(scene.step, action, scene.action or "", scene.reward, after.observation, is_ending, chance)
        yield from _singly(before, after, ply) if in_turns else [ply]


def _singly(before: Moment, after: Moment, whole: Ply) -> Iterator[Ply]:
    old, new, universe = before.scene.stage, after.scene.stage, after.universe
    assert isinstance(old, BoardStage)
    assert isinstance(new, BoardStage)
    if new.newest is None or old.mover != new.mover or old.cells == new.cells:
        yield whole
        return
    world, answer = open_world(universe.against(None)), new.newest % len(universe.action_names)
    world.set_state(world.get_state() | {"cells": before.state["cells"]})
    world.step(np.array([whole.action]))
    yield replace(whole, reward=0.0, seen=world.observations[0].copy(), is_ending=False)
    yield replace(whole, action=np.array(answer), label=universe.action_labels[answer], reward=0.0 - whole.reward)
