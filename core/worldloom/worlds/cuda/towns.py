"""A batch of towns whose arrays are torch tensors, and which a kernel steps where they lie."""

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
"""Few, so that some thousands of worlds spread over all of a GPU's multiprocessors."""

_READ_BY_NETWORKS = ("observations", "masks")
"""These keep a world's values together. The others keep neighbouring worlds together, so a warp's reads coalesce."""


Kernel = Callable[[Rules, Batch, Resident], Callable[[Task], None]]
"""Takes rules and a batch that hold a Resident for each array, and the actions. Returns what queues a task."""


def move_in(world: World, device: torch.device) -> tuple[Rules, Batch, Resident]:
    """A kernel's arguments, for copies of these towns. The outputs are blank until a task writes them."""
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
    """Copies of the towns of a world. Only `get_state` waits for the device; the tensors are overwritten in place."""

    def __init__(self, world: World, device: torch.device, kernel: Kernel) -> None:
        rules, batch, actions = move_in(world, device)
        self._batch = cast(Any, batch)
        """It holds a Resident in place of each array."""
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
        """The kernel checks no bounds, and refusing an action would mean waiting for it; so it is clamped."""
        torch.clamp(actions, 0, self._last_action, out=self.actions)
        self._launch(Task.STEP)

    def reset_ended(self) -> None:
        self._launch(Task.RESET)

    def get_state(self) -> State:
        on_host = Batch(*(part.numpy() for part in self._batch[: len(STATE)]), *self._batch[len(STATE) :])
        return {key: view.copy() for key, view in state_views(on_host, self._count).items()}
