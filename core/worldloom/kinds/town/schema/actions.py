"""global_actions.yaml and action_labels.yaml: a pack's custom actions, and the labels of actions on screen."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from worldloom.kinds.town.schema.affordances import COST_RANGE, EFFECT_RANGE, Point
from worldloom.universe import limits
from worldloom.universe.schema.base import (
    Cosmetic,
    File,
    Index,
    LenientSection,
    MeterName,
    Name,
    Number,
    Prose,
    VariableName,
    schema_error,
)
from worldloom.universe.schema.markers import Advanced, ValueRole


class Write(LenientSection):
    """Set a variable or a meter to the value of an expression."""

    variable_id: Annotated[Name, ValueRole.VARIABLE]
    """The variable, or one part of a vector, such as `stock[1]`."""
    expression: Annotated[str, Field(max_length=limits.EXPRESSION_CHARACTERS, examples=["1"])]
    """Arithmetic on numbers, meters and variables, such as `min(stock + 0.1 * energy, 1)`."""

    def explicit_settings(self) -> dict[str, Any]:
        return super().explicit_settings() | {"expression": re.findall(r"\w+|\S", self.expression)}


class CustomAction(LenientSection):
    """An action that can be taken anywhere. It pays no move or interaction cost."""

    name: Name
    """How everything else refers to the action."""
    type: Annotated[Literal["movement", "interaction", "passive", "transaction"] | None, Cosmetic, Advanced] = None
    """A `movement` must have a `delta` or a `teleport_to`, and the other types may have neither."""
    costs: Annotated[dict[MeterName, Number], COST_RANGE] = {}
    """Subtracted from the meters."""
    effects: Annotated[dict[MeterName, Number], EFFECT_RANGE] = {}
    """Added to the meters."""
    delta: Point | None = None
    """A move, in cells or in multiples of `movement_delta`."""
    teleport_to: Point | None = None
    """The position that the agent jumps to."""
    enabled: bool = True
    """If false, the action mask never allows it."""
    writes: list[Write] = []
    """Assignments to variables and meters. They are carried out in order, after everything else."""
    reads: Annotated[list[VariableName] | None, Cosmetic, Advanced] = None
    """If given, all that its expressions may read, besides what each one writes."""
    description: Prose = None
    icon: Prose = None
    id: Prose = None
    source: Prose = None
    source_affordance: Prose = None

    @model_validator(mode="after")
    def _check_type(self) -> Self:
        moves = self.delta is not None or self.teleport_to is not None
        if self.type is not None and moves != (self.type == "movement"):
            message = f"a {self.type} action cannot move" if moves else "a movement needs `delta` or `teleport_to`"
            raise schema_error(message, "change the type, or remove it", "type")
        return self


class ActionsFile(File):
    """Actions of the pack's own. The file may also lie one folder up, to be shared by several packs."""

    custom_actions: list[CustomAction] = Field(default=[], max_length=limits.ACTIONS)
    """The pack's own actions. They follow the built-in ones, in this order."""


class Labels(LenientSection):
    """What the built-in actions are called on screen."""

    preset: Annotated[Literal["gaming", "6dof", "cardinal", "math"] | None, Cosmetic] = None
    """A ready set of labels. By default, `gaming`."""
    custom: Annotated[dict[Index, Name] | None, Cosmetic] = None
    """Labels by slot: 0 LEFT, 1 RIGHT, 2 DOWN, 3 UP, 4 INTERACT, 5 WAIT, 6 UP_Z, 7 DOWN_Z. With four or more axes,
    by the action's index."""

    @model_validator(mode="after")
    def _check_preset_or_custom(self) -> Self:
        if self.preset is not None and self.custom is not None:
            raise schema_error("labels come from `preset` or from `custom`, not both", "remove one of them", "custom")
        return self


class LabelsFile(File, Labels):
    """What the built-in actions are called on screen."""

    action_labels: Annotated[Labels | None, Cosmetic] = None
    """The same two settings, one level down."""
