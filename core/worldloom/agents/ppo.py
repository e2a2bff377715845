"""Proximal policy optimisation (Schulman et al., 2017), with masked actions and one trunk for policy and value."""

import math
from typing import Self

import torch
from torch import Tensor

from worldloom.agents import choices, losses
from worldloom.agents.learner import Learner, Transition
from worldloom.agents.networks import Blueprint
from worldloom.agents.settings import LearnerSettings
from worldloom.agents.state import Stateful
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Feedforward, Loss, Optimizer

_NORMALISE_EVERY = 8
"""Consecutive observations are so alike that the statistics lose nothing by skipping most steps."""


class PPOSettings(LearnerSettings):
    worlds: int = 256
    batch_size: int = 1024
    network: Feedforward = Feedforward(hidden_layers=[64, 64])
    optimizer: Optimizer = Optimizer(learning_rate=3e-3)
    loss: Loss = Loss(type="mse")
    max_grad_norm: float = 0.5
    gamma: float = 0.997
    gae_lambda: float = 0.95
    horizon: int = 64
    epochs: int = 1
    clip_range: float = 0.2
    entropy_weight: float = 0.01
    value_weight: float = 0.5

    def _with_own_section(self, universe: Universe) -> Self:
        # With few worlds each must go further, or a round would not fill a single batch.
        filling = math.ceil(self.batch_size / self.worlds)
        return self._overlaid(horizon=max(self.horizon, filling))._overlaid(**dict(universe.brain.ppo))

    def _observations_kept(self) -> int:
        return self.worlds * self.horizon

    def _halved(self) -> Self:
        return self._overlaid(worlds=max(1, self.worlds // 2), batch_size=max(16, self.batch_size // 2))


class Rollout(Stateful):
    """The last T steps of W worlds. Every tensor starts with [T, W]."""

    saved = (
        "inputs",
        "allowed",
        "actions",
        "log_probabilities",
        "values",
        "final_values",
        "rewards",
        "terminated",
        "ended",
        "advantages",
        "returns",
    )

    def __init__(self, horizon: int, worlds: int, blueprint: Blueprint, device: torch.device) -> None:
        def buffer(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(horizon, worlds, *shape, dtype=dtype, device=device)

        self.inputs = buffer(blueprint.inputs)
        self.allowed = buffer(blueprint.actions, dtype=torch.bool)
        self.actions = buffer(dtype=torch.int64)
        self.log_probabilities = buffer()
        self.values = buffer()
        self.final_values = buffer()
        """The value of the state that a step led to, where no next row holds it: at a lifespan, and at the horizon."""
        self.rewards = buffer()
        self.terminated = buffer(dtype=torch.bool)
        self.ended = buffer(dtype=torch.bool)
        self.advantages = buffer()
        self.returns = buffer()

    def next_values(self) -> Tensor:
        following = torch.cat([self.values[1:], self.final_values[-1:]])
        return torch.where(self.ended, self.final_values, following).masked_fill_(self.terminated, 0)


class PPO(Learner):
    """Acts for a horizon, then learns from shuffled batches of those steps."""

    settings_type = PPOSettings
    has_critic = True
    health_metrics = ("loss", "policy_loss", "value_loss", "entropy", "kl", "clip_fraction", "gradient_norm")
    saved = (*Learner.saved, "_rollout", "_filled", "_order", "_batches_done", "_explained_variance")
    settings: PPOSettings

    def __init__(self, universe: Universe, settings: PPOSettings, generator: torch.Generator) -> None:
        super().__init__(universe, settings, generator)
        samples = settings.horizon * settings.worlds
        self._rollout = Rollout(settings.horizon, settings.worlds, self.network.blueprint, generator.device)
        self._filled = 0
        self._order = torch.arange(samples, device=generator.device)
        self._batches_per_epoch = max(1, samples // settings.batch_size)
        self._batches_done = 0
        self._explained_variance = torch.zeros((), device=generator.device)

    @torch.no_grad()
    def act(self, observations: Tensor, allowed: Tensor) -> Tensor:
        rollout, t, normaliser = self._rollout, self._filled, self.network.normaliser
        selected = normaliser.select(observations)
        if t % _NORMALISE_EVERY == 0:
            normaliser.update(selected)
        rollout.inputs[t] = inputs = normaliser(selected)
        rollout.allowed[t] = allowed = choices.never_empty(allowed)
        log_probabilities, rollout.values[t] = self._judge(inputs, allowed)
        rollout.actions[t] = actions = choices.sample(log_probabilities, self._generator)
        rollout.log_probabilities[t] = log_probabilities.gather(1, actions[:, None]).squeeze(1)
        return actions

    @torch.no_grad()
    def observe(self, transition: Transition) -> None:
        rollout, t = self._rollout, self._filled
        rollout.rewards[t] = transition.rewards
        rollout.terminated[t] = transition.terminated
        rollout.ended[t] = transition.ended
        self._reward_scale.update(transition.rewards, transition.ended)
        self._filled += 1
        if transition.any_truncated or self.due:
            rollout.final_values[t] = self.network(self.network.prepare(transition.observations))[:, -1]
        if self.due:
            self._estimate_advantages()

    @property
    def due(self) -> bool:
        return self._filled == self.settings.horizon

    def learn(self) -> None:
        batch = self._batches_done % self._batches_per_epoch
        if batch == 0:
            torch.randperm(len(self._order), generator=self._generator, out=self._order)
        self._update(self._order[batch :: self._batches_per_epoch].contiguous())
        self._batches_done += 1
        if self._batches_done == self._batches_per_epoch * self.settings.epochs:
            self._filled = self._batches_done = 0

    def take_metrics(self) -> dict[str, float]:
        return super().take_metrics() | {"explained_variance": self._explained_variance.item()}

    def _judge(self, inputs: Tensor, allowed: Tensor, dropout: torch.Generator | None = None) -> tuple[Tensor, Tensor]:
        """Log-probabilities [B, A] and values [B]."""
        scores, values = self.network(inputs, dropout).split([allowed.shape[1], 1], dim=1)
        return choices.masked(scores, allowed).log_softmax(1), values.squeeze(1)

    def _estimate_advantages(self) -> None:
        rollout = self._rollout
        advantages = losses.generalised_advantages(
            rollout.rewards / self._reward_scale.value(),
            rollout.values,
            rollout.next_values(),
            ended=rollout.ended,
            gamma=self.settings.gamma,
            gae_lambda=self.settings.gae_lambda,
        )
        rollout.returns = rollout.values + advantages
        rollout.advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        self._explained_variance = losses.explained_variance(rollout.values, rollout.returns)

    def _update(self, samples: Tensor) -> None:
        def drawn(buffer: Tensor) -> Tensor:
            return buffer.flatten(0, 1).index_select(0, samples)

        rollout, settings = self._rollout, self.settings
        log_probabilities, values = self._judge(drawn(rollout.inputs), drawn(rollout.allowed), self._generator)
        taken = log_probabilities.gather(1, drawn(rollout.actions)[:, None]).squeeze(1)
        log_ratio = taken - drawn(rollout.log_probabilities)
        ratio = log_ratio.exp()
        policy_loss = losses.clipped_policy_loss(ratio, drawn(rollout.advantages), settings.clip_range).mean()
        value_loss = losses.value_loss(values, drawn(rollout.returns), settings.loss).mean()
        entropy = losses.entropy(log_probabilities).mean()
        loss = policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy
        self._health.add(
            gradient_norm=self._optimiser.minimise(loss),
            loss=loss,
            policy_loss=policy_loss,
            value_loss=value_loss,
            entropy=entropy,
            kl=losses.approximate_kl(log_ratio.detach()).mean(),
            clip_fraction=((ratio.detach() - 1).abs() > settings.clip_range).float().mean(),
        )
