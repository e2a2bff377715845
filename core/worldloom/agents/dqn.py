"""DQN (Mnih et al., 2015), with Double DQN, n-step targets and action masks.

A recurrent network trains on sequences, each from the recurrent state that was stored with its first step (R2D2;
Kapturowski et al., 2019).
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from worldloom.agents import choices, losses
from worldloom.agents.graphs import is_capturing, scalar
from worldloom.agents.learner import Learner, Transition
from worldloom.agents.replay import PrioritisedReplay, Replay, Steps, Window
from worldloom.agents.settings import ReplaySettings, feedforward
from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Architecture, Dueling, Loss, Optimizer, QLearning

_NORMALISE_EVERY = 8
"""Updates between two updates of the input normaliser. One replay batch is varied enough to stand for several."""
_FEW_WORLDS = 128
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
        return self._overlaid(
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
        pace = universe.training.training
        settings = self._overlaid(epsilon_decay=self.epsilon_decay ** min(1, _FEW_WORLDS / self.worlds))._overlaid(
            **dict(universe.brain.q_learning or QLearning()),
            train_frequency=pace.train_frequency,
            epsilon_start=pace.epsilon_start,
            epsilon_decay=pace.epsilon_decay,
            epsilon_min=pace.epsilon_min,
        )
        return settings._overlaid(epsilon_min=min(settings.epsilon_min, settings.epsilon_start))._with_replay(universe)


class _Decision(NamedTuple):
    """What `act` saw and chose, kept until `observe` stores the transition."""

    inputs: Tensor
    actions: Tensor
    memory: Tensor | None
    """The recurrent state from before the step."""


class DQN(Learner):
    """Acts epsilon-greedily, and every `train_frequency` steps learns from a batch from the replay buffer."""

    settings_type = DQNSettings
    capturable = True
    health_metrics = ("loss", "q_value", "gradient_norm")
    saved = {
        "_target": "target_network",
        "_replay": "replay",
        "_episodes": "episodes",
        "_steps_since_update": "steps_since_update",
    }
    settings: DQNSettings

    def __init__(self, universe: Universe, settings: DQNSettings, generator: torch.Generator) -> None:
        super().__init__(universe, settings, generator)
        self._target = self.network.frozen_copy().to(generator.device)
        replay = PrioritisedReplay if settings.prioritized else Replay
        self._replay = replay(settings.capacity, settings.worlds, self.network)
        self._episodes = 0
        self._steps_since_update = 0

    @property
    def epsilon(self) -> float:
        settings = self.settings
        return max(settings.epsilon_min, settings.epsilon_start * settings.epsilon_decay**self._episodes)

    @property
    def priority_beta(self) -> float:
        return self.settings.beta_after(self._replay.added)

    def act(self, observations: Tensor, allowed: Tensor) -> Tensor:
        self._decision = self._graphs.run(self._choose, observations, allowed)
        return self._decision.actions

    def observe(self, transition: Transition) -> None:
        outcome = transition.rewards, transition.terminated, transition.ended
        self._graphs.run(self._store, self._decision, *outcome, transition.observations, transition.allowed)
        self._episodes = transition.episodes
        self._steps_since_update += 1

    def interrupt(self, observations: Tensor) -> None:
        self._replay.end_episodes()
        super().interrupt(observations)

    @property
    def due(self) -> bool:
        settings = self.settings
        stocked = len(self._replay) >= min(settings.batch_size * settings.unrolled, self._replay.capacity)
        return stocked and self._steps_since_update >= settings.train_frequency

    def learn(self) -> None:
        self._run_update(self._update, self._optimiser.updates % _NORMALISE_EVERY == 0, variant=self._replay.reach)
        self._steps_since_update = 0
        if self._optimiser.updates % self.settings.target_update_frequency == 0:
            self._target.load_state_dict(self.network.state_dict())

    def start_from(self, weights: dict[str, Tensor]) -> None:
        super().start_from(weights)
        self._target.load_state_dict(weights)

    def uncertainty(self) -> float:
        return choices.epsilon_greedy_uncertainty(self.epsilon, self.network.blueprint.actions)

    def take_metrics(self) -> dict[str, float]:
        annealed = {"priority_beta": self.priority_beta} if self.settings.prioritized else {}
        return super().take_metrics() | {"epsilon": self.epsilon} | annealed

    @torch.inference_mode()
    def _choose(self, observations: Tensor, allowed: Tensor) -> _Decision:
        normaliser, memory = self.network.normaliser, None if self._memory is None else self._memory.clone()
        selected = normaliser.select(observations)
        explores, scores = choices.whims(allowed.shape, scalar(lambda: self.epsilon), self._generator)
        # Skip the network if every world explores. Only on the CPU can that be checked without a sync.
        if memory is not None or is_capturing() or not explores.is_cpu or not explores.all():
            q, next_memory = self.network(normaliser(selected), memory)
            self._remember(next_memory)
            scores = torch.where(explores, scores, q)
        return _Decision(selected, choices.best(scores, choices.never_empty(allowed)), memory)

    def _store(
        self, decision: _Decision, rewards: Tensor, terminated: Tensor, ended: Tensor, reached: Tensor, allowed: Tensor
    ) -> None:
        steps = Steps(
            inputs=decision.inputs,
            actions=decision.actions,
            rewards=rewards,
            terminated=terminated,
            ended=ended,
            next_inputs=self.network.normaliser.select(reached),
            next_allowed=allowed,
            memories=decision.memory,
        )
        self._replay.add(steps)
        self._follow_episodes(rewards, ended)

    def _update(self, normalises: bool) -> None:
        replay, settings, scale = self._replay, self.settings, self._reward_scale.value()
        starts = replay.draw(settings.batch_size, self._generator)
        if normalises:
            self.network.normaliser.update(replay.steps.inputs[starts])
        window = replay.window(starts, settings.unrolled if self.network.lstm else settings.n_step)
        q, next_values = self._value_sequences(window) if self.network.lstm else self._value_ends(window)
        # A recurrent network learns at every step of a sequence; a feed-forward one only at the first.
        length = settings.unrolled
        rows, real = window.rows[:length], window.real[:length]
        taken = q.gather(1, replay.steps.actions[rows].view(-1, 1)).view(rows.shape)
        targets = losses.n_step_targets(
            replay.steps.rewards[window.rows] / scale,
            ~replay.steps.terminated[window.rows] * settings.gamma,
            next_values,
            last=window.last,
            n=settings.n_step,
        )[:length]
        weights = shares = real / real.sum()
        if isinstance(replay, PrioritisedReplay):
            weights = shares * replay.corrections(starts, scalar(lambda: self.priority_beta))
            errors = ((targets - taken.detach()).abs() * real).sum(0) / real.sum(0)
            replay.prioritise(starts, errors, settings.priority_alpha)
        loss = (losses.value_loss(taken, targets, settings.loss) * weights).sum()
        q_value = (taken.detach() * shares).sum() * scale
        self._health.add(gradient_norm=self._minimise(loss), loss=loss, q_value=q_value)

    def _value_ends(self, window: Window) -> tuple[Tensor, Tensor]:
        """Return the Q-values [B, A] at the start of each sequence, and the bootstrap value [B] at its end."""
        steps, network, first, last = self._replay.steps, self.network, window.rows[0], window.rows[-1]
        q, _ = network(network.normaliser(steps.inputs.index_select(0, first)), dropout=self._generator)
        with torch.inference_mode():
            next_inputs = network.normaliser(steps.next_inputs.index_select(0, last))
            valuing, _ = self._target(next_inputs)
            choosing = network(next_inputs)[0] if self.settings.use_double_dqn else valuing
            allowed = choices.never_empty(steps.next_allowed.index_select(0, last))
            return q, losses.state_values(choosing, valuing, allowed)

    def _value_sequences(self, window: Window) -> tuple[Tensor, Tensor]:
        """Return the Q-values [L × B, A] at each step, and the bootstrap value [L, B] of each next state."""
        steps, rows, count = self._replay.steps, window.rows, window.rows.shape[1]
        assert steps.memories is not None
        inputs = self.network.normaliser(torch.cat([steps.inputs[rows[:1]], steps.next_inputs[rows]]))
        memory = steps.memories[rows[0]]
        q = self.network.unroll(inputs, memory, dropout=self._generator)
        valuing = self._target.unroll(inputs, memory)[count:]
        choosing = q.detach()[count:] if self.settings.use_double_dqn else valuing
        next_values = losses.state_values(choosing, valuing, choices.never_empty(steps.next_allowed[rows.flatten()]))
        return q[:-count], next_values.view(rows.shape)
