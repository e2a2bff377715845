"""Plain data saying what to draw for one world at one moment.

A scene is immutable and refers to no live state, so it may cross threads and be kept.
Names in it are the user's text. Colours are `#rrggbb`.
"""

from dataclasses import dataclass
from typing import Literal

Point = tuple[float, ...]
"""One coordinate per axis: x grows rightwards, y downwards, z is the floor."""


@dataclass(frozen=True)
class Space:
    """Where a town's agent moves. The same object serves every scene of a universe."""

    kind: Literal["grid", "continuous", "aspatial"]
    low: Point
    high: Point
    """Inclusive: on a grid, the coordinates of the last cell."""
    wraps: bool = False
    walls: frozenset[tuple[int, ...]] = frozenset()
    reach: float = 0.0
    """In continuous space, how near an affordance can be used from."""
    metric: Literal["manhattan", "euclidean", "chebyshev"] = "manhattan"
    vision: int | None = None
    """Radius in cells of a partial view; None when the agent sees everything."""


@dataclass(frozen=True)
class Place:
    """One copy of an affordance."""

    name: str
    icon: str | None
    """A Material Design icon name such as `bed`, or any short text such as an emoji; None if the pack gives none."""
    color: str
    position: Point
    available: bool = True
    """False while it is closed or cooling down."""
    progress: float | None = None
    """How much of a use is done, up to 1, while the agent is using it."""


@dataclass(frozen=True)
class TownStage:
    space: Space
    places: tuple[Place, ...]
    agent: Point
    cues: tuple[str, ...] = ()
    """The outward signs that hold now, most specific first."""


@dataclass(frozen=True)
class Gauge:
    """A meter and its value from 0 to 1."""

    name: str
    value: float
    color: str
    icon: str | None = None


@dataclass(frozen=True)
class Scene:
    stage: TownStage
    gauges: tuple[Gauge, ...]
    step: int
    lifespan: int
    hour: int | None = None
    """None in a world without a clock."""
    action: str | None = None
    """Label of the action that led here; None at the start of an episode."""
    reward: float = 0.0
    """Earned by that action."""
    ending: str | None = None
    """How the episode ended, on its last scene: one of the universe's `endings`."""
    died: bool = False
