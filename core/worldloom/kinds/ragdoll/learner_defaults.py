"""The learners' settings that are tuned for ragdolls."""

from typing import Any

from worldloom.agents.config import separate_actor_critic
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Optimizer

_PPO = {
    "worlds": 128,
    "network": separate_actor_critic(128, 128, activation="swish"),
    "optimizer": Optimizer(learning_rate=1e-3),
    "horizon": 32,
    "epochs": 4,
    "gamma": 0.97,
    "gae_lambda": 0.9,
    "entropy_weight": 0.0,
    "target_kl": 0.03,
    "initial_spread": 0.17,
    "least_spread": 0.3,
    "mirror_weight": 4.0,
    "averaged_updates": 100,
    "evaluation_episodes": 100,
}


def defaults_for(universe: Universe, family: str) -> dict[str, Any]:
    return _PPO if family == "ppo" else {}
