"""Load the kernel's machine code and queue it on torch's stream.

numba's own launch describes every array anew, in Python, each time. Here that is done once for a batch.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, get_type_hints

import numpy as np
import torch
from cuda.bindings import driver

from worldloom.errors import WorldloomError
from worldloom.universe.town.rules import Rules
from worldloom.worlds.cuda.towns import ENTRY, THREADS_PER_BLOCK, Resident
from worldloom.worlds.town.batch import Batch
from worldloom.worlds.town.kernel import Task


class LoadedKernel:
    """A `towns.Kernel` on a real device."""

    def __init__(self, cubin: bytes, device: torch.device) -> None:
        self._device = device
        _call(driver.cuInit, 0)
        self._context = _call(driver.cuDevicePrimaryCtxRetain, _call(driver.cuDeviceGet, device.index))  # torch's
        with self._in_context():
            self._function = _call(driver.cuModuleGetFunction, _call(driver.cuModuleLoadData, cubin), ENTRY.encode())

    def __call__(self, rules: Rules, batch: Batch, actions: Resident) -> Callable[[Task], None]:
        parameters = _Parameters(rules, batch, actions)
        grid, block = (-(-actions.shape[0] // THREADS_PER_BLOCK), 1, 1), (THREADS_PER_BLOCK, 1, 1)

        def launch(task: Task) -> None:
            stream = driver.CUstream(torch.cuda.current_stream(self._device).cuda_stream)
            with self._in_context():
                _call(driver.cuLaunchKernel, self._function, *grid, *block, 0, stream, parameters.for_task(task), 0)

        return launch

    @contextmanager
    def _in_context(self) -> Iterator[None]:
        """A context belongs to a thread, and a trainer may be driven from any."""
        _call(driver.cuCtxPushCurrent, self._context)
        try:
            yield
        finally:
            _call(driver.cuCtxPopCurrent)


class _Parameters:
    """The kernel's arguments as numba flattens them, each at the start of a word of its own."""

    def __init__(self, rules: Rules, batch: Batch, actions: Resident) -> None:
        self._arguments = rules, batch, actions  # the kernel has only addresses, so this keeps the memory alive
        kinds, words = get_type_hints(Rules), [0]
        for name, part in rules._asdict().items():
            if isinstance(part, Resident):
                words += _described(part)
            else:
                words.append(int.from_bytes(np.array(part, kinds[name]).tobytes(), "little"))
        for array in (*batch, actions):
            words += _described(array)
        self._words = np.array(words, np.uint64)
        self._pointers = self._words.ctypes.data + 8 * np.arange(len(words), dtype=np.uint64)
        self._address: int = self._pointers.ctypes.data

    def for_task(self, task: Task) -> int:
        """The address of an array of pointers to the words. A launch copies them before it returns."""
        self._words[0] = task
        return self._address


def _described(array: Any) -> list[int]:
    """numba's array: its owner and its Python object, of which there are none, then what the kernel reads."""
    size = int(np.prod(array.shape))
    return [0, 0, size, array.dtype.itemsize, array.memory.data_ptr(), *array.shape, *array.strides]


def _call(function: Callable[..., tuple[Any, ...]], *arguments: Any) -> Any:
    status, *results = function(*arguments)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise WorldloomError(f"the CUDA driver answered {function.__name__} with {status.name}")
    return results[0] if results else None
