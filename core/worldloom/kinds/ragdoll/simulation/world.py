"""A batch of ragdolls behind the World protocol."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.jit.rng import stream_keys
from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.constants import RagdollEnding, seconds_to_steps
from worldloom.kinds.ragdoll.physics.batch import PhysicsBatch
from worldloom.kinds.ragdoll.physics.ground import height_at
from worldloom.kinds.ragdoll.physics.model import build_model
from worldloom.kinds.ragdoll.physics.motors import Motors
from worldloom.kinds.ragdoll.schema.task import MAX_OBSTACLES, MAX_TARGETS, MOVES
from worldloom.kinds.ragdoll.simulation import step
from worldloom.kinds.ragdoll.simulation.scene import RagdollSceneBuilder
from worldloom.kinds.ragdoll.simulation.table_builder import build_ragdoll_rules
from worldloom.kinds.ragdoll.universe import REWARD_TERMS, Ragdoll
from worldloom.universe import Universe
from worldloom.universe.compatibility import find_incompatibilities
from worldloom.worlds.protocol import CaseOutcome, Flags, Outcome, WorldState, check_state, check_world_count
from worldloom.worlds.scene import Scene

_MANUAL_TARGET_SECONDS = 40
_MAX_PUSH_SPEED = 10.0


class RagdollWorld:
    """The World of a ragdoll. A body whose episode has ended ignores actions until it is reset.

    A body whose simulation becomes unstable is put back a step and truncated, with that step's reward and observation
    once more. So a learner meets no NaN, and learns nothing from the action.
    """

    def __init__(self, universe: Ragdoll, count: int, *, seed: int = 0, threads: int = 1) -> None:
        check_world_count(universe, count, universe.max_worlds)
        self.count, self._threads, self._all_indices = count, threads, np.arange(count)
        self.difficulty = np.ones(count, np.float32)
        self._records = self._agents, self._tallies, self._derived_states = tuple(
            np.zeros(count, dtype) for dtype in (tables.AGENT, tables.TALLY, tables.DERIVED_STATE)
        )
        self._actions = np.zeros((count, len(universe.action_names)), np.float32)
        self._routes, self._pillars = (np.zeros((count, limit, 2)) for limit in (MAX_TARGETS, MAX_OBSTACLES))
        self._references, self._jerks = np.zeros((count, tables.FRAME_SIZE)), np.zeros(count, np.float32)
        self._set_universe(universe)
        self.renew_buffers()
        self.seed(seed)
        self.reset()

    def seed(self, seed: int) -> None:
        self._agents["key"] = stream_keys(seed, self.count)
        self._agents["draws"] = self._agents["practised"] = 0

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        if unknown := [name for name in options or () if name != "difficulty"]:
            raise WorldloomError(f'{self.universe.name} has no option "{unknown[0]}"')
        indices = self._all_indices if which is None else np.flatnonzero(which)
        if len(indices):
            self._tallies[indices] = 0
            self._run_kernel(step.RESET, indices)
            self._physics.update_sensors(indices)
            self._run_kernel(step.SET_DOWN, indices)
            self._refresh(indices)

    def step(self, actions: NDArray[Any]) -> Outcome:
        checked = np.nan_to_num(self.universe.action_spec.checked(actions, self.count), copy=False)
        agents, outcome = self._agents, self._outcome
        running = np.flatnonzero(agents["ending"] == tables.RUNNING)
        agents["reward"][agents["ending"] != tables.RUNNING] = outcome.reward_terms[:] = 0
        previous_actions = self._actions.copy()
        self._actions[running] = checked[running]
        np.square(self._actions - previous_actions).mean(1, out=self._jerks)
        self._write_controls()
        self._run_kernel(step.PUSH, running)
        unstable = self._physics.step(running)
        self._run_kernel(step.FINISH_STEP, running[~unstable])
        if unstable.any():
            self._end_unstable(running[unstable], previous_actions)
        if len(running) < self.count or unstable.any():
            self._run_kernel(step.OBSERVE, self._all_indices)
        endings = outcome.endings
        outcome.rewards[:], endings[:], outcome.cases[:] = agents["reward"], agents["ending"], agents["case"]
        np.logical_or(endings == RagdollEnding.FELL, endings == RagdollEnding.HIT_AN_OBSTACLE, out=outcome.terminated)
        np.logical_and(endings != tables.RUNNING, ~outcome.terminated, out=outcome.truncated)
        return outcome

    def push(self, index: int, velocity: tuple[float, float]) -> None:
        """Add to a body's velocity over the ground, as the task's pushes do."""
        agent, change = self._agents[index], np.clip(np.nan_to_num(velocity), -_MAX_PUSH_SPEED, _MAX_PUSH_SPEED)
        if agent.ending == tables.RUNNING:
            self._physics.states[index, tables.VELOCITY : tables.VELOCITY + 2] += change
            (agent.push_x, agent.push_y), agent.pushed_at = change, agent.step
            self._refresh(self._all_indices[index : index + 1])

    def aim(self, index: int, point: tuple[float, float]) -> None:
        """Tell a body to walk to a point on the ground, in place of its task, and give it time to get there."""
        agent = self._agents[index]
        if agent.ending == tables.RUNNING:
            self._routes[index, 0] = point
            agent.move, agent.begins, agent.ends, agent.target, agent.targets = tables.WALK, 0, tables.NEVER, 0, 1
            agent.extra = max(1, agent.step + seconds_to_steps(_MANUAL_TARGET_SECONDS) - self.universe.lifespan)
            self._refresh(self._all_indices[index : index + 1])

    def change_rules(self, universe: Universe) -> bool:
        """Accept an edit unless it changes what the current episodes' resets were drawn from."""
        if not isinstance(universe, Ragdoll) or find_incompatibilities(self.universe, universe):
            return False
        if _reset_inputs(universe) != _reset_inputs(self.ragdoll):
            return False
        state = self.get_state()
        self._set_universe(universe)
        self.set_state(state)
        return True

    def renew_buffers(self) -> None:
        count, universe = self.count, self.universe
        self.observations = np.empty((count, universe.observation.size), np.float32)
        self.action_masks = np.ones((count, len(universe.action_names)), bool)
        terms, factors = np.zeros((count, len(REWARD_TERMS)), np.float32), np.zeros((count, 1), np.float32)
        buffers: dict[str, Any] = vars(Outcome.of_one_term(count)) | {"reward_terms": terms, "factors": factors}
        self._outcome = CaseOutcome(**buffers, cases=np.zeros(count, np.int64))

    def get_state(self) -> WorldState:
        return {name: rows.copy() for name, rows in self._state.items()}

    def set_state(self, state: WorldState) -> None:
        check_state(state, self._state, {})
        for name, rows in self._state.items():
            rows[...] = state[name]
        self._clip_indices()
        self._refresh(self._all_indices)

    def describe(self) -> dict[str, Any]:
        states, agents = self._physics.states, self._agents
        return {
            "step": agents["step"].copy(),
            "position": states[:, tables.POSITION : tables.POSITION + 3].copy(),
            "heading": self._derived_states["heading"].copy(),
            "command": np.array(MOVES)[self._derived_states["move"]],
            "targets_reached": agents["target"].copy(),
            "blow_ups": agents["blow_ups"].copy(),
        }

    def scene(self, index: int = 0) -> Scene:
        body = tables.BodyArrays(*(rows[index] for rows in self._bodies))
        return self._scene_builder.scene(body, self._agents[index], self._derived_states[index])

    @cached_property
    def _scene_builder(self) -> RagdollSceneBuilder:
        return RagdollSceneBuilder(self.ragdoll, self._rules)

    def _set_universe(self, universe: Ragdoll) -> None:
        self.universe: Universe = universe
        self.ragdoll, self._rules = universe, build_ragdoll_rules(universe)
        self._motors, self._rule_fields = Motors(universe.pack.body, universe.action_scales), tuple(self._rules)
        model = build_model(universe.pack.body, universe.action_scales, universe.pack.task.terrain)
        self._physics = physics = PhysicsBatch(model, self.count, self._threads)
        self._controls = np.zeros(physics.controls.shape)
        arrays = self._controls, self._actions, self._routes, self._pillars, self._references
        self._bodies = physics.states, physics.sensors, *arrays
        self._state: WorldState = {
            "pose": physics.states[:, tables.POSITION : tables.VELOCITY],
            "velocity": physics.states[:, tables.VELOCITY : tables.STATE_END],
            "route": self._routes,
            "pillars": self._pillars,
            "agents.action": self._actions,
            **{f"agents.{name}": self._agents[name] for name in tables.AGENT.names or ()},
            **{f"tally.{name}": self._tallies[name] for name in tables.TALLY.names or ()},
        }
        with suppress(AttributeError):  # No scene has been made since the last edit.
            del self._scene_builder

    def _run_kernel(self, phase: int, indices: Table) -> None:
        buffers = self._jerks, self.observations, self._outcome.reward_terms, self._outcome.factors
        step.ragdoll_kernel(phase, indices, self._rule_fields, self._bodies, self._records, buffers)

    def _write_controls(self) -> None:
        self._motors.write_controls(self._actions, self._controls)
        self._physics.controls[:] = self._controls

    def _refresh(self, indices: Table) -> None:
        """Recompute the controls, sensors and observations of some bodies from their state."""
        physics = self._physics
        for index in indices if physics.pillars.size else ():
            for pillar, (x, y) in zip(physics.pillars[index], self._pillars[index], strict=False):
                pillar[:] = x, y, height_at(self._rules.heights, x, y)
        self._write_controls()
        physics.update_sensors(indices)
        self._run_kernel(step.OBSERVE, indices)

    def _end_unstable(self, unstable: Table, actions: Table) -> None:
        """End the episodes of unstable bodies, restoring their previous actions and repeating their last reward."""
        agents = self._agents
        self._actions[unstable] = actions[unstable]
        self._write_controls()
        self._outcome.reward_terms[unstable, 0] = agents["reward"][unstable]
        agents["ending"][unstable] = RagdollEnding.BLEW_UP
        for counter in ("step", "blow_ups"):
            agents[counter][unstable] += 1

    def _clip_indices(self) -> None:
        """Clip the state's indices into range: the kernel checks none, and a state may come from a file."""
        agents, last_frame = self._agents, len(self._rules.frames) - 1
        limits = {"frame": last_frame, "former": last_frame, "move": len(MOVES) - 1, "targets": MAX_TARGETS}
        limits["case"] = len(self.universe.case_names) - 1
        for name, limit in (limits | {"target": agents["targets"]}).items():
            agents[name] = agents[name].clip(0, limit)
        agents["ending"] = agents["ending"].clip(tables.RUNNING, max(RagdollEnding))
        arrived = (agents["target"] == agents["targets"]) & (agents["targets"] > 0)
        agents["ends"][arrived] = np.minimum(agents["ends"], agents["step"])[arrived]


def _reset_inputs(ragdoll: Ragdoll) -> tuple[object, ...]:
    """Return the parts of a ragdoll that a reset draws from."""
    pack, commands = ragdoll.pack, ragdoll.pack.task.commands
    return pack.body.bones, pack.motion.clips, pack.task.terrain, commands.moves, commands.targets, ragdoll.is_drill
