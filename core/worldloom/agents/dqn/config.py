"""DQN's section of brain.yaml, and its hyperparameters with their tuned defaults."""

from typing import Annotated, Self

from pydantic import Field

from worldloom.agents.config import ReplaySettings
from worldloom.universe import Universe
from worldloom.universe.schema.base import Count, Fraction
from worldloom.universe.schema.brain import Architecture, Dueling, Loss, Optimizer
from worldloom.universe.schema.learners import LearnerSection

_EPSILON_REFERENCE_WORLDS = 128
"""More worlds than this end so many episodes between updates that the default epsilon decay is slowed to match."""


class QLearning(LearnerSection):
    """Settings of DQN. A pack that gives them trains with DQN, unless `algorithm` says otherwise."""

    implies_algorithm = "dqn"

    gamma: Fraction | None = None
    """The discount per step."""
    n_step: Annotated[int, Field(ge=1, le=100)] | None = None
    """The n of n-step returns: how many rewards a target adds up before it bootstraps from the predicted value."""
    target_update_frequency: Count | None = None
    """Gradient updates between copies to the target network."""
    use_double_dqn: bool = True
    """Choose the next action with the online network and value it with the target network."""


class DQNSettings(ReplaySettings):
    """DQN's hyperparameters, with their defaults."""

    learner = "worldloom.agents.dqn.learner:DQN"
    action_forms = ("discrete",)
    sections = {"q_learning": QLearning}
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
        return self.updated(**self.kind_defaults(universe, "dqn"))

    def with_pack_values(self, universe: Universe) -> Self:
        training = universe.training.training
        default_decay = self.epsilon_decay ** min(1, _EPSILON_REFERENCE_WORLDS / self.worlds)
        settings = super().with_pack_values(universe)
        settings = settings.updated(
            train_frequency=training.train_frequency,
            epsilon_start=training.epsilon_start,
            epsilon_decay=training.epsilon_decay
            or self.section_values(universe.brain).get("epsilon_decay", default_decay),
            epsilon_min=training.epsilon_min,
        )
        return settings.updated(epsilon_min=min(settings.epsilon_min, settings.epsilon_start))

    def notices(self, universe: Universe) -> list[str]:
        if self.worlds == 1 and universe.source.kind.is_threaded:
            return ["This pack trains one world at a time, which is slow. The learner PPO runs hundreds."]
        return []
