"""The `shaping` terms of drive_as_code.yaml: extra rewards that guide learning."""

from typing import Annotated, Literal

from pydantic import Field

from worldloom.universe.schema.base import (
    AffordanceName,
    Cosmetic,
    Count,
    Fraction,
    FractionAboveZero,
    Hour,
    MeterName,
    Name,
    Number,
    Positive,
    Section,
    VariableName,
)
from worldloom.universe.schema.markers import TypicalRange


class ShapingTerm(Section):
    weight: Annotated[Number, TypicalRange(-1, 1), Field(examples=[0.1])]
    """What the term pays. A negative weight makes it a penalty."""
    name: Annotated[Name | None, Cosmetic] = None
    """What it is reported as. By default, its type."""


class ApproachReward(ShapingTerm):
    """Pays `weight × (1 − distance / max_distance)`, never less than 0, by Euclidean distance to the nearest copy."""

    type: Literal["approach_reward"]
    target_affordance: AffordanceName
    """The affordance to come near."""
    max_distance: Positive
    """The distance at which the pay falls to 0."""


class CompletionBonus(ShapingTerm):
    """Pays once for each completed use."""

    type: Literal["completion_bonus"]
    affordance: AffordanceName
    """The affordance whose completion is paid."""


class StreakBonus(ShapingTerm):
    """Pays for a completed use when at least `min_streak` INTERACTs in a row have used the affordance."""

    type: Literal["streak_bonus"]
    affordance: AffordanceName
    """The affordance to use again and again."""
    min_streak: Count
    """How many INTERACTs in a row make a streak."""


class DiversityBonus(ShapingTerm):
    """Pays on every step once this many different affordances have been used in the episode."""

    type: Literal["diversity_bonus"]
    min_unique_affordances: Count
    """How many different affordances must have been used."""


class TimeRange(Section):
    """Hours from start to end, both included, wrapping round midnight."""

    start_hour: Hour
    """The first hour that pays."""
    end_hour: Hour
    """The last hour that pays."""
    affordance: AffordanceName
    """The affordance to use in these hours."""
    multiplier: Positive = 1.0
    """The factor on the term's weight."""


class TimingBonus(ShapingTerm):
    """Pays `weight × multiplier` for each range that holds the hour, if the latest INTERACT used its affordance."""

    type: Literal["timing_bonus"]
    time_ranges: Annotated[list[TimeRange], Field(min_length=1, max_length=1000)]


class EfficiencyBonus(ShapingTerm):
    """Pays while the meter is at or above the threshold."""

    type: Literal["efficiency_bonus"]
    bar: MeterName
    """The meter to keep up."""
    threshold: Fraction
    """The least value that pays."""


class EconomicEfficiency(ShapingTerm):
    """Pays while the meter is at or above the balance."""

    type: Literal["economic_efficiency"]
    money_bar: MeterName
    """The meter that holds the savings."""
    min_balance: Fraction
    """The least balance that pays."""


class CrisisAvoidance(ShapingTerm):
    """Pays while the meter is above the threshold."""

    type: Literal["crisis_avoidance"]
    bar: MeterName
    """The meter to keep out of crisis."""
    crisis_threshold: FractionAboveZero
    """At or below this, nothing is paid."""


class Minimum(Section):
    """The least that one meter may be."""

    bar: MeterName
    """The meter that is tested."""
    min_value: Fraction
    """The least value that counts."""


class StateAchievement(ShapingTerm):
    """Pays while every condition holds."""

    type: Literal["state_achievement"]
    conditions: Annotated[list[Minimum], Field(min_length=1, max_length=1000)]


class BalanceBonus(ShapingTerm):
    """Pays while the highest and lowest of the meters are at most `max_imbalance` apart."""

    type: Literal["balance_bonus"]
    bars: Annotated[list[MeterName], Field(min_length=2, max_length=1000)]
    """The meters to keep level."""
    max_imbalance: FractionAboveZero
    """The widest gap that still pays."""


class VariableReward(ShapingTerm):
    """Pays `weight × variable`."""

    type: Literal["vfs_variable"]
    variable: VariableName
    """A meter or a scalar variable."""


Shaping = Annotated[
    ApproachReward
    | CompletionBonus
    | StreakBonus
    | DiversityBonus
    | TimingBonus
    | EfficiencyBonus
    | EconomicEfficiency
    | CrisisAvoidance
    | StateAchievement
    | BalanceBonus
    | VariableReward,
    Field(discriminator="type"),
]
