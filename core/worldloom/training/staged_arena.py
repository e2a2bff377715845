"""Step worlds on the CPU for a learner that is on a GPU, copying each step's results to the device."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.training.arena import Result, Step
from worldloom.worlds import World
from worldloom.worlds.protocol import ChanceOutcome

_ALIGNMENT = 16
"""The alignment of each tensor, in bytes. A GPU reads faster from such addresses."""


class StagedArena:
    """A `TensorEnv` whose steps each cost one copy to the device, into tensors with fixed addresses.

    To make one copy enough, the worlds are reset as soon as they have stepped, and their observations and action masks
    after the reset travel with the outcome.
    """

    def __init__(self, world: World, device: torch.device) -> None:
        self._world = world
        self._steps: list[Step] = []
        self._any_ended = False
        count, factors = world.count, len(world.universe.reward_factors)
        seen = {"observations": world.observations, "allowed": world.action_masks}
        arrays: dict[str, NDArray[Any]] = {
            **seen,
            "rewards": np.zeros(count, np.float32),
            "terminated": np.zeros(count, bool),
            "ended": np.zeros(count, bool),
            "factors": np.zeros((count, factors), np.float32),
            "chance": np.zeros(count, np.int64),
            **{f"{name} after resets": array for name, array in seen.items()},
        }
        sizes = [math.ceil(array.nbytes / _ALIGNMENT) * _ALIGNMENT for array in arrays.values()]
        staging = torch.zeros(sum(sizes), dtype=torch.uint8, pin_memory=device.type == "cuda")
        block = torch.zeros(sum(sizes), dtype=torch.uint8, device=device)
        self._staged = {name: view.numpy() for name, view in _views(staging, sizes, arrays).items()}
        self._tensors = _views(block, sizes, arrays)
        seen_bytes = sum(sizes[: len(seen)])
        self._uploads = {True: (block, staging), False: (block[:-seen_bytes], staging[:-seen_bytes])}
        self._seen, self._seen_after_resets = block[:seen_bytes], block[-seen_bytes:]
        self.observations, self.allowed = self._tensors["observations"], self._tensors["allowed"]
        self._stage(seen)
        block.copy_(staging)

    def step(self, actions: Tensor) -> Result:
        world, tensors = self._world, self._tensors
        chosen = actions.numpy(force=True)  # This also waits for the last upload, whose source is now overwritten.
        outcome = world.step(chosen)
        outcome = replace(outcome, **{name: array.copy() for name, array in vars(outcome).items()})
        self._steps = [Step(chosen, outcome)]
        ended, has_chance = outcome.terminated | outcome.truncated, isinstance(outcome, ChanceOutcome)
        self._stage(vars(outcome) | {"ended": ended, "observations": world.observations, "allowed": world.action_masks})
        self._any_ended = bool(ended.any())
        if self._any_ended:
            world.reset(ended)
            self._stage({"observations after resets": world.observations, "allowed after resets": world.action_masks})
        destination, source = self._uploads[self._any_ended]
        destination.copy_(source, non_blocking=destination.is_cuda)
        return Result(
            observations=self.observations,
            allowed=self.allowed,
            rewards=tensors["rewards"],
            terminated=tensors["terminated"],
            ended=tensors["ended"],
            factors=tensors["factors"],
            any_truncated=bool(outcome.truncated.any()),
            chance=tensors["chance"] if has_chance else None,
        )

    def reset_ended(self) -> None:
        if self._any_ended:
            self._seen.copy_(self._seen_after_resets)

    def take_steps(self, *, flush: bool = False) -> list[Step]:
        steps, self._steps = self._steps, []
        return steps

    def world(self) -> World:
        return self._world

    def _stage(self, arrays: dict[str, NDArray[Any]]) -> None:
        for name in arrays.keys() & self._staged.keys():
            self._staged[name][...] = arrays[name]


def _views(block: Tensor, sizes: list[int], arrays: dict[str, NDArray[Any]]) -> dict[str, Tensor]:
    """Return tensors shaped like the arrays, as consecutive views of a block of bytes that is split by `sizes`."""
    return {
        name: part[: array.nbytes].view(getattr(torch, array.dtype.name)).view(array.shape)
        for (name, array), part in zip(arrays.items(), block.split(sizes), strict=True)
    }
