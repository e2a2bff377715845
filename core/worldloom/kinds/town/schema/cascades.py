"""cascades.yaml: how one meter drains another."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from worldloom.universe import limits
from worldloom.universe.schema.base import (
    Cosmetic,
    Depletion,
    File,
    FractionAboveZero,
    LenientSection,
    MeterName,
    Name,
    Positive,
    Prose,
    Section,
    schema_error,
)
from worldloom.universe.schema.markers import Advanced, TypicalRange

MODULATIONS = "modulations"


def _none_if_blank(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


class Modulation(LenientSection):
    """On every step, `target` loses `baseline_depletion × (base_multiplier + range × (1 − source))`."""

    source: MeterName
    """The meter whose lack speeds the loss."""
    target: MeterName
    """The meter that is drained."""
    base_multiplier: Annotated[Positive, TypicalRange(0, 5)]
    """The factor while the source is full."""
    range: Annotated[Positive, TypicalRange(0, 5)]
    """How much the factor grows as the source empties."""
    baseline_depletion: Depletion
    """The loss per step that the factor multiplies. It comes on top of the target's `base_depletion`."""
    name: Annotated[Name | None, Cosmetic] = None
    """A name for the modulation."""
    type: Annotated[Literal["depletion_multiplier"], Advanced] = "depletion_multiplier"
    """The kind of modulation, of which there is only one."""
    description: Prose = None
    note: Prose = None


class Cascade(Section):
    """While `source` is below `threshold`, `target` loses `strength × (threshold − source) / threshold` a step."""

    source: MeterName
    """The meter whose lack does the harm."""
    target: MeterName
    """The meter that is drained."""
    threshold: FractionAboveZero
    """The cascade acts while the source is below this."""
    strength: Annotated[Positive, TypicalRange(0, 0.1)]
    """The loss per step when the source is empty."""
    name: Annotated[Name | None, Cosmetic] = None
    """A name for the cascade, different from all the others."""
    category: Annotated[Name | None, BeforeValidator(_none_if_blank), Advanced] = None
    """The pass of `execution_order` in which it fires."""
    source_index: Prose = None
    target_index: Prose = None
    description: Prose = None
    teaching_note: Prose = None
    why_it_matters: Prose = None

    @model_validator(mode="after")
    def _check_distinct_meters(self) -> Self:
        if self.source == self.target:
            raise schema_error(
                "a cascade joins two different meters", "use base_depletion for a meter's own loss", "target"
            )
        return self


class CascadesFile(File):
    """How one meter drains another."""

    cascades: list[Cascade] = Field(default=[], max_length=limits.CASCADES)
    """Losses that set in when a meter falls below a threshold."""
    modulations: list[Modulation] = Field(default=[], max_length=limits.CASCADES)
    """Losses that grow steadily as a meter empties."""
    math_type: Literal["gradient_penalty", "multiplier"] = "gradient_penalty"
    """With `multiplier`, a cascade's loss is a share of what the target has left."""
    execution_order: list[Name] = []
    """The categories that fire, in order; within one, cascades go by the target's index. Modulations come first
    unless `modulations` is listed. By default every cascade fires, in file order."""
    teaching_insights: Prose = None
