"""What-if analysis: edit one moment, and compute its observation and the network's output again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from worldloom.agents import Policy
from worldloom.analysis.episodes import Moment, Thought
from worldloom.errors import WorldloomError
from worldloom.universe.diagnostics import suggest
from worldloom.universe.gym.environment import GymUniverse
from worldloom.universe.town.geometry import show
from worldloom.universe.town.rules import HOURS, NONE
from worldloom.universe.town.town import Town
from worldloom.worlds import World, open_world
from worldloom.worlds.gym import showing
from worldloom.worlds.protocol import Floats, State
from worldloom.worlds.scene import GymStage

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
        state["slots"][0, _number_of(name, names, "meter")] = value
    if hour is not None:
        _set_clock(town, state, hour)
    if position is not None and (fault := town.geometry.fault(position)):
        raise WorldloomError(f"the position {show(position)} {fault}")
    points = state["position"] if position is None else np.array([position], np.float32)
    return replace(Moment.of(worlds_at(town, state, points), policy, moment.thought.memory), is_supposed=True)


def with_inputs(moment: Moment, policy: Policy, inputs: Mapping[str, float]) -> Moment:
    """Return the moment with named entries of its observation changed. The world's state is unchanged."""
    universe, scene, observation = moment.universe, moment.scene, moment.observation.copy()
    for name, value in inputs.items():
        if not np.isfinite(value):
            raise WorldloomError(f"the input {name} cannot be {value}")
        observation[_number_of(name, universe.observation.names, "input")] = value
    if isinstance(universe, GymUniverse) and isinstance(stage := scene.stage, GymStage):
        shown, gauges = showing.show(universe, observation, stage.picture, stage.note, stage.score)
        scene = replace(scene, stage=replace(shown, note=stage.note), gauges=gauges)
    thought = Thought.of(policy, observation, moment.allowed, moment.thought.memory)
    return replace(moment, scene=scene, observation=observation, thought=thought)


def town_of(moment: Moment) -> Town:
    """Return a moment's town, or raise if its universe is of another kind."""
    if not isinstance(moment.universe, Town):
        raise WorldloomError(
            f"{moment.universe.name} is {moment.universe.source.kind.noun}, which has no meters and no map"
        )
    return moment.universe


def worlds_at(town: Town, state: State, points: Floats) -> World:
    """Return a batch of copies of one state, with a living agent at each of the positions [N, axes]."""
    state = {name: rows.repeat(len(points), axis=0) for name, rows in state.items()}
    moved = (points != state["position"]).any(axis=1)
    state["agents.activity"][moved], state["agents.progress"][moved] = NONE, 0
    state["agents.ending"][:], state["position"] = NONE, points
    if town.geometry.kind == "grid":
        state["agents.cell"] = points.astype(np.int64) @ town.rules.axes["stride"]
    if places := len(town.rules.places):
        gaps = state["layout"] - points[:, None]
        distances = np.linalg.norm(gaps, _NORMS[town.geometry.metric], axis=2) if gaps.size else gaps.sum(axis=2)
        near = distances <= town.rules.reach
        state["agents.first_near"] = near.argmax(axis=1)
        state["agents.end_near"] = near.any(axis=1) * (places - near[:, ::-1].argmax(axis=1))
    world = open_world(town, len(points))
    world.set_state(state)
    return world


def _set_clock(town: Town, state: State, hour: int) -> None:
    """Set the hour by shifting the step count within its day. Cooldowns and times of use shift with it."""
    if not town.rules.clock:
        raise WorldloomError(f"{town.name} has no clock")
    if hour not in range(HOURS):
        raise WorldloomError(f"an hour is a whole number from 0 to {HOURS - 1}, not {hour}")
    step = int(state["agents.step"][0])
    shift = hour - step % HOURS
    shift -= HOURS * (step + shift >= max(town.lifespan, HOURS))
    state["agents.step"] += shift
    state["ready"][:] = np.where(state["ready"] > step, state["ready"] + shift, 0)
    for name in ("agents.ticked", "history.used_at", "history.completed_at"):
        state[name][:] = np.where(state[name] > 0, np.maximum(state[name] + shift, 1), 0)


def _number_of(name: str, names: Sequence[str], noun: str) -> int:
    if name not in names:
        raise WorldloomError(f'there is no {noun} "{name}": {suggest(name, names[:1000], "check its spelling.")}')
    return names.index(name)
