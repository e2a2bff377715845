"""Step towns on an NVIDIA GPU, and tell which worlds can step there."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents.cuda_graphs import graph_index, is_capturing, on_host
from worldloom.training.devices.selection import raise_if_out_of_memory
from worldloom.training.envs.tensor_env import HostStep, StepTensors, TensorEnv
from worldloom.universe import Universe
from worldloom.worlds import Outcome, World

if TYPE_CHECKING:
    from worldloom.kinds.town.cuda.batch import TownKernelBinder

TRANSFER_STEPS = 32
"""The number of steps whose outcomes are copied to the host together."""


def can_step_on(universe: Universe, device: torch.device) -> bool:
    """Whether the universe's worlds can step on this GPU.

    The first call for a GPU compiles its kernel, which takes about a minute unless it is in the cache.
    """
    return _has_kernel(universe, device) and cpu_fallback_notice(universe, device) is None


def cpu_fallback_notice(universe: Universe, device: torch.device) -> str | None:
    """Return why worlds that could step on this GPU will step on the CPU. None if they will not, or never could."""
    kernel = _kernel_or_error(device) if _has_kernel(universe, device) else None
    return (
        f"The worlds step on the CPU, and only learning is on {device}: {kernel}" if isinstance(kernel, str) else None
    )


def make_cuda_env(world: World, device: torch.device) -> TensorEnv | None:
    """Return a `TensorEnv` that steps the world on the GPU, or None if it cannot step on that device."""
    kernel = _kernel_or_error(device) if _has_kernel(world.universe, device) else None
    return CudaTensorEnv(world, device, kernel) if callable(kernel) else None


def _has_kernel(universe: Universe, device: torch.device) -> bool:
    return device.type == "cuda" and can_step_on_gpu(universe)


def can_step_on_gpu(universe: Universe) -> bool:
    """Whether this kind of universe has a CUDA kernel, whatever the machine."""
    return universe.kind == "town"


def _kernel_or_error(device: torch.device) -> "TownKernelBinder | str":
    from worldloom.jit.cuda.build import TOWN_KERNEL_SPEC, kernel_or_error, town_kernel_binder

    try:
        found = kernel_or_error(TOWN_KERNEL_SPEC, device)
    except torch.OutOfMemoryError as error:
        raise_if_out_of_memory(error, device)
        raise
    return found if isinstance(found, str) else town_kernel_binder(found)


class CudaTensorEnv:
    """The `TensorEnv` for towns that step on a GPU.

    The host does not wait for each step: outcomes reach it asynchronously, up to twice `TRANSFER_STEPS` late.
    """

    def __init__(self, world: World, device: torch.device, kernel: "TownKernelBinder") -> None:
        from worldloom.kinds.town.cuda.batch import CudaTowns  # numba takes a while to import

        self._world = world
        self._towns = towns = CudaTowns(world, device, kernel)
        self.observations, self.action_mask = towns.observations, towns.masks
        ended = torch.zeros_like(towns.terminated)
        self._result = StepTensors(
            towns.observations, towns.masks, towns.rewards, towns.terminated, ended, towns.factors, any_truncated=True
        )
        self._device_module = torch.get_device_module(device)
        self._reset_stream = self._device_module.Stream()
        self._log = _StepLog(
            actions=towns.actions[:1],
            rewards=towns.rewards,
            endings=towns.endings,
            terminated=towns.terminated,
            truncated=towns.truncated,
            summed={"reward_terms": towns.reward_terms, "factors": towns.factors},
        )

    def step(self, actions: Tensor) -> StepTensors:
        self._towns.step(actions)
        torch.logical_or(self._towns.terminated, self._towns.truncated, out=self._result.ended)
        self._log.add()
        return self._reset_on_side_stream() if is_capturing() else self._result

    def reset_ended(self) -> None:
        if is_capturing():
            self._device_module.current_stream().wait_stream(self._reset_stream)
        else:
            self._towns.reset_ended()

    def take_steps(self, *, flush: bool = False) -> Iterator[HostStep]:
        return (HostStep(entry.pop("actions"), Outcome(**entry)) for entry in self._log.take(flush=flush))

    def world(self) -> World:
        self._world.set_state(self._towns.get_state())
        return self._world

    def _reset_on_side_stream(self) -> StepTensors:
        """Start resetting ended worlds on a second stream, and return copies of the tensors that this overwrites.

        A reset is slow and keeps few threads busy, so in a CUDA graph it runs beside the learner.
        """
        overwritten = {name: getattr(self._result, name).clone() for name in ("observations", "action_mask", "factors")}
        self._reset_stream.wait_stream(self._device_module.current_stream())
        with self._device_module.stream(self._reset_stream):
            self._towns.reset_ended()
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
