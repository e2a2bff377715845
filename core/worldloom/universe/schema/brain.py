"""brain.yaml: the learner, its network and its optimiser.

A setting left at None takes the learner's tuned default. Each learner declares its own section, in its config.py.
"""

from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, create_model, model_validator

from worldloom.errors import WorldloomError
from worldloom.learners import BUILT_IN_LEARNERS, DEFAULT_LEARNER, learner_names
from worldloom.universe.schema.base import (
    Count,
    File,
    Fraction,
    FractionBelowOne,
    NonNegative,
    OpenFraction,
    Positive,
    Section,
    schema_error,
)
from worldloom.universe.schema.encoder import AnyEncoder
from worldloom.universe.schema.introspection import is_section, union_members
from worldloom.universe.schema.learners import LearnerSchema, LearnerSection, install_hint, learner_schema
from worldloom.universe.schema.markers import UsedIf, used_by_learners_with, used_with

_MAX_KERNEL_SIZE = 32
_WITHOUT_PLUGIN = UsedIf(lambda _, pack: not (pack.brain.architecture and pack.brain.architecture.encoder))
"""Marks the settings of the built-in encoders, whose place a plug-in's takes."""

Activation = Literal["relu", "gelu", "swish", "tanh", "elu"]
Width = Annotated[int, Field(gt=0, le=8192, examples=[64])]
Widths = Annotated[list[Width], Field(min_length=1, max_length=32)]


class Feedforward(Section):
    """A stack of layers, each linear, then layer norm, activation and dropout."""

    hidden_layers: Widths
    """The width of each layer."""
    activation: Activation = "relu"
    """The function that follows each layer."""
    dropout: FractionBelowOne = 0.0
    """The share of each layer's outputs that is zeroed at random while learning."""
    layer_norm: bool = False
    """Normalise each layer's outputs before the activation."""


class Stream(Section):
    """One of the two heads of a dueling network."""

    hidden_layers: Widths
    """The width of each layer."""
    activation: Activation = "relu"
    """The function that follows each layer."""


class Dueling(Section):
    """Shared layers, then separate streams for the state's value and each action's advantage."""

    shared_layers: Annotated[list[Width], Field(max_length=32)]
    """The width of each layer before the two streams part. With none, they are two separate networks."""
    activation: Annotated[Activation, used_with("shared_layers")] = "relu"
    """The function that follows each shared layer."""
    dropout: Annotated[FractionBelowOne, used_with("shared_layers")] = 0.0
    """The share of each shared layer's outputs that is zeroed at random while learning."""
    layer_norm: Annotated[bool, used_with("shared_layers")] = False
    """Normalise each layer's outputs before the activation."""
    value_stream: Stream = Stream(hidden_layers=[64])
    """The layers that give the state's value."""
    advantage_stream: Stream = Stream(hidden_layers=[64])
    """The layers that give each action's advantage."""


class Structured(Section):
    """An encoder for each group of the observation, then layers that read them all."""

    group_layers: Annotated[Widths, _WITHOUT_PLUGIN] = [32]
    """The width of each layer of a group's encoder."""
    hidden_layers: Widths = [128]
    """The width of each layer after the encoders."""
    activation: Activation = "relu"
    """The function that follows each layer."""
    dropout: FractionBelowOne = 0.0
    """The share of each layer's outputs that is zeroed at random while learning."""
    layer_norm: bool = True
    """Normalise each layer's outputs before the activation."""


class VisionEncoder(Section):
    """Convolutions over each map or view. The four lists have one entry per layer."""

    channels: Widths = [16, 32]
    """The number of filters in each layer."""
    kernel_sizes: list[Annotated[int, Field(gt=0, le=_MAX_KERNEL_SIZE)]] = [3, 3]
    """The side of each layer's filters, in cells."""
    strides: Widths = [1, 1]
    """How many cells each layer's filters move at a time."""
    padding: list[Annotated[int, Field(ge=0, le=_MAX_KERNEL_SIZE)]] = [1, 1]
    """Empty cells added round each layer's input."""
    output_size: Width = 128
    """The width of the linear layer that follows the last convolution."""
    activation: Activation = "relu"
    """The function that follows each layer."""

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        for key in ("kernel_sizes", "strides", "padding"):
            if len(getattr(self, key)) != len(self.channels):
                raise schema_error(f"{key} needs one entry per layer", f"channels has {len(self.channels)}", key)
        return self


class Encoder(Section):
    """A stack of linear layers."""

    hidden_sizes: Widths = [32]
    """The width of each layer."""
    activation: Activation = "relu"
    """The function that follows each layer."""


class Lstm(Section):
    """The network's memory."""

    hidden_size: Width = 128
    """The size of each layer's hidden state."""
    num_layers: Annotated[int, Field(ge=1, le=4)] = 1
    """How many LSTMs are stacked."""
    dropout: Annotated[FractionBelowOne, UsedIf(lambda lstm, _: lstm.num_layers > 1)] = 0.0
    """The share of outputs between stacked layers that is zeroed at random while learning."""


class Recurrent(Section):
    """An encoder for each kind of input, an LSTM and a head."""

    vision_encoder: Annotated[VisionEncoder, _WITHOUT_PLUGIN] = VisionEncoder()
    position_encoder: Annotated[Encoder, _WITHOUT_PLUGIN] = Encoder()
    """The layers that read the position, velocity and offsets."""
    meter_encoder: Annotated[Encoder, _WITHOUT_PLUGIN] = Encoder()
    """The layers that read the meters."""
    affordance_encoder: Annotated[Encoder, _WITHOUT_PLUGIN] = Encoder()
    """The layers that read which affordance is underfoot."""
    other_encoder: Annotated[Encoder, _WITHOUT_PLUGIN] = Encoder()
    """The layers that read the time, and those that read the pack's own variables."""
    lstm: Lstm = Lstm()
    q_head: Encoder = Encoder(hidden_sizes=[128])
    """The layers between the LSTM and the actions."""


class Residual(Section):
    """A tower of residual convolutions over each board, map or picture, then layers that read them all."""

    channels: Annotated[int, Field(gt=0, le=512, examples=[32]), _WITHOUT_PLUGIN] = 32
    """The number of filters in each convolution."""
    blocks: Annotated[int, Field(ge=0, le=40), _WITHOUT_PLUGIN] = 2
    """How many pairs of convolutions follow the first. Each pair adds its result to its input."""
    hidden_layers: Widths = [128]
    """The width of each layer after the tower."""
    activation: Activation = "relu"
    """The function that follows each layer."""
    dropout: FractionBelowOne = 0.0
    """The share of each layer's outputs after the tower that is zeroed at random while learning."""
    layer_norm: bool = True
    """Normalise the outputs of each layer after the tower."""


class Architecture(Section):
    """The network. `type` names the block that describes it."""

    type: Literal["feedforward", "dueling", "structured", "recurrent", "residual"] = "feedforward"
    """The kind of network. It names the block that describes it, which only `feedforward` and `dueling` need."""
    feedforward: Annotated[Feedforward | None, used_with("type", "feedforward")] = None
    dueling: Annotated[Dueling | None, used_with("type", "dueling")] = None
    structured: Annotated[Structured | None, used_with("type", "structured")] = None
    recurrent: Annotated[Recurrent | None, used_with("type", "recurrent")] = None
    residual: Annotated[Residual | None, used_with("type", "residual")] = None
    encoder: AnyEncoder | None = None

    @model_validator(mode="after")
    def _check_block(self) -> Self:
        if self.has_layers and self.type in ("feedforward", "dueling") and getattr(self, self.type) is None:
            raise schema_error(f"a {self.type} network needs a `{self.type}` block", "add it beside `type`", "type")
        return self

    @property
    def has_layers(self) -> bool:
        """Whether it gives more than an encoder. If not, the learner's tuned layers follow that."""
        return self.model_fields_set != {"encoder"}

    @property
    def block(self) -> Feedforward | Dueling | Structured | Recurrent | Residual:
        """The section that `type` names, with its defaults if the pack leaves it out."""
        defaults = {"structured": Structured, "recurrent": Recurrent, "residual": Residual}
        return getattr(self, self.type) or defaults[self.type]()


class Schedule(Section):
    """How the learning rate changes, counted in gradient updates."""

    type: Literal["constant", "step_decay", "exponential", "cosine"] = "constant"
    """The shape of the curve: flat, cut every `step_size` updates, cut at each update, or half a cosine."""
    step_size: Annotated[Count | None, used_with("type", "step_decay")] = None
    """The updates between two cuts of a `step_decay` schedule."""
    gamma: Annotated[OpenFraction | None, used_with("type", "step_decay", "exponential")] = None
    """The factor of each cut in a `step_decay` or `exponential` schedule."""
    t_max: Annotated[Count | None, used_with("type", "cosine")] = None
    """The updates that a `cosine` schedule takes to reach `eta_min`."""
    eta_min: Annotated[NonNegative, used_with("type", "cosine")] = 0.0
    """The learning rate at which a `cosine` schedule ends."""

    @model_validator(mode="after")
    def _check_required_keys(self) -> Self:
        needs = {"step_decay": ["step_size", "gamma"], "exponential": ["gamma"], "cosine": ["t_max"]}
        for key in needs.get(self.type, []):
            if getattr(self, key) is None:
                raise schema_error(f"a {self.type} schedule needs `{key}`", "add it beside `type`", "type")
        return self


class Optimizer(Section):
    """How gradients change the weights."""

    type: Literal["adam", "adamw", "sgd", "rmsprop"] = "adam"
    """The rule that turns gradients into steps."""
    learning_rate: Positive | None = None
    """The size of a step. By default, the learner's tuned one."""
    weight_decay: NonNegative = 0.0
    """How strongly weights are pulled toward 0."""
    adam_beta1: Annotated[FractionBelowOne, used_with("type", "adam", "adamw")] = 0.9
    """The decay rate of Adam's and AdamW's running mean of the gradients."""
    adam_beta2: Annotated[FractionBelowOne, used_with("type", "adam", "adamw")] = 0.999
    """The decay rate of Adam's and AdamW's running mean of the squared gradients."""
    adam_eps: Annotated[Positive, used_with("type", "adam", "adamw")] = 1e-8
    """What Adam and AdamW add to their divisor, to keep it from 0."""
    sgd_momentum: Annotated[Fraction, used_with("type", "sgd")] = 0.0
    """The share of SGD's last step that carries into the next."""
    sgd_nesterov: Annotated[bool, used_with("type", "sgd"), used_with("sgd_momentum")] = False
    """Use Nesterov's form of SGD's momentum, if there is any."""
    rmsprop_alpha: Annotated[FractionBelowOne, used_with("type", "rmsprop")] = 0.99
    """The decay rate of RMSprop's running mean of the squared gradients."""
    rmsprop_eps: Annotated[Positive, used_with("type", "rmsprop")] = 1e-8
    """What RMSprop adds to its divisor, to keep it from 0."""
    schedule: Schedule | None = None


class Loss(Section):
    """How an error in a predicted value is penalised."""

    type: Literal["mse", "huber", "smooth_l1"] = "huber"
    """`mse` squares the error. `huber` and `smooth_l1` square a small error and grow linearly with a large one."""
    huber_delta: Annotated[Positive, used_with("type", "huber")] = 1.0
    """Where `huber` turns from square to linear."""


class Replay(Section):
    """The replay buffer of DQN and of the learners that search."""

    capacity: Count | None = None
    """The number of steps that the replay buffer holds."""
    prioritized: bool = False
    """Use prioritised replay, which samples steps with a large error more often."""
    priority_alpha: Annotated[Fraction, used_with("prioritized")] = 0.6
    """Prioritised replay's exponent on priorities, from uniform sampling (0) to proportional (1)."""
    priority_beta: Annotated[Fraction, used_with("prioritized")] = 0.4
    """Prioritised replay's exponent of importance sampling, from no correction of the bias (0) to full (1)."""
    priority_beta_annealing: Annotated[bool, used_with("prioritized")] = True
    """Raise prioritised replay's `priority_beta` to 1 over the steps of `max_episodes` lifespans, or of 10,000."""


def _without_blank_encoder(architecture: Any) -> Any:
    """Treat an architecture that only turns the encoder off as absent, so that the learner's tuned layers stay."""
    return None if architecture == {"encoder": None} else architecture


class BrainFile(File):
    """The learner, its network and its optimiser."""

    strict_keys: ClassVar[bool] = True

    algorithm: str | None = None
    """The learner. By default DQN if the file gives `q_learning`, and otherwise PPO."""
    architecture: Annotated[Architecture | None, BeforeValidator(_without_blank_encoder)] = None
    optimizer: Optimizer = Optimizer()
    loss: Annotated[Loss | None, used_by_learners_with("loss")] = None
    averaged_updates: Count | None = None
    """The saved policy has the mean weights of about this many recent updates. With 1, it has the newest."""
    replay: Annotated[Replay, used_by_learners_with("capacity")] = Replay()

    @property
    def learner(self) -> str:
        """The name of the learner: `algorithm`, or else the one that a section implies, or else the default."""
        given = (value for key, value in self if key in self.model_fields_set and isinstance(value, LearnerSection))
        return self.algorithm or next(filter(None, (section.implies_algorithm for section in given)), DEFAULT_LEARNER)

    @classmethod
    def extended_for(cls, data: Any) -> type[Self]:
        mentioned = [*data, data.get("algorithm")] if isinstance(data, dict) else []
        names = learner_names()
        wanted = tuple(name for name in names if name in BUILT_IN_LEARNERS or name in mentioned)
        return _with_learners(cls, names, tuple((name, learner_schema(name)) for name in wanted))

    @classmethod
    def plugin_hint(cls, key: str, value: Any) -> str | None:
        if key == "algorithm":
            return install_hint(value) if isinstance(value, str) else None
        return install_hint(key) if key not in cls.model_fields and isinstance(value, dict) else None

    @classmethod
    def learner_sections(cls) -> dict[str, type[LearnerSection]]:
        """Return the sections that learners have added to this schema, by key."""
        held = (
            (key, section) for key, field in cls.model_fields.items() for section in union_members(field.annotation)
        )
        return {key: section for key, section in held if is_section(section) and issubclass(section, LearnerSection)}


@cache
def _with_learners(
    base: type[BrainFile], names: tuple[str, ...], learners: tuple[tuple[str, type[LearnerSchema]], ...]
) -> Any:
    """Return a subclass of `base` whose `algorithm` is one of `names`, and which has the sections of `learners`."""
    sections: dict[str, type[LearnerSection]] = {}
    for name, learner in learners:
        for key, section in learner.sections.items():
            # A plug-in is found by the key of its section, before it is imported.
            is_findable = name in BUILT_IN_LEARNERS or key in sections or key in names
            if not is_findable or key in base.model_fields or sections.setdefault(key, section) is not section:
                raise WorldloomError(
                    f'the plug-in {name} cannot call its section "{key}"\nhint: name it after the entry point, "{name}"'
                )
    fields: dict[str, Any] = {"algorithm": (Literal[names] | None, None)}
    for key, section in sections.items():
        # A section that implies a learner does so even if it is empty, so it must differ from an absent one.
        annotation, default = (section | None, None) if section.implies_algorithm else (section, section())
        fields[key] = (Annotated[annotation, _used_by_owners_of(key)], default)
    return create_model(base.__name__, __base__=base, __module__=base.__module__, __doc__=base.__doc__, **fields)


def _used_by_owners_of(key: str) -> UsedIf:
    return UsedIf(lambda _, pack: key in pack.learner.sections)
