"""Compile the CUDA kernel to machine code, which is the same for every town."""

import math
import operator
from typing import Any, get_type_hints

import numpy as np
from numba import from_dtype, types
from numba.cuda.compiler import compile_cuda, kernel_fixup
from numba.cuda.extending import lower_builtin, register_jitable

from worldloom.universe.town.rules import Rules
from worldloom.worlds.compiling import MARKED
from worldloom.worlds.cuda.kernel import advance
from worldloom.worlds.cuda.towns import ENTRY, Resident
from worldloom.worlds.town.batch import Batch
from worldloom.worlds.town.kernel import perform

for _function in (*MARKED, perform):
    register_jitable(forceinline=True)(_function)  # a real call would copy every table's description


def _remainder(a: float, b: float) -> float:
    rest = math.fmod(a, b)
    return math.copysign(rest, b) if rest == 0 or (rest < 0) == (b < 0) else rest + b


@lower_builtin(operator.mod, types.float32, types.float32)
def _lower_remainder(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """NVVM's own goes through a rounded quotient, and so can differ from the CPU's by the whole divisor."""
    return context.compile_internal(builder, _remainder, signature, arguments)


def lower(rules: Rules, batch: Batch, actions: Resident, capability: tuple[int, int]) -> Any:
    """A library of numba's, for arguments like these, whose `get_cubin` finishes the job.

    `cuda.jit` would fuse multiplications with additions, and meters would then round otherwise than on the CPU.
    """
    scalars = get_type_hints(Rules)
    tables = [
        _array_type(part, "C") if isinstance(part, Resident) else from_dtype(np.dtype(scalars[name]))
        for name, part in rules._asdict().items()
    ]
    arrays = [_array_type(part, "A") for part in batch]
    arguments = (
        types.int64,
        types.NamedTuple(tables, Rules),
        types.NamedTuple(arrays, Batch),
        _array_type(actions, "C"),
    )
    result = compile_cuda(advance, types.void, arguments, nvvm_options={"opt": 3, "fma": False}, cc=capability)
    entry = result.library.get_function(result.fndesc.llvm_func_name)
    entry.name = ENTRY
    kernel_fixup(entry, debug=False)
    return result.library


def _array_type(array: Any, layout: str) -> Any:
    return types.Array(from_dtype(array.dtype), len(array.shape), layout if len(array.shape) > 1 else "C")
