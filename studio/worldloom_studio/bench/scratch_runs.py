"""Throwaway runs for the benchmarks. They count CPU time, so that other work on the machine changes little."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from worldloom.training import Trainer
from worldloom.universe import PackError, Universe, load
from worldloom_studio.models.benchmark.measurement import BenchmarkSkipped

SEEDS = (1, 2, 3)


@contextmanager
def scratch_trainer(
    universe: Universe, algo: str | None, seed: int, *, teacher: bool = False, device: str = "cpu"
) -> Iterator[Trainer]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Trainer.start(universe, folder, algo, seed, teacher=teacher, device=device) as trainer,
    ):
        yield trainer


def train_for(trainer: Trainer, seconds: float) -> float:
    """Train for `seconds` of CPU time, and return the steps per second."""
    steps, start = trainer.progress.steps, time.process_time()
    while (elapsed := time.process_time() - start) < seconds:
        next(trainer)
    return (trainer.progress.steps - steps) / elapsed


def load_or_skip(pack: str, overrides: Sequence[str] = ()) -> Universe:
    """Load one of the benchmarks' own packs, or skip the benchmark, as only a missing extra can make that fail."""
    try:
        return load(pack, overrides)
    except PackError as error:
        raise BenchmarkSkipped(f"{error.diagnostics[0].message}; {error.diagnostics[0].hint}") from None
