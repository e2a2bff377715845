"""A batch of towns on a GPU, whose arrays are torch tensors that the CUDA kernel steps in place."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from worldloom.jit.cuda.arguments import DeviceArray
from worldloom.kinds.town.simulation.batch import STATE_FIELDS, TownBatch, batch_array_specs, state_views
from worldloom.kinds.town.simulation.step import TownTask
from worldloom.kinds.town.tables import TownRules
from worldloom.kinds.town.universe import Town
from worldloom.worlds.protocol import World, WorldState

THREADS_PER_BLOCK = 64
"""Blocks are small, so that a few thousand worlds spread over all of a GPU's multiprocessors."""

_ROW_MAJOR_ARRAYS = ("observations", "masks")
"""The arrays that networks read, which are row-major. The others are column-major, so that a warp's reads coalesce."""


TownKernelBinder = Callable[[TownRules, TownBatch, DeviceArray], Callable[[TownTask], None]]
"""Takes the rules, the batch and the actions, all as DeviceArrays, and returns a function that queues a task."""


def copy_to_device(world: World, device: torch.device) -> tuple[TownRules, TownBatch, DeviceArray]:
    """Copy a batch of towns to a device, as the kernel's arguments. The outputs are zero until a task writes them."""
    town = world.universe
    assert isinstance(town, Town)
    specs = batch_array_specs(town.rules, town.observation.size, len(town.reward_terms))
    arrays = {name: np.zeros((world.count, *shape), dtype) for name, (shape, dtype) in specs.items()}
    slots = arrays.pop("slots").T
    views = state_views(TownBatch(slots, **arrays), world.count)
    for key, values in world.get_state().items():
        views[key][...] = values
    batch: dict[str, Any] = {"slots": DeviceArray(slots, device)}
    for name, array in arrays.items():
        batch[name] = DeviceArray(array, device, "C" if name in _ROW_MAJOR_ARRAYS else "F")
    rules = TownRules._make(DeviceArray(part, device) if isinstance(part, np.ndarray) else part for part in town.rules)
    return rules, TownBatch(**batch), DeviceArray(np.zeros(world.count, np.int64), device)


class CudaTowns:
    """A device copy of a TownWorld. Its tensors are overwritten in place, and only `get_state` waits for the device."""

    def __init__(self, world: World, device: torch.device, kernel: TownKernelBinder) -> None:
        rules, batch, actions = copy_to_device(world, device)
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
        ) = (output.tensor() for output in self._batch[len(STATE_FIELDS) :])
        first = rules.reward_slot + 1 + len(world.universe.reward_terms)
        self.factors = self._batch.slots.tensor()[first : first + len(world.universe.reward_factors)].T
        self._launch(TownTask.OBSERVE)

    def step(self, actions: Tensor) -> None:
        """Queue a step. Actions are clamped: the kernel checks no bounds, and refusing one would mean waiting."""
        torch.clamp(actions, 0, self._last_action, out=self.actions)
        self._launch(TownTask.STEP)

    def reset_ended(self) -> None:
        self._launch(TownTask.RESET)

    def get_state(self) -> WorldState:
        on_host = TownBatch(
            *(part.numpy() for part in self._batch[: len(STATE_FIELDS)]), *self._batch[len(STATE_FIELDS) :]
        )
        return {key: view.copy() for key, view in state_views(on_host, self._count).items()}
