"""Load a kernel's machine code and queue it on torch's stream, where a CUDA graph can capture it.

numba's own launch describes every array anew, in Python, each time. Here that is done once.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from cuda.bindings import driver

from worldloom.errors import WorldloomError
from worldloom.jit.cuda.arguments import ENTRY_NAME, DeviceArray, typed_fields

_SUCCESS = driver.CUresult.CUDA_SUCCESS


class LoadedKernel:
    """A `KernelLauncher` on a real device.

    A CUDA context belongs to a thread, and a trainer may be driven from any, so each call makes torch's context the
    current one.
    """

    def __init__(self, cubin: bytes, device: torch.device) -> None:
        self._device = device.index
        _call(driver.cuInit, 0)
        self._context = _call(driver.cuDevicePrimaryCtxRetain, _call(driver.cuDeviceGet, device.index))
        module = self._in_context(driver.cuModuleLoadData, cubin)
        self._function = self._in_context(driver.cuModuleGetFunction, module, ENTRY_NAME.encode())

    def bind(self, arguments: tuple[Any, ...], threads: int, block: int) -> Callable[[], None]:
        parameters = _LaunchParameters(arguments)
        call = driver.cuLaunchKernel, self._function, -(-threads // block), 1, 1, block, 1, 1, 0
        return lambda: self._in_context(*call, driver.CUstream(_current_stream(self._device)), parameters.address, 0)

    def _in_context(self, *call: Any) -> Any:
        _call(driver.cuCtxPushCurrent, self._context)
        try:
            return _call(*call)
        finally:
            _call(driver.cuCtxPopCurrent)


class _LaunchParameters:
    """A kernel's arguments as numba flattens them, each at the start of a word of its own."""

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self._arguments = arguments  # the kernel has only addresses, so this keeps the memory alive
        self._words = np.array([word for argument in arguments for word in _flatten_argument(argument)], np.uint64)
        self._pointers = self._words.ctypes.data + 8 * np.arange(len(self._words), dtype=np.uint64)
        self.address: int = self._pointers.ctypes.data
        """The address of the array of pointers to the words. A launch copies the words before it returns."""


def _flatten_argument(argument: Any) -> list[int]:
    """Return an argument as the 64-bit words that a numba kernel expects."""
    if isinstance(argument, DeviceArray):  # numba's array begins with its owner and its Python object: there are none
        size, address = int(np.prod(argument.shape)), argument.memory.data_ptr()
        return [0, 0, size, argument.dtype.itemsize, address, *argument.shape, *argument.strides]
    if isinstance(argument, tuple):
        return [word for field in typed_fields(argument) for word in _flatten_argument(field)]
    return [int.from_bytes(np.asarray(argument).tobytes(), "little")]


def _current_stream(device: int) -> int:
    """Return the handle of torch's current stream. `torch.cuda.current_stream` would take longer than a launch."""
    return torch._C._cuda_getCurrentRawStream(device)


def _call(function: Callable[..., tuple[Any, ...]], *arguments: Any) -> Any:
    result = function(*arguments)
    if result[0] != _SUCCESS:
        raise WorldloomError(f"the CUDA driver answered {function.__name__} with {result[0].name}")
    return result[1] if len(result) > 1 else None
