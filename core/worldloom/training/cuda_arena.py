"""Which worlds can step on a GPU, and the arena in which they do."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.errors import WorldloomError
from worldloom.training.arena import Arena, Result, Step
from worldloom.universe import Universe
from worldloom.worlds import Outcome, World

if TYPE_CHECKING:
    from worldloom.worlds.cuda.towns import Kernel

BUNDLE = 32
"""Steps whose outcomes reach the host in one copy."""


def steps_on(universe: Universe, device: torch.device) -> bool:
    """The first call for a GPU sets its kernel up, which takes about a minute unless it is in the cache."""
    return _has_kernel(universe, device) and stepping_notice(universe, device) is None


def stepping_notice(universe: Universe, device: torch.device) -> str | None:
    """Why worlds that could step on this device will step on the CPU; None if they will not, or never could."""
    kernel = _kernel_or_obstacle(device) if _has_kernel(universe, device) else None
    return (
        f"The worlds step on the CPU, and only learning is on {device}: {kernel}" if isinstance(kernel, str) else None
    )


def cuda_arena(world: World, device: torch.device) -> Arena | None:
    """None where this world cannot step on that device."""
    kernel = _kernel_or_obstacle(device) if _has_kernel(world.universe, device) else None
    return CudaArena(world, device, kernel) if callable(kernel) else None


def _has_kernel(universe: Universe, device: torch.device) -> bool:
    return device.type == "cuda" and can_step_on_gpu(universe)


def can_step_on_gpu(universe: Universe) -> bool:
    return universe.kind == "town"


@cache
def _kernel_or_obstacle(device: torch.device) -> "Kernel | str":
    from worldloom.worlds.cuda.building import kernel_on

    try:
        return kernel_on(torch.device("cuda", torch.cuda.current_device()) if device.index is None else device)
    except WorldloomError as error:
        return str(error)
    except Exception as error:  # drivers and compilers fail in ways of their own, and the CPU can always step
        return f"setting the CUDA kernel up raised {type(error).__name__}: {error}"


class CudaArena:
    """Towns that step on the device. Only `world`, and a `take_steps` that returns something, wait for it."""

    def __init__(self, world: World, device: torch.device, kernel: "Kernel") -> None:
        from worldloom.worlds.cuda.towns import CudaTowns  # numba takes a while to import

        self._world = world
        self._towns = towns = CudaTowns(world, device, kernel)
        self.observations, self.allowed = towns.observations, towns.masks
        ended = torch.zeros_like(towns.terminated)
        self._result = Result(towns.rewards, towns.terminated, ended, towns.factors, any_truncated=True)
        self._log = _Log(
            actions=towns.actions,
            rewards=towns.rewards,
            reward_terms=towns.reward_terms,
            factors=towns.factors,
            endings=towns.endings,
            terminated=towns.terminated,
            truncated=towns.truncated,
        )

    def step(self, actions: Tensor) -> Result:
        self._towns.step(actions)
        torch.logical_or(self._towns.terminated, self._towns.truncated, out=self._result.ended)
        self._log.add()
        return self._result

    def reset_ended(self) -> None:
        self._towns.reset_ended()

    def take_steps(self, *, flush: bool = False) -> list[Step]:
        if not flush and self._log.length < BUNDLE:
            return []
        return [Step(entry.pop("actions"), Outcome(**entry)) for entry in self._log.take()]

    def world(self) -> World:
        self._world.set_state(self._towns.get_state())
        return self._world


class _Log:
    """The values that some tensors had at each of up to BUNDLE steps. An entry costs one copy on the device."""

    def __init__(self, **tensors: Tensor) -> None:
        """In each tensor the worlds are the first axis, and lie next to each other in memory. Wider types come first,
        so that an entry needs no padding between them."""
        stored = {name: tensor.t() for name, tensor in tensors.items()}
        fields = [
            (name, str(tensor.dtype).removeprefix("torch."), tuple(tensor.shape)) for name, tensor in stored.items()
        ]
        self._entry = np.dtype(fields, align=True)
        self._parts = [tensor.view(-1).view(torch.uint8) for tensor in stored.values() if tensor.numel()]
        self._memory = self._parts[0].new_zeros(BUNDLE, self._entry.itemsize)
        self._rows = self._memory[:, : sum(map(len, self._parts))].unbind()
        self.length = 0

    def add(self) -> None:
        torch.cat(self._parts, out=self._rows[self.length])
        self.length += 1

    def take(self) -> list[dict[str, NDArray[Any]]]:
        entries = self._memory[: self.length].numpy(force=True).view(self._entry)[:, 0]
        self.length = 0
        return [{name: entry[name].T for name in entry.dtype.names} for entry in entries]
