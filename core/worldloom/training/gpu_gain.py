"""Judge whether a run would be faster on an NVIDIA GPU than on the CPU. `worldloom bench gpu-choice` measures it."""

from worldloom.agents.settings import LearnerSettings
from worldloom.universe import Universe


def why_the_cpu_is_faster(universe: Universe, settings: LearnerSettings, *, taught: bool) -> str | None:
    return None
