"""The learners' settings that are tuned for Gymnasium environments, whose steps are slow."""

from typing import Any

from worldloom.agents.config import feedforward, separate_actor_critic
from worldloom.agents.muzero.config import residual
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Optimizer

_LOCOMOTION_STEPS = 1000
"""Continuous control with episodes this long is taken for locomotion, in which a fall has its cause far back."""

_PPO = {"worlds": 32, "batch_size": 256, "epochs": 4, "entropy_weight": 0.0}
_PPO_LOCOMOTION = {
    "worlds": 16,
    "network": separate_actor_critic(64, 64, activation="tanh"),
    "optimizer": Optimizer(learning_rate=1e-3),
    "horizon": 128,
    "epochs": 8,
    "gamma": 0.99,
    "gae_lambda": 0.97,
    "entropy_weight": 0.005,
    "target_kl": 0.03,
    "initial_spread": 0.5,
}
_PPO_CONTINUOUS = {"horizon": 32, "gamma": 0.95}
_PPO_DISCRETE = {"horizon": 16, "gamma": 0.99, "gae_lambda": 0.8, "network": feedforward(64, 64, activation="tanh")}
_DQN = {
    "worlds": 16,
    "batch_size": 128,
    "network": feedforward(64, 64, layer_norm=True),
    "optimizer": Optimizer(learning_rate=1e-3),
    "n_step": 5,
    "target_update_frequency": 50,
    "epsilon_decay": 0.97,
}


def defaults_for(universe: Universe, family: str) -> dict[str, Any]:
    match family:
        case "ppo" if not universe.action_spec.axes:
            return _PPO | _PPO_DISCRETE
        case "ppo":
            return _PPO | (_PPO_LOCOMOTION if universe.lifespan >= _LOCOMOTION_STEPS else _PPO_CONTINUOUS)
        case "dqn":
            return _DQN
        case "muzero" if any(field.image for field in universe.observation.fields):
            return {"network": residual(16, 1, 128)}
    return {}
