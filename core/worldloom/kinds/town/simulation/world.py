"""A batch of towns behind the World protocol."""

import itertools
import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.jit.rng import stream_keys
from worldloom.kinds.town.simulation.batch import STATE_FIELDS, TownBatch, batch_array_specs, state_views
from worldloom.kinds.town.simulation.reset_options import rules_with_options
from worldloom.kinds.town.simulation.scene import TownSceneBuilder
from worldloom.kinds.town.simulation.step import TownTask, kernel_for
from worldloom.kinds.town.tables import NONE, SpaceKind, TownRules
from worldloom.kinds.town.universe import Town
from worldloom.universe import Universe, limits
from worldloom.worlds.protocol import Flags, Outcome, TrustedState, WorldState, check_state, check_world_count
from worldloom.worlds.scene import Scene

_MIN_WORLDS_PER_THREAD = 512
"""The fewest worlds worth a thread. A smaller slice costs more to hand over than to step."""


class TownWorld:
    """The World of a town. It owns the batch's arrays, and runs the kernel on slices of them in threads."""

    def __init__(self, town: Town, count: int, *, seed: int = 0, threads: int = 1) -> None:
        self.count = count
        self._set_universe(town)
        self.difficulty[:] = 1
        self._commands = np.zeros(count, np.int64)
        self._kernel = kernel_for(town.rules, self.batch, self._commands)
        slices = max(1, min(threads, count // _MIN_WORLDS_PER_THREAD))
        self._slices = list(itertools.pairwise(count * part // slices for part in range(slices + 1)))
        self._pool = ThreadPoolExecutor(max(1, slices - 1), "world")
        self.seed(seed)
        self.reset()

    def seed(self, seed: int) -> None:
        self.batch.agents["key"] = stream_keys(seed, self.count)
        self.batch.agents["draws"] = 0

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Begin new episodes. `options` may fix the `start`, and the `layout`: positions by affordance name."""
        self._commands[:] = True if which is None else which
        self._run_kernel(TownTask.RESET, rules_with_options(self._town, options) if options else self._town.rules)

    def step(self, actions: NDArray[np.int64]) -> Outcome:
        self._commands[:] = self._town.action_spec.checked(actions, self.count)
        self._run_kernel(TownTask.STEP, self._town.rules)
        return self._outcome

    def change_rules(self, universe: Universe) -> bool:
        if not isinstance(universe, Town) or not _is_state_compatible(self._town, universe):
            return False
        state, state_slots = self.get_state(), self._town.rules.reward_slot
        self._set_universe(universe)
        slots = np.tile(universe.rules.initial_slots, (self.count, 1))  # the programs' constants are part of the rules
        slots[:, :state_slots] = state["slots"][:, :state_slots]
        self.set_state(TrustedState(state, slots=slots))
        return True

    def renew_buffers(self) -> None:
        """Allocate new outputs. The old are released first, so that their memory is reused while it is in the cache."""
        state, outputs = (
            self.batch[: len(STATE_FIELDS)],
            [(array.shape, array.dtype) for array in self.batch[len(STATE_FIELDS) :]],
        )
        del self.batch, self.observations
        self._set_batch(TownBatch(*state, *itertools.starmap(np.empty, outputs)))

    def get_state(self) -> WorldState:
        return {name: array.copy() for name, array in state_views(self.batch, self.count).items()}

    def set_state(self, state: WorldState) -> None:
        views = state_views(self.batch, self.count)
        check_state(state, views, self._state_bounds)
        for name, array in views.items():
            array[...] = state[name]
        self._run_kernel(TownTask.OBSERVE, self._town.rules)

    def describe(self) -> dict[str, Any]:
        return self._scene_builder.describe()

    def scene(self, index: int = 0) -> Scene:
        return self._scene_builder.scene(index)

    def _set_universe(self, town: Town) -> None:
        self.universe: Universe = town
        self._town, self._state_bounds = town, _state_bounds(town)
        self._set_batch(batch := allocate_batch(town, self.count))
        self.difficulty = batch.difficulty
        self._scene_builder = TownSceneBuilder(town, batch)

    def _set_batch(self, batch: TownBatch) -> None:
        first = self._town.rules.reward_slot + 1 + len(self._town.reward_terms)
        factors = batch.slots[first : first + len(self._town.reward_factors), : self.count].T
        self.batch, self.observations, self.action_masks = batch, batch.observations, batch.masks
        self._outcome = Outcome(batch.rewards, batch.terminated, batch.truncated, batch.endings, batch.terms, factors)

    def _run_kernel(self, task: TownTask, rules: TownRules) -> None:
        arguments = (task.value, rules, self.batch, self._commands)
        futures = [self._pool.submit(self._kernel, *arguments, *part) for part in self._slices[1:]]
        self._kernel(*arguments, *self._slices[0])
        for future in futures:
            future.result()


def _state_bounds(town: Town) -> dict[str, tuple[Any, Any]]:
    """Return the range of each saved array that the kernel or a scene uses as an index."""
    rules = town.rules
    cells, places = (0, len(rules.open_moves) - 1), len(rules.places)
    bounds: dict[str, tuple[Any, Any]] = {
        "agents.action": (NONE, len(rules.actions) - 1),
        "agents.activity": (NONE, places - 1),
        "agents.last_used": (NONE, len(rules.affordances) - 1),
        "agents.ending": (NONE, len(town.endings) - 1),
        "agents.cell": cells,
        **dict.fromkeys(("agents.first_near", "agents.end_near"), (0, places)),
    }
    if rules.space == SpaceKind.GRID:
        bounds |= {"cells": cells, **dict.fromkeys(("position", "layout"), (rules.axes["low"], rules.axes["high"]))}
    return bounds


def _is_state_compatible(old: Town, new: Town) -> bool:
    """Whether every state of the old town is a possible state of the new one."""

    def signature(town: Town) -> tuple[object, ...]:
        rules, names = town.rules, [appearance.name for appearance in (*town.meters, *town.affordances)]
        tables = [part.tolist() for part in (rules.axes, rules.walls, rules.places, rules.fixed_positions)]
        variables = [(entry.id, entry.size) for entry in town.pack.variables_reference.variables]
        return rules.space, rules.reach, rules.metric, rules.clock, rules.reward_slot, names, tables, variables

    return signature(old) == signature(new) and new.lifespan >= old.lifespan


def allocate_batch(town: Town, count: int) -> TownBatch:
    """Return a zeroed batch of `count` towns, or raise WorldloomError if it would be too large."""
    specs = batch_array_specs(town.rules, town.observation.size, len(town.reward_terms))
    bytes_per_world = sum(math.prod(shape) * dtype.itemsize for shape, dtype in specs.values())
    check_world_count(town, count, limits.BATCH_BYTES // bytes_per_world)
    arrays = {name: np.zeros((count, *shape), dtype) for name, (shape, dtype) in specs.items() if name != "slots"}
    padding = 16 if count % 256 == 0 else 0  # or one world's slots would all compete for one set of the cache
    return TownBatch(slots=np.zeros((len(town.rules.initial_slots), count + padding), np.float32), **arrays)
