"""Import Stable-Baselines3, the baseline for learning benchmarks, which comes with the `bench` extra."""

from types import ModuleType

import torch

from worldloom_studio.models.benchmark.measurement import BenchmarkSkipped


def import_stable_baselines3() -> ModuleType:
    """Return the module, with torch on one thread as it is for Worldloom. Skips the benchmark if it is missing."""
    try:
        import stable_baselines3
    except ModuleNotFoundError:
        raise BenchmarkSkipped('the comparison needs Stable-Baselines3: pip install "worldloom[bench]"') from None
    torch.set_num_threads(1)
    return stable_baselines3
