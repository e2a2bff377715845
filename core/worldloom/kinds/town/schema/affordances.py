"""affordances.yaml: the places that the agent can use."""

from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from worldloom.universe import limits
from worldloom.universe.schema.base import (
    AffordanceName,
    Color,
    Coordinate,
    Cosmetic,
    Count,
    File,
    Fraction,
    Hour,
    Icon,
    LenientSection,
    MeterName,
    Name,
    NonNegative,
    Number,
    Prose,
    Section,
    Unordered,
    schema_error,
)
from worldloom.universe.schema.markers import Advanced, TypicalRange, ValueRole


def _as_coordinates(value: Any) -> Any:
    if isinstance(value, dict) and set(value) == {"q", "r"}:
        return [value["q"], value["r"]]
    if isinstance(value, str) and "," in value:
        raise schema_error(
            "a position needs square brackets", "write it as [x, y], with a decimal point in any fraction"
        )
    return [value] if isinstance(value, str) else value


_POINT_SCHEMA = {"type": ["array", "number", "object"], "items": {"type": "number"}}
Point = Annotated[
    tuple[Coordinate, ...], BeforeValidator(_as_coordinates), WithJsonSchema(_POINT_SCHEMA), ValueRole.POINT
]
Hours = Annotated[tuple[Hour, Annotated[int, Field(ge=0, le=28)]], ValueRole.HOURS]
COST_RANGE, EFFECT_RANGE = TypicalRange(0, 0.5), TypicalRange(-0.25, 1)

INTERACTION_TYPES = ("instant", "multi_tick", "dual")
InteractionType = Annotated[str, Field(max_length=200), WithJsonSchema({"enum": [*INTERACTION_TYPES]})]


class Amount(LenientSection):
    """A change in one meter."""

    meter: MeterName
    """The meter that changes."""
    amount: Annotated[Number, Field(examples=[0.1])]
    """By how much, where 1 is a whole meter. A cost is subtracted, and an effect is added."""


Costs = Annotated[list[Amount], COST_RANGE]
Effects = Annotated[list[Amount], EFFECT_RANGE]


class EffectPipeline(LenientSection):
    """What a use adds to the meters, and when."""

    on_start: Effects = []
    """Applied when a use begins."""
    per_tick: Effects = []
    """Applied on each tick of a use."""
    on_completion: Effects = []
    """Applied when a use ends."""
    on_failure: Effects = []
    """Applied in place of `on_completion` when a `probabilistic` use fails."""
    on_early_exit: Effects = []
    """Applied when the progress of an unfinished use is lost."""


class MeterRange(LenientSection):
    """A use can begin only while the meter is within these bounds, inclusive."""

    meter: MeterName
    """The meter that is tested."""
    min: Fraction | None = None
    """The least that the meter may be."""
    max: Fraction | None = None
    """The most that the meter may be."""

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.min is None and self.max is None:
            raise schema_error("a range needs `min`, `max` or both", "add a bound from 0 to 1", code="UAC-VAL-007")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise schema_error("`min` must be below `max`", "swap them, or remove one", "min", code="UAC-VAL-007")
        return self


class MeterGated(MeterRange):
    """A use can begin only while the meter is within these bounds, inclusive."""

    strict_keys: ClassVar[bool] = True

    type: Literal["meter_gated"]
    min: Annotated[Number | None, TypicalRange(0, 1)] = None
    """The least that the meter may be. Meters run from 0 to 1."""
    max: Annotated[Number | None, TypicalRange(0, 1)] = None
    """The most that the meter may be."""


class MultiTick(Section):
    """What may interrupt a use of several ticks."""

    type: Literal["multi_tick"]
    early_exit_allowed: bool = True
    """If false, a use that has begun takes every step until it ends, or cannot go on."""
    resumable: bool = True
    """If false, any step without a tick loses the progress."""


class Cooldown(Section):
    """After a use ends, the affordance cannot be used for a while."""

    type: Literal["cooldown"]
    cooldown_ticks: Annotated[Count, Field(examples=[10])]
    """Steps on which it cannot be used."""
    scope: Literal["agent", "global", "place"] = "agent"
    """With `place`, only the copy that was used cools down. With the other two, every copy does."""


class SkillScaling(Section):
    """Effects are multiplied by `base_multiplier + (max_multiplier − base_multiplier) × skill`."""

    type: Literal["skill_scaling"]
    skill: MeterName
    """The meter that stands for the skill."""
    base_multiplier: Annotated[NonNegative, TypicalRange(0, 3)] = 1.0
    """The factor while the skill is 0."""
    max_multiplier: Annotated[NonNegative, TypicalRange(0, 3)] = 2.0
    """The factor while the skill is 1."""

    @model_validator(mode="after")
    def _check_multipliers(self) -> Self:
        if self.base_multiplier > self.max_multiplier:
            raise schema_error("base_multiplier is above max_multiplier", "raise max_multiplier", "base_multiplier")
        return self


class Probabilistic(Section):
    """A use ends with `on_completion` by chance, and otherwise with `on_failure`."""

    type: Literal["probabilistic"]
    success_probability: Fraction
    """The chance that a use ends with `on_completion`."""


class Prerequisite(Section):
    """Other affordances must have been completed in this episode."""

    type: Literal["prerequisite"]
    required_affordances: Annotated[list[AffordanceName], Field(min_length=1), Unordered]
    """All of these must have been completed first."""


Capability = Annotated[
    MultiTick | Cooldown | MeterGated | SkillScaling | Probabilistic | Prerequisite, Field(discriminator="type")
]
_CapabilityT = TypeVar("_CapabilityT")


class Mode(LenientSection):
    """Extra effects of a use that is completed during certain hours."""

    hours: Hours | None = None
    """The first and the closing hour, read like `operating_hours`. By default, always."""
    effects: Annotated[dict[MeterName, Number], EFFECT_RANGE] = {}
    """How much is added to each meter."""


class Affordance(Section):
    """Something that the agent can use by standing on it and choosing INTERACT."""

    retired_keys: ClassVar[dict[str, str]] = {
        "effects": "move these to effect_pipeline.on_start",
        "effects_per_tick": "move these to effect_pipeline.per_tick",
        "completion_bonus": "move these to effect_pipeline.on_completion",
    }

    name: Name
    """How everything else refers to the affordance."""
    id: Annotated[Name | None, Cosmetic, Advanced] = None
    """A second name by which the pack may refer to it."""
    icon: Annotated[Icon | None, Cosmetic] = None
    """A Material Design icon name, or an emoji. By default, guessed from the name."""
    color: Annotated[Color | None, Cosmetic] = None
    """As `"#rrggbb"`. By default, the colour of the meter that it raises most."""
    position: Point | None = None
    """Where it stands, one coordinate per axis. By default, anywhere, drawn anew for each episode."""
    positions: Annotated[list[Point], Advanced] = Field(default=[], max_length=limits.PLACES)
    """Where each of several copies stands."""
    copies: Annotated[Annotated[int, Field(ge=1, le=limits.PLACES)] | None, Advanced] = None
    """How many there are. Those without a position are placed at random."""
    interaction_type: Annotated[InteractionType, Advanced] = "dual"
    """An `instant` use takes one step. A `dual` or `multi_tick` one takes `duration_ticks` steps with the clock on,
    and gives the whole yield in one step with it off. Any other word is played as `instant`, with a warning."""
    costs: Costs = []
    """Paid per use, with the clock off or if the use is `instant`."""
    costs_per_tick: Costs = []
    """Paid per tick, with the clock on."""
    duration_ticks: Annotated[int, Field(ge=-int(limits.MAGNITUDE), le=int(limits.MAGNITUDE))] = 1
    """How many ticks one use has. With the clock on, each is one INTERACT, and a use of less than 1 never ends."""
    operating_hours: Hours = (0, 24)
    """Opening and closing hour, with the clock on. `[18, 4]` is open from 18:00 until 04:00."""
    effect_pipeline: EffectPipeline = EffectPipeline()
    capabilities: list[Capability] = []
    """Further rules for its use, each chosen by its `type`."""
    availability: Annotated[list[MeterRange], Advanced] = []
    """Bounds on the meters. A use can begin only while all of them hold."""
    modes: Annotated[dict[str, Mode], Advanced] = {}
    """Extra effects by time of day, each under a name of your choice."""
    category: Prose = None
    description: Prose = None
    teaching_note: Prose = None
    design_intent: Prose = None

    @property
    def is_instant(self) -> bool:
        return self.interaction_type not in ("multi_tick", "dual")

    def capabilities_of(self, kind: type[_CapabilityT]) -> list[_CapabilityT]:
        return [capability for capability in self.capabilities if isinstance(capability, kind)]

    def capability(self, kind: type[_CapabilityT]) -> _CapabilityT | None:
        """Return the first capability of a class, or None."""
        return next(iter(self.capabilities_of(kind)), None)


class AffordancesFile(File):
    """The places that the agent can use."""

    affordances: Annotated[list[Affordance], Field(max_length=limits.AFFORDANCES)]
    """The things that the agent can use. Their order is that of their inputs in the observation."""
