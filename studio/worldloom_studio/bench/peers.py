"""The systems that Worldloom is measured beside, which come with the `bench` extra."""

from types import ModuleType

import torch

from worldloom_studio.bench.figures import Unfit


def stable_baselines() -> ModuleType:
    """On one thread, like Worldloom."""
    try:
        import stable_baselines3
    except ModuleNotFoundError:
        raise Unfit('the comparison needs Stable-Baselines3: pip install "worldloom[bench]"') from None
    torch.set_num_threads(1)
    return stable_baselines3
