"""Scenes: plain data that says what to draw for one world at one moment.

A scene is immutable and refers to no live state, so it may cross threads and be kept. Names in it are the user's text.
Colours are `#rrggbb`.
"""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Point = tuple[float, ...]
"""A position on a map, with one coordinate per axis: x grows rightwards, y downwards, z is the floor."""


@dataclass(frozen=True)
class Place:
    """A named spot on a map, such as one copy of an affordance."""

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
    """What to draw of a Gymnasium environment or a plug-in's world: its own picture, or else bars.

    It is a value for `Scene.stage`, the thing that is drawn, and has nothing to do with a curriculum's stages.
    """

    painter: ClassVar[str] = "worldloom_studio.render.gym:GymPainter"

    picture: Picture | None
    bars: tuple[Gauge, ...] = ()
    """The observation as gauges, shown where there is no picture."""
    score: float = 0.0
    """The sum of the episode's rewards so far."""
    note: str = ""
    """Why the environment's own picture is missing."""
    failure: str = ""
    """The error from rendering, if that failed; empty if the environment merely has no picture."""

    @property
    def render_notice(self) -> str:
        return "" if self.failure else self.note

    @property
    def render_error(self) -> str:
        return self.failure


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


@dataclass(frozen=True)
class Scene:
    """One moment of a world, ready to draw.

    The properties below read optional attributes of `stage`, and have a default for each that is missing.
    """

    stage: Any
    """The thing that is drawn, such as a town's map or a board, and not a stage of a curriculum. It is any immutable
    data whose class names its painter, as in `painter = "module:Class"`."""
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
    def position(self) -> Point:
        """The agent's position; empty for a world with no map."""
        return getattr(self.stage, "map_position", ())

    @property
    def places(self) -> tuple[Place, ...]:
        return getattr(self.stage, "map_places", ())

    @property
    def axis_names(self) -> tuple[str, ...]:
        """The names of the map's axes; empty for a world with no map."""
        return getattr(self.stage, "map_axes", ())

    @property
    def has_camera(self) -> bool:
        """Whether the world is drawn in 3-D, from a viewpoint that the viewer chooses."""
        return getattr(self.stage, "has_camera", False)

    @property
    def plays_on(self) -> bool:
        """Whether this last scene has an animation that continues after the episode, as a fall does."""
        return getattr(self.stage, "plays_on", False)

    @property
    def render_notice(self) -> str:
        """Why a world that draws its own picture has none, unless the reason is an error."""
        return getattr(self.stage, "render_notice", "")

    @property
    def render_error(self) -> str:
        """The error with which a world failed to draw its own picture."""
        return getattr(self.stage, "render_error", "")

    def bare(self) -> Self:
        """Return a copy without gauges or labels, for a thumbnail."""
        stage = self.stage.without_labels() if hasattr(self.stage, "without_labels") else self.stage
        return replace(self, stage=stage, gauges=(), ending=None)
