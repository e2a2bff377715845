"""Choose and check the one kind of device on which all runs of a sweep train.

A learner's defaults depend on the device, and on whether towns can step there. So the device is chosen once, when the
sweep is created, and a machine that cannot provide all of it trains nothing. A sweep on the CPU imports no torch here.
"""

import platform

from worldloom.errors import WorldloomError
from worldloom.sweeps.spec import DeviceName, SweepSpec
from worldloom.universe import Universe

RUNS_PER_GPU = 4
"""The default number of runs at once on a GPU. Processes take turns on it, so more would only use more memory."""


def resolve_device(universe: Universe, spec: SweepSpec) -> DeviceName:
    """Return the sweep's device, never "auto". By default it is the pack's if that works here, or else the CPU."""
    requested: DeviceName
    if spec.device == "auto":
        from worldloom.training.run_config import configure_run

        chosen = configure_run(universe, spec.algo, device="auto", teacher=spec.teacher).setup.device
        requested = "cuda" if chosen.type == "cuda" else "cpu"
    elif spec.device:
        return spec.device
    else:
        requested = universe.training.training.device
    return "cpu" if requested == "auto" or _unusable_reason(universe, requested) else requested


def require_device(universe: Universe, device: DeviceName | None) -> None:
    """Raise unless runs on this machine would get the same settings as on any other that has the device."""
    if device and (problem := _unusable_reason(universe, device)):
        raise WorldloomError(
            f"the sweep's runs are to train on {device}, which the machine {platform.node()} cannot use: {problem}\n"
            f"hint: `worldloom check --device {device}` tests a machine. A sweep on the CPU runs on any."
        )


def _unusable_reason(universe: Universe, device: DeviceName) -> str | None:
    """Return why this machine cannot train the universe on a device, or None if it can."""
    if device == "cpu":
        return None
    import torch

    from worldloom.training import available_devices
    from worldloom.training.envs.cuda_support import cpu_fallback_notice

    if device not in available_devices():
        return "PyTorch finds no such GPU"
    notice = cpu_fallback_notice(universe, torch.device(device))
    return notice and f"towns cannot step on it ({notice.partition(': ')[2] or notice})"
