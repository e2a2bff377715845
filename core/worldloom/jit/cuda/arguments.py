"""The arguments of a CUDA kernel: arrays on the device, numbers, and named tuples of both."""

from collections.abc import Callable
from typing import Any, Literal, Protocol, get_type_hints

import numpy as np
import torch
from torch import Tensor

from worldloom.jit.tables import Table

ENTRY_NAME = "advance"
"""The name of every kernel's entry function in its machine code."""


class DeviceArray:
    """A NumPy array's copy in a device's memory. torch has no structured dtypes, so it is stored as plain bytes."""

    def __init__(self, array: Table, device: torch.device, order: Literal["C", "F"] = "C") -> None:
        memory = torch.zeros(8 * (array.nbytes // 8 + 1), dtype=torch.uint8)  # never empty, so it has an address
        host_view = np.ndarray(array.shape, array.dtype, memory.numpy(), order=order)
        host_view[...] = array
        self.dtype, self.shape, self.strides, self.order = host_view.dtype, host_view.shape, host_view.strides, order
        self.memory = memory.to(device)

    def tensor(self) -> Tensor:
        """Return a typed view of the array on the device."""
        typed = self.memory.view(getattr(torch, self.dtype.name))
        return typed.as_strided(self.shape, [stride // self.dtype.itemsize for stride in self.strides])

    def numpy(self) -> Table:
        """Return the array on the host, after waiting for the device."""
        return np.ndarray(self.shape, self.dtype, self.memory.numpy(force=True), strides=self.strides)

    def write(self, rows: Table) -> None:
        """Overwrite the first rows of an array in C order, with a contiguous array of the same type."""
        assert (self.order, self.dtype, self.shape[1:]) == ("C", rows.dtype, rows.shape[1:])
        self.memory[: rows.nbytes].copy_(torch.from_numpy(np.frombuffer(rows.data, np.uint8)))


class KernelLauncher(Protocol):
    """A kernel that is loaded on a device."""

    def bind(self, arguments: tuple[Any, ...], threads: int, block: int) -> Callable[[], None]:
        """Return a function that queues the kernel on torch's current stream, in whole blocks of `block` threads."""


def typed_fields(record: Any) -> list[Any]:
    """Return a named tuple's fields, with each number converted to the NumPy type that its annotation names."""
    hints = get_type_hints(type(record))
    return [
        field if isinstance(field, DeviceArray | tuple) else np.dtype(hints[name]).type(field)
        for name, field in record._asdict().items()
    ]
