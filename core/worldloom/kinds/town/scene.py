"""What to draw of a town, as plain data."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

from worldloom.worlds.scene import Place, Point


@dataclass(frozen=True)
class TownSpace:
    """The space in which a town's agent moves. The same object serves every scene of a universe."""

    kind: Literal["grid", "continuous", "aspatial"]
    low: Point
    high: Point
    """The upper bound, which is inclusive: on a grid, the coordinates of the last cell."""
    wraps: bool = False
    walls: frozenset[tuple[int, ...]] = frozenset()
    reach: float = 0.0
    """In continuous space, the greatest distance from which an affordance can be used."""
    metric: Literal["manhattan", "euclidean", "chebyshev"] = "manhattan"
    vision_range: int | None = None
    """The radius in cells of a partial view; None when the agent sees everything."""

    @property
    def axis_names(self) -> tuple[str, ...]:
        count = len(self.low)
        return tuple("xyz"[:count]) if count <= 3 else tuple(f"d{axis}" for axis in range(count))


@dataclass(frozen=True)
class TownScene:
    """What to draw of a town: its space, its affordances and the agent."""

    painter: ClassVar[str] = "worldloom_studio.render.town.painter:TownPainter"

    space: TownSpace
    places: tuple[Place, ...]
    agent: Point
    cues: tuple[str, ...] = ()
    """The labels of the cues that show now, most specific first."""

    @property
    def map_position(self) -> Point:
        return self.agent

    @property
    def map_places(self) -> tuple[Place, ...]:
        return self.places

    @property
    def map_axes(self) -> tuple[str, ...]:
        return self.space.axis_names

    def without_labels(self) -> Self:
        return replace(self, cues=())
