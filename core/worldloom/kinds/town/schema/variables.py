"""variables_reference.yaml: the pack's own variables, and what the agent observes."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from worldloom.universe import limits
from worldloom.universe.schema.base import (
    Cosmetic,
    File,
    Index,
    LenientSection,
    Name,
    Number,
    Prose,
    Unordered,
    VariableName,
    YamlBool,
    schema_error,
)
from worldloom.universe.schema.markers import Advanced, used_with

Roles = Annotated[list[Name], Field(min_length=1), Unordered]

_MEANT_AS_NUMBER = re.compile(r"[-+]?([.,]?\d[\d.,_]*(e[-+]?\d+)?|\.nan|\.inf)", re.IGNORECASE)


def _as_numbers(value: Any) -> Any:
    values = value if isinstance(value, list) else [value]
    return [float(item.truth) if isinstance(item, YamlBool) else item for item in values]


def _as_defaults(value: Any) -> Any:
    """Turn what is no number into None, as Townlet accepts any default. A mistyped number is left to be refused."""
    return [item if _MEANT_AS_NUMBER.fullmatch(str(item).strip()) else None for item in _as_numbers(value)]


_NUMBERS_SCHEMA = WithJsonSchema({"type": ["number", "boolean", "array"], "items": {"type": ["number", "boolean"]}})
Numbers = Annotated[list[Number], BeforeValidator(_as_numbers), _NUMBERS_SCHEMA]
Defaults = Annotated[list[Number | None], BeforeValidator(_as_defaults), _NUMBERS_SCHEMA]


class Declaration(LenientSection):
    """A variable. One with the name of a meter or a standard variable redeclares that, and the world still fills it."""

    id: Name
    """How everything else refers to the variable."""
    type: Literal["scalar", "bool", "vec2i", "vec3i", "vecNi", "vecNf"] = "scalar"
    """A write to a `bool` becomes 0 or 1, and one to an integer vector is cut toward zero."""
    dims: Annotated[int, Field(ge=1, le=limits.OBSERVATION)] | None = None
    """The length of a `vecNi` or `vecNf`."""
    default: Defaults = [0.0]
    """Its starting value. A vector is cut, or padded with zeros, to its length. Text counts as 0, with a warning."""
    lifetime: Literal["tick", "episode"] = "episode"
    """Whether it returns to its default before every step, or before every episode."""
    scope: Annotated[Literal["global", "agent", "agent_private"], Advanced] = "agent"
    """An `agent_private` variable is left out of `exposed_observations`. A world has one agent, so the other two
    both mean one value per world."""
    readable_by: Annotated[Roles, Advanced] = ["agent", "engine", "actions"]
    """`agent` lets it be observed, `engine` lets the reward read it, and `engine` or `actions` an expression."""
    writable_by: Annotated[Roles, Advanced] = ["engine", "actions"]
    """`actions` lets an action write it. A redeclared variable needs `engine`."""
    description: Prose = None

    @model_validator(mode="after")
    def _check_dims(self) -> Self:
        if self.dims is None and self.type in ("vecNi", "vecNf"):
            raise schema_error(f"a {self.type} needs `dims`", "give its length", "type")
        if self.dims is not None and self.type in ("scalar", "bool"):
            raise schema_error(f"a {self.type} has no `dims`", "remove it, or make the type vecNf", "dims")
        return self

    @property
    def is_observed_by_default(self) -> bool:
        return self.type in ("scalar", "vecNf")

    @property
    def size(self) -> int:
        return {"vec2i": 2, "vec3i": 3}.get(self.type, self.dims or 1)


class Normalization(LenientSection):
    """`minmax` gives `(v − min) / (max − min)` and `zscore` gives `(v − mean) / std`. Each setting is one number,
    or one for each part of a vector."""

    kind: Literal["minmax", "zscore"]
    """The formula: `minmax` needs `min` and `max`, and `zscore` needs `mean` and `std`."""
    min: Annotated[Numbers | None, used_with("kind", "minmax")] = None
    """The value that `minmax` turns into 0."""
    max: Annotated[Numbers | None, used_with("kind", "minmax")] = None
    """The value that `minmax` turns into 1."""
    mean: Annotated[Numbers | None, used_with("kind", "zscore")] = None
    """The value that `zscore` turns into 0."""
    std: Annotated[Numbers | None, used_with("kind", "zscore")] = None
    """The distance from the mean that `zscore` turns into 1."""

    @property
    def keys(self) -> tuple[str, str]:
        return ("min", "max") if self.kind == "minmax" else ("mean", "std")

    @model_validator(mode="after")
    def _check_required_keys(self) -> Self:
        for key in self.keys:
            if not getattr(self, key):
                raise schema_error(f"{self.kind} needs `{key}`", "add it beside `kind`", "kind")
        return self


class Exposure(LenientSection):
    """One field of the observation. A bare name is short for `source_variable` alone."""

    source_variable: VariableName
    """A meter, a standard variable or a declared one."""
    normalization: Normalization | None = None
    exposed_to: Annotated[list[Name], Advanced] = ["agent"]
    """The field is left out unless this lists `agent`."""
    shape: Annotated[list[Index] | None, Cosmetic, Advanced] = None
    """If given, it is checked against the variable's size."""
    id: Prose = None
    description: Prose = None


def _as_exposure(value: Any) -> Any:
    return {"source_variable": value} if isinstance(value, str) else value


class VariablesFile(File):
    """The pack's own variables, and what the agent observes."""

    variables: list[Declaration] = Field(default=[], max_length=limits.VARIABLE_SLOTS)
    exposed_observations: list[
        Annotated[Exposure, BeforeValidator(_as_exposure, json_schema_input_type=Exposure | str)]
    ] = Field(default=[], max_length=limits.VARIABLE_SLOTS)
    """The observation, field by field. By default, the standard layout followed by the declared variables."""
