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
from worldloom_studio.bench.figures import Figure, Figures

_LINEAR = 12
"""The most that a tenfold job may cost, with room for noise and for the processor's caches."""
_FEW_WORLDS = 2
"""The number of worlds in a recorded run, of which only the first is recorded."""
_RECORD_ALL = "training.recording={enabled: true, criteria: {periodic: {enabled: true, interval: 1}}}"

Work = Callable[[], object]


def tenfold(_pack: str) -> Figures:
    pack = "village"
    _stepping(pack, 1)()  # Loading the kernel is no part of any job.
    with ExitStack() as stack:

        def scratch() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory()))

        jobs: dict[str, Callable[[int], Work]] = {
            "1,000 and 10,000 worlds, stepped": lambda times: _stepping(pack, 1000 * times),
            "1,000 and 10,000 cells, stepped": lambda times: _stepping(pack, 64, *_grid(40, 25 * times)),
            "100k and 1M steps, trained": lambda times: lambda: _trained(pack, scratch(), 100_000 * times),
            "their curves, read": lambda times: _trained(pack, scratch(), 100_000 * times).read_metrics,
            "20 and 200 recorded episodes, listed": lambda times: _browsing(_recorded(pack, scratch(), 20 * times)),
        }
        for name, job in jobs.items():
            (short, small), (long, large) = (_cost(job(times)) for times in (1, 10))
            yield Figure(f"{name}: time", long / short, "×", at_most=_LINEAR)
            yield Figure(f"{name}: memory", large / small, "×", at_most=_LINEAR)


def _cost(work: Work) -> tuple[float, int]:
    """Return the least CPU seconds of the repeats that fit in a second, and the peak bytes of Python and numpy."""
    tries: list[float] = []
    while sum(tries) < 1:
        began = time.process_time()
        work()
        tries.append(time.process_time() - began)
    tracemalloc.start()
    try:
        work()
        return min(tries), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _grid(width: int, height: int) -> tuple[str, ...]:
    return (f"substrate.grid={{width: {width}, height: {height}}}",)


def _stepping(pack: str, count: int, *overrides: str) -> Work:
    def work() -> None:
        world = open_world(load(pack, overrides), count)
        chance, actions = np.random.default_rng(0), len(world.universe.action_names)
        for _ in range(200):
            outcome = world.step(chance.integers(actions, size=count))
            world.reset(outcome.terminated | outcome.truncated)

    return work


def _trained(pack: str, folder: Path, steps: int) -> Run:
    with Trainer.start(load(pack), folder, "ppo", device="cpu") as trainer:
        while not trainer.has_spent(Budget(steps=steps)):
            next(trainer)
    return trainer.run


def _recorded(pack: str, folder: Path, count: int) -> Run:
    """Return a run with about `count` recordings. It does not learn, so later episodes are no longer than the first."""
    universe = load(
        pack, [_RECORD_ALL, "brain.optimizer.learning_rate=1e-12", f"training.population.num_agents={_FEW_WORLDS}"]
    )
    with Trainer.start(universe, folder, device="cpu") as trainer:
        while not trainer.has_spent(Budget(episodes=count * _FEW_WORLDS)):
            next(trainer)
    return trainer.run


def _browsing(run: Run) -> Work:
    return lambda: [episode.record for episode in run.recordings()]
