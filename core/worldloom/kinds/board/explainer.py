"""Tell the two moves of a board game's step apart, for the analysis that all kinds share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.kinds.games.explainer import GameExplainer
from worldloom.worlds import open_world
from worldloom.worlds.explainer import WorldMoment
from worldloom.worlds.protocol import Floats


class BoardExplainer(GameExplainer):
    splits_steps = True

    def split_step(self, before: WorldMoment, after: WorldMoment, action: NDArray[Any]) -> tuple[Floats, int] | None:
        if np.count_nonzero(after.state["cells"]) != np.count_nonzero(before.state["cells"]) + 2:
            return None
        world = open_world(self.universe.against(None))
        world.set_state(world.get_state() | {"cells": before.state["cells"]})
        world.step(np.array([action]))
        return world.observations[0].copy(), int(after.state["agents.newest"][0]) % len(self.universe.action_names)
