"""Proximal policy optimisation (PPO; Schulman et al., 2017), with action masks and one actor-critic network."""

import math
from collections.abc import Callable, Hashable
from typing import Any, Self

import torch
from torch import Tensor

from worldloom.agents import choices, losses
from worldloom.agents.distributions import Categorical, Gaussian
from worldloom.agents.graphs import on_host
from worldloom.agents.learner import Learner, Transition
from worldloom.agents.mirror import Mirror
from worldloom.agents.rollout import Rollout
from worldloom.agents.settings import LearnerSettings, feedforward, separate
from worldloom.agents.state import State
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Architecture, Loss, Optimizer

_NORMALISE_EVERY = 8
"""Steps between two updates of the input normaliser. Consecutive observations are too alike to need more."""
_PACE_STEP, _SLOWEST_PACE = 1.2, 0.01
_GOLDEN = (math.sqrt(5) - 1) / 2
"""The golden ratio's fractional part, whose multiples modulo 1 spread evenly over any range of neighbouring worlds."""
_LONG_LIFE = 1000
"""Continuous control with episodes this long is taken for locomotion, in which a fall has its cause far back."""

_FOR_GPUS = {
    "most_worlds": 16_384,
    "batch_size": 512,
    "network": feedforward(128, 128, activation="swish"),
    "value_weight": 2.0,
    "entropy_weight": 0.015,
}
"""A wider network and more updates cost a GPU little, and many worlds explore enough with less entropy."""
_FOR_LOCOMOTION = {
    "worlds": 16,
    "network": separate(64, 64, activation="tanh"),
    "optimizer": Optimizer(learning_rate=1e-3),
    "horizon": 128,
    "epochs": 8,
    "gamma": 0.99,
    "gae_lambda": 0.97,
    "entropy_weight": 0.005,
    "target_kl": 0.03,
    "initial_spread": 0.5,
}
_FOR_RAGDOLLS = {
    "worlds": 128,
    "network": separate(128, 128, activation="swish"),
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


class PPOSettings(LearnerSettings):
    """PPO's hyperparameters, with their defaults. The keys under `ppo` in brain.yaml have the same names."""

    has_critic = True
    fixed = (*LearnerSettings.fixed, "horizon", "evaluates", "least_spread")

    worlds: int = 256
    batch_size: int = 1024
    network: Architecture = feedforward(64, 64)
    optimizer: Optimizer = Optimizer(learning_rate=3e-3)
    loss: Loss = Loss(type="mse")
    max_grad_norm: float = 0.5
    gamma: float = 0.997
    gae_lambda: float = 0.95
    horizon: int = 64
    epochs: int = 1
    clip_range: float = 0.2
    entropy_weight: float = 0.025
    value_weight: float = 0.5
    target_kl: float = 0.0
    initial_spread: float = 1.0
    least_spread: float = 1.0
    mirror_weight: float = 0.0

    @property
    def round_length(self) -> int:
        """The steps per world in one rollout: the horizon, rounded up to whole sequences."""
        return math.ceil(self.horizon / self.unrolled) * self.unrolled

    def tuned_for(self, universe: Universe, *, on_gpu: bool) -> Self:
        if universe.kind == "ragdoll":
            return self._overlaid(**_FOR_RAGDOLLS)
        if universe.kind != "gym":
            return self._overlaid(**_FOR_GPUS) if on_gpu else self
        settings = self._overlaid(worlds=32, batch_size=256, epochs=4, entropy_weight=0.0)
        if universe.action_bounds is not None and universe.lifespan >= _LONG_LIFE:
            return settings._overlaid(**_FOR_LOCOMOTION)
        if universe.action_bounds is not None:
            return settings._overlaid(horizon=32, gamma=0.95)
        network = feedforward(64, 64, activation="tanh")
        return settings._overlaid(horizon=16, gamma=0.99, gae_lambda=0.8, network=network)

    def _with_own_section(self, universe: Universe) -> Self:
        # With few worlds each must go further, or a rollout would not fill a single batch.
        filling = math.ceil(self.batch_size / self.worlds) * self.unrolled
        return self._overlaid(horizon=max(self.horizon, filling))._overlaid(**dict(universe.brain.ppo))

    def _observations_kept(self) -> int:
        return self.worlds * self.round_length

    def _halved(self) -> Self:
        return self._overlaid(worlds=max(1, self.worlds // 2), batch_size=max(16, self.batch_size // 2))


class PPO(Learner):
    """Collects a rollout, then learns from shuffled minibatches of its steps, or of sequences if recurrent."""

    settings_type = PPOSettings
    capturable = True
    health_metrics = ("policy_loss", "value_loss", "loss", "entropy", "kl", "clip_fraction", "gradient_norm")
    saved = {
        "_rollout": "rollout",
        "_order": "minibatch_order",
        "_batches_done": "minibatches_done",
        "_explained_variance": "explained_variance",
        "_uncertainty": "normalised_entropy",
        "_pace_kept": "lr_scale",
        "_spread_given": "initial_std",
    }
    settings: PPOSettings

    def __init__(self, universe: Universe, settings: PPOSettings, generator: torch.Generator) -> None:
        super().__init__(universe, settings, generator)
        self._rollout = Rollout(settings.round_length, settings.worlds, settings.unrolled, self.network)
        self._order = torch.arange(self._rollout.sequences, device=generator.device)
        self._batch = torch.empty_like(self._order)
        self._batches_done = 0
        self._explained_variance = torch.zeros((), device=generator.device)
        self._uncertainty = torch.zeros((), device=generator.device)
        self._pace_kept = 1.0
        """The factor on the learning rate that keeps the KL divergence near `target_kl`."""
        self._boldness: Tensor | None = None
        """Per-world multiplier on the policy's standard deviation, shape [W]; None if all are 1."""
        if self.network.gaussian_head and settings.least_spread < 1:
            shares = torch.arange(settings.worlds, device=generator.device) * _GOLDEN % 1
            self._boldness = settings.least_spread**shares
        self._mirror = Mirror.of(universe, self.network)
        self._spread_anew()

    def restore(self, state: State) -> None:
        super().restore(state)
        self._optimiser.restraint = self._pace_kept

    def act(self, observations: Tensor, allowed: Tensor) -> Tensor:
        on_host(self._follow_initial_spread)
        return self._graphs.run(self._choose, observations, allowed, self._normalises, self._rollout.begins_sequences)

    def observe(self, transition: Transition) -> None:
        is_last = self._rollout.lacks_one
        reached = transition.observations if transition.any_truncated or is_last else None
        self._graphs.run(self._store, transition.rewards, transition.terminated, transition.ended, reached)
        on_host(self._rollout.count_step)
        if is_last:
            self._graphs.run(self._end_round)

    def run_step(self, step: Callable[..., None], *arguments: Any, variant: Hashable) -> None:
        branches = self._normalises, self._rollout.begins_sequences, self._rollout.lacks_one
        self._graphs.run(step, *arguments, variant=(variant, branches))

    @torch.no_grad()
    def interrupt(self, observations: Tensor) -> None:
        if self._rollout.filled and not self.due:
            rollout, t = self._rollout, self._rollout.filled - 1
            rollout.final_values[t] = torch.where(rollout.ended[t], rollout.final_values[t], self._value(observations))
            rollout.ended[t] = True
        super().interrupt(observations)

    @property
    def due(self) -> bool:
        return self._rollout.is_full

    @property
    def is_between_rounds(self) -> bool:
        return self._rollout.filled == 0

    def learn(self) -> None:
        batches = max(1, len(self._order) // self.settings.batch_size)
        batch = self._batches_done % batches
        if batch == 0:
            torch.randperm(len(self._order), generator=self._generator, out=self._order)
        sequences = self._order[batch::batches]
        kl = self._run_update(self._update, self._batch[: len(sequences)].copy_(sequences), variant=self._objective)
        self._batches_done += 1
        if self._batches_done >= batches * self.settings.epochs:
            self._rollout.filled = self._batches_done = 0
            self._keep_pace(kl)

    def uncertainty(self) -> float | None:
        return self._uncertainty.item() if self._optimiser.updates else None

    def take_metrics(self) -> dict[str, float]:
        return super().take_metrics() | {"explained_variance": self._explained_variance.item()}

    @property
    def _normalises(self) -> bool:
        return self._rollout.filled % _NORMALISE_EVERY == 0

    @torch.inference_mode()
    def _choose(self, observations: Tensor, allowed: Tensor, normalises: bool, begins_sequences: bool) -> Tensor:
        rollout, t, network = self._rollout, self._rollout.row(), self.network
        selected = network.normaliser.select(observations)
        if normalises:
            network.normaliser.update(selected)
        rollout.inputs[t] = inputs = network.normaliser(selected)
        rollout.allowed[t] = allowed = choices.never_empty(allowed)
        if begins_sequences and self._memory is not None:
            rollout.remember(self._memory)
        outputs, memory = network(inputs, self._memory)
        self._remember(memory)
        distribution, rollout.values[t] = self._judge(outputs, allowed, self._boldness)
        rollout.actions[t] = actions = distribution.sample(self._generator)
        rollout.log_probabilities[t] = distribution.log_probability(actions)
        return network.gaussian_head(actions) if network.gaussian_head else actions

    @torch.no_grad()
    def _store(self, rewards: Tensor, terminated: Tensor, ended: Tensor, reached: Tensor | None) -> None:
        """Store a step's outcome. `next_observations` is given only when some world needs a bootstrap value."""
        rollout, t = self._rollout, self._rollout.row()
        rollout.rewards[t], rollout.terminated[t], rollout.ended[t] = rewards, terminated, ended
        if reached is not None:
            rollout.final_values[t] = self._value(reached)
        self._follow_episodes(rewards, ended)

    @torch.no_grad()
    def _end_round(self) -> None:
        self._estimate_advantages()
        self._estimate_uncertainty()

    def _judge(
        self, outputs: Tensor, allowed: Tensor, boldness: Tensor | None
    ) -> tuple[Categorical | Gaussian, Tensor]:
        """Split the network's outputs into the action distribution and the values [B]."""
        scores, values = outputs.split([allowed.shape[1], 1], dim=1)
        if not (box := self.network.gaussian_head):
            return Categorical(scores, allowed), values.squeeze(1)
        log_spread = box.log_std if boldness is None else box.log_std + boldness.log()[:, None]
        return Gaussian(scores, log_spread), values.squeeze(1)

    def _value(self, observations: Tensor) -> Tensor:
        return self.network(self.network.prepare(observations), self._memory)[0][:, -1]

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
        torch.add(rollout.values, advantages, out=rollout.returns)
        torch.div(advantages - advantages.mean(), advantages.std(correction=0) + 1e-8, out=rollout.advantages)
        self._explained_variance.copy_(losses.explained_variance(rollout.values, rollout.returns))

    def _estimate_uncertainty(self) -> None:
        """Estimate the rollout's entropy as a fraction of the maximum, for `uncertainty`."""
        entropy = -self._rollout.log_probabilities.mean()
        if self.network.gaussian_head:
            # The width of a uniform distribution of equal entropy, as a fraction of the range from -1 to 1.
            share = (entropy / self.network.blueprint.actions).exp() / 2
        else:
            share = entropy / self._rollout.allowed.sum(2).log().mean().clamp(min=1e-8)
        torch.clamp(share, 0, 1, out=self._uncertainty)

    def _follow_initial_spread(self) -> None:
        if self._rollout.filled == 0 and self._spread_given != self.settings.initial_spread:
            self._spread_anew()

    def _spread_anew(self) -> None:
        self._spread_given = self.settings.initial_spread
        if self.network.gaussian_head:
            self.network.gaussian_head.log_std.detach().fill_(math.log(self._spread_given))

    def _keep_pace(self, kl: Tensor) -> None:
        """Lower or raise the learning rate to keep `kl`, the divergence at the end of a rollout, near `target_kl`."""
        if target := self.settings.target_kl:
            change = 1 / _PACE_STEP if kl > target else _PACE_STEP if kl < target / 2 else 1
            self._pace_kept = min(max(self._pace_kept * change, _SLOWEST_PACE), 1.0)
        self._optimiser.restraint = self._pace_kept if target else 1.0

    @property
    def _objective(self) -> str:
        """The name of the loss that `_actor_loss` now computes. Each has a CUDA graph of its own."""
        return "reinforcing"

    def _actor_loss(self, reinforcing: Tensor, outputs: Tensor, allowed: Tensor, steps: Tensor) -> Tensor:
        """Return the actor's loss, for a subclass to extend. `steps` index the minibatch in the flat rollout."""
        return reinforcing

    def _update(self, sequences: Tensor) -> Tensor:
        """Make one update on a minibatch of sequences, and return its approximate KL divergence before the update."""

        def drawn(buffer: Tensor) -> Tensor:
            return buffer.flatten(0, 1).index_select(0, steps.flatten())

        rollout, settings = self._rollout, self.settings
        steps = rollout.steps_of(sequences)
        outputs = self.network.unroll(
            (inputs := drawn(rollout.inputs)).unflatten(0, steps.shape),
            None if rollout.memories is None else rollout.memories[sequences],
            drawn(rollout.ended).view(steps.shape),
            self._generator,
        )
        boldness = None if self._boldness is None else self._boldness[steps.flatten() % settings.worlds]
        distribution, values = self._judge(outputs, allowed := drawn(rollout.allowed), boldness)
        log_ratio = distribution.log_probability(drawn(rollout.actions)) - drawn(rollout.log_probabilities)
        ratio = log_ratio.exp()
        advantages, divergences = drawn(rollout.advantages), losses.approximate_kl(log_ratio.detach())
        if boldness is not None:  # The same change of the mean counts for as much in every world.
            advantages, divergences = advantages * boldness, divergences * boldness.square()
        policy_loss = losses.clipped_policy_loss(ratio, advantages, settings.clip_range).mean()
        value_loss = losses.value_loss(values, drawn(rollout.returns), settings.loss).mean()
        entropy = distribution.mean_entropy()
        actor_loss = self._actor_loss(
            policy_loss - settings.entropy_weight * entropy, outputs, allowed, steps.flatten()
        )
        loss = actor_loss + settings.value_weight * value_loss
        if self._mirror and settings.mirror_weight:
            loss = loss + settings.mirror_weight * self._mirror.loss(inputs, outputs)
        kl = divergences.mean()
        self._health.add(
            gradient_norm=self._minimise(loss),
            loss=loss,
            policy_loss=policy_loss,
            value_loss=value_loss,
            entropy=entropy,
            kl=kl,
            clip_fraction=((ratio.detach() - 1).abs() > settings.clip_range).float().mean(),
        )
        return kl
