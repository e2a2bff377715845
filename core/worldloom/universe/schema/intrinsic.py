"""The `intrinsic` section of drive_as_code.yaml: an intrinsic reward for novelty, by RND, ICM or visit counts."""

from typing import Annotated, Literal

from pydantic import Field

from worldloom.universe.schema.base import (
    Fraction,
    FractionAboveZero,
    LenientSection,
    ModifierName,
    NonNegative,
    Positive,
    Section,
)
from worldloom.universe.schema.markers import UsedIf, used_with

FeatureDim = Annotated[int, Field(ge=1, le=8192)]


class Rnd(LenientSection):
    """Random network distillation: novelty is the error in predicting a fixed random network's output."""

    feature_dim: FeatureDim | None = None
    """The size of that output. By default, `exploration.embed_dim` in training.yaml."""
    learning_rate: Positive = 1e-4
    """How fast the predictor learns, and so how fast novelty wears off."""


class Icm(LenientSection):
    """The intrinsic curiosity module: novelty is the error in predicting the features of the next state."""

    feature_dim: FeatureDim | None = None
    """The number of features. By default, `exploration.embed_dim` in training.yaml."""
    learning_rate: Positive = 1e-3
    """How fast the features and both predictions are learned."""
    forward_loss_weight: NonNegative = 0.2
    """The weight of the error in the next state's features."""
    inverse_loss_weight: NonNegative = 0.8
    """The weight of the error in telling the action from two states, which shapes the features."""


class CountBased(LenientSection):
    """Novelty is `visits ^ −exponent`, where states that round to the same inputs count as one."""

    resolution: Positive = 0.05
    """Inputs are rounded to multiples of this."""
    exponent: Positive = 0.5
    """How fast novelty falls with visits."""


class Adaptive(LenientSection):
    """How the weight of `adaptive_rnd` fades. `exploration` in training.yaml says when."""

    decay_rate: FractionAboveZero = 0.99
    """The factor on the weight, each time that it fades."""
    min_weight: NonNegative = 0.0
    """The least that the weight becomes."""


class Intrinsic(Section):
    """An intrinsic reward for novelty, which the learner adds."""

    strategy: Literal["rnd", "icm", "count_based", "adaptive_rnd", "none"] = "none"
    """How novelty is measured."""
    base_weight: Annotated[Fraction, UsedIf(lambda intrinsic, _: intrinsic.strategy != "none", needs_universe=True)] = (
        0.1
    )
    """The factor on novelty."""
    apply_modifiers: list[ModifierName] = Field(default=[], max_length=100)
    """Novelty is also multiplied by the factor of each."""
    rnd_config: Annotated[Rnd, used_with("strategy", "rnd", "adaptive_rnd")] = Rnd()
    """The settings of random network distillation, which `rnd` and `adaptive_rnd` both use."""
    icm_config: Annotated[Icm, used_with("strategy", "icm")] = Icm()
    count_config: Annotated[CountBased, used_with("strategy", "count_based")] = CountBased()
    adaptive_config: Annotated[Adaptive, used_with("strategy", "adaptive_rnd")] = Adaptive()
