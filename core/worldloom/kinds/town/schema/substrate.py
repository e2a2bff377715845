"""substrate.yaml: the space that the agent moves in."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from worldloom.kinds.town.schema.affordances import Point
from worldloom.universe import limits
from worldloom.universe.schema.base import AffordanceName, Coordinate, Cosmetic, File, LenientSection, schema_error
from worldloom.universe.schema.markers import Advanced

Boundary = Literal["clamp", "wrap", "bounce", "sticky"]
DistanceMetric = Literal["manhattan", "euclidean", "chebyshev"]
PositionEncoding = Literal["relative", "scaled", "absolute"]

Size = Annotated[int, Field(gt=0, le=limits.COORDINATE, examples=[8])]
Length = Annotated[float, Field(ge=1e-6, le=limits.COORDINATE)]


def _as_floors(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_points(value: Any) -> Any:
    """Wrap a single position, in any of its spellings, in a list."""
    is_several = isinstance(value, list) and not (value and isinstance(value[0], str))
    return value if is_several else [value]


_FLOORS_SCHEMA = {"type": ["string", "array"], "items": {"type": "string"}}
Floor = Annotated[str, Field(examples=["........\n" * 8])]
Floors = Annotated[list[Floor], BeforeValidator(_as_floors), WithJsonSchema(_FLOORS_SCHEMA)]
Points = Annotated[list[Point], BeforeValidator(_as_points, json_schema_input_type=list[Point] | Point)]


class Spatial(LenientSection):
    boundary: Boundary = "clamp"
    """At the edge: stop there, come in on the other side, be reflected, or stay put on that axis."""
    distance_metric: Annotated[DistanceMetric, Advanced] = "manhattan"
    """How reach in continuous space, and the nearest of several copies, are measured."""
    observation_encoding: Annotated[PositionEncoding, Advanced] = "relative"
    """How `position` is observed: as a share of each axis, as those shares followed by the axes' sizes, or as
    it is. No rule depends on it."""
    start: Points = []
    """Where the agent begins: one position, or several to draw from. By default, anywhere."""


class Grid(Spatial):
    """A 2-D or 3-D grid of cells. Give `width` and `height`, or draw a `map`."""

    width: Size | None = None
    """Cells along x. A `map` sets it."""
    height: Size | None = None
    """Cells along y. A `map` sets it."""
    depth: Size | None = None
    """The number of floors of a 3-D grid."""
    topology: Annotated[Literal["square", "cubic"] | None, Advanced] = None
    """2-D or 3-D. By default, `cubic` if there is a depth or the map has several floors."""
    map: Floors = []
    """Text art, one character per cell: `.` floor, `#` wall, `@` a start, and the characters of the `legend`.
    For a 3-D grid, a list with one picture per floor."""
    legend: dict[str, AffordanceName] = {}
    """Which affordance each character of the map places."""
    walls: Points = []
    """Cells that cannot be entered, besides those of the map."""

    def explicit_settings(self) -> dict[str, Any]:
        settings = super().explicit_settings() | {"map": [floor.split() for floor in self.map]}
        if self.topology == "square" or self.depth or len(self.map) > 1:
            settings.pop("topology", None)
        return settings


class GridND(Spatial):
    """A grid with four or more axes."""

    dimension_sizes: Annotated[list[Size], Field(min_length=4, max_length=limits.AXES)]
    """The number of cells along each axis."""
    topology: Annotated[Literal["hypercube"], Advanced] = "hypercube"
    """The shape of the grid, of which there is only one."""


class Discretization(LenientSection):
    """In 2-D: STOP, and a move for every direction and every length above zero, in place of the four moves."""

    num_directions: Annotated[int, Field(ge=1, le=limits.ACTIONS)] = 8
    """Evenly spaced directions round the circle."""
    num_magnitudes: Annotated[int, Field(ge=2, le=limits.ACTIONS)] = 3
    """Evenly spaced lengths, counting zero."""


class Continuous(Spatial):
    """A box of real coordinates."""

    bounds: Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=1, max_length=limits.AXES)]
    """The lowest and highest coordinate of each axis."""
    movement_delta: Length
    """The length of a move."""
    interaction_radius: Length
    """The greatest distance from which an affordance can be used."""
    dimensions: Annotated[Size | None, Cosmetic, Advanced] = None
    """The number of axes, which `bounds` already says."""
    action_discretization: Discretization | None = None

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.dimensions not in (None, len(self.bounds)):
            message = f"there are {self.dimensions} dimensions but bounds for {len(self.bounds)}"
            raise schema_error(message, "give one [low, high] per axis", "bounds")
        for axis, (low, high) in enumerate(self.bounds):
            if high - low < max(self.interaction_radius, 1e-5 * max(abs(low), abs(high))):
                message = f"the axis from {low:g} to {high:g} is too short"
                raise schema_error(message, "write [low, high], at least interaction_radius apart", "bounds", axis)
        return self


class Aspatial(LenientSection):
    """No space at all: every affordance is always in reach."""


class SubstrateFile(File):
    """The space. `type` names the block that describes it."""

    blocks: ClassVar[tuple[str, ...]] = ("grid", "gridnd", "continuous", "aspatial")

    type: Literal["grid", "gridnd", "continuous", "continuousnd", "aspatial"]
    """The kind of space. It names the block that describes the space."""
    grid: Grid | None = None
    gridnd: GridND | None = None
    continuous: Continuous | None = None
    """The block of both `continuous` and `continuousnd`."""
    aspatial: Aspatial | None = None

    @property
    def block_name(self) -> str:
        return "continuous" if self.type == "continuousnd" else self.type

    @model_validator(mode="after")
    def _check_block(self) -> Self:
        for name in self.blocks:
            if name != self.block_name and getattr(self, name) is not None:
                raise schema_error(
                    f"the type is {self.type}, but there is a `{name}` block", "change one of them", name
                )
        if self.type != "aspatial" and getattr(self, self.block_name) is None:
            raise schema_error(
                f"the type {self.type} needs a `{self.block_name}` block", "add it beside `type`", "type"
            )
        return self
