"""A batch of towns behind the World protocol."""

import itertools
import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe import Universe, limits
from worldloom.universe.town.rules import Rules
from worldloom.universe.town.town import Town
from worldloom.worlds.protocol import Flags, Outcome, State, checked_choices
from worldloom.worlds.scene import Scene
from worldloom.worlds.town.batch import STATE, Batch, blueprint, state_views
from worldloom.worlds.town.chance import stream_keys
from worldloom.worlds.town.kernel import Task, kernel_for
from worldloom.worlds.town.options import pin
from worldloom.worlds.town.showing import Narrator

_WORLDS_PER_THREAD = 512
"""The fewest worlds worth a thread. A smaller slice costs more to hand over than to step."""


class TownWorld:
    """The World of a town. It owns the batch's arrays, and runs the kernel on slices of them in threads."""

    def __init__(self, town: Town, count: int, *, seed: int = 0, threads: int = 1) -> None:
        self.count = count
        self._settle_in(town)
        self.difficulty[:] = 1
        self._orders = np.zeros(count, np.int64)
        self._kernel = kernel_for(town.rules, self.batch, self._orders)
        slices = max(1, min(threads, count // _WORLDS_PER_THREAD))
        self._slices = list(itertools.pairwise(count * part // slices for part in range(slices + 1)))
        self._pool = ThreadPoolExecutor(max(1, slices - 1), "world")
        self.seed(seed)
        self.reset()

    def seed(self, seed: int) -> None:
        self.batch.agents["key"] = stream_keys(seed, self.count)
        self.batch.agents["draws"] = 0

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Begin new episodes. `options` may fix the `start`, and the `layout`: positions by affordance name."""
        self._orders[:] = True if which is None else which
        self._advance(Task.RESET, pin(self._town, options) if options else self._town.rules)

    def step(self, actions: NDArray[np.int64]) -> Outcome:
        self._orders[:] = checked_choices(actions, self.count, len(self._town.action_names))
        self._advance(Task.STEP, self._town.rules)
        return self._outcome

    def change_rules(self, universe: Universe) -> bool:
        if not isinstance(universe, Town) or not _same_setting(self._town, universe):
            return False
        state, own = self.get_state(), self._town.rules.reward_slot
        self._settle_in(universe)
        slots = np.tile(universe.rules.initial, (self.count, 1))  # the programs' constants are part of the rules
        slots[:, :own] = state["slots"][:, :own]
        self.set_state(state | {"slots": slots})
        return True

    def renew_buffers(self) -> None:
        """Allocate new outputs. The old are released first, so that their memory is reused while it is in the cache."""
        state, outputs = self.batch[: len(STATE)], [(array.shape, array.dtype) for array in self.batch[len(STATE) :]]
        del self.batch, self.observations
        self._adopt(Batch(*state, *itertools.starmap(np.empty, outputs)))

    def get_state(self) -> State:
        return {name: array.copy() for name, array in state_views(self.batch, self.count).items()}

    def set_state(self, state: State) -> None:
        own = state_views(self.batch, self.count)
        if {name: array.shape for name, array in state.items()} != {name: array.shape for name, array in own.items()}:
            raise WorldloomError("the saved state belongs to another universe or another number of worlds")
        for name, array in own.items():
            array[...] = state[name]
        self._advance(Task.OBSERVE, self._town.rules)

    def describe(self) -> dict[str, Any]:
        return self._narrator.describe()

    def scene(self, index: int = 0) -> Scene:
        return self._narrator.scene(index)

    def _settle_in(self, town: Town) -> None:
        self.universe: Universe = town
        self._town = town
        self._adopt(batch := allocate(town, self.count))
        self.difficulty = batch.difficulty
        self._narrator = Narrator(town, batch)

    def _adopt(self, batch: Batch) -> None:
        first = self._town.rules.reward_slot + 1 + len(self._town.reward_terms)
        factors = batch.slots[first : first + len(self._town.reward_factors), : self.count].T
        self.batch, self.observations, self.action_masks = batch, batch.observations, batch.masks
        self._outcome = Outcome(batch.rewards, batch.terminated, batch.truncated, batch.endings, batch.terms, factors)

    def _advance(self, task: Task, rules: Rules) -> None:
        arguments = (task.value, rules, self.batch, self._orders)
        others = [self._pool.submit(self._kernel, *arguments, *part) for part in self._slices[1:]]
        self._kernel(*arguments, *self._slices[0])
        for other in others:
            other.result()


def _same_setting(old: Town, new: Town) -> bool:
    """Whether every state of the old town is a possible state of the new one."""

    def setting(town: Town) -> tuple[object, ...]:
        rules, names = town.rules, [look.name for look in (*town.meters, *town.affordances)]
        tables = [part.tolist() for part in (rules.axes, rules.walls, rules.places, rules.homes)]
        variables = [(entry.id, entry.size) for entry in town.pack.variables_reference.variables]
        return rules.space, rules.reach, rules.metric, rules.clock, rules.reward_slot, names, tables, variables

    return setting(old) == setting(new) and new.lifespan >= old.lifespan


def allocate(town: Town, count: int) -> Batch:
    """Return a zeroed batch of `count` towns, or raise WorldloomError if it would be too large."""
    rows = blueprint(town.rules, town.observation.size, len(town.reward_terms))
    each = sum(math.prod(shape) * dtype.itemsize for shape, dtype in rows.values())
    if not 1 <= count <= limits.BATCH_BYTES // each:
        raise WorldloomError(
            f"cannot make {count:,} worlds of {town.name}: a batch may take {limits.BATCH_BYTES // 2**30} GiB, "
            f"which is room for 1 to {limits.BATCH_BYTES // each:,} of them"
        )
    arrays = {name: np.zeros((count, *shape), dtype) for name, (shape, dtype) in rows.items() if name != "slots"}
    padding = 16 if count % 256 == 0 else 0  # or one world's slots would all compete for one set of the cache
    return Batch(slots=np.zeros((len(town.rules.initial), count + padding), np.float32), **arrays)
