"""bars.yaml: the meters, and when the agent dies."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from worldloom.universe import limits
from worldloom.universe.schema.base import (
    Color,
    Cosmetic,
    Depletion,
    File,
    Fraction,
    Icon,
    Index,
    LenientSection,
    MeterName,
    Name,
    Number,
    Prose,
    Section,
    schema_error,
)
from worldloom.universe.schema.markers import Advanced, TypicalRange

DEFAULT_CURRENCY = "money"


class Bar(Section):
    """A meter: a need or a resource, from 0 to 1."""

    name: Name
    """How everything else refers to the meter."""
    initial: Fraction = 1.0
    """Its value when an episode begins."""
    base_depletion: Depletion = 0.0
    """Lost on every step, times the difficulty."""
    base_move_depletion: Depletion = 0.0
    """Lost on each built-in move."""
    base_interaction_cost: Depletion = 0.0
    """Lost on each INTERACT, whether or not it succeeds."""
    color: Annotated[Color | None, Cosmetic] = None
    """Its colour everywhere in the studio, as `"#rrggbb"`."""
    icon: Annotated[Icon | None, Cosmetic] = None
    """A Material Design icon name, or an emoji."""
    index: Annotated[Index | None, Cosmetic, Advanced] = None
    """Its place in the observation, from 0. By default, file order."""
    tier: Annotated[Literal["pivotal", "primary", "secondary", "resource"], Cosmetic, Advanced] = "secondary"
    """The compiler checks that something can keep up with the depletion of a `pivotal` meter."""
    range: Annotated[tuple[Number, Number], Cosmetic, Advanced] = (0.0, 1.0)
    """Always `[0, 1]`."""
    description: Prose = None
    key_insight: Prose = None
    special: Prose = None
    cascade_pattern: Prose = None

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.range != (0.0, 1.0):
            raise schema_error(
                "a meter always runs from 0 to 1", "remove `range`, and scale the amounts instead", "range"
            )
        return self


class TerminalCondition(LenientSection):
    """The agent dies when this holds at the end of a step."""

    meter: MeterName
    """The meter that is tested."""
    operator: Literal["<=", ">=", "<", ">", "=="] = "<="
    """How the meter is compared with `value`. Put it in quotes."""
    value: Annotated[Number, TypicalRange(0, 1)] = 0.0
    """What the meter is compared with."""
    label: Annotated[Name | None, Cosmetic] = None
    """What this death is called, such as `starved`."""
    description: Prose = None


class BarsFile(File):
    """The meters, and when the agent dies."""

    bars: Annotated[list[Bar], Field(min_length=1, max_length=limits.METERS)]
    """The meters: the agent's needs and resources."""
    terminal_conditions: list[TerminalCondition] = Field(default=[], max_length=4 * limits.METERS)
    """The ways to die. Any one of them ends the episode; with none, the agent cannot die."""
    currency: MeterName | None = None
    """The one meter that must cover a cost before it is paid. By default, the meter named `money`."""

    @property
    def currency_name(self) -> str:
        """The name of the currency meter. The pack may have no meter of that name."""
        return self.currency or DEFAULT_CURRENCY

    @model_validator(mode="after")
    def _check_indices(self) -> Self:
        taken: dict[int, str] = {}
        for number, bar in enumerate(self.bars):
            if bar.index is None:
                continue
            hint = f"use each of 0 to {len(self.bars) - 1} once, or remove every `index`"
            if bar.index >= len(self.bars):
                raise schema_error(f"index {bar.index} is past the last meter", hint, "bars", number, "index")
            if taken.setdefault(bar.index, bar.name) != bar.name:
                raise schema_error(f"index {bar.index} is taken by {taken[bar.index]}", hint, "bars", number, "index")
        return self

    def explicit_settings(self) -> dict[str, Any]:
        return super().explicit_settings() | {"bars": self.ordered_bars()}

    def ordered_bars(self) -> list[Bar]:
        """Return the meters in observation order: each at its `index`, and the others in the gaps in file order."""
        placed = {bar.index: bar for bar in self.bars if bar.index is not None}
        others = (bar for bar in self.bars if placed.get(-1 if bar.index is None else bar.index) is not bar)
        return [placed.get(index) or next(others) for index in range(len(self.bars))]
