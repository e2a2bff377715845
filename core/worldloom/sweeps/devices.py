"""Choose and check the one kind of device on which all runs of a sweep train.

A learner's defaults depend on the device, and on whether towns can step there. So the device is chosen once, when the
sweep is created, and a machine that cannot provide all of it trains nothing. A sweep on the CPU imports no torch here.
"""

import platform

from worldloom.errors import WorldloomError
from worldloom.sweeps.plan import Device, Plan
from worldloom.universe import Universe

RUNS_PER_GPU = 4
"""The default number of runs at once on a GPU. Processes take turns on it, so more would only use more memory."""


def settled_device(universe: Universe, plan: Plan) -> Device:
    """Return the sweep's device, never "auto". By default it is the pack's if that works here, or else the CPU."""
    wanted: Device
    if plan.device == "auto":
        from worldloom.training.outset import plan_run

        chosen = plan_run(universe, plan.algo, device="auto", teacher=plan.teacher).setup.device
        wanted = "cuda" if chosen.type == "cuda" else "cpu"
    elif plan.device:
        return plan.device
    else:
        wanted = universe.training.training.device
    return "cpu" if wanted == "auto" or _obstacle(universe, wanted) else wanted


def require_device(universe: Universe, device: Device | None) -> None:
    """Raise unless runs on this machine would get the same settings as on any other that has the device."""
    if device and (obstacle := _obstacle(universe, device)):
        raise WorldloomError(
            f"the sweep's runs are to train on {device}, which the machine {platform.node()} cannot use: {obstacle}\n"
            f"hint: `worldloom check --device {device}` tests a machine. A sweep on the CPU runs on any."
        )


def _obstacle(universe: Universe, device: Device) -> str | None:
    """Return why this machine cannot train the universe on a device, or None if it can."""
    if device == "cpu":
        return None
    import torch

    from worldloom.training import available_devices
    from worldloom.training.cuda_arena import stepping_notice

    if device not in available_devices():
        return "PyTorch finds no such GPU"
    notice = stepping_notice(universe, torch.device(device))
    return notice and f"towns cannot step on it ({notice.partition(': ')[2] or notice})"
