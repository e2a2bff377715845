"""The learners' settings that are tuned for 2048."""

from typing import Any

from worldloom.agents.config import feedforward
from worldloom.universe import Universe

_MUZERO = {
    "worlds": 256,
    "batch_size": 256,
    "network": feedforward(256, 128, 128, layer_norm=True),
    "gamma": 0.98,
    "n_step": 10,
    "unroll": 2,
    "support": 60,
    "simulations": 12,
    "symmetries": False,  # Good play keeps to one corner, and learning all four takes several times as long.
    "value_weight": 1.0,
    "consistency_weight": 0.0,
    "updates_per_step": 1 / 64,
    "evaluation_episodes": 32,
}


def defaults_for(universe: Universe, family: str) -> dict[str, Any]:
    return _MUZERO if family == "muzero" else {}
