"""Step worlds on an NVIDIA GPU, and tell which worlds can step there."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, Protocol

import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents.cuda_graphs import graph_index, is_capturing, on_host
from worldloom.training.devices.selection import raise_if_out_of_memory
from worldloom.training.envs.tensor_env import HostStep, StepTensors, TensorEnv
from worldloom.universe import Universe
from worldloom.worlds import Outcome, World
from worldloom.worlds.protocol import WorldState

TRANSFER_STEPS = 32
"""The number of steps whose outcomes are copied to the host together."""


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


def can_step_on(universe: Universe, device: torch.device) -> bool:
    """Whether the universe's worlds can step on this GPU.

    The first call for a GPU compiles its kernel, which takes about a minute unless it is in the cache.
    """
    return callable(_load_cuda_world(universe, device))


def cpu_fallback_notice(universe: Universe, device: torch.device) -> str | None:
    """Return why worlds that could step on this GPU will step on the CPU. None if they will not, or never could."""
    kernel = _load_cuda_world(universe, device)
    return (
        f"The worlds step on the CPU, and only learning is on {device}: {kernel}" if isinstance(kernel, str) else None
    )


def make_cuda_env(world: World, device: torch.device) -> TensorEnv | None:
    """Return a `TensorEnv` that steps the world on the GPU, or None if it cannot step on that device."""
    copy_to_gpu = _load_cuda_world(world.universe, device)
    return CudaTensorEnv(world, copy_to_gpu(world)) if callable(copy_to_gpu) else None


def can_step_on_gpu(universe: Universe) -> bool:
    """Whether this kind of universe has a CUDA kernel, whatever the machine."""
    return universe.source.kind.cuda_world is not None


def _load_cuda_world(universe: Universe, device: torch.device) -> Callable[[World], CudaWorld] | str | None:
    """Return what the kind's `cuda_world` gives for the device, or None if the two never go together."""
    if device.type != "cuda" or not (loader := universe.source.kind.cuda_world):
        return None
    try:
        return resolve_name(loader)(device)
    except torch.OutOfMemoryError as error:
        raise_if_out_of_memory(error, device)
        raise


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
        self._log = _StepLog(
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


class _StepLog:
    """A buffer on the device of the values that some tensors had at each step.

    An entry costs two copies on the device. Every `TRANSFER_STEPS` entries go to the host without blocking.
    """

    def __init__(self, summed: dict[str, Tensor], **tensors: Tensor) -> None:
        """The `tensors` must be contiguous.

        The `summed` ones are [W, N], with neighbouring worlds next to each other in memory, and reach the host summed
        over the worlds, as [1, N].
        """
        given = tensors | {name: tensor.t() for name, tensor in summed.items()}
        stored = dict(sorted(given.items(), key=lambda item: -item[1].itemsize))  # so that none needs padding
        sizes = [tensor.nbytes for tensor in stored.values()]
        self._byte_views = [tensor.view(-1).view(torch.uint8) for tensor in stored.values() if tensor.numel()]
        self._byte_views.append(padding := self._byte_views[0].new_zeros(16 - sum(sizes) % 16))
        buffer = padding.new_zeros(TRANSFER_STEPS, sum(sizes) + len(padding))
        self._words, entries = buffer.view(torch.int64), buffer[:, : sum(sizes)]
        self._columns = {
            name: column.view(tensor.dtype).view(TRANSFER_STEPS, *tensor.shape)
            for (name, tensor), column in zip(stored.items(), entries.split(sizes, 1), strict=True)
        }
        self._length, self._summed = 0, tuple(summed)
        self._in_flight: _Transfer | None = None

    def add(self) -> None:
        self._words[graph_index(lambda: self._length)] = torch.cat(self._byte_views).view(torch.int64)
        on_host(self._count_entry)

    def _count_entry(self) -> None:
        self._length += 1

    def take(self, *, flush: bool) -> Iterator[dict[str, NDArray[Any]]]:
        """Once the buffer is full, send it and return the previous transfer's entries. With `flush`, return all."""
        if not flush and self._length < TRANSFER_STEPS:
            return iter(())
        earlier, newest = self._in_flight, self._start_transfer() if self._length else None
        self._in_flight = None if flush else newest
        return itertools.chain(earlier or (), (flush and newest) or ())

    def _start_transfer(self) -> "_Transfer":
        columns = {name: column[: self._length] for name, column in self._columns.items()}
        self._length = 0
        return _Transfer(columns | {name: columns[name].sum(2)[:, None] for name in self._summed})


class _Transfer:
    """An asynchronous copy of columns to the host. Iterating over their rows waits until they have arrived."""

    def __init__(self, columns: dict[str, Tensor]) -> None:
        self._columns = {name: column.to("cpu", non_blocking=True, copy=True) for name, column in columns.items()}
        is_from_gpu = any(column.is_cuda for column in columns.values())
        self._done_event = torch.cuda.current_stream().record_event() if is_from_gpu else None

    def __iter__(self) -> Iterator[dict[str, NDArray[Any]]]:
        if self._done_event:
            self._done_event.synchronize()
        for row in zip(*(column.numpy() for column in self._columns.values()), strict=True):
            yield dict(zip(self._columns, row, strict=True))
