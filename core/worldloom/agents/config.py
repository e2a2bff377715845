"""The hyperparameters that all learners share, and how a pack's values override a learner's tuned defaults."""

from abc import abstractmethod
from functools import cache
from typing import Annotated, Any, ClassVar, Self, get_args

import torch
from pydantic import BaseModel, ConfigDict, PositiveInt, TypeAdapter, ValidationError

from worldloom.agents.networks.network import Network
from worldloom.agents.networks.spec import NetworkSpec, SearchSpec
from worldloom.agents.policy import Policy
from worldloom.errors import WorldloomError
from worldloom.universe import Universe, limits
from worldloom.universe.schema.base import Count, Index
from worldloom.universe.schema.brain import (
    Activation,
    Architecture,
    BrainFile,
    Dueling,
    Encoder,
    Feedforward,
    Loss,
    Lstm,
    Optimizer,
    Ppo,
    QLearning,
    Recurrent,
    Replay,
    Stream,
    VisionEncoder,
)
from worldloom.universe.schema.search import Search
from worldloom.universe.schema.training import Training

_DEFAULT_BUFFER_BUDGET = 256 * 2**20
"""Default sizes shrink until the buffers need no more than this, so that a huge observation trains without tuning."""
_GPU_MEMORY_BUDGET = 2 * 2**30
"""The number of worlds grows only while training needs no more memory than this."""
_ANNEALING_EPISODES = 10_000
"""The episodes over which `priority_beta` is annealed, if the pack gives no `max_episodes`."""

_SMALL_RECURRENT = Architecture(
    type="recurrent",
    recurrent=Recurrent(
        vision_encoder=VisionEncoder(channels=[8], kernel_sizes=[3], strides=[1], padding=[1], output_size=64),
        lstm=Lstm(hidden_size=64),
        q_head=Encoder(hidden_sizes=[64]),
    ),
)


def feedforward(*widths: int, activation: Activation = "relu", layer_norm: bool = False) -> Architecture:
    """Return the architecture of an MLP with these hidden layers."""
    layers = Feedforward(hidden_layers=list(widths), activation=activation, layer_norm=layer_norm)
    return Architecture(feedforward=layers)


def separate_actor_critic(*widths: int, activation: Activation) -> Architecture:
    """Return an architecture with one MLP for the policy, and another for the value."""
    stream = Stream(hidden_layers=list(widths), activation=activation)
    return Architecture(type="dueling", dueling=Dueling(shared_layers=[], value_stream=stream, advantage_stream=stream))


@cache
def _validators(name: str) -> list[TypeAdapter[Any]]:
    """Return a validator of a setting for each section of a pack that has it."""
    if name in ("worlds", "most_worlds", "annealing_steps"):
        return [TypeAdapter({"worlds": Count, "most_worlds": Index, "annealing_steps": PositiveInt}[name])]
    sections = (Ppo, QLearning, Search, Replay, Training, BrainFile)
    fields = [section.model_fields[name] for section in sections if name in section.model_fields]
    return [TypeAdapter(Annotated[field.annotation, field]) for field in fields]  # type: ignore[arg-type]


def _validation_message(validator: TypeAdapter[Any], value: float) -> str | None:
    try:
        validator.validate_python(value)
    except ValidationError as error:
        return error.errors()[0]["msg"].replace("Input", "it")
    return None


class LearnerSettings(BaseModel):
    """A learner's hyperparameters. Each learner's subclass gives every field its tuned default."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    has_critic: ClassVar[bool]
    network_types: ClassVar[tuple[str, ...]] = get_args(Architecture.model_fields["type"].annotation)
    """The types of architecture that the learner can train."""
    fixed_fields: ClassVar[tuple[str, ...]] = ("worlds", "network", "sequence_length")
    """The fields that a running learner cannot change, because they size a network or a buffer."""

    for_gpu: bool = False
    """Whether the defaults are those for worlds that step on a GPU. They stay so if the run moves."""
    worlds: int
    most_worlds: int | None = None
    """The number to which the worlds, and the batch with them, may grow in a run. 0 if the pack sets either size."""
    batch_size: int
    """The samples in a batch: steps, or sequences for a recurrent network."""
    sequence_length: int = 16
    network: Architecture
    optimizer: Optimizer
    loss: Loss
    max_grad_norm: float
    gamma: float
    averaged_updates: int = 500
    """The number of recent updates over which a saved policy's weights are averaged."""
    evaluation_episodes: int = 0

    @classmethod
    def for_pack(cls, universe: Universe, *, borrowed: bool = False, on_gpu: bool = False) -> Self:
        """Return the tuned defaults with the pack's values applied. Raises WorldloomError if they are too large.

        A `borrowed` pack was written for another learner, so only this learner's own section of it counts, and whether
        its network is recurrent. With `on_gpu`, the worlds step on a GPU.
        """
        settings = cls.for_pack_unchecked(universe, borrowed=borrowed, on_gpu=on_gpu)
        settings.refuse_if_too_large(universe)
        return settings

    @classmethod
    def for_pack_unchecked(cls, universe: Universe, *, borrowed: bool = False, on_gpu: bool = False) -> Self:
        """Like `for_pack`, but without checking the limits on memory and worlds."""
        defaults = cls.model_validate({})
        settings = defaults.tuned_for(universe, on_gpu=False)
        if on_gpu and (tuned := defaults.tuned_for(universe, on_gpu=True)) != settings:
            settings = tuned._updated(for_gpu=True)
        while settings._buffer_bytes(universe) > _DEFAULT_BUFFER_BUDGET and (smaller := settings._halved()) != settings:
            settings = smaller
        if universe.brain.architecture and universe.brain.architecture.type == "recurrent":
            length = universe.training.training.sequence_length
            settings = settings._updated(sequence_length=length)._with_network(_SMALL_RECURRENT)
        if not borrowed:
            settings = settings._with_shared_sections(universe)
        settings = settings._with_own_section(universe)._updated(averaged_updates=universe.brain.averaged_updates)
        while (max_worlds := settings.most_worlds) and settings.with_worlds(max_worlds).memory_needed(
            universe
        ) > _GPU_MEMORY_BUDGET:
            settings = settings._updated(most_worlds=max_worlds // 2)
        return settings

    def with_worlds(self, worlds: int) -> Self:
        """Return settings for that many worlds. A batch of the default size grows in proportion."""
        factor = worlds // self.worlds if self.most_worlds else 1
        return self._updated(worlds=worlds, batch_size=self.batch_size * max(1, factor))

    @property
    def steps_per_sample(self) -> int:
        """The steps in one sample of a batch: the sequence length for a recurrent network, and otherwise 1."""
        return self.sequence_length if self.network.type == "recurrent" else 1

    @property
    def has_evaluator(self) -> bool:
        """Whether a run has an evaluator, which periodically plays episodes without exploration noise."""
        return self.evaluation_episodes > 0

    @property
    def stages_follow_evaluation(self) -> bool:
        """Whether the curriculum advances by the evaluator's episodes, and not by those of training."""
        return self.evaluation_episodes > 0

    def search_spec(self, universe: Universe) -> SearchSpec | None:
        """Return how the network searches, or None if the learner uses no tree search."""
        return None

    def untrained_network(self, universe: Universe, generator: torch.Generator) -> Network:
        search_spec = self.search_spec(universe)
        return Network.untrained(universe, self.network, generator, critic=self.has_critic, search_spec=search_spec)

    def meta_network(self, universe: Universe) -> Network:
        """Return the network on torch's meta device, where its size can be measured without allocating it."""
        search_spec = self.search_spec(universe)
        with torch.device("meta"):
            return Network(
                NetworkSpec.from_universe(universe, self.network, critic=self.has_critic, search_spec=search_spec)
            )

    def training_universe(self, universe: Universe) -> Universe:
        """Return the universe in which the learner collects experience. Self-play removes the opponent."""
        return universe

    def with_network_of(self, policy: Policy) -> Self:
        """Return settings for a learner that is to start from that policy's weights."""
        return self._with_network(policy.network.spec.architecture)

    @abstractmethod
    def tuned_for(self, universe: Universe, *, on_gpu: bool) -> Self:
        """Return the defaults for a universe: sample-efficient where steps are slow, and large enough to fill a GPU."""

    @abstractmethod
    def _with_own_section(self, universe: Universe) -> Self: ...

    @abstractmethod
    def _observations_kept(self) -> int: ...

    @abstractmethod
    def _halved(self) -> Self:
        """Return settings that store about half as many observations, or equal ones if they cannot shrink."""

    def _updated(self, **values: Any) -> Self:
        """Return a copy with these fields changed. Values of None are ignored."""
        return self.model_copy(update={name: value for name, value in values.items() if value is not None})

    def _with_network(self, network: Architecture) -> Self:
        """Return settings with another architecture, and the same number of steps in a batch."""
        settings = self._updated(network=network)
        return settings._updated(
            batch_size=max(1, self.batch_size * self.steps_per_sample // settings.steps_per_sample)
        )

    def _with_shared_sections(self, universe: Universe) -> Self:
        brain, training = universe.brain, universe.training.training
        optimizer = {name: getattr(brain.optimizer, name) for name in brain.optimizer.model_fields_set}
        worlds = universe.training.population.num_agents
        return self._updated(
            worlds=worlds,
            most_worlds=0 if worlds or training.batch_size else None,
            batch_size=training.batch_size,
            network=brain.architecture,
            optimizer=self.optimizer.model_copy(update=optimizer),
            loss=brain.loss,
            max_grad_norm=training.max_grad_norm,
        )

    def _buffer_bytes(self, universe: Universe) -> int:
        block = self.network.block
        state_size = 2 * block.lstm.num_layers * block.lstm.hidden_size if isinstance(block, Recurrent) else 0
        row_bytes = 4 * (universe.observation.size + state_size) + len(universe.action_names) + 32
        return row_bytes * (self._observations_kept() + self.worlds + self.batch_size * self.steps_per_sample)

    def _peak_activations(self, network: Network) -> int:
        """Estimate the most activations that are held in memory at once."""
        return network.activation_count() * max(self.batch_size * self.steps_per_sample, self.worlds)

    def memory_needed(self, universe: Universe) -> int:
        """Estimate the bytes of memory that training takes."""
        network = self.meta_network(universe)
        weights = sum(tensor.numel() for tensor in network.parameters())
        # A weight comes with two gradients, two moments and a copy; an activation with its input and gradient.
        return self._buffer_bytes(universe) + 4 * (6 * weights + 3 * self._peak_activations(network))

    def range_errors(self) -> list[str]:
        """Return a message for each number that is outside the range that a pack may give."""
        errors = []
        for name, value in self:
            if isinstance(value, int | float) and value != type(self).model_fields[name].default:
                reasons = [_validation_message(validator, value) for validator in _validators(name)]
                if reasons and all(reasons):
                    errors.append(f"{name} is {value}, but {reasons[-1]}")
        return errors

    def refuse_if_too_large(self, universe: Universe) -> None:
        if universe.world_limit and self.worlds > universe.world_limit:
            raise WorldloomError(
                f"cannot train {self.worlds:,} worlds of {universe.name}: the limit is {universe.world_limit:,}. "
                "Lower num_agents in training.yaml."
            )
        if (needed := self.memory_needed(universe)) > limits.BATCH_BYTES:
            raise WorldloomError(
                f"training {universe.name} would take {needed / 2**30:,.1f} GiB of memory, and the limit is "
                f"{limits.BATCH_BYTES // 2**30} GiB. Lower num_agents, batch_size or sequence_length in training.yaml, "
                "or the sizes of the network, ppo.horizon, search.simulations or replay.capacity in brain.yaml."
            )


class ReplaySettings(LearnerSettings):
    """The hyperparameters of a learner that has a replay buffer."""

    fixed_fields = (*LearnerSettings.fixed_fields, "capacity", "prioritized")

    capacity: int = 100_000
    prioritized: bool = False
    priority_alpha: float = 0.6
    priority_beta: float = 0.4
    annealing_steps: int | None = None
    """The world steps over which `priority_beta` rises to 1; None if it is constant."""

    def priority_beta_at(self, steps: int) -> float:
        initial = self.priority_beta
        return initial + (1 - initial) * min(1, steps / self.annealing_steps) if self.annealing_steps else initial

    def _with_replay(self, universe: Universe) -> Self:
        replay = universe.brain.replay
        steps = (universe.training.training.max_episodes or _ANNEALING_EPISODES) * universe.full_length
        return self._updated(
            **replay.model_dump(exclude={"priority_beta_annealing"}),
            annealing_steps=steps if replay.prioritized and replay.priority_beta_annealing else None,
        )

    def _observations_kept(self) -> int:
        return 2 * (self.capacity + self.worlds)

    def _halved(self) -> Self:
        capacity = max(64, self.capacity // 2)
        return self._updated(
            capacity=capacity, batch_size=min(self.batch_size, capacity // 4), worlds=min(self.worlds, capacity // 16)
        )
