"""The CUDA kernel's self-test: step the same towns on the CPU and on the device, and compare them."""

import numpy as np
import torch

from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.worlds import open_world
from worldloom.worlds.cuda.towns import CudaTowns, Kernel

_ROUNDING = 1e-5
"""A GPU's powers and hyperbolic tangents differ from the CPU's in the last digits."""


def try_out(kernel: Kernel, device: torch.device, universe: Universe, worlds: int = 100, steps: int = 60) -> None:
    """Play random actions on both, and raise WorldloomError naming the first array that differs."""
    world, chance = open_world(universe, worlds), np.random.default_rng(0)
    world.difficulty[:] = np.geomspace(1, 30, worlds)  # so that episodes end, and at different times
    towns = CudaTowns(world, device, kernel)
    for step in range(1, steps + 1):
        actions = (chance.random(world.action_masks.shape) + 0.75 * world.action_masks).argmax(axis=1)
        outcome = world.step(actions)
        towns.step(torch.from_numpy(actions).to(device))
        for name, expected in (
            *vars(outcome).items(),
            ("observations", world.observations),
            ("masks", world.action_masks),
        ):
            _compare(name, step, getattr(towns, name).numpy(force=True), expected)
        world.reset(outcome.terminated | outcome.truncated)
        towns.reset_ended()
        _compare("observations after resets", step, towns.observations.numpy(force=True), world.observations)
        _compare("masks after resets", step, towns.masks.numpy(force=True), world.action_masks)
    state = towns.get_state()
    for name, expected in world.get_state().items():
        _compare(name, steps, state[name], expected)


def _compare(name: str, step: int, found: np.ndarray, expected: np.ndarray) -> None:
    if expected.dtype.kind == "f":
        agrees = found.shape == expected.shape and np.allclose(found, expected, _ROUNDING, _ROUNDING, equal_nan=True)
    else:
        agrees = np.array_equal(found, expected)
    if not agrees:
        raise WorldloomError(f"the CUDA kernel's {name} differed from the CPU's at step {step} of a trial")
