"""DQN (Mnih et al., 2015), with Double DQN, n-step targets and action masks.

A recurrent network trains on sequences, each from the recurrent state that was stored with its first step (R2D2;
Kapturowski et al., 2019). The methods are in the order in which they run, and the loss is in `losses.py`.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from worldloom.agents.buffers.replay import PrioritisedReplayBuffer, ReplayBuffer, SequenceBatch, TransitionBatch
from worldloom.agents.cuda_graphs import graph_scalar, is_capturing
from worldloom.agents.dqn import losses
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


class _ForwardPass(NamedTuple):
    """The networks' part in an update on B sequences, of each of which the first L steps are learned from."""

    inputs: Tensor  # [L × B, I]
    features: Tensor  # [L × B, F]
    q_values: Tensor  # [L × B, A]
    next_values: Tensor  # [L, B] if recurrent, and otherwise [B]


class DQN(Learner):
    """Acts epsilon-greedily, and every `train_frequency` steps learns from a batch from the replay buffer."""

    settings_type = DQNSettings
    capturable = True
    health_metrics = ("loss", "q_value", "gradient_norm")
    saved = {
        "_replay": "replay",
        "_episodes": "episodes",
        "_steps_since_update": "steps_since_update",
    }
    settings: DQNSettings

    def __init__(self, universe: Universe, settings: DQNSettings, generator: torch.Generator) -> None:
        super().__init__(universe, settings, generator)
        self._target_network = self.add_target_network("target_network", self.network)
        buffer_type = PrioritisedReplayBuffer if settings.prioritized else ReplayBuffer
        self._replay = buffer_type(settings.capacity, settings.worlds, self.network)
        self._episodes = 0
        self._steps_since_update = 0

    def act(self, observations: Tensor, action_mask: Tensor) -> Tensor:
        self._decision = self.graphs.run(self._select_actions, observations, action_mask)
        return self._decision.actions

    @torch.inference_mode()
    def _select_actions(self, observations: Tensor, action_mask: Tensor) -> _Decision:
        normaliser, recurrent_state = (
            self.network.normaliser,
            None if self.recurrent_state is None else self.recurrent_state.clone(),
        )
        selected = normaliser.select(observations)
        explores, preferences = action_selection.epsilon_greedy_draws(
            action_mask.shape, graph_scalar(lambda: self.epsilon), self.generator
        )
        # Skip the network if every world explores. Only on the CPU can that be checked without a sync.
        if recurrent_state is not None or is_capturing() or not explores.is_cpu or not explores.all():
            q_values, next_recurrent_state = self.network(normaliser(selected), recurrent_state)
            self.set_recurrent_state(next_recurrent_state)
            preferences = torch.where(explores, preferences, q_values)
        return _Decision(
            selected,
            action_selection.masked_argmax(preferences, action_selection.allow_all_if_empty(action_mask)),
            recurrent_state,
        )

    @property
    def epsilon(self) -> float:
        settings = self.settings
        return max(settings.epsilon_min, settings.epsilon_start * settings.epsilon_decay**self._episodes)

    def observe(self, transition: Transition) -> None:
        outcome = transition.rewards, transition.terminated, transition.ended
        self.graphs.run(self._store, self._decision, *outcome, transition.observations, transition.allowed)
        self._episodes = transition.episodes
        self._steps_since_update += 1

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
        self.track_episodes(rewards, ended)

    @property
    def due(self) -> bool:
        settings = self.settings
        has_batch = len(self._replay) >= min(settings.batch_size * settings.steps_per_sample, self._replay.capacity)
        return has_batch and self._steps_since_update >= settings.train_frequency

    def learn(self) -> None:
        self.run_update(self._update, self.optimiser.updates % _NORMALISE_EVERY == 0, variant=self._replay.scan_size)
        self._steps_since_update = 0
        if self.optimiser.updates % self.settings.target_update_frequency == 0:
            self._target_network.update()

    def _update(self, update_normaliser: bool) -> None:
        replay, settings, reward_scale = self._replay, self.settings, self.reward_normaliser.scale()
        starts = replay.sample(settings.batch_size, self.generator)
        if update_normaliser:
            self.network.normaliser.update(replay.transitions.inputs[starts])
        sequences = replay.sequences(starts, settings.steps_per_sample if self.network.lstm else settings.n_step)
        forward = self._recurrent_forward if self.network.lstm else self._feedforward_forward
        inputs, features, q_values, next_values = forward(sequences)
        # A recurrent network learns at every step of a sequence; a feed-forward one only at the first.
        length = settings.steps_per_sample
        rows, valid = sequences.rows[:length].flatten(), sequences.valid[:length]
        actions = replay.transitions.actions[rows]
        outputs = losses.DQNOutputs(features, q_values, q_values.gather(1, actions[:, None]).squeeze(1))
        q_taken = outputs.q_taken.detach().view(valid.shape)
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
            td_errors = ((targets - q_taken).abs() * valid).sum(0) / valid.sum(0)
            replay.update_priorities(starts, td_errors, settings.priority_alpha)
        batch = losses.DQNBatch(inputs, actions, targets.flatten(), weights.flatten(), replay, rows)
        loss = self.add_loss_terms(losses.dqn_loss(batch, outputs, settings.loss), batch, outputs)
        mean_q = (q_taken * uniform_weights).sum() * reward_scale
        self.health.add(gradient_norm=self.gradient_step(loss), loss=loss, q_value=mean_q)

    def _feedforward_forward(self, sequences: SequenceBatch) -> _ForwardPass:
        """Run the network on the first step of each sequence, and bootstrap from its end."""
        transitions, network = self._replay.transitions, self.network
        first, last = sequences.rows[0], sequences.rows[-1]
        inputs = network.normaliser(transitions.inputs.index_select(0, first))
        features = network.unroll_features(inputs[None], None, dropout=self.generator)
        q_values = network.head(features)
        with torch.inference_mode():
            next_inputs = network.normaliser(transitions.next_inputs.index_select(0, last))
            target_q, _ = self._target_network(next_inputs)
            selector_q = network(next_inputs)[0] if self.settings.use_double_dqn else target_q
            next_action_mask = action_selection.allow_all_if_empty(transitions.next_action_mask.index_select(0, last))
            next_values = losses.greedy_values(selector_q, target_q, next_action_mask)
        return _ForwardPass(inputs, features, q_values, next_values)

    def _recurrent_forward(self, sequences: SequenceBatch) -> _ForwardPass:
        """Run the network along each sequence, and one step further, so that every step has a bootstrap value."""
        transitions, rows, batch_size = self._replay.transitions, sequences.rows, sequences.rows.shape[1]
        assert transitions.recurrent_states is not None
        inputs = self.network.normaliser(torch.cat([transitions.inputs[rows[:1]], transitions.next_inputs[rows]]))
        recurrent_state = transitions.recurrent_states[rows[0]]
        features = self.network.unroll_features(inputs, recurrent_state, dropout=self.generator)
        q_values = self.network.head(features)
        target_q = self._target_network.module.unroll(inputs, recurrent_state)[batch_size:]
        selector_q = q_values.detach()[batch_size:] if self.settings.use_double_dqn else target_q
        next_values = losses.greedy_values(
            selector_q, target_q, action_selection.allow_all_if_empty(transitions.next_action_mask[rows.flatten()])
        )
        return _ForwardPass(
            inputs[:-1].flatten(0, 1), features[:-batch_size], q_values[:-batch_size], next_values.view(rows.shape)
        )

    @property
    def priority_beta(self) -> float:
        return self.settings.priority_beta_at(self._replay.added)

    def truncate_episodes(self, observations: Tensor) -> None:
        self._replay.end_episodes()
        super().truncate_episodes(observations)

    def uncertainty(self) -> float:
        return action_selection.epsilon_greedy_entropy(self.epsilon, self.network.spec.num_actions)

    def take_metrics(self) -> dict[str, float]:
        annealed = {"priority_beta": self.priority_beta} if self.settings.prioritized else {}
        return super().take_metrics() | {"epsilon": self.epsilon} | annealed
