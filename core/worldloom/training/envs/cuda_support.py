"""Tell which worlds can step on an NVIDIA GPU, and open the `TensorEnv` that steps them there."""

from collections.abc import Callable
from pkgutil import resolve_name

import torch

from worldloom.training.devices.selection import raise_if_out_of_memory
from worldloom.training.envs.cuda_env import CudaTensorEnv, CudaWorld
from worldloom.training.envs.tensor_env import TensorEnv
from worldloom.universe import Universe
from worldloom.worlds import World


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
