"""drive_as_code.yaml: the reward."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from worldloom.universe.schema.base import (
    File,
    Fraction,
    MeterName,
    ModifierName,
    Name,
    Number,
    Prose,
    Section,
    VariableName,
    schema_error,
)
from worldloom.universe.schema.intrinsic import Intrinsic
from worldloom.universe.schema.shaping import Shaping


def coverage_error(ranges: Iterable[tuple[float, float]]) -> str | None:
    """Return a message if the ranges do not cover 0 to 1 exactly once, or else None."""
    reached = 0.0
    for low, high in [*sorted(ranges), (1.0, 2.0)]:
        if high <= low:
            return f"the range from {low:g} to {high:g} is empty"
        if abs(low - reached) > 1e-6:
            error = "leave a gap" if low > reached else "overlap"
            return f"the ranges {error} from {min(low, reached):g} to {max(low, reached):g}"
        reached = high
    return None


class ModifierRange(Section):
    """The factor while `min <= value < max`."""

    min: Fraction
    """Where the range begins, inclusive."""
    max: Fraction
    """Where the range ends, exclusive."""
    multiplier: Number
    """The factor within the range."""
    name: Prose = None


class Modifier(Section):
    """A factor that depends on one meter or variable. Outside every range, the highest range counts."""

    bar: MeterName | None = None
    """The meter that the factor follows. Give this or `variable`."""
    variable: VariableName | None = None
    """The scalar variable that the factor follows. Give this or `bar`."""
    ranges: Annotated[list[ModifierRange], Field(min_length=1, max_length=100)]
    """Together they cover 0 to 1 exactly once."""

    @model_validator(mode="after")
    def _check_source_and_ranges(self) -> Self:
        if (self.bar is None) == (self.variable is None):
            raise schema_error("a modifier follows either a `bar` or a `variable`", "give exactly one of them")
        if error := coverage_error((entry.min, entry.max) for entry in self.ranges):
            raise schema_error(error, "begin at 0, end at 1, and start each range where the last one ends", "ranges")
        return self


class BarBonus(Section):
    """One meter's part in the extrinsic reward."""

    bar: MeterName
    """The meter that is paid for."""
    scale: Number
    """The weight of this meter's term."""
    center: Number = 0.0
    """The neutral value, the threshold or the exponent, by the reward's type."""


class VariableBonus(Section):
    """Adds `weight × variable`."""

    variable: VariableName
    """A meter or a scalar variable."""
    weight: Number
    """The factor on the variable."""


class Extrinsic(Section):
    """The main reward, paid on every step alive. Fields that the type does not use are ignored."""

    type: Literal[
        "multiplicative",
        "constant_base_with_shaped_bonus",
        "additive_unweighted",
        "weighted_sum",
        "polynomial",
        "threshold_based",
        "aggregation",
        "vfs_variable",
        "hybrid",
    ] = "constant_base_with_shaped_bonus"
    """The formula. It decides which of the other keys count."""
    base: Number | None = None
    """The factor of `multiplicative` (1 by default), or the constant part of other types (0 by default)."""
    base_reward: Number = 1.0
    """The constant part of `constant_base_with_shaped_bonus`."""
    bars: list[MeterName] = Field(default=[], max_length=1000)
    """The meters that `multiplicative`, `additive_unweighted` and `aggregation` combine."""
    bar_bonuses: list[BarBonus] = Field(default=[], max_length=1000)
    """One term for each meter, for the types that weigh meters."""
    variable_bonuses: list[VariableBonus] = Field(default=[], max_length=1000)
    """One term for each variable, for `constant_base_with_shaped_bonus` and `vfs_variable`."""
    operation: Literal["min", "max", "mean", "product"] = "min"
    """How `aggregation` combines its `bars`."""
    apply_modifiers: list[ModifierName] = Field(default=[], max_length=100)
    """The result is multiplied by the factor of each."""
    variable: Prose = None


class Clip(Section):
    """Bounds on a step's reward."""

    min: Number | None = None
    """The least that a step pays."""
    max: Number | None = None
    """The most that a step pays."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise schema_error("`min` is above `max`", "swap them", "min")
        return self


class Composition(Section):
    """What is done to the sum of the terms, before the retirement bonus is added."""

    normalize: bool = False
    """Pass the sum through tanh."""
    clip: Clip | None = None
    """Bounds on the sum, applied after `normalize`."""
    log_components: bool = True
    """Record each term in a run's metrics."""
    log_modifiers: bool = True
    """Record each modifier's factor in a run's metrics."""


class Reward(Section):
    """A step's reward is the extrinsic part plus the shaping terms, or 0 if the agent dies."""

    extrinsic: Extrinsic = Extrinsic()
    shaping: list[Shaping] = Field(default=[], max_length=1000)
    """Extra rewards that guide learning, each chosen by its `type`."""
    intrinsic: Intrinsic = Intrinsic()
    modifiers: dict[Name, Modifier] = Field(default={}, max_length=1000)
    """Factors that `apply_modifiers` can list, each under a name of your choice."""
    composition: Composition = Composition()
    retirement_bonus: Number = 1.0
    """Paid on the last step of the lifespan, even to an agent that dies on it."""
    version: Prose = None
    description: Prose = None


class RewardFile(File):
    """The reward. By default, 1 for every step alive."""

    drive_as_code: Reward = Reward()

    @model_validator(mode="before")
    @classmethod
    def _check_nesting(cls, data: Any) -> Any:
        for key in ("extrinsic", "shaping", "intrinsic", "retirement_bonus"):
            if isinstance(data, dict) and key in data:
                raise schema_error(
                    f"`{key}` belongs under `drive_as_code`", "indent it below a line `drive_as_code:`", key
                )
        return data
