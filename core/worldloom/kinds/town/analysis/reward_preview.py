"""Preview a town's reward as a curve against one meter, by stepping real worlds."""

from dataclasses import replace

import numpy as np

from worldloom.errors import WorldloomError
from worldloom.kinds.town.universe import Town
from worldloom.worlds import open_world
from worldloom.worlds.reward_curve import RewardCurve

_CURVE_POINTS = 201


def reward_curve(town: Town, meter: str, other_meters: float | None = None) -> RewardCurve:
    """Return the reward of a first step that is spent waiting, for each value of `meter` from 0 to 1.

    The other meters are at `other_meters`, or else at their initial values.
    """
    names = [each.name for each in town.meters]
    if meter not in names:
        raise WorldloomError(f'{town.name} has no meter "{meter}"')
    # With no couplings and no difficulty, a step leaves every meter where it was put.
    world = open_world(replace(town, rules=town.rules._replace(couplings=town.rules.couplings[:0])), _CURVE_POINTS)
    state = {name: rows[[0] * _CURVE_POINTS] for name, rows in world.get_state().items()}
    values = np.linspace(0, 1, _CURVE_POINTS).astype(np.float32)
    state["difficulty"][:] = 0
    if other_meters is not None:
        state["slots"][:, : len(names)] = other_meters
    state["slots"][:, names.index(meter)] = values
    world.set_state(state)
    outcome = world.step(np.full(_CURVE_POINTS, town.action_names.index("WAIT")))
    return RewardCurve(meter, values, outcome.rewards, outcome.reward_terms, outcome.terminated)
