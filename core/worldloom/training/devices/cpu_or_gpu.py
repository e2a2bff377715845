"""Estimate whether a run is faster on an NVIDIA GPU or on the CPU. `worldloom bench gpu-choice` measures it."""

from worldloom.agents.config import LearnerSettings
from worldloom.agents.muzero.config import MuZeroLearnerSettings
from worldloom.universe import Universe

_MIN_GPU_WORLDS = 16
"""With fewer worlds and a small network, a GPU's speed is set by its latency, and a quick core can match it."""
_MIN_STEP_WORK, _MIN_SIMULATION_WORK = 1_000_000, 5_000_000
"""Multiplications over all worlds. A search simulation is no CUDA graph, so it needs more to be worth sending."""


def why_the_cpu_is_faster(universe: Universe, settings: LearnerSettings) -> str | None:
    """Return the reason as a clause for a notice, or None if the GPU should be faster."""
    work = settings.worlds * settings.meta_network(universe).multiplication_count()
    if isinstance(settings, MuZeroLearnerSettings) and not settings.can_search_on_gpu(universe):
        is_small = work < _MIN_SIMULATION_WORK
        return "its search would wait for the GPU at each simulation of a small network" if is_small else None
    if settings.worlds < _MIN_GPU_WORLDS and work < _MIN_STEP_WORK:
        worlds = "one world" if settings.worlds == 1 else f"{settings.worlds} worlds"
        return f"{worlds} and a small network are too little work to be sure of a gain"
    return None
