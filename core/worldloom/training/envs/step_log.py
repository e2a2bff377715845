"""Log tensors on a GPU at each step, and copy them to the host in blocks without waiting."""

import itertools
from collections.abc import Iterator
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents.cuda_graphs import graph_index, increment_on_host

TRANSFER_STEPS = 32
"""The number of steps whose outcomes are copied to the host together."""


class StepLog:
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
        increment_on_host(self, "_length")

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
