"""A batch of ragdolls behind the World protocol."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.fit import misfits
from worldloom.universe.ragdoll.ragdoll import TERMS, Ragdoll, Verdict, steps_in
from worldloom.universe.schema.task import MOST_OBSTACLES, MOST_TARGETS, MOVES
from worldloom.universe.town.rules import Table
from worldloom.worlds.protocol import CaseOutcome, Flags, Outcome, State, checked_numbers
from worldloom.worlds.ragdoll import kernel
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.ground import height_at
from worldloom.worlds.ragdoll.lessons import rules_of
from worldloom.worlds.ragdoll.model import model_of
from worldloom.worlds.ragdoll.motors import Motors
from worldloom.worlds.ragdoll.physics import Physics
from worldloom.worlds.ragdoll.showing import Showcase
from worldloom.worlds.scene import Scene
from worldloom.worlds.town.chance import stream_keys

_GUIDED_SECONDS = 40
_HARDEST_PUSH = 10.0


class RagdollWorld:
    """The World of a ragdoll. A body whose episode has ended ignores actions until it is reset.

    A body whose simulation becomes unstable is put back a step and truncated, with that step's reward and observation
    once more. So a learner meets no NaN, and learns nothing from the action.
    """

    def __init__(self, universe: Ragdoll, count: int, *, seed: int = 0, threads: int = 1) -> None:
        if not 1 <= count <= universe.world_limit:
            raise WorldloomError(
                f"cannot make {count:,} worlds of {universe.name}: there is room for 1 to {universe.world_limit:,}"
            )
        self.count, self._threads, self._everyone = count, threads, np.arange(count)
        self.difficulty = np.ones(count, np.float32)
        self._records = self._agents, self._tallies, self._situations = tuple(
            np.zeros(count, kind) for kind in (at.AGENT, at.TALLY, at.SITUATION)
        )
        self._actions = np.zeros((count, len(universe.action_names)), np.float32)
        self._routes, self._pillars = (np.zeros((count, most, 2)) for most in (MOST_TARGETS, MOST_OBSTACLES))
        self._guides, self._jerks = np.zeros((count, at.FRAME_SIZE)), np.zeros(count, np.float32)
        self._settle_in(universe)
        self.renew_buffers()
        self.seed(seed)
        self.reset()

    def seed(self, seed: int) -> None:
        self._agents["key"] = stream_keys(seed, self.count)
        self._agents["draws"] = self._agents["practised"] = 0

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        if unknown := [name for name in options or () if name != "difficulty"]:
            raise WorldloomError(f'{self.universe.name} has no option "{unknown[0]}"')
        chosen = self._everyone if which is None else np.flatnonzero(which)
        if len(chosen):
            self._tallies[chosen] = 0
            self._advance(kernel.BEGIN, chosen)
            self._physics.sense(chosen)
            self._advance(kernel.LAND, chosen)
            self._take_up(chosen)

    def step(self, actions: NDArray[Any]) -> Outcome:
        orders = np.nan_to_num(checked_numbers(self.universe, actions, self.count), copy=False)
        agents, outcome = self._agents, self._outcome
        running = np.flatnonzero(agents["ending"] == at.RUNNING)
        agents["reward"][agents["ending"] != at.RUNNING] = outcome.reward_terms[:] = 0
        earlier = self._actions.copy()
        self._actions[running] = orders[running]
        np.square(self._actions - earlier).mean(1, out=self._jerks)
        self._drive()
        self._advance(kernel.SHOVE, running)
        broken = self._physics.step(running)
        self._advance(kernel.JUDGE, running[~broken])
        if broken.any():
            self._write_off(running[broken], earlier)
        if len(running) < self.count or broken.any():
            self._advance(kernel.LOOK, self._everyone)
        endings = outcome.endings
        outcome.rewards[:], endings[:], outcome.cases[:] = agents["reward"], agents["ending"], agents["case"]
        np.logical_or(endings == Verdict.FELL, endings == Verdict.HIT_AN_OBSTACLE, out=outcome.terminated)
        np.logical_and(endings != at.RUNNING, ~outcome.terminated, out=outcome.truncated)
        return outcome

    def push(self, index: int, velocity: tuple[float, float]) -> None:
        """Add to a body's velocity over the ground, as the task's pushes do."""
        me, change = self._agents[index], np.clip(np.nan_to_num(velocity), -_HARDEST_PUSH, _HARDEST_PUSH)
        if me.ending == at.RUNNING:
            self._physics.states[index, at.VELOCITY : at.VELOCITY + 2] += change
            (me.push_x, me.push_y), me.pushed_at = change, me.step
            self._take_up(self._everyone[index : index + 1])

    def aim(self, index: int, point: tuple[float, float]) -> None:
        """Tell a body to walk to a point on the ground, in place of its task, and give it time to get there."""
        me = self._agents[index]
        if me.ending == at.RUNNING:
            self._routes[index, 0] = point
            me.move, me.begins, me.ends, me.target, me.targets = at.WALK, 0, at.NEVER, 0, 1
            me.extra = max(1, me.step + steps_in(_GUIDED_SECONDS) - self.universe.lifespan)
            self._take_up(self._everyone[index : index + 1])

    def change_rules(self, universe: Universe) -> bool:
        """Accept an edit unless it changes what the current episodes' resets were drawn from."""
        if not isinstance(universe, Ragdoll) or misfits(self.universe, universe):
            return False
        if _drawn_from(universe) != _drawn_from(self.ragdoll):
            return False
        state = self.get_state()
        self._settle_in(universe)
        self.set_state(state)
        return True

    def renew_buffers(self) -> None:
        count, universe = self.count, self.universe
        self.observations = np.empty((count, universe.observation.size), np.float32)
        self.action_masks = np.ones((count, len(universe.action_names)), bool)
        terms, factors = np.zeros((count, len(TERMS)), np.float32), np.zeros((count, 1), np.float32)
        plain: dict[str, Any] = vars(Outcome.of_one_term(count)) | {"reward_terms": terms, "factors": factors}
        self._outcome = CaseOutcome(**plain, cases=np.zeros(count, np.int64))

    def get_state(self) -> State:
        return {name: rows.copy() for name, rows in self._state.items()}

    def set_state(self, state: State) -> None:
        if state.keys() != self._state.keys() or any(
            state[name].shape != own.shape for name, own in self._state.items()
        ):
            raise WorldloomError("the saved state belongs to another universe or another number of worlds")
        for name, rows in self._state.items():
            rows[...] = state[name]
        self._keep_in_bounds()
        self._take_up(self._everyone)

    def describe(self) -> dict[str, Any]:
        states, agents = self._physics.states, self._agents
        return {
            "step": agents["step"].copy(),
            "position": states[:, at.PLACE : at.PLACE + 3].copy(),
            "heading": self._situations["heading"].copy(),
            "command": np.array(MOVES)[self._situations["move"]],
            "targets_reached": agents["target"].copy(),
            "blow_ups": agents["blow_ups"].copy(),
        }

    def scene(self, index: int = 0) -> Scene:
        body = at.Body(*(rows[index] for rows in self._bodies))
        return self._showcase.scene(body, self._agents[index], self._situations[index])

    @cached_property
    def _showcase(self) -> Showcase:
        return Showcase(self.ragdoll, self._rules)

    def _settle_in(self, universe: Ragdoll) -> None:
        self.universe: Universe = universe
        self.ragdoll, self._rules = universe, rules_of(universe)
        self._motors, self._tables = Motors(universe.pack.body, universe.gearings), tuple(self._rules)
        model = model_of(universe.pack.body, universe.gearings, universe.pack.task.terrain)
        self._physics = physics = Physics(model, self.count, self._threads)
        self._controls = np.zeros(physics.controls.shape)
        own = self._controls, self._actions, self._routes, self._pillars, self._guides
        self._bodies = physics.states, physics.sensors, *own
        self._state: State = {
            "pose": physics.states[:, at.PLACE : at.VELOCITY],
            "velocity": physics.states[:, at.VELOCITY : at.STATE_END],
            "route": self._routes,
            "pillars": self._pillars,
            "agents.action": self._actions,
            **{f"agents.{name}": self._agents[name] for name in at.AGENT.names or ()},
            **{f"tally.{name}": self._tallies[name] for name in at.TALLY.names or ()},
        }
        vars(self).pop("_showcase", None)

    def _advance(self, phase: int, chosen: Table) -> None:
        buffers = self._jerks, self.observations, self._outcome.reward_terms, self._outcome.factors
        kernel.advance(phase, chosen, self._tables, self._bodies, self._records, buffers)

    def _drive(self) -> None:
        self._motors.drive(self._actions, self._controls)
        self._physics.controls[:] = self._controls

    def _take_up(self, chosen: Table) -> None:
        """Recompute the controls, sensors and observations of some bodies from their state."""
        physics = self._physics
        for index in chosen if physics.pillars.size else ():
            for pillar, (x, y) in zip(physics.pillars[index], self._pillars[index], strict=False):
                pillar[:] = x, y, height_at(self._rules.heights, x, y)
        self._drive()
        physics.sense(chosen)
        self._advance(kernel.LOOK, chosen)

    def _write_off(self, broken: Table, actions: Table) -> None:
        """End the episodes of unstable bodies, restoring their previous actions and repeating their last reward."""
        agents = self._agents
        self._actions[broken] = actions[broken]
        self._drive()
        self._outcome.reward_terms[broken, 0] = agents["reward"][broken]
        agents["ending"][broken] = Verdict.BLEW_UP
        for count in ("step", "blow_ups"):
            agents[count][broken] += 1

    def _keep_in_bounds(self) -> None:
        """Clip the state's indices into range: the kernel checks none, and a state may come from a file."""
        agents, last_frame = self._agents, len(self._rules.frames) - 1
        greatest = {"frame": last_frame, "former": last_frame, "move": len(MOVES) - 1, "targets": MOST_TARGETS}
        greatest["case"] = len(self.universe.case_names) - 1
        for name, most in (greatest | {"target": agents["targets"]}).items():
            agents[name] = agents[name].clip(0, most)
        agents["ending"] = agents["ending"].clip(at.RUNNING, max(Verdict))
        arrived = (agents["target"] == agents["targets"]) & (agents["targets"] > 0)
        agents["ends"][arrived] = np.minimum(agents["ends"], agents["step"])[arrived]


def _drawn_from(ragdoll: Ragdoll) -> tuple[object, ...]:
    """Return the parts of a ragdoll that a reset draws from."""
    pack, commands = ragdoll.pack, ragdoll.pack.task.commands
    return pack.body.bones, pack.motion.clips, pack.task.terrain, commands.moves, commands.targets, ragdoll.is_drill
