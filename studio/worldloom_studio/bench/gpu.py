"""How fast towns step, and PPO trains, on an NVIDIA GPU. These count the time on the clock, not the CPU's."""

import tempfile
import time
from collections.abc import Callable

import torch

from worldloom.training import Trainer
from worldloom.training.cuda_arena import cuda_arena, stepping_notice
from worldloom.universe import load
from worldloom.worlds import open_world
from worldloom_studio.bench.figures import Figure, Figures, Unfit

_WORLDS = 65_536


def speed(pack: str) -> Figures:
    if not torch.cuda.is_available():
        raise Unfit("PyTorch finds no NVIDIA GPU")
    universe, device = load(pack), torch.device("cuda")
    if arena := cuda_arena(open_world(universe, _WORLDS), device):
        actions = torch.empty(_WORLDS, dtype=torch.int64, device=device)

        def act_at_random() -> None:
            arena.step(actions.random_(len(universe.action_names)))
            arena.take_steps()
            arena.reset_ended()

        _repeat(act_at_random, 1)
        turns, seconds = _repeat(act_at_random, 3)
        yield Figure(f"{_WORLDS:,} worlds, random actions", turns * _WORLDS / seconds, "steps/s")
    elif notice := stepping_notice(universe, device):
        yield Figure("worlds on the GPU", 0, notice)
    with tempfile.TemporaryDirectory() as folder, Trainer.start(universe, folder, "ppo", device="cuda") as trainer:
        _repeat(lambda: next(trainer), 3)
        steps = trainer.progress.steps
        _, seconds = _repeat(lambda: next(trainer), 15)
        rate = (trainer.progress.steps - steps) / seconds
    yield Figure(f"PPO on {torch.cuda.get_device_name()}", rate, "steps/s", at_least=5e6)


def _repeat(work: Callable[[], None], seconds: float) -> tuple[int, float]:
    """Returns how often it was called, and how long the GPU took to finish what that queued."""
    turns, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        work()
        turns += 1
    torch.cuda.synchronize()
    return turns, time.perf_counter() - began
