"""Choose the PyTorch device that a network trains on: the CPU, CUDA or Apple's MPS."""

from collections.abc import Callable
from functools import cache

import torch

from worldloom.errors import WorldloomError
from worldloom.universe.diagnostics import join_names, suggest

DEVICES = ("auto", "cpu", "cuda", "mps")

_NOT_FOUND_MESSAGES = {"cuda": "PyTorch finds no NVIDIA GPU", "mps": "PyTorch finds no Apple GPU"}
_OUT_OF_MEMORY_MESSAGES = ("out of memory", "can't allocate memory", "cuda_error_out_of_memory")


def available_devices() -> tuple[str, ...]:
    found = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return tuple(name for name, present in found.items() if present)


def choose_device(
    requested: str, cpu_is_faster: Callable[[], str | None] = lambda: None
) -> tuple[torch.device, list[str]]:
    """Return the device, and a notice if it is not the one asked for, or if `auto` leaves a GPU unused.

    `cpu_is_faster` is asked why a GPU may not pay for this work, if there is one. `auto` always passes over Apple's,
    on which the worlds cannot step and a small network gains less than the copying costs.
    """
    if requested not in DEVICES:
        hint = suggest(requested, DEVICES, f"The devices are {join_names(DEVICES)}.")
        raise WorldloomError(f'there is no device "{requested}"\nhint: {hint}')
    cpu, available = torch.device("cpu"), available_devices()
    if requested == "cpu" or (requested == "auto" and "cuda" not in available):
        return cpu, []
    if requested == "auto" and (reason := cpu_is_faster()):
        return cpu, [f"This runs on the CPU and not the GPU, as {reason}. The device cuda overrules that."]
    gpu = torch.device("cuda" if requested == "auto" else requested)
    if not (problem := _compute_error(gpu) if gpu.type in available else _NOT_FOUND_MESSAGES[gpu.type]):
        return gpu, []
    asked = "There is a GPU" if requested == "auto" else f"The device {requested} was asked for"
    return cpu, [f"{asked}, but {problem}, so this runs on the CPU."]


def _compute_error(gpu: torch.device) -> str | None:
    """Return why a GPU is unusable, or None. PyTorch also lists GPUs that are full, or that it has no code for."""
    try:
        _test_matmul(gpu)
    except (RuntimeError, AssertionError) as error:  # the second is from a PyTorch that was built without CUDA
        return f"PyTorch cannot compute on it ({str(error).strip().splitlines()[0]})"
    return None


@cache
def _test_matmul(device: torch.device) -> None:
    square = torch.ones(8, 8, device=device)
    (square @ square).sum().item()


def raise_if_out_of_memory(error: Exception, device: torch.device) -> None:
    """Raise a WorldloomError with advice if `error` means a lack of memory. Do nothing for any other error."""
    if isinstance(error, MemoryError) or any(words in str(error).lower() for words in _OUT_OF_MEMORY_MESSAGES):
        elsewhere = "" if device.type == "cpu" else ", or choose the device cpu"
        raise WorldloomError(
            f"the {device.type.upper()} ran out of memory. Checkpoints are unharmed.\n"
            "hint: close other programs; or lower num_agents or batch_size in training.yaml, "
            f"or the layers or replay.capacity in brain.yaml{elsewhere}"
        ) from error
