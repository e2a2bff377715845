"""Step worlds on the CPU for a learner that is on a GPU, copying each step's results to the device."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.training.envs.tensor_env import HostStep, StepTensors
from worldloom.worlds import World
from worldloom.worlds.protocol import ChanceOutcome

_ALIGNMENT = 16
"""The alignment of each tensor, in bytes. A GPU reads faster from such addresses."""


class HostToDeviceEnv:
    """A `TensorEnv` whose steps each cost one copy to the device, into tensors with fixed addresses.

    To make one copy enough, the worlds are reset as soon as they have stepped, and their observations and action masks
    after the reset travel with the outcome.
    """

    capturable = False

    def __init__(self, world: World, device: torch.device) -> None:
        self._world = world
        self._steps: list[HostStep] = []
        self._any_ended = False
        count, factors = world.count, len(world.universe.reward_factors)
        inputs = {"observations": world.observations, "action_mask": world.action_masks}
        arrays: dict[str, NDArray[Any]] = {
            **inputs,
            "rewards": np.zeros(count, np.float32),
            "terminated": np.zeros(count, bool),
            "ended": np.zeros(count, bool),
            "factors": np.zeros((count, factors), np.float32),
            "chance": np.zeros(count, np.int64),
            **{f"{name} after resets": array for name, array in inputs.items()},
        }
        sizes = [math.ceil(array.nbytes / _ALIGNMENT) * _ALIGNMENT for array in arrays.values()]
        host_block = torch.zeros(sum(sizes), dtype=torch.uint8, pin_memory=device.type == "cuda")
        block = torch.zeros(sum(sizes), dtype=torch.uint8, device=device)
        self._host_arrays = {name: view.numpy() for name, view in _views(host_block, sizes, arrays).items()}
        self._tensors = _views(block, sizes, arrays)
        input_bytes = sum(sizes[: len(inputs)])
        self._uploads = {True: (block, host_block), False: (block[:-input_bytes], host_block[:-input_bytes])}
        self._inputs, self._inputs_after_resets = block[:input_bytes], block[-input_bytes:]
        self.observations, self.action_mask = self._tensors["observations"], self._tensors["action_mask"]
        self._write_host_arrays(inputs)
        block.copy_(host_block)

    def step(self, actions: Tensor) -> StepTensors:
        world, tensors = self._world, self._tensors
        # This download also waits for the last upload, whose source is overwritten below.
        host_actions = actions.numpy(force=True)
        outcome = world.step(host_actions)
        outcome = replace(outcome, **{name: array.copy() for name, array in vars(outcome).items()})
        self._steps = [HostStep(host_actions, outcome)]
        ended, has_chance = outcome.terminated | outcome.truncated, isinstance(outcome, ChanceOutcome)
        self._write_host_arrays(
            vars(outcome) | {"ended": ended, "observations": world.observations, "action_mask": world.action_masks}
        )
        self._any_ended = bool(ended.any())
        if self._any_ended:
            world.reset(ended)
            self._write_host_arrays(
                {"observations after resets": world.observations, "action_mask after resets": world.action_masks}
            )
        destination, source = self._uploads[self._any_ended]
        destination.copy_(source, non_blocking=destination.is_cuda)
        return StepTensors(
            observations=self.observations,
            action_mask=self.action_mask,
            rewards=tensors["rewards"],
            terminated=tensors["terminated"],
            ended=tensors["ended"],
            factors=tensors["factors"],
            any_truncated=bool(outcome.truncated.any()),
            chance=tensors["chance"] if has_chance else None,
        )

    def reset_ended(self) -> None:
        if self._any_ended:
            self._inputs.copy_(self._inputs_after_resets)

    def take_steps(self, *, flush: bool = False) -> list[HostStep]:
        steps, self._steps = self._steps, []
        return steps

    def world(self) -> World:
        return self._world

    def _write_host_arrays(self, arrays: dict[str, NDArray[Any]]) -> None:
        for name in arrays.keys() & self._host_arrays.keys():
            self._host_arrays[name][...] = arrays[name]


def _views(block: Tensor, sizes: list[int], arrays: dict[str, NDArray[Any]]) -> dict[str, Tensor]:
    """Return tensors shaped like the arrays, as consecutive views of a block of bytes that is split by `sizes`."""
    return {
        name: part[: array.nbytes].view(getattr(torch, array.dtype.name)).view(array.shape)
        for (name, array), part in zip(arrays.items(), block.split(sizes), strict=True)
    }
