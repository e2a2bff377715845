"""What to draw of a ragdoll, as plain data."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from worldloom.worlds.scene import FrozenArray

_EMPTY = FrozenArray()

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

    heights: FrozenArray = _EMPTY  # [y, x]
    corner: tuple[float, float] = (0, 0)
    cell_size: float = 1.0


@dataclass(frozen=True)
class RagdollScene:
    """What to draw of a ragdoll. A pose is [bones, 3, 4]: each limb's rotation matrix, and beside it its position."""

    painter: ClassVar[str] = "worldloom_studio.render.ragdoll.painter:RagdollPainter"
    view_controls: ClassVar[str] = "worldloom_studio.ui.ragdoll.orbit_controls:OrbitControls"
    has_camera: ClassVar[bool] = True
    shows_activity: ClassVar[bool] = True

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
    contacts: FrozenArray = _EMPTY  # [contacts, 3]
    ghost: FrozenArray = _EMPTY
    """The teacher's pose, if it has one for the current command."""
    route: FrozenArray = _EMPTY  # [targets yet to reach, 3]
    reach: float = 0.5
    """The distance within which a target counts as reached."""
    course: float | None = None
    """The commanded heading in radians, where there is no target."""
    pillars: FrozenArray = _EMPTY  # [pillars, 5]: the position of the base, the radius and the height
    last_push: tuple[float, float] | None = None
    """The change of velocity from a recent push, in metres a second."""
    fall_poses: FrozenArray = _EMPTY  # [steps, bones, 3, 4]
    """After a fall, the poses through which a limp body would drop to the ground."""
    activity: FrozenArray = _EMPTY  # [units]
    """The activation of each hidden unit of the acting network, from 0 to 1. The world itself leaves it empty."""

    @property
    def plays_on(self) -> bool:
        return bool(self.fall_poses)
