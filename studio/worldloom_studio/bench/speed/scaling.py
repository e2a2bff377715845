"""A benchmark of whether time and memory scale linearly: each job is run at one size and at ten times that."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from worldloom.runs import Run
from worldloom.training import Budget, Trainer
from worldloom.universe import load
from worldloom.worlds import open_world
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements

_MAX_COST_RATIO = 12
"""The most that a tenfold job may cost, with room for noise and for the processor's caches."""
_FEW_WORLDS = 2
"""The number of worlds in a recorded run, of which only the first is recorded."""
_RECORD_ALL = "training.recording={enabled: true, criteria: {periodic: {enabled: true, interval: 1}}}"

Work = Callable[[], object]


def tenfold(_pack: str) -> Measurements:
    pack = "village"
    _stepping_work(pack, 1)()  # Loading the kernel is no part of any job.
    with ExitStack() as stack:

        def scratch() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory()))

        jobs: dict[str, Callable[[int], Work]] = {
            "1,000 and 10,000 worlds, stepped": lambda scale: _stepping_work(pack, 1000 * scale),
            "1,000 and 10,000 cells, stepped": lambda scale: _stepping_work(pack, 64, *_grid_override(40, 25 * scale)),
            "100k and 1M steps, trained": lambda scale: lambda: _trained_run(pack, scratch(), 100_000 * scale),
            "their curves, read": lambda scale: _trained_run(pack, scratch(), 100_000 * scale).read_metrics,
            "20 and 200 recorded episodes, listed": lambda scale: _listing_work(
                _recorded_run(pack, scratch(), 20 * scale)
            ),
        }
        for name, job in jobs.items():
            (seconds, peak_bytes), (tenfold_seconds, tenfold_bytes) = (_cost(job(scale)) for scale in (1, 10))
            yield Measurement(f"{name}: time", tenfold_seconds / seconds, "×", at_most=_MAX_COST_RATIO)
            yield Measurement(f"{name}: memory", tenfold_bytes / peak_bytes, "×", at_most=_MAX_COST_RATIO)


def _cost(work: Work) -> tuple[float, int]:
    """Return the least CPU seconds of the repeats that fit in a second, and the peak bytes of Python and numpy."""
    durations: list[float] = []
    while sum(durations) < 1:
        start = time.process_time()
        work()
        durations.append(time.process_time() - start)
    tracemalloc.start()
    try:
        work()
        return min(durations), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _grid_override(width: int, height: int) -> tuple[str, ...]:
    return (f"substrate.grid={{width: {width}, height: {height}}}",)


def _stepping_work(pack: str, count: int, *overrides: str) -> Work:
    def work() -> None:
        world = open_world(load(pack, overrides), count)
        rng, actions = np.random.default_rng(0), len(world.universe.action_names)
        for _ in range(200):
            outcome = world.step(rng.integers(actions, size=count))
            world.reset(outcome.terminated | outcome.truncated)

    return work


def _trained_run(pack: str, folder: Path, steps: int) -> Run:
    with Trainer.start(load(pack), folder, "ppo", device="cpu") as trainer:
        while not trainer.has_spent(Budget(steps=steps)):
            next(trainer)
    return trainer.run


def _recorded_run(pack: str, folder: Path, count: int) -> Run:
    """Return a run with about `count` recordings. It does not learn, so later episodes are no longer than the first."""
    universe = load(
        pack, [_RECORD_ALL, "brain.optimizer.learning_rate=1e-12", f"training.population.num_agents={_FEW_WORLDS}"]
    )
    with Trainer.start(universe, folder, device="cpu") as trainer:
        while not trainer.has_spent(Budget(episodes=count * _FEW_WORLDS)):
            next(trainer)
    return trainer.run


def _listing_work(run: Run) -> Work:
    return lambda: [episode.record for episode in run.recordings()]
