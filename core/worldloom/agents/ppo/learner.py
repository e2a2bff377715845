"""Proximal policy optimisation (PPO; Schulman et al., 2017), with action masks and one actor-critic network.

The methods are in the order in which they run: act, observe, estimate advantages, learn. The loss is in `losses.py`.
"""

import math
from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch import Tensor

from worldloom.agents.buffers.rollout import RolloutBatch, RolloutBuffer
from worldloom.agents.cuda_graphs import on_host
from worldloom.agents.learner import Learner, Transition
from worldloom.agents.networks.distributions import Distribution
from worldloom.agents.ppo import losses
from worldloom.agents.ppo.config import PPOSettings
from worldloom.agents.ppo.symmetry import MirrorLoss
from worldloom.agents.state import State
from worldloom.universe import Universe

_NORMALISE_EVERY = 8
"""Steps between two updates of the input normaliser. Consecutive observations are too alike to need more."""
_LR_ADAPT_FACTOR, _MIN_LR_SCALE = 1.2, 0.01
_GOLDEN_FRACTION = (math.sqrt(5) - 1) / 2
"""The golden ratio's fractional part, whose multiples modulo 1 spread evenly over any range of neighbouring worlds."""


class PPO(Learner):
    """Collects a rollout, then learns from shuffled minibatches of its steps, or of sequences if recurrent."""

    settings_type = PPOSettings
    capturable = True
    health_metrics = ("policy_loss", "value_loss", "loss", "entropy", "kl", "clip_fraction", "gradient_norm")
    saved = {
        "_rollout": "rollout",
        "_minibatch_order": "minibatch_order",
        "_minibatches_done": "minibatches_done",
        "_explained_variance": "explained_variance",
        "_normalised_entropy": "normalised_entropy",
        "_lr_scale": "lr_scale",
        "_initial_std": "initial_std",
    }
    settings: PPOSettings

    def __init__(self, universe: Universe, settings: PPOSettings, generator: torch.Generator) -> None:
        super().__init__(universe, settings, generator)
        self._rollout = RolloutBuffer(settings.rollout_length, settings.worlds, settings.steps_per_sample, self.network)
        self._minibatch_order = torch.arange(self._rollout.num_sequences, device=generator.device)
        self._minibatch = torch.empty_like(self._minibatch_order)
        self._minibatches_done = 0
        self._explained_variance = torch.zeros((), device=generator.device)
        self._normalised_entropy = torch.zeros((), device=generator.device)
        self._lr_scale = 1.0
        """The factor on the learning rate that keeps the KL divergence near `target_kl`."""
        self._std_scale: Tensor | None = None
        """Per-world multiplier on the policy's standard deviation, shape [W]; None if all are 1."""
        if self.network.gaussian_head and settings.least_spread < 1:
            exponents = torch.arange(settings.worlds, device=generator.device) * _GOLDEN_FRACTION % 1
            self._std_scale = settings.least_spread**exponents
        self._mirror_loss = MirrorLoss.from_universe(universe, self.network)
        self._reset_std()

    def act(self, observations: Tensor, action_mask: Tensor) -> Tensor:
        on_host(self._reset_std_if_changed)
        return self.graphs.run(
            self._select_actions, observations, action_mask, self._updates_normaliser, self._rollout.at_sequence_start
        )

    @torch.inference_mode()
    def _select_actions(
        self, observations: Tensor, action_mask: Tensor, update_normaliser: bool, at_sequence_start: bool
    ) -> Tensor:
        rollout, t, network = self._rollout, self._rollout.write_index(), self.network
        selected = network.normaliser.select(observations)
        if update_normaliser:
            network.normaliser.update(selected)
        rollout.inputs[t] = inputs = network.normaliser(selected)
        rollout.action_mask[t] = action_mask = network.action_head.effective_mask(action_mask)
        if at_sequence_start and self.recurrent_state is not None:
            rollout.store_recurrent_state(self.recurrent_state)
        outputs, recurrent_state = network(inputs, self.recurrent_state)
        self.set_recurrent_state(recurrent_state)
        _, rollout.values[t], distribution = self._split_outputs(outputs, action_mask, self._std_scale)
        rollout.actions[t] = actions = distribution.sample(self.generator)
        rollout.log_probs[t] = distribution.log_prob(actions)
        return network.action_head.to_world(actions)

    def _split_outputs(
        self, outputs: Tensor, action_mask: Tensor, std_scale: Tensor | None
    ) -> tuple[Tensor, Tensor, Distribution]:
        """Split the network's outputs into the logits or means [B, A], the values [B] and the action distribution."""
        logits, values = outputs.split([action_mask.shape[1], 1], dim=1)
        return logits, values.squeeze(1), self.network.action_head.distribution(logits, action_mask, std_scale)

    def observe(self, transition: Transition) -> None:
        is_last = self._rollout.is_last_step
        next_observations = transition.observations if transition.any_truncated or is_last else None
        self.graphs.run(self._store, transition.rewards, transition.terminated, transition.ended, next_observations)
        on_host(self._rollout.advance)
        if is_last:
            self.graphs.run(self._finish_rollout)

    @torch.no_grad()
    def _store(self, rewards: Tensor, terminated: Tensor, ended: Tensor, next_observations: Tensor | None) -> None:
        """Store a step's outcome. `next_observations` is given only when some world needs a bootstrap value."""
        rollout, t = self._rollout, self._rollout.write_index()
        rollout.rewards[t], rollout.terminated[t], rollout.ended[t] = rewards, terminated, ended
        if next_observations is not None:
            rollout.bootstrap_values[t] = self._value(next_observations)
        self.track_episodes(rewards, ended)

    def _value(self, observations: Tensor) -> Tensor:
        return self.network(self.network.preprocess(observations), self.recurrent_state)[0][:, -1]

    @torch.no_grad()
    def _finish_rollout(self) -> None:
        self._estimate_advantages()
        self._estimate_entropy()

    def _estimate_advantages(self) -> None:
        rollout = self._rollout
        advantages = losses.generalised_advantages(
            rollout.rewards / self.reward_normaliser.scale(),
            rollout.values,
            rollout.next_values(),
            ended=rollout.ended,
            gamma=self.settings.gamma,
            gae_lambda=self.settings.gae_lambda,
        )
        torch.add(rollout.values, advantages, out=rollout.returns)
        torch.div(advantages - advantages.mean(), advantages.std(correction=0) + 1e-8, out=rollout.advantages)
        self._explained_variance.copy_(losses.explained_variance(rollout.values, rollout.returns))

    def _estimate_entropy(self) -> None:
        """Estimate the rollout's entropy as a fraction of the maximum, for `uncertainty`."""
        entropy = -self._rollout.log_probs.mean()
        normalised = self.network.action_head.normalised_entropy(entropy, self._rollout.action_mask)
        torch.clamp(normalised, 0, 1, out=self._normalised_entropy)

    @property
    def due(self) -> bool:
        return self._rollout.is_full

    def learn(self) -> None:
        num_minibatches = max(1, len(self._minibatch_order) // self.settings.batch_size)
        minibatch = self._minibatches_done % num_minibatches
        if minibatch == 0:
            torch.randperm(len(self._minibatch_order), generator=self.generator, out=self._minibatch_order)
        sequences = self._minibatch_order[minibatch::num_minibatches]
        kl = self.run_update(self._update, self._minibatch[: len(sequences)].copy_(sequences), variant=self._objective)
        self._minibatches_done += 1
        if self._minibatches_done >= num_minibatches * self.settings.epochs:
            self._rollout.filled = self._minibatches_done = 0
            self._adapt_learning_rate(kl)

    def _update(self, sequences: Tensor) -> Tensor:
        """Make one update on a minibatch of sequences, and return its approximate KL divergence before the update."""
        rollout, network = self._rollout, self.network
        steps = rollout.step_indices(sequences)
        batch = RolloutBatch(rollout, steps.flatten())
        features = network.unroll_features(
            batch.inputs.unflatten(0, steps.shape),
            None if rollout.recurrent_states is None else rollout.recurrent_states[sequences],
            batch.ended.view(steps.shape),
            self.generator,
        )
        std_scale = None if self._std_scale is None else self._std_scale[batch.indices % self.settings.worlds]
        logits, values, distribution = self._split_outputs(network.head(features), batch.action_mask, std_scale)
        outputs = losses.PPOOutputs(features, logits, values, distribution, std_scale)
        metrics = self.loss(batch, outputs)
        metrics["loss"] = self.add_loss_terms(metrics["loss"], batch, outputs)
        self.health.add(gradient_norm=self.gradient_step(metrics["loss"]), **metrics)
        return metrics["kl"]

    def loss(self, batch: RolloutBatch, outputs: losses.PPOOutputs) -> dict[str, Tensor]:
        """Return the "loss" and the other `health_metrics` but the gradient's norm. A subclass may replace them."""
        return losses.ppo_loss(batch, outputs, self.settings, self._mirror_loss)

    def _adapt_learning_rate(self, kl: Tensor) -> None:
        """Lower or raise the learning rate to keep `kl`, the divergence at the end of a rollout, near `target_kl`."""
        if target := self.settings.target_kl:
            factor = 1 / _LR_ADAPT_FACTOR if kl > target else _LR_ADAPT_FACTOR if kl < target / 2 else 1
            self._lr_scale = min(max(self._lr_scale * factor, _MIN_LR_SCALE), 1.0)
        self.optimiser.kl_lr_scale = self._lr_scale if target else 1.0

    def run_step(self, step: Callable[..., None], *arguments: Any, variant: Hashable) -> None:
        branches = self._updates_normaliser, self._rollout.at_sequence_start, self._rollout.is_last_step
        self.graphs.run(step, *arguments, variant=(variant, branches))

    @torch.no_grad()
    def truncate_episodes(self, observations: Tensor) -> None:
        if self._rollout.filled and not self.due:
            rollout, t = self._rollout, self._rollout.filled - 1
            rollout.bootstrap_values[t] = torch.where(
                rollout.ended[t], rollout.bootstrap_values[t], self._value(observations)
            )
            rollout.ended[t] = True
        super().truncate_episodes(observations)

    @property
    def is_between_rollouts(self) -> bool:
        return self._rollout.filled == 0

    def uncertainty(self) -> float | None:
        return self._normalised_entropy.item() if self.optimiser.updates else None

    def take_metrics(self) -> dict[str, float]:
        return super().take_metrics() | {"explained_variance": self._explained_variance.item()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.optimiser.kl_lr_scale = self._lr_scale

    @property
    def _objective(self) -> str:
        """The name of the loss that `loss` now computes. Each has a CUDA graph of its own."""
        return "reinforcing"

    @property
    def _updates_normaliser(self) -> bool:
        return self._rollout.filled % _NORMALISE_EVERY == 0

    def _reset_std_if_changed(self) -> None:
        if self._rollout.filled == 0 and self._initial_std != self.settings.initial_spread:
            self._reset_std()

    def _reset_std(self) -> None:
        self._initial_std = self.settings.initial_spread
        if self.network.gaussian_head:
            self.network.gaussian_head.log_std.detach().fill_(math.log(self._initial_std))
