"""The hyperparameters that all learners share, and how a pack's values override a learner's tuned defaults."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, get_args

from pydantic import BaseModel, Field, PositiveInt, TypeAdapter, ValidationError

from worldloom.agents.networks.spec import NetworkSpec, SearchSpec
from worldloom.errors import WorldloomError
from worldloom.learners import BUILT_IN_LEARNERS, learner_title, load_learner
from worldloom.universe import Universe, limits
from worldloom.universe.diagnostics import suggest
from worldloom.universe.schema.base import Count, Fraction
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
    Recurrent,
    Replay,
    Stream,
    VisionEncoder,
)
from worldloom.universe.schema.learners import LearnerSchema
from worldloom.universe.schema.training import Training
from worldloom.universe.spaces import ActionForm

if TYPE_CHECKING:
    import torch

    from worldloom.agents.networks.network import Network
    from worldloom.agents.policy import Policy

_DEFAULT_BUFFER_BUDGET = 256 * 2**20
"""Default sizes shrink until the buffers need no more than this, so that a huge observation trains without tuning."""
_GPU_MEMORY_BUDGET = 2 * 2**30
"""The number of worlds grows only while training needs no more memory than this."""
_MIN_GPU_WORLDS, _MIN_GPU_WORK = 16, 1_000_000
"""With fewer worlds and multiplications, a GPU's speed is set by its latency, and a quick core can match it."""
_ANNEALING_EPISODES = 10_000
"""The episodes over which `priority_beta` is annealed, if the pack gives no `max_episodes`."""

_RANGES: dict[str, Any] = {
    "worlds": Count,
    "max_worlds": Count,
    "annealing_steps": PositiveInt,
    "gamma": Fraction,
    "evaluation_episodes": Annotated[int, Field(ge=0, le=1024)],
}
"""The ranges of the shared settings that may have no key of the same name in a pack."""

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


class SettingsTooLarge(WorldloomError):
    """Settings that exceed a limit on memory or worlds. `excess` says by how much, without the advice."""

    def __init__(self, excess: str, advice: str = "") -> None:
        super().__init__(f"{excess}. {advice}" if advice else excess)
        self.excess = excess


@cache
def _validator(settings: type[LearnerSchema], name: str) -> TypeAdapter[Any] | None:
    """Return a validator for the range that a pack may give a setting, or None if it has no range."""
    sections: list[type[BaseModel]] = [*settings.sections.values(), Replay, Training, BrainFile]
    for section in sections:
        if field := section.model_fields.get(name):
            return TypeAdapter(Annotated[field.annotation, field])  # type: ignore[arg-type]
    return TypeAdapter(_RANGES[name]) if name in _RANGES else None


class LearnerSettings(LearnerSchema):
    """A learner's hyperparameters. Each learner's subclass gives the fields their tuned defaults, and adds its own."""

    learner: ClassVar[str]
    """`module:class` of the learner that trains with these settings. It is imported only to train."""
    has_critic: ClassVar[bool] = True
    """Whether its network gives the state's value after its outputs for the actions."""
    action_forms: ClassVar[tuple[ActionForm, ...]] = ("discrete", "continuous")
    """The forms of action that the learner takes. A universe with another is refused before training."""
    network_types: ClassVar[tuple[str, ...]] = get_args(Architecture.model_fields["type"].annotation)
    """The types of architecture that the learner can train."""
    size_keys: ClassVar[tuple[str, ...]] = ()
    """Its keys in brain.yaml that take memory, for the advice to lower them."""

    tuned_for_gpu: bool = False
    """Whether the defaults are those for worlds that step on a GPU. They stay so if the run moves."""
    worlds: int = 64
    max_worlds: int | None = None
    """The number to which the worlds, and the batch with them, may grow in a run. None if they do not grow."""
    batch_size: int = 256
    """The samples in a batch: steps, or sequences for a recurrent network."""
    sequence_length: int = 16
    network: Architecture = feedforward(64, 64)
    optimizer: Optimizer = Optimizer(learning_rate=1e-3)
    loss: Loss = Loss()
    max_grad_norm: float = 10.0
    gamma: float = 0.99
    averaged_updates: int = 500
    """The number of recent updates over which a saved policy's weights are averaged."""
    evaluation_episodes: int = 0

    @classmethod
    def for_pack(cls, universe: Universe, *, borrowed: bool = False, on_gpu: bool = False) -> Self:
        """Return the tuned defaults with the pack's values applied. Raises WorldloomError if they are too large.

        A `borrowed` pack was written for another learner, so only this learner's own section of it counts, and whether
        its network is recurrent or has a plug-in encoder. With `on_gpu`, the worlds step on a GPU.
        """
        settings = cls.for_pack_unchecked(universe, borrowed=borrowed, on_gpu=on_gpu)
        settings.refuse_if_too_large(universe)
        return settings

    @classmethod
    def for_pack_unchecked(cls, universe: Universe, *, borrowed: bool = False, on_gpu: bool = False) -> Self:
        """Like `for_pack`, but without checking the limits on memory and worlds."""
        cls._refuse_other_action_form(universe)
        defaults = cls.model_validate({})
        settings = defaults.tuned_for(universe, on_gpu=False)
        if on_gpu and (tuned := defaults.tuned_for(universe, on_gpu=True)) != settings:
            settings = tuned.updated(tuned_for_gpu=True)
        while settings._buffer_bytes(universe) > _DEFAULT_BUFFER_BUDGET and (smaller := settings.halved()) != settings:
            settings = smaller
        if universe.brain.architecture and universe.brain.architecture.type == "recurrent":
            length = universe.training.training.sequence_length
            settings = settings.updated(sequence_length=length)._with_network(_SMALL_RECURRENT)
        if not borrowed:
            settings = settings._with_shared_sections(universe)
        if (architecture := universe.brain.architecture) and architecture.encoder:
            settings = settings.updated(network=settings.network.model_copy(update={"encoder": architecture.encoder}))
        settings = settings.with_pack_values(universe).updated(averaged_updates=universe.brain.averaged_updates)
        while (max_worlds := settings.max_worlds) and settings.with_worlds(max_worlds).memory_needed(
            universe
        ) > _GPU_MEMORY_BUDGET:
            settings = settings.model_copy(update={"max_worlds": max_worlds // 2 or None})
        return settings

    @classmethod
    def _refuse_other_action_form(cls, universe: Universe) -> None:
        if (form := universe.action_spec.form) in cls.action_forms:
            return
        built_in = {name: load_learner(name) for name in BUILT_IN_LEARNERS}
        title = next((learner_title(name) for name, settings in built_in.items() if settings is cls), "this learner")
        suitable = " or ".join(name for name, settings in built_in.items() if form in settings.action_forms)
        raise WorldloomError(
            f"{title} takes {' or '.join(cls.action_forms)} actions, but those of {universe.name} are {form}. "
            f"Train it with {suitable}."
        )

    def with_worlds(self, worlds: int) -> Self:
        """Return settings for that many worlds. A batch of the default size grows in proportion."""
        factor = worlds // self.worlds if self.max_worlds else 1
        return self.updated(worlds=worlds, batch_size=self.batch_size * max(1, factor))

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

    def untrained_network(self, universe: Universe, generator: "torch.Generator") -> "Network":
        from worldloom.agents.networks.network import Network

        search_spec = self.search_spec(universe)
        return Network.untrained(universe, self.network, generator, critic=self.has_critic, search_spec=search_spec)

    def meta_network(self, universe: Universe) -> "Network":
        """Return the network on torch's meta device, where its size can be measured without allocating it."""
        import torch

        from worldloom.agents.networks.network import Network

        search_spec = self.search_spec(universe)
        with torch.device("meta"):
            return Network(
                NetworkSpec.from_universe(universe, self.network, critic=self.has_critic, search_spec=search_spec)
            )

    def training_universe(self, universe: Universe) -> Universe:
        """Return the universe in which the learner collects experience. Self-play removes the opponent."""
        return universe

    def with_network_of(self, policy: "Policy") -> Self:
        """Return settings for a learner that is to start from that policy's weights."""
        return self._with_network(policy.network.spec.architecture)

    def kind_defaults(self, universe: Universe, family: str) -> dict[str, Any]:
        """Return the settings that the universe's kind gives for a family of learners, in place of their defaults."""
        kind = universe.source.kind
        values = resolve_name(kind.learner_defaults)(universe, family) if kind.learner_defaults else {}
        if unknown := sorted(values.keys() - type(self).model_fields.keys()):
            raise WorldloomError(
                f"{kind.learner_defaults} gives {family} a setting that it does not have: {unknown[0]}"
            )
        return values

    def tuned_for(self, universe: Universe, *, on_gpu: bool) -> Self:
        """Return the defaults for a universe: sample-efficient where steps are slow, and large enough to fill a GPU."""
        return self

    def with_pack_values(self, universe: Universe) -> Self:
        """Return the settings with the values of the learner's sections laid over them.

        A subclass extends this to derive one setting from another, or to refuse a pack with a WorldloomError.
        """
        return self.updated(**self.section_values(universe.brain))

    def observations_kept(self) -> int:
        """Return how many observations its buffers hold, for the estimate of memory."""
        return 0

    def halved(self) -> Self:
        """Return settings that store about half as many observations, or equal ones if they cannot shrink."""
        return self

    def notices(self, universe: Universe) -> list[str]:
        """Return what to tell the user about these settings as a run begins."""
        return []

    def why_the_cpu_is_faster(self, universe: Universe) -> str | None:
        """Return the reason as a clause for a notice, or None if an NVIDIA GPU should be faster.

        `worldloom bench gpu-choice` measures how well this chooses.
        """
        if self.worlds < _MIN_GPU_WORLDS and self.multiplications_per_step(universe) < _MIN_GPU_WORK:
            worlds = "one world" if self.worlds == 1 else f"{self.worlds} worlds"
            return f"{worlds} and a small network are too little work to be sure of a gain"
        return None

    def multiplications_per_step(self, universe: Universe) -> int:
        """Return the multiplications in one forward pass over all worlds."""
        return self.worlds * self.meta_network(universe).multiplication_count()

    def updated(self, **values: Any) -> Self:
        """Return a copy with these fields changed. Values of None are ignored."""
        if unknown := sorted(values.keys() - type(self).model_fields.keys()):
            hint = suggest(unknown[0], type(self).model_fields, "A setting of your own needs an annotated field.")
            raise WorldloomError(f"{type(self).__name__} has no setting {unknown[0]} to update\nhint: {hint}")
        return self.model_copy(update={name: value for name, value in values.items() if value is not None})

    def _with_network(self, network: Architecture) -> Self:
        """Return settings with another architecture, and the same number of steps in a batch."""
        settings = self.updated(network=network)
        return settings.updated(batch_size=max(1, self.batch_size * self.steps_per_sample // settings.steps_per_sample))

    def _with_shared_sections(self, universe: Universe) -> Self:
        brain, training = universe.brain, universe.training.training
        optimizer = {name: getattr(brain.optimizer, name) for name in brain.optimizer.model_fields_set}
        worlds = universe.training.population.num_agents
        settings = self.model_copy(update={"max_worlds": None}) if worlds or training.batch_size else self
        return settings.updated(
            worlds=worlds,
            batch_size=training.batch_size,
            network=brain.architecture if brain.architecture and brain.architecture.has_layers else None,
            optimizer=self.optimizer.model_copy(update=optimizer),
            loss=brain.loss,
            max_grad_norm=training.max_grad_norm,
        )

    def _buffer_bytes(self, universe: Universe) -> int:
        block = self.network.block
        state_size = 2 * block.lstm.num_layers * block.lstm.hidden_size if isinstance(block, Recurrent) else 0
        row_bytes = 4 * (universe.observation.size + state_size) + len(universe.action_names) + 32
        return row_bytes * (self.observations_kept() + self.worlds + self.batch_size * self.steps_per_sample)

    def _peak_activations(self, network: "Network") -> int:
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
            is_changed = isinstance(value, int | float) and value != type(self).model_fields[name].default
            if is_changed and (validator := _validator(type(self), name)):
                try:
                    validator.validate_python(value)
                except ValidationError as error:
                    errors.append(f"{name} is {value}, but {error.errors()[0]['msg'].replace('Input', 'it')}")
        return errors

    def refuse_if_too_large(self, universe: Universe) -> None:
        """Raise SettingsTooLarge if training would exceed the limit on worlds or on memory."""
        if universe.max_worlds and self.worlds > universe.max_worlds:
            raise SettingsTooLarge(
                f"cannot train {self.worlds:,} worlds of {universe.name}: the limit is {universe.max_worlds:,}",
                "Lower num_agents in training.yaml.",
            )
        if (needed := self.memory_needed(universe)) > limits.BATCH_BYTES:
            raise SettingsTooLarge(
                f"training {universe.name} would take {needed / 2**30:,.1f} GiB of memory, and the limit is "
                f"{limits.BATCH_BYTES // 2**30} GiB",
                "Lower num_agents, batch_size or sequence_length in training.yaml, "
                f"or {' or '.join(['the sizes of the network', *self.size_keys])} in brain.yaml.",
            )


class ReplaySettings(LearnerSettings):
    """The hyperparameters of a learner that has a replay buffer."""

    fixed_fields = (*LearnerSettings.fixed_fields, "capacity", "prioritized")
    size_keys: ClassVar[tuple[str, ...]] = ("replay.capacity",)

    capacity: int = 100_000
    prioritized: bool = False
    priority_alpha: float = 0.6
    priority_beta: float = 0.4
    annealing_steps: int | None = None
    """The world steps over which `priority_beta` rises to 1; None if it is constant."""

    def priority_beta_at(self, steps: int) -> float:
        initial = self.priority_beta
        return initial + (1 - initial) * min(1, steps / self.annealing_steps) if self.annealing_steps else initial

    def with_pack_values(self, universe: Universe) -> Self:
        replay = universe.brain.replay
        steps = (universe.training.training.max_episodes or _ANNEALING_EPISODES) * universe.full_length
        return (
            super()
            .with_pack_values(universe)
            .updated(
                **replay.model_dump(exclude={"priority_beta_annealing"}),
                annealing_steps=steps if replay.prioritized and replay.priority_beta_annealing else None,
            )
        )

    def observations_kept(self) -> int:
        return 2 * (self.capacity + self.worlds)

    def halved(self) -> Self:
        capacity = max(64, self.capacity // 2)
        return self.updated(
            capacity=capacity, batch_size=min(self.batch_size, capacity // 4), worlds=min(self.worlds, capacity // 16)
        )
