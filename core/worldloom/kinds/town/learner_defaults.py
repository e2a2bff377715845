"""The learners' settings that are tuned for towns. PPO's and DQN's own defaults already are."""

from typing import Any

from worldloom.universe import Universe

_MUZERO = {
    "worlds": 128,
    "gamma": 0.99,
    "simulations": 16,
    "temperature": 1.0,
    "updates_per_step": 1 / 64,
    "evaluation_episodes": 32,
}


def defaults_for(universe: Universe, family: str) -> dict[str, Any]:
    return _MUZERO if family == "muzero" else {}
