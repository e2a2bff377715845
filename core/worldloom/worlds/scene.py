"""Plain data saying what to draw for one world at one moment.

A scene is immutable and refers to no live state, so it may cross threads and be kept.
Names in it are the user's text. Colours are `#rrggbb`.
"""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
    text: str | None = None
    """Shown in place of the value, where that only says how far along its bar a number lies."""
    zero: float = 0.0
    """Where along the bar its filling starts."""


@dataclass(frozen=True)
class Picture:
    """Compressed, because whole episodes of scenes are kept."""

    width: int
    height: int
    packed: bytes = field(repr=False)

    @classmethod
    def of(cls, pixels: NDArray[Any]) -> Self:
        """From values 0 to 255, of shape [height, width, 3]."""
        height, width, _ = pixels.shape
        return cls(width, height, zlib.compress(np.ascontiguousarray(pixels[..., :3], np.uint8).data, 1))

    def rgb(self) -> bytes:
        """Three bytes a pixel, row by row."""
        return zlib.decompress(self.packed)


@dataclass(frozen=True)
class GymStage:
    picture: Picture | None
    bars: tuple[Gauge, ...] = ()
    """The observation, where there is no picture."""
    score: float = 0.0
    """The sum of the episode's rewards so far."""
    note: str = ""
    """Why the environment's own picture is missing."""
    failure: str = ""
    """What went wrong in drawing it, which is more than having no picture."""


@dataclass(frozen=True)
class BoardStage:
    width: int
    height: int
    gravity: bool
    cells: tuple[int, ...]
    """Row by row from the top: 0 where empty, 1 for the first player's stone and 2 for the second's."""
    newest: int | None
    line: tuple[int, ...]
    """The cells that won the game, from one end to the other."""
    players: tuple[str, str]

    @property
    def mover(self) -> int:
        return 1 + sum(map(bool, self.cells)) % 2

    def landing(self, action: int) -> int | None:
        """The cell that a move would fill."""
        free = range(action, len(self.cells), self.width) if self.gravity else [action]
        return max((cell for cell in free if not self.cells[cell]), default=None)


@dataclass(frozen=True)
class TileStage:
    size: int
    tiles: tuple[int, ...]
    """Their numbers, row by row from the top; 0 where there is none."""
    newest: int | None
    score: int


@dataclass(frozen=True)
class Numbers:
    """An array that cannot change, and that compares as a whole."""

    shape: tuple[int, ...] = (0,)
    packed: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        array = np.asarray(values, np.float32)
        return cls(array.shape, array.tobytes())

    @property
    def array(self) -> NDArray[np.float32]:
        return np.frombuffer(self.packed, np.float32).reshape(self.shape)

    def __bool__(self) -> bool:
        return bool(self.packed)


Vector = tuple[float, float, float]
"""In metres, with z upwards."""


class Limb(NamedTuple):
    """A bone's shape, in its own frame. A rod's rounded ends are centred on `start` and `end`."""

    name: str
    start: Vector
    end: Vector
    radius: float
    """With 0 it is a box, and those are opposite corners."""


@dataclass(frozen=True)
class Ground:
    """An endless floor, on which may lie a grid of heights."""

    heights: Numbers = Numbers()  # [y, x]
    corner: tuple[float, float] = (0, 0)
    cell: float = 1.0


@dataclass(frozen=True)
class RagdollStage:
    """A pose is [bones, 3, 4]: for each limb a rotation, and beside it a place."""

    limbs: tuple[Limb, ...]
    color: str
    stature: float
    """The height of the pelvis when it stands."""
    pose: Numbers
    centre: Vector
    """Of mass."""
    torques: Numbers  # [joints, 2, 3]: its place, and its axis times the share of its strength in use
    signals: Numbers  # [bones]: the size of the largest action that drives each
    caption: str = ""
    ground: Ground = Ground()
    contacts: Numbers = Numbers()  # [contacts, 3]
    ghost: Numbers = Numbers()
    """The teacher's pose, if it has one for the present command."""
    route: Numbers = Numbers()  # [targets yet to reach, 3]
    reach: float = 0.5
    course: float | None = None
    """The bearing that it is told to take, where there is no target."""
    pillars: Numbers = Numbers()  # [pillars, 5]: the place of the foot, the radius and the height
    shove: tuple[float, float] | None = None
    """One that it has just had, in metres a second."""
    collapse: Numbers = Numbers()  # [steps, bones, 3, 4]
    """After a fall: the poses in which a limp body would go on to the ground."""
    activity: Numbers = Numbers()  # [units]
    """How strongly each hidden unit of the acting network responds, from 0 to 1. The world itself knows of none."""


@dataclass(frozen=True)
class Scene:
    stage: TownStage | GymStage | BoardStage | TileStage | RagdollStage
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
    """Whether that ending is a failure."""
    pace: float = 8
    """Steps a second at which this world is best watched."""
    has_time_limit: bool = True
    """False where the lifespan only guards against an endless episode."""

    @property
    def space(self) -> Space | None:
        """None if the stage has no map."""
        return self.stage.space if isinstance(self.stage, TownStage) else None

    @property
    def places(self) -> tuple[Place, ...]:
        return self.stage.places if isinstance(self.stage, TownStage) else ()

    @property
    def has_camera(self) -> bool:
        """Whether it is seen in depth, from a place that the viewer chooses."""
        return isinstance(self.stage, RagdollStage)

    @property
    def plays_on(self) -> bool:
        """Whether it is an ending that goes on by itself, as a fall does."""
        return isinstance(self.stage, RagdollStage) and bool(self.stage.collapse)

    def bare(self) -> Self:
        """With nothing written on it."""
        stage = replace(self.stage, cues=()) if isinstance(self.stage, TownStage) else self.stage
        return replace(self, stage=stage, gauges=(), ending=None)

    @property
    def position(self) -> Point:
        """Where the agent is. Empty if the stage has no map."""
        return self.stage.agent if isinstance(self.stage, TownStage) else ()
