"""The CUDA kernel's self-test: step the same towns on the CPU and on the device, and compare them."""

import numpy as np
import torch

from worldloom.errors import WorldloomError
from worldloom.kinds.town.cuda.batch import CudaTowns, TownKernelBinder
from worldloom.universe import Universe
from worldloom.worlds import open_world

_TOLERANCE = 1e-5
"""A GPU's powers and hyperbolic tangents differ from the CPU's in the last digits."""


def compare_with_cpu(
    kernel: TownKernelBinder, device: torch.device, universe: Universe, worlds: int = 100, steps: int = 60
) -> None:
    """Play random actions on both, and raise WorldloomError naming the first array that differs."""
    world, rng = open_world(universe, worlds), np.random.default_rng(0)
    world.difficulty[:] = np.geomspace(1, 30, worlds)  # so that episodes end, and at different times
    towns = CudaTowns(world, device, kernel)
    for step in range(1, steps + 1):
        actions = (rng.random(world.action_masks.shape) + 0.75 * world.action_masks).argmax(axis=1)
        outcome = world.step(actions)
        towns.step(torch.from_numpy(actions).to(device))
        for name, expected in (
            *vars(outcome).items(),
            ("observations", world.observations),
            ("masks", world.action_masks),
        ):
            _require_equal(name, step, getattr(towns, name).numpy(force=True), expected)
        world.reset(outcome.terminated | outcome.truncated)
        towns.reset_ended()
        _require_equal("observations after resets", step, towns.observations.numpy(force=True), world.observations)
        _require_equal("masks after resets", step, towns.masks.numpy(force=True), world.action_masks)
    state = towns.get_state()
    for name, expected in world.get_state().items():
        _require_equal(name, steps, state[name], expected)


def _require_equal(name: str, step: int, actual: np.ndarray, expected: np.ndarray) -> None:
    if expected.dtype.kind == "f":
        agrees = actual.shape == expected.shape and np.allclose(
            actual, expected, _TOLERANCE, _TOLERANCE, equal_nan=True
        )
    else:
        agrees = np.array_equal(actual, expected)
    if not agrees:
        raise WorldloomError(f"the CUDA kernel's {name} differed from the CPU's at step {step} of a trial")
