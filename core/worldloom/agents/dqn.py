"""Deep Q-learning (Mnih et al., 2015), with double targets and masked actions."""

from typing import Self

import torch
from torch import Tensor

from worldloom.agents import choices, losses
from worldloom.agents.learner import Learner, Transition
from worldloom.agents.replay import Steps, UniformReplay
from worldloom.agents.settings import LearnerSettings
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Feedforward, Loss, Optimizer, QLearning


class DQNSettings(LearnerSettings):
    worlds: int = 128
    batch_size: int = 512
    network: Feedforward = Feedforward(hidden_layers=[64, 64])
    optimizer: Optimizer = Optimizer(learning_rate=1e-3)
    loss: Loss = Loss(type="huber")
    max_grad_norm: float = 10.0
    gamma: float = 0.99
    target_update_frequency: int = 50
    use_double_dqn: bool = True
    capacity: int = 100_000
    train_frequency: int = 1
    epsilon_start: float = 1.0
    epsilon_decay: float = 0.998
    epsilon_min: float = 0.05

    def _with_own_section(self, universe: Universe) -> Self:
        pace = universe.training.training
        settings = self._overlaid(
            **dict(universe.brain.q_learning or QLearning()),
            capacity=universe.brain.replay.capacity,
            train_frequency=pace.train_frequency,
            epsilon_start=pace.epsilon_start,
            epsilon_decay=pace.epsilon_decay,
            epsilon_min=pace.epsilon_min,
        )
        return settings._overlaid(epsilon_min=min(settings.epsilon_min, settings.epsilon_start))

    def _observations_kept(self) -> int:
        return 2 * self.capacity

    def _halved(self) -> Self:
        capacity = max(64, self.capacity // 2)
        return self._overlaid(
            capacity=capacity, batch_size=min(self.batch_size, capacity // 4), worlds=min(self.worlds, capacity // 16)
        )


class DQN(Learner):
    """Acts epsilon-greedily, and every few steps learns from a batch of remembered ones."""

    settings_type = DQNSettings
    has_critic = False
    health_metrics = ("loss", "q_value", "gradient_norm")
    saved = (*Learner.saved, "_target", "_replay", "_episodes", "_steps_since_update")
    settings: DQNSettings

    def __init__(self, universe: Universe, settings: DQNSettings, generator: torch.Generator) -> None:
        super().__init__(universe, settings, generator)
        self._target = self.network.frozen_copy().to(generator.device)
        self._replay = UniformReplay(settings.capacity, self.network.blueprint, generator.device)
        self._episodes = 0
        self._steps_since_update = 0

    @property
    def epsilon(self) -> float:
        settings = self.settings
        return max(settings.epsilon_min, settings.epsilon_start * settings.epsilon_decay**self._episodes)

    @torch.no_grad()
    def act(self, observations: Tensor, allowed: Tensor) -> Tensor:
        normaliser = self.network.normaliser
        selected = normaliser.select(observations)
        if self._steps_since_update == 0:
            normaliser.update(selected)
        q = self.network(normaliser(selected))
        actions = choices.epsilon_greedy(q, choices.never_empty(allowed), self.epsilon, self._generator)
        self._decision = selected, actions
        return actions

    def observe(self, transition: Transition) -> None:
        inputs, actions = self._decision
        steps = Steps(
            inputs=inputs,
            actions=actions,
            rewards=transition.rewards,
            discounts=~transition.terminated * self.settings.gamma,
            next_inputs=self.network.normaliser.select(transition.observations),
            next_allowed=choices.never_empty(transition.allowed),
        )
        self._replay.add(steps)
        self._reward_scale.update(transition.rewards, transition.ended)
        self._episodes = transition.episodes
        self._steps_since_update += 1

    @property
    def due(self) -> bool:
        stocked = len(self._replay) >= min(self.settings.batch_size, self._replay.capacity)
        return stocked and self._steps_since_update >= self.settings.train_frequency

    def learn(self) -> None:
        steps = self._replay.sample(self.settings.batch_size, self._generator)
        scale = self._reward_scale.value()
        q = self.network(self.network.normaliser(steps.inputs), self._generator)
        taken = q.gather(1, steps.actions[:, None]).squeeze(1)
        loss = losses.value_loss(taken, self._targets(steps, scale), self.settings.loss).mean()
        self._health.add(gradient_norm=self._optimiser.minimise(loss), loss=loss, q_value=taken.detach().mean() * scale)
        self._steps_since_update = 0
        if self._optimiser.updates % self.settings.target_update_frequency == 0:
            self._target.load_state_dict(self.network.state_dict())

    def take_metrics(self) -> dict[str, float]:
        return super().take_metrics() | {"epsilon": self.epsilon}

    @torch.no_grad()
    def _targets(self, steps: Steps, reward_scale: Tensor) -> Tensor:
        next_inputs = self.network.normaliser(steps.next_inputs)
        valuing = self._target(next_inputs)
        return losses.q_targets(
            steps.rewards / reward_scale,
            steps.discounts,
            next_choosing=self.network(next_inputs) if self.settings.use_double_dqn else valuing,
            next_valuing=valuing,
            next_allowed=steps.next_allowed,
        )
