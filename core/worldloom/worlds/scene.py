"""Scenes: plain data that says what to draw for one world at one moment.

A scene is immutable and refers to no live state, so it may cross threads and be kept. Names in it are the user's text.
Colours are `#rrggbb`.
"""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Point = tuple[float, ...]
"""A position in a town, with one coordinate per axis: x grows rightwards, y downwards, z is the floor."""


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


@dataclass(frozen=True)
class Place:
    """One copy of an affordance on the map."""

    name: str
    icon: str | None
    """A Material Design icon name such as `bed`, or any short text such as an emoji; None if the pack gives none."""
    color: str
    position: Point
    available: bool = True
    """False while it is closed or cooling down."""
    progress: float | None = None
    """The fraction of the current use that is done; None unless the agent is using this place."""


@dataclass(frozen=True)
class TownScene:
    """What to draw of a town: its space, its affordances and the agent."""

    space: TownSpace
    places: tuple[Place, ...]
    agent: Point
    cues: tuple[str, ...] = ()
    """The labels of the cues that show now, most specific first."""


@dataclass(frozen=True)
class Gauge:
    """A labelled bar, such as a meter, with a value from 0 to 1."""

    name: str
    value: float
    color: str
    icon: str | None = None
    text: str | None = None
    """Text to show in place of `value`, for a number that was rescaled to fit the bar."""
    zero: float = 0.0
    """The point along the bar, from 0 to 1, at which its fill starts."""


@dataclass(frozen=True)
class Picture:
    """An RGB image. It is compressed, because whole episodes of scenes are kept."""

    width: int
    height: int
    packed: bytes = field(repr=False)

    @classmethod
    def of(cls, pixels: NDArray[Any]) -> Self:
        """Make a picture from values 0 to 255, of shape [height, width, 3]."""
        height, width, _ = pixels.shape
        return cls(width, height, zlib.compress(np.ascontiguousarray(pixels[..., :3], np.uint8).data, 1))

    def rgb(self) -> bytes:
        """Return the pixels row by row, three bytes each."""
        return zlib.decompress(self.packed)


@dataclass(frozen=True)
class GymStage:
    """What to draw of a Gymnasium environment or a plug-in's world: its own picture, or else bars."""

    picture: Picture | None
    bars: tuple[Gauge, ...] = ()
    """The observation as gauges, shown where there is no picture."""
    score: float = 0.0
    """The sum of the episode's rewards so far."""
    note: str = ""
    """Why the environment's own picture is missing."""
    failure: str = ""
    """The error from rendering, if that failed; empty if the environment merely has no picture."""


@dataclass(frozen=True)
class BoardScene:
    """What to draw of a board game."""

    width: int
    height: int
    gravity: bool
    cells: tuple[int, ...]
    """The board, row by row from the top: 0 is empty, 1 is the first player's stone and 2 the second's."""
    newest: int | None
    """The cell of the last stone that was placed."""
    winning_line: tuple[int, ...]
    """The cells that won the game, from one end to the other."""
    players: tuple[str, str]

    @property
    def player_to_move(self) -> int:
        return 1 + sum(map(bool, self.cells)) % 2

    def landing_cell(self, action: int) -> int | None:
        """Return the cell that a move would fill, or None if the move is illegal."""
        free = range(action, len(self.cells), self.width) if self.gravity else [action]
        return max((cell for cell in free if not self.cells[cell]), default=None)


@dataclass(frozen=True)
class TileScene:
    """What to draw of a game of 2048."""

    size: int
    tiles: tuple[int, ...]
    """The number on each tile, row by row from the top; 0 for an empty cell."""
    newest: int | None
    """The cell of the tile that has just appeared."""
    score: int


@dataclass(frozen=True)
class FrozenArray:
    """An immutable float32 array that compares by value, and is false when empty."""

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
"""A position in metres, with z upwards."""


class Limb(NamedTuple):
    """A bone's shape in its own frame: a capsule whose rounded ends are centred on `start` and `end`, or a box."""

    name: str
    start: Vector
    end: Vector
    radius: float
    """The capsule's radius. With 0 the limb is a box, and `start` and `end` are opposite corners."""


@dataclass(frozen=True)
class Ground:
    """An endless flat floor, with an optional heightfield on it."""

    heights: FrozenArray = FrozenArray()  # [y, x]
    corner: tuple[float, float] = (0, 0)
    cell_size: float = 1.0


@dataclass(frozen=True)
class RagdollScene:
    """What to draw of a ragdoll. A pose is [bones, 3, 4]: each limb's rotation matrix, and beside it its position."""

    limbs: tuple[Limb, ...]
    color: str
    standing_height: float
    """The height of the pelvis when the body stands."""
    pose: FrozenArray
    centre_of_mass: Vector
    torques: FrozenArray  # [joints, 2, 3]: its position, and its axis times the fraction of its strength in use
    action_magnitudes: FrozenArray  # [bones]: the size of the largest action that drives each bone
    caption: str = ""
    ground: Ground = Ground()
    contacts: FrozenArray = FrozenArray()  # [contacts, 3]
    ghost: FrozenArray = FrozenArray()
    """The teacher's pose, if it has one for the current command."""
    route: FrozenArray = FrozenArray()  # [targets yet to reach, 3]
    reach: float = 0.5
    """The distance within which a target counts as reached."""
    course: float | None = None
    """The commanded heading in radians, where there is no target."""
    pillars: FrozenArray = FrozenArray()  # [pillars, 5]: the position of the base, the radius and the height
    last_push: tuple[float, float] | None = None
    """The change of velocity from a recent push, in metres a second."""
    fall_poses: FrozenArray = FrozenArray()  # [steps, bones, 3, 4]
    """After a fall, the poses through which a limp body would drop to the ground."""
    activity: FrozenArray = FrozenArray()  # [units]
    """The activation of each hidden unit of the acting network, from 0 to 1. The world itself leaves it empty."""


@dataclass(frozen=True)
class Scene:
    """One moment of a world, ready to draw. `stage` is the part that depends on the kind of world."""

    stage: TownScene | GymStage | BoardScene | TileScene | RagdollScene
    gauges: tuple[Gauge, ...]
    step: int
    lifespan: int
    hour: int | None = None
    """The hour of the day; None in a world without a clock."""
    action: str | None = None
    """The label of the action that led here; None at the start of an episode."""
    reward: float = 0.0
    """The reward for that action."""
    ending: str | None = None
    """How the episode ended, on its last scene: one of the universe's `endings`."""
    died: bool = False
    """Whether that ending is a failure."""
    pace: float = 8
    """The steps a second at which this world is best watched."""
    has_time_limit: bool = True
    """False where the lifespan only guards against an endless episode."""

    @property
    def space(self) -> TownSpace | None:
        """The town's space; None for a world with no map."""
        return self.stage.space if isinstance(self.stage, TownScene) else None

    @property
    def places(self) -> tuple[Place, ...]:
        return self.stage.places if isinstance(self.stage, TownScene) else ()

    @property
    def has_camera(self) -> bool:
        """Whether the world is drawn in 3-D, from a viewpoint that the viewer chooses."""
        return isinstance(self.stage, RagdollScene)

    @property
    def plays_on(self) -> bool:
        """Whether this last scene has an animation that continues after the episode, as a fall does."""
        return isinstance(self.stage, RagdollScene) and bool(self.stage.fall_poses)

    def bare(self) -> Self:
        """Return a copy without gauges, cues or the ending's label."""
        stage = replace(self.stage, cues=()) if isinstance(self.stage, TownScene) else self.stage
        return replace(self, stage=stage, gauges=(), ending=None)

    @property
    def position(self) -> Point:
        """The agent's position; empty for a world with no map."""
        return self.stage.agent if isinstance(self.stage, TownScene) else ()
