"""brain.yaml: the learner, its network and its optimiser.

A setting left at None takes the learner's tuned default.
"""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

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
from worldloom.universe.schema.learners import Algorithm
from worldloom.universe.schema.markers import TypicalRange
from worldloom.universe.schema.search import Search

_MAX_KERNEL_SIZE = 32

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
    activation: Activation = "relu"
    """The function that follows each shared layer."""
    dropout: FractionBelowOne = 0.0
    """The share of each shared layer's outputs that is zeroed at random while learning."""
    layer_norm: bool = False
    """Normalise each layer's outputs before the activation."""
    value_stream: Stream = Stream(hidden_layers=[64])
    """The layers that give the state's value."""
    advantage_stream: Stream = Stream(hidden_layers=[64])
    """The layers that give each action's advantage."""


class Structured(Section):
    """An encoder for each group of the observation, then layers that read them all."""

    group_layers: Widths = [32]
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
    dropout: FractionBelowOne = 0.0
    """The share of outputs between stacked layers that is zeroed at random while learning."""


class Recurrent(Section):
    """An encoder for each kind of input, an LSTM and a head."""

    vision_encoder: VisionEncoder = VisionEncoder()
    position_encoder: Encoder = Encoder()
    """The layers that read the position, velocity and offsets."""
    meter_encoder: Encoder = Encoder()
    """The layers that read the meters."""
    affordance_encoder: Encoder = Encoder()
    """The layers that read which affordance is underfoot."""
    other_encoder: Encoder = Encoder()
    """The layers that read the time, and those that read the pack's own variables."""
    lstm: Lstm = Lstm()
    q_head: Encoder = Encoder(hidden_sizes=[128])
    """The layers between the LSTM and the actions."""


class Residual(Section):
    """A tower of residual convolutions over each board, map or picture, then layers that read them all."""

    channels: Annotated[int, Field(gt=0, le=512, examples=[32])] = 32
    """The number of filters in each convolution."""
    blocks: Annotated[int, Field(ge=0, le=40)] = 2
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
    feedforward: Feedforward | None = None
    dueling: Dueling | None = None
    structured: Structured | None = None
    recurrent: Recurrent | None = None
    residual: Residual | None = None

    @model_validator(mode="after")
    def _check_block(self) -> Self:
        if self.type in ("feedforward", "dueling") and getattr(self, self.type) is None:
            raise schema_error(f"a {self.type} network needs a `{self.type}` block", "add it beside `type`", "type")
        return self

    @property
    def block(self) -> Feedforward | Dueling | Structured | Recurrent | Residual:
        """The section that `type` names, with its defaults if the pack leaves it out."""
        defaults = {"structured": Structured, "recurrent": Recurrent, "residual": Residual}
        return getattr(self, self.type) or defaults[self.type]()


class Schedule(Section):
    """How the learning rate changes, counted in gradient updates."""

    type: Literal["constant", "step_decay", "exponential", "cosine"] = "constant"
    """The shape of the curve: flat, cut every `step_size` updates, cut at each update, or half a cosine."""
    step_size: Count | None = None
    """`step_decay`: updates between two cuts of the learning rate."""
    gamma: OpenFraction | None = None
    """`step_decay` and `exponential`: the factor of each cut."""
    t_max: Count | None = None
    """`cosine`: updates until the learning rate reaches `eta_min`."""
    eta_min: NonNegative = 0.0
    """`cosine`: the final learning rate."""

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
    adam_beta1: FractionBelowOne = 0.9
    """`adam` and `adamw`: the decay rate of the running mean of the gradients."""
    adam_beta2: FractionBelowOne = 0.999
    """`adam` and `adamw`: the decay rate of the running mean of the squared gradients."""
    adam_eps: Positive = 1e-8
    """`adam` and `adamw`: added to the divisor, to keep it from 0."""
    sgd_momentum: Fraction = 0.0
    """`sgd`: the share of the last step that carries into the next."""
    sgd_nesterov: bool = False
    """`sgd`: use Nesterov's form of momentum."""
    rmsprop_alpha: FractionBelowOne = 0.99
    """`rmsprop`: the decay rate of the running mean of the squared gradients."""
    rmsprop_eps: Positive = 1e-8
    """`rmsprop`: added to the divisor, to keep it from 0."""
    schedule: Schedule | None = None


class Loss(Section):
    """How an error in a predicted value is penalised."""

    type: Literal["mse", "huber", "smooth_l1"] = "huber"
    """`mse` squares the error. `huber` and `smooth_l1` square a small error and grow linearly with a large one."""
    huber_delta: Positive = 1.0
    """Where `huber` turns from square to linear."""


class QLearning(Section):
    """Settings of DQN. A pack that gives them trains with DQN, unless `algorithm` says otherwise."""

    gamma: Fraction | None = None
    """The discount per step."""
    n_step: Annotated[int, Field(ge=1, le=100)] | None = None
    """The n of n-step returns: how many rewards a target adds up before it bootstraps from the predicted value."""
    target_update_frequency: Count | None = None
    """Gradient updates between copies to the target network."""
    use_double_dqn: bool = True
    """Choose the next action with the online network and value it with the target network."""


class Ppo(Section):
    """Settings of PPO."""

    gamma: Fraction | None = None
    """The discount per step."""
    gae_lambda: Fraction | None = None
    """The λ of generalised advantage estimation, from one-step TD errors (0) to whole returns (1)."""
    horizon: Count | None = None
    """The rollout length: steps that each world takes between two rounds of learning."""
    epochs: Count | None = None
    """Passes over the rollout in one round of learning."""
    clip_range: Positive | None = None
    """How far the ratio of an action's new and old probability may move from 1 before the objective clips it."""
    entropy_weight: NonNegative | None = None
    """The coefficient of the entropy bonus, which keeps several actions likely."""
    value_weight: NonNegative | None = None
    """The coefficient of the value loss."""
    target_kl: NonNegative | None = None
    """The learning rate falls below its setting while a round's KL divergence exceeds this, and recovers otherwise.
    With 0 it stays as it is set."""
    initial_spread: Annotated[Positive, TypicalRange(0.05, 1)] | None = None
    """Continuous actions: the policy's initial standard deviation, as a share of half their range. Training narrows it.
    A stage or an edit that changes this setting begins again from the new value."""
    least_spread: Annotated[float, Field(ge=0.05, le=1)] | None = None
    """Continuous actions: each world explores with between this share of the standard deviation and all of it. The less
    noisy worlds keep the policy from relying on its own noise, which it lacks once it is trained."""
    mirror_weight: NonNegative | None = None
    """A ragdoll: the coefficient of the symmetry loss between its actions and those of its mirror image."""
    evaluation_episodes: Annotated[int, Field(ge=0, le=1024)] | None = None
    """How many episodes are played now and then without noise. If any, they judge the stages and the checkpoints."""


class Replay(Section):
    """The replay buffer of DQN and of the learners that search."""

    capacity: Count | None = None
    """The number of steps that the replay buffer holds."""
    prioritized: bool = False
    """Use prioritised replay, which samples steps with a large error more often."""
    priority_alpha: Fraction = 0.6
    """With `prioritized`: the exponent on priorities, from uniform sampling (0) to proportional (1)."""
    priority_beta: Fraction = 0.4
    """With `prioritized`: the exponent of importance sampling, from no correction of the bias (0) to full (1)."""
    priority_beta_annealing: bool = True
    """With `prioritized`: raise `priority_beta` to 1 over the steps of `max_episodes` whole lifespans, or of 10,000."""


class BrainFile(File):
    """The learner, its network and its optimiser."""

    strict_keys: ClassVar[bool] = True

    algorithm: Algorithm | None = None
    """The learner. By default DQN if the file gives `q_learning`, and otherwise PPO."""
    architecture: Architecture | None = None
    optimizer: Optimizer = Optimizer()
    loss: Loss | None = None
    averaged_updates: Count | None = None
    """The saved policy has the mean weights of about this many recent updates. With 1, it has the newest."""
    ppo: Ppo = Ppo()
    q_learning: QLearning | None = None
    search: Search = Search()
    replay: Replay = Replay()

    @property
    def learner(self) -> str:
        """The name of the learner: `algorithm`, or its default."""
        return self.algorithm or ("dqn" if self.q_learning else "ppo")
