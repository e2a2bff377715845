"""What-if analysis: edit one moment, and compute its observation and the network's output again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from worldloom.agents import Policy
from worldloom.analysis.episodes import Moment, NetworkOutput
from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.geometry import format_point
from worldloom.kinds.town.tables import HOURS_PER_DAY, NONE
from worldloom.kinds.town.universe import Town
from worldloom.universe.diagnostics import suggest
from worldloom.worlds import World, open_world
from worldloom.worlds.explainer import explainer_of
from worldloom.worlds.protocol import Floats, WorldState

__all__ = ["supposed", "with_inputs"]

_NORMS = {"manhattan": 1, "euclidean": 2, "chebyshev": np.inf}


def supposed(
    moment: Moment,
    policy: Policy,
    *,
    meters: Mapping[str, float] | None = None,
    position: Sequence[float] | None = None,
    hour: int | None = None,
) -> Moment:
    """Return a town's moment with other meters, position or hour. The agent is alive and keeps its recurrent state."""
    town, state = town_of(moment), {name: rows.copy() for name, rows in moment.state.items()}
    names = [meter.name for meter in town.meters]
    for name, value in (meters or {}).items():
        if not 0 <= value <= 1:
            raise WorldloomError(f"a meter runs from 0 to 1, so {name} cannot be {value}")
        state["slots"][0, _index_of(name, names, "meter")] = value
    if hour is not None:
        _set_clock(town, state, hour)
    if position is not None and (problem := town.geometry.position_error(position)):
        raise WorldloomError(f"the position {format_point(position)} {problem}")
    positions = state["position"] if position is None else np.array([position], np.float32)
    return replace(
        Moment.of(worlds_at(town, state, positions), policy, moment.thought.recurrent_state), is_what_if=True
    )


def with_inputs(moment: Moment, policy: Policy, inputs: Mapping[str, float]) -> Moment:
    """Return the moment with named entries of its observation changed. The world's state is unchanged."""
    universe, scene, observation = moment.universe, moment.scene, moment.observation.copy()
    for name, value in inputs.items():
        if not np.isfinite(value):
            raise WorldloomError(f"the input {name} cannot be {value}")
        observation[_index_of(name, universe.observation.names, "input")] = value
    scene = explainer_of(universe).with_observation(scene, observation)
    thought = NetworkOutput.of(policy, observation, moment.action_mask, moment.thought.recurrent_state)
    return replace(moment, scene=scene, observation=observation, thought=thought)


def town_of(moment: Moment) -> Town:
    """Return a moment's town, or raise if its universe is of another kind."""
    if not isinstance(moment.universe, Town):
        raise WorldloomError(
            f"{moment.universe.name} is {moment.universe.source.kind.noun}, which has no meters and no map"
        )
    return moment.universe


def worlds_at(town: Town, state: WorldState, positions: Floats) -> World:
    """Return a batch of copies of one state, with a living agent at each of the positions [N, axes]."""
    state = {name: rows.repeat(len(positions), axis=0) for name, rows in state.items()}
    moved = (positions != state["position"]).any(axis=1)
    state["agents.activity"][moved], state["agents.progress"][moved] = NONE, 0
    state["agents.ending"][:], state["position"] = NONE, positions
    if town.geometry.kind == "grid":
        state["agents.cell"] = positions.astype(np.int64) @ town.rules.axes["stride"]
    if places := len(town.rules.places):
        offsets = state["layout"] - positions[:, None]
        distances = (
            np.linalg.norm(offsets, _NORMS[town.geometry.metric], axis=2) if offsets.size else offsets.sum(axis=2)
        )
        near = distances <= town.rules.reach
        state["agents.first_near"] = near.argmax(axis=1)
        state["agents.end_near"] = near.any(axis=1) * (places - near[:, ::-1].argmax(axis=1))
    world = open_world(town, len(positions))
    world.set_state(state)
    return world


def _set_clock(town: Town, state: WorldState, hour: int) -> None:
    """Set the hour by shifting the step count within its day. Cooldowns and times of use shift with it."""
    if not town.rules.clock:
        raise WorldloomError(f"{town.name} has no clock")
    if hour not in range(HOURS_PER_DAY):
        raise WorldloomError(f"an hour is a whole number from 0 to {HOURS_PER_DAY - 1}, not {hour}")
    step = int(state["agents.step"][0])
    shift = hour - step % HOURS_PER_DAY
    shift -= HOURS_PER_DAY * (step + shift >= max(town.lifespan, HOURS_PER_DAY))
    state["agents.step"] += shift
    state["ready"][:] = np.where(state["ready"] > step, state["ready"] + shift, 0)
    for name in ("agents.ticked", "history.used_at", "history.completed_at"):
        state[name][:] = np.where(state[name] > 0, np.maximum(state[name] + shift, 1), 0)


def _index_of(name: str, names: Sequence[str], noun: str) -> int:
    if name not in names:
        raise WorldloomError(f'there is no {noun} "{name}": {suggest(name, names[:1000], "check its spelling.")}')
    return names.index(name)
