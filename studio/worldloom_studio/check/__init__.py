"""`worldloom check`: find out whether this installation can train on a device.

This module is light. The checks themselves, in `checks`, run in a process of their own, which `process` starts.
"""

from dataclasses import dataclass
from typing import Literal

CHECK_TITLES = {
    "device": "Arithmetic",
    "kernel": "Town kernel",
    "ppo": "PPO",
    "recurrent": "Recurrent PPO",
    "gymnasium": "PPO on CartPole",
    "dqn": "DQN",
    "novelty": "Novelty (RND)",
    "checkpoints": "Checkpoints",
    "alphazero": "AlphaZero",
    "muzero": "MuZero",
    "teacher": "Teacher",
}
"""Each check's display title, by name, in the order in which the checks run."""


@dataclass(frozen=True)
class CheckResult:
    status: Literal["passed", "failed", "skipped"]
    detail: str
    """What was found, or what went wrong."""
    steps_per_second: float | None = None
    """The speed of training after its first updates, for a check that trains."""
