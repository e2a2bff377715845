"""brain.yaml: the learner, its network and its optimiser.

A setting left at None takes the learner's tuned default.
"""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from worldloom.universe.schema.base import (
    BelowOne,
    Count,
    File,
    Fraction,
    Index,
    NonNegative,
    OpenFraction,
    Positive,
    Section,
    problem,
)

Activation = Literal["relu", "gelu", "swish", "tanh", "elu"]
Width = Annotated[int, Field(gt=0, le=8192)]
Widths = Annotated[list[Width], Field(min_length=1, max_length=32)]


class Feedforward(Section):
    """A stack of layers, each linear, then layer norm, activation and dropout."""

    hidden_layers: Widths
    """The width of each layer."""
    activation: Activation = "relu"
    dropout: BelowOne = 0.0
    layer_norm: bool = False


class Stream(Section):
    """One of the two heads of a dueling network."""

    hidden_layers: Widths
    activation: Activation = "relu"


class Dueling(Section):
    """Shared layers, then separate streams for the state's value and each action's advantage."""

    shared_layers: Widths
    activation: Activation = "relu"
    dropout: BelowOne = 0.0
    layer_norm: bool = False
    value_stream: Stream = Stream(hidden_layers=[64])
    advantage_stream: Stream = Stream(hidden_layers=[64])


class VisionEncoder(Section):
    """Convolutions over the local view. The four lists have one entry per layer."""

    channels: Widths = [16, 32]
    kernel_sizes: Widths = [3, 3]
    strides: Widths = [1, 1]
    padding: list[Index] = [1, 1]
    activation: Activation = "relu"

    @model_validator(mode="after")
    def _one_entry_per_layer(self) -> Self:
        for key in ("kernel_sizes", "strides", "padding"):
            if len(getattr(self, key)) != len(self.channels):
                raise problem(f"{key} needs one entry per layer", f"channels has {len(self.channels)}", key)
        return self


class Encoder(Section):
    """A stack of linear layers."""

    hidden_sizes: Widths = [32]
    activation: Activation = "relu"


class Lstm(Section):
    """The network's memory."""

    hidden_size: Width = 128
    num_layers: Annotated[int, Field(ge=1, le=4)] = 1
    dropout: BelowOne = 0.0


class Recurrent(Section):
    """An encoder for each kind of input, an LSTM and a head."""

    vision_encoder: VisionEncoder = VisionEncoder()
    position_encoder: Encoder = Encoder()
    meter_encoder: Encoder = Encoder()
    affordance_encoder: Encoder = Encoder()
    lstm: Lstm = Lstm()
    q_head: Encoder = Encoder(hidden_sizes=[128])


class Architecture(Section):
    """The network. `type` names the block that describes it."""

    type: Literal["feedforward", "dueling", "recurrent"] = "feedforward"
    feedforward: Feedforward | None = None
    dueling: Dueling | None = None
    recurrent: Recurrent | None = None

    @model_validator(mode="after")
    def _has_its_block(self) -> Self:
        if getattr(self, self.type) is None:
            raise problem(f"a {self.type} network needs a `{self.type}` block", "add it beside `type`", "type")
        return self


class Schedule(Section):
    """How the learning rate changes, counted in gradient updates."""

    type: Literal["constant", "step_decay", "exponential", "cosine"] = "constant"
    step_size: Count | None = None
    """`step_decay`: updates between two cuts."""
    gamma: OpenFraction | None = None
    """`step_decay` and `exponential`: the factor of each cut."""
    t_max: Count | None = None
    """`cosine`: updates until the rate reaches `eta_min`."""
    eta_min: NonNegative = 0.0
    """`cosine`: the final rate."""

    @model_validator(mode="after")
    def _has_its_settings(self) -> Self:
        needs = {"step_decay": ["step_size", "gamma"], "exponential": ["gamma"], "cosine": ["t_max"]}
        for key in needs.get(self.type, []):
            if getattr(self, key) is None:
                raise problem(f"a {self.type} schedule needs `{key}`", "add it beside `type`", "type")
        return self


class Optimizer(Section):
    """How gradients change the weights."""

    type: Literal["adam", "adamw", "sgd", "rmsprop"] = "adam"
    learning_rate: Positive | None = None
    weight_decay: NonNegative = 0.0
    adam_beta1: BelowOne = 0.9
    adam_beta2: BelowOne = 0.999
    adam_eps: Positive = 1e-8
    sgd_momentum: Fraction = 0.0
    sgd_nesterov: bool = False
    rmsprop_alpha: BelowOne = 0.99
    rmsprop_eps: Positive = 1e-8
    schedule: Schedule | None = None


class Loss(Section):
    """How an error in a predicted value is penalised."""

    type: Literal["mse", "huber", "smooth_l1"] = "huber"
    huber_delta: Positive = 1.0
    """Where `huber` turns from square to linear."""


class QLearning(Section):
    """Settings of DQN. A pack that gives them trains with DQN, unless `algorithm` says otherwise."""

    gamma: Fraction | None = None
    """The discount per step."""
    target_update_frequency: Count | None = None
    """Gradient updates between copies to the target network."""
    use_double_dqn: bool = True
    """Choose the next action with the online network and value it with the target network."""


class Ppo(Section):
    """Settings of PPO."""

    gamma: Fraction | None = None
    """The discount per step."""
    gae_lambda: Fraction | None = None
    """How far an advantage rests on the rewards that followed (1) rather than on the predicted value (0)."""
    horizon: Count | None = None
    """Steps that each world takes between two rounds of learning."""
    epochs: Count | None = None
    """Passes over those steps in one round."""
    clip_range: Positive | None = None
    """The relative change in an action's probability past which a round gains nothing more."""
    entropy_weight: NonNegative | None = None
    """The weight of the bonus for keeping several actions likely."""
    value_weight: NonNegative | None = None
    """The weight of the error in the predicted value."""


class Replay(Section):
    """DQN's memory of past steps."""

    capacity: Count | None = None
    """Steps kept."""
    prioritized: bool = False
    """Draw surprising steps more often."""
    priority_alpha: Fraction = 0.6
    priority_beta: Fraction = 0.4
    priority_beta_annealing: bool = True


class BrainFile(File):
    """The learner, its network and its optimiser."""

    strict_keys: ClassVar[bool] = True

    algorithm: Literal["ppo", "dqn"] | None = None
    """The learner. By default DQN if the file gives `q_learning`, and otherwise PPO."""
    architecture: Architecture | None = None
    optimizer: Optimizer = Optimizer()
    loss: Loss | None = None
    ppo: Ppo = Ppo()
    q_learning: QLearning | None = None
    replay: Replay = Replay()
