"""Step worlds on an NVIDIA GPU."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

import torch
from torch import Tensor

from worldloom.agents.cuda_graphs import is_capturing
from worldloom.training.envs.step_log import StepLog
from worldloom.training.envs.tensor_env import HostStep, StepTensors
from worldloom.worlds import Outcome, World
from worldloom.worlds.protocol import WorldState


class CudaWorld(Protocol):
    """A copy of a `World` on a GPU. Its tensors are overwritten in place, and only `get_state` waits for the device."""

    actions: Tensor
    observations: Tensor
    masks: Tensor
    rewards: Tensor
    reward_terms: Tensor
    factors: Tensor
    terminated: Tensor
    truncated: Tensor
    endings: Tensor

    def step(self, actions: Tensor) -> None:
        """Queue a step on torch's current stream."""

    def reset_ended(self) -> None:
        """Queue a reset of the worlds that the last step ended."""

    def get_state(self) -> WorldState: ...


class CudaTensorEnv:
    """The `TensorEnv` for worlds that step on a GPU.

    The host does not wait for each step: outcomes reach it asynchronously, up to twice `TRANSFER_STEPS` late.
    """

    capturable = True

    def __init__(self, world: World, on_gpu: CudaWorld) -> None:
        self._world = world
        self._on_gpu = on_gpu
        self.observations, self.action_mask = on_gpu.observations, on_gpu.masks
        ended = torch.zeros_like(on_gpu.terminated)
        self._result = StepTensors(
            on_gpu.observations,
            on_gpu.masks,
            on_gpu.rewards,
            on_gpu.terminated,
            ended,
            on_gpu.factors,
            any_truncated=True,
        )
        self._device_module = torch.get_device_module(on_gpu.observations.device)
        self._reset_stream = self._device_module.Stream()
        self._log = StepLog(
            actions=on_gpu.actions[:1],
            rewards=on_gpu.rewards,
            endings=on_gpu.endings,
            terminated=on_gpu.terminated,
            truncated=on_gpu.truncated,
            summed={"reward_terms": on_gpu.reward_terms, "factors": on_gpu.factors},
        )

    def step(self, actions: Tensor) -> StepTensors:
        self._on_gpu.step(actions)
        torch.logical_or(self._on_gpu.terminated, self._on_gpu.truncated, out=self._result.ended)
        self._log.add()
        return self._reset_on_side_stream() if is_capturing() else self._result

    def reset_ended(self) -> None:
        if is_capturing():
            self._device_module.current_stream().wait_stream(self._reset_stream)
        else:
            self._on_gpu.reset_ended()

    def take_steps(self, *, flush: bool = False) -> Iterator[HostStep]:
        return (HostStep(entry.pop("actions"), Outcome(**entry)) for entry in self._log.take(flush=flush))

    def world(self) -> World:
        self._world.set_state(self._on_gpu.get_state())
        return self._world

    def _reset_on_side_stream(self) -> StepTensors:
        """Start resetting ended worlds on a second stream, and return copies of the tensors that this overwrites.

        A reset is slow and keeps few threads busy, so in a CUDA graph it runs beside the learner.
        """
        overwritten = {name: getattr(self._result, name).clone() for name in ("observations", "action_mask", "factors")}
        self._reset_stream.wait_stream(self._device_module.current_stream())
        with self._device_module.stream(self._reset_stream):
            self._on_gpu.reset_ended()
        return replace(self._result, **overwritten)
