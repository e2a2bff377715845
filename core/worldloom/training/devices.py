"""Where a network learns."""

import torch

from worldloom.errors import WorldloomError
from worldloom.universe.diagnostics import listed, suggest

DEVICES = ("auto", "cpu", "cuda", "mps")

_ABSENT = {"cuda": "PyTorch finds no NVIDIA GPU", "mps": "PyTorch finds no Apple GPU"}
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "cuda_error_out_of_memory")


def available_devices() -> tuple[str, ...]:
    found = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return tuple(name for name, present in found.items() if present)


def choose_device(wanted: str) -> tuple[torch.device, list[str]]:
    """The device, and a notice if it is not the one asked for. `auto` passes over Apple's GPU, on which the worlds
    cannot step and a small network gains less than the copying costs."""
    if wanted not in DEVICES:
        hint = suggest(wanted, DEVICES, f"The devices are {listed(DEVICES)}.")
        raise WorldloomError(f'there is no device "{wanted}"\nhint: {hint}')
    available = available_devices()
    if wanted == "auto":
        return torch.device("cuda" if "cuda" in available else "cpu"), []
    if wanted in available:
        return torch.device(wanted), []
    return torch.device("cpu"), [f"The device {wanted} was asked for, but {_ABSENT[wanted]}, so this runs on the CPU."]


def wait_for(device: torch.device) -> None:
    """Until it has done what this thread has queued."""
    if device.type != "cpu":
        torch.accelerator.current_stream(device).synchronize()


def advise_if_out_of_memory(error: Exception, device: torch.device) -> None:
    """Raise advice in place of an error that means a lack of memory. Return for any other."""
    if isinstance(error, MemoryError) or any(words in str(error).lower() for words in _OUT_OF_MEMORY):
        elsewhere = "" if device.type == "cpu" else ", or choose the device cpu"
        raise WorldloomError(
            f"the {device.type.upper()} ran out of memory. Checkpoints are unharmed.\n"
            "hint: close other programs; or lower num_agents or batch_size in training.yaml, "
            f"or the layers or replay.capacity in brain.yaml{elsewhere}"
        ) from error
