"""A batch of towns on a GPU, whose arrays are torch tensors that the CUDA kernel steps in place."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from worldloom.universe.town.rules import Rules
from worldloom.universe.town.town import Town
from worldloom.worlds.cuda.arguments import Resident
from worldloom.worlds.protocol import State, World
from worldloom.worlds.town.batch import STATE, Batch, blueprint, state_views
from worldloom.worlds.town.kernel import Task

THREADS_PER_BLOCK = 64
"""Blocks are small, so that a few thousand worlds spread over all of a GPU's multiprocessors."""

_READ_BY_NETWORKS = ("observations", "masks")
"""The arrays that networks read, which are row-major. The others are column-major, so that a warp's reads coalesce."""


Kernel = Callable[[Rules, Batch, Resident], Callable[[Task], None]]
"""Takes the rules, the batch and the actions, all as DeviceArrays, and returns a function that queues a task."""


def move_in(world: World, device: torch.device) -> tuple[Rules, Batch, Resident]:
    """Copy a batch of towns to a device, as the kernel's arguments. The outputs are zero until a task writes them."""
    town = world.universe
    assert isinstance(town, Town)
    rows = blueprint(town.rules, town.observation.size, len(town.reward_terms))
    arrays = {name: np.zeros((world.count, *shape), dtype) for name, (shape, dtype) in rows.items()}
    slots = arrays.pop("slots").T
    views = state_views(Batch(slots, **arrays), world.count)
    for key, values in world.get_state().items():
        views[key][...] = values
    batch: dict[str, Any] = {"slots": Resident(slots, device)}
    for name, array in arrays.items():
        batch[name] = Resident(array, device, "C" if name in _READ_BY_NETWORKS else "F")
    rules = Rules._make(Resident(part, device) if isinstance(part, np.ndarray) else part for part in town.rules)
    return rules, Batch(**batch), Resident(np.zeros(world.count, np.int64), device)


class CudaTowns:
    """A device copy of a TownWorld. Its tensors are overwritten in place, and only `get_state` waits for the device."""

    def __init__(self, world: World, device: torch.device, kernel: Kernel) -> None:
        rules, batch, actions = move_in(world, device)
        self._batch = cast(Any, batch)
        """A TownBatch with a DeviceArray in place of each array."""
        self._count = world.count
        self._last_action = len(world.universe.action_names) - 1
        self._launch = kernel(rules, batch, actions)
        self.actions = actions.tensor()
        (
            self.observations,
            self.masks,
            self.rewards,
            self.reward_terms,
            self.terminated,
            self.truncated,
            self.endings,
        ) = (output.tensor() for output in self._batch[len(STATE) :])
        first = rules.reward_slot + 1 + len(world.universe.reward_terms)
        self.factors = self._batch.slots.tensor()[first : first + len(world.universe.reward_factors)].T
        self._launch(Task.OBSERVE)

    def step(self, actions: Tensor) -> None:
        """Queue a step. Actions are clamped: the kernel checks no bounds, and refusing one would mean waiting."""
        torch.clamp(actions, 0, self._last_action, out=self.actions)
        self._launch(Task.STEP)

    def reset_ended(self) -> None:
        self._launch(Task.RESET)

    def get_state(self) -> State:
        on_host = Batch(*(part.numpy() for part in self._batch[: len(STATE)]), *self._batch[len(STATE) :])
        return {key: view.copy() for key, view in state_views(on_host, self._count).items()}
