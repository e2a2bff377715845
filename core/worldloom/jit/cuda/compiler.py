"""Compile a CUDA kernel to machine code, which depends on the types of its arguments and not on their sizes."""

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.cuda.compiler import compile_cuda, kernel_fixup
from numba.cuda.extending import lower_builtin, register_jitable

from worldloom.jit.cuda.arguments import ENTRY_NAME, DeviceArray, typed_fields
from worldloom.jit.decorators import JIT_FUNCTIONS


@cache
def _register(function: Callable[..., Any]) -> None:
    register_jitable(forceinline=True)(function)  # a real call would copy every table's description


def _remainder(a: float, b: float) -> float:
    rest = math.fmod(a, b)
    return math.copysign(rest, b) if rest == 0 or (rest < 0) == (b < 0) else rest + b


@lower_builtin(operator.mod, types.float32, types.float32)
def _lower_remainder(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Replace NVVM's float32 `%`, which rounds a quotient and so can differ from the CPU's by the whole divisor."""
    return context.compile_internal(builder, _remainder, signature, arguments)


def compile_kernel(function: Callable[..., None], arguments: tuple[Any, ...], capability: tuple[int, int]) -> Any:
    """Compile a kernel for arguments of these types. Returns a numba library, whose `get_cubin` gives the code.

    `cuda.jit` would fuse multiplications with additions, and meters would then round differently from the CPU's.
    """
    for callee in JIT_FUNCTIONS:
        _register(callee)
    signature = tuple(map(_numba_type, arguments))
    result = compile_cuda(function, types.void, signature, nvvm_options={"opt": 3, "fma": False}, cc=capability)
    entry = result.library.get_function(result.fndesc.llvm_func_name)
    entry.name = ENTRY_NAME
    kernel_fixup(entry, debug=False)
    return result.library


def _numba_type(argument: Any) -> Any:
    if isinstance(argument, DeviceArray):
        axes = len(argument.shape)
        return types.Array(from_dtype(argument.dtype), axes, "C" if argument.order == "C" or axes == 1 else "A")
    if isinstance(argument, tuple):
        return types.NamedTuple([_numba_type(field) for field in typed_fields(argument)], type(argument))
    return from_dtype(np.asarray(argument).dtype)
