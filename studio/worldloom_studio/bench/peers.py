"""Import Stable-Baselines3, the baseline for learning benchmarks, which comes with the `bench` extra."""

from types import ModuleType

import torch

from worldloom_studio.bench.figures import Unfit


def stable_baselines() -> ModuleType:
    """Return the module, with torch on one thread as it is for Worldloom. Skips the benchmark if it is missing."""
    try:
        import stable_baselines3
    except ModuleNotFoundError:
        raise Unfit('the comparison needs Stable-Baselines3: pip install "worldloom[bench]"') from None
    torch.set_num_threads(1)
    return stable_baselines3
