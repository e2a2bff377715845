"""DQN (Mnih et al., 2015), with Double DQN, n-step targets and action masks.

A recurrent network trains on sequences, each from the recurrent state that was stored with its first step (R2D2;
Kapturowski et al., 2019).
"""

from typing import NamedTuple

import torch
from torch import Tensor

from worldloom.agents import losses
from worldloom.agents.buffers.replay import PrioritisedReplayBuffer, ReplayBuffer, SequenceBatch, TransitionBatch
from worldloom.agents.cuda_graphs import graph_scalar, is_capturing
from worldloom.agents.dqn.config import DQNSettings
from worldloom.agents.learner import Learner, Transition
from worldloom.agents.networks import action_selection
from worldloom.universe import Universe

_NORMALISE_EVERY = 8
"""Updates between two updates of the input normaliser. One replay batch is varied enough to stand for several."""


class _Decision(NamedTuple):
    """What `act` saw and chose, kept until `observe` stores the transition."""

    inputs: Tensor
    actions: Tensor
    recurrent_state: Tensor | None
    """The recurrent state from before the step."""


class DQN(Learner):
    """Acts epsilon-greedily, and every `train_frequency` steps learns from a batch from the replay buffer."""

    settings_type = DQNSettings
    capturable = True
    health_metrics = ("loss", "q_value", "gradient_norm")
    saved = {
        "_target_network": "target_network",
        "_replay": "replay",
        "_episodes": "episodes",
        "_steps_since_update": "steps_since_update",
    }
    settings: DQNSettings

    def __init__(self, universe: Universe, settings: DQNSettings, generator: torch.Generator) -> None:
        super().__init__(universe, settings, generator)
        self._target_network = self.network.frozen_copy().to(generator.device)
        buffer_type = PrioritisedReplayBuffer if settings.prioritized else ReplayBuffer
        self._replay = buffer_type(settings.capacity, settings.worlds, self.network)
        self._episodes = 0
        self._steps_since_update = 0

    @property
    def epsilon(self) -> float:
        settings = self.settings
        return max(settings.epsilon_min, settings.epsilon_start * settings.epsilon_decay**self._episodes)

    @property
    def priority_beta(self) -> float:
        return self.settings.priority_beta_at(self._replay.added)

    def act(self, observations: Tensor, action_mask: Tensor) -> Tensor:
        self._decision = self._graphs.run(self._select_actions, observations, action_mask)
        return self._decision.actions

    def observe(self, transition: Transition) -> None:
        outcome = transition.rewards, transition.terminated, transition.ended
        self._graphs.run(self._store, self._decision, *outcome, transition.observations, transition.allowed)
        self._episodes = transition.episodes
        self._steps_since_update += 1

    def truncate_episodes(self, observations: Tensor) -> None:
        self._replay.end_episodes()
        super().truncate_episodes(observations)

    @property
    def due(self) -> bool:
        settings = self.settings
        has_batch = len(self._replay) >= min(settings.batch_size * settings.steps_per_sample, self._replay.capacity)
        return has_batch and self._steps_since_update >= settings.train_frequency

    def learn(self) -> None:
        self._run_update(self._update, self._optimiser.updates % _NORMALISE_EVERY == 0, variant=self._replay.scan_size)
        self._steps_since_update = 0
        if self._optimiser.updates % self.settings.target_update_frequency == 0:
            self._target_network.load_state_dict(self.network.state_dict())

    def load_weights(self, weights: dict[str, Tensor]) -> None:
        super().load_weights(weights)
        self._target_network.load_state_dict(weights)

    def uncertainty(self) -> float:
        return action_selection.epsilon_greedy_entropy(self.epsilon, self.network.spec.num_actions)

    def take_metrics(self) -> dict[str, float]:
        annealed = {"priority_beta": self.priority_beta} if self.settings.prioritized else {}
        return super().take_metrics() | {"epsilon": self.epsilon} | annealed

    @torch.inference_mode()
    def _select_actions(self, observations: Tensor, action_mask: Tensor) -> _Decision:
        normaliser, recurrent_state = (
            self.network.normaliser,
            None if self._recurrent_state is None else self._recurrent_state.clone(),
        )
        selected = normaliser.select(observations)
        explores, preferences = action_selection.epsilon_greedy_draws(
            action_mask.shape, graph_scalar(lambda: self.epsilon), self._generator
        )
        # Skip the network if every world explores. Only on the CPU can that be checked without a sync.
        if recurrent_state is not None or is_capturing() or not explores.is_cpu or not explores.all():
            q_values, next_recurrent_state = self.network(normaliser(selected), recurrent_state)
            self._set_recurrent_state(next_recurrent_state)
            preferences = torch.where(explores, preferences, q_values)
        return _Decision(
            selected,
            action_selection.masked_argmax(preferences, action_selection.allow_all_if_empty(action_mask)),
            recurrent_state,
        )

    def _store(
        self,
        decision: _Decision,
        rewards: Tensor,
        terminated: Tensor,
        ended: Tensor,
        next_observations: Tensor,
        next_action_mask: Tensor,
    ) -> None:
        transitions = TransitionBatch(
            inputs=decision.inputs,
            actions=decision.actions,
            rewards=rewards,
            terminated=terminated,
            ended=ended,
            next_inputs=self.network.normaliser.select(next_observations),
            next_action_mask=next_action_mask,
            recurrent_states=decision.recurrent_state,
        )
        self._replay.add(transitions)
        self._track_episodes(rewards, ended)

    def _update(self, update_normaliser: bool) -> None:
        replay, settings, reward_scale = self._replay, self.settings, self._reward_scale.value()
        starts = replay.sample(settings.batch_size, self._generator)
        if update_normaliser:
            self.network.normaliser.update(replay.transitions.inputs[starts])
        sequences = replay.sequences(starts, settings.steps_per_sample if self.network.lstm else settings.n_step)
        q_values, next_values = (
            self._recurrent_values(sequences) if self.network.lstm else self._feedforward_values(sequences)
        )
        # A recurrent network learns at every step of a sequence; a feed-forward one only at the first.
        length = settings.steps_per_sample
        rows, valid = sequences.rows[:length], sequences.valid[:length]
        q_taken = q_values.gather(1, replay.transitions.actions[rows].view(-1, 1)).view(rows.shape)
        targets = losses.n_step_targets(
            replay.transitions.rewards[sequences.rows] / reward_scale,
            ~replay.transitions.terminated[sequences.rows] * settings.gamma,
            next_values,
            last=sequences.last,
            n=settings.n_step,
        )[:length]
        weights = uniform_weights = valid / valid.sum()
        if isinstance(replay, PrioritisedReplayBuffer):
            weights = uniform_weights * replay.importance_weights(starts, graph_scalar(lambda: self.priority_beta))
            td_errors = ((targets - q_taken.detach()).abs() * valid).sum(0) / valid.sum(0)
            replay.update_priorities(starts, td_errors, settings.priority_alpha)
        loss = (losses.value_loss(q_taken, targets, settings.loss) * weights).sum()
        mean_q = (q_taken.detach() * uniform_weights).sum() * reward_scale
        self._metrics.add(gradient_norm=self._gradient_step(loss), loss=loss, q_value=mean_q)

    def _feedforward_values(self, sequences: SequenceBatch) -> tuple[Tensor, Tensor]:
        """Return the Q-values [B, A] at the start of each sequence, and the bootstrap value [B] at its end."""
        transitions, network, first, last = (
            self._replay.transitions,
            self.network,
            sequences.rows[0],
            sequences.rows[-1],
        )
        q_values, _ = network(network.normaliser(transitions.inputs.index_select(0, first)), dropout=self._generator)
        with torch.inference_mode():
            next_inputs = network.normaliser(transitions.next_inputs.index_select(0, last))
            target_q, _ = self._target_network(next_inputs)
            selector_q = network(next_inputs)[0] if self.settings.use_double_dqn else target_q
            next_action_mask = action_selection.allow_all_if_empty(transitions.next_action_mask.index_select(0, last))
            return q_values, losses.greedy_values(selector_q, target_q, next_action_mask)

    def _recurrent_values(self, sequences: SequenceBatch) -> tuple[Tensor, Tensor]:
        """Return the Q-values [L × B, A] at each step, and the bootstrap value [L, B] of each next state."""
        transitions, rows, batch_size = self._replay.transitions, sequences.rows, sequences.rows.shape[1]
        assert transitions.recurrent_states is not None
        inputs = self.network.normaliser(torch.cat([transitions.inputs[rows[:1]], transitions.next_inputs[rows]]))
        recurrent_state = transitions.recurrent_states[rows[0]]
        q_values = self.network.unroll(inputs, recurrent_state, dropout=self._generator)
        target_q = self._target_network.unroll(inputs, recurrent_state)[batch_size:]
        selector_q = q_values.detach()[batch_size:] if self.settings.use_double_dqn else target_q
        next_values = losses.greedy_values(
            selector_q, target_q, action_selection.allow_all_if_empty(transitions.next_action_mask[rows.flatten()])
        )
        return q_values[:-batch_size], next_values.view(rows.shape)
