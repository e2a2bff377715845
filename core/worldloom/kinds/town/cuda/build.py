"""How the town's CUDA kernel is built, tested and loaded."""

from collections.abc import Callable
from typing import Any

import torch

from worldloom.jit.cuda.arguments import KernelLauncher
from worldloom.jit.cuda.build import CudaKernelSpec, kernel_or_error, load_kernel
from worldloom.kinds.town.cuda.batch import THREADS_PER_BLOCK, CudaTowns, TownKernelBinder, copy_to_device
from worldloom.kinds.town.cuda.self_test import compare_with_cpu
from worldloom.kinds.town.simulation.step import TownTask
from worldloom.universe import load
from worldloom.worlds import World, open_world


def load_cuda_world(device: torch.device) -> Callable[[World], CudaTowns] | str:
    """Return a function that copies a batch of towns to a GPU, or a message that says why they cannot step there."""
    kernel = kernel_or_error(TOWN_KERNEL_SPEC, device)
    return kernel if isinstance(kernel, str) else lambda world: CudaTowns(world, device, town_kernel_binder(kernel))


def load_town_kernel(device: torch.device) -> TownKernelBinder:
    """Return the town's kernel. `device` must have an index. Errors propagate."""
    return town_kernel_binder(load_kernel(TOWN_KERNEL_SPEC, device))


def town_kernel_binder(launcher: KernelLauncher) -> TownKernelBinder:
    """Return a function that binds a batch of towns to the loaded kernel, with one thread for each world."""

    def bind(*arguments: Any) -> Callable[[TownTask], None]:
        worlds = arguments[-1].shape[0]
        launches = {task: launcher.bind((task.value, *arguments), worlds, THREADS_PER_BLOCK) for task in TownTask}
        return lambda task: launches[task]()

    return bind


TOWN_KERNEL_SPEC = CudaKernelSpec(
    name="town",
    import_path=f"{__name__}:TOWN_KERNEL_SPEC",
    function_path="worldloom.kinds.town.cuda.kernel:cuda_town_kernel",
    example_arguments=lambda: (0, *copy_to_device(open_world(load("village")), torch.device("cpu"))),
    self_test=lambda launcher, device: compare_with_cpu(town_kernel_binder(launcher), device, load("village")),
)
