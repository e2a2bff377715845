"""Step towns on an NVIDIA GPU, and tell which worlds can step there."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents.graphs import index, is_capturing, on_host
from worldloom.training.arena import Arena, Result, Step
from worldloom.training.devices import advise_if_out_of_memory
from worldloom.universe import Universe
from worldloom.worlds import Outcome, World

if TYPE_CHECKING:
    from worldloom.worlds.cuda.towns import Kernel

BUNDLE = 32
"""The number of steps whose outcomes are copied to the host together."""


def steps_on(universe: Universe, device: torch.device) -> bool:
    """Whether the universe's worlds can step on this GPU.

    The first call for a GPU compiles its kernel, which takes about a minute unless it is in the cache.
    """
    return _has_kernel(universe, device) and stepping_notice(universe, device) is None


def stepping_notice(universe: Universe, device: torch.device) -> str | None:
    """Return why worlds that could step on this GPU will step on the CPU. None if they will not, or never could."""
    kernel = _kernel_or_obstacle(device) if _has_kernel(universe, device) else None
    return (
        f"The worlds step on the CPU, and only learning is on {device}: {kernel}" if isinstance(kernel, str) else None
    )


def cuda_arena(world: World, device: torch.device) -> Arena | None:
    """Return a `TensorEnv` that steps the world on the GPU, or None if it cannot step on that device."""
    kernel = _kernel_or_obstacle(device) if _has_kernel(world.universe, device) else None
    return CudaArena(world, device, kernel) if callable(kernel) else None


def _has_kernel(universe: Universe, device: torch.device) -> bool:
    return device.type == "cuda" and can_step_on_gpu(universe)


def can_step_on_gpu(universe: Universe) -> bool:
    """Whether this kind of universe has a CUDA kernel, whatever the machine."""
    return universe.kind == "town"


def _kernel_or_obstacle(device: torch.device) -> "Kernel | str":
    from worldloom.worlds.cuda.building import TOWN, kernel_or_obstacle, town_kernel

    try:
        found = kernel_or_obstacle(TOWN, device)
    except torch.OutOfMemoryError as error:
        advise_if_out_of_memory(error, device)
        raise
    return found if isinstance(found, str) else town_kernel(found)


class CudaArena:
    """The `TensorEnv` for towns that step on a GPU.

    The host does not wait for each step: outcomes reach it asynchronously, up to twice `TRANSFER_STEPS` late.
    """

    def __init__(self, world: World, device: torch.device, kernel: "Kernel") -> None:
        from worldloom.worlds.cuda.towns import CudaTowns  # numba takes a while to import

        self._world = world
        self._towns = towns = CudaTowns(world, device, kernel)
        self.observations, self.allowed = towns.observations, towns.masks
        ended = torch.zeros_like(towns.terminated)
        self._result = Result(
            towns.observations, towns.masks, towns.rewards, towns.terminated, ended, towns.factors, any_truncated=True
        )
        self._streams = torch.get_device_module(device)
        self._resetting = self._streams.Stream()
        self._log = _Log(
            actions=towns.actions[:1],
            rewards=towns.rewards,
            endings=towns.endings,
            terminated=towns.terminated,
            truncated=towns.truncated,
            summed={"reward_terms": towns.reward_terms, "factors": towns.factors},
        )

    def step(self, actions: Tensor) -> Result:
        self._towns.step(actions)
        torch.logical_or(self._towns.terminated, self._towns.truncated, out=self._result.ended)
        self._log.add()
        return self._reset_meanwhile() if is_capturing() else self._result

    def reset_ended(self) -> None:
        if is_capturing():
            self._streams.current_stream().wait_stream(self._resetting)
        else:
            self._towns.reset_ended()

    def take_steps(self, *, flush: bool = False) -> Iterator[Step]:
        return (Step(entry.pop("actions"), Outcome(**entry)) for entry in self._log.take(flush=flush))

    def world(self) -> World:
        self._world.set_state(self._towns.get_state())
        return self._world

    def _reset_meanwhile(self) -> Result:
        """Start resetting ended worlds on a second stream, and return copies of the tensors that this overwrites.

        A reset is slow and keeps few threads busy, so in a CUDA graph it runs beside the learner.
        """
        overwritten = {name: getattr(self._result, name).clone() for name in ("observations", "allowed", "factors")}
        self._resetting.wait_stream(self._streams.current_stream())
        with self._streams.stream(self._resetting):
            self._towns.reset_ended()
        return replace(self._result, **overwritten)


class _Log:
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
        self._parts = [tensor.view(-1).view(torch.uint8) for tensor in stored.values() if tensor.numel()]
        self._parts.append(padding := self._parts[0].new_zeros(16 - sum(sizes) % 16))
        memory = padding.new_zeros(BUNDLE, sum(sizes) + len(padding))
        self._words, entries = memory.view(torch.int64), memory[:, : sum(sizes)]
        self._columns = {
            name: column.view(tensor.dtype).view(BUNDLE, *tensor.shape)
            for (name, tensor), column in zip(stored.items(), entries.split(sizes, 1), strict=True)
        }
        self._length, self._summed = 0, tuple(summed)
        self._on_its_way: _Bundle | None = None

    def add(self) -> None:
        self._words[index(lambda: self._length)] = torch.cat(self._parts).view(torch.int64)
        on_host(self._count_entry)

    def _count_entry(self) -> None:
        self._length += 1

    def take(self, *, flush: bool) -> Iterator[dict[str, NDArray[Any]]]:
        """Once the buffer is full, send it and return the previous transfer's entries. With `flush`, return all."""
        if not flush and self._length < BUNDLE:
            return iter(())
        earlier, newest = self._on_its_way, self._send() if self._length else None
        self._on_its_way = None if flush else newest
        return itertools.chain(earlier or (), (flush and newest) or ())

    def _send(self) -> "_Bundle":
        columns = {name: column[: self._length] for name, column in self._columns.items()}
        self._length = 0
        return _Bundle(columns | {name: columns[name].sum(2)[:, None] for name in self._summed})


class _Bundle:
    """An asynchronous copy of columns to the host. Iterating over their rows waits until they have arrived."""

    def __init__(self, columns: dict[str, Tensor]) -> None:
        self._columns = {name: column.to("cpu", non_blocking=True, copy=True) for name, column in columns.items()}
        is_from_gpu = any(column.is_cuda for column in columns.values())
        self._arrival = torch.cuda.current_stream().record_event() if is_from_gpu else None

    def __iter__(self) -> Iterator[dict[str, NDArray[Any]]]:
        if self._arrival:
            self._arrival.synchronize()
        for row in zip(*(column.numpy() for column in self._columns.values()), strict=True):
            yield dict(zip(self._columns, row, strict=True))
