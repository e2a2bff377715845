"""DQN's section of brain.yaml, and its hyperparameters with their tuned defaults."""

from typing import Self

from worldloom.agents.config import ReplaySettings, feedforward
from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Architecture, Dueling, Loss, Optimizer, QLearning

_EPSILON_REFERENCE_WORLDS = 128
"""More worlds than this end so many episodes between updates that the default epsilon decay is slowed to match."""


class DQNSettings(ReplaySettings):
    """DQN's hyperparameters, with their defaults."""

    has_critic = False

    worlds: int = 512
    batch_size: int = 512
    network: Architecture = Architecture(type="dueling", dueling=Dueling(shared_layers=[128]))
    optimizer: Optimizer = Optimizer(learning_rate=5e-4)
    loss: Loss = Loss(type="huber")
    max_grad_norm: float = 10.0
    gamma: float = 0.99
    n_step: int = 3
    target_update_frequency: int = 100
    use_double_dqn: bool = True
    train_frequency: int = 1
    epsilon_start: float = 1.0
    epsilon_decay: float = 0.998
    epsilon_min: float = 0.05

    def tuned_for(self, universe: Universe, *, on_gpu: bool) -> Self:
        if universe.kind != "gym":
            return self
        return self._updated(
            worlds=16,
            batch_size=128,
            network=feedforward(64, 64, layer_norm=True),
            optimizer=Optimizer(learning_rate=1e-3),
            n_step=5,
            target_update_frequency=50,
            epsilon_decay=0.97,
        )

    def _with_own_section(self, universe: Universe) -> Self:
        if universe.action_bounds is not None:
            raise WorldloomError(
                f"DQN chooses among a list of actions, but those of {universe.name} are continuous. Train it with PPO."
            )
        training = universe.training.training
        settings = self._updated(
            epsilon_decay=self.epsilon_decay ** min(1, _EPSILON_REFERENCE_WORLDS / self.worlds)
        )._updated(
            **dict(universe.brain.q_learning or QLearning()),
            train_frequency=training.train_frequency,
            epsilon_start=training.epsilon_start,
            epsilon_decay=training.epsilon_decay,
            epsilon_min=training.epsilon_min,
        )
        return settings._updated(epsilon_min=min(settings.epsilon_min, settings.epsilon_start))._with_replay(universe)
