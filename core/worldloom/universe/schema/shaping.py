"""The `shaping` terms of drive_as_code.yaml: extra rewards that guide learning."""

from typing import Annotated, Literal

from pydantic import Field

from worldloom.universe.schema.base import (
    AboveZero,
    AffordanceName,
    Cosmetic,
    Count,
    Fraction,
    Hour,
    MeterName,
    Name,
    Number,
    Positive,
    Section,
    VariableName,
)


class Term(Section):
    weight: Number
    """What the term pays. A negative weight makes it a penalty."""
    name: Annotated[Name | None, Cosmetic] = None
    """What it is reported as. By default, its type."""


class ApproachReward(Term):
    """Pays `weight × (1 − distance / max_distance)`, never less than 0, by Euclidean distance to the nearest copy."""

    type: Literal["approach_reward"]
    target_affordance: AffordanceName
    max_distance: Positive


class CompletionBonus(Term):
    """Pays once for each completed use."""

    type: Literal["completion_bonus"]
    affordance: AffordanceName


class StreakBonus(Term):
    """Pays for a completed use when at least `min_streak` INTERACTs in a row have used the affordance."""

    type: Literal["streak_bonus"]
    affordance: AffordanceName
    min_streak: Count


class DiversityBonus(Term):
    """Pays on every step once this many different affordances have been used in the episode."""

    type: Literal["diversity_bonus"]
    min_unique_affordances: Count


class TimeRange(Section):
    """Hours from start to end, both included, wrapping round midnight."""

    start_hour: Hour
    end_hour: Hour
    affordance: AffordanceName
    multiplier: Positive = 1.0


class TimingBonus(Term):
    """Pays `weight × multiplier` for each range that holds the hour, if the latest INTERACT used its affordance."""

    type: Literal["timing_bonus"]
    time_ranges: Annotated[list[TimeRange], Field(min_length=1, max_length=1000)]


class EfficiencyBonus(Term):
    """Pays while the meter is at or above the threshold."""

    type: Literal["efficiency_bonus"]
    bar: MeterName
    threshold: Fraction


class EconomicEfficiency(Term):
    """Pays while the meter is at or above the balance."""

    type: Literal["economic_efficiency"]
    money_bar: MeterName
    min_balance: Fraction


class CrisisAvoidance(Term):
    """Pays while the meter is above the threshold."""

    type: Literal["crisis_avoidance"]
    bar: MeterName
    crisis_threshold: AboveZero


class Minimum(Section):
    """The least that one meter may be."""

    bar: MeterName
    min_value: Fraction


class StateAchievement(Term):
    """Pays while every condition holds."""

    type: Literal["state_achievement"]
    conditions: Annotated[list[Minimum], Field(min_length=1, max_length=1000)]


class BalanceBonus(Term):
    """Pays while the highest and lowest of the meters are at most `max_imbalance` apart."""

    type: Literal["balance_bonus"]
    bars: Annotated[list[MeterName], Field(min_length=2, max_length=1000)]
    max_imbalance: AboveZero


class VariableReward(Term):
    """Pays `weight × variable`."""

    type: Literal["vfs_variable"]
    variable: VariableName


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
